"""Everything that the pair has decided, as one immutable value."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from ufa_widgets.checks import checked
from ufa_widgets.flags.options import Correction
from ufa_widgets.learning.options import GOALS, Options, Weight
from ufa_widgets.learning.points.fitting import ScoreSize
from ufa_widgets.rules.conditions import Condition, Role
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.rows.outcome import Outcome
from ufa_widgets.vocabulary import Wording

Form = Literal["rules", "points"]


@dataclass(frozen=True)
class ExpertRule:
    """One entry of the rule editor. `text` is without its tags and note."""

    key: str
    text: str
    weight: Weight | None = None
    required: bool = False
    enabled: bool = True
    note: str = ""
    author: str = ""
    role: Role = Role.FLAG
    editor: str = ""  # who last changed its text


@dataclass(frozen=True)
class ExpertItem:
    """An item that must be in the points score, with its points if they are fixed; or one that must not."""

    text: str
    points: int | None = None
    rejected: bool = False
    author: str = ""


@dataclass(frozen=True)
class Adopted:
    """A model that the pair chose from several. It stands in for the solver's until the problem changes."""

    rules: tuple[str, ...]
    budget: int
    describe: Literal["positive", "negative"]


@dataclass(frozen=True)
class Benchmark:
    """What is in use today. `text` is a rule or, for a score, a column's name."""

    name: str
    text: str
    is_score: bool = False
    cutoff: float | None = None  # a score flags from here up


@dataclass(frozen=True)
class Cohort:
    """Other rows to try the model on. They are stored under `key`, with the study's column names."""

    name: str
    key: str
    rows: int


@dataclass(frozen=True)
class State:
    """Equal states give equal models. `columns` holds only those that were edited or derived."""

    outcome: Outcome
    columns: tuple[Column, ...] = ()
    thresholds: tuple[Condition, ...] = ()  # those that someone has set
    rules: tuple[ExpertRule, ...] = ()
    options: Options = field(default_factory=Options)
    grid: bool = False
    adopted: Adopted | None = None
    wording: Wording = field(default_factory=Wording)
    benchmarks: tuple[Benchmark, ...] = ()
    cohorts: tuple[Cohort, ...] = ()
    pending: tuple[str, ...] = ()  # what could not be carried over, until someone has dealt with it
    form: Form = "rules"  # which model the pair is handing over
    items: tuple[ExpertItem, ...] = ()
    size: ScoreSize = field(default_factory=ScoreSize)
    correction: Correction = None

    def problem(self, original: Mapping[str, Column]) -> State:
        """Only what the solver is given. `original` has the columns before any edit."""

        def unnamed(column: Column | None) -> Column | None:
            return column and replace(column, label="", unit="")

        columns = (unnamed(c) for c in self.columns if unnamed(c) != unnamed(original.get(c.name)))
        return replace(
            self,
            columns=tuple(filter(None, columns)),
            rules=tuple(replace(rule, note="", author="", editor="") for rule in self.rules),
            wording=Wording(),
            benchmarks=(),
            cohorts=(),
            pending=(),
            form="rules",
            items=(),
            size=ScoreSize(),
            correction=None,
        )

    def points_problem(self, original: Mapping[str, Column]) -> State:
        """Only what the points score is given."""
        shared = self.problem(original)
        followed = ("forbidden", "miss_cost", "describe", "style", *GOALS)
        return replace(
            shared,
            rules=tuple(rule for rule in shared.rules if rule.role != Role.FLAG),
            options=Options(**{name: getattr(self.options, name) for name in followed}),
            adopted=None,
            form="points",
            items=tuple(replace(item, author="") for item in self.items),
            size=self.size,
        )

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments of `Study.set_options` that give this state's."""
        own = {"grid": self.grid, "form": self.form, "correction": self.correction}
        return asdict(self.options) | asdict(self.size) | own

    def with_settings(self, changes: Mapping[str, Any]) -> State:
        settings = self.settings | dict(changes)
        own = {
            "grid": bool(settings.pop("grid")),
            "form": checked("form", settings.pop("form"), Form),
            "correction": checked("correction", settings.pop("correction"), Correction),
            "size": ScoreSize(settings.pop("max_items"), settings.pop("max_points")),
        }
        return replace(self, options=Options(**settings), **own)

    def rule(self, key: str) -> ExpertRule | None:
        return next((rule for rule in self.rules if rule.key == key), None)

    def column(self, name: str) -> Column | None:
        return next((column for column in self.columns if column.name == name), None)

    def with_rule(self, rule: ExpertRule) -> State:
        """In the place of the rule with its key, or else at the end."""
        return replace(self, rules=tuple(({r.key: r for r in self.rules} | {rule.key: rule}).values()))

    def with_column(self, column: Column) -> State:
        return replace(
            self, columns=tuple(({c.name: c for c in self.columns} | {column.name: column}).values())
        )
