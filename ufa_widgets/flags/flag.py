"""A flag: one significant tail of one variable."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..rules.conditions import Condition, Side
from ..tables.table import Table
from ..tables.values import COMPARE, format_number
from .corrections import p_values

_WORDS = {"<": "below", "<=": "at or below", ">": "above", ">=": "at or above"}


class Flag(NamedTuple):
    """`rate` and `baseline_rate` are the mean outcome in the tail and between the quartiles."""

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
    names = list(dict.fromkeys(condition.variable for condition in conditions))
    values = dict(zip(names, table.matrix(names)[:, rows], strict=True))
    up = np.empty((len(flags), len(np.arange(len(table))[rows])), dtype=bool)
    for index, condition in enumerate(conditions):
        up[index] = COMPARE[condition.op](values[condition.variable], condition.number)
    return up.T


def flag_counts(up: np.ndarray, flags: Sequence[Flag]) -> np.ndarray:
    """Each row's number of high-risk flags, and of low-risk flags."""
    high = np.array([flag.is_high_risk for flag in flags], dtype=bool)
    return np.column_stack([up[:, high].sum(axis=1), up[:, ~high].sum(axis=1)])


def flag_table(flags: Sequence[Flag]) -> pd.DataFrame:
    z = np.array([flag.z for flag in flags], dtype=float)
    return pd.DataFrame(
        {
            "variable": pd.Series([flag.condition.variable for flag in flags], dtype=str),
            "side": pd.Series([flag.side.preposition for flag in flags], dtype=str),
            "threshold": np.array([flag.condition.number for flag in flags], dtype=float),
            "risk": pd.Series([flag.risk for flag in flags], dtype=str),
            "support": np.array([flag.support for flag in flags], dtype=np.int64),
            "rate": np.array([flag.rate for flag in flags], dtype=float),
            "baseline_rate": np.array([flag.baseline_rate for flag in flags], dtype=float),
            "z": z,
            "p_value": p_values(z, np.array([flag.freedom for flag in flags], dtype=float)),
        }
    )
