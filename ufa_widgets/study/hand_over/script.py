"""The calls that rebuild a study, for its script."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict, astuple, replace
from typing import Any

import numpy as np

from ufa_widgets.errors import UfaError
from ufa_widgets.learning.points.recalibration import Recalibration
from ufa_widgets.reports.script import Code, call, script
from ufa_widgets.rules.conditions import Role
from ufa_widgets.rules.words import formula_text
from ufa_widgets.study.edits.items import same_item
from ufa_widgets.study.new_data.carry_over import column_settings, study_options
from ufa_widgets.study.workspace import WAS_THE_OUTCOME, Plan
from ufa_widgets.tables.rows.asking import arguments_for
from ufa_widgets.tables.rows.splits import PART_NAMES, split_rows
from ufa_widgets.tables.rows.table import Table

_SOLVERS = {"rules": "solve", "points": "solve_points"}


def script_of(plan: Plan, recalibration: Recalibration | None) -> str:
    """`recalibration` is the one in force, if any. A split that no seed gives is written out row by row."""
    source = plan.workspace.source
    split = source.plan
    settings: dict[str, Any] = {
        "validation": split.validation,
        "test": split.test,
        "random_state": split.random_state,
    }
    roles, labels = source.roles, source.outcome.encode(source.frame[source.outcome.name])
    is_drawn = split.method != "given" and np.array_equal(
        split_rows(Table.wrap(source.frame), labels, split), source.parts
    )
    digits = "".join(map(str, source.parts.tolist()))
    settings["split"] = (
        split.method if is_drawn else Code(f"[{PART_NAMES!r}[int(digit)] for digit in {digits!r}]")
    )
    if split.by is not None and (is_drawn or split.is_dated):
        settings["split_by"] = split.by
    settings["groups"] = roles.groups or False
    if roles.weight is not None:
        settings |= {"weight": roles.weight, "weight_kind": roles.weight_kind}
    edits = list(_edits_as_code(plan))
    if recalibration is not None:
        edits.append(call("study.recalibrate", recalibration.cohort, risks=astuple(recalibration.line)))
    if split.by not in (None, settings.get("split_by"), roles.groups):
        edits.insert(0, call("study.set_column", split.by, use=False))
    start = call("ufa.Study", Code("frame"), source.outcome.name, **arguments_for(source.outcome), **settings)
    return script(source.reading.options, source.fingerprint, start, edits, _SOLVERS[plan.state.form])


def _edits_as_code(plan: Plan) -> Iterator[str]:
    state, source = plan.state, plan.workspace.source
    bases, columns = dict(source.columns), list(state.columns)
    if state.outcome != source.outcome:
        untimed = {"horizon": Code("None")} if source.outcome.follow_up else {}
        yield call("study.set_outcome", state.outcome.name, **untimed | arguments_for(state.outcome))
    for name in _not_follow_up(plan):
        yield call("study.set_column", name, use=True)
    if (first := source.outcome.name) != state.outcome.name:
        columns += [] if state.column(first) else [bases[first]]
        bases[first] = replace(bases[first], left_out=WAS_THE_OUTCOME)
    for column in columns:
        if column.name in plan.workspace.columns or column.name == state.outcome.name:
            if column.formula:
                yield call("study.add_variable", column.name, formula_text(column.formula))
            changed = column_settings(column, bases.get(column.name))
            if (codes := changed.pop("missing", None)) is not None:
                yield call("study.set_missing", column.name, codes)
            if changed:
                yield call("study.set_column", column.name, **changed)
    if state.site is not None:
        yield call("study.set_site", state.site)
    for bound in plan.spec.sliders.values():
        side = {bound.side.preposition: bound.value}
        yield call("study.set_threshold", bound.variable, **side, inclusive=bound.is_inclusive)
    yield from [call("study.set_options", tiers=dict(state.options.tiers))] * bool(state.options.tiers)
    for rule in state.rules:
        tags = f" [{rule.role}]" * (rule.role != Role.FLAG) + f" [tier {rule.tier}]" * bool(
            rule.tier and rule.required
        )
        text = rule.text + tags + f" # {rule.note}" * bool(rule.note)
        add = call("study.add_rule", text, weight=rule.weight, required=rule.required)
        if rule.key in plan.faults:
            yield f"# No longer fits the table: {text!r}"
        elif rule.was_learned and rule.required and rule.enabled and rule.weight is None:
            yield call("study.keep_rule", text)
        else:
            yield add if rule.enabled else call("study.update_rule", add, enabled=False)
    yield call("study.set_options", **study_options(state, plan.workspace.columns))
    yield from _items_as_code(plan)
    if words := {name: text for name, text in asdict(state.wording).items() if text}:
        yield call("study.set_wording", **words)
    for known in state.benchmarks:
        if known.name in plan.benchmark_faults:
            yield f"# No longer fits the table: {known.text!r}"
            continue
        yield call("study.add_benchmark", known.name, known.given, cutoff=known.cutoff)
        if (score := state.column(known.text)) and score.formula and not score.left_out:
            yield call("study.set_column", score.name, use=True)
    if state.all_rows:
        yield from ["study.reveal_test()"] * bool(source.test_size) + ["study.use_all_rows()"]
    if state.adopted:
        yield call("study.adopt", list(state.adopted.rules))


def _not_follow_up(plan: Plan) -> list[str]:
    return [one.time for one in plan.workspace.timelike if one.time in plan.state.not_follow_up]


def _items_as_code(plan: Plan) -> Iterator[str]:
    rebuilt = replace(plan.state, items=())
    for item in plan.state.items:
        try:
            rebuilt = same_item(item, Plan.of(rebuilt, plan.workspace)).apply(rebuilt)
        except UfaError:
            yield f"# No longer fits the study: {item.text!r}"
        else:
            name, arguments = ("reject_item", {}) if item.rejected else ("add_item", {"points": item.points})
            yield call(f"study.{name}", item.text, **arguments)
