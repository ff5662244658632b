"""A points score as a model: add up the points of the items that hold, and flag from a cutoff up."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np
import pandas as pd
from msgspec import Meta

from ufa_widgets.checks import from_json
from ufa_widgets.limits import MAX_ITEMS_IN_ALL, MAX_POINTS
from ufa_widgets.models.bands import Banded, banded
from ufa_widgets.models.totals import possible_totals
from ufa_widgets.rules.conditions import Rule
from ufa_widgets.rules.evaluator import firing, patterns
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.rows.table import Table
from ufa_widgets.templating import percent

from .expression import Expression, First, Lookup, Output, Sum
from .model import Decision, Model, labels_of


@dataclass(frozen=True)
class RiskLine:
    """The log odds are `intercept + per_point * total`. Exempt rows have a rate of their own."""

    intercept: float
    per_point: float
    exempt: float

    def at(self, total: float) -> float:
        return 0.5 + 0.5 * math.tanh((self.intercept + self.per_point * total) / 2)


@dataclass
class _Stored:
    points: tuple[Annotated[int, Meta(ge=-MAX_POINTS, le=MAX_POINTS)], ...]
    cutoff: Annotated[int, Meta(ge=-MAX_ITEMS_IN_ALL * MAX_POINTS, le=MAX_ITEMS_IN_ALL * MAX_POINTS + 1)]
    line: RiskLine
    whole: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class PointsModel(Model):
    """`rules` are its items, and `points` has what each adds. A total of `cutoff` or more is flagged."""

    form, title, noun = "points", "points score", "item"
    is_graded = True

    points: tuple[int, ...]
    line: RiskLine
    # The variables whose training values are whole, each with its lowest. Their bands read "1 to 2".
    whole: dict[str, float] = field(default_factory=dict)

    @classmethod
    def from_fields(cls, data: dict[str, Any], **shared: Any) -> Self:
        own = from_json(data, _Stored)
        if not len(own.points) == len(shared["rules"]) == len(data["rules"]) <= MAX_ITEMS_IN_ALL:
            raise ValueError("its points do not match its items")
        if not (math.isfinite(own.line.intercept + own.line.per_point) and 0 <= own.line.exempt <= 1):
            raise ValueError("its risks are no probabilities")
        return cls(
            **shared, points=own.points, decision=Decision((own.cutoff,)), line=own.line, whole=own.whole
        )

    def own_fields(self) -> dict[str, Any]:
        return vars(_Stored(self.points, self.cutoff, self.line, self.whole))

    @property
    def cutoff(self) -> int:
        return int(self.decision.cutoff)

    @cached_property
    def totals(self) -> range:
        """From the lowest total that its points allow to the highest."""
        return range(sum(min(p, 0) for p in self.points), sum(max(p, 0) for p in self.points) + 1)

    @cached_property
    def possible_totals(self) -> tuple[int, ...]:
        """Those of `totals` that a row can have."""
        return possible_totals(list(self.rules), self.points, self.columns)

    @cached_property
    def banded(self) -> list[Banded]:
        return banded(dict(zip(self.rules, self.points, strict=True)), self.columns, self.whole)

    @property
    def other_items(self) -> dict[Rule, int]:
        """Those that are in no band, with their points."""
        in_bands = {item for one in self.banded for item in one.items}
        return {item: p for item, p in zip(self.rules, self.points, strict=True) if item not in in_bands}

    @property
    def tier_totals(self) -> list[str]:
        """For each tier, its totals in words."""
        possible = np.array(self.possible_totals)
        runs = (possible[self.decision.tier(possible) == place] for place in range(len(self.decision.names)))
        return [" to ".join(map(str, dict.fromkeys([*run[:1], *run[-1:]]))) or "none" for run in runs]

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

    def ranking(self, table: Table) -> np.ndarray:
        return self.score(table)

    def worth(self, rule: Rule) -> str:
        return f"{self.points[list(self.rules).index(rule)]:+d}"

    def in_lines(self, origins: Sequence[str]) -> Iterator[str]:
        yield f"Predict {self.outcome} when the points add up to {self.cutoff} or more:"
        origin = dict(zip(self.rules, origins, strict=True))
        for one in self.banded:
            whose = "yours" if any(origin[item] == "yours" for item in one.items) else "learned"
            yield f"  {one.in_one_line}  # {whose}"
        yield from (f"  {points:+d}  {item}  # {origin[item]}" for item, points in self.other_items.items())
        if self.decision.is_named:
            yield "Tiers: " + "; ".join(
                f"{name}: {totals}"
                for name, totals in zip(self.decision.names, self.tier_totals, strict=True)
            )
        yield "Risk by total: " + ", ".join(
            f"{total}: {percent(self.risk_of(total))}" for total in self.possible_totals
        )

    def _about_gaps_in_rules(self, columns: Mapping[str, Column], noun: str) -> Iterator[str]:
        asked = labels_of(self.rules, columns, of_gaps=True)
        but = f", except where the score gives points for a missing {asked}" * bool(asked)
        yield f"A missing value scores nothing{but}."
        lowering = [item for item, points in self.other_items.items() if points < 0]
        lowering += [item for one in self.banded if one.takes_away for item in one.items]
        if against := labels_of(lowering, columns, of_gaps=False):
            yield f"So a missing {against} counts against the {noun}, as no points can be taken off for it."

    def risk(self, table: Table) -> np.ndarray:
        risks = np.array(list(map(self.risk_of, self.totals)))
        return np.where(self.exempt(table), self.line.exempt, risks[self.score(table) - self.totals.start])

    def reasons(self, table: Table) -> np.ndarray:
        met = firing(table, list(self.rules))
        _, examples, alike = np.unique(patterns(met), return_index=True, return_inverse=True)
        texts = np.array([self._sum_in_words(met[:, row]) for row in examples], dtype=object)[alike]
        exempting = self.exempting(table)
        return np.where(exempting == "", texts, exempting + " [exempt]")

    def explain(self, table: Table) -> pd.DataFrame:
        explained = super().explain(table)
        explained.insert(0, "total", self.score(table))
        explained.insert(1, "risk", self.risk(table))
        return explained

    def _expressions(self) -> tuple[Expression, dict[str, Expression]]:
        total, risks = Output("total_points"), {total: self.risk_of(total) for total in self.totals}
        if_exempt = tuple((test, self.line.exempt) for test in self.tests(self.exemptions))
        return total, {
            total.name: Sum(tuple(zip(self.tests(self.rules), self.points, strict=True))),
            "risk": First(if_exempt, Lookup(total, risks)),
        }

    def _essence(self) -> tuple[object, ...]:
        return *super()._essence(), dict(zip(self.rules, self.points, strict=True))

    def _sum_in_words(self, met: np.ndarray) -> str:
        scored = [
            (item, points) for item, points, holds in zip(self.rules, self.points, met, strict=True) if holds
        ]
        parts = "; ".join(f"{item} ({points:+d})" for item, points in scored)
        return f"total {sum(points for _, points in scored)}" + (parts and f": {parts}")
