"""One case, typed in or taken from the rows, and what a model says about it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pandas as pd

from ufa_widgets.errors import TableError
from ufa_widgets.models.model import Model
from ufa_widgets.rules.conditions import Rule
from ufa_widgets.rules.evaluator import rule_rows, unchecked_rows
from ufa_widgets.tables.columns.column import NUMBER, Column
from ufa_widgets.tables.columns.values import to_number


@dataclass(frozen=True)
class Answer:
    """`met` are the model's rules or items that hold, by place; a missing value left `unchecked` open."""

    model: Model
    is_flagged: bool
    met: dict[int, Rule]
    unchecked: list[Rule]
    exemption: Rule | None
    total: int | None

    @classmethod
    def of(cls, model: Model, case: pd.DataFrame) -> Answer:
        table = model.read(case)
        totals = model.ranking(table)
        return cls(
            model,
            bool(model.flagged(table)[0]),
            {place: rule for place, rule in enumerate(model.rules) if rule_rows(table, rule)[0]},
            [rule for rule in model.rules if unchecked_rows(table, rule)[0]],
            next((rule for rule in model.exemptions if rule_rows(table, rule)[0]), None),
            None if totals is None else int(totals[0]),
        )


def typed_case(typed: Mapping[str, str], columns: Iterable[Column], decimal: str) -> pd.DataFrame:
    """One row from values as they were typed. An empty or absent one was not measured."""
    return pd.DataFrame(
        {c.name: [_cell(c, typed.get(c.name, "").strip(), decimal)] for c in columns}, index=[0]
    )


def _cell(column: Column, text: str, decimal: str) -> float | str | None:
    if column.kind != NUMBER:
        return text or None
    value = to_number(text.replace("−", "-").replace(decimal, "."))
    if text and not math.isfinite(value):
        raise TableError(f"“{text}” is not a number for “{column.title}”. Write it like 1250 or 4.5.")
    return value
