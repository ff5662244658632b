"""The part of a study that never changes: its rows, their split, and where they came from."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, datetime
from functools import cached_property
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from ufa_widgets.checks import checked, from_json
from ufa_widgets.errors import OptionError, TableError, suggestion
from ufa_widgets.evaluation.resampling.sites import sites_of
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.columns.column import BOOLEAN, DATE, NUMBER, Column
from ufa_widgets.tables.columns.identifiers import repeated_identifier
from ufa_widgets.tables.columns.inference import describe_storage, infer_columns
from ufa_widgets.tables.frames import as_frame
from ufa_widgets.tables.reading import Reading
from ufa_widgets.tables.rows.asking import outcome_asked
from ufa_widgets.tables.rows.counting import COUNTS, SAMPLING, WEIGHTS_THE_ROWS, Counting, WeightKind, taken
from ufa_widgets.tables.rows.outcome import (
    COMPETING,
    UNKNOWN,
    Cut,
    Outcome,
    warn_of_unknown,
)
from ufa_widgets.tables.rows.sample import GROUPS_THE_ROWS
from ufa_widgets.tables.rows.splits import TEST, TRAIN, SplitPlan, given_parts, split_rows, validation_share
from ufa_widgets.tables.rows.table import Table

from .state import State


@dataclass(frozen=True)
class About:
    """What the page says about the data."""

    title: str = ""
    story: str = ""
    suggested_rules: tuple[str, ...] = ()
    true_rules: tuple[str, ...] = ()
    notices: tuple[str, ...] = ()  # from reading the file


@dataclass(frozen=True)
class Roles:
    """The columns that say how the rows count, and where each is from."""

    weight: str | None = None
    weight_kind: str = SAMPLING
    groups: str | None = None
    site: str | None = None

    @classmethod
    def of(
        cls, frame: pd.DataFrame, outcome: Outcome, weight: Any, kind: Any, groups: Any, site: Any
    ) -> Roles:
        """Without `groups`, a column of people's ids that repeat is taken. False says that there are none."""
        groups = repeated_identifier(frame) if groups is None else None if groups is False else groups
        for role, name in {"weight": weight, "groups": groups, "site": site}.items():
            _check_role(role, name, frame, outcome)
        if site is not None and site == weight:
            raise TableError(f"{site!r} {WEIGHTS_THE_ROWS}, so it cannot be the site. Name another column.")
        if site is not None:
            sites_of(Table.wrap(frame[[site]]), site)
        return cls(weight, checked("weight_kind", kind, WeightKind), groups, site)

    def counting(self, frame: pd.DataFrame) -> Counting:
        return Counting.of(frame, self.weight, self.weight_kind, self.groups or False)

    def longer_table(self, frame: pd.DataFrame) -> np.ndarray:
        """The row of `frame` that each of a study's is. With counts, a study holds the longer table."""
        places = self.counting(frame).longer_table(frame.shape[1])[0] if self.weight_kind == COUNTS else None
        return np.arange(len(frame)) if places is None else places

    def renamed(self, now_called: Callable[[str, str], str]) -> Roles:
        """`now_called` is given a column's name and what the column does."""
        return replace(
            self,
            weight=self.weight and now_called(self.weight, WEIGHTS_THE_ROWS),
            groups=self.groups and now_called(self.groups, GROUPS_THE_ROWS),
        )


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
    roles: Roles = Roles()  # its site is the one at the start
    settings: Mapping[str, Any] = field(default_factory=dict)  # at the start
    known_fingerprint: str = ""

    @classmethod
    def create(
        cls,
        data: Any,
        outcome: Outcome,
        plan: SplitPlan,
        given: Sequence[str] | None,
        roles: Roles,
        about: About,
        author: str,
    ) -> Source:
        original = as_frame(data).reset_index(drop=True)
        frame, reading, known = storable(original), Reading.of(original), ""
        _check_role("split", plan.by, frame, outcome)
        labels = outcome.encode(frame[outcome.name])
        warn_of_unknown(outcome, labels)
        (counting := roles.counting(frame)).counted(labels)  # raises, even for a test row
        is_predictor = counting.is_known_beforehand(labels)
        if roles.weight_kind == COUNTS:
            known, places = fingerprint(frame), roles.longer_table(frame)
            if given is not None and len(given) == len(frame) != len(places):
                given = np.asarray(given)[places].tolist()
            original, frame = (table.iloc[places].reset_index(drop=True) for table in (original, frame))
            labels = labels[places]
        parts = (
            split_rows(Table.wrap(frame), labels, plan) if given is None else given_parts(given, len(frame))
        )
        columns = infer_columns(original.iloc[np.flatnonzero(parts == TRAIN)])
        for name, why in (
            (roles.groups, GROUPS_THE_ROWS),
            (plan.by, "splits the rows"),
            (None if is_predictor else roles.weight, WEIGHTS_THE_ROWS),
        ):
            if name is not None:
                columns[name] = replace(columns[name], left_out=why)
        settings = State(outcome).settings
        return cls(
            frame, parts, plan, columns, outcome, about, author, now(), reading, roles, settings, known
        )

    @cached_property
    def counting(self) -> Counting:
        """Of its own rows, which are already as many as their counts say."""
        counting = self.roles.counting(self.frame)
        return replace(counting, weights=None) if counting.kind == COUNTS else counting

    @cached_property
    def fingerprint(self) -> str:
        """Of the table as it was given."""
        return self.known_fingerprint or fingerprint(self.frame)

    @cached_property
    def people_split_apart(self) -> str | None:
        """The column of people whose rows a random split has put on both sides."""
        if self.plan.method != "random" or self.roles.weight_kind == COUNTS:
            return self.roles.groups if self.plan.method == "random" else None
        return self.roles.groups or repeated_identifier(self.frame)

    @cached_property
    def test_size(self) -> int:
        return int(np.count_nonzero(self.parts == TEST))

    def description(self) -> dict[str, Any]:
        """All but the rows and their parts, as JSON data."""
        own = vars(self.roles) | {"columns": list(self.columns.values())}
        shared = {part.name: getattr(self, part.name) for part in fields(Description) if part.name not in own}
        return msgspec.to_builtins(shared | own)

    @classmethod
    def from_description(cls, data: Mapping[str, Any], frame: pd.DataFrame, parts: np.ndarray) -> Source:
        read = from_json(data, Description)
        described = {part.name: getattr(read, part.name) for part in fields(read)}
        columns = {column.name: column for column in described.pop("columns")}
        if list(columns) != list(frame.columns) or len(parts) != len(frame):
            raise ValueError("its table does not match its description")
        roles = Roles(**{part.name: described.pop(part.name) for part in fields(Roles)})
        if "weight_kind" not in data and described["plan"].method == "group":
            roles = replace(roles, groups=described["plan"].by)
        if not {roles.weight, roles.groups, roles.site} <= {None, *columns}:
            raise ValueError("its table lacks its weights, groups or sites")
        known = described.pop("fingerprint")
        return cls(frame, parts, columns=columns, roles=roles, known_fingerprint=known, **described)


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
    weight_kind: WeightKind = "sampling"
    groups: str | None = None
    site: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)


def _check_role(role: str, name: Any, frame: pd.DataFrame, outcome: Outcome) -> None:
    if name is not None and not (isinstance(name, str) and name in frame and name != outcome.name):
        shown = f", not {name[:100]!r}" if isinstance(name, str) else ""
        hint = suggestion(str(name)[:100], frame.columns.drop(outcome.name))
        raise TableError(f"The {role} must name a column of the table other than the outcome{shown}. {hint}")


def choose_outcome(
    frame: pd.DataFrame, target: str, positive: Any = None, cut: Cut | None = None, **timing: Any
) -> Outcome:
    target, time = str(target), timing.get("time")
    if target not in frame.columns:
        raise TableError(
            f"The target {target!r} is not a column of the table. {suggestion(target, frame.columns)}"
        )
    if frame.shape[1] < 2:
        raise TableError(f"The table has no column besides {target!r}. Add the variables to predict it from.")
    names = time if isinstance(time, tuple | list) else [time]
    if time is not None and time is not False and not all(isinstance(name, str) for name in names):
        raise OptionError("time must name a column of the table, or two: the start and the end.")
    return outcome_asked(frame, frame[target], positive, cut, **timing)


def default_validation_share(frame: pd.DataFrame, outcome: Outcome, roles: Roles) -> float:
    labels, counting = outcome.encode(frame[outcome.name]), roles.counting(frame)
    if outcome.follow_up is not None:
        times = counting.timed(frame, outcome, labels, None, Reading.of(frame).decimal).times
        is_early = np.asarray(times) < outcome.follow_up.horizon
        labels = np.select(
            [labels == UNKNOWN, ~is_early | (labels == COMPETING), labels == 1], [UNKNOWN, 0, 1], UNKNOWN
        )
    places = roles.longer_table(frame)
    return validation_share(labels[places], taken(counting.groups, places))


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
