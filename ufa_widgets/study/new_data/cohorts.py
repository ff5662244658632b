"""Another cohort's rows, in a study's terms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.errors import OptionError, TableError, require_columns, suggestion
from ufa_widgets.evaluation.cohorts.check import Check, check, outcomes_of, recoded
from ufa_widgets.models.model import Model
from ufa_widgets.study.log.journal import Journal
from ufa_widgets.study.log.storage import from_parquet
from ufa_widgets.study.source import storable
from ufa_widgets.study.state import Cohort, State
from ufa_widgets.study.workspace import Workspace
from ufa_widgets.tables.columns.new_rows import for_recipes
from ufa_widgets.tables.frames import as_frame
from ufa_widgets.tables.rows.outcome import UNKNOWN
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.versions import repeated_rows
from ufa_widgets.tables.rows.weights import checked_weights


def cohort_frame(workspace: Workspace, data: Any, columns: Mapping[str, str], positive: Any) -> pd.DataFrame:
    """The columns that the study knows, under its names."""
    frame, outcome = as_frame(data), workspace.outcome
    require_columns(columns, workspace.source.columns, "study")
    require_columns(columns.values(), frame.columns, "cohort")
    found = {name: columns.get(name, name) for name in workspace.source.columns}
    frame = for_recipes(
        frame, {found[c.name]: c for c in (*workspace.columns.values(), workspace.target) if c.name in found}
    )
    frame = pd.DataFrame({own: frame[theirs] for own, theirs in found.items() if theirs in frame.columns})
    if frame.columns.empty:
        raise TableError("The cohort has none of the study's columns. Say which of its columns are which.")
    if positive is not None and outcome.name in frame.columns:
        frame[outcome.name] = recoded(outcome, frame[outcome.name], positive)
    return storable(frame)


def cohort_named(state: State, name: str) -> Cohort:
    by_name = {cohort.name: cohort for cohort in state.cohorts}
    if name not in by_name:
        hint = suggestion(str(name), by_name) if by_name else "Add one first."
        raise OptionError(f"There is no cohort {name!r}. {hint}")
    return by_name[name]


def stored_frame(journal: Journal, cohort: Cohort) -> pd.DataFrame:
    return from_parquet(journal.attachments[cohort.key], cohort.rows)


def checked_on(
    model: Model, workspace: Workspace, frame: pd.DataFrame, by: str | Sequence[str] | None = None
) -> Check:
    found = check(
        model,
        model.read(frame),
        _outcomes(workspace, frame),
        by,
        _weights(workspace, frame),
        workspace.source.plan,
    )
    if found.figures is None:
        found.notes.append(
            f"The cohort has no column {workspace.outcome.name!r}, so only shifts are checked."
        )
    if repeated := repeated_rows(workspace.source.frame, frame):
        found.notes.append(
            f"{repeated:,} of its {len(frame):,} rows are also in the study’s own table, so this is no "
            "independent check, and the card leaves it out. Add the cohort again without those rows."
        )
    return replace(found, repeated=repeated)


def cohort_sample(workspace: Workspace, frame: pd.DataFrame) -> Sample:
    """Its rows that have an outcome."""
    if (outcomes := _outcomes(workspace, frame)) is None:
        raise TableError(f"This cohort has no column {workspace.outcome.name!r}. Add it again with outcomes.")
    labels, weights = outcomes_of(workspace.outcome, outcomes, len(frame)), _weights(workspace, frame)
    return Sample.of(frame, workspace.columns, workspace.outcome, labels, weights, workspace.source.plan)


def _outcomes(workspace: Workspace, frame: pd.DataFrame) -> pd.Series | None:
    if (name := workspace.outcome.name) not in frame.columns:
        return None
    return (
        frame[name].where(workspace.labels_in(frame) != UNKNOWN) if workspace.target.missing else frame[name]
    )


def _weights(workspace: Workspace, frame: pd.DataFrame) -> np.ndarray | None:
    name = workspace.source.weight
    return checked_weights(f"The weight {name!r}", frame[name], len(frame)) if name in frame.columns else None
