"""Dividing rows into training, validation and test parts, before anything is learned from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
import pandas as pd

from ufa_widgets.errors import OptionError, TableError
from ufa_widgets.messages import Message, Setting
from ufa_widgets.tables.columns.column import DATE

from .table import Table

TRAIN, VALIDATION, TEST = 0, 1, 2
PART_NAMES = ("train", "validation", "test")
_FEWEST_CASES = 100
METHODS = ("random", "group", "date")


@dataclass(frozen=True)
class SplitPlan:
    """How a split was made. The method "given" means that the caller named each row's part."""

    method: str = "random"
    by: str | None = None
    validation: float = 0.2
    test: float = 0.2
    random_state: int = 0

    def __post_init__(self) -> None:
        for name, share in (("validation", self.validation), ("test", self.test)):
            if not isinstance(share, Real) or not 0 <= float(share) < 1:
                template = "{name} must be a share from 0 to below 1, such as 0.2, not {share!r}."
                raise OptionError(Message("bad_value", template, name=Setting(name), share=share))
        if self.validation + self.test >= 1:
            raise OptionError("validation and test leave no training rows. Make their sum less than 1.")
        if not isinstance(self.random_state, Integral) or self.random_state < 0:
            raise OptionError(f"random_state must be a whole number from 0 up, not {self.random_state!r}.")
        if self.method not in (*METHODS, "given"):
            raise OptionError(f"split must be 'random', 'group' or 'date', not {self.method!r}.")
        if self.method != "given" and (self.method != "random") != (self.by is not None):
            raise OptionError(
                Message("split_by", "A split by group or date and {by} go together.", by=Setting("split_by"))
            )
        # NumPy's numbers would not go into a study file.
        for name, plain in (("validation", float), ("test", float), ("random_state", int)):
            object.__setattr__(self, name, plain(getattr(self, name)))

    @property
    def is_dated(self) -> bool:
        """Parts that were given may name the column of dates too, which folds then follow."""
        return self.by is not None and self.method != "group"

    @property
    def in_words(self) -> str:
        return {
            "random": "at random, with the same share of cases in each part",
            "group": f"by “{self.by}”, so that each of its values is in one part only",
        }.get(self.method, str(self))

    def __str__(self) -> str:
        return {
            "random": f"at random, stratified by outcome (seed {self.random_state})",
            "group": f"by {self.by}: each of its values is in one part (seed {self.random_state})",
            "date": f"by “{self.by}”: the earliest rows train and the latest test",
            "given": "as given, row by row",
        }[self.method]


def validation_share(labels: np.ndarray, groups: np.ndarray | None) -> float:
    """By default. A part with few cases says little, and its rows are better learned from."""
    units = np.arange(len(labels)) if groups is None else groups
    others, cases = (SplitPlan.validation * len(np.unique(units[labels == label])) for label in (0, 1))
    return SplitPlan.validation if cases >= _FEWEST_CASES and others >= _FEWEST_CASES / 2 else 0.0


def split_rows(table: Table, labels: np.ndarray, plan: SplitPlan) -> np.ndarray:
    """Each row's part. Only the random split looks at the outcome."""
    generator = np.random.default_rng(plan.random_state)
    if plan.by is None:
        parts = np.empty(len(labels), dtype=np.int8)
        for label in np.unique(labels):
            rows = generator.permutation(np.flatnonzero(labels == label))
            parts[rows] = _parts_in_order(np.ones(len(rows), dtype=int), plan)
        return parts
    if plan.method == "group":
        blocks = group_codes(table, plan.by)
        blocks = generator.permutation(blocks.max() + 1)[blocks]
    else:
        blocks = np.unique(date_ranks(table, plan.by), return_inverse=True)[1]
    parts = _parts_in_order(np.bincount(blocks), plan)[blocks]
    if (plan.validation and VALIDATION not in parts) or (plan.test and TEST not in parts):
        raise TableError(f"{plan.by!r} has too few values to fill every part. Split by another column.")
    return parts


def given_parts(names: Sequence[str], rows: int) -> np.ndarray:
    parts = pd.Index(PART_NAMES).get_indexer(list(names))
    if len(parts) != rows or (parts < 0).any():
        raise OptionError(f"split must give 'train', 'validation' or 'test' for each of the {rows:,} rows.")
    return parts.astype(np.int8)


def group_codes(table: Table, name: str) -> np.ndarray:
    """A number for each group. A row without a group is a group of its own."""
    cells = table.frame[name]
    # Plain numbers need no cleaning, and there may be a million of them.
    codes = (
        pd.factorize(cells, sort=True)[0]
        if cells.dtype.kind in "iuf"
        else table.categories(name).codes.copy()
    )
    gaps = codes < 0
    codes[gaps] = codes.max(initial=-1) + 1 + np.arange(gaps.sum())
    return codes


def _parts_in_order(sizes: np.ndarray, plan: SplitPlan) -> np.ndarray:
    """Parts for blocks of rows that must stay together. The first block always trains."""
    middles = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
    parts = np.searchsorted([1 - plan.test - plan.validation, 1 - plan.test], middles)
    parts[0] = TRAIN
    return parts.astype(np.int8)


def date_ranks(table: Table, name: str) -> np.ndarray:
    column = table.column(name)
    if column.numeric:
        dates = pd.Series(table.numbers(name))
    elif column.stored == DATE and table.frame[name].dtype != object:
        dates = table.frame[name]
    else:
        dates = pd.to_datetime(table.frame[name], format="ISO8601", errors="coerce", utc=True)
    if gaps := int(dates.isna().sum()):
        raise TableError(
            Message(
                "undated",
                "{gaps:,} rows have no readable date in {name!r}, so they have no place in time. "
                "Fill them in, write dates as 2024-01-31, or read the file with {how}.",
                gaps=gaps,
                name=name,
                how=Setting("dayfirst"),
            )
        )
    return dates.rank(method="dense").to_numpy()
