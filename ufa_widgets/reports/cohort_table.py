"""The table that describes each set of rows: a median and quartiles, or shares, and what is missing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ufa_widgets.models.model import columns_behind
from ufa_widgets.tables.columns.column import NUMBER
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.templating import percent

_MOST_CATEGORIES = 8


class Description(NamedTuple):
    """`cells` has, for each set of rows, its summary and its share of missing values."""

    title: str
    cells: list[tuple[str, float]]


def cohort_table(
    samples: Mapping[str, Sample], names: Sequence[str], unmatched: Mapping[str, set[str]]
) -> Iterator[Description]:
    """The first sample decides which categories are shown. Weights bear on all but the counts.

    A cohort may lack a column, or have it among its `unmatched`.
    """
    first = next(iter(samples.values())).table
    for name in names:
        column = first.column(name)
        needed = {c.name for c in columns_behind(first, [name]).values() if not c.formula}
        having = [
            rows if needed <= set(rows.table.frame.columns) - unmatched.get(title, set()) else None
            for title, rows in samples.items()
        ]
        if column.kind == NUMBER:
            yield Description(column.title, [_numbers(rows, name) for rows in having])
            continue
        found = first.categories(name)
        common = np.argsort(-found.counts(), kind="stable")
        shown = first.in_order(name, common[:_MOST_CATEGORIES])[-1 if len(common) == 2 else 0 :]
        for place, code in enumerate(shown):
            cells = [_share(rows, name, found.keys[code]) for rows in having]
            yield Description(
                f"{column.title}: {found.labels[code]}", [(c, 0.0 if place else m) for c, m in cells]
            )


def _numbers(rows: Sample | None, name: str) -> tuple[str, float]:
    if rows is None or not (present := rows.table.present(name)).any():
        return "–", 1.0
    values = rows.table.numbers(name)[present]
    order, weights = np.argsort(values), rows.each_weight
    reached = weights[present][order].cumsum()
    quartiles = values[order][reached.searchsorted(reached[-1] * np.array([0.5, 0.25, 0.75]))]
    return "{} ({} to {})".format(*_told_apart(quartiles)), rows.mass(~present) / rows.mass()


def _told_apart(values: np.ndarray) -> list[str]:
    """To three digits, or as many as keep the whole part and tell them apart. Years take no comma."""
    for digits in range(3, 16):
        shown = [
            float(f"{value:.{digits}g}") if abs(value) < 1000 else round(value, digits - 3)
            for value in values
        ]
        if len(set(shown)) == len(set(values)):
            break
    return [f"{value:{'' if all(1800 <= one <= 2200 for one in shown) else ','}.15g}" for value in shown]


def _share(rows: Sample | None, name: str, key: str) -> tuple[str, float]:
    if rows is None or not (present := rows.table.present(name)).any():
        return "–", 1.0
    found = rows.table.categories(name)
    has_it = found.codes == found.keys.index(key) if key in found.keys else np.zeros(len(rows), dtype=bool)
    share = rows.mass(has_it) / rows.mass(present)
    return f"{rows.count(has_it):,} ({percent(share)})", rows.mass(~present) / rows.mass()
