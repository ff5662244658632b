"""One cell as a number."""

from __future__ import annotations

import math
import re
import unicodedata
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import NamedTuple

import numpy as np
import pandas as pd

from .text import PADDING

# Ends a fraction that a workbook stored as a number: its point is a decimal point in any locale.
EXACT = "\ue000"

_UNIT = r"(?:[%‰$€£¥₹₩₽₺₪]|US\$|[RCA]\$|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|kr\.?|zł)"
_NUMBER = re.compile(
    rf"(?P<open>\()?(?P<sign>[+-])? ?(?P<before>{_UNIT})? ?(?P<inner>[+-])?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9.])?)(?P<power>[eE][+-]?[0-9]+)?"
    rf"(?P<minus>-)? ?(?P<after>{_UNIT})?(?P<close>\))?"
)
_DIGITS = {
    mark: re.compile(
        rf"([0-9]*|[1-9][0-9]{{0,2}}(?P<group>[{other}' ])(?:[0-9]{{3}}(?P=group))*[0-9]{{3}}"
        rf"|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}(?![0-9,]*,))(?:[{mark}]([0-9]*))?"
    )
    for mark, other in (".,", ",.")
}
_INFINITY = re.compile(r"([+-]?)(?:inf|infinity|∞)", re.IGNORECASE)
_TYPOGRAPHY = str.maketrans("−–—‐’", "----'")
_GROUPING = str.maketrans("", "", ".,' ")


class Number(NamedTuple):
    """A cell's value with a decimal point and with a decimal comma; NaN where it cannot be read so."""

    point: float
    comma: float
    integer: int | None = None
    unit: str = ""

    def value(self, mark: str) -> float:
        """With `mark` as the decimal mark, unless only the other makes sense."""
        first, second = (self.point, self.comma) if mark == "." else (self.comma, self.point)
        return second if math.isnan(first) else first

    @property
    def mark(self) -> str:
        """The decimal mark that the cell proves, if it does."""
        return "." if math.isnan(self.comma) else "," if math.isnan(self.point) else ""


def read_number(text: str) -> Number | None:
    if len(text) > 400:
        return None
    if not text.isascii():
        if text.endswith(EXACT) and (stored := read_number(text.rstrip(EXACT))):
            return Number(stored.value("."), stored.value("."))
        # Folding would turn 10² into 102.
        if any(unicodedata.category(character) == "No" for character in text):
            return None
        text = unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY)
    match = _NUMBER.fullmatch(text)
    if match is None:
        infinite = _INFINITY.fullmatch(text)
        return Number(float(infinite[1] + "inf"), float(infinite[1] + "inf")) if infinite else None
    signs = [sign for sign in match.group("open", "sign", "inner", "minus") if sign]
    if len(signs) > 1 or bool(match["open"]) != bool(match["close"]):
        return None
    sign = "-" if signs and signs[0] != "+" else ""
    digits, power = match["digits"], match["power"] or ""
    point, comma = (_value(sign, digits, power, mark) for mark in ".,")
    if math.isnan(point) and math.isnan(comma):
        return None
    integer = int(sign + digits) if digits.isdigit() and not power else None
    return Number(point, comma, integer, match["before"] or match["after"] or "")


def _value(sign: str, digits: str, power: str, mark: str) -> float:
    match = _DIGITS[mark].fullmatch(digits)
    if match is None or mark in match[1] or (power and match["group"]):
        return math.nan
    return float(f"{sign}0{match[1].translate(_GROUPING)}.{match[3] or 0}{power}")


def parse_numbers(values: pd.Series) -> np.ndarray:
    """Each value as a float, read as `read_table` reads a cell; NaN for what is no number.

    `1,234` is a thousand and more unless other values prove that the comma is the decimal mark.
    """
    if values.dtype.kind in "biuf":
        return values.to_numpy(dtype=np.float64, na_value=np.nan)
    try:
        codes, distinct = pd.factorize(values)
    except (TypeError, NotImplementedError):
        codes, distinct = pd.factorize(values.map(str, na_action="ignore"))
    numbers = [_read_value(value) for value in distinct]
    marks = [number.mark for number in numbers if number]
    mark = "," if marks.count(",") > marks.count(".") else "."
    return np.array([number.value(mark) if number else np.nan for number in numbers] + [np.nan])[codes]


def _read_value(value: object) -> Number | None:
    if isinstance(value, str):
        return read_number(value.strip(PADDING))
    if isinstance(value, Real | Decimal | np.bool_):
        with suppress(OverflowError, ValueError):
            return Number(float(value), float(value))
    return None
