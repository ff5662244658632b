"""Other models to choose from: the curve that other settings of the goal give, and others as good."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ufa_widgets.checks import one_of
from ufa_widgets.errors import OptionError
from ufa_widgets.learning.goals import GOALS, KINDS
from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.views.choices import alternatives_to, trade_off_around
from ufa_widgets.widgets.core.background import Task
from ufa_widgets.widgets.core.link import Link, explain
from ufa_widgets.widgets.core.panel import Panel
from ufa_widgets.widgets.core.typed import typed_number

_SHOWN = 4
_USUAL_TIERS, _USUAL_FLOOR = ("Low risk", "Medium risk", "High risk"), 0.95


class GoalPanel(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-goal")
        self._curve: Task | None = None
        self._tiers: Sequence[object] = _USUAL_TIERS  # the last three, for a return to them
        self._view = self.view("build/model/goal.html")
        self.children = [self._view]

    def draw(self) -> None:
        plan, progress = self.link.plan, self.link.progress
        options, result = plan.state.options, progress.result
        has_curve = plan.state.form == "rules" and len(options.tiers) < 3
        if not has_curve:
            self._curve = None
        elif result is not None and result.is_final and progress.is_current:
            self._curve = self._ask_for_curve(result)
        curve, dial = self._curve, options.goals.dial
        if not self.has_changed(
            plan.state, result, progress.is_current, curve and (curve.key, curve.is_done, curve.share_done)
        ):
            return
        choices: Any = curve.value if curve and curve.value and result else []
        self._view.show(
            dial=dial,
            kinds=KINDS,
            training=plan.training,
            goals=options.goals,
            options=options,
            has_curve=has_curve,
            miss_cost=round(options.cost_of_miss(plan.training), 2),
            curve=curve,
            is_stale=not progress.is_current,
            is_held_out=bool(len(plan.workspace.validation)),
            settings=[
                (name := c.plan.state.options.goals.dial, getattr(c.plan.state.options, name))
                for c in choices
            ],
            points=[choice.in_view for choice in choices],
            current=result and result.in_view,
        )

    def on_goal(self, value: str) -> None:
        changes: dict[str, Any] = dict.fromkeys(self.study.state.options.goals.settings)
        if one_of("The goal", value, ("miss_cost", *GOALS)) in GOALS:
            changes[value] = KINDS[value].usual
        if changes:
            self.study.set_options(**changes)

    def on_goal_amount(self, name: str, value: str) -> None:
        read = _typed_share if one_of("The goal", name, ("miss_cost", *GOALS)) in GOALS else typed_number
        self.study.set_options(reason="", **{name: read("The goal", value, self.link.decimal)})

    def on_tiers(self, count: int) -> None:
        """Three tiers start with a goal for each end, and two keep that of the lowest."""
        options = self.study.state.options
        if count == 2:
            self._tiers = options.tiers if len(options.tiers) == 3 else self._tiers
            self.study.set_options(
                tiers=(), tier_risks=(), reason="", **dict.fromkeys(goal.name for goal in options.top_goals)
            )
        elif len(options.tiers) != 3:
            cap = (
                {}
                if options.min_specificity
                else {"max_flagged": options.max_flagged or KINDS["max_flagged"].usual}
            )
            self.study.set_options(
                tiers=self._tiers, min_sensitivity=options.min_sensitivity or _USUAL_FLOOR, reason="", **cap
            )

    def on_tier_words(self, place: int, is_action: bool, value: str) -> None:
        tiers = [list(tier) for tier in self.study.state.options.tiers]
        if 0 <= place < len(tiers):
            tiers[place][is_action] = value
            self.study.set_options(tiers=tiers)

    def on_tier_risk(self, place: int, value: str) -> None:
        risks = list(self.study.state.options.tier_risks)
        risks[place : place + 1] = [_typed_share("The risk", value, self.link.decimal)]
        self.study.set_options(tier_risks=risks)

    def on_pick_point(self, index: int) -> None:
        choice = self._curve.value[index] if self._curve and self._curve.value else None
        if choice and choice.plan.state.adopted != self.study.state.adopted:
            self.study.adopt(choice)

    def _ask_for_curve(self, result: Result) -> Task:
        """It stays the same while only the goal's own number changes."""
        state = result.plan.state
        dial = state.options.goals.dial
        unset = replace(state.options, **dict.fromkeys([dial], 1.0))  # type: ignore[arg-type]
        key = dial, replace(state, options=unset, adopted=None).problem(result.plan.workspace.source.columns)
        return self.link.background.task(
            "curve", key, lambda checkpoint, tick: trade_off_around(result, None, checkpoint, tick), rank=4
        )


class AlternativesPanel(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.is_open = False
        self._task: Task | None = None
        self._view = self.view("build/model/alternatives.html")
        self.children = [self._view]

    def draw(self) -> None:
        progress, self._task = self.link.progress, None
        result = progress.result if self.is_open else None
        if result is not None and result.is_final and progress.is_current:
            self._task = self.link.background.task(
                "alternatives",
                result,
                lambda stop, tick: alternatives_to(result, _SHOWN, None, None, stop, tick),
                -1,
            )
        failure = self._task and self._task.failure
        self._view.show(result=result, task=self._task, error=failure and explain(failure))

    def on_adopt(self, index: int) -> None:
        if self.is_open and self._task and self._task.value:
            self.study.adopt(self._task.value[index])
        self.is_open = False

    def on_close_alternatives(self) -> None:
        self.is_open = False


def _typed_share(what: str, text: str, decimal: str) -> float:
    percent = typed_number(what, text.strip().removesuffix("%"), decimal)
    if not 0 < percent <= 100:
        raise OptionError(f"{what} must be a percentage above 0 and at most 100, not {text!r}.")
    return float(f"{percent / 100:.12g}")
