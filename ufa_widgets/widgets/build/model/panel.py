"""The model's rules, what changed in them, and the expert's answers to them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.errors import ConflictError, UfaError
from ufa_widgets.evaluation.exploring.refits import directions
from ufa_widgets.evaluation.measures.estimates import Share
from ufa_widgets.evaluation.measures.subgroups import reach
from ufa_widgets.evaluation.measures.support import about_support
from ufa_widgets.evaluation.resampling.stability import stability
from ufa_widgets.learning.goals import GoalError
from ufa_widgets.learning.parallel import Tick
from ufa_widgets.messages import code_of
from ufa_widgets.rules.conditions import Rule
from ufa_widgets.study.edits.set_aside import SET_ASIDE
from ufa_widgets.study.solving.result import Result, solve
from ufa_widgets.study.views.preview import Rescored, rescore
from ufa_widgets.widgets.core.background import LEISURE, Task
from ufa_widgets.widgets.core.link import Link, explain
from ufa_widgets.widgets.core.panel import Panel, box

from .goal import AlternativesPanel
from .verdict import VerdictPanel

_REFITS = 40
_RARE = 0.1


@dataclass(frozen=True)
class _ShownRule:
    rule: Rule
    origin: str
    covered: Share
    news: str  # "new", "moved" or nothing
    recurs: float | None
    wider: int | None  # the number of a rule that holds wherever this one does


class ModelPanel(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-form-result")
        self._verdict, self._alternatives = VerdictPanel(link), AlternativesPanel(link)
        self._rules = self.view("build/model/model.html")
        self._rejecting = ""
        self._situation: object = None
        self._drawn: object = None
        self._shown: Rescored | None = None
        self.children = [
            box(self._rules, classes="ufa-scroll"),
            self._verdict,
            self._alternatives,
        ]

    def draw(self) -> None:
        progress, plan = self.link.progress, self.link.plan
        result, is_stale = progress.result, not progress.is_current or self.link.dragged is not None
        # Every keystroke on the page redraws, and scoring a model reads all the training rows.
        if self._situation != (situation := (progress, plan, self.link.dragged)):
            self._situation = situation
            moved = rescore(result, plan) if result and is_stale else None
            self._shown = moved or (rescore(result, result.plan) if result else None)
        self._verdict.show(self._shown, is_stale)
        self._draw_rules(result, is_stale)
        self._alternatives.draw()

    def on_keep(self, text: str, tier: str = "") -> None:
        if not any(rule.text == text and rule.required for rule in self.study.rules):
            self.link.require(text + f" [tier {tier}]" * bool(tier))

    def on_edit_learned(self, text: str) -> None:
        self.link.drafting = "", text

    def on_ask_to_reject(self, text: str) -> None:
        self._rejecting = text

    def on_reject(self, text: str, reason: str) -> None:
        if self._rejecting:
            self.study.reject_rule(text, reason=reason)
            self._rejecting = ""

    def on_alternatives(self) -> None:
        self._alternatives.is_open = True

    def on_options(self, **changes: float | int) -> None:
        self.study.set_options(reason="", **changes)

    def on_stop_requiring(self, key: str) -> None:
        self.study.update_rule(key, required=False)

    def on_balance(self) -> None:
        self.study.set_options(miss_cost="balanced")

    def on_rows(self, selection: str) -> None:
        self.link.request = "rows", {"selection": selection, "part": "validation", "form": "rules"}

    def _draw_rules(self, result: Result | None, is_stale: bool) -> None:
        refits = balanced = None
        if result is not None and result.is_final:
            background = self.link.background
            balanced = background.task("balance", result, partial(_balancing_helps, result), rank=0).value
            if any(origin != "yours" for origin in result.origins):
                refits = background.task(
                    "refits",
                    result,
                    lambda stop, tick: stability(result.fit, _REFITS, None, stop, tick),
                    rank=LEISURE + 1,
                )
        situation = self._situation, self._rejecting, balanced, refits and (refits.is_done, refits.share_done)
        if situation == self._drawn:
            return
        self._drawn = situation
        error, plan = self.link.progress.error, self.link.plan
        context: dict[str, Any] = {
            "error": (error.message if isinstance(error, UfaError) else explain(error)) if error else "",
            "budget_that_works": error.budget if isinstance(error, ConflictError) else None,
            "nearest": error.nearest if isinstance(error, GoalError) else None,
            "is_stale": is_stale,
            "support": about_support(plan.training) if not len(plan.workspace.validation) else "",
            "required": [rule for rule in plan.state.rules if rule.required and rule.enabled],
            "result": result,
        }
        if result is not None and self._shown is not None:
            context |= self._about_rules(result, self._shown, refits) | {"balanced": balanced}
        self._rules.show(**context)

    def _about_rules(self, result: Result, shown: Rescored, refits: Task | None) -> dict[str, Any]:
        workspace, previous = result.plan.workspace, self.link.progress.previous
        part, rows = workspace.in_view
        is_comparable = previous is not None and previous.plan.state.outcome == result.plan.state.outcome
        before = list(previous.rules if previous and is_comparable and result.is_final else result.rules)
        recurs = dict(refits.value.rules.to_numpy()) if refits and refits.value else {}

        def news(rule: Rule) -> str:
            if rule in before or rule not in result.rules:
                return ""
            return "moved" if directions(rule) in map(directions, before) else "new"

        def wider(rule: Rule) -> int | None:
            numbered = enumerate(shown.model.rules, start=1)
            return next(
                (
                    number
                    for number, other in numbered
                    if other != rule
                    and rule.implies(other)
                    and shown.model.worth(other) == shown.model.worth(rule)
                ),
                None,
            )

        rules = [
            _ShownRule(
                item.rule, origin, item.covered, news(item.rule), recurs.get(str(item.rule)), wider(item.rule)
            )
            for item, origin in zip(reach(shown.model, rows), shown.origins, strict=True)
        ]
        return {
            "model": shown.model,
            "rules": [] if result.is_final and result.fit.is_constant else rules,
            "part": "new" if part == "validation" else part,
            "cautions": _without_a_place(result),
            "trivial": result.fit.why_trivial if result.is_final else "",
            "gone": [rule for rule in before if directions(rule) not in map(directions, result.rules)],
            "columns": self.link.plan.workspace.columns,
            "rejecting": self._rejecting,
            "refits": refits,
            "is_adopted": result.plan.state.adopted is not None,
        }


def _without_a_place(result: Result) -> list[str]:
    """The cautions that no other part of the tab shows beside its remedy."""
    shown = ("trivial", "rule_set_aside", SET_ASIDE)
    return [said for said in result.early_cautions if code_of(said) not in shown] if result.is_final else []


def _balancing_helps(result: Result, checkpoint: Checkpoint, _tick: Tick) -> bool:
    """Whether most cases are missed only because they are rare. The remedy is tried before it is offered."""
    options, figures = result.plan.state.options, result.training
    is_rare = (
        result.plan.training.base_rate < _RARE and options.miss_cost == 1 and figures.missed > figures.caught
    )
    if options.goals or options.miss_cost == "balanced" or not (is_rare or result.fit.is_constant):
        return False
    tried = solve(result.plan.with_options(miss_cost="balanced"), checkpoint)
    return not tried.fit.is_constant and tried.training != figures
