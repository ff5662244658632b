"""Turning a caller's request into an edit. All checks against the table happen here."""

from __future__ import annotations

import secrets
from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np

from ..checks import checked, checked_number, checked_text, one_of
from ..errors import OptionError, RuleError, TableError, suggestion
from ..limits import MAX_CATEGORIES
from ..rules.conditions import Side
from ..rules.parser import parse_formula
from ..rules.words import formula_text
from ..solver.options import Options, Weight
from ..solver.spec import check_names
from ..tables.cells import cell_text
from ..tables.columns import CATEGORY, DATE, NUMBER, Column
from ..tables.outcome import Cut
from ..tables.splits import TEST
from ..tables.table import Table
from ..tables.values import to_number
from .edits import (
    AddRule,
    AddVariable,
    RemoveRule,
    ResetThreshold,
    SetColumn,
    SetOptions,
    SetOutcome,
    SetThreshold,
    UpdateRule,
)
from .source import choose_outcome
from .state import ExpertRule
from .workspace import SWITCHED_OFF, Plan


def set_threshold(plan: Plan, variable: str, below: Any, above: Any, inclusive: bool) -> SetThreshold:
    numeric_column(plan, variable)
    given = {
        side: checked_number(side.preposition, v)
        for side, v in ((Side.BELOW, below), (Side.ABOVE, above))
        if v is not None
    }
    if not given:
        raise OptionError("Give a threshold as above= or below=.")
    values = {
        side: bound.number for (name, side), bound in plan.spec.sliders.items() if name == variable
    } | given
    if values.get(Side.BELOW, -np.inf) > values.get(Side.ABOVE, np.inf):
        raise OptionError(
            f"The low threshold of {variable!r} ({values[Side.BELOW]:g}) cannot cross its high one "
            f"({values[Side.ABOVE]:g}). Move or reset the other one first."
        )
    bounds: list[Any] = [(side.comparison(inclusive), value) for side, value in given.items()]
    return SetThreshold(variable, bounds)


def reset_threshold(plan: Plan, variable: str, side: str | None) -> ResetThreshold:
    sides = (None, *(s.preposition for s in Side))
    return ResetThreshold(numeric_column(plan, variable).name, one_of("side", side, sides))


def add_rule(plan: Plan, text: str, weight: Any, required: bool, author: str) -> AddRule:
    typed = _read_rule(plan, text)
    explicit: dict[str, Any] = {"weight": _weight(weight)} if weight is not None else {}
    rule = ExpertRule(secrets.token_hex(6), **typed | explicit, author=author)
    return AddRule(replace(rule, required=rule.required or bool(required)))


def update_rule(plan: Plan, key: str, text: str | None, changes: Mapping[str, Any]) -> UpdateRule:
    rule = find_rule(plan, key)
    checked = {name: _weight(value) if name == "weight" else bool(value) for name, value in changes.items()}
    wanted = ({} if text is None else _read_rule(plan, text)) | checked
    # A value is logged even if it looks unchanged, as someone else may be changing it at this moment.
    return UpdateRule(rule, wanted)


def remove_rule(plan: Plan, key: str) -> RemoveRule:
    return RemoveRule(find_rule(plan, key))


def find_rule(plan: Plan, key: str) -> ExpertRule:
    if (rule := plan.state.rule(key)) is None:
        raise RuleError(f"No rule has the key {key!r}; it may have been removed. study.rules lists the keys.")
    return rule


def set_options(plan: Plan, changes: Mapping[str, Any]) -> SetOptions:
    known = [option.name for option in fields(Options)]
    for name in changes:
        if name not in (*known, "grid"):
            instead = {
                "cuts": "Use set_threshold or grid=.",
                "rules": "Use add_rule.",
                "positive": "Use set_outcome.",
            }
            raise OptionError(
                f"A study has no option {name!r}. {instead.get(name) or suggestion(name, [*known, 'grid'])}"
            )
    if not isinstance(changes.get("grid", False), bool | np.bool_):
        raise OptionError(f"grid must be True or False, not {changes['grid']!r}.")
    options = Options(**{name: value for name, value in changes.items() if name != "grid"})
    check_names("forbidden", options.forbidden, plan.training.table)
    return SetOptions(
        {n: bool(value) if n == "grid" else getattr(options, n) for n, value in changes.items()}
    )


def set_column(plan: Plan, variable: str, wanted: Mapping[str, Any]) -> SetColumn:
    workspace = plan.workspace
    column = workspace.target if variable == workspace.target.name else _column(plan, variable)
    changes: dict[str, Any] = {
        name: checked_text(name, wanted[name]) for name in ("label", "unit") if name in wanted
    }
    if "kind" in wanted:
        changes["kind"] = one_of("kind", wanted["kind"], (NUMBER, CATEGORY))
    if "use" in wanted:
        changes["left_out"] = "" if wanted["use"] else SWITCHED_OFF
    if "missing" in wanted:
        changes["missing"] = _codes(column, wanted["missing"])
    changed = replace(column, **changes)
    if "kind" in changes or wanted.get("use"):
        _check_usable(changed, Table(plan.training.table.frame, {**workspace.columns, variable: changed}))
    return SetColumn(column, changes)


def add_variable(plan: Plan, name: str, formula: str) -> AddVariable:
    name = checked_text("name", name)
    if not name or name in plan.workspace.columns or name in plan.workspace.source.columns:
        taken = plan.workspace.columns.get(name)
        meaning = f" by {formula_text(taken.formula)}" if taken and taken.formula else ""
        problem = f"{name!r} is taken{meaning}" if name else "this one is empty"
        raise OptionError(f"A derived variable needs a name of its own, and {problem}. Choose another name.")
    steps = parse_formula(checked_text("formula", formula), plan.training.table)
    return AddVariable(Column(name, formula=steps))


def set_outcome(plan: Plan, target: str, positive: Any, cut: Cut | None) -> SetOutcome:
    source, former = plan.workspace.source, plan.workspace.target
    if target == source.weight:
        raise TableError(f"{target!r} weights the rows, so it cannot be the outcome. Choose another column.")
    unsealed = source.frame.iloc[np.flatnonzero(source.parts != TEST)]
    outcome = choose_outcome(unsealed, target, positive, cut)
    return SetOutcome(**asdict(outcome), former=None if former.name == outcome.name else former)


def _read_rule(plan: Plan, text: Any) -> dict[str, Any]:
    """The fields of a rule that its text sets."""
    if not isinstance(text, str):
        raise RuleError(f"A rule must be text, such as 'age > 60 and smoker = yes', not {text!r}.")
    lines = plan.workspace.parse(text)
    if not lines:
        raise RuleError("The rule is empty. Write a condition, such as age > 60.")
    if len({(line.weight, line.required) for line in lines}) > 1:
        raise RuleError("These lines have different weights. Add them one at a time.")
    for line in lines:
        plan.spec.resolve(plan.training, line)
    typed = {"text": " or ".join(line.text for line in lines), "note": lines[0].note}
    plan.workspace.parse(typed["text"])  # multiplied out, it may pass a limit
    tags = {"weight": lines[0].weight, "required": lines[0].required or None}
    return typed | {name: value for name, value in tags.items() if value is not None}


def _weight(weight: Any) -> float | None:
    return None if weight is None else checked("weight", weight, Weight)


def _column(plan: Plan, variable: str) -> Column:
    columns = plan.workspace.columns
    if not isinstance(variable, str) or variable not in columns:
        raise TableError(f"There is no variable {variable!r}. {suggestion(str(variable), columns)}")
    return columns[variable]


def numeric_column(plan: Plan, variable: str) -> Column:
    column = _column(plan, variable)
    if column.kind != NUMBER:
        raise TableError(
            f"{variable!r} holds categories and has no threshold. Use it in a rule with = instead."
        )
    return column


def _codes(column: Column, codes: Any) -> tuple[str, ...]:
    listed = (
        []
        if codes is None
        else codes
        if isinstance(codes, Iterable) and not isinstance(codes, str)
        else [codes]
    )
    texts = tuple(dict.fromkeys(filter(None, (checked_text("A code", cell_text(code)) for code in listed))))
    for text in texts:
        if column.numeric and not np.isfinite(to_number(text)) and text not in column.missing:
            raise OptionError(
                f"{column.name!r} holds numbers, so its missing codes must be numbers, not {text!r}."
            )
    return texts


def _check_usable(column: Column, table: Table) -> None:
    if column.stored == DATE:
        raise TableError(
            f"{column.name!r} holds dates, which rules cannot use. Add a column of days or months instead."
        )
    if column.kind == NUMBER:
        if column.stored != NUMBER and not table.present(column.name).any():
            raise TableError(f"No cell of {column.name!r} reads as a number. Keep it as categories.")
    elif (count := len(table.categories(column.name).keys)) > MAX_CATEGORIES:
        raise TableError(
            f"{column.name!r} has {count:,} categories, and the limit is {MAX_CATEGORIES:,}. "
            "Group them in the file, or leave the column out."
        )
