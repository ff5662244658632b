"""A model's figures within each group of rows."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..flags.search import finite_range
from ..tables.columns import NUMBER
from ..tables.sample import Sample
from ..tables.table import Table
from ..tables.values import format_number
from .metrics import Figures

_MOST_SUBGROUPS = 30
_MOST_NUMBERS_AS_GROUPS = 6


def subgroups(rows: Sample, predicted: np.ndarray, name: str) -> list[tuple[str, Figures]]:
    """By category, or by quartile for a variable with many numbers. Rows with a gap are a group too."""
    table = rows.table
    is_discrete = (
        table.column(name).kind != NUMBER or len(np.unique(table.numbers(name))) <= _MOST_NUMBERS_AS_GROUPS
    )
    groups = [*(_categories if is_discrete else _quartiles)(table, name), ("(missing)", ~table.present(name))]
    return [(words, Figures.of(rows, predicted, group)) for words, group in groups if group.any()]


def _categories(table: Table, name: str) -> Iterator[tuple[str, np.ndarray]]:
    found = table.categories(name)
    sizes = np.bincount(found.codes + 1, minlength=len(found.keys) + 1)[1:]
    largest = np.sort(np.argsort(-sizes, kind="stable")[:_MOST_SUBGROUPS])
    yield from ((found.labels[code], found.codes == code) for code in largest)
    yield "(all others)", (found.codes >= 0) & ~np.isin(found.codes, largest)


def _quartiles(table: Table, name: str) -> Iterator[tuple[str, np.ndarray]]:
    values = table.numbers(name)
    known = finite_range(values[~np.isnan(values)])
    cuts = np.unique(np.quantile(known, [0.25, 0.5, 0.75], method="lower")).tolist()
    yield f"up to {format_number(cuts[0])}", values <= cuts[0]
    for low, high in zip(cuts, [*cuts[1:], np.inf], strict=True):
        ceiling = f", up to {format_number(high)}" if high < np.inf else ""
        yield f"above {format_number(low)}{ceiling}", (values > low) & (values <= high)
