"""The options of a fit, with the defaults of every route. Each type carries its limits and their wording."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

import numpy as np
from msgspec import Meta

from ufa_widgets.checks import Checked
from ufa_widgets.limits import MAX_ITEMS, MAX_POINTS
from ufa_widgets.tables.rows.sample import Sample

from .goals import Goals

Count = Annotated[int, Meta(ge=1, le=1000, description="a whole number from 1 to 1000")]
Weight = Annotated[float, Meta(ge=0, le=1000, description="a share of the rows, from 0 up, such as 0.05")]
GoalShare = Annotated[
    Annotated[float, Meta(gt=0, le=1)] | None,
    Meta(description="a share above 0 and at most 1, such as 0.95 for 95%, or None"),
]
Confidence = Annotated[
    Annotated[float, Meta(ge=0.5, le=0.999)] | None,
    Meta(description="from 0.5 to 0.999, such as 0.8, or None for a goal on the training rows"),
]
Names = Annotated[tuple[str, ...], Meta(description="a list of column names")]
if TYPE_CHECKING:  # the words are settled before any arithmetic, which a type checker cannot see
    Budget: TypeAlias = Any
    MissCost: TypeAlias = Any
else:
    Budget = Annotated[Count | Literal["auto"], Meta(description="a whole number from 1 to 1000 or 'auto'")]
    MissCost = Annotated[
        Annotated[float, Meta(gt=0, le=1e6)] | Literal["auto", "balanced"],
        Meta(description="a number above 0, up to a million, 'auto' or 'balanced'"),
    ]


@dataclass(frozen=True)
class Options(Checked):
    """See `RuleSetClassifier` and `PointsClassifier` for what each means."""

    budget: Budget = 12
    max_conditions: Count = 5
    forbidden: Names = ()
    rule_weight: Weight = 0.05
    distance_weight: Weight = 0.002
    miss_cost: MissCost = "auto"
    describe: Literal["positive", "negative", "auto"] = "positive"
    effort: Literal["quick", "normal", "thorough"] = "normal"
    style: Literal["free", "plain"] = "plain"
    loss: Literal["hamming", "errors"] = "hamming"
    min_sensitivity: GoalShare = None
    min_specificity: GoalShare = None
    max_flagged: GoalShare = None
    confidence: Confidence = 0.8
    max_items: Annotated[
        int,
        Meta(
            ge=1, le=MAX_ITEMS, description=f"a whole number from 1 to {MAX_ITEMS}, as a score needs an item"
        ),
    ] = 7
    max_points: Annotated[
        int, Meta(ge=1, le=MAX_POINTS, description=f"a whole number from 1, for a checklist, to {MAX_POINTS}")
    ] = 5
    # Which search learns the model. Studies of formats 1 and 2 keep the first, and so keep their models.
    edition: Literal[1, 2] = 2

    def __post_init__(self) -> None:
        names = [self.forbidden] if isinstance(self.forbidden, str) else self.forbidden
        if isinstance(names, Iterable):
            object.__setattr__(self, "forbidden", sorted(set(map(str, names))))
        super().__post_init__()

    @property
    def goals(self) -> Goals:
        return Goals.of(vars(self))

    @property
    def counts_rows_once(self) -> bool:
        """Whether the loss is "errors", which a goal implies."""
        return self.loss == "errors" or bool(self.goals)

    def cost_of_miss(self, rows: Sample) -> float:
        """In false alarms. "auto" flags from twice the usual risk up, or from one half if that is lower."""
        if not isinstance(self.miss_cost, str):
            return self.miss_cost
        negatives, positives = np.bincount(rows.positive, rows.weights, minlength=2).tolist()
        odds = negatives / (positives or 1)
        return odds if self.miss_cost == "balanced" else min(max(1.0, round((odds - 1) / 2, 1)), 1e6)

    def break_even(self, rows: Sample) -> float:
        """The risk above which flagging pays."""
        return 1 / (1 + self.cost_of_miss(rows))
