"""The expert's rules, rejections, exemptions and directions."""

from __future__ import annotations

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ufa_widgets.checks import checked, one_of
from ufa_widgets.errors import RuleError, TableError
from ufa_widgets.learning.conditions.cuts import two_sides
from ufa_widgets.learning.options import Weight
from ufa_widgets.rules.conditions import Condition, Role, Rule
from ufa_widgets.study.state import ExpertRule, State
from ufa_widgets.study.workspace import Plan
from ufa_widgets.tables.columns.column import NUMBER

from .change import Change, Several, changed
from .columns import column_named
from .options import SetOptions, set_options
from .words import changes_in_words


@dataclass(frozen=True)
class AddRule(Change, kind="add_rule"):
    rule: ExpertRule

    def apply(self, state: State) -> State:
        return state.with_rule(state.rule(self.rule.key) or self.rule)

    def summary(self) -> str:
        openings = {Role.REJECTED: "Rejected", Role.EXEMPT: "Exempted", Role.FLAG: "Added the rule"}
        return f"{openings[self.rule.role]} {self.rule.text}" + f" to {self.rule.tier}" * bool(self.rule.tier)


@dataclass(frozen=True)
class UpdateRule(Change, kind="update_rule"):
    """`rule` is the entry as its author saw it, which brings it back if someone has just removed it."""

    rule: ExpertRule
    changes: dict[str, Any]

    def apply(self, state: State) -> State:
        return state.with_rule(changed(state.rule(self.rule.key) or self.rule, self.changes))

    def summary(self) -> str:
        return f"Changed the rule {self.rule.text} ({changes_in_words(self.changes)})"


@dataclass(frozen=True)
class RemoveRule(Change, kind="remove_rule"):
    rule: ExpertRule

    def apply(self, state: State) -> State:
        return replace(state, rules=tuple(rule for rule in state.rules if rule.key != self.rule.key))

    def summary(self) -> str:
        kind = {Role.REJECTED: "rejection of", Role.EXEMPT: "exemption", Role.FLAG: "rule"}[self.rule.role]
        return f"Removed the {kind} {self.rule.text}"


def add_rule(plan: Plan, text: str, weight: Any, required: bool, author: str) -> AddRule:
    typed = _read_rule(plan, text)
    explicit: dict[str, Any] = {"weight": _weight(weight)} if weight is not None else {}
    rule = ExpertRule(secrets.token_hex(6), **typed | explicit, author=author)
    return AddRule(_consistent(plan, replace(rule, required=rule.required or bool(required))))


def add_rules(plan: Plan, texts: Sequence[str], author: str) -> Change:
    added = [add_rule(plan, text, None, False, author) for text in texts]
    return added[0] if len(added) == 1 else Several.of("; ".join(one.summary() for one in added), added)


def keep_rule(plan: Plan, text: str, describe: str, author: str) -> Change:
    """`describe` is the class that the rule was learned for."""
    wanted = add_rule(plan, text, None, True, author)
    if own := _twin(plan, wanted.rule, Role.FLAG):
        return UpdateRule(
            own, {"required": True, "enabled": True} | ({"tier": tier} if (tier := wanted.rule.tier) else {})
        )
    return _describing(plan, describe, AddRule(replace(wanted.rule, was_learned=True)))


def reject_rule(plan: Plan, text: str, describe: str, author: str) -> Change:
    typed: dict[str, Any] = _read_rule(plan, text) | {"role": Role.REJECTED}
    rule = _consistent(plan, ExpertRule(secrets.token_hex(6), **typed, author=author))
    if own := _twin(plan, rule, Role.REJECTED):
        return UpdateRule(own, {"enabled": True})
    return _describing(plan, describe, AddRule(rule))


def set_direction(plan: Plan, variable: str, worse: Any, author: str) -> Several:
    column = column_named(plan, variable)
    if not (texts := direction_lines(plan, variable)):
        raise TableError(f"The categories of {variable!r} have no order, and so no direction. Give them one.")
    old = [rule for rule in plan.state.rules if rule.role == Role.REJECTED and rule.text in texts.values()]
    changes: list[Change] = list(map(RemoveRule, old))
    worse = next((side for side in texts if column.key(side) == column.key(worse)), worse)
    if one_of("worse", worse, (*texts, "either")) == "either":
        return Several.of(f"Let {variable} count in either direction", changes)
    changes.append(AddRule(ExpertRule(secrets.token_hex(6), texts[worse], author=author, role=Role.REJECTED)))
    return Several.of(f"Set that {worse_side(worse, variable)} is worse", changes)


def direction_lines(plan: Plan, variable: str) -> dict[str, str]:
    """What is rejected when "higher" or "lower" is worse, or one of two categories."""
    table = plan.training.table
    if (column := table.column(variable)).kind == NUMBER or len(column.order) > 2:
        sides = {"higher": Condition(variable, ">"), "lower": Condition(variable, "<")}
    else:
        sides = two_sides(table, variable)
    rejected = sides.values() if plan.state.options.describe == "negative" else reversed(sides.values())
    return dict(zip(sides, map(str, rejected), strict=True))


def worse_side(worse: str, name: str) -> str:
    return f"{worse} {name}" if worse in ("higher", "lower") else f"{name} = {worse}"


def _describing(plan: Plan, describe: str, change: AddRule) -> Change:
    """An answer to a rule for the other class must not come to mean its opposite."""
    if plan.state.options.describe != "auto" or describe == "positive":
        return change
    return Several.of(change.summary(), [SetOptions({"describe": describe}), change])


def _twin(plan: Plan, rule: ExpertRule, role: Role) -> ExpertRule | None:
    """Another entry with this role that holds one of the same rules."""

    def rules_of(entry: ExpertRule) -> set[Rule]:
        return {one for line in plan.workspace.parse(entry.text) for one in line.rules}

    others = (o for o in plan.state.rules if o.role == role and o.key not in (rule.key, *plan.faults))
    return next((other for other in others if rules_of(other) >= rules_of(rule)), None)


def _consistent(plan: Plan, rule: ExpertRule) -> ExpertRule:
    if rule.role != Role.FLAG and rule.required:
        raise RuleError(f"'{rule.text}' cannot be both required and {rule.role}. Choose one of the two.")
    if rule.role != Role.FLAG and rule.weight is not None:
        raise RuleError(f"'{rule.text}' is {rule.role}, which always holds. Give it no weight.")
    if rule.key not in plan.faults and rule.role == Role.EXEMPT:
        plan.workspace.parse(f"{rule.text} [exempt]")
    other = _twin(plan, rule, Role.REJECTED if rule.role == Role.FLAG else Role.FLAG)
    in_use = [entry for entry in (rule, other) if entry and entry.enabled]
    if any(entry.required for entry in in_use) and any(entry.role == Role.REJECTED for entry in in_use):
        raise RuleError(
            f"'{rule.text}' would be both required and rejected. "
            f"First remove the {'rejection' if rule.required else 'required rule'}."
        )
    return rule


def update_rule(plan: Plan, key: str, text: str | None, changes: Mapping[str, Any]) -> UpdateRule:
    rule = find_rule(plan, key)
    checked = {name: _weight(value) if name == "weight" else bool(value) for name, value in changes.items()}
    wanted: dict[str, Any] = ({} if text is None else _read_rule(plan, text)) | checked
    if wanted.get("role", rule.role) != Role.FLAG and "role" in wanted:
        wanted = {"required": False, "weight": None} | wanted
    if text is not None or key not in plan.faults:
        _consistent(plan, replace(rule, **wanted))
    # A value is logged even if it looks unchanged, as someone else may be changing it at this moment.
    return UpdateRule(rule, wanted)


def apply_remedy(plan: Plan, key: str, weight: Any, options: Mapping[str, Any]) -> Several:
    """A rule's weight and the options that keep it, as one step."""
    changes: list[Change] = [update_rule(plan, key, None, {"weight": weight})] if weight else []
    changes += [set_options(plan, options)] if options else []
    return Several.of("; ".join(change.summary() for change in changes), changes)


def set_options_and_tiers(plan: Plan, options: Mapping[str, Any]) -> Change:
    """Where a tier is renamed, the rules that name it follow."""
    change = set_options(plan, options)
    before, after = (
        [name for name, _ in tiers] for tiers in (plan.state.options.tiers, change.changes.get("tiers", ()))
    )
    pairs = zip(before, after, strict=True) if len(before) == len(after) else ()
    names = {old.casefold(): new for old, new in pairs if old not in after}
    moved = [
        UpdateRule(rule, {"tier": names[rule.tier.casefold()]})
        for rule in plan.state.rules
        if rule.tier.casefold() in names
    ]
    return Several.of(change.summary(), [change, *moved]) if moved else change


def remove_rule(plan: Plan, key: str) -> RemoveRule:
    return RemoveRule(find_rule(plan, key))


def find_rule(plan: Plan, key: str) -> ExpertRule:
    if (rule := plan.state.rule(key)) is None:
        raise RuleError(f"No rule has the key {key!r}; it may have been removed. study.rules lists the keys.")
    return rule


def _read_rule(plan: Plan, text: Any) -> dict[str, Any]:
    """The fields of a rule that its text sets."""
    if not isinstance(text, str):
        raise RuleError(f"A rule must be text, such as 'age > 60 and smoker = yes', not {text!r}.")
    lines = plan.workspace.parse(text)
    if not lines:
        raise RuleError("The rule is empty. Write a condition, such as age > 60.")
    if len({(line.weight, line.required, line.role, line.tier) for line in lines}) > 1:
        raise RuleError("These lines have different weights or tags. Add them one at a time.")
    for line in lines:
        plan.spec.resolve(plan.training, line)
        plan.spec.options.place_of(line.tier)
    typed = {"text": " or ".join(line.text for line in lines), "note": lines[0].note}
    plan.workspace.parse(typed["text"])  # multiplied out, it may pass a limit
    role = None if lines[0].role == Role.FLAG else lines[0].role
    tags = {
        "weight": lines[0].weight,
        "required": lines[0].required or None,
        "role": role,
        "tier": lines[0].tier or None,
    }
    return typed | {name: value for name, value in tags.items() if value is not None}


def _weight(weight: Any) -> float | None:
    return None if weight is None else checked("weight", weight, Weight)
