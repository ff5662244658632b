"""Everything that the pair has decided, as one immutable value."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ..rules.conditions import Condition
from ..solver.options import Options, Weight
from ..tables.columns import Column
from ..tables.outcome import Outcome


@dataclass(frozen=True)
class ExpertRule:
    """One entry of the rule editor. `text` is without its weight and note."""

    key: str
    text: str
    weight: Weight | None = None
    required: bool = False
    enabled: bool = True
    note: str = ""
    author: str = ""


@dataclass(frozen=True)
class State:
    """Equal states give equal models. `columns` holds only those that were edited or derived."""

    outcome: Outcome
    columns: tuple[Column, ...] = ()
    thresholds: tuple[Condition, ...] = ()  # those that someone has set
    rules: tuple[ExpertRule, ...] = ()
    options: Options = field(default_factory=Options)
    grid: bool = False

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
