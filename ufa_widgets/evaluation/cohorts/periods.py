"""A model's figures and shifts in each month, or in each period of another kind."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.errors import OptionError, TableError, suggestion
from ufa_widgets.evaluation.measures.estimates import Share, with_intervals
from ufa_widgets.models.model import Model
from ufa_widgets.models.new_rows import Timing
from ufa_widgets.tables.columns.cells import cell_key, cell_number, cell_text
from ufa_widgets.tables.columns.gaps import GAPS_AMONG_NUMBERS
from ufa_widgets.tables.columns.values import factorize
from ufa_widgets.tables.rows.counting import Counting
from ufa_widgets.tables.rows.follow_up import time_cells
from ufa_widgets.tables.rows.labels import outcomes_of
from ufa_widgets.tables.rows.outcome import UNKNOWN, one_a_row
from ufa_widgets.tables.rows.table import Table
from ufa_widgets.templating import counted

from .check import Check, check

_MOST_PERIODS = 240
_SHOWN = ("sensitivity", "specificity", "ppv", "npv")


def with_periods(
    whole: Check, model: Model, table: Table, y: Any, over: str, counting: Counting, timing: Timing
) -> Check:
    """`whole` is the check of all these rows."""
    if not isinstance(over, str) or over not in table.frame.columns:
        hint = suggestion(str(over), table.frame.columns)
        raise OptionError(f"There is no column {over!r} of dates or periods. {hint}")
    periods = _periods(table.frame[over])
    outcomes = None if y is None else one_a_row(y, len(table))
    labels = np.full(len(table), UNKNOWN) if y is None else outcomes_of(model.outcome, y, len(table))
    if outcomes is not None and model.outcome.cut is None:
        # In the model's own words, since a month alone may not show which label means what.
        own = [model.outcome.negative, model.outcome.positive, *model.outcome.competing[:1], None]
        outcomes = pd.Series(np.array(own, dtype=object)[labels])
    is_timed = y is not None and timing.time is not None and timing.time is not False
    times = time_cells(table.frame, timing.time) if is_timed else []
    lines, alarms, notes = [], [], []
    for name, rows in periods.items():
        if not counting.take(rows).counted(np.zeros(len(rows))).any():
            continue

        def checked(outcomes: pd.Series | None, rows: np.ndarray = rows) -> Check:
            own = timing._replace(time=[cells.iloc[rows] for cells in times]) if times else timing
            return check(model, table.take(rows), outcomes, None, counting.take(rows), table.columns, own)

        has_outcomes = outcomes is not None and (labels[rows] != UNKNOWN).any()
        found, lack = _as_far_as_possible(
            checked, outcomes.iloc[rows] if outcomes is not None and has_outcomes else None
        )
        notes += [f"{name} has no figures. {lack}"] * bool(lack)
        alarms += [f"{name}: {text}" for text in (*found.alarms, *found.shifts["finding"])]
        shares = {"flagged": found.flagged} | {own: found.shares.get(own, Share(0, 0)) for own in _SHOWN}
        counts = {"alarms": len(found.alarms), "shifts": len(found.shifts)}
        lines.append({"period": name, "rows": found.rows, **with_intervals(shares), **counts})
    if undated := len(table) - sum(map(len, periods.values())):
        notes.append(f"In no period, for lack of a value in {over!r}: {counted(undated, 'row')}.")
    return replace(
        whole, by_period=pd.DataFrame(lines), alarms=[*whole.alarms, *alarms], notes=[*whole.notes, *notes]
    )


def _as_far_as_possible(checked: Callable[[Any], Check], outcomes: pd.Series | None) -> tuple[Check, str]:
    """The latest rows may not have been followed for long enough. They still have shifts."""
    try:
        return checked(outcomes), ""
    except TableError as lack:
        return checked(None), str(lack)


def _periods(cells: pd.Series) -> dict[str, np.ndarray]:
    """Dates give their months. Other values are periods themselves: numbers by size, words as they come."""
    codes, distinct = factorize(cells)
    texts = ["" if cell_key(cell) in GAPS_AMONG_NUMBERS else cell_text(cell) for cell in distinct]
    names = list(_months(texts))
    if is_dated := any(names):
        found = sorted(set(names) - {""})
    else:
        names, found = texts, list(dict.fromkeys(filter(None, texts)))
        found = found if np.isnan(list(map(cell_number, found))).any() else sorted(found, key=cell_number)
    if not 0 < len(found) <= _MOST_PERIODS:
        raise TableError(
            f"The column {cells.name!r} has {counted(len(found), 'month' if is_dated else 'value')}, "
            f"and needs 1 to {_MOST_PERIODS}. Give a column of dates such as 2025-06-30, "
            "or one that names each period."
        )
    places = {name: place for place, name in enumerate(found)}
    by_row = np.array([*(places.get(name, -1) for name in names), -1])[codes]
    return {name: np.flatnonzero(by_row == place) for name, place in places.items()}


def _months(texts: list[str]) -> Iterator[str]:
    """Each date's month on its own clock, whatever its time zone."""
    months = pd.Series(texts, dtype=str).str.extract(r"^(\d{4}-(?:0[1-9]|1[0-2]))(?:$|-\d\d)")[0].fillna("")
    is_dates = (months != "").sum() > 0.8 * sum(map(bool, texts))
    return iter(months if is_dates else ())
