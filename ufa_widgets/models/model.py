"""The one interface of a finished model. Estimators, commands, panels and reports use only this."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from ufa_widgets.errors import TableError, suggestion
from ufa_widgets.messages import ByAudience, Message
from ufa_widgets.rules.conditions import Rule
from ufa_widgets.rules.evaluator import firing, unchecked_rows
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.columns.new_rows import for_recipes
from ufa_widgets.tables.columns.numbers import is_single
from ufa_widgets.tables.frames import as_frame
from ufa_widgets.tables.rows.counting import AMOUNT, Counting
from ufa_widgets.tables.rows.outcome import Outcome
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

from .bands import Banded
from .baseline import Baseline
from .exports.python import python_source
from .exports.sql import sql_expression
from .exports.sql_select import sql_select
from .expression import AllOf, Compare, Expression, First, Node, Program, formula_tree, rule_test
from .misfits import Profile, profiles_of
from .objective import Objective


@dataclass(frozen=True)
class Decision:
    """A score that reaches a boundary is in the tier above it. `names` are the tiers', from the lowest."""

    boundaries: tuple[float, ...]
    names: tuple[str, ...] = field(default=("cleared", "alert"), compare=False)
    actions: tuple[str, ...] = field(default=(), compare=False)  # one for each tier, once those are named

    def __post_init__(self) -> None:
        if len(self.names) != len(self.boundaries) + 1 or len(self.actions) not in (0, len(self.names)):
            raise ValueError("its tiers do not match their names")
        if list(self.boundaries) != sorted(self.boundaries):
            raise ValueError("its tiers are out of order")

    @property
    def is_named(self) -> bool:
        return bool(self.actions)

    @property
    def cutoff(self) -> float:
        """The lowest score that is flagged."""
        return self.boundaries[0]

    def tier(self, scores: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.boundaries, scores, side="right")

    def flags(self, scores: np.ndarray) -> np.ndarray:
        return scores >= self.cutoff


@dataclass(frozen=True)
class FitRecord:
    """How a model came about. Nothing in it changes a prediction."""

    origins: tuple[str, ...]
    objective: Objective
    budget: int
    proven_optimal: bool
    lower_bound: float
    settings: dict[str, Any]  # the estimator's parameters, apart from the solver
    named_features: bool
    features: list[str]


class Firing(NamedTuple):
    """On the training rows: the share that a rule fired on, and the positives' share of those."""

    rate: float
    precision: float | None


@dataclass(frozen=True, kw_only=True)
class Model(ABC):
    """`rules` are what it tests a row with: the rules of a rule set, or the items of a score. A row that
    meets one of `exemptions` is never flagged.

    `columns` has the recipes of the variables that it uses, each after those that it is derived from.

    A model that is only being looked at needs no `profiles`, `firings` or `record`.
    """

    form: ClassVar[str]  # names it in files and in `Study.set_options`, and its templates
    title: ClassVar[str]  # as in "the rules"
    noun: ClassVar[str]  # for one of `rules`
    is_graded: ClassVar[bool] = False  # whether its risks are used, and not only its answers
    has_program: ClassVar[bool] = False  # whether an integer program states how it was chosen

    columns: Mapping[str, Column]
    outcome: Outcome
    rules: RuleSet
    decision: Decision
    describes_positive: bool = True
    exemptions: RuleSet = field(default_factory=RuleSet)
    profiles: Mapping[str, Profile] = field(default_factory=dict)
    firings: tuple[Firing, ...] = ()  # one for each rule
    baseline: Baseline | None = None
    record: FitRecord | None = None

    @property
    def inputs(self) -> list[Column]:
        """The columns that new data must have."""
        return [column for column in self.columns.values() if not column.formula]

    def read(self, data: Any) -> Table:
        """`data` through the model's recipes."""
        frame = as_frame(data)
        for column in self.inputs:
            if column.name not in frame.columns:
                spare = [name for name in frame.columns if name not in self.columns]
                hint = suggestion(column.name, spare, listing="It has") + " " if spare else ""
                raise TableError(
                    Message(
                        "column_needed",
                        "The model needs a column {name!r}, and the data has none. {hint}"
                        "Add it, or give it that name{how}.",
                        name=column.name,
                        hint=hint,
                        how=ByAudience(command=" (--rename OLD=NEW)"),
                    )
                )
        return Table(for_recipes(frame, self.columns), self.columns)

    @property
    def settings(self) -> Mapping[str, Any]:
        return self.record.settings if self.record else {}

    @property
    def ranges(self) -> dict[str, tuple[float, float]]:
        """The lowest and the highest training value of each number that is entered."""
        known = ((column.name, self.profiles.get(column.name)) for column in self.inputs)
        return {
            name: (own.percentiles[0], own.percentiles[100]) for name, own in known if own and own.percentiles
        }

    @property
    def ranks_amounts(self) -> bool:
        """Whether it was chosen to catch the most of some amount, so that its score is no plain risk."""
        return self.settings.get("weight_kind") == AMOUNT

    def counting(self, table: Table, weight: Any, kind: str | None, groups: Any) -> Counting:
        """How new rows count: by default, as its own did."""
        return Counting.like(table.frame, self.settings, weight, kind, groups)

    def with_profile(self, training: Sample) -> Self:
        """With what it takes to tell whether new rows are like these."""

        def on(covered: np.ndarray) -> Firing:
            mass = training.mass(known := training.of_known(covered))
            rate = training.everyone.mass(covered) / training.everyone.mass()
            return Firing(rate, training.mass(known & training.positive) / mass if mass else None)

        firings = tuple(map(on, self.fired(training.everyone.table)))
        baseline = Baseline.in_training(training, self.flagged(training.table))
        profiles = profiles_of(training.everyone, self.columns)
        return replace(self, profiles=profiles, firings=firings, baseline=baseline)

    def exempt(self, table: Table) -> np.ndarray:
        return self.exemptions.covers(table)

    def fired(self, table: Table) -> np.ndarray:
        """A Boolean for each rule and row. No rule has a say on an exempt row."""
        return firing(table, list(self.rules)) & ~self.exempt(table)

    def exempting(self, table: Table) -> np.ndarray:
        """For each row, the text of the first exemption that holds, or an empty text."""
        holds = np.vstack([firing(table, list(self.exemptions)), np.ones(len(table), dtype=bool)])
        return np.array([*map(str, self.exemptions), ""], dtype=object)[holds.argmax(axis=0)]

    def explain(self, table: Table) -> pd.DataFrame:
        """For each row, all that bears on its prediction."""
        unchecked = np.array([unchecked_rows(table, rule) for rule in self.rules], dtype=bool)
        return pd.DataFrame(
            {
                **self.tiers_in_words(table),
                "fired": _texts_by_row(self.rules, firing(table, list(self.rules))),
                "exemption": self.exempting(table).tolist(),
                "unchecked": _texts_by_row(self.rules, unchecked.reshape(len(self.rules), len(table))),
            },
            index=table.frame.index,
        )

    def answers_as(self, other: Model) -> bool:
        """Whether the two differ at most in their wording and their history."""
        return self._essence() == other._essence()

    def flagged(self, table: Table) -> np.ndarray:
        """For each row, whether the positive class is predicted."""
        return self.decision.flags(self.score(table)) & ~self.exempt(table)

    def tiers(self, table: Table) -> np.ndarray:
        """For each row, the place of its tier from the lowest."""
        return (self.decision.tier(self.score(table)) * ~self.exempt(table)).astype(np.int8)

    def tiers_in_words(self, table: Table) -> dict[str, np.ndarray]:
        """For each row, its "tier" and its "action". Neither, unless the tiers are named."""
        if not self.decision.is_named:
            return {}
        tiers, texts = self.tiers(table), {"tier": self.decision.names, "action": self.decision.actions}
        return {name: np.array(own, dtype=object)[tiers] for name, own in texts.items()}

    def answers(self, table: Table) -> np.ndarray:
        """What `Figures` are counted from: `tiers`, or `flagged` where that says as much."""
        return self.tiers(table) if len(self.decision.names) > 2 else self.flagged(table)

    def ranking(self, table: Table) -> np.ndarray | None:
        """For each row, a score that grades its risk; None where the score only says flagged or not."""
        return None

    def worth(self, rule: Rule) -> str:
        """What one of `rules` adds to the score, where they differ in that."""
        return ""

    @property
    def banded(self) -> list[Banded]:
        """The variables that people read in bands."""
        return []

    def about_gaps(self, columns: Mapping[str, Column], noun: str) -> Iterator[str]:
        """What it does with a missing value. `columns` have the labels, and `noun` is the word for a row."""
        yield from self._about_gaps_in_rules(columns, noun)
        exempting = (c for rule in self.exemptions for c in rule.conditions)
        if len(self.exemptions) and all(c.op != "missing" for c in exempting):
            yield "A missing value exempts nobody."
        for name, column in self.columns.items():
            if column.missing:
                yield f"In {columns[name].label or name}, {' or '.join(column.missing)} counts as missing."

    def tests(self, rules: RuleSet) -> list[AllOf]:
        return [rule_test(rule, self.columns) for rule in rules]

    def program(self) -> Program:
        """All that an export needs to know."""
        (score, outputs), labels = self._expressions(), (self.outcome.negative, self.outcome.positive)
        exemptions, decision = self.tests(self.exemptions), self.decision

        def by_tier(values: Sequence[Expression]) -> First:
            branches: list[tuple[Node, Expression]] = [(test, values[0]) for test in exemptions]
            if isinstance(score, First):  # its few values are decided here, so that each rule shows its own
                *own, rest = decision.tier(
                    np.array([*(value for _, value in score.branches), score.otherwise])
                )
                branches += [
                    (test, values[tier]) for (test, _), tier in zip(score.branches, own, strict=True)
                ]
                return First(tuple(branches), values[rest])
            steps = zip(decision.boundaries, pairwise(values), strict=True)
            rising = [(Compare(score, ">=", edge), above) for edge, (below, above) in steps if above != below]
            return First((*branches, *reversed(rising)), values[0])

        prediction = by_tier([labels[0], *[labels[1]] * len(decision.boundaries)])
        if decision.is_named:
            outputs["tier"] = by_tier(decision.names)
        if any(decision.actions):
            outputs["action"] = by_tier(decision.actions)
        if exemptions:
            outputs["exemption"] = First(tuple((test, test.text) for test in exemptions), None)
        formulas = {name: formula_tree(column) for name, column in self.columns.items() if column.formula}
        within = str(self.outcome.follow_up or "")
        return Program(self.columns, formulas, {"prediction": prediction, **outputs}, within, self._notes())

    def _notes(self) -> dict[Node, tuple[str, ...]]:
        """For an export's comments. A variable's bands stand above the first of its steps."""
        notes: dict[Rule, tuple[str, ...]] = {rule: (f"{rule} [exempt]",) for rule in self.exemptions}
        for one in self.banded:
            notes[one.items[0]] = (one.in_one_line, str(one.items[0]))
        return {rule_test(rule, self.columns): lines for rule, lines in notes.items()}

    def to_sql(self, dialect: str | None = None, table: str | None = None) -> str:
        """A SELECT from `table` or, without one, an expression for the predicted label."""
        if table is not None:
            return sql_select(self.program(), str(self.outcome), table, dialect)
        return sql_expression(self.program(), dialect)

    def to_python(self) -> str:
        """The source of ``predict(row)``."""
        return python_source(self.program(), str(self.outcome))

    def _essence(self) -> tuple[object, ...]:
        recipes = {replace(c, label="", unit="", left_out="", step=None) for c in self.columns.values()}
        return (
            self.form,
            self.decision,
            self.rules,
            self.exemptions,
            self.describes_positive,
            self.outcome,
            recipes,
        )

    @abstractmethod
    def _about_gaps_in_rules(self, columns: Mapping[str, Column], noun: str) -> Iterator[str]: ...

    @abstractmethod
    def in_lines(self, origins: Sequence[str]) -> Iterator[str]:
        """The model as text, without its exemptions. `origins` has a word for each of `rules`."""

    @abstractmethod
    def own_fields(self) -> dict[str, Any]:
        """What its file holds beyond that of every model."""

    @classmethod
    @abstractmethod
    def from_fields(cls, data: dict[str, Any], **shared: Any) -> Self:
        """From its file's data, and the fields of every model. Raises ValueError if they make no sense."""

    @abstractmethod
    def score(self, table: Table) -> np.ndarray:
        """For each row, the number that `decision` is applied to."""

    @abstractmethod
    def risk(self, table: Table) -> np.ndarray:
        """For each row, the probability of the positive class."""

    @abstractmethod
    def reasons(self, table: Table) -> np.ndarray:
        """For each row, a short text that says what decided it, or an empty text."""

    @abstractmethod
    def _expressions(self) -> tuple[Expression, dict[str, Expression]]:
        """`score` as an expression, and what else its exports give, by name."""


def columns_behind(table: Table, names: Iterable[str]) -> dict[str, Column]:
    """The named columns, each after those that it is derived from."""
    columns: dict[str, Column] = {}

    def add(name: str) -> None:
        if name not in columns:
            column = table.column(name)
            for source in column.sources:
                add(source)
            # A study in format 1 did not note 32-bit floats.
            is_narrow = not column.formula and is_single(table.frame[name].dtype)
            columns[name] = replace(column, single=True) if is_narrow else column

    for name in names:
        add(name)
    return columns


def labels_of(rules: Iterable[Rule], columns: Mapping[str, Column], of_gaps: bool) -> str:
    """The variables that the rules ask to be missing, or else those that they compare, joined by "or"."""
    names = (c.variable for rule in rules for c in rule.conditions if (c.op == "missing") == of_gaps)
    return " or ".join(columns[name].label or name for name in dict.fromkeys(names))


def _texts_by_row(rules: RuleSet, holds: np.ndarray) -> list[list[str]]:
    texts: list[list[str]] = [[] for _ in range(holds.shape[1])]
    for text, rows in zip(map(str, rules), holds, strict=True):
        for row in np.flatnonzero(rows).tolist():
            texts[row].append(text)
    return texts
