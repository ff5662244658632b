"""The expert's rules: whether each is kept, why not, and its controls."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.evaluation.exploring.disagreement import Concession, Disagreement, concession
from ufa_widgets.evaluation.exploring.ideas import ideas
from ufa_widgets.learning.parallel import Tick
from ufa_widgets.rules.conditions import Role, Rule
from ufa_widgets.study.edits.rules import apply_remedy
from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.state import ExpertRule
from ufa_widgets.study.workspace import Plan
from ufa_widgets.widgets.build.rules.limits import ExpertList
from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.core.typed import errors_in_range, typed_number

_IDEAS = 3
_MOST_PRICED = 12


@dataclass(frozen=True)
class _Verdict:
    text: str
    status: str  # "kept", "costly", "dropped", "waiting", "off" or "broken"
    rules: tuple[Rule, ...] = ()
    now: tuple[Rule, ...] = ()  # with the numbers that its sliders stand for
    completion: Rule | None = None
    disagreement: Disagreement | None = None
    concession: Concession | None = None


class RuleList(ExpertList):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._list = self.view("build/rules/rule_list.html")
        self.children = [self._list]

    def draw(self) -> None:
        plan, result = self.link.plan, self.link.progress.result
        about, rules = plan.workspace.source.about, plan.state.rules
        concessions: dict[int, Concession] = {}
        found = None
        if result is not None and result.is_final:
            background = self.link.background
            concessions = (
                background.task("concessions", result, partial(_concessions, result), rank=2).value or {}
            )
            if result.training.missed and result.fit.model.describes_positive:
                found = background.task(
                    "ideas", result, lambda stop, _: ideas(result.fit, _IDEAS, stop), rank=5
                )
        self._list.show(
            entries=[
                (rule, self._verdicts(plan, rule, concessions)) for rule in rules if rule.role == Role.FLAG
            ],
            **self.limits(),
            rows=plan.training.mass(),
            default_weight=plan.state.options.rule_weight,
            is_current=self.link.progress.is_current,
            ideas=found,
            missed=result.training.missed if result else 0,
            story=about.story,
            suggestions=[text for text in about.suggested_rules if all(text != rule.text for rule in rules)],
        )

    def on_suggestion(self, text: str) -> None:
        if all(text != rule.text for rule in self.study.rules):
            self.study.add_rule(text)

    def on_take_idea(self, text: str) -> None:
        self.link.require(text)

    def on_edit(self, key: str) -> None:
        if rule := self.study.state.rule(key):
            self.link.drafting = key, rule.text + (f" # {rule.note}" if rule.note else "")

    def on_switch(self, key: str, value: bool) -> None:
        self.study.update_rule(key, enabled=value)

    def on_require(self, key: str, value: bool) -> None:
        self.study.update_rule(key, required=value)

    def on_worth(self, key: str, value: str) -> None:
        rows = self.link.plan.training.mass()
        weight = None
        if value.strip():
            errors = errors_in_range("worth", typed_number("A rule’s worth", value, self.link.decimal), rows)
            weight = float(f"{errors / rows:.6g}")
        self.study.update_rule(key, weight=weight)

    def on_remedy(self, key: str, weight: float | int, budget: int, loss: str) -> None:
        options = {name: value for name, value in {"budget": budget, "loss": loss}.items() if value}
        self.study.session.edit(apply_remedy, "", key, weight or None, options)

    def _verdicts(self, plan: Plan, rule: ExpertRule, concessions: dict[int, Concession]) -> list[_Verdict]:
        lines = [line for key, line in zip(plan.owners, plan.spec.lines, strict=True) if key == rule.key]
        if not lines:
            return [_Verdict(rule.text, "broken" if rule.key in plan.faults else "off")]
        result = self.link.progress.result
        # The last model's verdict stays, greyed, until the new one is in.
        judged = (
            {}
            if result is None
            else {
                pair: i
                for i, pair in enumerate(
                    zip(result.plan.owners, map(str, result.plan.spec.lines), strict=True)
                )
            }
        )
        verdicts = []
        for line in lines:
            resolved = plan.spec.resolve(plan.training, line)
            followed = [c for own in line.rules for c in own.conditions if c.follows_slider]
            details: dict[str, Any] = {"rules": line.rules, "now": resolved.rules if followed else ()}
            status = "waiting"
            if result is not None and (index := judged.get((rule.key, line.text))) is not None:
                keepers = result.fit.assessment.keepers[index]
                status = "kept" if keepers else "dropped" if result.is_final else "waiting"
                details["completion"] = keepers[0] if keepers and line.is_template else None
                details["concession"] = concessions.get(index)
                status = "costly" if index in concessions else status
                details["disagreement"] = result.explained.get(index)
            verdicts.append(_Verdict(line.text, status, **details))
        return verdicts


def _concessions(result: Result, checkpoint: Checkpoint, _tick: Tick) -> dict[int, Concession]:
    kept = [index for index, keepers in enumerate(result.fit.assessment.keepers) if keepers]
    found = {i: concession(result.plan.training, result.fit, i, checkpoint) for i in kept[-_MOST_PRICED:]}
    return {index: price for index, price in found.items() if price}
