"""Rows with their outcome: what a model is fitted on, or scored on."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .table import Table


@dataclass(frozen=True, eq=False)
class Sample:
    """`positive` has a Boolean for each row."""

    table: Table
    positive: np.ndarray

    def take(self, rows: np.ndarray) -> Sample:
        return replace(self, table=self.table.take(rows), positive=self.positive[rows])
