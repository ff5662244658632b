"""The work of `fit` and `predict`. Neither imports scikit-learn, which takes longer than a small fit."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from ufa_widgets.errors import StorageError
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.files import refuse_to_replace_a_study
from ufa_widgets.learning.options import Options
from ufa_widgets.learning.points.cautions import cautions
from ufa_widgets.learning.points.fitting import ScoreSize, deployable_score, fit_points, spec_of
from ufa_widgets.learning.rule_sets.cautions import warn_of_shortfalls
from ufa_widgets.learning.rule_sets.fitting import Solution, fit
from ufa_widgets.learning.rule_sets.to_model import deployable, model_of
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.models.exports.spreadsheet import predictions_csv
from ufa_widgets.models.model import Model
from ufa_widgets.models.model_file import read_model, write_model
from ufa_widgets.models.points_model import PointsModel
from ufa_widgets.rules.conditions import Role
from ufa_widgets.rules.parser import parse_lines
from ufa_widgets.rules.similarity import rule_similarity
from ufa_widgets.study.source import weights_in
from ufa_widgets.tables.reading import read_table
from ufa_widgets.tables.rows.leaks import warn_of_leaks
from ufa_widgets.tables.rows.outcome import Cut, Outcome, known_rows
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table
from ufa_widgets.templating import percent

from .console import warn
from .inputs import announce_guesses, column_named, outcome_of, read_rules


def fit_file(
    file: Path,
    reading: Mapping[str, Any],
    options: Options,
    *,
    target: str,
    positive: str | None,
    cut: Cut | None,
    rules: Path | None,
    out: Path | None,
    weight: str | None = None,
    score: ScoreSize | None = None,
) -> str:
    """Fit on every row, as the estimators do, and describe the model. `score` asks for a points score."""
    if out is not None:
        check_destination(out, [file, *filter(None, [rules])], "--out")
    text = "" if rules is None else read_rules(rules)
    frame = read_table(file, **reading)
    outcome = outcome_of(frame, target, positive, cut)
    labels = outcome.encode(frame[outcome.name])
    known = known_rows(outcome, labels)
    weights, variables = None, frame.drop(columns=outcome.name)
    if weight is not None:
        weights = weights_in(frame, weight := column_named(frame, weight), outcome)
        known, variables = known[weights[known] > 0], variables.drop(columns=weight)
        weights = weights[known]
        outcome_of(frame.iloc[known], outcome.name, positive, cut)  # raises if one class has no weight
    table = Table.infer(variables.iloc[known])
    training = Sample(table, labels[known] == 1, outcome, weights)
    model, summary = (
        _fit_rules(training, text, options) if score is None else _fit_score(training, text, options, score)
    )
    if out is not None:
        write_model(model, out)
    announce_guesses(outcome, target, positive)
    return "\n".join([*summary, *_left_out(table)])


def _fit_rules(training: Sample, text: str, options: Options) -> tuple[Model, Iterator[str]]:
    spec = FitSpec(tuple(parse_lines(text, training.table)), options)
    solution = fit(training, spec)
    warn_of_shortfalls(solution)
    return deployable(solution, spec, list(training.table.columns)), _summary(solution, training.outcome)


def _fit_score(training: Sample, text: str, options: Options, size: ScoreSize) -> tuple[Model, Iterator[str]]:
    spec = spec_of(text, training.table, FitSpec(options=options), size)
    model = deployable_score(fit_points(training, spec), training, spec, list(training.table.columns))
    warn_of_leaks(training.table, training.positive, ignored=options.forbidden)
    for caution in cautions(model, training, spec):
        warn(caution)
    return model, _score_summary(model, training, options)


def predict_file(
    model_file: Path,
    file: Path,
    reading: Mapping[str, Any],
    keep: Sequence[str] | Literal["all"],
    renamed: Mapping[str, str],
) -> str:
    csv, notices = predictions_csv(read_model(model_file), file, reading, keep, renamed)
    for notice in notices:
        warn(notice)
    return csv


def check_destination(out: Path, inputs: list[Path], flag: str) -> None:
    """Before the fit, which may be long."""
    refuse_to_replace_a_study(out)
    if out.is_dir() or not out.absolute().parent.is_dir():
        raise StorageError(f"Cannot write {out}. Give {flag} a file name in a folder that exists.")
    if out.exists() and any(path.exists() and out.samefile(path) for path in inputs):
        raise StorageError(f"{out} is an input and was not changed. Give {flag} another name.")


def _summary(solution: Solution, outcome: Outcome) -> Iterator[str]:
    formulation, assessment, rules = solution.formulation, solution.assessment, solution.rules
    objective = assessment.objective
    if len(rules):
        yield f"Predict {outcome.statement(formulation.describes_positive)} when any of these holds:"
        yield from (f"  {rule}  # {origin}" for rule, origin in zip(rules, assessment.origins, strict=True))
    else:
        yield f"No rules: predict {outcome.statement(not formulation.describes_positive)} for every row."
    yield from _performance(model_of(solution), formulation.sample, formulation.options)
    hit_cost = "" if objective.false_hit_cost == 1 else f" x {_amount(objective.false_hit_cost)}"
    conditions = f" + {_amount(objective.condition_penalty)} for conditions"
    yield (
        f"Objective: {_amount(objective.total)} = {_amount(objective.missed)} missed x "
        f"{_amount(objective.miss_cost)} + {_amount(objective.false_hits)} false hits{hit_cost} "
        f"+ {_amount(objective.rule_penalty)} for dropped lines "
        f"+ {_amount(objective.distance_penalty)} for distance from templates"
        + conditions
        * (formulation.options.style == "plain")
    )
    proof = "proven optimal" if solution.proven_optimal else "the best found, not proven optimal"
    yield f"Conditions: {rules.complexity} of a budget of {formulation.options.budget}; {proof}"
    if len(formulation.expert_rules):
        similarity = rule_similarity(formulation.expert_rules, rules, formulation.table)
        kept = [
            k for k, line in zip(assessment.kept, formulation.lines, strict=True) if line.role == Role.FLAG
        ]
        yield (
            f"Similarity to your rules: {similarity.score:.2f}; retained: {similarity.retained:.2f}; "
            f"kept {sum(kept)} of {len(kept)} lines"
        )
        lines = zip(solution.spec.lines, assessment.kept, strict=True)
        yield from (f"Dropped: {line}" for line, kept in lines if not kept)


def _score_summary(model: PointsModel, training: Sample, options: Options) -> Iterator[str]:
    assert model.record is not None
    yield f"Predict {model.outcome} when the points add up to {model.cutoff} or more:"
    for item, points, origin in zip(model.rules, model.points, model.record.origins, strict=True):
        yield f"  {points:+d}  {item}  # {origin}"
    yield "Risk by total: " + ", ".join(f"{total}: {percent(model.risk_of(total))}" for total in model.totals)
    yield from _performance(model, training, options)


def _performance(model: Model, training: Sample, options: Options) -> Iterator[str]:
    if len(model.exemptions):
        yield "Never flag a row when any of these holds:"
        yield from (f"  {rule}" for rule in model.exemptions)
    figures = Figures.of(training, model.flagged(training.table))
    yield (
        f"On {figures.rows} training rows: catches {figures.caught} of {figures.caught + figures.missed} "
        f"with {model.outcome}; false alarms: {figures.false_alarms}"
    )
    if totals := figures.weighted:
        yield (
            f"By weight: catches {_amount(totals.caught)} of {_amount(totals.caught + totals.missed)}; "
            f"false alarms: {_amount(totals.false_alarms)}"
        )
    if options.goals:
        shares = (figures.sensitivity.value, figures.specificity.value, figures.flagged.value)
        yield "Sensitivity {:.1%}, specificity {:.1%}, flagged {:.1%}. New rows often do worse.".format(
            *shares
        )


def _left_out(table: Table) -> Iterator[str]:
    if left_out := [f"{c.name} ({c.left_out})" for c in table.columns.values() if c.left_out]:
        more = f" and {len(left_out) - 30} more" if len(left_out) > 30 else ""
        yield f"Columns left out: {', '.join(left_out[:30])}{more}"


def _amount(value: float) -> str:
    return f"{value:.2f}".rstrip("0").removesuffix(".")
