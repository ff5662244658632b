"""What a model remembers of a training column, to notice new data that is unlike it. It holds no row."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from ..tables.columns import CATEGORY
from ..tables.table import Table

PERCENTILES = (0, 1, 10, 25, 50, 75, 90, 99, 100)


@dataclass(frozen=True)
class Profile:
    rows: int
    missing: float  # as a share of the rows
    percentiles: dict[int, float] = field(default_factory=dict)
    categories: dict[str, int] = field(default_factory=dict)  # the rows in each

    @classmethod
    def of(cls, table: Table, name: str) -> Profile:
        rows, missing = len(table), 1 - float(table.present(name).mean())
        if table.column(name).kind == CATEGORY:
            found = table.categories(name)
            counts = np.bincount(found.codes + 1, minlength=len(found.keys) + 1)[1:]
            return cls(rows, missing, categories=dict(zip(found.labels, counts.tolist(), strict=True)))
        values = table.numbers(name)
        values = values[np.isfinite(values)]
        marks = np.percentile(values, PERCENTILES, method="nearest").tolist() if len(values) else []
        return cls(rows, missing, dict(zip(PERCENTILES, marks, strict=False)))


def profiles_of(table: Table, names: Iterable[str]) -> dict[str, Profile]:
    return {name: Profile.of(table, name) for name in names if not table.column(name).formula}
