"""The expert's items of the points score: the edit, the requests for it, and the spec that they give."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from ufa_widgets.errors import RuleError
from ufa_widgets.learning.points.fitting import Item, PointsSpec, check_size, checked_item
from ufa_widgets.rules.conditions import OPPOSITE, Line, Role, Rule
from ufa_widgets.study.state import ExpertItem, State
from ufa_widgets.study.workspace import Plan

from .change import Change


@dataclass(frozen=True)
class SetItem(Change, kind="set_item"):
    text: str
    item: ExpertItem | None

    def apply(self, state: State) -> State:
        by_text = {known.text: known for known in state.items} | {self.text: self.item}
        return replace(state, items=tuple(filter(None, by_text.values())))

    def summary(self) -> str:
        if self.item is None:
            return f"Left the score's item {self.text} to the solver"
        if self.item.rejected:
            return f"Rejected the score's item {self.text}"
        worth = "" if self.item.points is None else f", fixed at {self.item.points:+d}"
        return f"Put the item {self.text} in the score{worth}"


def points_spec(plan: Plan) -> tuple[PointsSpec, dict[str, str]]:
    """What the score is asked to be. Then, by text, why an item no longer fits the table and is set aside."""
    lines = [line for line in plan.spec.lines if line.role != Role.FLAG]
    if plan.spec.options.describe == "negative":
        lines = [mirror for line in lines for mirror in _about_the_outcome(line)]
    items, faults = [], {}
    for item in plan.state.items:
        try:
            line = _line(plan, item.text)
        except RuleError as fault:
            faults[item.text] = str(fault)
            continue
        if item.rejected:
            lines.append(replace(plan.spec.resolve(plan.training, line), role=Role.REJECTED))
        else:
            items.append(Item(line, item.points))
    shared = replace(plan.spec.with_options(describe="positive"), lines=tuple(lines))
    return PointsSpec(shared, tuple(items), plan.state.size), faults


def add_item(plan: Plan, text: Any, points: Any, author: str) -> SetItem:
    line, points = checked_item(_line(plan, text), points)
    if off := set(line.variables) & set(plan.spec.options.forbidden):
        raise RuleError(f"{min(off)!r} is switched off, so no item may use it. Switch it on first.")
    text = _as_listed(plan, line)
    change = SetItem(text, ExpertItem(text, points, author=author))
    spec, _ = points_spec(replace(plan, state=change.apply(plan.state)))
    check_size(spec.given(plan.training), spec.size)
    return change


def reject_item(plan: Plan, text: Any, author: str) -> SetItem:
    line = _line(plan, text)
    if len(line.rules) > 1 or len(line.rules[0]) > 1:
        raise RuleError(
            f"The solver learns single conditions, so '{line}' cannot come from it. "
            "Reject one condition, or remove your own item."
        )
    text = _as_listed(plan, line)
    return SetItem(text, ExpertItem(text, rejected=True, author=author))


def same_item(item: ExpertItem, plan: Plan) -> SetItem:
    """An item of another study or state, if it fits this one."""
    if item.rejected:
        return reject_item(plan, item.text, item.author)
    return add_item(plan, item.text, item.points, item.author)


def remove_item(plan: Plan, text: Any) -> SetItem:
    listed = [item.text for item in plan.state.items]
    if text not in listed and (text := _as_listed(plan, _line(plan, text))) not in listed:
        raise RuleError(f"'{text}' is no item of yours. To take out a learned item, reject it.")
    return SetItem(text, None)


def _line(plan: Plan, text: Any) -> Line:
    if not isinstance(text, str) or not (lines := plan.workspace.parse(text)):
        raise RuleError("An item is a condition, such as age >= 65, or several joined by 'and'.")
    if len(lines) > 1:
        raise RuleError("An item is one test, with no 'or'. Add each part as an item of its own.")
    if lines[0].source != lines[0].text:
        raise RuleError(
            "An item takes no tag. Exemptions and directions are set with the rules, and hold here."
        )
    plan.spec.resolve(plan.training, lines[0])
    return lines[0]


def _as_listed(plan: Plan, line: Line) -> str:
    """The text under which the study holds this item, however its conditions are ordered."""
    faults = points_spec(plan)[1]
    texts = (item.text for item in plan.state.items if item.text not in faults)
    return next((text for text in texts if _line(plan, text).rules == line.rules), line.text)


def _about_the_outcome(line: Line) -> list[Line]:
    """A condition that is rejected as a sign of the other class has an opposite that is none of this one."""
    if line.role != Role.REJECTED:
        return [line]
    single = [rule.conditions[0] for rule in line.rules if len(rule) == 1]
    mirrors = tuple(Rule((condition.opposite(),)) for condition in single if condition.op in OPPOSITE)
    return [replace(line, rules=mirrors)] * bool(mirrors)
