"""Looking over a table's columns for the Data tab, on the training rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.flags.survey import survey
from ufa_widgets.study.workspace import Workspace
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.columns.column import DATE, NUMBER, Column
from ufa_widgets.tables.columns.values import format_number
from ufa_widgets.tables.rows.outcome import class_counts, guess_positive, is_continuous
from ufa_widgets.tables.rows.table import Table

_USUAL_CODES = (0, -1, -9, -99, -999, -9999, 99, 99.9, 999, 999.9, 9999, 99999)
# A code stands apart from the real values by this many times their usual spacing.
_APART = 4
_MOST_CLASSES_LISTED = 100


@dataclass(frozen=True)
class Suspicion:
    """`kind` is "leak", "identifier", "repeated" or "code". A code comes with its value and its rows."""

    kind: str
    name: str
    code: str = ""
    rows: int = 0


@dataclass(frozen=True)
class ColumnSummary:
    column: Column
    gaps: float  # as a share of the rows
    contents: str


@dataclass(frozen=True)
class OutcomeChoices:
    """What a column offers as an outcome. A continuous one has a `cut`, its median, to start from."""

    classes: dict[str, int]
    guess: str
    cut: float | None

    @classmethod
    def of(cls, values: pd.Series) -> OutcomeChoices:
        continuous = is_continuous(values)
        cut = float(values.quantile(0.5, interpolation="lower")) if continuous else None
        if continuous and values.nunique() > 10:
            return cls({}, "", cut)
        counts: dict[Any, int] = class_counts(values)
        common = set(sorted(counts, key=lambda label: -counts[label])[:_MOST_CLASSES_LISTED])
        classes = {cell_text(label): count for label, count in counts.items() if label in common}
        return cls(classes, "" if continuous or not counts else cell_text(guess_positive(values)), cut)


def summarise(table: Table, name: str) -> ColumnSummary:
    column = table.column(name)
    if column.stored == DATE:
        dates = table.frame[name].dropna()
        contents = f"{str(dates.min())[:10]} to {str(dates.max())[:10]}" if len(dates) else ""
        return ColumnSummary(column, 1 - len(dates) / len(table), contents)
    present = table.present(name)
    if column.kind == NUMBER:
        values = table.numbers(name)[present]
        contents = f"{values.min():,.9g} to {values.max():,.9g}" if len(values) else ""
    else:
        labels = table.categories(name).labels
        contents = ", ".join(label[:30] for label in labels[:4]) + (
            f" and {len(labels) - 4:,} more" * (len(labels) > 4)
        )
    return ColumnSummary(column, 1 - float(present.mean()), contents)


def suspicions(workspace: Workspace) -> list[Suspicion]:
    training, target = workspace.training, workspace.target
    table = training.table
    found = [Suspicion("leak", name) for name in survey(training).leaks]
    if people := workspace.source.people_split_apart:
        found.append(Suspicion("repeated", people))
    if workspace.outcome.cut is not None:
        found += _odd_codes(target.name, Table(table.frame, {target.name: target}).numbers(target.name))
    places = table.frame.index.to_numpy()
    for name in table.usable(NUMBER):
        values = table.numbers(name)
        if len(table) >= 20 and np.ptp(values - places) == 0:
            found.append(Suspicion("identifier", name))  # it counts the file's rows
        else:
            found += _odd_codes(name, values)
    return found


def _odd_codes(name: str, values: np.ndarray) -> Iterator[Suspicion]:
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    steps = np.diff(distinct)
    for end in (0, -1) if len(distinct) >= 4 else ():
        # Zero is often a real value, so it needs a well-measured variable to stand apart from.
        is_usual = distinct[end] in _USUAL_CODES and (distinct[end] != 0 or len(distinct) >= 15)
        if is_usual and 2 <= counts[end] < 0.6 * len(values) and steps[end] >= _APART * np.median(steps):
            yield Suspicion("code", name, format_number(distinct[end]), int(counts[end]))
