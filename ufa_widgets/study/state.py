"""Everything that the pair has decided, as one immutable value."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..rules.conditions import Condition
from ..solver.options import Options
from ..tables.columns import Column
from ..tables.outcome import Outcome


@dataclass(frozen=True)
class ExpertRule:
    """One entry of the rule editor. `text` is without its weight and note."""

    key: str
    text: str
    weight: float | None = None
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
