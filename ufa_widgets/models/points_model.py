"""A points score as a model: add up the points of the items that hold, and flag from a cutoff up."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ufa_widgets.rules.evaluator import firing
from ufa_widgets.tables.rows.table import Table

from .exports.python import PythonWriter
from .exports.sql import SqlWriter
from .model import Model


@dataclass(frozen=True)
class RiskLine:
    """The log odds are `intercept + per_point * total`. Exempt rows have a rate of their own."""

    intercept: float
    per_point: float
    exempt: float

    def at(self, total: float) -> float:
        return 0.5 + 0.5 * math.tanh((self.intercept + self.per_point * total) / 2)


@dataclass(frozen=True, kw_only=True)
class PointsModel(Model):
    """`rules` are its items, and `points` has what each adds. A total of `cutoff` or more is flagged."""

    points: tuple[int, ...]
    cutoff: int
    line: RiskLine

    @cached_property
    def totals(self) -> range:
        """From the lowest total that its points allow to the highest."""
        return range(sum(min(p, 0) for p in self.points), sum(max(p, 0) for p in self.points) + 1)

    @property
    def is_checklist(self) -> bool:
        return set(self.points) == {1}

    def risk_of(self, total: float) -> float:
        return self.line.at(total)

    def score(self, table: Table) -> np.ndarray:
        total = np.zeros(len(table), dtype=np.int16)  # which the limits on items and points allow
        for points, rows in zip(self.points, firing(table, list(self.rules)), strict=True):
            total += np.int16(points) * rows
        return total.astype(np.int64)

    def flagged(self, table: Table) -> np.ndarray:
        return (self.score(table) >= self.cutoff) & ~self.exempt(table)

    def risk(self, table: Table) -> np.ndarray:
        risks = np.array(list(map(self.risk_of, self.totals)))
        return np.where(self.exempt(table), self.line.exempt, risks[self.score(table) - self.totals.start])

    def reasons(self, table: Table) -> np.ndarray:
        met = firing(table, list(self.rules))
        codes = (1 << np.arange(len(met))) @ met
        _, examples, alike = np.unique(codes, return_index=True, return_inverse=True)
        texts = np.array([self._sum_in_words(met[:, row]) for row in examples], dtype=object)[alike]
        exempting = self.exempting(table)
        return np.where(exempting == "", texts, exempting + " [exempt]")

    def explain(self, table: Table) -> pd.DataFrame:
        explained = super().explain(table)
        explained.insert(0, "total", self.score(table))
        explained.insert(1, "risk", self.risk(table))
        return explained

    def to_sql(self, dialect: str | None = None, *, typed: bool = False) -> str:
        items = list(zip(self.rules, self.points, strict=True))
        return SqlWriter(self.columns, dialect, typed).score(
            items, self.cutoff, self.exemptions, self.outcome
        )

    def to_python(self) -> str:
        writer = PythonWriter(self.columns)
        flagged, cleared = self.outcome.positive, self.outcome.negative
        decision = f"{flagged!r} if total_points(row) >= {self.cutoff} else {cleared!r}"
        risk = f"{ {total: self.risk_of(total) for total in self.totals}!r}[total_points(row)]"
        return writer.module(
            [
                writer.unless_exempt("predict", decision, self.exemptions, cleared),
                writer.total(zip(self.rules, self.points, strict=True)),
                writer.unless_exempt("risk", risk, self.exemptions, self.line.exempt),
            ],
            self.exemptions,
        )

    def _essence(self) -> tuple[object, ...]:
        return *super()._essence(), dict(zip(self.rules, self.points, strict=True)), self.cutoff

    def _sum_in_words(self, met: np.ndarray) -> str:
        scored = [
            (item, points) for item, points, holds in zip(self.rules, self.points, met, strict=True) if holds
        ]
        parts = "; ".join(f"{item} ({points:+d})" for item, points in scored)
        return f"total {sum(points for _, points in scored)}" + (parts and f": {parts}")
