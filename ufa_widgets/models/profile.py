"""What a model remembers of a training column, to notice new data that is unlike it. It holds no row."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ufa_widgets.tables.columns.column import CATEGORY
from ufa_widgets.tables.rows.table import Table

PERCENTILES = (0, 1, 10, 25, 50, 75, 90, 99, 100)


@dataclass(frozen=True)
class Profile:
    rows: int
    missing: float  # as a share of the rows
    percentiles: dict[int, float] = field(default_factory=dict)
    categories: dict[str, int] = field(default_factory=dict)  # the rows in each
    at_least: tuple[tuple[float, float], ...] = ()  # a number, and the share of the values that reach it

    @classmethod
    def of(cls, table: Table, name: str) -> Profile:
        rows, missing = len(table), 1 - float(table.present(name).mean())
        if table.column(name).kind == CATEGORY:
            found = table.categories(name)
            return cls(
                rows, missing, categories=dict(zip(found.labels, found.counts().tolist(), strict=True))
            )
        values = table.numbers(name)
        values = values[np.isfinite(values)]
        marks = np.percentile(values, PERCENTILES, method="nearest").tolist() if len(values) else []
        return cls(rows, missing, dict(zip(PERCENTILES, marks, strict=False)), at_least=_shares_above(values))


def _shares_above(values: np.ndarray) -> tuple[tuple[float, float], ...]:
    """At round numbers near the deciles, and just above the lowest value, which many rows may share."""
    ordered = np.sort(values)
    if not len(ordered) or ordered[0] == ordered[-1]:
        return ()
    near = [
        *ordered[len(ordered) * np.arange(1, 10) // 10],
        ordered[ordered.searchsorted(ordered[0], "right")],
    ]
    spread = near[8] - near[0] or ordered[-1] - ordered[0]
    digits = 1 - int(np.floor(np.log10(spread)))
    marks = sorted({round(float(value), digits) + 0.0 for value in near})
    return tuple((mark, float(1 - ordered.searchsorted(mark) / len(ordered))) for mark in marks)


def profiles_of(table: Table, names: Iterable[str]) -> dict[str, Profile]:
    return {name: Profile.of(table, name) for name in names if not table.column(name).formula}
