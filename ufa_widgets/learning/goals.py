"""A goal: the figure that it bounds, in which direction, and whether a model meets it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ufa_widgets.errors import ConflictError
from ufa_widgets.messages import Message
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.templating import percent


class Kind(NamedTuple):
    figure: str  # the member of `Reached` and of `Figures` that it bounds
    bound: str
    reached: str
    request: str  # as the page puts it, with `unit` after the number
    unit: Message
    usual: float
    among: Message  # the rows that its figure is a share of

    def unit_for(self, rows: Sample) -> str:
        is_amount = self.figure == "sensitivity" and rows.amounts is not None
        return f"% of the cases’ {rows.weight_name or 'amount'}" if is_amount else self.unit


KINDS = {
    "min_sensitivity": Kind(
        "sensitivity",
        "a sensitivity of at least {}",
        "a sensitivity of {}",
        "Catch at least",
        Message("unit", "% of cases"),
        0.9,
        Message("among", "cases"),
    ),
    "min_specificity": Kind(
        "specificity",
        "a specificity of at least {}",
        "a specificity of {}",
        "Clear at least",
        Message("unit", "% of the others"),
        0.9,
        Message("among", "{rows} that are no cases"),
    ),
    "max_flagged": Kind(
        "flagged",
        "an alert rate of at most {}",
        "an alert rate of {}",
        "Alert on at most",
        Message("unit", "% of {rows}"),
        0.1,
        Message("among", "{rows}"),
    ),
}
GOALS = tuple(KINDS)


class Reached(NamedTuple):
    """A model's figure for each kind of goal. They may be arrays, with an entry for each cutoff."""

    sensitivity: Any
    specificity: Any
    flagged: Any

    @classmethod
    def of(cls, missed: Any, false_alarms: Any, positives: float, negatives: float) -> Reached:
        flagged = (positives - missed + false_alarms) / (positives + negatives)
        return cls(1 - missed / (positives or 1), 1 - false_alarms / (negatives or 1), flagged)

    @classmethod
    def on(cls, rows: Sample, flagged: np.ndarray) -> Reached:
        cases, others, worth = rows.positive, ~rows.positive, rows.by_amount.mass
        reached = cls.of(*map(rows.mass, (cases & ~flagged, others & flagged, cases, others)))
        return reached._replace(sensitivity=1 - worth(cases & ~flagged) / (worth(cases) or 1))


class Goal(NamedTuple):
    """`name` is that of its option."""

    name: str
    share: float

    def __str__(self) -> str:
        return self.kind.bound.format(self.percent)

    @property
    def kind(self) -> Kind:
        return KINDS[self.name]

    @property
    def percent(self) -> str:
        return f"{100 * self.share:.6g}%"

    @property
    def is_ceiling(self) -> bool:
        return self.kind.figure == "flagged"

    @property
    def right(self) -> float:
        """The share of its rows that must be on the right side."""
        return 1 - self.share if self.is_ceiling else self.share

    def with_right(self, right: float) -> Goal:
        return Goal(self.name, 1 - right if self.is_ceiling else right)

    def figure_in(self, figures: Any) -> Any:
        """A number from a `Reached`, or a `Share` from `Figures`."""
        return getattr(figures, self.kind.figure)

    def shortfall(self, figure: Any) -> Any:
        """How far a figure lies on the wrong side; 0 where the goal is met."""
        gap = figure - self.share if self.is_ceiling else self.share - figure
        return gap * (gap > 1e-9)

    def is_within(self, figures: Any) -> bool:
        """Whether the goal lies in the interval of its figure in `Figures`."""
        low, high = self.figure_in(figures).interval
        return bool(low <= self.share <= high)

    def as_constraint(self, positives: float, negatives: float) -> tuple[int, int, float]:
        """What a miss and a false alarm each use up, and how much there is, given the classes' masses."""
        return {
            "sensitivity": (1, 0, (1 - self.share) * positives),
            "specificity": (0, 1, (1 - self.share) * negatives),
            "flagged": (-1, 1, self.share * (positives + negatives) - positives),
        }[self.kind.figure]

    def met_by(self, reached: Reached) -> Goal:
        """The strictest goal of this kind that the figures meet, to a tenth of a percent."""
        figure = 1000 * self.figure_in(reached)
        return Goal(
            self.name, (math.ceil(figure - 1e-6) if self.is_ceiling else math.floor(figure + 1e-6)) / 1000
        )


class TierGoal(Goal):
    """Its figure counts only the rows in the highest tier as flagged."""

    tier: str

    def __str__(self) -> str:
        whom = "the rows in" if self.is_ceiling else "the others below"
        return f"at {'most' if self.is_ceiling else 'least'} {self.percent} of {whom} {self.tier}"

    def figure_in(self, figures: Any) -> Any:
        return super().figure_in(figures.in_tier(2))


class Goals(tuple[Goal, ...]):
    """Those that are set. Without any, the cost of a miss decides."""

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Goals:
        """With more than two tiers, only the sensitivity is a goal on being flagged."""
        names = GOALS[:1] if len(settings.get("tiers", ())) > 2 else GOALS
        return cls(
            Goal(name, settings[name]) for name in names if isinstance(settings.get(name), int | float)
        )

    @classmethod
    def of_top(cls, settings: Mapping[str, Any]) -> Goals:
        """The others, which then bound the highest tier."""
        tiers = settings.get("tiers", ())
        goals = [
            TierGoal(*goal) for goal in cls.of({**settings, "tiers": ()}) if goal not in cls.of(settings)
        ]
        for goal in goals:
            goal.tier = tiers[-1][0]
        return cls(goals)

    @classmethod
    def every(cls, settings: Mapping[str, Any]) -> Goals:
        """To judge `Figures` by."""
        return cls([*cls.of(settings), *cls.of_top(settings)])

    def __str__(self) -> str:
        return " and ".join(map(str, self))

    @property
    def settings(self) -> dict[str, float]:
        return dict(self)

    @property
    def percents(self) -> str:
        return " and ".join(goal.percent for goal in self)

    @property
    def floor(self) -> Goal | None:
        """The goal on sensitivity. With it false alarms are minimised; with the others alone, misses."""
        return next((goal for goal in self if goal.kind.figure == "sensitivity"), None)

    @property
    def only_caps_flags(self) -> bool:
        return len(self) == 1 and self[0].is_ceiling

    @property
    def dial(self) -> str:
        """The option that moves a model between few misses and few false alarms."""
        return self[0].name if self else "miss_cost"

    def shortfall(self, reached: Reached) -> Any:
        return sum(goal.shortfall(goal.figure_in(reached)) for goal in self)

    def missed(self, figures: Any) -> Goals:
        """By `Figures`. A figure that has no rows misses nothing."""
        shares = ((goal, goal.figure_in(figures)) for goal in self)
        return Goals(goal for goal, share in shares if share.total and goal.shortfall(share.value))

    def about_missed(self, figures: Any, where: str) -> Iterator[Message]:
        for goal in self.missed(figures):
            share = goal.figure_in(figures)
            template = (
                "The goal of {goal} is missed {where}, at {share}."
                + " That may be chance." * goal.is_within(figures)
            )
            shown = str(share) if percent(share.value) != percent(goal.share) else f"{share.value:.2%}"
            yield Message("goal_missed", template, goal=str(goal), where=where, share=shown)

    def unmet(
        self, claim: str, where: str, nearest: Reached, remedies: list[str], lead: str = "The nearest has"
    ) -> GoalError:
        """`claim` begins the message, and `nearest` are the figures of the model that came closest."""
        met = [goal.met_by(nearest) for goal in self]
        eased = Goals(
            new if old.shortfall(old.figure_in(nearest)) else old for old, new in zip(self, met, strict=True)
        )
        shown = " and ".join(goal.kind.reached.format(goal.percent) for goal in met)
        remedies = ["Ease the goal" + "s" * (len(self) > 1), *remedies]
        return GoalError(
            f"{claim} {self} {where}. {lead} {shown}. {', '.join(remedies[:-1])} or {remedies[-1]}.",
            eased.settings if all(goal.share for goal in eased) else {},
        )


class GoalError(ConflictError):
    """No model was found that meets the goals. `nearest` holds goals that one does meet, by option name."""

    def __init__(self, message: str, nearest: dict[str, float] | None = None) -> None:
        super().__init__(message)
        self.nearest = nearest or {}
