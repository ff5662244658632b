"""What a study gives to its report and its card."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.errors import ConflictError, TableError
from ufa_widgets.evaluation.cohorts.check import Check
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.evaluation.measures.ranking import auroc, calibration
from ufa_widgets.evaluation.measures.subgroups import clear_differences, reach, subgroups
from ufa_widgets.evaluation.resampling.held_out import CROSS_VALIDATION, HeldOut
from ufa_widgets.evaluation.resampling.stability import Stability, stability
from ufa_widgets.flags.survey import survey
from ufa_widgets.learning.parallel import Tick, unseen
from ufa_widgets.messages import Message
from ufa_widgets.reports.card import Card
from ufa_widgets.reports.cohort_table import cohort_table
from ufa_widgets.reports.report import (
    Contribution,
    DataPart,
    Event,
    EvidencePart,
    ExpertPart,
    PastModel,
    Report,
    ThresholdRow,
)
from ufa_widgets.rules.conditions import Role, Side
from ufa_widgets.study.edits.carried import SettingReason
from ufa_widgets.study.log.journal import Journal
from ufa_widgets.study.log.reasons import reasons_at, reasons_for
from ufa_widgets.study.log.timeline import Step, Timeline
from ufa_widgets.study.new_data.cohorts import checked_on, cohort_sample, stored_frame
from ufa_widgets.study.solving.result import CHOSEN, Result
from ufa_widgets.study.source import now
from ufa_widgets.study.views.contest import Contest, has_looked
from ufa_widgets.study.views.digest import about_test, earlier_test, goals_borne_out, revealed_figures
from ufa_widgets.study.views.variables import NumberProfile
from ufa_widgets.tables.columns.column import CATEGORY, DATE
from ufa_widgets.tables.rows.outcome import UNKNOWN
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.splits import PART_NAMES

_MOST_ROWS_TO_REFIT = 100_000
_FOLDED = "Cross-validation"
_MOST_DESCRIBED, _MOST_SUBGROUPED = 20, 5
_ABOUT_PEOPLE = re.compile(r"(?i)(^|[\W_])(age|sex|gender|race|ethnicity|site|centre|center|region)($|[\W_])")
_ORIGINS = {
    "yours": "Written by the expert",
    "completed": "Begun by the expert",
    "learned": "Learned from the data",
}


def card_of(journal: Journal, result: Result) -> Card:
    checks = {name: None if c and c.repeated else c for name, c in _checks(journal, result).items()}
    samples = _samples(journal, result, checks)
    figures = {
        name: found for name, found in _figures(journal, result, samples).items() if name != "Training"
    }
    return Card(
        result.deployable,
        journal.title,
        result.plan.state.wording,
        figures,
        _about_figures(journal, result, checks),
        result.cautions,
        now(),
    )


def report_of(
    journal: Journal,
    result: Result,
    resamples: int,
    n_jobs: int | None = None,
    checkpoint: Checkpoint = carry_on,
    tick: Tick = unseen,
) -> Report:
    plan, timeline, checks = result.plan, journal.timeline, _checks(journal, result)
    result.held_out(checkpoint)
    samples, refits = _samples(journal, result, checks), None
    with suppress(TableError):  # too few cases to redraw
        if len(plan.training) <= _MOST_ROWS_TO_REFIT:
            refits = stability(result.fit, resamples, n_jobs, checkpoint, tick)
    return Report(
        model=result.deployable,
        columns=plan.workspace.columns,
        words=plan.state.wording,
        facts=list(_facts(result, refits)),
        cautions=result.cautions,
        support=result.support,
        about_figures=_about_figures(journal, result, checks),
        is_constant=result.fit.is_constant,
        is_adopted=result.fit.is_adopted,
        options=result.fit.spec.options,
        has_grid=plan.state.grid,
        data=_data_part(journal, result, samples),
        expert=ExpertPart(
            result.similarity if result.fit.written else None,
            list(_contributions(timeline, result)),
            list(_thresholds(result)),
            timeline.authors,
        ),
        evidence=_evidence_part(journal, result, samples, checks, refits),
        reveals=[
            *(
                PastModel(Event(0, seen.author, seen.time, "On earlier data"), list(seen.rules), seen.figures)
                for seen in timeline.earlier_reveals
            ),
            *(_revealed(journal, step, result) for step in timeline.reveals),
        ],
        looks=[
            _stored(timeline, timeline.steps[step], "cohort", look.cohort) for step, look in timeline.looks
        ],
        exports=[
            PastModel(
                Event(
                    entry.details["memory"]["step"], entry.author, entry.time, f"As {entry.details['form']}"
                ),
                list(map(str, kept.model.rules)),
                kept.figures["validation"],
            )
            for entry, kept in timeline.exports
            if entry.details["form"] != "report"
        ],
        log=[
            Event(step.number, step.author, step.time, step.summary, reasons_at(timeline, step))
            for step in timeline.steps
        ],
        written=now(),
    )


def _checks(journal: Journal, result: Result) -> dict[str, Check | None]:
    """Writing a report is no way to look at a cohort off the record."""
    model, workspace = result.deployable, result.plan.workspace
    return {
        cohort.name: checked_on(model, workspace, stored_frame(journal, cohort))
        if has_looked(journal.timeline, model, cohort)
        else None
        for cohort in result.plan.state.cohorts
    }


def _samples(journal: Journal, result: Result, checks: Mapping[str, Check | None]) -> dict[str, Sample]:
    """The sets of rows whose outcomes may be shown for this model."""
    workspace = result.plan.workspace
    samples = {"Training": workspace.training, "Validation": workspace.validation}
    if revealed_figures(journal.timeline, result):
        samples["Test"] = workspace.test_rows()
    for cohort in result.plan.state.cohorts:
        if (check := checks[cohort.name]) and check.figures:
            samples[f"Cohort {cohort.name}"] = cohort_sample(workspace, stored_frame(journal, cohort))
    return {name: rows for name, rows in samples.items() if len(rows)}


def _figures(journal: Journal, result: Result, samples: Mapping[str, Sample]) -> dict[str, Figures]:
    figures = {"Training": result.training} | (
        {_FOLDED: result.validation} if result.held_out().folds else {}
    )
    figures |= {name: result.figures_on(rows) for name, rows in samples.items() if name != "Training"}
    if test := revealed_figures(journal.timeline, result):
        figures["Test"] = test
    if earlier := earlier_test(journal.timeline):
        figures["Test, of the earlier model"] = earlier
    return figures


def _about_figures(journal: Journal, result: Result, checks: Mapping[str, Check | None]) -> list[str]:
    timeline, state = journal.timeline, result.plan.state
    cohorts = {name: check.figures for name, check in checks.items() if check and check.figures}
    unseen = [*filter(None, [revealed_figures(timeline, result)]), *cohorts.values()]
    said = [*goals_borne_out(result, unseen), *about_test(timeline, result)]
    for name, figures in cohorts.items():
        said += state.options.goals.about_missed(figures, f"in the cohort {name}")
    if result.held_out().folds:
        said.append(CHOSEN if result.fit.is_adopted else CROSS_VALIDATION)
    if earlier_test(timeline):
        columns, tested = journal.source.columns, replace(timeline.reveals[-1].state, all_rows=True)
        is_same = tested.problem(columns, tested.form) == state.problem(columns, result.form)
        edited = "" if is_same else " It has been edited since, so that test says little of this one."
        said.append(
            Message("all_rows", "After its test, the model was learned again from all the {rows}." + edited)
        )
    return said


def _facts(result: Result, refits: Stability | None) -> Iterator[str]:
    words, reaches = result.plan.state.wording, reach(result.deployable, result.plan.training)
    recurs = dict(refits.rules.iloc[:, :2].to_numpy()) if refits else {}
    for item, origin in zip(reaches, result.origins, strict=True):
        share = recurs.get(str(item.rule)) if origin != "yours" else None
        held, right = words.count(item.covered.total, "training"), item.covered.count
        came_back = "" if share is None else f" It came back in {share:.0%} of refits."
        yield f"{_ORIGINS[origin]}. It holds for {held}, and is right for {right:,}.{came_back}"


def _contributions(timeline: Timeline, result: Result) -> Iterator[Contribution]:
    plan = result.plan
    for rule in plan.state.rules:
        remarks = [rule.note, plan.faults.get(rule.key, ""), *_said(reasons_for(timeline, "rule", rule.key))]
        status = "Set aside" if rule.key in plan.faults else "Switched off" if not rule.enabled else ""
        status = status or {Role.REJECTED: "Rejected", Role.EXEMPT: "Exempt"}.get(rule.role, "")
        if not status and "rules" in result.fit.follows:
            dropped = [index for index in result.dropped if plan.owners[index] == rule.key]
            remarks += [result.explain(index, remedies=False).explanation for index in dropped]
            status = "Dropped" if dropped else "Required" if rule.required else "Kept"
        credit = f"by {rule.author}" + f", changed by {rule.editor}" * (rule.editor not in ("", rule.author))
        yield Contribution(
            status or "For the rule set only",
            rule.text,
            credit,
            list(map(plan.state.wording.reads, filter(None, remarks))),
        )
    for item in result.items:
        said = _said(reasons_for(timeline, "item", item.text))
        yield Contribution("Rejected item" if item.rejected else "Item", item.text, f"by {item.author}", said)
    for text in plan.state.pending:
        what, _, misfit = text.partition(": ")
        yield Contribution("Not carried over", what, "from the earlier study", [misfit])


def _said(reasons: list[SettingReason]) -> list[str]:
    return [f"{reason.author}: “{reason.text}”" for reason in reasons]


def _thresholds(result: Result) -> Iterator[ThresholdRow]:
    plan = result.plan
    for name in dict.fromkeys([*result.rules.variables, *(name for name, _ in plan.spec.sliders)]):
        if name in survey(plan.training).place:
            profile, title = NumberProfile(plan.training, name), plan.workspace.columns[name].title
            for bound in filter(None, (plan.slider(name, side) for side in Side)):
                tail, is_set = profile.tail(bound), (name, bound.side) in plan.spec.sliders
                yield ThresholdRow(title, bound, is_set, tail.share, profile.baseline)


def _stored(timeline: Timeline, step: Step, part: str, name: str) -> PastModel:
    kept, event = timeline.remembered_at[step.number], Event(step.number, step.author, step.time, name)
    return PastModel(event, list(map(str, kept.model.rules)), kept.figures.get(part))


def _revealed(journal: Journal, step: Step, current: Result) -> PastModel:
    name = f"Step {step.number}"
    if step.number in journal.timeline.remembered_at:
        return _stored(journal.timeline, step, "test", name)
    event = Event(step.number, step.author, step.time, name)
    try:
        result = current if step.state == current.plan.state else journal.solve(step.state)
    except ConflictError:
        return PastModel(event, [], None, recomputed=True)
    figures = result.figures_on(result.plan.workspace.test_rows())
    return PastModel(event, list(map(str, result.rules)), figures, recomputed=True)


def _data_part(journal: Journal, result: Result, samples: Mapping[str, Sample]) -> DataPart:
    plan, source, follows = result.plan, journal.source, journal.timeline.follows
    workspace, forbidden = plan.workspace, plan.spec.options.forbidden
    left_out: dict[str, list[str]] = {}
    for name, column in workspace.columns.items():
        if reason := column.left_out or "switched off" * (name in forbidden):
            left_out.setdefault(reason, []).append(name)
    names = dict.fromkeys(
        [*result.deployable.columns, *list(survey(plan.training).strengths)[:_MOST_DESCRIBED]]
    )
    known = workspace.labels_in(source.frame) != UNKNOWN
    return DataPart(
        title=journal.title,
        story=source.about.story,
        columns=len(source.columns),
        rows=dict(zip(PART_NAMES, np.bincount(source.parts, minlength=3).tolist(), strict=True)),
        without_outcome=int((~known).sum()),
        without_weight=0 if source.weights is None else int((known & (source.weights == 0)).sum()),
        split=source.plan.in_words,
        uses_all_rows=plan.state.all_rows,
        by_group=source.plan.method == "group",
        weight=source.weight,
        fingerprint=source.fingerprint,
        history=follows.changes if follows else (),
        notices=source.about.notices,
        variables=len(workspace.columns) - sum(map(len, left_out.values())),
        left_out=left_out,
        changed_columns=[column for column in plan.state.columns if column.formula or column.missing],
        sets={name: len(rows) for name, rows in samples.items()},
        descriptions=list(cohort_table({name: rows.table for name, rows in samples.items()}, list(names))),
    )


def _evidence_part(
    journal: Journal,
    result: Result,
    samples: Mapping[str, Sample],
    checks: Mapping[str, Check | None],
    refits: Stability | None,
) -> EvidencePart:
    model, workspace = result.deployable, result.plan.workspace
    figures = _figures(journal, result, samples)
    judged = {name: HeldOut.by(model, rows) for name, rows in samples.items()}
    if result.held_out().folds:
        judged = {"Training": judged["Training"], _FOLDED: result.held_out()} | judged
    judged = {name: one for name, one in judged.items() if one.rows.rarer_class}
    graded = judged if model.ranking(workspace.training.table) is not None else {}
    held_out = [one for name, one in judged.items() if name in ("Validation", _FOLDED, "Test")]
    grouped = Sample.joined([one.rows for one in held_out or [judged["Training"]]])
    flagged = np.concatenate([one.prediction.positive for one in held_out or [judged["Training"]]])
    groups: list[tuple[str, list[tuple[str, Figures]], list[str]]] = []
    for name in _worth_subgroups(result):
        found, column = subgroups(grouped, flagged, name), workspace.columns[name]
        groups.append((column.title, found, clear_differences(found, column.label or name)))
    return EvidencePart(
        figures=figures,
        auroc={name: auroc(one.rows, one.risks) for name, one in graded.items()},
        calibration={name: calibration(one.rows, one.risks) for name, one in graded.items()},
        stability=refits,
        cohorts=checks,
        contests={name: Contest.of(result, one) for name, one in judged.items() if name != "Training"},
        subgroups_of=f"{'held-out' if held_out else 'training'} {result.plan.state.wording.rows}",
        subgroups=groups,
    )


def _worth_subgroups(result: Result) -> list[str]:
    """Columns that are switched off or describe people; then the categories that the pair has used."""
    plan = result.plan
    columns = {
        name: column
        for name, column in plan.workspace.columns.items()
        if column.stored != DATE and not plan.workspace.source.columns.get(name, column).left_out
    }
    sensitive = [
        name
        for name, column in columns.items()
        if name in plan.spec.options.forbidden or (_ABOUT_PEOPLE.search(name) and not column.left_out)
    ]
    limited = (name for line in plan.spec.lines if line.role != Role.FLAG for name in line.variables)
    used = [n for n in (*limited, *result.rules.variables) if n in columns and columns[n].kind == CATEGORY]
    return list(dict.fromkeys([*sensitive, *used]))[:_MOST_SUBGROUPED]
