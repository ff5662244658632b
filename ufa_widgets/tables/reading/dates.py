"""Columns of dates."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd
import pyarrow as pa

from ..gaps import GAPS_AMONG_NUMBERS, LIKELY_GAPS
from .columns import Column
from .grid import matches, only
from .options import DAYFIRST_HINT

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = rf"(?:{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?"
_TIME = (
    r"(?:(?:T|,? )(?P<hour>\d\d?)(?P<rest>:\d\d(?::\d\d(?:\.\d{1,9})?)?) ?(?P<half>[ap]m)?"
    r" ?(?P<zone>Z|[-+]\d\d(?::?\d\d)?)?)?"
)
_FORMS = [
    re.compile(form + _TIME, re.IGNORECASE | re.ASCII)
    for form in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        # 1.2.10 is more likely a version or a section than a date.
        rf"(?!\d\.\d\d?\.\d\d$|\d\d\.\d\.\d\d$)(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.]{_YEAR}",
        rf"{_DAY}[- /]?(?P<month>{_MONTH}),?[- /]?{_YEAR}",
        rf"(?P<month>{_MONTH}) {_DAY},? {_YEAR}",
    )
]
_ROUGHLY_A_DATE = rf"(?i)\d{{1,4}}[-/.]\d\d?[-/.]\d.{{0,40}}|.{{0,5}}{_MONTH}.{{0,3}}\d.{{0,40}}"
_ISO = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?)?"
_DATE_NAME = re.compile(r"(?i)(?<![a-z])(date|datum|dob|admitted|discharged|created|updated)(?![a-z])")
_SERIAL_DAYS = range(1_000, 60_000)  # 1902 to 2064
_LEAST_SHARE = 0.8
_FIRST_YEAR_OF_LAST_CENTURY = 69  # as in strptime


def _as_iso(text: str, dayfirst: bool) -> str | None:
    match = next(filter(None, (form.fullmatch(text) for form in _FORMS)), None)
    if match is None:
        return None
    parts = match.groupdict()
    if "first" in parts:
        day, month = match.group("first", "second") if dayfirst else match.group("second", "first")
    else:
        day, month = match.group("day", "month")
    month_number = int(month) if month.isdigit() else _MONTHS.index(month[:3].lower()) + 1
    year = int(parts["year"])
    if len(parts["year"]) == 2:
        year += 1900 if year >= _FIRST_YEAR_OF_LAST_CENTURY else 2000
    date = f"{year:04}-{month_number:02}-{int(day):02}"
    if parts["hour"] is None:
        return date
    hour = int(parts["hour"])
    if parts["half"]:
        hour = hour % 12 + 12 * (parts["half"].lower() == "pm")
    return f"{date}T{hour:02}{parts['rest'][:13]}{(parts['zone'] or '').upper()}"


def _parse(distinct: pa.Array, dayfirst: bool) -> np.ndarray:
    """Times with a zone are given in UTC."""
    pairs = zip(distinct.to_pylist(), matches(distinct, _ISO), strict=True)
    texts = [text if is_iso or not text else _as_iso(text, dayfirst) for text, is_iso in pairs]
    times = pd.to_datetime(pd.Index(texts, dtype=object), format="ISO8601", errors="coerce", utc=True)
    return times.tz_localize(None).to_numpy().astype("datetime64[us]")


def read_dates(column: Column, dayfirst: bool | None, required: bool = False) -> np.ndarray | None:
    """The column as datetime64. Unless dates are `required`, None if it is to stay text."""
    likely = matches(column.texts, _ROUGHLY_A_DATE)
    filled = ~column.spelled_as({"", *GAPS_AMONG_NUMBERS})
    needed = 0 if required else max(_LEAST_SHARE * (filled & ~column.spelled_as(LIKELY_GAPS)).sum(), 1)
    if likely[column.codes].sum() < needed:
        return None
    order_matters = dayfirst is None and matches(column.texts, r"\d\d?[-/.]\d.*").any()
    readings = {
        order: _parse(only(column.texts, likely), order)[column.codes]
        for order in ((True, False) if order_matters else (bool(dayfirst),))
    }
    orders = sorted(readings, key=lambda order: np.isnat(readings[order]).sum())
    best, other = readings[orders[0]], readings[orders[-1]]
    read, read_otherwise = ~np.isnat(best), ~np.isnat(other)
    differing = read_otherwise & (best != other)
    settled = (read & ~read_otherwise).any() and not (read_otherwise & ~read).any()
    if differing.any() and not settled:
        column.tell(
            f"{'has gaps' if required else 'was kept as text'}, since its dates could have the day or the "
            f"month first: {column.naming(differing)}. Set {DAYFIRST_HINT}."
        )
        return np.where(best == other, best, np.datetime64("NaT", "us")) if required else None
    if read.sum() < needed:
        if read.any():
            column.tell(f"was kept as text, since not all are dates: {column.naming(filled & ~read)}.")
        return None
    if (filled & ~read).any():
        column.tell(f"has cells that are no dates, read as missing: {column.naming(filled & ~read)}.")
    column.record(dayfirst=orders[0] if settled else None)
    return best


def report_serial_dates(column: Column, values: np.ndarray) -> None:
    """Dates that lost their format in a spreadsheet are day counts, which only the name gives away."""
    if _DATE_NAME.search(column.name):
        present = values[~np.isnan(values)]
        if len(present) and present.min() >= _SERIAL_DAYS.start and present.max() < _SERIAL_DAYS.stop:
            column.tell(
                "was read as numbers but may hold a spreadsheet's serial dates. "
                "If so, format it as dates and save it again."
            )
