"""What a study gives to its report and its script."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import ConflictError, UfaError
from ..evaluation.reach import reach
from ..flags.survey import survey
from ..reports.report import DataPart, Event, ExpertPart, LineNote, PastModel, Report, ThresholdRow
from ..reports.script import Code, call, script
from ..rules.conditions import Role, Side
from ..rules.words import formula_text
from ..tables.outcome import Outcome
from ..tables.splits import PART_NAMES
from .carry_over import column_settings, study_options
from .edits import WAS_THE_OUTCOME
from .items import same_item
from .log.journal import Journal
from .log.timeline import Step
from .result import Result
from .source import now
from .views.digest import revealed_figures
from .views.variables import NumberProfile
from .workspace import Plan


def report_of(journal: Journal, result: Result) -> Report:
    plan, timeline = result.plan, journal.timeline
    authors = [rule.author for key in plan.owners if (rule := plan.state.rule(key))]
    keepers = list(zip(authors, result.solution.assessment.keepers, strict=True))
    return Report(
        model=result.deployable,
        columns=plan.workspace.columns,
        reach=reach(result.rule_model, plan.training),
        authors=[sorted({author for author, kept in keepers if rule in kept}) for rule in result.rules],
        why_empty=result.why_empty,
        figures={
            "Training": result.training,
            "Validation": result.validation,
            "Test": revealed_figures(timeline, result),
        },
        expert=_expert_part(result),
        thresholds=list(_thresholds(result)),
        options=result.solution.formulation.options,
        has_grid=plan.state.grid,
        data=_data_part(plan),
        reveals=[_revealed(journal, step, result) for step in timeline.reveals],
        exports=[
            PastModel(
                Event(entry.details["memory"]["step"], entry.author, entry.time, entry.details["form"]),
                list(map(str, kept.model.rules)),
                kept.figures["validation"],
            )
            for entry, kept in timeline.exports
            if entry.details["form"] != "report"
        ],
        log=list(map(_event, timeline.steps)),
        written=now(),
    )


def script_of(plan: Plan) -> str:
    source = plan.workspace.source
    split = source.plan
    settings: dict[str, Any] = {
        "validation": split.validation,
        "test": split.test,
        "random_state": split.random_state,
    }
    if split.by is not None:
        settings |= {"split": split.method, "split_by": split.by}
    if split.method == "given":
        digits = "".join(map(str, source.parts.tolist()))
        settings["split"] = Code(f"[{PART_NAMES!r}[int(digit)] for digit in {digits!r}]")
    if source.weight is not None:
        settings["weight"] = source.weight
    start = call("ufa.Study", Code("frame"), source.outcome.name, **_classes(source.outcome), **settings)
    solver = "solve_points" if plan.state.form == "points" else "solve"
    return script(source.reading.options, source.fingerprint, start, _edits_as_code(plan), solver)


def _event(step: Step) -> Event:
    return Event(step.number, step.author, step.time, step.summary, step.reason)


def _revealed(journal: Journal, step: Step, current: Result) -> PastModel:
    if kept := journal.timeline.remembered_at.get(step.number):
        return PastModel(_event(step), list(map(str, kept.model.rules)), kept.figures.get("test"))
    try:
        result = current if step.state == current.plan.state else journal.solve(step.state)
    except ConflictError:
        return PastModel(_event(step), [], None, recomputed=True)
    figures = result.figures_on(result.plan.workspace.test_rows())
    return PastModel(_event(step), list(map(str, result.rules)), figures, recomputed=True)


def _expert_part(result: Result) -> ExpertPart:
    faults, kept, notes = result.plan.faults, result.solution.assessment.kept, []
    for rule in result.plan.state.rules:
        statuses = {
            "Set aside": rule.key in faults,
            "Switched off": not rule.enabled,
            "Required": rule.required,
            "Note": rule.note,
        }
        if status := next(filter(statuses.get, statuses), None):
            notes.append(LineNote(status, rule.text, f"{rule.note} {faults.get(rule.key, '')}"))
    conditions = result.complementarity.expert_conditions
    return ExpertPart(sum(kept), len(kept), conditions, result.similarity, result.disagreements, notes)


def _thresholds(result: Result) -> Iterator[ThresholdRow]:
    plan = result.plan
    for name in dict.fromkeys([*result.rules.variables, *(name for name, _ in plan.spec.sliders)]):
        if name in survey(plan.training).place:
            profile, title = NumberProfile(plan.training, name), plan.workspace.columns[name].title
            for bound in filter(None, (plan.slider(name, side) for side in Side)):
                tail, is_set = profile.tail(bound), (name, bound.side) in plan.spec.sliders
                yield ThresholdRow(title, bound, is_set, tail.share, profile.baseline, tail.z)


def _data_part(plan: Plan) -> DataPart:
    source = plan.workspace.source
    return DataPart(
        title=source.about.title,
        story=source.about.story,
        columns=len(source.columns),
        rows=dict(zip(PART_NAMES, np.bincount(source.parts, minlength=3).tolist(), strict=True)),
        split=str(source.plan),
        by_group=source.plan.method == "group",
        weight=source.weight,
        fingerprint=source.fingerprint,
        changed_columns=[column for column in plan.state.columns if column.formula or column.missing],
    )


def _edits_as_code(plan: Plan) -> Iterator[str]:
    state, source = plan.state, plan.workspace.source
    bases, columns = dict(source.columns), list(state.columns)
    if state.outcome != source.outcome:
        yield call("study.set_outcome", state.outcome.name, **_classes(state.outcome))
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
    for bound in plan.spec.sliders.values():
        side = {bound.side.preposition: bound.value}
        yield call("study.set_threshold", bound.variable, **side, inclusive=bound.is_inclusive)
    for rule in state.rules:
        text = rule.text + f" [{rule.role}]" * (rule.role != Role.FLAG) + f" # {rule.note}" * bool(rule.note)
        add = call("study.add_rule", text, weight=rule.weight, required=rule.required)
        if rule.key in plan.faults:
            yield f"# No longer fits the table: {text!r}"
        else:
            yield add if rule.enabled else call("study.update_rule", add, enabled=False)
    yield call("study.set_options", **study_options(state, plan.workspace.columns))
    yield from _items_as_code(plan)


def _items_as_code(plan: Plan) -> Iterator[str]:
    rebuilt = replace(plan.state, items=())
    for item in plan.state.items:
        try:
            rebuilt = same_item(item, replace(plan, state=rebuilt)).apply(rebuilt)
        except UfaError:
            yield f"# No longer fits the study: {item.text!r}"
        else:
            name, arguments = ("reject_item", {}) if item.rejected else ("add_item", {"points": item.points})
            yield call(f"study.{name}", item.text, **arguments)


def _classes(outcome: Outcome) -> dict[str, Any]:
    return {"positive": outcome.positive} if outcome.cut is None else {"cut": outcome.cut_argument}
