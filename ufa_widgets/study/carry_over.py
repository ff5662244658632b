"""Taking a pair's rules and settings from one study to another, as when the data file has changed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial
from typing import Any

from ..errors import UfaError
from ..rules.conditions import Side
from ..rules.words import formula_text
from ..tables.columns import Column
from . import requests
from .edits import AddRule, Change
from .log.journal import Journal
from .state import ExpertRule
from .workspace import Plan

Request = Callable[[Plan], Change]


def carried_edits(old: Plan, journal: Journal) -> tuple[list[tuple[str, dict[str, Any]]], list[str]]:
    """The edits that fit the journal's table, and a sentence for each that does not."""
    edits, left_behind = [], []
    state = journal.timeline.state
    if str(old.state.outcome).lower() != str(state.outcome).lower():
        left_behind.append(
            f"Outcome {old.state.outcome}: this study predicts {state.outcome}. "
            "Check that the rules still apply."
        )
    for label, request in _requests(old):
        try:
            change = request(journal.plan(state))
        except UfaError as misfit:
            left_behind.append(f"{label}: {misfit}")
        else:
            state = change.apply(state)
            edits.append((change.kind, change.details()))
    return edits, left_behind


def column_settings(column: Column, base: Column | None) -> dict[str, Any]:
    """What the pair changed about a column, as arguments of `Study.set_column`, and "missing"."""
    base = base or Column(column.name)
    names = ("kind", "label", "unit", "missing")
    changed = {name: getattr(column, name) for name in names if getattr(column, name) != getattr(base, name)}
    return changed | ({"use": not column.left_out} if column.left_out != base.left_out else {})


def study_options(plan: Plan) -> dict[str, Any]:
    """The arguments of `Study.set_options` that give the plan's options."""
    forbidden = [name for name in plan.state.options.forbidden if name in plan.workspace.columns]
    return asdict(plan.state.options) | {"forbidden": forbidden, "grid": plan.state.grid}


def _requests(old: Plan) -> Iterator[tuple[str, Request]]:
    state = old.state
    for column in state.columns:
        name = column.name
        if column.formula:
            yield (
                f"Variable {name}",
                partial(requests.add_variable, name=name, formula=formula_text(column.formula)),
            )
        if wanted := column_settings(column, old.workspace.source.columns.get(name)):
            yield f"Column {name}", partial(requests.set_column, variable=name, wanted=wanted)
    for bound in state.thresholds:
        below, above = (bound.value, None) if bound.side is Side.BELOW else (None, bound.value)
        move = partial(
            requests.set_threshold,
            variable=bound.variable,
            below=below,
            above=above,
            inclusive=bound.is_inclusive,
        )
        yield f"Threshold {bound}", move
    for rule in state.rules:
        yield f"Rule {rule.text}", partial(_same_rule, rule)

    def options(plan: Plan) -> Change:
        forbidden = [name for name in state.options.forbidden if name in plan.workspace.columns]
        return requests.set_options(plan, study_options(old) | {"forbidden": forbidden})

    yield "Options", options


def _same_rule(rule: ExpertRule, plan: Plan) -> AddRule:
    """With its key and its author, once its text is known to fit."""
    requests.add_rule(plan, rule.text, None, False, "")
    return AddRule(rule)
