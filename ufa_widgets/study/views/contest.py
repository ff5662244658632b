"""The model beside the study's benchmarks, on the same rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ufa_widgets.errors import UfaError
from ufa_widgets.evaluation.measures.estimates import Estimate, Share, with_intervals
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.evaluation.measures.net_benefit import MODEL, decision_curve
from ufa_widgets.evaluation.measures.ranking import auroc
from ufa_widgets.evaluation.rivals.benchmarks import Versus, marks_of, rule_versus, score_versus
from ufa_widgets.models.matching import refuse_first
from ufa_widgets.study.log.journal import Journal
from ufa_widgets.study.new_data.cohorts import CohortRows
from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.views.open_rows import cohort_called, rows_named
from ufa_widgets.tables.rows.sample import Sample

_SHARES = ("sensitivity", "specificity", "ppv", "npv", "accuracy")


@dataclass(frozen=True)
class Contest:
    """`faults` says, by name, why a benchmark cannot be worked out on these rows."""

    rows: Sample
    risks: np.ndarray  # the model's, for everyone; 0 or 1 where it only says yes or no
    figures: Figures
    auroc: Estimate
    benchmarks: list[Versus]
    faults: dict[str, str]

    @classmethod
    def on(cls, journal: Journal, result: Result, name: str) -> Contest:
        """`name` is that of the rows, as for `rows_named`."""
        judged, plan, model = rows_named(journal, result, name), result.plan, result.deployable
        cohort = cohort_called(result, name)
        compared, faults = [], dict(plan.benchmark_faults)
        for known in (known for known in plan.state.benchmarks if known.name not in plan.benchmark_faults):
            try:
                if cohort is not None:
                    variables = marks_of(plan.training.table, known.given, known.is_score).variables
                    refuse_first(CohortRows.of(journal, plan.workspace, cohort).mismatches(variables))
                compared.append(
                    score_versus(known.name, known.given, known.cutoff, model, plan.training, judged)
                    if known.is_graded
                    else rule_versus(known.name, known.text, judged)
                )
            except UfaError as fault:
                faults[known.name] = fault.args[0]
        rows, flagged = judged.rows, judged.prediction.positive
        made = judged.prediction.everyone
        risks = np.asarray(made.risks if model.is_graded else made.positive, dtype=float)
        return cls(rows, risks, Figures.of(rows, flagged), auroc(rows, judged.risks), compared, faults)

    def decision_curve(self) -> pd.DataFrame:
        return decision_curve(
            self.rows.everyone, {MODEL: self.risks} | {v.name: v.risks for v in self.benchmarks}
        )

    def to_frame(self) -> pd.DataFrame:
        """A `_gain` is the model's figure less the benchmark's, on the rows that are not among its `gaps`."""

        def cells(
            figures: Figures, gaps: int, estimates: Mapping[str, Share | Estimate | None]
        ) -> dict[str, float]:
            shares = {name: getattr(figures, name) for name in _SHARES}
            return {**figures.counts, "gaps": gaps, **with_intervals({**shares, **estimates})}

        rows = [cells(self.figures, 0, {"auroc": self.auroc})] + [
            cells(
                v.figures,
                v.gaps,
                {
                    "auroc": v.auroc,
                    "model_sensitivity": v.own.sensitivity,
                    "model_specificity": v.own.specificity,
                    **{f"{name}_gain": d for name, d in v.differences.items()},
                },
            )
            for v in self.benchmarks
        ]
        table = pd.DataFrame(rows, index=pd.Index([MODEL, *(v.name for v in self.benchmarks)], name="model"))
        table.attrs["faults"] = {name: str(fault) for name, fault in self.faults.items()}
        return table
