"""The totals that a score can give. Items on one variable may exclude or imply each other."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.rules.conditions import Condition, Rule
from ufa_widgets.rules.evaluator import condition_rows
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.columns.values import to_number
from ufa_widgets.tables.rows.table import Table


def possible_totals(
    items: Sequence[Rule], points: Sequence[int], columns: Mapping[str, Column]
) -> tuple[int, ...]:
    """Variables are taken to vary freely. One after another, each rules some items out."""
    tests: dict[object, list[tuple[int, Condition]]] = {}
    for place, item in enumerate(items):
        for condition in item.conditions:
            tests.setdefault(condition.variable if condition.other is None else condition, []).append(
                (place, condition)
            )
    last = {place: turn for turn, own in enumerate(tests.values()) for place, _ in own}
    # Each has the total of the items that are settled, and the others that can still hold.
    states = {(0, frozenset(last))}
    for turn, own in enumerate(tests.values()):
        settled = {place for place in last if last[place] == turn}
        states = {
            (total + sum(points[place] for place in (alive - failed) & settled), alive - failed - settled)
            for failed in _ways_to_fail(own, columns[own[0][1].variable])
            for total, alive in states
        }
    return tuple(sorted({total for total, _ in states}))


def _ways_to_fail(tests: list[tuple[int, Condition]], column: Column) -> set[frozenset[int]]:
    """For each kind of value that the column can have, the items that it rules out."""
    conditions = [condition for _, condition in tests]
    if conditions[0].other is not None:
        return {frozenset(), frozenset(place for place, _ in tests)}
    named = [label for condition in conditions for label in condition.categories]
    values: list[Any] = [*named, *column.order, *(column.categories or ()), " ".join(["another", *named])]
    if column.numeric:
        marks = np.array([*map(to_number, named), *(c.number for c in conditions if c.is_bound), 0.0])
        values = np.concatenate([marks, np.nextafter(marks, np.inf), np.nextafter(marks, -np.inf)]).tolist()
    plain = Column(column.name) if column.numeric else column
    cells = pd.DataFrame({column.name: pd.Series([*values, None], dtype=float if column.numeric else object)})
    table = Table(cells, {column.name: plain})
    holds = np.array([condition_rows(table, condition) for condition in conditions])
    return {
        frozenset(place for (place, _), met in zip(tests, row, strict=True) if not met) for row in holds.T
    }
