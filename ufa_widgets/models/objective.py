"""What a fit cost on its training rows. A model keeps this; the solver defines and minimises it."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Objective:
    """The terms of the objective, in errors. `missed` and `false_hits` speak of the positive class."""

    missed: int
    false_hits: int
    rule_penalty: float
    distance_penalty: float
    miss_cost: float

    @property
    def loss(self) -> float:
        """The Hamming loss: the part of the total that the data decide."""
        return self.miss_cost * self.missed + self.false_hits

    @property
    def total(self) -> float:
        return self.loss + self.rule_penalty + self.distance_penalty
