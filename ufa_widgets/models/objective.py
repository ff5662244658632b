"""What a fit cost on its training rows. A model keeps this; the solver defines and minimises it."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Objective:
    """The terms of the objective, in errors. `missed` and `false_hits` speak of the positive class.

    With row weights they are weighted totals. Under a goal one of the two costs is 0, since the goal bounds
    that kind of error and the other kind is minimised.
    """

    missed: int | float
    false_hits: int | float
    rule_penalty: float
    distance_penalty: float
    miss_cost: float
    condition_penalty: float = 0.0
    false_hit_cost: int | float = 1

    @property
    def loss(self) -> float:
        """The part of the total that the data decide."""
        return self.miss_cost * self.missed + self.false_hit_cost * self.false_hits

    @property
    def total(self) -> float:
        return self.loss + self.rule_penalty + self.distance_penalty + self.condition_penalty
