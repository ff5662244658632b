"""Moving and resetting a variable's sliders."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from ufa_widgets.checks import Finite, checked_number, one_of
from ufa_widgets.errors import OptionError
from ufa_widgets.rules.conditions import Condition, Side
from ufa_widgets.study.state import State
from ufa_widgets.study.workspace import Plan

from .change import Change
from .columns import numeric_column


@dataclass(frozen=True)
class SetThreshold(Change, kind="set_threshold"):
    variable: str
    bounds: list[tuple[Literal["<", "<=", ">", ">="], Finite]]

    def apply(self, state: State) -> State:
        sliders = {(bound.variable, bound.side): bound for bound in state.thresholds}
        for bound in self._conditions():
            sliders[self.variable, bound.side] = bound
            low, high = (sliders.get((self.variable, side)) for side in Side)
            if low and high and low.number > high.number:
                other = high if bound is low else low
                sliders[self.variable, other.side] = other._replace(value=bound.value)
        return replace(state, thresholds=tuple(sorted(sliders.values())))

    def summary(self) -> str:
        return f"Set the threshold {' and '.join(map(str, self._conditions()))}"

    def _conditions(self) -> list[Condition]:
        return [Condition(self.variable, op, value + 0.0) for op, value in self.bounds]


def set_threshold(plan: Plan, variable: str, below: Any, above: Any, inclusive: bool) -> SetThreshold:
    numeric_column(plan, variable)
    given = {
        side: checked_number(side.preposition, v)
        for side, v in ((Side.BELOW, below), (Side.ABOVE, above))
        if v is not None
    }
    if not given:
        raise OptionError("Give a threshold as above= or below=.")
    values = {
        side: bound.number for (name, side), bound in plan.spec.sliders.items() if name == variable
    } | given
    if values.get(Side.BELOW, -np.inf) > values.get(Side.ABOVE, np.inf):
        raise OptionError(
            f"The low threshold of {variable!r} ({values[Side.BELOW]:g}) cannot cross its high one "
            f"({values[Side.ABOVE]:g}). Move or reset the other one first."
        )
    bounds: list[Any] = [(side.comparison(inclusive), value) for side, value in given.items()]
    return SetThreshold(variable, bounds)


@dataclass(frozen=True)
class ResetThreshold(Change, kind="reset_threshold"):
    variable: str
    side: Literal["below", "above"] | None

    def apply(self, state: State) -> State:
        kept = (
            b
            for b in state.thresholds
            if b.variable != self.variable or self.side == b.side.opposite.preposition
        )
        return replace(state, thresholds=tuple(kept))

    def summary(self) -> str:
        side = {None: "thresholds", "below": "low threshold", "above": "high threshold"}[self.side]
        return f"Reset the {side} of {self.variable}"


def reset_threshold(plan: Plan, variable: str, side: str | None) -> ResetThreshold:
    sides = (None, *(s.preposition for s in Side))
    if not any(bound.variable == variable for bound in plan.state.thresholds):
        numeric_column(plan, variable)
    return ResetThreshold(variable, one_of("side", side, sides))
