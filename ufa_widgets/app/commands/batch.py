"""The work of `fit` and `predict`. Neither imports scikit-learn, which takes longer than a small fit."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from ufa_widgets.app.commands.inputs import roles_meant, timing_meant
from ufa_widgets.errors import StorageError
from ufa_widgets.evaluation.cohorts.decline import with_held_out
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.evaluation.measures.support import about_support
from ufa_widgets.evaluation.resampling.held_out import HeldOut
from ufa_widgets.files import refuse_to_replace_a_study
from ufa_widgets.learning.fit import Fit
from ufa_widgets.learning.forms import FORMS
from ufa_widgets.learning.options import Options
from ufa_widgets.models.exports.spreadsheet import predictions_csv
from ufa_widgets.models.model_file import read_model, write_model
from ufa_widgets.study.source import Roles
from ufa_widgets.tables.reading import read_table
from ufa_widgets.tables.rows.counting import SAMPLING
from ufa_widgets.tables.rows.outcome import Cut, warn_of_guess
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

from .console import warn
from .inputs import outcome_of, read_rules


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
    timing: Mapping[str, Any],
    form: str = "rules",
    held_out: bool = True,
    **roles: str | None,
) -> str:
    """Fit on every row, as the estimators do, and describe the model."""
    if out is not None:
        check_destination(out, [file, *filter(None, [rules])], "--out")
    text = "" if rules is None else read_rules(rules)
    frame = read_table(file, **reading)
    outcome = outcome_of(frame, target, positive, cut, timing)
    meant, variables = roles_meant(frame, **roles), frame.drop(columns=outcome.name)
    weight, kind = meant.get("weight"), meant.get("weight_kind", SAMPLING)
    counting = Roles.of(frame, outcome, weight, kind, meant.get("groups"), None).counting(frame)
    asked = timing_meant(frame, **timing) | outcome.arguments
    training = Sample.to_learn_from(variables, frame[outcome.name], counting, hides_weight=True, **asked)
    fit = FORMS[form].learn(training, FORMS[form].spec_of(text, training.table, options))
    warn_of_guess(outcome, positive)  # after the fit, so that a failure is the only line
    for caution in fit.cautions:
        warn(caution)
    held = HeldOut.of(fit, fit.asked, training.take(np.arange(0))) if held_out else None
    if out is not None:
        model = fit.deployable(list(training.table.columns))
        write_model(model if held is None else with_held_out(model, held.figures, by_folds=True), out)
    return "\n".join(
        [
            about_support(training),
            *fit.in_lines(),
            *_performance(fit),
            *(() if held is None else _expected(held, fit)),
            *fit.about_search(),
            *_left_out(training.table),
        ]
    )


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


def _performance(fit: Fit) -> Iterator[str]:
    model, training, options = fit.model, fit.training, fit.spec.options
    figures = Figures.of(training, model.flagged(training.table))
    yield (
        f"On {figures.rows} training rows: catches {figures.caught} of {figures.caught + figures.missed} "
        f"with {model.outcome}; false alarms: {figures.false_alarms}"
    )
    if figures.censored:
        yield f"{figures.censored:,} more were censored before then. Shares and risks allow for them."
    if figures.is_by_weight and (totals := figures.weighted):
        yield (
            f"By weight: catches {_amount(totals.caught)} of {_amount(totals.caught + totals.missed)}; "
            f"false alarms: {_amount(totals.false_alarms)}"
        )
    if amounts := figures.amounts:
        yield f"By {figures.weight_name}: catches {_amount(amounts[0])} of {_amount(sum(amounts))}"
    if options.goals:
        shares = (figures.sensitivity.value, figures.specificity.value, figures.flagged.value)
        by = " by amount" * bool(amounts)
        yield f"Sensitivity{by} " + "{:.1%}, specificity {:.1%}, alert rate {:.1%} on those rows.".format(
            *shares
        )


def _expected(held: HeldOut, fit: Fit) -> Iterator[str]:
    figures = held.figures
    if not figures.rows:
        yield "There are no held-out figures: some folds lack a class, or cannot meet the constraints."
        return
    yield (
        f"Expect on new rows, by cross-validation: sensitivity {figures.sensitivity}, "
        f"specificity {figures.specificity}, PPV {figures.ppv}."
    )
    if fit.model.decision.is_named:
        yield from (f"  {tier}" for tier in figures.about_tiers(fit.model.decision))
    yield from fit.spec.options.all_goals.about_missed(figures, held.where)


def _left_out(table: Table) -> Iterator[str]:
    if left_out := [f"{c.name} ({c.left_out})" for c in table.columns.values() if c.left_out]:
        more = f" and {len(left_out) - 30} more" if len(left_out) > 30 else ""
        yield f"Columns left out: {', '.join(left_out[:30])}{more}"


def _amount(value: float) -> str:
    return f"{value:,.2f}".rstrip("0").removesuffix(".")
