"""A state applied to a study's rows: the training and validation tables, and the spec for the solver."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.errors import RuleError, TableError, UfaError, require_columns
from ufa_widgets.evaluation.rivals.benchmarks import marks_of
from ufa_widgets.learning.spec import FitSpec, Item
from ufa_widgets.models.model import columns_behind
from ufa_widgets.rules.conditions import Condition, Line, Role, Side
from ufa_widgets.rules.parser import parse_lines
from ufa_widgets.tables.columns.column import CATEGORY, NUMBER, Column
from ufa_widgets.tables.columns.titles import told_apart
from ufa_widgets.tables.rows.counting import GUESSED, SAMPLING, Counting, taken
from ufa_widgets.tables.rows.outcome import UNKNOWN, Outcome
from ufa_widgets.tables.rows.sample import Sample, require_both_classes, require_followed
from ufa_widgets.tables.rows.splits import TEST, TRAIN, VALIDATION
from ufa_widgets.tables.rows.table import Table
from ufa_widgets.tables.rows.timelike import (
    LOOKS_LIKE_FOLLOW_UP,
    Timelike,
    is_named_as_time,
    kept_from_rules,
    timelike_columns,
)

from .source import Source
from .state import ExpertRule, State

SWITCHED_OFF = "left out by hand"
WAS_THE_OUTCOME = "was the outcome"
IS_THE_SITE = "is the site"


class Workspace:
    """The rows under one outcome and one set of columns. Tables are indexed by place in the file."""

    def __init__(
        self,
        source: Source,
        outcome: Outcome,
        edited: tuple[Column, ...],
        all_rows: bool,
        site: str | None,
        not_follow_up: tuple[str, ...],
        edition: int,
    ) -> None:
        self.source, self.outcome, self._edition = source, outcome, edition
        self.parts = np.full_like(source.parts, TRAIN) if all_rows else source.parts
        self.sealed = int(np.count_nonzero(self.parts == TEST))
        columns = {**source.columns, **{column.name: column for column in edited}}
        self.target = columns.pop(outcome.name)
        for name in outcome.follow_up.columns if outcome.follow_up else ():
            del columns[name]
        if site in columns:
            columns[site] = replace(columns[site], kind=CATEGORY, left_out=IS_THE_SITE)
        self.columns: dict[str, Column] = {}
        for name, column in told_apart(columns).items():
            # A variable derived from what is now the outcome would give the outcome away.
            if all(origin in self.columns for origin in column.sources):
                self.columns[name] = column
        self.timelike: list[Timelike] = []
        is_named = any(is_named_as_time(name, outcome.name) for name in self.columns)
        if edition > 1 and (is_named or outcome.follow_up):
            frame = source.frame.iloc[rows := np.flatnonzero(source.parts == TRAIN)]
            table, times = Table(frame, self.columns), taken(self._counting.times, rows)
            self.timelike = timelike_columns(table, outcome, self.labels_in(frame), times)
        self.in_doubt = [one.time for one in self.timelike if one.time not in not_follow_up]
        if self.in_doubt:
            self.columns = kept_from_rules(self.columns, self.in_doubt)
        self._parsed: dict[str, list[Line]] = {}

    @cached_property
    def training(self) -> Sample:
        training = self._part(TRAIN)
        if self.outcome.follow_up is not None:
            parts = {
                "training rows": training,
                "validation rows": self.validation,
                "test rows": self._part(TEST),
            }
            require_followed(parts)
            require_both_classes(training)
        if training.positive.all() or not training.positive.any():
            raise TableError(
                f"The training rows hold only one class of {self.outcome.name!r}. "
                "Choose another outcome or class, or hold fewer rows out."
            )
        return training

    @cached_property
    def validation(self) -> Sample:
        return self._part(VALIDATION)

    @property
    def in_view(self) -> tuple[str, Sample]:
        """The rows on which a model's own rules are shown, and their name."""
        return ("validation", self.validation) if len(self.validation) else ("training", self.training)

    @cached_property
    def unsealed(self) -> Sample:
        """The training and validation rows together, for cross-validation."""
        return self._part(TRAIN, VALIDATION) if len(self.validation) else self.training

    @cached_property
    def without_outcome(self) -> int:
        """How many training and validation rows are left out for want of an outcome."""
        return (
            int(np.count_nonzero(self.parts != TEST))
            - len(self.training.everyone)
            - len(self.validation.everyone)
        )

    def test_rows(self) -> Sample:
        """The sealed rows. Only a result whose state has been revealed calls this."""
        return self._part(TEST)

    def parse(self, text: str) -> list[Line]:
        if text not in self._parsed:
            if len(self._parsed) > 500:  # the editor parses each keystroke
                self._parsed.clear()
            try:
                self._parsed[text] = parse_lines(text, self.training.table)
            except RuleError as fault:
                # The parser sees no outcome, and would suggest some other column in its place.
                if fault.code == "no_variable" and (role := self.role_of(name := fault.fields["name"])):
                    message = f"{name!r} is {role}, so a rule cannot use it."
                    raise RuleError(message, fault.text, fault.position) from None
                raise
        return self._parsed[text]

    def role_of(self, name: str) -> str:
        """Why a column of the table is not among `columns`, or else an empty text."""
        timers = self.outcome.follow_up.columns if self.outcome.follow_up else []
        return "the outcome" if name == self.outcome.name else "the outcome’s follow-up" * (name in timers)

    def labels_in(self, frame: pd.DataFrame) -> np.ndarray:
        """The rows' outcomes, as `Outcome.encode` gives them, but for the missing codes."""
        name = self.target.name
        labels = self.outcome.encode(frame[name])
        if not self.target.missing:
            return labels
        known, filled = (
            Table(frame, {name: c}).present(name) for c in (self.target, replace(self.target, missing=()))
        )
        return np.where(filled & ~known, UNKNOWN, labels)

    @cached_property
    def _counting(self) -> Counting:
        source = self.source
        if self.outcome.follow_up is None:
            return source.counting
        times = source.reading.attach(source.frame[self.outcome.follow_up.columns])
        labels = self.labels_in(source.frame)
        return source.counting.timed(times, self.outcome, labels, None, source.reading.decimal)

    def _part(self, *parts: int) -> Sample:
        source, rows = self.source, np.flatnonzero(np.isin(self.parts, parts))
        frame, counting = source.frame.iloc[rows], self._counting.take(rows)
        if self._edition == 1 and counting.kind == SAMPLING:
            counting = replace(counting, kind=GUESSED)
        return Sample.of(frame, self.columns, self.outcome, self.labels_in(frame), counting, source.plan)


@dataclass(frozen=True)
class Plan:
    """What the solver is asked for a state. `owners` has the rule's key for each of the spec's lines."""

    state: State
    workspace: Workspace
    spec: FitSpec
    owners: tuple[str, ...]
    faults: Mapping[str, str]  # by key, why a rule no longer fits the table and is set aside
    item_faults: Mapping[str, str]  # the same for an item, by its text

    @classmethod
    def of(cls, state: State, workspace: Workspace) -> Plan:
        columns = workspace.columns
        reasons = [SWITCHED_OFF, IS_THE_SITE, LOOKS_LIKE_FOLLOW_UP]
        reasons += [WAS_THE_OUTCOME] if state.options.edition > 1 else []
        switched_off = {c.name for c in columns.values() if c.left_out in reasons}
        switched_off |= set(state.options.forbidden)
        spec = FitSpec(
            options=replace(
                state.options,
                forbidden=tuple(sorted(switched_off & columns.keys())),
                learn_missing=state.options.learn_missing_among(columns),
            ),
            cuts="auto" if state.grid else "thresholds",
            sliders={
                (bound.variable, bound.side): bound
                for bound in state.thresholds
                if bound.variable in columns and columns[bound.variable].kind == NUMBER
            },
        )
        lines: list[tuple[str, Line]] = []
        faults = {}
        for rule in state.rules:
            try:
                parsed = lines_of(rule, workspace)
                for line in parsed:
                    spec.resolve(workspace.training, line)
                    spec.options.place_of(line.tier)
            except RuleError as fault:
                faults[rule.key] = fault.message
            else:
                lines += [(rule.key, line) for line in parsed if rule.enabled]
        items, item_faults = [], {}
        for item in state.items:
            try:
                line = item_line(workspace, spec, item.text)
            except RuleError as fault:
                item_faults[item.text] = fault.message
            else:
                items.append(Item(replace(line, role=Role.REJECTED) if item.rejected else line, item.points))
        spec = replace(
            spec,
            lines=tuple(line for _, line in lines),
            items=tuple(items),
            adopted=state.adopted,
            recalibration=state.recalibration,
        )
        return cls(state, workspace, spec, tuple(key for key, _ in lines), faults, item_faults)

    @property
    def training(self) -> Sample:
        return self.workspace.training

    @cached_property
    def benchmark_faults(self) -> dict[str, str]:
        """By name, why a benchmark no longer fits the table."""
        faults = {}
        for known in self.state.benchmarks:
            try:
                require_columns([known.text] * known.is_score, self.workspace.columns, "study")
                marks_of(self.training.table, known.given, known.is_score)
            except UfaError as fault:
                name = known.text if known.is_score else fault.fields.get("name", "")
                role = self.workspace.role_of(name)
                faults[known.name] = f"{name!r} is now {role}." if role else fault.message
        return faults

    @property
    def spec_for_folds(self) -> FitSpec:
        """Without the rules that were kept from the solver: those have seen every fold's rows."""
        kept = {rule.key for rule in self.state.rules if rule.was_learned}
        lines = (line for key, line in zip(self.owners, self.spec.lines, strict=True) if key not in kept)
        return replace(self.spec, lines=tuple(lines))

    def slider(self, name: str, side: Side) -> Condition | None:
        return self.spec.slider(self.training, name, side)

    def item_line(self, text: Any) -> Line:
        return item_line(self.workspace, self.spec, text)

    def detours(self) -> list[tuple[str, str]]:
        """Each variable that is switched off, with a derived variable through which it is still used."""
        off, table = self.spec.options.forbidden, self.training.table
        in_use = [
            c.name for c in self.state.columns if c.formula and c.name in table.columns and c.name not in off
        ]
        return [
            (name, derived) for derived in in_use for name in columns_behind(table, [derived]) if name in off
        ]

    def with_options(self, **changes: Any) -> Plan:
        state = replace(self.state, options=replace(self.state.options, **changes), adopted=None)
        return replace(self, state=state, spec=replace(self.spec.with_options(**changes), adopted=None))

    def moved(self, bound: Condition) -> Plan:
        """The plan with one slider elsewhere, as it is during a drag."""
        sliders = {**self.spec.sliders, (bound.variable, bound.side): bound}
        return replace(self, spec=replace(self.spec, sliders=sliders))


def lines_of(rule: ExpertRule, workspace: Workspace) -> list[Line]:
    lines = workspace.parse(rule.text)
    return [
        replace(
            line, weight=rule.weight, required=rule.required, role=rule.role, tier=rule.tier * rule.required
        )
        for line in lines
    ]


def item_line(workspace: Workspace, spec: FitSpec, text: Any) -> Line:
    if not isinstance(text, str) or not (lines := workspace.parse(text)):
        raise RuleError("An item is a condition, such as age >= 65, or several joined by 'and'.")
    if len(lines) > 1:
        raise RuleError("An item is one test, with no 'or'. Add each part as an item of its own.")
    if lines[0].source != lines[0].text:
        raise RuleError(
            "An item takes no tag. Exemptions and directions are set with the rules, and hold here."
        )
    spec.resolve(workspace.training, lines[0])
    return lines[0]
