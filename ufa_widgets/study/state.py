"""Everything that the pair has decided, as one immutable value."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from ufa_widgets.checks import checked, one_of
from ufa_widgets.flags.options import Correction, SearchOptions
from ufa_widgets.learning.forms import FORMS
from ufa_widgets.learning.options import Options, Weight
from ufa_widgets.learning.points.recalibration import Recalibration
from ufa_widgets.learning.spec import Adopted
from ufa_widgets.rules.conditions import Condition, Role
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.rows.outcome import Outcome
from ufa_widgets.vocabulary import Wording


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
    was_learned: bool = False  # the solver found it on the training rows, and someone kept it
    tier: str = ""


@dataclass(frozen=True)
class ExpertItem:
    """An item that must be in the points score, with its points if they are fixed; or one that must not."""

    text: str
    points: int | None = None
    rejected: bool = False
    author: str = ""


@dataclass(frozen=True)
class Benchmark:
    """What is in use today. `text` is a rule or, for a score, a column's name."""

    name: str
    text: str
    is_score: bool = False
    cutoff: float | None = None  # a score flags from here up
    points: tuple[int, ...] = ()  # of a published score, for each line of `text`

    @property
    def is_graded(self) -> bool:
        return self.is_score or bool(self.points)

    @property
    def given(self) -> str | dict[str, int]:
        """As `Study.add_benchmark` takes it."""
        return dict(zip(self.text.splitlines(), self.points, strict=True)) if self.points else self.text


@dataclass(frozen=True)
class Cohort:
    """Other rows to try the model on. They are stored under `key`, with the study's column names.

    Each of `matches` has a column, one of the cohort's values in it, and the study's value for that.
    """

    name: str
    key: str
    rows: int
    matches: tuple[tuple[str, str, str | None], ...] = ()

    @property
    def categories(self) -> dict[str, dict[str, str | None]]:
        found: dict[str, dict[str, str | None]] = {}
        for column, theirs, ours in self.matches:
            found.setdefault(column, {})[theirs] = ours
        return found

    @property
    def as_seen(self) -> str:
        """What a look is of. Matched another way, the rows give other figures."""
        return self.key + repr(self.matches) * bool(self.matches)


@dataclass(frozen=True)
class State:
    """Equal states give equal models. `columns` holds only those that were edited or derived."""

    outcome: Outcome
    columns: tuple[Column, ...] = ()
    thresholds: tuple[Condition, ...] = ()  # those that someone has set
    rules: tuple[ExpertRule, ...] = ()
    options: Options = field(default_factory=Options)
    grid: bool = True
    adopted: Adopted | None = None
    wording: Wording = field(default_factory=Wording)
    benchmarks: tuple[Benchmark, ...] = ()
    cohorts: tuple[Cohort, ...] = ()
    pending: tuple[str, ...] = ()  # what could not be carried over, until someone has dealt with it
    form: str = "rules"  # which model the pair is handing over
    items: tuple[ExpertItem, ...] = ()
    correction: Correction = SearchOptions.correction
    all_rows: bool = False  # whether the validation and test rows are learned from too
    site: str | None = None
    recalibration: Recalibration | None = None
    not_follow_up: tuple[str, ...] = ()  # columns that look like it, and that someone has said are not

    def problem(self, original: Mapping[str, Column], form: str = "rules") -> State:
        """Only what one form of model is learned from. `original` has the columns before any edit."""

        def unnamed(column: Column | None) -> Column | None:
            return column and replace(column, label="", unit="")

        follows = FORMS[form].follows
        columns = (unnamed(c) for c in self.columns if unnamed(c) != unnamed(original.get(c.name)))
        rules = (rule for rule in self.rules if rule.role != Role.FLAG or "rules" in follows)
        return State(
            self.outcome,
            tuple(filter(None, columns)),
            self.thresholds,
            tuple(replace(rule, note="", author="", editor="") for rule in rules),
            Options(**{name: value for name, value in vars(self.options).items() if name in follows}),
            self.grid,
            self.adopted if "adopted" in follows else None,
            form=form,
            all_rows=self.all_rows,
            site=self.site,
            not_follow_up=self.not_follow_up,
            recalibration=self.recalibration if "recalibration" in follows else None,
            items=tuple(replace(item, author="") for item in self.items if "items" in follows),
        )

    @property
    def settings(self) -> dict[str, Any]:
        """The arguments of `Study.set_options` that give this state's."""
        own = {"grid": self.grid, "form": self.form, "correction": self.correction}
        return asdict(self.options) | own

    def with_settings(self, changes: Mapping[str, Any]) -> State:
        settings = self.settings | dict(changes)
        own = {
            "grid": bool(settings.pop("grid")),
            "form": one_of("form", settings.pop("form"), tuple(FORMS)),
            "correction": checked("correction", settings.pop("correction"), Correction),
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
