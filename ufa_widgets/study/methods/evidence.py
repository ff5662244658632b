"""Checking a study's model on other cohorts, against what is in use today, and within subgroups."""

from __future__ import annotations

import secrets
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ufa_widgets.checks import checked_text
from ufa_widgets.errors import OptionError, suggestion
from ufa_widgets.evaluation.cohorts.check import Check
from ufa_widgets.evaluation.measures.subgroups import subgroup_table, subgroups
from ufa_widgets.learning.spec import check_names
from ufa_widgets.study.edits.evidence import SetBenchmark, SetCohort, add_benchmark
from ufa_widgets.study.log.entries import Look
from ufa_widgets.study.log.storage import to_parquet
from ufa_widgets.study.new_data.cohorts import checked_on, cohort_frame, cohort_named, stored_frame
from ufa_widgets.study.state import Cohort
from ufa_widgets.study.views.contest import Contest, rows_named

from .core import StudyCore


class Evidence(StudyCore):
    def add_cohort(
        self,
        name: str,
        frame: pd.DataFrame,
        *,
        columns: Mapping[str, str] | None = None,
        positive: Any = None,
        reason: str = "",
    ) -> Check:
        """Store other rows with the study, and check the model on them as `validate` does.

        `columns` maps the study's column names to the cohort's, where they differ. `positive` is the cohort's
        label for a case, if its labels are not the study's. Without the outcome, this is a check for drift.
        """
        name = checked_text("name", name)
        if not name or any(cohort.name == name for cohort in self.state.cohorts):
            raise OptionError("Give the cohort a name that no other cohort of this study has.")
        result = self.session.result()
        frame = cohort_frame(result.plan.workspace, frame, columns or {}, positive)
        checked_on(result.deployable, result.plan.workspace, frame)  # raises before anything is stored
        cohort = Cohort(name, f"cohort {secrets.token_hex(8)}", len(frame))
        self.session.journal.attachments[cohort.key] = to_parquet(frame)
        self.session.record(SetCohort(name, cohort), reason)
        return self.validate(name)

    def remove_cohort(self, name: str, *, reason: str = "") -> None:
        """Take a cohort off the list. Its rows stay in the file, for undo, and its looks on the record."""
        self.session.record(SetCohort(cohort_named(self.state, name).name, None), reason)

    def validate(self, cohort: str, *, by: str | Sequence[str] | None = None, reason: str = "") -> Check:
        """The current model on a stored cohort. Each look is logged and listed in the report."""
        stored, result = cohort_named(self.state, cohort), self.session.result()
        found = checked_on(
            result.deployable, result.plan.workspace, stored_frame(self.session.journal, stored), by
        )
        figures = {} if found.figures is None else {"cohort": found.figures}
        self.session.record(
            Look(stored.name, stored.key, self.session.journal.memory_of(result, **figures)), reason
        )
        return found

    def add_benchmark(self, name: str, rule: str, *, cutoff: float | None = None, reason: str = "") -> None:
        """Name what is in use today: a rule, or a column of scores. It never enters the objective.

        A group such as ``3 of (...)`` may have any size. A score flags from `cutoff` up; by default, from
        where it flags as many training rows as the model.
        """
        self.session.edit(add_benchmark, reason, name, rule, cutoff)

    def remove_benchmark(self, name: str, *, reason: str = "") -> None:
        names = [benchmark.name for benchmark in self.state.benchmarks]
        if name not in names:
            raise OptionError(
                f"There is no benchmark {name!r}. {suggestion(str(name), names) if names else ''}"
            )
        self.session.record(SetBenchmark(name, None), reason)

    def benchmarks(self, on: str = "validation") -> pd.DataFrame:
        """The model and each benchmark on the same rows, with 95% intervals on the differences.

        `on` is "training", "validation", "test" once it is revealed, or a cohort's name once it is checked.
        Without validation rows, "validation" takes each row's answer from cross-validation.
        """
        return self._contest(on).to_frame()

    def decision_curve(self, on: str = "validation") -> pd.DataFrame:
        """The net benefit of the model, of each benchmark and of flagging everyone, by risk threshold."""
        return self._contest(on).decision_curve()

    def subgroups(self, by: str, on: str = "validation") -> pd.DataFrame:
        """Counts, sensitivity and false-alarm rate in each group of any column, even one that is left out.

        ``.attrs["findings"]`` has a sentence for each clear difference. `on` is as in `benchmarks`.
        """
        result = self.session.result()
        check_names("by", [by], result.plan.training.table)
        judged = rows_named(self.session.journal, result, on)
        return subgroup_table(by, subgroups(judged.rows, judged.prediction.positive, by))

    def _contest(self, on: str) -> Contest:
        result = self.session.result()
        return Contest.of(result, rows_named(self.session.journal, result, on))
