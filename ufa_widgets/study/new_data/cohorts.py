"""Another cohort's rows, in a study's terms."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.errors import OptionError, TableError, require_columns, suggestion
from ufa_widgets.evaluation.cohorts.check import Check, check
from ufa_widgets.evaluation.cohorts.decline import NO_BASELINE
from ufa_widgets.learning.points.recalibration import Recalibration
from ufa_widgets.models.matching import Matches, Mismatch, check_matches, matched, mismatches
from ufa_widgets.models.misfits import profiles_of
from ufa_widgets.models.model import Model, columns_behind
from ufa_widgets.models.new_rows import Timing, sample_of
from ufa_widgets.study.log.journal import Journal
from ufa_widgets.study.log.storage import from_parquet
from ufa_widgets.study.source import fingerprint, storable
from ufa_widgets.study.state import Cohort, State
from ufa_widgets.study.workspace import Workspace
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.columns.identifiers import repeated_identifier
from ufa_widgets.tables.columns.new_rows import for_recipes
from ufa_widgets.tables.frames import as_frame
from ufa_widgets.tables.rows.counting import Counting
from ufa_widgets.tables.rows.labels import recoded
from ufa_widgets.tables.rows.outcome import UNKNOWN
from ufa_widgets.tables.rows.people import same_people
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table
from ufa_widgets.tables.rows.versions import repeated_rows


def cohort_frame(
    workspace: Workspace,
    data: Any,
    columns: Mapping[str, str],
    positive: Any,
    competing: Any = None,
    time_unit: Any = None,
) -> pd.DataFrame:
    """The columns that the study knows, under its names, and any of people's ids that repeat."""
    frame, outcome = as_frame(data), workspace.outcome
    require_columns(columns, workspace.source.columns, "study")
    require_columns(columns.values(), frame.columns, "cohort")
    found = {name: columns.get(name, name) for name in workspace.source.columns}
    frame = for_recipes(
        frame, {found[c.name]: c for c in (*workspace.columns.values(), workspace.target) if c.name in found}
    )
    if frame.columns.intersection(found.values()).empty:
        raise TableError("The cohort has none of the study's columns. Say which of its columns are which.")
    if (people := repeated_identifier(frame)) and people not in found.values():
        found.setdefault(people, people)
    frame = pd.DataFrame({own: frame[theirs] for own, theirs in found.items() if theirs in frame.columns})
    if (follow_up := outcome.follow_up) and not follow_up.start and (name := follow_up.time) in frame:
        # The cohort's own name for the column may state another unit.
        nobody, decimal = np.zeros(len(frame), dtype=bool), workspace.source.reading.decimal
        frame[name] = follow_up.times_in(as_frame(data), nobody, found[name], decimal, time_unit)
    if (positive is not None or competing is not None) and outcome.name in frame.columns:
        case = outcome.positive if positive is None else positive
        frame[outcome.name] = recoded(outcome, frame[outcome.name], case, competing)
    return storable(frame)


def cohort_named(state: State, name: str) -> Cohort:
    by_name = {cohort.name: cohort for cohort in state.cohorts}
    if name not in by_name:
        hint = suggestion(str(name), by_name) if by_name else "Add one first."
        raise OptionError(f"There is no cohort {name!r}. {hint}")
    return by_name[name]


def stored_frame(journal: Journal, cohort: Cohort) -> pd.DataFrame:
    return from_parquet(journal.attachments[cohort.key], cohort.rows)


def with_matches(cohort: Cohort, matches: Matches, workspace: Workspace, frame: pd.DataFrame) -> Cohort:
    """The new matches join the earlier ones, and take the place of any for the same value."""
    matched(frame, matches, workspace.columns)  # raises unless they name its columns
    if workspace.outcome.name in matches:
        raise OptionError("The outcome's labels are matched by naming the one for a case, as positive.")
    known = [name for name in matches if name in workspace.columns]
    check_matches(matches, workspace.columns, profiles_of(workspace.training, known))
    pairs = {(column, theirs): ours for column, theirs, ours in cohort.matches} | {
        (column, cell_text(theirs)): None if ours is None else cell_text(ours)
        for column, values in matches.items()
        for theirs, ours in values.items()
    }
    return replace(cohort, matches=tuple((*pair, ours) for pair, ours in pairs.items()))


@dataclass(frozen=True)
class CohortRows:
    """A cohort's rows, as a study in one state reads them. `stored` are those before any matching."""

    workspace: Workspace
    cohort: Cohort
    stored: pd.DataFrame

    @classmethod
    def of(cls, journal: Journal, workspace: Workspace, cohort: Cohort) -> CohortRows:
        return cls(workspace, cohort, stored_frame(journal, cohort))

    @cached_property
    def frame(self) -> pd.DataFrame:
        return matched(self.stored, self.cohort.categories, self.workspace.columns)

    @cached_property
    def counting(self) -> Counting:
        return Counting.like(self.frame, self.workspace.training.counted_by)

    @cached_property
    def sample(self) -> Sample:
        """Its rows that have an outcome."""
        workspace, frame = self.workspace, self.frame
        if (outcomes := _outcomes(workspace, frame)) is None:
            raise TableError(
                f"This cohort has no column {workspace.outcome.name!r}. Add it again with outcomes."
            )
        table = Table(frame, workspace.columns)
        return sample_of(
            table,
            workspace.outcome,
            outcomes,
            self.counting,
            Timing(decimal=workspace.source.reading.decimal),
        )[0]

    def mismatches(self, names: Iterable[str]) -> list[Mismatch]:
        """Among these variables and those that they are derived from."""
        training = self.workspace.training
        profiles = profiles_of(training, columns_behind(training.table, names))
        return mismatches(Table(self.frame, self.workspace.columns), profiles, self.cohort.categories)

    def check(
        self, model: Model, recalibration: Recalibration | None, by: str | Sequence[str] | None = None
    ) -> Check:
        workspace, frame, source = self.workspace, self.frame, self.workspace.source
        outcomes = _outcomes(workspace, frame)
        found = check(
            model,
            model.read(frame),
            outcomes,
            by,
            self.counting,
            self.cohort.categories,
            Timing(decimal=source.reading.decimal),
        )
        notes = found.notes
        if NO_BASELINE in notes:  # its advice is for a model's file
            notes.remove(NO_BASELINE)
        if outcomes is None:
            notes.append(f"The cohort has no column {workspace.outcome.name!r}, so only shifts are checked.")
        shared = frame[frame.columns.intersection(source.frame.columns)]
        returning = int(np.count_nonzero(same_people(shared, source.frame, source.roles.groups)))
        if repeated := max(repeated_rows(source.frame, shared), returning):
            notes.append(
                f"{repeated:,} of its {len(frame):,} rows "
                f"{'are of people who are' if returning else 'are'} also in the study’s own table, so "
                "this is no "
                "independent check, and the card leaves it out. Add the cohort again without those rows."
            )
        is_fitted = recalibration is not None and recalibration.fingerprint == fingerprint(self.frame)
        return replace(found, repeated=repeated, is_independent=not (repeated or is_fitted))


def _outcomes(workspace: Workspace, frame: pd.DataFrame) -> pd.Series | None:
    if (name := workspace.outcome.name) not in frame.columns:
        return None
    return (
        frame[name].where(workspace.labels_in(frame) != UNKNOWN) if workspace.target.missing else frame[name]
    )
