"""Text as dates."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from .options import DAYFIRST, quoted

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {
    name[:length]: str(number)
    for number, name in enumerate(_MONTH_NAMES.split(), 1)
    for length in (3, 4, len(name))
}
_TIME = (
    r"(?:(?:T|,? +)(?P<hour>\d\d?):(?P<rest>\d\d(?::\d\d(?:\.\d{1,9})?)?)"
    r" ?(?P<half>[ap]m)? ?(?P<zone>Z|UTC|[+-]\d\d(?::?\d\d)?)?)?"
)
_SHAPES = [
    re.compile(shape + _TIME, re.IGNORECASE | re.ASCII)
    for shape in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)",
        r"(?P<first>\d\d?)([-/.]) ?(?P<second>\d\d?)\2 ?(?P<year>\d{4})",
        # Dots and dashes need full digits here, or version numbers would pass.
        r"(?P<first>\d\d?)/(?P<second>\d\d?)/(?P<year>\d\d)",
        r"(?P<first>\d\d)([-.])(?P<second>\d\d)\2(?P<year>\d\d)",
        r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?[- /]?(?P<month>[a-z]{3,9})[.,]?[- /]?(?P<year>\d{4}|\d\d)",
        r"(?P<month>[a-z]{3,9})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?,? (?P<year>\d{4})",
    )
]


def date_parts(word: str) -> dict[str, str] | None:
    if 6 <= len(word) <= 50:
        for shape in _SHAPES:
            if match := shape.fullmatch(word):
                parts = match.groupdict("")
                month = parts.get("month", "1")
                return parts if month.isdigit() or month.lower() in _MONTHS else None
    return None


def read_dates(name: str, words: list[str], dayfirst: bool | None, notices: list[str]) -> np.ndarray | None:
    """Each word as a date or NaT; None if the order of day and month is open."""
    dates = [date_parts(word) for word in words]
    pairs = [
        (word, int(parts["first"]), int(parts["second"]))
        for word, parts in zip(words, dates, strict=True)
        if parts and "first" in parts and int(parts["first"]) != int(parts["second"])
    ]
    if dayfirst is None and pairs:
        orders = {first > 12 for _, first, second in pairs if (first > 12) != (second > 12)}
        if len(orders) != 1:
            notices.append(
                f"Column {quoted(name)} stays text: in dates such as {quoted(pairs[0][0])}, "
                f"the day or the month may come first. Give {DAYFIRST}."
            )
            return None
        dayfirst = orders.pop()
    if any(parts and len(parts["year"]) == 2 for parts in dates):
        notices.append(f"Column {quoted(name)}: years of two digits were read as 1969 to 2068.")
    standard = [_standard(parts, bool(dayfirst)) if parts else None for parts in dates]
    moments = pd.to_datetime(standard, format="ISO8601", errors="coerce", utc=True)
    return moments.tz_localize(None).to_numpy(dtype="datetime64[us]")


def _standard(parts: dict[str, str], dayfirst: bool) -> str:
    if "first" in parts:
        day, month = (parts["first"], parts["second"]) if dayfirst else (parts["second"], parts["first"])
    else:
        day, month = parts["day"], _MONTHS.get(parts["month"].lower(), parts["month"])
    year = parts["year"]
    if len(year) == 2:
        year = ("19" if year >= "69" else "20") + year
    hour = int(parts["hour"] or 0)
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    # Every date carries a zone, since pandas lends the previous one to a date without.
    zone = parts["zone"] if parts["zone"][1:2].isdigit() else "Z"
    return f"{year}-{month:0>2}-{day:0>2}T{hour:02}:{parts['rest'][:12] or '00'}{zone}"
