"""The solver's options, checked in one place."""

from __future__ import annotations

import math
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np

from ..errors import OptionError

_LARGEST_COUNT = 1000
_LARGEST_COST = 1e6


@dataclass(frozen=True)
class Options:
    """See `RuleSetClassifier` for what each means."""

    budget: Any = 12
    max_conditions: int = 5
    forbidden: tuple[str, ...] = ()
    rule_weight: float = 0.05
    distance_weight: float = 0.002
    miss_cost: Any = 1.0
    describe: str = "positive"
    effort: str = "normal"

    def __post_init__(self) -> None:
        checked = {
            "budget": self.budget
            if _is(self.budget, "auto")
            else _count("budget", self.budget, " or 'auto'"),
            "max_conditions": _count("max_conditions", self.max_conditions),
            "forbidden": _names(self.forbidden),
            "rule_weight": checked_weight("rule_weight", self.rule_weight),
            "distance_weight": checked_weight("distance_weight", self.distance_weight),
            "miss_cost": self.miss_cost if _is(self.miss_cost, "balanced") else _cost(self.miss_cost),
            "describe": one_of("describe", self.describe, ("positive", "negative", "auto")),
            "effort": one_of("effort", self.effort, ("quick", "normal", "thorough")),
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def cost_of_miss(self, positive: np.ndarray) -> float:
        if self.miss_cost != "balanced":
            return self.miss_cost
        positives = int(np.count_nonzero(positive))
        return (len(positive) - positives) / max(positives, 1)


def one_of(name: str, value: Any, choices: tuple[Any, ...]) -> Any:
    if not (value is None or isinstance(value, str)) or value not in choices:
        raise OptionError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
    return value


def checked_number(name: str, value: Any) -> float:
    with suppress(OverflowError):  # a whole number beyond the range of floats
        if isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value):
            return float(value) + 0.0
    raise OptionError(f"{name} must be a finite number, not {value!r}.")


def checked_weight(name: str, value: Any) -> float:
    if not 0 <= checked_number(name, value) <= _LARGEST_COUNT:
        raise OptionError(f"{name} is a share of the rows, from 0 up, such as 0.05; not {value!r}.")
    return float(value)


def _is(value: Any, word: str) -> bool:
    return isinstance(value, str) and value == word


def _count(name: str, value: Any, other: str = "") -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not 1 <= int(value) <= _LARGEST_COUNT:
        raise OptionError(f"{name} must be a whole number from 1 to {_LARGEST_COUNT}{other}, not {value!r}.")
    return int(value)


def _cost(value: Any) -> float:
    with suppress(OptionError):
        if 0 < checked_number("miss_cost", value) <= _LARGEST_COST:
            return float(value)
    raise OptionError(f"miss_cost must be a number above 0, up to a million, or 'balanced'; not {value!r}.")


def _names(value: Any) -> tuple[str, ...]:
    if isinstance(value, str):
        return (value,)
    if not isinstance(value, Iterable):
        raise OptionError(f"forbidden must be a list of column names, not {value!r}.")
    return tuple(sorted(set(map(str, value))))
