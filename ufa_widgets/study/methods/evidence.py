"""Checking a study's model on other cohorts, against what is in use today, by site and by subgroup."""

from __future__ import annotations

import secrets
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import pandas as pd
from msgspec import Meta

from ufa_widgets.checks import Finite, checked, checked_text
from ufa_widgets.errors import OptionError, suggestion
from ufa_widgets.evaluation.cohorts.check import Check
from ufa_widgets.evaluation.measures.incidence import curves_by_tier
from ufa_widgets.evaluation.measures.subgroups import subgroup_table
from ufa_widgets.learning.points.recalibration import Recalibration, line_on
from ufa_widgets.models.matching import Matches
from ufa_widgets.models.points_model import PointsModel, RiskLine
from ufa_widgets.study.edits.evidence import Recalibrate, SetBenchmark, SetCohort, add_benchmark, set_site
from ufa_widgets.study.log.entries import Look
from ufa_widgets.study.log.storage import to_parquet
from ufa_widgets.study.new_data.cohorts import (
    CohortRows,
    cohort_frame,
    cohort_named,
    stored_frame,
    with_matches,
)
from ufa_widgets.study.source import fingerprint
from ufa_widgets.study.state import Cohort
from ufa_widgets.study.views.contest import Contest
from ufa_widgets.study.views.differences import groups_in
from ufa_widgets.study.views.open_rows import name_of, rows_named

from .core import StudyCore

_Risks = Annotated[
    tuple[Finite, Annotated[float, Meta(ge=0, le=1e6)], Annotated[float, Meta(ge=0, le=1)]],
    Meta(description="an intercept, a slope from 0 up and a share"),
]


class Evidence(StudyCore):
    def add_cohort(
        self,
        name: str,
        frame: pd.DataFrame,
        *,
        columns: Mapping[str, str] | None = None,
        positive: Any = None,
        categories: Matches | None = None,
        time: str | tuple[str, str] | None = None,
        competing: Any = None,
        time_unit: str | None = None,
        reason: str = "",
    ) -> Check:
        """Store other rows with the study, and check the model on them as `validate` does.

        `columns` maps the study's column names to the cohort's, where they differ. `positive` is the cohort's
        label for a case, if its labels are not the study's. `categories` is as in `match_categories`.
        `time`, `competing` and `time_unit` are likewise the cohort's own, where they differ.
        Without the outcome, this is a check for drift.
        """
        name = checked_text("name", name)
        if not name or any(cohort.name == name for cohort in self.state.cohorts):
            raise OptionError("Give the cohort a name that no other cohort of this study has.")
        result = self.session.result()
        workspace = result.plan.workspace
        names, own = dict(columns or {}), workspace.outcome.follow_up
        if time is not None:
            theirs = [time] if isinstance(time, str) else list(time)
            if own is None or len(theirs) != len(own.columns):
                raise OptionError(
                    "time must name as many of the cohort's columns as the study's follow-up has."
                )
            names |= zip(own.columns, theirs, strict=True)
        frame = cohort_frame(workspace, frame, names, positive, competing, time_unit)
        cohort = Cohort(name, f"cohort {secrets.token_hex(8)}", len(frame))
        rows = CohortRows(workspace, with_matches(cohort, categories or {}, workspace, frame), frame)
        found = rows.check(result.deployable, result.fit.recalibration)  # raises before anything is stored
        self.session.journal.attachments[cohort.key] = to_parquet(frame)
        self.session.record(SetCohort(name, rows.cohort), reason)
        self._record_look(rows, found, "")
        return found

    def match_categories(self, cohort: str, categories: Matches, *, reason: str = "") -> None:
        """Say what a stored cohort's values stand for, as in ``{"size": {"T1": "small", "TX": None}}``.

        None is a missing value. A category that the study lacks may stand for itself.
        """
        stored, journal = cohort_named(self.state, cohort), self.session.journal
        changed = with_matches(stored, categories, journal.plan().workspace, stored_frame(journal, stored))
        self.session.record(SetCohort(stored.name, changed, is_new=False), reason)

    def remove_cohort(self, name: str, *, reason: str = "") -> None:
        """Take a cohort off the list. Its rows stay in the file, for undo, and its looks on the record."""
        self.session.record(SetCohort(cohort_named(self.state, name).name, None), reason)

    def validate(self, cohort: str, *, by: str | Sequence[str] | None = None, reason: str = "") -> Check:
        """The current model on a stored cohort. Each look is logged and listed in the report."""
        stored, result = cohort_named(self.state, cohort), self.session.result()
        rows = CohortRows.of(self.session.journal, result.plan.workspace, stored)
        found = rows.check(result.deployable, result.fit.recalibration, by)
        self._record_look(rows, found, reason)
        for name in ([by] if isinstance(by, str) else by or ()) if found.differences else ():
            if name in rows.workspace.columns:
                self.subgroups(name, name_of(stored))
        return found

    def recalibrate(
        self, cohort: str | None, *, risks: Sequence[float] | None = None, reason: str = ""
    ) -> None:
        """Give the points score the risks of a stored cohort, which is then no independent check.

        The items and the cutoff stay. If an edit changes the score, these risks are set aside. None goes
        back to the training rows' risks. The rebuild script, which has no cohort, passes `risks`: the
        log odds of a total of 0, what a point adds to them, and the exempt rows' risk.
        """
        if cohort is None:
            self.session.record(Recalibrate(None), reason)
            return
        result = self.session.result()
        if not isinstance(model := result.deployable, PointsModel):
            raise OptionError(
                "Only a points score has risks to recalibrate. Call set_options(form='points')."
            )
        if risks is None:
            self.validate(cohort)
            rows = CohortRows.of(
                self.session.journal, result.plan.workspace, cohort_named(self.state, cohort)
            )
            line, known = line_on(model, rows.sample), fingerprint(rows.frame)
        else:
            line, known = RiskLine(*checked("risks", risks, _Risks)), ""
        recalibration = Recalibration(
            checked_text("cohort", cohort), known, Recalibration.score_of(model), line
        )
        self.session.record(Recalibrate(recalibration), reason)

    def set_site(self, column: str | None, *, reason: str = "") -> None:
        """Name the column of hospitals, regions or the like. It is then no predictor. None takes it back."""
        self.session.edit(set_site, reason, column)

    def by_site(self, *, n_jobs: int | None = None) -> pd.DataFrame:
        """A row for each site, predicted by a model that was learned from the others, and one for "pooled".

        ``.attrs["new_site"]`` has the range in which a new site's own figures probably lie.
        The test rows stay sealed.
        """
        return self.session.result().by_site(n_jobs).to_frame()

    def add_benchmark(
        self, name: str, rule: str | Mapping[str, int], *, cutoff: float | None = None, reason: str = ""
    ) -> None:
        """Name what is in use today: a rule, a column of scores, or a dict of items with their points.

        A group such as ``3 of (...)`` may have any size. A score flags from `cutoff` up; by default, from
        where it flags as many training rows as the model. A derived score is switched off as a predictor.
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
        A cohort that is itself called "test" is "cohort test".
        Without validation rows, "validation" takes each row's answer from cross-validation.
        """
        return self._contest(on).to_frame()

    def decision_curve(self, on: str = "validation") -> pd.DataFrame:
        """The net benefit of the model, of each benchmark and of flagging everyone, by risk threshold."""
        return self._contest(on).decision_curve()

    def curves(self, on: str = "validation") -> pd.DataFrame:
        """Under follow-up: the risk over time among the flagged and the cleared, with 95% bands and the rows
        at risk. It is one less Kaplan and Meier's curve or, with a competing event, the cumulative incidence.
        """
        result = self.session.result()
        judged = rows_named(self.session.journal, result, on)
        answers = judged.prediction.everyone.answers
        return curves_by_tier(judged.rows, answers, result.deployable.decision).to_frame()

    def subgroups(self, by: str, on: str = "validation") -> pd.DataFrame:
        """Counts, sensitivity and false-alarm rate in each group of any column, even one that is left out.

        ``.attrs["findings"]`` has a sentence for each clear difference, and the report lists those.
        `on` is as in `benchmarks`.
        """
        result = self.session.result()
        groups, findings = groups_in(self.session.journal, result, by, on)
        self.session.note_differences(by, on, findings)
        return subgroup_table(by, groups, result.deployable.decision)

    def _contest(self, on: str) -> Contest:
        return Contest.on(self.session.journal, self.session.result(), on)

    def _record_look(self, rows: CohortRows, found: Check, reason: str) -> None:
        session, cohort, result = self.session, rows.cohort, self.session.result()
        figures = {} if found.figures is None else {"cohort": found.figures}
        session.record(
            Look(cohort.name, cohort.as_seen, session.journal.memory_of(result, **figures)), reason
        )
        if found.figures is not None and found.repeated:
            session.note_look(result, f"Checked the model on a cohort, “{cohort.name}”,", rows.frame)
