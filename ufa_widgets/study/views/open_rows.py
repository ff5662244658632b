"""The rows on which a model may be shown. Test rows and cohorts open only once the look is on the record."""

from __future__ import annotations

from ufa_widgets.errors import OptionError, suggestion
from ufa_widgets.evaluation.cohorts.check import Check
from ufa_widgets.evaluation.resampling.held_out import HeldOut
from ufa_widgets.models.model import Model
from ufa_widgets.study.log.journal import Journal
from ufa_widgets.study.log.timeline import Timeline
from ufa_widgets.study.new_data.cohorts import CohortRows
from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.state import Cohort
from ufa_widgets.study.views.digest import revealed_figures
from ufa_widgets.tables.rows.sample import Sample

_PARTS = ("training", "validation", "test")


def has_looked(timeline: Timeline, model: Model, cohort: Cohort) -> bool:
    """Whether this model's look at the cohort is on the record."""
    steps = (step for step, look in timeline.looks if look.key == cohort.as_seen)
    return any(timeline.remembered_at[step].model.answers_as(model) for step in steps)


def check_of(journal: Journal, result: Result, cohort: Cohort) -> Check | None:
    """None for a cohort that this model has not been checked on."""
    if not has_looked(journal.timeline, result.deployable, cohort):
        return None
    return CohortRows.of(journal, result.plan.workspace, cohort).check(
        result.deployable, result.fit.recalibration
    )


def open_rows(journal: Journal, result: Result) -> dict[str, str]:
    """The names that `rows_named` takes for this model, held-out rows first, each with its words."""
    timeline, rows = journal.timeline, result.plan.state.wording.rows
    parts = ["validation"] * bool(result.validation.rows) + ["test"] * bool(
        revealed_figures(timeline, result)
    )
    found = {part: f"the {part} {rows}" for part in parts}
    if result.held_out().folds:
        found["validation"] = f"held-out {rows} (cross-validation)"
    for cohort in result.plan.state.cohorts:
        if has_looked(timeline, result.deployable, cohort):
            found[name_of(cohort)] = f"the cohort {cohort.name}"
    return found | {"training": f"the training {rows}"}


def name_of(cohort: Cohort) -> str:
    """One that is named like a part of the study must not stand in for it."""
    return (
        f"cohort {cohort.name}" if cohort.name in _PARTS or cohort.name.startswith("cohort ") else cohort.name
    )


def cohort_called(result: Result, name: str) -> Cohort | None:
    cohorts = result.plan.state.cohorts
    by_name = {c.name: c for c in cohorts} | {f"cohort {c.name}": c for c in cohorts}
    return None if name in _PARTS else by_name.get(name)


def rows_named(journal: Journal, result: Result, name: str) -> HeldOut:
    """With their predictions. Without validation rows, "validation" gives those of cross-validation."""
    if name == "validation" and result.held_out().folds:
        return result.held_out()
    return HeldOut.by(result.deployable, _sample_named(journal, result, name))


def _sample_named(journal: Journal, result: Result, name: str) -> Sample:
    workspace = result.plan.workspace
    if cohort := cohort_called(result, name):
        if not has_looked(journal.timeline, result.deployable, cohort):
            raise OptionError(
                f"This model has not been checked on {cohort.name!r}. Call validate({cohort.name!r}) first."
            )
        return CohortRows.of(journal, workspace, cohort).sample
    if name not in _PARTS:
        names = [*_PARTS, *map(name_of, result.plan.state.cohorts)]
        raise OptionError(f"There are no rows called {name!r}. {suggestion(str(name), names)}")
    if name == "test" and result.plan.state.all_rows:
        raise OptionError("The model now learns from the test rows too. Leave out on=, or name a cohort.")
    if name == "test" and not revealed_figures(journal.timeline, result):
        raise OptionError("The test rows are sealed for this model. Call reveal_test() first.")
    if not len(rows := workspace.test_rows() if name == "test" else getattr(workspace, name)):
        raise OptionError(f"This study has no {name} rows. Pass on='training'.")
    return rows
