"""The expert's rules: whether each is kept, why not, and its controls."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ...errors import RuleError
from ...evaluation.disagreement import Disagreement
from ...rules.conditions import Rule
from ...study.state import ExpertRule
from ...study.views.preview import preview_rule
from ...study.workspace import Plan
from ..core.link import Link
from ..core.panel import Panel
from ..core.typed import typed_number


@dataclass(frozen=True)
class _Verdict:
    text: str
    status: str  # "kept", "dropped", "waiting", "off" or "broken"
    now: str = ""  # the numbers that its sliders stand for
    completion: Rule | None = None
    disagreement: Disagreement | None = None


class RuleList(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-scroll", "ufa-rules")
        self._editing: ExpertRule | None = None
        self._edit_error: RuleError | None = None
        self._list = self.view("build/rule_list.html")
        self.children = [self._list]

    def draw(self) -> None:
        plan = self.link.plan
        about, rules = plan.workspace.source.about, list(plan.state.rules)
        if self._editing and not plan.state.rule(self._editing.key):
            rules.append(self._editing)  # someone else has removed it, but half-typed text is never wiped
        typed = {rule.text for rule in rules}
        self._list.show(
            entries=[(rule, self._verdicts(plan, rule)) for rule in rules],
            faults=plan.faults,
            rows=len(plan.training.table),
            default_weight=plan.state.options.rule_weight,
            is_current=self.link.progress.is_current,
            editing=self._editing,
            edit_error=self._edit_error,
            story=about.story,
            suggestions=[text for text in about.suggested_rules if text not in typed],
        )

    def on_suggestion(self, text: str) -> None:
        self.study.add_rule(text)

    def on_edit(self, key: str) -> None:
        self._editing, self._edit_error = self.study.state.rule(key), None

    def on_save(self, text: str) -> None:
        if (rule := self._editing) is None:
            return
        try:
            for draft in preview_rule(self.link.plan, text, replacing=rule.key):
                if draft.objection:
                    raise RuleError(draft.objection)
            if self.study.state.rule(rule.key):
                self.study.update_rule(rule.key, text)
            else:
                self.study.add_rule(text, weight=rule.weight, required=rule.required)
        except RuleError as fault:
            self._edit_error = fault
        else:
            self._editing = None

    def on_switch(self, key: str, value: bool) -> None:
        self.study.update_rule(key, enabled=value)

    def on_require(self, key: str, value: bool) -> None:
        self.study.update_rule(key, required=value)

    def on_worth(self, key: str, value: str) -> None:
        rows = len(self.link.plan.training.table)
        weight = (
            float(f"{typed_number('A rule’s worth', value, self.link.decimal) / rows:.6g}")
            if value.strip()
            else None
        )
        self.study.update_rule(key, weight=weight)

    def on_weight(self, key: str, weight: float | int) -> None:
        self.study.update_rule(key, weight=weight)

    def on_budget(self, budget: int) -> None:
        self.study.set_options(budget=budget)

    def on_remove(self, key: str) -> None:
        self.study.remove_rule(key)

    def _verdicts(self, plan: Plan, rule: ExpertRule) -> list[_Verdict]:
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
            details: dict[str, Any] = {"now": " or ".join(map(str, resolved.rules)) if followed else ""}
            status = "waiting"
            if result is not None and (index := judged.get((rule.key, line.text))) is not None:
                keepers = result.solution.assessment.keepers[index]
                status = "kept" if keepers else "dropped" if result.is_final else "waiting"
                details["completion"] = keepers[0] if keepers and line.is_template else None
                details["disagreement"] = result.explained.get(index)
            verdicts.append(_Verdict(line.text, status, **details))
        return verdicts
