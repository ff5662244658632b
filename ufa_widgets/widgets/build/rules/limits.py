"""What the lists of both forms share. limits.html draws it."""

from __future__ import annotations

from typing import Any

from ufa_widgets.evaluation.exploring.telling_gaps import risky_gaps
from ufa_widgets.evaluation.measures.estimates import Share
from ufa_widgets.rules.conditions import Condition, Role, Rule
from ufa_widgets.study.edits.rules import direction_lines, worse_side
from ufa_widgets.study.state import ExpertRule
from ufa_widgets.study.workspace import Plan
from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.core.panel import Panel

_MOST_GAPS = 2


class ExpertList(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-scroll", "ufa-rules")

    def limits(self) -> dict[str, Any]:
        plan = self.link.journal.plan()
        key = plan.workspace, plan.spec.options, plan.spec.lines, plan.spec.items
        gaps = self.link.background.task("gaps", key, lambda _stop, _tick: unused_gaps(plan), rank=1).value
        return {
            "limits": [_limit(plan, rule) for rule in plan.state.rules if rule.role != Role.FLAG],
            "gaps": gaps or [],
            "columns": plan.workspace.columns,
            "faults": plan.faults,
        }

    def on_remove(self, key: str) -> None:
        if self.study.state.rule(key):
            self.study.remove_rule(key)

    def on_learn_gap(self, name: str) -> None:
        if not (options := self.study.state.options).learns_from_gaps_in(name):
            others = () if isinstance(options.learn_missing, bool) else options.learn_missing
            self.study.set_options(learn_missing=[*others, name])


def unused_gaps(plan: Plan) -> list[tuple[Condition, Share]]:
    """Those that hold the most cases beyond the usual."""
    training, spec = plan.training, plan.spec
    written = {
        c
        for line in (*spec.lines, *(item.line for item in spec.items))
        for rule in line.rules
        for c in rule.conditions
    }
    gaps = [
        pair
        for pair in risky_gaps(training, spec)
        if pair[0] not in written and not spec.options.learns_from_gaps_in(pair[0].variable)
    ]
    return sorted(gaps, key=lambda pair: (training.base_rate - pair[1].value) * pair[1].total)[:_MOST_GAPS]


def _limit(plan: Plan, rule: ExpertRule) -> tuple[ExpertRule, str, list[Rule] | None]:
    """An exemption or a rejection, with its label and the rules to show after that."""
    rules = (
        []
        if rule.key in plan.faults
        else [one for line in plan.workspace.parse(rule.text) for one in line.rules]
    )
    if rule.role == Role.EXEMPT:
        return rule, "Never alert:", rules
    for name in rules[0].variables[:1] if rules else ():
        for worse, text in direction_lines(plan, name).items():
            if text == rule.text:
                side = worse_side(worse, plan.workspace.columns[name].label or name)
                return rule, f"{side[:1].upper()}{side[1:]} is worse", None
    return rule, "Rejected:", rules
