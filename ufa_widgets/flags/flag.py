"""A flag: one significant tail or category of one variable."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ufa_widgets.rules.conditions import Condition, Side
from ufa_widgets.rules.evaluator import condition_rows
from ufa_widgets.tables.columns.values import COMPARE, format_number
from ufa_widgets.tables.rows.table import Table

from .corrections import p_values
from .search import finite_range

_WORDS = {"<": "below", "<=": "at or below", ">": "above", ">=": "at or above"}


class Flag(NamedTuple):
    """`rate` and `baseline_rate` are the mean outcome in the tail and between the quartiles.

    A category is compared with its variable's other rows.
    """

    condition: Condition
    support: int
    rate: float
    baseline_rate: float
    z: float
    freedom: float = math.inf  # of Student's t, for a continuous outcome

    @property
    def is_high_risk(self) -> bool:
        return self.z > 0

    @property
    def risk(self) -> str:
        return "high" if self.is_high_risk else "low"

    @property
    def side(self) -> Side:
        return self.condition.side

    @property
    def tail(self) -> str:
        if self.condition.categories:
            return f"of {self.condition.categories[0]}"
        return f"{_WORDS[self.condition.op]} {format_number(self.condition.number)}"

    def sentence(self, outcome: str | None) -> str:
        """The flag in the paper's form. A continuous outcome has no class to name."""
        measure = "mean outcome" if outcome is None else f"incidence of {outcome}"
        return (
            f"For {self.condition.variable}, a value {self.tail} is associated with a significantly "
            f"{'higher' if self.is_high_risk else 'lower'} {measure}."
        )


def raised(table: Table, flags: Sequence[Flag], rows: np.ndarray | slice = slice(None)) -> np.ndarray:
    """A Boolean for each row and flag. A missing value raises no flag."""
    conditions = [flag.condition for flag in flags]
    names = list(dict.fromkeys(condition.variable for condition in conditions if condition.is_bound))
    values = dict(zip(names, table.matrix(names)[:, rows], strict=True))
    up = np.empty((len(flags), len(np.arange(len(table))[rows])), dtype=bool)
    for index, condition in enumerate(conditions):
        if condition.is_bound:
            up[index] = COMPARE[condition.op](values[condition.variable], condition.number)
        else:
            up[index] = condition_rows(table, condition)[rows]
    return up.T


def flag_counts(up: np.ndarray, flags: Sequence[Flag]) -> np.ndarray:
    """Each row's number of high-risk flags, and of low-risk flags."""
    high = np.array([flag.is_high_risk for flag in flags], dtype=bool)
    return np.column_stack([up[:, high].sum(axis=1), up[:, ~high].sum(axis=1)])


def with_bands(table: Table, flags: Sequence[Flag]) -> list[Flag]:
    """Then, on each flagged side, the tails from the quartile and from the median. They keep its figures."""
    bands: dict[Condition, Flag] = {}
    for flag in (flag for flag in flags if flag.condition.is_bound):
        values, compare = finite_range(table.numbers(flag.condition.variable)), COMPARE[flag.condition.op]
        shares = [0.25, 0.5] if flag.side is Side.BELOW else [0.75, 0.5]
        for cut in np.nanquantile(values, shares, method="nearest").tolist():
            if np.count_nonzero(compare(values, cut)) not in (0, flag.support):
                band = flag.condition._replace(value=cut)
                bands[band] = flag._replace(condition=band)
    return [*flags, *bands.values()]


def flag_table(flags: Sequence[Flag], categories: bool = False) -> pd.DataFrame:
    """`categories` adds the column that names a flagged category."""
    conditions = [flag.condition for flag in flags]
    labels = pd.Series([next(iter(condition.categories), None) for condition in conditions], dtype=object)
    z = np.array([flag.z for flag in flags], dtype=float)
    return pd.DataFrame(
        {
            "variable": pd.Series([flag.condition.variable for flag in flags], dtype=str),
            "side": pd.Series(
                [c.side.preposition if c.is_bound else "equals" for c in conditions], dtype=str
            ),
            "threshold": np.array([c.number if c.is_bound else np.nan for c in conditions], dtype=float),
            **({"category": labels} if categories else {}),
            "risk": pd.Series([flag.risk for flag in flags], dtype=str),
            "support": np.array([flag.support for flag in flags], dtype=np.int64),
            "rate": np.array([flag.rate for flag in flags], dtype=float),
            "baseline_rate": np.array([flag.baseline_rate for flag in flags], dtype=float),
            "z": z,
            "p_value": p_values(z, np.array([flag.freedom for flag in flags], dtype=float)),
        }
    )
