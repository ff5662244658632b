"""The solver's options. Each type carries its limits and the wording of its error."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

import numpy as np
from msgspec import Meta

from ufa_widgets.checks import Checked

Count = Annotated[int, Meta(ge=1, le=1000, description="a whole number from 1 to 1000")]
Weight = Annotated[float, Meta(ge=0, le=1000, description="a share of the rows, from 0 up, such as 0.05")]
Goal = Annotated[
    Annotated[float, Meta(gt=0, le=1)] | None,
    Meta(description="a share above 0 and at most 1, such as 0.95 for 95%, or None"),
]
Names = Annotated[tuple[str, ...], Meta(description="a list of column names")]
if TYPE_CHECKING:  # the words are settled before any arithmetic, which a type checker cannot see
    Budget: TypeAlias = Any
    MissCost: TypeAlias = Any
else:
    Budget = Annotated[Count | Literal["auto"], Meta(description="a whole number from 1 to 1000 or 'auto'")]
    MissCost = Annotated[
        Annotated[float, Meta(gt=0, le=1e6)] | Literal["balanced"],
        Meta(description="a number above 0, up to a million, or 'balanced'"),
    ]

GOALS = ("min_sensitivity", "min_specificity", "max_flagged")


@dataclass(frozen=True)
class Options(Checked):
    """See `RuleSetClassifier` for what each means."""

    budget: Budget = 12
    max_conditions: Count = 5
    forbidden: Names = ()
    rule_weight: Weight = 0.05
    distance_weight: Weight = 0.002
    miss_cost: MissCost = 1.0
    describe: Literal["positive", "negative", "auto"] = "positive"
    effort: Literal["quick", "normal", "thorough"] = "normal"
    style: Literal["free", "plain"] = "free"
    loss: Literal["hamming", "errors"] = "hamming"
    min_sensitivity: Goal = None
    min_specificity: Goal = None
    max_flagged: Goal = None

    def __post_init__(self) -> None:
        names = [self.forbidden] if isinstance(self.forbidden, str) else self.forbidden
        if isinstance(names, Iterable):
            object.__setattr__(self, "forbidden", sorted(set(map(str, names))))
        super().__post_init__()

    @property
    def goals(self) -> dict[str, float]:
        """The goals that are set, by their option's name."""
        return {name: share for name in GOALS if (share := getattr(self, name)) is not None}

    @property
    def counts_rows_once(self) -> bool:
        """Whether the loss is "errors", which a goal implies."""
        return self.loss == "errors" or bool(self.goals)

    def cost_of_miss(self, positive: np.ndarray, weights: np.ndarray | None = None) -> float:
        if self.miss_cost != "balanced":
            return self.miss_cost
        negatives, positives = np.bincount(positive, weights, minlength=2).tolist()
        return negatives / (positives or 1)
