"""Looking over a table's columns for the Data tab, on the training rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...tables.columns import DATE, NUMBER, Column
from ...tables.leaks import leaking_columns
from ...tables.outcome import class_counts, guess_positive, is_continuous
from ...tables.sample import Sample
from ...tables.table import Table
from ...tables.values import format_number, spelling

_USUAL_CODES = (0, -1, -9, -99, -999, -9999, 99, 999, 9999, 99999)
# A code stands apart from the real values by this many times their usual spacing.
_APART = 4
_MOST_CLASSES_LISTED = 100


@dataclass(frozen=True)
class Suspicion:
    """`kind` is "leak", "identifier" or "code". A code comes with its value and its number of rows."""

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
        classes = {spelling(label): count for label, count in counts.items() if label in common}
        return cls(classes, "" if continuous or not counts else spelling(guess_positive(values)), cut)


def guess_target(frame: pd.DataFrame) -> str:
    """The last column with two classes, or else the last column."""
    recent = list(frame.columns[::-1][:200])
    return next((name for name in recent if len(class_counts(frame[name].iloc[:10_000])) == 2), recent[0])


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


def suspicions(training: Sample) -> list[Suspicion]:
    table = training.table
    found = [Suspicion("leak", name) for name in leaking_columns(table, training.positive)]
    places = table.frame.index.to_numpy()
    for name in table.usable(NUMBER):
        values = table.numbers(name)
        distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
        if len(distinct) == len(table) >= 20 and np.ptp(values - places) == 0:
            found.append(Suspicion("identifier", name))  # it counts the file's rows
        elif len(distinct) >= 4:
            steps = np.diff(distinct)
            for end in (0, -1):
                # Zero is often a real value, so it needs a well-measured variable to stand apart from.
                is_usual = distinct[end] in _USUAL_CODES and (distinct[end] != 0 or len(distinct) >= 15)
                if (
                    is_usual
                    and 2 <= counts[end] < 0.6 * len(table)
                    and steps[end] >= _APART * np.median(steps)
                ):
                    found.append(Suspicion("code", name, format_number(distinct[end]), int(counts[end])))
    return found
