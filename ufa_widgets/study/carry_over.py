"""Taking a pair's rules and settings from one study to another, as when the data file has changed."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import asdict
from functools import partial

from ..errors import UfaError
from ..rules.conditions import Side
from . import requests
from .edits import Details, apply, formula_text
from .log.journal import Journal
from .state import ExpertRule
from .workspace import Plan

Request = Callable[[Plan], Details]


def carried_edits(old: Plan, journal: Journal) -> tuple[list[tuple[str, Details]], list[str]]:
    """The edits that fit the journal's table, and a sentence for each that does not."""
    edits, left_behind = [], []
    state = journal.timeline.state
    if str(old.state.outcome).lower() != str(state.outcome).lower():
        left_behind.append(
            f"Outcome {old.state.outcome}: this study predicts {state.outcome}. "
            "Check that the rules still apply."
        )
    for label, kind, request in _requests(old):
        try:
            details = request(journal.plan(state))
        except UfaError as misfit:
            left_behind.append(f"{label}: {misfit}")
        else:
            state = apply(state, kind, details)
            edits.append((kind, details))
    return edits, left_behind


def column_settings(old: Plan, name: str) -> dict[str, object]:
    """What the pair changed about a column, as arguments of `Study.set_column`."""
    column = next(column for column in old.state.columns if column.name == name)
    base = old.workspace.source.columns.get(name, type(column)(name))
    changed = {
        f: getattr(column, f)
        for f in ("kind", "label", "unit", "missing")
        if getattr(column, f) != getattr(base, f)
    }
    return changed | ({"use": not column.left_out} if column.left_out != base.left_out else {})


def _requests(old: Plan) -> Iterator[tuple[str, str, Request]]:
    state = old.state
    for column in state.columns:
        if column.formula:
            derive = partial(requests.add_variable, name=column.name, formula=formula_text(column.formula))
            yield f"Variable {column.name}", "add_variable", derive
        if wanted := column_settings(old, column.name):
            yield (
                f"Column {column.name}",
                "set_column",
                partial(requests.set_column, variable=column.name, wanted=wanted),
            )
    for bound in state.thresholds:
        below, above = (bound.value, None) if bound.side is Side.BELOW else (None, bound.value)
        move = partial(
            requests.set_threshold,
            variable=bound.variable,
            below=below,
            above=above,
            inclusive=bound.is_inclusive,
        )
        yield f"Threshold {bound}", "set_threshold", move
    for rule in state.rules:
        yield f"Rule {rule.text}", "add_rule", partial(_same_rule, rule)

    def options(plan: Plan) -> Details:
        forbidden = [name for name in state.options.forbidden if name in plan.workspace.columns]
        return requests.set_options(
            plan, asdict(state.options) | {"grid": state.grid, "forbidden": forbidden}
        )

    yield "Options", "set_options", options


def _same_rule(rule: ExpertRule, plan: Plan) -> Details:
    """With its key and its author, once its text is known to fit."""
    requests.add_rule(plan, rule.text, None, False, "")
    return {"rule": asdict(rule)}
