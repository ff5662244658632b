"""The kinds of edit that change the state: what each does, and how it reads in the history.

Applying an edit never depends on its author having seen the latest state. Two simultaneous edits can
therefore both enter the log, and the later one wins where they clash.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar, Literal, Self, TypeVar

import msgspec

from ufa_widgets.checks import Finite, from_json
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.learning.options import GOALS
from ufa_widgets.rules.conditions import Condition, Role, Side
from ufa_widgets.rules.words import formula_text
from ufa_widgets.study.state import Adopted, Benchmark, Cohort, ExpertRule, State
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.rows.outcome import Outcome

from .words import changes_in_words

T = TypeVar("T")
WAS_THE_OUTCOME = "was the outcome"


class Change:
    """A subclass's fields are the edit's details in the file, under its `kind`."""

    kind: ClassVar[str]
    # Whether it must be checked against the very latest state, because no two like it can both hold.
    is_exclusive: ClassVar[bool] = False
    _kinds: ClassVar[dict[str, type[Change]]] = {}

    def __init_subclass__(cls, kind: str) -> None:
        cls.kind = kind
        Change._kinds[kind] = cls

    @staticmethod
    def read(kind: str, details: Mapping[str, Any]) -> Change:
        """Raises ValueError or KeyError on details that make no sense, as a damaged file may hold."""
        return Change._kinds[kind].from_details(details)

    @classmethod
    def from_details(cls, details: Mapping[str, Any]) -> Self:
        return from_json(details, cls)

    def details(self) -> dict[str, Any]:
        return msgspec.to_builtins(self)

    def apply(self, state: State) -> State:
        return state

    def summary(self) -> str:
        raise NotImplementedError


@dataclass(frozen=True)
class SetThreshold(Change, kind="set_threshold"):
    variable: str
    bounds: list[tuple[Literal["<", "<=", ">", ">="], Finite]]

    def apply(self, state: State) -> State:
        sliders = {(bound.variable, bound.side): bound for bound in state.thresholds}
        for bound in self._conditions():
            sliders[self.variable, bound.side] = bound
            low, high = (sliders.get((self.variable, side)) for side in Side)
            if low and high and low.number > high.number:
                other = high if bound is low else low
                sliders[self.variable, other.side] = other._replace(value=bound.value)
        return replace(state, thresholds=tuple(sorted(sliders.values())))

    def summary(self) -> str:
        return f"Set the threshold {' and '.join(map(str, self._conditions()))}"

    def _conditions(self) -> list[Condition]:
        return [Condition(self.variable, op, value + 0.0) for op, value in self.bounds]


@dataclass(frozen=True)
class ResetThreshold(Change, kind="reset_threshold"):
    variable: str
    side: Literal["below", "above"] | None

    def apply(self, state: State) -> State:
        kept = (
            b
            for b in state.thresholds
            if b.variable != self.variable or self.side == b.side.opposite.preposition
        )
        return replace(state, thresholds=tuple(kept))

    def summary(self) -> str:
        side = {None: "thresholds", "below": "low threshold", "above": "high threshold"}[self.side]
        return f"Reset the {side} of {self.variable}"


@dataclass(frozen=True)
class AddRule(Change, kind="add_rule"):
    rule: ExpertRule

    def apply(self, state: State) -> State:
        return state.with_rule(state.rule(self.rule.key) or self.rule)

    def summary(self) -> str:
        openings = {Role.REJECTED: "Rejected", Role.EXEMPT: "Exempted", Role.FLAG: "Added the rule"}
        return f"{openings[self.rule.role]} {self.rule.text}"


@dataclass(frozen=True)
class UpdateRule(Change, kind="update_rule"):
    """`rule` is the entry as its author saw it, which brings it back if someone has just removed it."""

    rule: ExpertRule
    changes: dict[str, Any]

    def apply(self, state: State) -> State:
        return state.with_rule(_changed(state.rule(self.rule.key) or self.rule, self.changes))

    def summary(self) -> str:
        return f"Changed the rule {self.rule.text} ({changes_in_words(self.changes)})"


@dataclass(frozen=True)
class RemoveRule(Change, kind="remove_rule"):
    rule: ExpertRule

    def apply(self, state: State) -> State:
        return replace(state, rules=tuple(rule for rule in state.rules if rule.key != self.rule.key))

    def summary(self) -> str:
        kind = {Role.REJECTED: "rejection of", Role.EXEMPT: "exemption", Role.FLAG: "rule"}[self.rule.role]
        return f"Removed the {kind} {self.rule.text}"


@dataclass(frozen=True)
class SetOptions(Change, kind="set_options"):
    changes: dict[str, Any]

    @classmethod
    def from_details(cls, details: Mapping[str, Any]) -> Self:
        return cls(dict(details))

    def details(self) -> dict[str, Any]:
        return self.changes

    def apply(self, state: State) -> State:
        return state.with_settings(self.changes)

    def summary(self) -> str:
        is_new_goal = any(self.changes.get(goal) for goal in GOALS)
        said = {k: v for k, v in self.changes.items() if v is not None or not is_new_goal}
        return f"Set {changes_in_words(said)}"


@dataclass(frozen=True)
class SetColumn(Change, kind="set_column"):
    column: Column  # as its author saw it
    changes: dict[str, Any]

    def apply(self, state: State) -> State:
        return state.with_column(_changed(state.column(self.column.name) or self.column, self.changes))

    def summary(self) -> str:
        return f"Changed the column {self.column.name} ({changes_in_words(self.changes)})"


@dataclass(frozen=True)
class AddVariable(Change, kind="add_variable"):
    is_exclusive: ClassVar[bool] = True
    column: Column

    def apply(self, state: State) -> State:
        return state.with_column(state.column(self.column.name) or self.column)

    def summary(self) -> str:
        return f"Derived {self.column.name} = {formula_text(self.column.formula)}"


@dataclass(frozen=True)
class SetOutcome(Change, Outcome, kind="set_outcome"):
    """`former` is the column that was the outcome until now. It would often give the new one away."""

    former: Column | None = None

    @property
    def outcome(self) -> Outcome:
        return Outcome(*(getattr(self, part.name) for part in fields(Outcome)))

    def apply(self, state: State) -> State:
        if self.former is not None:
            state = SetColumn(self.former, {"left_out": WAS_THE_OUTCOME}).apply(state)
        phrase = state.wording.outcome if self.outcome == state.outcome else ""
        return replace(state, outcome=self.outcome, wording=replace(state.wording, outcome=phrase))

    def summary(self) -> str:
        return f"Set the outcome to {self.outcome}"


@dataclass(frozen=True)
class RemoveVariable(Change, kind="remove_variable"):
    name: str

    def apply(self, state: State) -> State:
        return replace(
            state,
            columns=tuple(column for column in state.columns if column.name != self.name),
            thresholds=tuple(bound for bound in state.thresholds if bound.variable != self.name),
        )

    def summary(self) -> str:
        return f"Deleted the derived variable {self.name}"


@dataclass(frozen=True)
class SetWording(Change, kind="set_wording"):
    changes: dict[str, str]

    def apply(self, state: State) -> State:
        return replace(state, wording=_changed(state.wording, self.changes))

    def summary(self) -> str:
        return f"Changed the wording ({changes_in_words(self.changes)})"


@dataclass(frozen=True)
class Adopt(Change, kind="adopt"):
    model: Adopted | None
    options: dict[str, Any] = field(default_factory=dict)

    def apply(self, state: State) -> State:
        return replace(SetOptions(self.options).apply(state), adopted=self.model)

    def summary(self) -> str:
        if self.model is None:
            return "Went back to the solver's own model"
        setting = f" ({changes_in_words(self.options)})" if self.options else ""
        return f"Chose the model {' or '.join(self.model.rules) or 'without rules'}{setting}"


@dataclass(frozen=True)
class SetBenchmark(Change, kind="set_benchmark"):
    name: str
    benchmark: Benchmark | None

    def apply(self, state: State) -> State:
        by_name = {known.name: known for known in state.benchmarks} | {self.name: self.benchmark}
        return replace(state, benchmarks=tuple(filter(None, by_name.values())))

    def summary(self) -> str:
        if self.benchmark is None:
            return f"Removed the benchmark “{self.name}”"
        return f"Added the benchmark “{self.name}”: {self.benchmark.text}"


@dataclass(frozen=True)
class SetCohort(Change, kind="set_cohort"):
    is_exclusive: ClassVar[bool] = True
    name: str
    cohort: Cohort | None

    def apply(self, state: State) -> State:
        by_name = {known.name: known for known in state.cohorts} | {self.name: self.cohort}
        return replace(state, cohorts=tuple(filter(None, by_name.values())))

    def summary(self) -> str:
        return f"{'Added' if self.cohort else 'Removed'} the cohort “{self.name}”"


Edits = list[tuple[str, dict[str, Any]]]


@dataclass(frozen=True)
class Several(Change, kind="several"):
    """Edits that are one step of the history."""

    words: str
    edits: Edits

    @classmethod
    def of(cls, words: str, changes: Iterable[Change]) -> Several:
        return cls(words, [(change.kind, change.details()) for change in changes])

    def apply(self, state: State) -> State:
        for kind, details in self.edits:
            state = Change.read(kind, details).apply(state)
        return state

    def summary(self) -> str:
        return self.words


@dataclass(frozen=True)
class EarlierReveal:
    """A look at the test rows in a study that this one continues."""

    author: str
    time: str
    rules: tuple[str, ...]
    figures: Figures | None


@dataclass(frozen=True)
class CarryOver(Change, kind="carry_over"):
    source: str
    edits: Edits = field(default_factory=list)
    left_behind: list[str] = field(default_factory=list)
    reveals: list[EarlierReveal] = field(default_factory=list)
    # Each reason's author, time and words, by a rule's key or an item's text.
    reasons: dict[str, list[tuple[str, str, str]]] = field(default_factory=dict)

    def apply(self, state: State) -> State:
        return replace(Several("", self.edits).apply(state), pending=(*state.pending, *self.left_behind))

    def summary(self) -> str:
        if not self.edits:
            return f"Started afresh, with nothing from {self.source}"
        return f"Carried over {len(self.edits)} settings from {self.source}"


@dataclass(frozen=True)
class Settle(Change, kind="settle"):
    pending: str

    def apply(self, state: State) -> State:
        return replace(state, pending=tuple(text for text in state.pending if text != self.pending))

    def summary(self) -> str:
        return f"Marked as dealt with: {self.pending}"


def _changed(value: T, changes: Mapping[str, Any]) -> T:
    return from_json(msgspec.to_builtins(value) | changes, type(value))
