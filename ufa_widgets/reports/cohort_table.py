"""The table that describes each set of rows: a median and quartiles, or shares, and what is missing."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ufa_widgets.models.model import columns_behind
from ufa_widgets.tables.columns.column import NUMBER
from ufa_widgets.tables.rows.table import Table
from ufa_widgets.templating import percent

_MOST_CATEGORIES = 8


class Description(NamedTuple):
    """`cells` has, for each set of rows, its summary and its share of missing values."""

    title: str
    cells: list[tuple[str, float]]


def cohort_table(tables: Mapping[str, Table], names: Sequence[str]) -> Iterator[Description]:
    """The first table decides which categories are shown. A cohort may lack a column."""
    first = next(iter(tables.values()))
    for name in names:
        column = first.column(name)
        needed = {c.name for c in columns_behind(first, [name]).values() if not c.formula}
        having = [table if needed <= set(table.frame.columns) else None for table in tables.values()]
        if column.kind == NUMBER:
            yield Description(column.title, [_numbers(table, name) for table in having])
            continue
        found = first.categories(name)
        common = np.argsort(-found.counts(), kind="stable")
        shown = first.in_order(name, common[:_MOST_CATEGORIES])[-1 if len(common) == 2 else 0 :]
        for place, code in enumerate(shown):
            cells = [_share(table, name, found.keys[code]) for table in having]
            yield Description(
                f"{column.title}: {found.labels[code]}", [(c, 0.0 if place else m) for c, m in cells]
            )


def _numbers(table: Table | None, name: str) -> tuple[str, float]:
    if table is None or not (present := table.present(name)).any():
        return "–", 1.0
    quartiles = np.percentile(table.numbers(name)[present], [50, 25, 75], method="nearest")
    return "{} ({} to {})".format(*(f"{float(f'{q:.3g}'):,g}" for q in quartiles)), float(1 - present.mean())


def _share(table: Table | None, name: str, key: str) -> tuple[str, float]:
    if table is None or not (present := table.present(name)).any():
        return "–", 1.0
    found = table.categories(name)
    rows = int(np.count_nonzero(found.codes == found.keys.index(key))) if key in found.keys else 0
    return f"{rows:,} ({percent(rows / present.sum())})", float(1 - present.mean())
