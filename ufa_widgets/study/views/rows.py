"""Single rows, of the study or typed in: what a model says about each, and why."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ufa_widgets.errors import OptionError, TableError
from ufa_widgets.models.model import Model
from ufa_widgets.rules.conditions import Condition, Rule
from ufa_widgets.rules.evaluator import condition_rows, rule_rows, unchecked_rows
from ufa_widgets.study.solving.result import Result
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.columns.column import NUMBER, Column
from ufa_widgets.tables.columns.values import format_number, to_number
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

TIER = "tier "  # before its place
SELECTIONS = {
    "missed": "Missed",
    "false_alarms": "False alarms",
    "caught": "Caught",
    "cleared": "Cleared",
    "censored": "Censored",
}


@dataclass(frozen=True)
class ExplainedRow:
    """`fired` numbers the rules that fire. Without any, `nearest` is the rule that came closest."""

    number: int  # from 1, in the order of the file
    positive: bool
    predicted: bool
    cells: dict[str, str]
    fired: list[int]
    nearest: int | None
    failed: list[Condition]  # of the nearest rule
    total: int | None  # of a points score
    exemption: str
    tier: str  # where the tiers are named
    ending: str  # under follow-up: how it ended, and when
    is_censored: bool


class RowBrowser:
    def __init__(self, result: Result, rows: Sample) -> None:
        self.result, self.rows = result, (rows := rows.everyone)
        self._rules = list(result.rules)
        self._fired = result.deployable.fired(rows.table)
        self.answers = result.deployable.answers(rows.table)
        self.predicted = self.answers > 0

    def select(self, selection: str, alone: bool = False) -> np.ndarray:
        """The places of the rows in `selection`: one of SELECTIONS, or the index of a rule as text."""
        positive, predicted = self.rows.positive, self.predicted
        if selection.startswith(TIER):
            return np.flatnonzero(self.answers == int(selection.removeprefix(TIER)))
        if selection == "censored":
            return np.flatnonzero(self.rows.censored)
        if selection in SELECTIONS:
            is_positive, is_flagged = (
                selection in ("missed", "caught"),
                selection in ("caught", "false_alarms"),
            )
            return np.flatnonzero((positive == is_positive) & (predicted == is_flagged) & ~self.rows.censored)
        if selection not in map(str, range(len(self._rules))):
            raise OptionError(f"The model has no rule {selection!r}. Choose one from the list.")
        covered = self._fired[int(selection)]
        return np.flatnonzero(covered & (self._fired.sum(axis=0) == 1) if alone else covered)

    def explain(self, places: np.ndarray, names: list[str]) -> list[ExplainedRow]:
        table = self.rows.table.take(places)
        cells = {name: _shown(table, name) for name in names}
        holds = {c: condition_rows(table, c) for rule in self._rules for c in rule.conditions}
        explained, model = [], self.result.deployable
        totals, exempting = model.ranking(table), model.exempting(table)
        for index, place in enumerate(places):
            failures = [[c for c in rule.conditions if not holds[c][index]] for rule in self._rules]
            fired = [number for number, failed in enumerate(failures, start=1) if not failed]
            closest = min(
                range(len(failures)), key=lambda k: (len(failures[k]) / len(self._rules[k]), k), default=None
            )
            explained.append(
                ExplainedRow(
                    number=int(table.frame.index[index]) + 1,
                    positive=bool(self.rows.positive[place]),
                    predicted=bool(self.predicted[place]),
                    cells={name: cells[name][index] for name in names},
                    fired=fired,
                    nearest=None if fired or closest is None else closest + 1,
                    failed=[] if closest is None else failures[closest],
                    total=None if totals is None else int(totals[index]),
                    exemption=exempting[index],
                    tier=model.decision.names[self.answers[place] * 1] * model.decision.is_named,
                    ending=self._ending(place),
                    is_censored=bool(self.rows.censored[place]),
                )
            )
        return explained

    def _ending(self, place: int) -> str:
        rows, outcome = self.rows, self.rows.outcome
        if rows.times is None or outcome.follow_up is None:
            return ""
        time, horizon = float(rows.times[place]), outcome.follow_up.horizon
        if time > horizon or not (rows.labels[place] or rows.censored[place]):
            return f"no event {outcome.follow_up}"
        what = "censored" if rows.censored[place] else cell_text(rows.table.frame[outcome.name].iloc[place])
        what = {"1": "event", "true": "event"}.get(what.lower(), what) if rows.positive[place] else what
        return f"{what} at {time:,.6g} {outcome.follow_up.unit}".strip()


def _shown(table: Table, name: str) -> list[str]:
    """A ratio or a computed value has sixteen digits, which would push the other columns out of view."""
    cells = table.cells(name)
    if table.column(name).kind != NUMBER:
        return cells
    return [
        f"{format_number(float(f'{float(c):.6g}'))}…" if len(c.partition(".")[2]) > 6 else c for c in cells
    ]


@dataclass(frozen=True)
class Answer:
    """`met` are the model's rules or items that hold, by place; a missing value left `unchecked` open."""

    model: Model
    is_flagged: bool
    met: dict[int, Rule]
    unchecked: list[Rule]
    exemption: Rule | None
    total: int | None
    tier: int
    unusual: list[str]  # the variables whose values lie outside the training range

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
            int(model.tiers(table)[0]),
            [
                model.columns[name].title
                for name, (low, high) in model.ranges.items()
                if not low <= np.nan_to_num(table.numbers(name)[0], nan=low) <= high
            ],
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
