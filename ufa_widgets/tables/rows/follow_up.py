"""An outcome that takes time: where each row's follow-up is found, and the horizon at which it is judged."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from ufa_widgets.checks import checked_number, one_of
from ufa_widgets.errors import OptionError, TableError, require_columns
from ufa_widgets.messages import ByAudience, Message, Setting
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.columns.numbers import column_numbers
from ufa_widgets.tables.columns.values import to_number
from ufa_widgets.tables.frames import to_pandas
from ufa_widgets.tables.reading.record import NANOSECONDS_IN, ColumnReading, Reading
from ufa_widgets.tables.rows.censoring import longest_horizon
from ufa_widgets.templating import counted

Unit = Literal["", "hours", "days", "weeks", "months", "years"]
DAYS_IN = {"hours": 1 / 24, "days": 1.0, "weeks": 7.0, "months": 365.25 / 12, "years": 365.25}
_SHORT_UNITS = {"hr": "hours", "wk": "weeks", "mo": "months", "mth": "months", "yr": "years"}
_UNITS = {unit[:-1]: unit for unit in DAYS_IN} | _SHORT_UNITS
TIME, HORIZON = Setting("time"), Setting("horizon")


@dataclass(frozen=True)
class FollowUp:
    """`time` names the column of times or, with `start`, of end dates. It is empty if they came as values.

    `horizon` is in `unit`, the unit of the times. `competing` are the labels of events that rule the outcome
    out.
    """

    time: str
    horizon: float
    start: str = ""
    unit: Unit = ""
    competing: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not 0 < self.horizon < math.inf:
            raise OptionError(f"The horizon must be a time above 0, not {self.horizon:g}.")

    @classmethod
    def of(cls, frame: pd.DataFrame, time: Any, horizon: Any, time_unit: Any = None) -> FollowUp | None:
        """`time` names a column, gives a value for each row, or is a pair of those: the start and the end."""
        if (time is None or time is False) != (horizon is None):
            template = (
                "{time}, how long each row was followed, and {horizon}, the time by which the "
                "outcome "
                "counts, go together."
            )
            raise OptionError(Message("half_a_follow_up", template, time=TIME, horizon=HORIZON))
        if horizon is None:
            return None
        *start, end = given = time_cells(frame, time)
        unit = unit_of(given) if time_unit in (None, "") else one_of("time_unit", time_unit, tuple(DAYS_IN))
        if _is_clock_time(end):
            unit = "days"
        return cls(
            str(end.name or ""), horizon_in(unit, horizon), str(start[0].name or "") if start else "", unit
        )

    def __str__(self) -> str:
        """It holds no text of a user's, so any export may carry it."""
        return f"within {self.span(self.horizon)}" if self.unit else f"by time {self.span(self.horizon)}"

    @property
    def columns(self) -> list[str]:
        return [name for name in (self.start, self.time) if name]

    @property
    def arguments(self) -> dict[str, Any]:
        """Those of `Study` that give it."""
        time = (self.start, self.time) if self.start else self.time
        return {
            "time": time,
            "horizon": self.horizon,
            "time_unit": self.unit or None,
            "competing": list(self.competing),
        }

    def span(self, time: float) -> str:
        return span_of(time, self.unit)

    def times_in(
        self, frame: pd.DataFrame, needed: np.ndarray, time: Any = None, decimal: str = ".", unit: Any = None
    ) -> np.ndarray:
        """Each row's follow-up, in its own unit, from `time` or else its own columns. `unit` is that of the
        given times. Only the `needed` must have one.
        """
        if time is None:
            time = tuple(self.columns) if self.start else self.time
            if not self.time or not set(self.columns) <= set(frame.columns):
                lacks = f", and the rows have no {' and '.join(map(repr, self.columns))}" * bool(self.time)
                template = (
                    "The outcome counts {within}, so each row needs its follow-up{lacks}. Name it{how}."
                )
                how = ByAudience(" with time=", " with --time")
                raise TableError(Message("no_time", template, within=str(self), lacks=lacks, how=how))
        given = time_cells(frame, time)
        times, theirs = durations(given, decimal), unit_of(given)
        theirs = theirs if unit is None else one_of("time_unit", unit, tuple(DAYS_IN))
        is_own_column = [cells.name for cells in given] == self.columns and not (
            unit or _is_clock_time(given[-1])
        )
        if self.unit and theirs and not is_own_column:
            times = times * (DAYS_IN[theirs] / DAYS_IN[self.unit])
        names = [repr(cells.name) if cells.name else "time" for cells in given]
        missing = "is missing or unreadable", "Fill it in with the last time at which the row was seen"
        negative = (f"lies before its start {names[0]}" if len(given) > 1 else "is negative"), "Correct it"
        for faulty, (problem, remedy) in ((~np.isfinite(times), missing), (times < 0, negative)):
            if count := np.count_nonzero(faulty := faulty & needed):
                name = " or ".join(names) if problem == missing[0] else names[-1]
                sound = times[needed & np.isfinite(times) & (times >= 0)]
                raise TableError(
                    f"The follow-up {name} {problem} in {count:,} of {len(times):,} rows, first in row "
                    f"{np.argmax(faulty) + 1:,}. {remedy}, or blank the outcome to leave the row out."
                    + f" The other rows support a horizon of up to {self.span(longest_horizon(sound))}."
                    * bool(len(sound))
                )
        return times


def durations(given: Sequence[pd.Series], decimal: str = ".") -> np.ndarray:
    """From one column of times, or from a start and an end. Dates give days, and a gap gives NaN."""
    if len(given) == 1 and _matches(given[0], r"\s*-?\d+ days"):  # as a study stores them
        given = [pd.to_timedelta(given[0].astype(object), errors="coerce")]
    if given[0].dtype.kind == "m" and len(given) == 1:
        return (given[0] / pd.Timedelta(days=1)).to_numpy(dtype=float, na_value=np.nan)
    if not any(map(_is_clock_time, given)):
        *start, end = (column_numbers(cells, decimal) for cells in given)
        return end - start[0] if start else end
    if len(given) == 1:
        template = "{name!r} holds dates, so follow-up needs a start too{how}."
        how = ByAudience(": time=(start, end)", ": --start COLUMN", ": choose its column")
        raise TableError(Message("no_start", template, name=given[0].name, how=how))
    first, last = map(_dates, given)
    return durations([last - first])


def horizon_in(unit: str, horizon: Any) -> float:
    """A number in the follow-up's own unit, or words such as "5 years"."""
    if not isinstance(horizon, str):
        return checked_number("horizon", horizon)
    parts = re.fullmatch(r"\s*([-+\d.]+)\s*([a-z]*?)s?\s*", re.sub(r",(?=\d\d?\b)", ".", horizon.lower()))
    if not parts or not math.isfinite(number := to_number(parts[1])) or parts[2] not in ("", *_UNITS):
        raise OptionError(f"The horizon must be a number, or a time such as '5 years', not {horizon[:50]!r}.")
    if not parts[2]:
        return number
    if not unit:
        template = (
            "The follow-up’s unit is not known, so {horizon!r} cannot be placed. Give {unit}, or a "
            "bare "
            "number."
        )
        raise OptionError(Message("no_unit", template, horizon=horizon, unit=Setting("time_unit")))
    exact = number * DAYS_IN[_UNITS[parts[2]]] / DAYS_IN[unit]
    return float(
        round(exact) if unit == "days" and _UNITS[parts[2]] in ("months", "years") else round(exact, 9)
    )


def span_of(time: float, unit: str) -> str:
    """In years or months, where that is what the number stands for."""
    days = time * DAYS_IN.get(unit, math.nan)
    if unit and (years := round(days / 365.25)) and 365 * years - 0.5 < days < 365.25 * years + 1:
        return counted(years, "year")
    if (
        unit == "days"
        and (months := round(days / DAYS_IN["months"])) > 2
        and abs(days - months * DAYS_IN["months"]) < 0.5
    ):
        return counted(months, "month")
    return f"{time:,.6g} {unit[: -1 if time == 1 else None]}".strip()


def unit_named(name: str) -> Any:
    """The unit in a column's name, or an empty text."""
    return next(
        (_UNITS[word.removesuffix("s")] for word in words_of(name) if word.removesuffix("s") in _UNITS), ""
    )


def words_of(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())


def time_cells(frame: pd.DataFrame, time: Any) -> list[pd.Series]:
    if isinstance(time := to_pandas(time), pd.DataFrame):
        time = [cells for _, cells in time.items()]
    is_several = (
        isinstance(time, tuple | list)
        and len(time) in (1, 2)
        and (isinstance(time[0], str) or np.ndim(time[0]))
    )
    found = []
    for one in time if is_several else [time]:
        if isinstance(one, str):
            require_columns([one], frame.columns, "table")
            one = frame[one]
        if np.shape(one := to_pandas(one)) != (len(frame),):
            raise TableError(
                f"time has the shape {np.shape(one)}, and there are {len(frame):,} rows. Give one time a row."
            )
        cells = _as_stored_duration(one) if isinstance(one, pd.Series) else pd.Series(one)
        cells = cells.reset_index(drop=True)
        found.append(cells if isinstance(cells.name, str) else cells.rename(None))
    return found


def _as_stored_duration(cells: pd.Series) -> pd.Series:
    """The reader gives a file's durations as numbers, in a unit that the user did not choose."""
    unit = Reading.of(cells).columns.get(str(cells.name), ColumnReading()).unit
    is_duration = unit in NANOSECONDS_IN and cells.dtype.kind in "iuf"
    return pd.to_timedelta(cells * float(NANOSECONDS_IN[unit])) if is_duration else cells


def _is_clock_time(cells: pd.Series) -> bool:
    """Dates or durations, as against bare numbers."""
    if cells.dtype.kind in "iuf":
        known = cells.dropna()
        return len(known) > 0 and bool(known.between(19_000_101, 21_001_231).all())  # such as 20240131
    return cells.dtype.kind in "mM" or _matches(cells, r"\s*(\d{1,4}[-/.]\d\d?[-/.]\d|-?\d+ days)")


def _matches(cells: pd.Series, pattern: str) -> bool:
    return cells.dtype.kind not in "iufbmM" and bool(
        cells.dropna().head(5).astype(str).str.match(pattern).any()
    )


def _dates(cells: pd.Series) -> pd.Series:
    if cells.dtype.kind == "M":
        return pd.to_datetime(cells, utc=True)
    if _matches(cells, r"\s*\d\d?[-/.]\d\d?[-/.]\d"):
        raise TableError(
            f"The dates in {cells.name!r} are text whose day or month may come first. "
            "Read the file with read_table, or write them as 2024-01-31."
        )
    texts = cells.map(cell_text, na_action="ignore") if cells.dtype.kind in "iuf" else cells.astype(object)
    return pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True)


def unit_of(given: Sequence[pd.Series]) -> Any:
    return "days" if _is_clock_time(given[-1]) else unit_named(str(given[-1].name or ""))
