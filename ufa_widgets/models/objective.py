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
    # Whether the errors are those expected of as many new rows, and not those made on the training rows.
    is_expected: bool = False

    @property
    def loss(self) -> float:
        """The part of the total that the data decide."""
        return self.miss_cost * self.missed + self.false_hit_cost * self.false_hits

    def in_terms(self, with_conditions: bool) -> str:
        def shown(value: float) -> str:
            return f"{value:.2f}".rstrip("0").removesuffix(".")

        terms = [
            f"{shown(self.missed)} missed x {shown(self.miss_cost)}",
            f"{shown(self.false_hits)} false hits"
            + f" x {shown(self.false_hit_cost)}" * (self.false_hit_cost != 1),
            f"{shown(self.rule_penalty)} for dropped lines",
            f"{shown(self.distance_penalty)} for distance from templates",
            *[f"{shown(self.condition_penalty)} for conditions"] * with_conditions,
        ]
        return (
            f"Objective: {shown(self.total)} = {' + '.join(terms)}"
            + ". Errors are those expected of as many new rows." * self.is_expected
        )

    @property
    def total(self) -> float:
        return self.loss + self.rule_penalty + self.distance_penalty + self.condition_penalty
