"""A model's values as another program may hold them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from ufa_widgets.models import expression as tree
from ufa_widgets.tables.columns.cells import narrowed
from ufa_widgets.tables.columns.column import Column


def numbers(column: Column, values: Iterable[float | str]) -> list[float]:
    """Each number, and what it becomes when a 32-bit float is stored in 64 bits."""
    found = []
    for number in map(float, values):
        with np.errstate(over="ignore"):
            widened = float(np.float32(number))
        found += [number, widened] if column.single and widened != number == narrowed(widened) else [number]
    return found


def bound(column: Column, sign: str, number: float) -> float:
    """The cut that puts both forms of its own number on the same side."""
    return (max if sign in (">", "<=") else min)(numbers(column, [number]))


def missing_codes(column: Column) -> list[float]:
    return numbers(column, tree.values_named(column, column.missing))


def spellings(column: Column, keys: Iterable[float | str]) -> list[str]:
    return list(dict.fromkeys(spelling for key in keys for spelling in column.spellings(str(key))))


def label(column: Column, key: float | str) -> str:
    """A category as people wrote it."""
    written = (*column.order, *(column.categories or ()))
    return next((text for text in written if column.key(text) == key), str(key))


def about_units(program: tree.Program) -> Iterator[str]:
    for column in program.columns.values():
        if column.title != column.name:
            yield f"{column.name}: {column.title}"
        if column.percent:
            yield f"{column.name}: expects 45 for 45%. A workbook stores 0.45, so multiply by 100."
        if singles := [name for name in column.sources if program.columns[name].single]:
            yield f"{column.name}: expects {', '.join(singles)} as 1.2, not widened to 1.20000005."
