"""The model beside the study's benchmarks, on the same rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ufa_widgets.errors import OptionError, UfaError, suggestion
from ufa_widgets.evaluation.measures.figures import Estimate, Figures
from ufa_widgets.evaluation.measures.ranking import auroc
from ufa_widgets.evaluation.resampling.held_out import HeldOut
from ufa_widgets.evaluation.rivals.benchmarks import Versus, marks_of, net_benefit, score_versus, versus
from ufa_widgets.models.model import Model
from ufa_widgets.study.log.journal import Journal
from ufa_widgets.study.log.timeline import Timeline
from ufa_widgets.study.new_data.cohorts import cohort_sample, stored_frame
from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.state import Cohort
from ufa_widgets.tables.rows.sample import Sample

from .digest import revealed_figures

MODEL, EVERYONE, NOBODY = "model", "flag everyone", "flag nobody"


@dataclass(frozen=True)
class Contest:
    """`faults` says, by name, why a benchmark cannot be worked out on these rows."""

    figures: Figures
    auroc: Estimate
    everyone: Figures
    benchmarks: list[Versus]
    faults: dict[str, str]

    @classmethod
    def of(cls, result: Result, judged: HeldOut) -> Contest:
        model, training = result.deployable, result.plan.training
        rows, flagged, scores = judged.rows, judged.prediction.positive, judged.risks
        compared, faults = [], {}
        for known in result.plan.state.benchmarks:
            try:
                if known.is_score:
                    found = score_versus(known.name, known.text, known.cutoff, model, training, judged)
                else:
                    marks = marks_of(rows.table, known.text, False)
                    found = versus(known.name, known.text, rows, flagged, scores, marks, None)
                compared.append(found)
            except UfaError as fault:
                faults[known.name] = str(fault)
        everyone = Figures.of(rows, np.ones(len(rows), dtype=bool))
        return cls(Figures.of(rows, flagged), auroc(rows, scores), everyone, compared, faults)

    def decision_curve(self) -> pd.DataFrame:
        """Up to three times the share of cases, which is where decisions are made."""
        highest = min(0.8, max(0.02, 3 * self.everyone.ppv.value))
        thresholds = np.linspace(0, highest, 41)
        figures = (
            {MODEL: self.figures} | {v.name: v.figures for v in self.benchmarks} | {EVERYONE: self.everyone}
        )
        benefits = {name: net_benefit(of, thresholds) for name, of in figures.items()}
        return pd.DataFrame(benefits | {NOBODY: 0.0}, index=pd.Index(thresholds, name="threshold"))

    def to_frame(self) -> pd.DataFrame:
        """A `_gain` is the model's figure less the benchmark's."""

        def cells(figures: Figures, estimates: dict[str, Estimate | None]) -> dict[str, float]:
            shares = {
                name: getattr(figures, name)
                for name in ("sensitivity", "specificity", "ppv", "npv", "accuracy")
            }
            row: dict[str, float] = {**figures.counts}
            for name, found in (shares | estimates).items():
                if found is not None:
                    row |= {
                        name: found.value,
                        f"{name}_low": found.interval[0],
                        f"{name}_high": found.interval[1],
                    }
            return row

        rows = [cells(self.figures, {"auroc": self.auroc})] + [
            cells(v.figures, {"auroc": v.auroc} | {f"{name}_gain": d for name, d in v.differences.items()})
            for v in self.benchmarks
        ]
        table = pd.DataFrame(rows, index=pd.Index([MODEL, *(v.name for v in self.benchmarks)], name="model"))
        table.attrs["faults"] = self.faults
        return table


def has_looked(timeline: Timeline, model: Model, cohort: Cohort) -> bool:
    """Whether this model's look at the cohort is on the record."""
    steps = (step for step, look in timeline.looks if look.key == cohort.key)
    return any(timeline.remembered_at[step].model.answers_as(model) for step in steps)


def open_rows(journal: Journal, result: Result) -> list[str]:
    """The names that `rows_named` takes for this model, held-out rows first."""
    timeline, cohorts = journal.timeline, result.plan.state.cohorts
    names = ["validation"] * bool(result.validation.rows) + ["test"] * bool(
        revealed_figures(timeline, result)
    )
    return [*names, *(c.name for c in cohorts if has_looked(timeline, result.deployable, c)), "training"]


def rows_named(journal: Journal, result: Result, name: str) -> HeldOut:
    """With their predictions. Without validation rows, "validation" gives those of cross-validation."""
    if name == "validation" and result.held_out().folds:
        return result.held_out()
    return HeldOut.by(result.deployable, _sample_named(journal, result, name))


def _sample_named(journal: Journal, result: Result, name: str) -> Sample:
    """Test rows and cohorts are given only for a model whose look at them is on the record."""
    workspace, cohorts = result.plan.workspace, {c.name: c for c in result.plan.state.cohorts}
    if name in cohorts:
        if not has_looked(journal.timeline, result.deployable, cohorts[name]):
            raise OptionError(f"This model has not been checked on {name!r}. Call validate({name!r}) first.")
        return cohort_sample(workspace, stored_frame(journal, cohorts[name]))
    parts = {"training": lambda: workspace.training, "validation": lambda: workspace.validation}
    if name == "test" and result.plan.state.all_rows:
        raise OptionError("The model now learns from the test rows too. Leave out on=, or name a cohort.")
    if name == "test" and not revealed_figures(journal.timeline, result):
        raise OptionError("The test rows are sealed for this model. Call reveal_test() first.")
    parts["test"] = workspace.test_rows
    if name not in parts:
        raise OptionError(f"There are no rows called {name!r}. {suggestion(str(name), [*parts, *cohorts])}")
    if not len(rows := parts[name]()):
        raise OptionError(f"This study has no {name} rows. Pass on='training'.")
    return rows
