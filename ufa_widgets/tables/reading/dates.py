"""Columns of dates."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ufa_widgets.tables.columns.gaps import GAPS_AMONG_NUMBERS, LIKELY_GAPS

from .columns import Column, Distinct
from .grid import matches, without
from .options import DAYFIRST, advised

_MONTHS = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_MONTH, _DAY = rf"(?:{_MONTHS})[a-z]{{0,6}}\.?", r"\d\d?(?:st|nd|rd|th|\.)?"
_DATE = (
    rf"(?i)(?P<day>\d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}"
    rf"|(?:{_DAY}[- /]?{_MONTH},?[- /]?|{_MONTH} {_DAY},? )\d{{2,4}})"
    r"(?:(?:T|,? )(?P<time>\d\d?:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m)? ?(?:Z|[-+]\d\d(?::?\d\d)?)?))?"
)
_VERSION = r"\d\.\d\d?\.\d\d|\d\d\.\d\.\d\d"  # 1.2.10 is more likely a version or a section than a date
_DATE_NAME = re.compile(r"(?i)(?<![a-z])(date|datum|dob|admitted|discharged|created|updated)(?![a-z])")
_SERIAL_DAYS = range(1_000, 60_000)  # 1902 to 2064
_LEAST_SHARE = 0.8


def _parse(texts: pa.Array, dayfirst: bool) -> np.ndarray:
    """Times with a zone are given in UTC. Without formats, pandas would swap day and month to fit."""
    days, times = (
        part.fill_null("").dictionary_encode() for part in pc.extract_regex(texts, f"^{_DATE}$").flatten()
    )
    fields = [" ".join(re.findall(rf"\d+|{_MONTHS}", day.lower())) for day in days.dictionary.to_pylist()]
    orders = ("%d %m" if dayfirst else "%m %d", "%d %b", "%b %d")
    forms = ["%Y %m %d", *(f"{order} {year}" for order in orders for year in ("%Y", "%y"))]
    midnights = np.fmin.reduce(
        [pd.to_datetime(fields, format=form, errors="coerce").as_unit("us") for form in forms]
    )
    on_first_day = [f"1970-01-01 {time.upper() or '00:00'}" for time in times.dictionary.to_pylist()]
    elapsed = pd.to_datetime(on_first_day, format="mixed", errors="coerce", utc=True).tz_convert(None)
    return (
        midnights[days.indices] + (elapsed.as_unit("us").to_numpy() - np.datetime64(0, "us"))[times.indices]
    )


def read_dates(found: Distinct, dayfirst: bool | None, required: bool = False) -> np.ndarray | None:
    """The column as datetime64. Unless dates are `required`, None if it is to stay text."""
    column, likely = found.column, matches(found.texts, _DATE) & ~matches(found.texts, _VERSION)
    filled = ~found.spelled_as({"", *GAPS_AMONG_NUMBERS})
    needed = 0 if required else max(_LEAST_SHARE * found.count(filled & ~found.spelled_as(LIKELY_GAPS)), 1)
    if found.count(likely) < needed:
        return None
    order_matters = dayfirst is None and matches(found.texts, r"\d\d?[-/.]\d.*").any()
    tried = (True, False) if order_matters else (bool(dayfirst),)
    readings = {order: _parse(without(found.texts, ~likely), order) for order in tried}
    orders = sorted(tried, key=lambda order: found.count(np.isnat(readings[order])))
    best, other = readings[orders[0]], readings[orders[-1]]
    read, read_otherwise = ~np.isnat(best), ~np.isnat(other)
    differing = read_otherwise & (best != other)
    # In rows to score, one row's date must not settle another's.
    settled = not required and (read & ~read_otherwise).any() and not (read_otherwise & ~read).any()
    if required:
        best = np.where(read & differing, np.datetime64("NaT", "us"), np.fmin(best, other))
        differing, read = read & differing, read | read_otherwise
    if differing.any() and not settled:
        doubt = f"since its dates could have the day or the month first: {found.naming(differing)}."
        column.tell(
            advised(f"{'has gaps' if required else 'was kept as text'}, {doubt}", "Set {}.", DAYFIRST)
        )
        if not required:
            return None
    if found.count(read) < needed:
        if read.any():
            column.tell(f"was kept as text, since not all are dates: {found.naming(filled & ~read)}.")
        return None
    if (filled & ~read).any():
        column.tell(f"has cells that are no dates, read as missing: {found.naming(filled & ~read)}.")
    column.record(kind="")
    found.record_judged(filled & ~matches(found.texts, r"\d{4}-\d\d-\d\d.*"), pd.DatetimeIndex(best))
    return best[found.codes]


def report_serial_dates(column: Column, values: np.ndarray) -> None:
    """Dates that lost their format in a spreadsheet are day counts, which only the name gives away."""
    present = values[~np.isnan(values)] if _DATE_NAME.search(column.name) else values[:0]
    if len(present) and present.min() >= _SERIAL_DAYS.start and present.max() < _SERIAL_DAYS.stop:
        column.tell(
            "was read as numbers but may hold a spreadsheet's serial dates. "
            "If so, format it as dates and save it again."
        )
