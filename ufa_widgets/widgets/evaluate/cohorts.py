"""Other cohorts: adding one from a file, and the model's figures on each."""

from __future__ import annotations

import io
from pathlib import Path

import pandas as pd

from ufa_widgets.errors import UfaError
from ufa_widgets.evaluation.rivals.benchmarks import marks_of
from ufa_widgets.models.matching import Mismatch
from ufa_widgets.reports.rendering import shared_parts
from ufa_widgets.study.new_data.cohorts import (
    CohortRows,
    cohort_frame,
    cohort_named,
)
from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.state import Cohort
from ufa_widgets.study.views.open_rows import check_of, has_looked
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.columns.column import TEXT
from ufa_widgets.tables.columns.identifiers import repeated_identifier
from ufa_widgets.tables.reading import read_with_notices
from ufa_widgets.tables.reading.options import loose_key
from ufa_widgets.tables.rows.outcome import class_counts, means_censored
from ufa_widgets.widgets.core.link import Link, explain
from ufa_widgets.widgets.core.panel import Panel, box
from ufa_widgets.widgets.core.upload import ReadingForm
from ufa_widgets.widgets.evaluate.matching import chosen_matches

_MOST_LABELS = 20


class CohortsPanel(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-column", "ufa-checks", "ufa-cohorts")
        self._reading: ReadingForm | None = None
        self._frame: pd.DataFrame | None = None
        self._mapping: dict[str, str] = {}  # from the study's names to the file's; empty where it has none
        self._notices: list[str] = []
        self._refusal = ""
        self._mismatches: list[Mismatch] = []  # of the file, once someone has tried to add it
        self._form, self._list = self.view("evaluate/cohort_form.html"), self.view("evaluate/cohorts.html")
        self.children = [box(self._form, self._list, classes="ufa-scroll")]

    def receive(self, file: io.BytesIO) -> None:
        self._reading = ReadingForm(file)
        self._read(self._reading)

    def draw(self) -> None:
        result, timeline = self.link.handed_over, self.link.journal.timeline
        self._draw_form(result)
        if self.has_changed(result, len(timeline.steps)):
            checks = [
                (c, check_of(self.link.journal, result, c), self._unmatched(result, c))
                if result
                else (c, None, [])
                for c in timeline.state.cohorts
            ]
            self._list.show(result=result, checks=checks, parts=shared_parts())

    def on_option(self, name: str, value: str) -> None:
        if self._reading:
            self._reading.typed[name] = value
            self._read(self._reading)

    def on_map_column(self, name: str, value: str) -> None:
        self._mapping[name], self._mismatches = value, []

    def on_add_cohort(
        self, name: str, positive: str = "", competing: str | None = None, **fields: str
    ) -> None:
        if self._frame is None or self._reading is None:
            return
        columns = {own: theirs for own, theirs in self._mapping.items() if theirs}
        try:
            recipes, options = self.link.plan.workspace.columns, self._reading.options(self.link.decimal)
            words = (
                own
                for own in columns
                if own in recipes and recipes[own].stored == TEXT and not recipes[own].numeric
            )
            types = {columns[own]: "category" for own in words if recipes[own].categories}
            frame = read_with_notices(self._reading.file, **options, types=types)[0]
            frame = frame[
                list(dict.fromkeys([*columns.values(), *filter(None, [repeated_identifier(frame)])]))
            ]
            result = self.study.session.result()
            rivals = None if competing is None else [competing] * bool(competing)
            stored = cohort_frame(result.plan.workspace, frame, columns, positive or None, rivals)
            rows = CohortRows(result.plan.workspace, Cohort(name, "", len(stored)), stored)
            self._mismatches, self._refusal = rows.mismatches(result.deployable.columns), ""
            if (matches := chosen_matches(self._mismatches, fields, self.link.decimal)) is not None:
                self.study.add_cohort(
                    name,
                    frame,
                    columns=columns,
                    positive=positive or None,
                    categories=matches,
                    competing=rivals,
                )
                self.on_discard_cohort()
        except UfaError as refusal:
            self._refusal = explain(refusal)

    def on_discard_cohort(self) -> None:
        self._reading, self._frame, self._refusal = None, None, ""

    def on_match_cohort(self, name: str, **fields: str) -> None:
        found = self._unmatched(self.study.session.result(), cohort_named(self.study.state, name))
        if matches := chosen_matches(found, fields, self.link.decimal):
            self.study.match_categories(name, matches)
            self.study.validate(name)

    def on_recalibrate(self, name: str) -> None:
        current = self.study.session.result().fit.recalibration
        if name != (current.cohort if current else ""):
            self.study.recalibrate(name or None)

    def on_look(self, name: str) -> None:
        result, state = self.link.handed_over, self.study.state
        cohort = next((cohort for cohort in state.cohorts if cohort.name == name), None)
        if result and cohort and not has_looked(self.link.journal.timeline, result.deployable, cohort):
            self.study.validate(name)

    def on_remove_cohort(self, name: str) -> None:
        if any(cohort.name == name for cohort in self.study.state.cohorts):
            self.study.remove_cohort(name)

    def _read(self, reading: ReadingForm) -> None:
        self._frame, self._notices, self._refusal, self._mismatches = None, [], "", []
        try:
            self._frame, self._notices = read_with_notices(reading.file, **reading.options(self.link.decimal))
        except UfaError as refusal:
            self._refusal = explain(refusal)
            return
        alike = {loose_key(name): name for name in self._frame.columns}
        columns = self.link.plan.workspace.columns
        self._mapping = {}
        for name in self.link.journal.source.columns:
            keys = map(loose_key, [name, columns[name].label or name] if name in columns else [name])
            guess = next((alike[key] for key in keys if key in alike), "")
            self._mapping[name] = name if name in self._frame.columns else guess

    def _draw_form(self, result: Result | None) -> None:
        frame, outcome, labels = self._frame, self.link.plan.state.outcome, []
        if frame is not None and outcome.cut is None and (target := self._mapping.get(outcome.name)):
            labels = list(map(cell_text, class_counts(frame[target])))[:_MOST_LABELS]
        timers = outcome.follow_up.columns if outcome.follow_up else []
        needed = (
            [outcome.name, *timers, *(column.name for column in result.deployable.inputs)] if result else []
        )
        own = {cell_text(outcome.positive), cell_text(outcome.negative), *outcome.competing}
        self._form.show(
            reading=self._reading,
            name=self._reading and Path(self._reading.name).stem,
            frame=frame,
            notices=self._notices,
            refusal=self._refusal,
            mapping=self._mapping,
            mismatches=self._mismatches,
            needed=needed,
            others=[name for name, theirs in self._mapping.items() if name not in needed and theirs != name],
            outcome=outcome,
            labels=[]
            if all(label in own or (timers and means_censored(label)) for label in labels)
            else labels,
        )

    def _unmatched(self, result: Result, cohort: Cohort) -> list[Mismatch]:
        """Among the variables of the model and of the benchmarks."""
        plan = result.plan
        sound = (known for known in plan.state.benchmarks if known.name not in plan.benchmark_faults)
        used = (
            name for one in sound for name in marks_of(plan.training.table, one.given, one.is_score).variables
        )
        rows = CohortRows.of(self.link.journal, plan.workspace, cohort)
        return rows.mismatches([*result.deployable.columns, *used])
