"""What a model is worth and whether it is allowed. Equations are numbered as in docs/methods.md.

The search, the integer program and the final check each count a model's errors in their own way. All three
then ask the one `Criterion`.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

# Two values of the objective that are closer than this are equal.
TOLERANCE = 1e-6


class Tally(NamedTuple):
    """All that the criterion needs to know of a model."""

    uncovered: float  # the mass of the described class that is predicted wrongly
    hits: float  # that of the other class; under the Hamming loss, once for each rule that fires
    penalties: float
    conditions: int
    required_dropped: int


class Limit(NamedTuple):
    """A goal as a linear constraint (equation 7)."""

    goal: str
    per_uncovered: float
    per_hit: float
    most: float

    def used(self, uncovered: Any, hits: Any) -> Any:
        return self.per_uncovered * uncovered + self.per_hit * hits


@dataclass(frozen=True)
class Criterion:
    """Masses may be numbers, arrays of them or PuLP expressions."""

    uncovered_cost: float
    hit_cost: float
    budget: int
    counts_rows_once: bool
    limits: tuple[Limit, ...] = ()

    @property
    def is_monotone(self) -> bool:
        """Whether one error fewer can never break a goal. One miss fewer is one more row flagged."""
        return all(min(limit.per_uncovered, limit.per_hit) >= 0 for limit in self.limits)

    def value(self, uncovered: Any, hits: Any, penalties: Any) -> Any:
        """The objective (equation 1)."""
        return self.uncovered_cost * uncovered + self.hit_cost * hits + penalties

    def tie_break(self, uncovered: Any, hits: Any) -> Any:
        """The errors that cost nothing under a goal. Of two equally good models, fewer wins."""
        return (not self.uncovered_cost) * uncovered + (not self.hit_cost) * hits

    def excess(self, uncovered: float, hits: float) -> float:
        """How far the goals are missed."""
        return sum([max(0.0, limit.used(uncovered, hits) - limit.most) for limit in self.limits])

    def feasible(self, tally: Tally) -> bool:
        """The budget, the required lines and the goals (equations 3, 5 and 7)."""
        return (
            tally.conditions <= self.budget
            and not tally.required_dropped
            and not self.excess(tally.uncovered, tally.hits)
        )
