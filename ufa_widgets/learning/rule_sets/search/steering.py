"""What the local search minimises: the objective, with a price on missing a goal in place of the goal."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from ufa_widgets.learning.rule_sets.problem.criterion import Criterion, Tally

# No saving makes up for leaving out a required line or, at the end of a search, for missing a goal.
_REQUIRED, _PROHIBITIVE = 1e18, 1e8
# The kind of error that a goal bounds then only decides ties.
_NEGLIGIBLE = 1e-8
# A loose price is the rate times a random factor, whose logarithm has this standard deviation.
# Within the limit an error costs this share of it.
_SPREAD, _SHARE_WITHIN = 0.5, 0.7
_ADJUSTMENT = 1.25


class Steering(NamedTuple):
    """Without a goal, `cost` is the objective.

    A goal makes one kind of error free up to a limit. A search that could never cross the limit would be
    stuck against it, so it pays `within` for each such error and `beyond` more for each past the limit.
    `rate` estimates what one more of them would save: the goal's Lagrange multiplier.
    """

    criterion: Criterion
    rate: float = 0.0
    within: float = _NEGLIGIBLE
    beyond: float = _PROHIBITIVE

    @property
    def prices(self) -> tuple[float, float]:
        """Of an uncovered row and of a hit, for a search that needs them constant."""
        return self.criterion.uncovered_cost or self.rate, self.criterion.hit_cost or self.rate

    def cost(self, uncovered: Any, hits: Any) -> Any:
        """Of the errors. They may be arrays."""
        criterion = self.criterion
        total = (criterion.uncovered_cost or self.within) * uncovered
        total = total + (criterion.hit_cost or self.within) * hits
        for limit in criterion.limits:
            total += self.beyond * np.maximum(limit.used(uncovered, hits) - limit.most, 0)
        return total

    def score(self, tally: Tally) -> float:
        return self.cost(tally.uncovered, tally.hits) + tally.penalties + _REQUIRED * tally.required_dropped

    def loosened(self, generator: np.random.Generator) -> Steering:
        """With prices around `rate` that let the search cross the goals."""
        if not self.criterion.limits:
            return self
        rate = self.rate * math.exp(_SPREAD * generator.standard_normal())
        return Steering(self.criterion, rate, _SHARE_WITHIN * rate, rate)

    def lenient(self) -> Steering:
        """With `rate` as the price of the bounded errors, on both sides of the limit."""
        return Steering(self.criterion, self.rate, self.rate, 0.0)

    def adjusted(self, loose: Tally) -> Steering:
        """With a better `rate`, given the model that loose prices led to."""
        is_floor = not self.criterion.uncovered_cost
        too_many = any(
            limit.used(loose.uncovered, loose.hits) > limit.most
            for limit in self.criterion.limits
            if (limit.per_uncovered if is_floor else limit.per_hit) > 0
        )
        rate = self.rate * (_ADJUSTMENT if too_many else 1 / _ADJUSTMENT)
        return self._replace(rate=min(max(rate, 1e-6), 1e6)) if self.criterion.limits else self
