"""The kinds of edit that change the state: what each does, and how it reads in the history.

Applying an edit never depends on its author having seen the latest state. Two simultaneous edits can
therefore both enter the log, and the later one wins where they clash.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, ClassVar, Literal, Self, TypeVar

import msgspec

from ..checks import Finite, from_json
from ..rules.conditions import Condition, Side
from ..rules.words import formula_text
from ..solver.options import Options
from ..tables.columns import Column
from ..tables.outcome import Outcome
from .state import ExpertRule, State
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
        return f"Added the rule {self.rule.text}"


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
        return f"Removed the rule {self.rule.text}"


@dataclass(frozen=True)
class SetOptions(Change, kind="set_options"):
    changes: dict[str, Any]

    @classmethod
    def from_details(cls, details: Mapping[str, Any]) -> Self:
        return cls(dict(details))

    def details(self) -> dict[str, Any]:
        return self.changes

    def apply(self, state: State) -> State:
        changes = dict(self.changes)
        grid = bool(changes.pop("grid", state.grid))
        return replace(state, options=Options(**asdict(state.options) | changes), grid=grid)

    def summary(self) -> str:
        return f"Set {changes_in_words(self.changes)}"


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
        return replace(state, outcome=self.outcome)

    def summary(self) -> str:
        return f"Set the outcome to {self.outcome}"


@dataclass(frozen=True)
class CarryOver(Change, kind="carry_over"):
    source: str
    edits: list[tuple[str, dict[str, Any]]] = field(default_factory=list)

    def apply(self, state: State) -> State:
        for kind, details in self.edits:
            state = Change.read(kind, details).apply(state)
        return state

    def summary(self) -> str:
        return f"Carried over {len(self.edits)} settings from {self.source}"


def _changed(value: T, changes: Mapping[str, Any]) -> T:
    return from_json(msgspec.to_builtins(value) | changes, type(value))
