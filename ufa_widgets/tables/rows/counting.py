"""How a table's rows count: their weights, of a declared kind, their groups and their follow-up."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from ufa_widgets.checks import checked
from ufa_widgets.errors import OptionError, TableError, suggestion
from ufa_widgets.limits import MAX_CELLS, MAX_ROWS
from ufa_widgets.messages import ByAudience, Message, Setting
from ufa_widgets.tables.columns.identifiers import repeated_identifier
from ufa_widgets.tables.columns.numbers import column_numbers
from ufa_widgets.tables.frames import to_pandas
from ufa_widgets.tables.rows.outcome import UNKNOWN, Outcome

from .splits import group_codes
from .table import Table

WeightKind = Literal["sampling", "counts", "amount"]
SAMPLING, COUNTS, AMOUNT = "sampling", "counts", "amount"
# The first edition of the search took whole weights for counts. Its studies keep their models.
GUESSED = "guessed"
# Sums of squared weights must stay within a float.
_SMALLEST = 1e-100
_FEWEST_GROUPS = 10
WEIGHTS_THE_ROWS = "weights the rows"


@dataclass(frozen=True, eq=False)
class Counting:
    """An array has an entry for each row. A name is that of the column that it came from, if any."""

    weights: np.ndarray | None = None
    kind: str = SAMPLING
    groups: np.ndarray | None = None
    weight_name: str = ""
    groups_name: str = ""
    times: np.ndarray | None = None  # of follow-up

    @classmethod
    def of(
        cls, frame: pd.DataFrame, weight: Any = None, kind: Any = SAMPLING, groups: Any = None
    ) -> Counting:
        """`weight` and `groups` each name a column, or give a value for each row.

        Without `groups`, a column of people's ids that repeat is taken. False says that there are none.
        """
        kind = checked("weight_kind", kind, WeightKind)
        if weight is None and kind != SAMPLING:
            template = "{kind} says what a weight means, and there is none. Give {weight} too."
            how = ByAudience("weight= or sample_weight=", "--weight", "a column of weights")
            raise OptionError(Message("no_weight", template, kind=Setting("weight_kind", kind), weight=how))
        weight_name, weight = _column("weight", weight, frame)
        label = f"The weight {weight_name!r}" if weight_name else "sample_weight"
        weights = None if weight is None else _checked_weights(label, weight, len(frame), kind)
        groups = repeated_identifier(frame) if groups is None else None if groups is False else groups
        groups_name, groups = _column("groups", groups, frame)
        codes = None if groups is None else _checked_groups(groups_name, groups, len(frame))
        return cls(weights, kind, codes, weight_name, groups_name)

    @classmethod
    def like(
        cls,
        frame: pd.DataFrame,
        learned: Mapping[str, Any],
        weight: Any = None,
        kind: Any = None,
        groups: Any = None,
    ) -> Counting:
        """Of new rows, by the columns that a model was `learned` with, where they have them and none is
        given.
        """
        own_weight, own_groups = learned.get("weighted_by"), learned.get("grouped_by")
        weight = (
            None
            if weight is False
            else own_weight
            if weight is None and own_weight in frame.columns
            else weight
        )
        # A cohort may well be one of the study's groups, such as a hospital.
        if groups is None and own_groups in frame.columns and frame[own_groups].nunique() >= _FEWEST_GROUPS:
            groups = own_groups
        own_kind = None if weight is None else learned.get("weight_kind")
        return cls.of(frame, weight, kind or own_kind or SAMPLING, groups)

    def unlike(self, frame: pd.DataFrame, learned: Mapping[str, Any]) -> Iterator[Message]:
        """What these rows lack of the way in which a model's own rows counted."""
        if "weighted_by" in learned and self.weights is None and learned.get("weight_kind") != COUNTS:
            template = (
                "The model was learned with weights{name}, and these {rows} have none. Each counts once, "
                "so their shares and shifts may not be comparable with the model’s own."
            )
            yield Message(
                "no_weights", template, name=f" ({learned['weighted_by']})" * bool(learned["weighted_by"])
            )
        if (name := learned.get("grouped_by")) and self.groups is None and name not in frame.columns:
            template = (
                "These {rows} have no column {name!r}, so they count as independent. If they are "
                "not, "
                "their intervals are too narrow."
            )
            yield Message("no_groups", template, name=name)

    def is_known_beforehand(self, labels: np.ndarray) -> bool:
        """Whether the weight may be a predictor: an amount that the non-cases have too, unlike a loss."""
        others = np.zeros(0) if self.weights is None or self.kind != AMOUNT else self.weights[labels == 0]
        return bool(len(others) and np.mean(others > 0) > 0.5)

    def take(self, rows: np.ndarray) -> Counting:
        arrays: Any = {name: taken(getattr(self, name), rows) for name in ("weights", "groups", "times")}
        return replace(self, **arrays)

    def timed(
        self,
        frame: pd.DataFrame,
        outcome: Outcome,
        labels: np.ndarray,
        time: Any = None,
        decimal: str = ".",
        unit: Any = None,
    ) -> Counting:
        """With each row's follow-up, if the outcome takes time."""
        if outcome.follow_up is None:
            return self
        needed = (labels != UNKNOWN) & self.counted(labels)
        return replace(self, times=outcome.follow_up.times_in(frame, needed, time, decimal, unit))

    def counted(self, labels: np.ndarray) -> np.ndarray:
        """Whether each row counts at all. Only a case needs an amount, and one of 0 is still a case."""
        if self.weights is None:
            return np.ones(len(labels), dtype=bool)
        if self.kind != AMOUNT:
            return self.weights > 0
        name, cases = repr(self.weight_name or "sample_weight"), labels == 1
        if lacking := np.count_nonzero(np.isnan(self.weights[cases])):
            raise TableError(
                f"The amount {name} is missing for {lacking:,} of {cases.sum():,} cases. "
                "Give each case the amount that catching it is worth."
            )
        if cases.any() and not self.weights[cases].any():
            raise TableError(
                f"The amount {name} is zero for every case. Give some cases an amount above zero."
            )
        return np.ones(len(labels), dtype=bool)

    def longer_table(self, columns: int) -> tuple[np.ndarray | None, Counting]:
        """For counts: the row that each row of the longer table repeats, and how those count."""
        if self.weights is None or self.kind != COUNTS:
            return None, self
        if (rows := self.weights.sum()) > (most := min(MAX_ROWS, MAX_CELLS // max(columns, 1))):
            raise TableError(
                f"The counts in {self.weight_name or 'sample_weight'!r} add up to {rows:,.0f} rows, and a "
                f"model learns from at most {most:,}. Divide them all by one number, and round them."
            )
        places = np.repeat(np.arange(len(self.weights)), self.weights.astype(int))
        return places, replace(self, weights=None).take(places)


def taken(values: np.ndarray | None, rows: np.ndarray | slice) -> np.ndarray | None:
    return None if values is None else values[rows]


def _column(role: str, given: Any, frame: pd.DataFrame) -> tuple[str, Any]:
    if not isinstance(given, str):
        name = getattr(given := to_pandas(given), "name", None)
        return name if isinstance(name, str) else "", given
    if given not in frame.columns:
        template = "There is no column {name!r} for {role}. {hint}"
        hint = suggestion(given[:100], frame.columns)
        raise TableError(Message("no_column", template, name=given, role=f"the {role}", hint=hint))
    return given, frame[given]


def _checked_weights(name: str, weights: Any, rows: int, kind: str) -> np.ndarray:
    """One number for each row, from 0 up. A single number stands for every row."""
    given = weights if isinstance(weights, pd.Series) else np.asarray(weights)
    if given.ndim and given.shape != (rows,):
        raise TableError(
            f"{name} has the shape {given.shape}, and there are {rows:,} rows. Give one weight a row."
        )
    cells = pd.Series(given if given.ndim else np.full(rows, given))
    values = column_numbers(cells)
    unreadable = ~np.isfinite(values)
    if kind == AMOUNT and unreadable.any():
        unreadable &= (cells.notna() & (cells.astype("string").str.strip() != "")).to_numpy(dtype=bool)
    from_zero = "Give each row a weight from 0 up" + "; 0 leaves it out" * (kind != AMOUNT)
    for faulty, problem, remedy in (
        (unreadable, "missing or no finite number", from_zero),
        (values < 0, "negative", from_zero),
        (
            kind == COUNTS and values != np.round(values),
            "no whole number",
            "Counts are whole; for weights that stand for a population, declare the kind 'sampling'",
        ),
    ):
        if np.any(faulty):
            raise TableError(
                f"{name} is {problem} in {np.count_nonzero(faulty):,} of {rows:,} rows, first in row "
                f"{np.argmax(faulty) + 1:,}. {remedy}."
            )
    if not (values > 0).any():
        raise TableError(f"{name} is zero in every row. Give some rows a weight above zero.")
    if not _SMALLEST <= np.nanmax(values) <= 1 / _SMALLEST:
        raise TableError(
            f"{name} reaches {np.nanmax(values):g}, which cannot be computed with. "
            "Multiply all the weights by one number."
        )
    return values


def _checked_groups(name: str, groups: Any, rows: int) -> np.ndarray:
    label = f"The column of groups {name!r}" if name else "groups"
    if np.shape(groups) != (rows,):
        raise TableError(
            f"{label} has the shape {np.shape(groups)}, and there are {rows:,} rows. Give one group a row."
        )
    cells = pd.Series(groups)
    codes = group_codes(Table.wrap(cells.to_frame("group")), "group")
    if cells.isna().all() or (rows > 1 and not codes.any()):
        raise TableError(
            f"{label} has {'no values' if cells.isna().all() else 'one value only'}. "
            "Name the column that says whose each row is, such as a patient's id."
        )
    return codes
