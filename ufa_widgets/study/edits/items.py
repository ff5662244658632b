"""The expert's items of the points score."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from ufa_widgets.errors import RuleError
from ufa_widgets.learning.points.items import check_size, checked_item, given_items
from ufa_widgets.rules.conditions import Line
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


def add_item(plan: Plan, text: Any, points: Any, author: str) -> SetItem:
    line, points = checked_item(plan.item_line(text), points)
    if off := set(line.variables) & set(plan.spec.options.forbidden):
        raise RuleError(f"{min(off)!r} is switched off, so no item may use it. Switch it on first.")
    text = _as_listed(plan, line)
    change = SetItem(text, ExpertItem(text, points, author=author))
    spec = Plan.of(change.apply(plan.state), plan.workspace).spec
    check_size(given_items(plan.training, spec), spec.options)
    return change


def reject_item(plan: Plan, text: Any, author: str) -> SetItem:
    line = plan.item_line(text)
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
    if text not in listed and (text := _as_listed(plan, plan.item_line(text))) not in listed:
        raise RuleError(f"'{text}' is no item of yours. To take out a learned item, reject it.")
    return SetItem(text, None)


def _as_listed(plan: Plan, line: Line) -> str:
    """The text under which the study holds this item, however its conditions are ordered."""
    texts = (item.text for item in plan.state.items if item.text not in plan.item_faults)
    return next((text for text in texts if plan.item_line(text).rules == line.rules), line.text)
