"""The options of a fit, with the defaults of every route. Each type carries its limits and their wording."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

import numpy as np
from msgspec import Meta

from ufa_widgets.checks import Checked, checked_text
from ufa_widgets.errors import OptionError, RuleError, suggestion
from ufa_widgets.limits import MAX_ITEMS, MAX_POINTS, MAX_TIERS, MAX_VARIABLES
from ufa_widgets.messages import Message, Setting
from ufa_widgets.tables.rows.sample import Sample

from .goals import Goals

_LONGEST_NAME = 40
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
    max_variables: Annotated[
        int, Meta(ge=1, le=MAX_VARIABLES, description=f"a whole number from 1 to {MAX_VARIABLES}")
    ] = 7
    max_items: Annotated[
        Annotated[int, Meta(ge=1, le=MAX_ITEMS)] | None,
        Meta(description=f"a whole number from 1 to {MAX_ITEMS}, or None for a score in bands"),
    ] = None
    max_points: Annotated[
        int, Meta(ge=1, le=MAX_POINTS, description=f"a whole number from 1, for a checklist, to {MAX_POINTS}")
    ] = 5
    learn_missing: Annotated[
        bool | tuple[str, ...], Meta(description="True, False or a list of column names")
    ] = False
    # From the lowest, each with its action.
    tiers: Annotated[
        tuple[tuple[str, str], ...],
        Meta(description="a list of names from the lowest tier, or a dict of their actions"),
    ] = ()
    tier_risks: Annotated[
        tuple[Annotated[float, Meta(gt=0, lt=1)], ...],
        Meta(description="a list of risks between 0 and 1, such as (0.02, 0.1)"),
    ] = ()
    # Which search learns the model. Studies of formats 1 and 2 keep the first, and so keep their models.
    edition: Literal[1, 2] = 2

    def __post_init__(self) -> None:
        names = [self.forbidden] if isinstance(self.forbidden, str) else self.forbidden
        if isinstance(names, Iterable):
            object.__setattr__(self, "forbidden", sorted(set(map(str, names))))
        if isinstance(self.learn_missing, str):
            object.__setattr__(self, "learn_missing", [self.learn_missing])
        for name in ("tiers", "tier_risks"):
            if getattr(self, name) is None:
                object.__setattr__(self, name, ())
        tiers: Any = self.tiers.items() if isinstance(self.tiers, Mapping) else self.tiers
        if isinstance(tiers, Iterable) and not isinstance(tiers, str):
            object.__setattr__(self, "tiers", [(one, "") if isinstance(one, str) else one for one in tiers])
        super().__post_init__()
        object.__setattr__(self, "tiers", checked_tiers(self.tiers, self.tier_risks))

    @property
    def for_highest_tier(self) -> Options:
        """Those of a model of two tiers that flags this one's highest."""
        return replace(self, tiers=(), min_sensitivity=None)

    def place_of(self, tier: str) -> int:
        """Of the tier that a line names. One that names none is above the lowest."""
        names = [name.casefold() for name, _ in self.tiers]
        if tier and tier.casefold() not in names:
            hint = suggestion(tier, dict(self.tiers)) if names else "Name the tiers first."
            raise RuleError(f"There is no tier {tier!r}. {hint}")
        if tier and tier.casefold() == names[0]:
            raise RuleError(
                f"{tier!r} is the lowest tier, which has no rules. To keep rows there, write [exempt]."
            )
        return names.index(tier.casefold()) if tier else 1

    def learns_from_gaps_in(self, name: str) -> bool:
        return self.learn_missing if isinstance(self.learn_missing, bool) else name in self.learn_missing

    def learn_missing_among(self, columns: Container[str]) -> bool | tuple[str, ...]:
        """`learn_missing` for a table that has only these columns."""
        gaps = self.learn_missing
        return gaps if isinstance(gaps, bool) else tuple(name for name in gaps if name in columns)

    @property
    def most_items(self) -> int | None:
        """None for a score in bands. A checklist has none, as each of its variables gives one point."""
        return self.max_items or (self.max_variables if self.max_points == 1 else None)

    @property
    def goals(self) -> Goals:
        """Those on being flagged, which is being above the lowest tier."""
        return Goals.of(vars(self))

    @property
    def all_goals(self) -> Goals:
        return Goals.every(vars(self))

    @property
    def top_goals(self) -> Goals:
        return Goals.of_top(vars(self))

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


def checked_tiers(tiers: Sequence[tuple[str, str]], risks: Sequence[float]) -> tuple[tuple[str, str], ...]:
    tiers = tuple(
        (" ".join(checked_text("A tier’s name", name).split()), checked_text("An action", action))
        for name, action in tiers
    )
    names = [name.casefold() for name, _ in tiers]
    if len(tiers) == 1 or len(tiers) > MAX_TIERS:
        raise OptionError(f"Name from 2 to {MAX_TIERS} tiers, from the lowest, and not {len(tiers)}.")
    for place, (name, _) in enumerate(tiers):
        if not name or len(name) > _LONGEST_NAME or set(name) & set("[]#"):
            raise OptionError(f"Give each tier a name of up to {_LONGEST_NAME} letters, without [, ] or #.")
        if name.casefold() in names[:place]:
            raise OptionError(f"Two tiers are called {name!r}. Give each a name of its own.")
    if list(risks) != sorted(set(risks)):
        raise OptionError(
            Message("bad_value", "{risks} must rise from each tier to the next.", risks=Setting("tier_risks"))
        )
    return tiers
