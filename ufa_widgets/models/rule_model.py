"""A finished model: rules, the labels that they choose between, and how their columns are read."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..errors import TableError, suggestion
from ..rules.evaluator import firing
from ..rules.ruleset import RuleSet
from ..tables.columns import Column
from ..tables.outcome import Outcome
from ..tables.table import Table, as_frame


@dataclass(frozen=True)
class RuleModel:
    """`columns` holds the variables that the rules use, and those that derived ones are computed from."""

    rules: RuleSet
    columns: Mapping[str, Column]
    outcome: Outcome
    describes_positive: bool

    @classmethod
    def on(cls, table: Table, rules: RuleSet, outcome: Outcome, describes_positive: bool) -> RuleModel:
        return cls(rules, columns_behind(table, rules.variables), outcome, describes_positive)

    @property
    def described(self) -> Any:
        return self.outcome.positive if self.describes_positive else self.outcome.negative

    @property
    def otherwise(self) -> Any:
        return self.outcome.negative if self.describes_positive else self.outcome.positive

    @property
    def inputs(self) -> list[Column]:
        """The columns that new data must have."""
        return [column for column in self.columns.values() if not column.formula]

    def fired(self, data: Any) -> np.ndarray:
        """A Boolean for each rule and row."""
        frame = as_frame(data)
        for column in self.inputs:
            if column.name not in frame.columns:
                hint = suggestion(column.name, frame.columns)
                raise TableError(f"The model needs a column {column.name!r}, and the data has none. {hint}")
        return firing(Table(frame, self.columns), list(self.rules))

    def is_positive(self, data: Any) -> np.ndarray:
        return self.fired(data).any(axis=0) == self.describes_positive

    def first_fired(self, data: Any) -> np.ndarray:
        """For each row, the text of the first rule that fires, or an empty text."""
        fired = self.fired(data)
        first = np.vstack([fired, np.ones(fired.shape[1], dtype=bool)]).argmax(axis=0)
        return np.array([*map(str, self.rules), ""], dtype=object)[first]


def columns_behind(table: Table, names: Iterable[str]) -> dict[str, Column]:
    """The named columns, each after those that it is derived from."""
    columns: dict[str, Column] = {}
    for name in names:
        column = table.column(name)
        columns |= columns_behind(table, (source for _, source in column.formula)) | {name: column}
    return columns
