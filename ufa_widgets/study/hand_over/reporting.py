"""What a study gives to its report and its card."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress

import numpy as np

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.errors import ConflictError, TableError
from ufa_widgets.evaluation.measures.calibration import calibration
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.evaluation.measures.incidence import curves_by_tier
from ufa_widgets.evaluation.measures.ranking import auroc
from ufa_widgets.evaluation.measures.subgroups import clear_differences, reach, subgroups
from ufa_widgets.evaluation.resampling.held_out import HeldOut
from ufa_widgets.evaluation.resampling.stability import Stability, stability
from ufa_widgets.flags.survey import survey
from ufa_widgets.learning.parallel import Tick, unseen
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
    Subgroups,
    ThresholdRow,
)
from ufa_widgets.rules.conditions import Role, Side
from ufa_widgets.study.edits.carried import SettingReason
from ufa_widgets.study.hand_over.findings import Findings, about_differences
from ufa_widgets.study.log.journal import Journal
from ufa_widgets.study.log.reasons import reasons_at, reasons_for, threshold_kind
from ufa_widgets.study.log.timeline import Step, Timeline
from ufa_widgets.study.new_data.cohorts import CohortRows
from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.source import now
from ufa_widgets.study.state import Cohort
from ufa_widgets.study.views.contest import Contest
from ufa_widgets.study.views.differences import groups_in
from ufa_widgets.study.views.digest import earlier_test, revealed_figures
from ufa_widgets.study.views.open_rows import cohort_called, name_of, open_rows, rows_named
from ufa_widgets.study.views.variables import NumberProfile
from ufa_widgets.tables.columns.column import CATEGORY, DATE
from ufa_widgets.tables.rows.outcome import UNKNOWN
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.splits import PART_NAMES

_MOST_ROWS_TO_REFIT = 100_000
_FOLDED = "Cross-validation"
_MOST_DESCRIBED, _MOST_SUBGROUPED = 20, 5
_ABOUT_PEOPLE = re.compile(r"(?i)(^|[\W_])(age|sex|gender|race|ethnicity|site|centre|center|region)($|[\W_])")
_EARLIER_TEST = "Test, of the earlier model"
_ORIGINS = {
    "yours": "Written by the expert",
    "completed": "Begun by the expert",
    "learned": "Learned from the data",
}


def card_of(journal: Journal, result: Result, checkpoint: Checkpoint = carry_on) -> Card:
    findings = Findings.of(journal, result, None, checkpoint)
    others = [cohort for cohort, check in findings.checks.items() if check and not check.repeated]
    figures = _figures(findings, others)
    del figures["Training"]
    return Card(
        result.deployable,
        journal.title,
        result.plan.state.wording,
        figures,
        next((found for title, found in figures.items() if not title.startswith(_EARLIER_TEST)), None),
        findings.about_figures,
        findings.cautions,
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
    plan, timeline, findings = result.plan, journal.timeline, Findings.of(journal, result, n_jobs, checkpoint)
    names, refits = _names_of_rows(findings), None
    judged = {title: rows_named(journal, result, name) for title, name in names.items()}
    with suppress(TableError):  # too few cases to redraw
        if len(plan.training) <= _MOST_ROWS_TO_REFIT:
            refits = stability(result.fit, resamples, n_jobs, checkpoint, tick)
    evidence = _evidence_part(findings, names, judged, refits)
    return Report(
        model=result.deployable,
        columns=plan.workspace.columns,
        words=plan.state.wording,
        facts=list(_facts(result, refits)),
        cautions=list(dict.fromkeys([*findings.cautions, *_about_subgroups(findings, evidence)])),
        for_the_record=list(findings.for_the_record),
        support=result.support,
        about_figures=findings.about_figures,
        is_constant=result.fit.is_constant,
        is_adopted=result.fit.is_adopted,
        options=result.fit.spec.options,
        has_grid=plan.state.grid,
        data=_data_part(findings, names, judged),
        expert=ExpertPart(
            result.similarity if result.fit.written else None,
            list(_contributions(timeline, result)),
            list(_thresholds(timeline, result)),
            timeline.authors,
        ),
        evidence=evidence,
        reveals=[
            *(
                PastModel(Event(0, seen.author, seen.time, "On earlier data"), list(seen.rules), seen.figures)
                for seen in timeline.earlier_reveals
            ),
            *(_revealed(journal, step, result) for step in timeline.reveals),
        ],
        glimpses=[Event(s.number, s.author, s.time, s.summary) for s in timeline.glimpses],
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


def _names_of_rows(findings: Findings) -> dict[str, str]:
    """The sets of rows whose outcomes may be shown for this model: by its title, each one's name."""
    journal, result, names = findings.journal, findings.result, {"Training": "training"}
    if result.validation.rows:
        names[_FOLDED if result.held_out().folds else "Validation"] = "validation"
    if revealed_figures(journal.timeline, result):
        names["Test"] = "test"
    cohorts = (cohort for cohort, check in findings.checks.items() if check and check.figures)
    return names | {f"Cohort {cohort.name}": name_of(cohort) for cohort in cohorts}


def _figures(findings: Findings, cohorts: Container[Cohort]) -> dict[str, Figures]:
    timeline, result = findings.journal.timeline, findings.result
    figures = {
        "Training": result.training,
        _FOLDED if result.held_out().folds else "Validation": result.validation,
        "Test": revealed_figures(timeline, result),
        **{
            f"Cohort {c.name}": check.figures
            for c, check in findings.checks.items()
            if check and c in cohorts
        },
        _EARLIER_TEST + _if_another(timeline, timeline.reveals[-1:]): earlier_test(timeline),
    }
    return {title: found for title, found in figures.items() if found and found.rows}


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
    for column in plan.state.columns:
        if said := _said(reasons_for(timeline, "column", column.name)):
            yield Contribution("Left out" if column.left_out else "Column", column.name, "", said)
    for text in plan.state.pending:
        what, _, misfit = text.partition(": ")
        yield Contribution("Not carried over", what, "from the earlier study", [misfit])


def _said(reasons: list[SettingReason]) -> list[str]:
    return [f"{reason.author}: “{reason.text}”" for reason in reasons]


def _thresholds(timeline: Timeline, result: Result) -> Iterator[ThresholdRow]:
    plan = result.plan
    for name in dict.fromkeys([*result.rules.variables, *(name for name, _ in plan.spec.sliders)]):
        if name in survey(plan.training).place:
            profile, title = NumberProfile(plan.training, name), plan.workspace.columns[name].title
            for bound in filter(None, (plan.slider(name, side) for side in Side)):
                tail, is_set = profile.tail(bound), (name, bound.side) in plan.spec.sliders
                said = _said(reasons_for(timeline, threshold_kind(bound.side), name))
                yield ThresholdRow(title, bound, is_set, tail.share, profile.baseline, said)


def _if_another(timeline: Timeline, steps: list[Step]) -> str:
    """Figures of another outcome or horizon must name it."""
    return "".join(f", for {s.state.outcome}" for s in steps if s.state.outcome != timeline.state.outcome)


def _stored(timeline: Timeline, step: Step, part: str, name: str) -> PastModel:
    kept, event = (
        timeline.remembered_at[step.number],
        Event(step.number, step.author, step.time, name + _if_another(timeline, [step])),
    )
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


def _data_part(findings: Findings, sets: Mapping[str, str], judged: Mapping[str, HeldOut]) -> DataPart:
    journal, result = findings.journal, findings.result
    plan, source, follows = result.plan, journal.source, journal.timeline.follows
    workspace, forbidden = plan.workspace, plan.spec.options.forbidden
    left_out: dict[str, list[str]] = {}
    for name, column in workspace.columns.items():
        if reason := column.left_out or "switched off" * (name in forbidden):
            left_out.setdefault(reason, []).append(name)
    names = dict.fromkeys(
        [*result.deployable.columns, *list(survey(plan.training).strengths)[:_MOST_DESCRIBED]]
    )
    labels = workspace.labels_in(source.frame)
    described = {title: one.rows.everyone for title, one in judged.items() if title != _FOLDED}
    # A column that is coded another way would be described as missing.
    unmatched = {
        title: {found.name for found in CohortRows.of(journal, workspace, cohort).mismatches(names)}
        for title in described
        if (cohort := cohort_called(result, sets[title]))
    }
    return DataPart(
        title=journal.title,
        story=source.about.story,
        columns=len(source.columns),
        rows=dict(zip(PART_NAMES, np.bincount(source.parts, minlength=3).tolist(), strict=True)),
        without_outcome=int((labels == UNKNOWN).sum()),
        without_weight=int(((labels != UNKNOWN) & ~source.counting.counted(labels)).sum()),
        split=source.plan.in_words,
        uses_all_rows=plan.state.all_rows,
        groups=source.roles.groups,
        weight=source.roles.weight,
        weight_kind=source.roles.weight_kind,
        fingerprint=source.fingerprint,
        history=follows.changes if follows else (),
        notices=source.about.notices,
        variables=len(workspace.columns) - sum(map(len, left_out.values())),
        left_out=left_out,
        changed_columns=[column for column in plan.state.columns if column.formula or column.missing],
        sets={title: rows.count() for title, rows in described.items()},
        descriptions=list(cohort_table(described, list(names), unmatched)),
    )


def _evidence_part(
    findings: Findings, names: Mapping[str, str], every: Mapping[str, HeldOut], refits: Stability | None
) -> EvidencePart:
    journal, result = findings.journal, findings.result
    workspace, noun = result.plan.workspace, result.plan.state.wording.rows
    judged = {title: one for title, one in every.items() if one.rows.rarer_class}
    graded = judged if result.deployable.is_graded else {}
    held_out = [one for title, one in judged.items() if names[title] in ("validation", "test")]
    grouped = Sample.joined([one.rows for one in held_out or [judged["Training"]]])
    flagged = np.concatenate([one.prediction.answers for one in held_out or [judged["Training"]]])
    groups, places = [], open_rows(journal, result)
    for name in _worth_subgroups(result):
        found, column = subgroups(grouped, flagged, name), workspace.columns[name]
        where = f"the {'held-out' if held_out else 'training'} {noun}"
        groups.append(
            Subgroups(name, column.title, where, found, clear_differences(found, column.label or name))
        )
    for name, on in findings.differences:
        seen = Subgroups(
            name, workspace.columns[name].title, places.get(on, on), *groups_in(journal, result, name, on)
        )
        groups += [seen] * all((one.name, one.groups) != (name, seen.groups) for one in groups)
    contests = {title: Contest.on(journal, result, names[title]) for title in judged if title != "Training"}
    return EvidencePart(
        figures=_figures(findings, findings.checks),
        auroc={title: auroc(one.rows, one.risks) for title, one in graded.items()},
        calibration={title: calibration(one.rows, one.risks) for title, one in graded.items()},
        stability=refits,
        cohorts={cohort.name: check for cohort, check in findings.checks.items()},
        sites=findings.sites,
        curves={
            title: curves_by_tier(one.rows, one.prediction.everyone.answers, result.deployable.decision)
            for title, one in judged.items()
            if one.rows.times is not None and (title != "Training" or len(judged) == 1)
        },
        contests=contests,
        subgroups=groups,
    )


def _about_subgroups(findings: Findings, evidence: EvidencePart) -> Iterator[str]:
    """Those that the report itself has found."""
    seen = {name for (name, _), sentences in findings.differences.items() if sentences}
    for one in evidence.subgroups:
        if one.name not in seen:
            yield from about_differences(one.where, one.findings)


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
