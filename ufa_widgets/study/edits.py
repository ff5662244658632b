"""The kinds of edit: what each does to the state, and how it reads in the history.

Applying an edit never depends on its author having seen the latest state. Two simultaneous edits can
therefore both enter the log, and the later one wins where they clash.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from ..checks import checked, checked_number
from ..rules.conditions import LOWER_BOUNDS, UPPER_BOUNDS, Condition, quote_name
from ..solver.options import Options, Weight
from ..tables.columns import Column
from ..tables.outcome import Outcome
from ..tables.values import format_number
from .state import ExpertRule, State

Details = Mapping[str, Any]


@dataclass(frozen=True)
class Edit:
    """One entry of the log. `details` is JSON data; `time` is in UTC, in ISO 8601."""

    kind: str
    details: Details
    author: str
    time: str
    reason: str = ""


def apply(state: State, kind: str, details: Details) -> State:
    """Raises ValueError, TypeError or KeyError on details that make no sense, as a damaged file may hold."""
    return _APPLY[kind](state, details)


def _set_threshold(state: State, details: Details) -> State:
    bounds = {(bound.variable, bound.kind): bound for bound in state.thresholds}
    name = _text(details["variable"])
    for op, value in details["bounds"]:
        if op not in UPPER_BOUNDS + LOWER_BOUNDS:
            raise ValueError(f"{op!r} is no comparison")
        bound = Condition(name, op, checked_number("A threshold", value))
        bounds[name, bound.kind] = bound
        low, high = bounds.get((name, "upper")), bounds.get((name, "lower"))
        if low and high and low.number > high.number:
            other = high if bound is low else low
            bounds[name, other.kind] = other._replace(value=bound.value)
    return replace(state, thresholds=tuple(sorted(bounds.values())))


def _reset_threshold(state: State, details: Details) -> State:
    kinds = {None: ("upper", "lower"), "below": ("upper",), "above": ("lower",)}[details["side"]]
    kept = (
        bound
        for bound in state.thresholds
        if bound.variable != details["variable"] or bound.kind not in kinds
    )
    return replace(state, thresholds=tuple(kept))


def _put_rule(state: State, details: Details) -> State:
    """`rule` is the entry as its author saw it, which brings it back if someone has just removed it."""
    seen = ExpertRule(**details["rule"])
    rule = replace(state.rule(seen.key) or seen, **details.get("changes", {}))
    for text in (rule.key, rule.text, rule.note, rule.author):
        _text(text)
    weight = None if rule.weight is None else checked("weight", rule.weight, Weight)
    rule = replace(rule, weight=weight, required=bool(rule.required), enabled=bool(rule.enabled))
    rules = {entry.key: entry for entry in state.rules} | {rule.key: rule}
    return replace(state, rules=tuple(rules.values()))


def _remove_rule(state: State, details: Details) -> State:
    return replace(state, rules=tuple(rule for rule in state.rules if rule.key != details["rule"]["key"]))


def _set_options(state: State, details: Details) -> State:
    changes = dict(details)
    grid = bool(changes.pop("grid", state.grid))
    return replace(state, options=Options(**asdict(state.options) | changes), grid=grid)


def _set_column(state: State, details: Details) -> State:
    columns = {column.name: column for column in state.columns}
    seen = Column.from_dict(details["column"])
    columns[seen.name] = Column.from_dict(columns.get(seen.name, seen).to_dict() | details.get("changes", {}))
    return replace(state, columns=tuple(columns.values()))


def _set_outcome(state: State, details: Details) -> State:
    return replace(state, outcome=Outcome.from_dict(details))


def _apply_all(state: State, details: Details) -> State:
    for kind, part in details["edits"]:
        state = apply(state, kind, part)
    return state


_APPLY: dict[str, Callable[[State, Details], State]] = {
    "set_threshold": _set_threshold,
    "reset_threshold": _reset_threshold,
    "add_rule": _put_rule,
    "update_rule": _put_rule,
    "remove_rule": _remove_rule,
    "set_options": _set_options,
    "set_column": _set_column,
    "add_variable": _set_column,
    "set_outcome": _set_outcome,
    "carry_over": _apply_all,
}

_OPTION_WORDS = {
    "max_conditions": "conditions in a rule",
    "forbidden": "variables switched off",
    "rule_weight": "trust in rules",
    "distance_weight": "pull of templates",
    "miss_cost": "cost of a miss",
    "describe": "class described",
    "grid": "other cuts",
    "kind": "type",
    "left_out": "left out",
    "missing": "missing codes",
    "enabled": "in use",
}


def summary(kind: str, details: Details) -> str:
    """The edit in a few words."""
    match kind:
        case "set_threshold":
            bounds = (
                str(Condition(details["variable"], op, float(value))) for op, value in details["bounds"]
            )
            return f"Set the threshold {' and '.join(bounds)}"
        case "reset_threshold":
            side = {None: "thresholds", "below": "low threshold", "above": "high threshold"}[details["side"]]
            return f"Reset the {side} of {details['variable']}"
        case "add_rule":
            return f"Added the rule {details['rule']['text']}"
        case "update_rule":
            return f"Changed the rule {details['rule']['text']} ({_changes(details['changes'])})"
        case "remove_rule":
            return f"Removed the rule {details['rule']['text']}"
        case "set_options":
            return f"Set {_changes(details)}"
        case "set_column":
            return f"Changed the column {details['column']['name']} ({_changes(details['changes'])})"
        case "add_variable":
            return f"Derived {details['column']['name']} = {formula_text(details['column']['formula'])}"
        case "set_outcome":
            return f"Set the outcome to {Outcome.from_dict(details)}"
        case "carry_over":
            return f"Carried over {len(details['edits'])} settings from {details['source']}"
        case "snapshot":
            return f"Saved the snapshot “{_text(details['name'])}”"
        case "restore":
            return f"Restored step {details['step']}"
        case "reveal":
            return "Revealed the test rows"
    raise KeyError(kind)


def formula_text(steps: Any) -> str:
    return " ".join(f"{sign} {quote_name(name)}" for sign, name in steps).removeprefix("* ")


def _changes(changes: Details) -> str:
    def shown(value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        if isinstance(value, list | tuple):
            return ", ".join(value) or "none"
        return (
            format_number(value)
            if isinstance(value, float)
            else "default"
            if value is None
            else str(value) or "no"
        )

    def amount(name: str, value: Any) -> str:
        """The page shows weights as errors, so a bare share would look like another number."""
        is_share = name in ("rule_weight", "distance_weight") and isinstance(value, float)
        return f"{100 * value:.3g}% of the training rows" if is_share else shown(value)

    return "; ".join(
        f"{_OPTION_WORDS.get(name, name)}: {amount(name, value)}" for name, value in changes.items()
    )


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r} is not text")
    return value
