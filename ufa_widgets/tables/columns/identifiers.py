"""Recognising the columns that name a row or a person, from which nothing should be learned."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

_WHO = r"(patient|pat|subject|participant|person|customer|client|respondent|member|student|employee)"
_WHAT = (
    rf"({_WHO}|row|case|record|file|account|serial|sample|order|invoice|ticket|policy|claim|loan|hospital)"
)
# Enough by itself, in a column of many whole numbers.
_SURE_NAME = re.compile(
    r"(?i:(^|[\W_])(id|identifier|mrn|uuid)$|^id[\W_]|^(index|row|unnamed: 0)$"
    rf"|^({_WHO}|row|case|record)[\W_]?(id|no|nr|num|number)\.?$)|[a-z]I[dD]$"
)
# Enough only where hardly any value repeats, since a "lesion no." or "calls by phone" may be a count.
_LIKELY_NAME = re.compile(
    rf"(?i)(^|[\W_])((no|nr|num|number|key|ref|code)\.?|#)$|^({_WHAT}|obs|seq|s/n|n°|rownames)$"
    rf"|[\W_]id[\W_]|^({_WHAT}|acct|cust|emp|visit|encounter)(id|no|nr|num|nbr|number|key|ref|code)$"
    r"|(^|[\W_])((tele|cell)?phone|tel|telefon|mobile|fax|ssn|iban)$"
)
# What readers call a column with no name, as an exported index has.
_NO_NAME = re.compile(r"(?i)|column 1|unnamed: \d+(\.\d+)?|\.\.\.1")
_OF_A_PERSON = re.compile(
    rf"(?i){_WHO}([\W_]?(file)?[\W_]?(id|no|nr|num|number|code)\.?)?|id|mrn|pid|usubjid"
)
_WHERE = (
    r"(site|region|ward|cent(re|er)|hospital|clinic|district|county|province|country|branch|zip|postcode)"
)
# Not "days in hospital" or "beds per ward".
_OF_A_PLACE = re.compile(
    rf"(?i)(study|trial)?[\W_]?{_WHERE}[\W_]?(id|no|nr|num|number|code)?\.?|.*[\W_]{_WHERE}[\W_]?(id|code)"
)
_MANY_VALUES = 20
_DIGITS_OF_A_CODE = 9


def is_named_as_identifier(name: str) -> bool:
    return bool(_SURE_NAME.search(name) or _OF_A_PERSON.fullmatch(name))


def is_named_as_place(name: str) -> bool:
    return bool(_OF_A_PLACE.fullmatch(name))


def numbers_identify(name: str, values: np.ndarray, lowest: float) -> bool:
    """`values` has gaps as NaN."""
    is_named, is_unnamed = is_named_as_identifier(name), _NO_NAME.fullmatch(name)
    is_long = 10 ** (_DIGITS_OF_A_CODE - 1) <= lowest < np.inf
    if not (is_named or is_unnamed or is_long or _LIKELY_NAME.search(name)):
        return False
    present = values[~np.isnan(values)]
    if np.any(present != np.round(present)):
        return False
    distinct = len(np.unique(present))
    if is_named:
        return distinct > min(_MANY_VALUES, len(present) - 1)
    if lowest < 0 or distinct < max(0.9 * len(present), 10):
        return False
    if is_unnamed:  # a table with no header has such names too, but its values do not only rise
        return bool(np.all(np.diff(present) > 0) or np.ptp(present) < 2 * len(present))
    return bool(_LIKELY_NAME.search(name)) or len(f"{present.min():.0f}") == len(f"{present.max():.0f}")


def repeated_identifier(frame: pd.DataFrame) -> str | None:
    """A column that names people who have several rows, which a random split would put on both sides."""
    for name in filter(_OF_A_PERSON.fullmatch, frame.columns):
        people, rows = frame[name].nunique(), frame[name].count()
        if 10 <= people <= 0.95 * rows:
            return name
    return None
