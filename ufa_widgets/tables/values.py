"""How single values are spelled and compared. The exports repeat these rules, so keep them simple."""

from __future__ import annotations

import math
import re
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

PADDING = " \t\r\n\u00a0"
BOOLEAN_KEYS = {"1": "true", "0": "false"}
_WHOLE_NUMBER = re.compile(r"-?[0-9]+\.0")


def format_number(value: float) -> str:
    """The shortest text that reads back as exactly `value`."""
    return repr(float(value) + 0.0).removesuffix(".0")


def spelling(value: Any) -> str:
    """A cell as text, without padding."""
    if not isinstance(value, str):
        if isinstance(value, bool | np.bool_):
            return "true" if value else "false"
        if isinstance(value, int | np.integer):
            return str(value)
        if isinstance(value, Real):
            return format_number(float(value))
    text = str(value).strip(PADDING)
    return text[:-2] if _WHOLE_NUMBER.fullmatch(text) else text


def category_key(value: Any) -> str:
    """What two cells must share to be one category. The empty key is a gap."""
    return spelling(value).lower()


def to_number(text: str) -> float:
    """`text` as a number, or NaN."""
    try:
        return float(text)
    except ValueError:
        return math.nan


def plain(value: Any) -> Any:
    """A label as a type that JSON holds."""
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, str | bool | int | float) else str(value)


def factorize(series: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each cell's index into the distinct values, -1 for a gap; cells that cannot be hashed count as text."""
    try:
        codes, distinct = pd.factorize(series)
    except TypeError:
        codes, distinct = pd.factorize(series.map(str, na_action="ignore"))
    return codes, distinct.tolist() if isinstance(distinct.dtype, pd.StringDtype) else list(distinct)
