"""The part of a study that never changes: its rows, their split, and where they came from."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from ufa_widgets.checks import from_json
from ufa_widgets.errors import TableError, suggestion
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.columns.column import BOOLEAN, DATE, NUMBER, Column
from ufa_widgets.tables.columns.inference import describe_storage, infer_columns
from ufa_widgets.tables.frames import as_frame
from ufa_widgets.tables.reading import Reading
from ufa_widgets.tables.rows.outcome import (
    Cut,
    Outcome,
    define_outcome,
    warn_of_unknown,
)
from ufa_widgets.tables.rows.splits import TEST, TRAIN, SplitPlan, given_parts, split_rows
from ufa_widgets.tables.rows.table import Table
from ufa_widgets.tables.rows.weights import checked_weights

from .state import State

WEIGHTS_THE_ROWS = "weights the rows"


@dataclass(frozen=True)
class About:
    """What the page says about the data."""

    title: str = ""
    story: str = ""
    suggested_rules: tuple[str, ...] = ()
    true_rules: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()  # from reading the file


@dataclass(frozen=True, eq=False)
class Source:
    frame: pd.DataFrame
    parts: np.ndarray
    plan: SplitPlan
    columns: Mapping[str, Column]  # as inferred from the training rows
    outcome: Outcome  # at the start
    about: About
    author: str
    created: str
    reading: Reading = field(default_factory=Reading)  # of the file, where the rows came from one
    weight: str | None = None  # the column of row weights
    settings: Mapping[str, Any] = field(default_factory=dict)  # at the start

    @classmethod
    def create(
        cls,
        data: Any,
        outcome: Outcome,
        plan: SplitPlan,
        given: Sequence[str] | None,
        weight: str | None,
        about: About,
        author: str,
    ) -> Source:
        original = as_frame(data).reset_index(drop=True)
        frame = storable(original)
        labels = outcome.encode(frame[outcome.name])
        warn_of_unknown(outcome, labels)
        parts = (
            split_rows(Table.wrap(frame), labels, plan) if given is None else given_parts(given, len(frame))
        )
        columns = infer_columns(original.iloc[np.flatnonzero(parts == TRAIN)])
        if plan.by is not None:
            columns[plan.by] = replace(columns[plan.by], left_out="splits the rows")
        if weight is not None:
            weights_in(frame, weight, outcome)
            columns[weight] = replace(columns[weight], left_out=WEIGHTS_THE_ROWS)
        reading, settings = Reading.of(original), State(outcome).settings
        return cls(frame, parts, plan, columns, outcome, about, author, now(), reading, weight, settings)

    @cached_property
    def weights(self) -> np.ndarray | None:
        return None if self.weight is None else weights_in(self.frame, self.weight, self.outcome)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.frame)

    @cached_property
    def test_size(self) -> int:
        return int(np.count_nonzero(self.parts == TEST))

    def description(self) -> dict[str, Any]:
        """All but the rows and their parts, as JSON data."""
        shared = {part.name: getattr(self, part.name) for part in fields(Description)}
        return msgspec.to_builtins(shared | {"columns": list(self.columns.values())})

    @classmethod
    def from_description(cls, data: Mapping[str, Any], frame: pd.DataFrame, parts: np.ndarray) -> Source:
        described = vars(from_json(data, Description))
        columns = {column.name: column for column in described.pop("columns")}
        if list(columns) != list(frame.columns) or len(parts) != len(frame):
            raise ValueError("its table does not match its description")
        stored_fingerprint = described.pop("fingerprint")
        source = cls(frame, parts, columns=columns, **described)
        vars(source)["fingerprint"] = stored_fingerprint
        return source


@dataclass
class Description:
    """A source in the file. Earlier formats lack the fields that have a default."""

    plan: SplitPlan
    columns: list[Column]
    outcome: Outcome
    about: About
    author: str
    created: str
    fingerprint: str
    reading: Reading = field(default_factory=Reading)
    weight: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)


def weights_in(frame: pd.DataFrame, name: str, outcome: Outcome) -> np.ndarray:
    if not isinstance(name, str) or name not in frame.columns or name == outcome.name:
        hint = suggestion(str(name)[:100], frame.columns.drop(outcome.name))
        raise TableError(f"The weight must name a column of the table other than the outcome. {hint}")
    return checked_weights(f"The weight {name!r}", frame[name], len(frame))


def choose_outcome(frame: pd.DataFrame, target: str, positive: Any = None, cut: Cut | None = None) -> Outcome:
    target = str(target)
    if target not in frame.columns:
        raise TableError(
            f"The target {target!r} is not a column of the table. {suggestion(target, frame.columns)}"
        )
    if frame.shape[1] < 2:
        raise TableError(f"The table has no column besides {target!r}. Add the variables to predict it from.")
    return define_outcome(target, frame[target], positive, cut)


def storable(frame: pd.DataFrame) -> pd.DataFrame:
    """A private copy in the types that a study file holds, so that reopening gives the same cells."""
    frame = frame.reset_index(drop=True).copy()
    for name, dtype in frame.dtypes.items():
        if isinstance(dtype, np.dtype) and dtype.kind in "iufbM" and dtype.itemsize <= 8:
            continue
        series = frame[name]
        stored = describe_storage(str(name), series).stored
        if stored == NUMBER:
            frame[name] = series.to_numpy(dtype=np.float64, na_value=np.nan)
        elif stored == BOOLEAN:
            frame[name] = series.astype(object).astype("boolean")
        elif not (stored == DATE and dtype.kind == "M") and not isinstance(dtype, pd.StringDtype):
            frame[name] = series.astype(object).map(cell_text, na_action="ignore").astype("string")
    return frame


def fingerprint(frame: pd.DataFrame) -> str:
    """A SHA-256 of the names and cells of a storable frame. It does not depend on the file's format."""
    digest = hashlib.sha256(repr((list(frame.columns), len(frame))).encode(errors="replace"))
    for _, series in frame.items():
        if series.dtype.kind in "iuf":
            values = series.to_numpy(dtype="<f8")
            digest.update(np.where(np.isnan(values), np.nan, values + 0.0).tobytes())
        else:
            codes, distinct = pd.factorize(series)
            digest.update(
                codes.astype("<i8").tobytes() + repr(list(map(str, distinct))).encode(errors="replace")
            )
    return digest.hexdigest()


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")
