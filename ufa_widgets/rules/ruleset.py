"""A set of rules, any of which may fire."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ufa_widgets.tables.rows.table import Table

from .conditions import Rule
from .evaluator import firing
from .parser import parse_lines


class RuleSet:
    """Rules joined by "or". Two sets are equal when they hold the same rules, in any order.

    >>> rules = RuleSet.parse("lactate > 4 and mean_bp < 65 or age >= 80")
    >>> len(rules), rules.complexity
    (2, 3)
    """

    def __init__(self, rules: Iterable[Rule] = ()) -> None:
        self._rules = tuple(dict.fromkeys(rules))

    @classmethod
    def parse(cls, text: str | Iterable[str]) -> RuleSet:
        """Read one rule a line. A group becomes its rules; weights and notes are not kept."""
        return cls(rule for line in parse_lines(text) for rule in line.rules)

    @property
    def complexity(self) -> int:
        """The number of conditions in all the rules."""
        return sum(map(len, self._rules))

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for rule in self._rules for name in rule.variables))

    def covers(self, frame: Any) -> np.ndarray:
        """A Boolean for each row of `frame`: whether some rule fires. A template raises."""
        return np.asarray(firing(Table.wrap(frame), self._rules).any(axis=0))

    def __iter__(self) -> Iterator[Rule]:
        return iter(self._rules)

    def __getitem__(self, index: int) -> Rule:
        return self._rules[index]

    def __len__(self) -> int:
        return len(self._rules)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RuleSet) and set(self._rules) == set(other._rules)

    def __hash__(self) -> int:
        return hash(frozenset(self._rules))

    def __str__(self) -> str:
        return "\n".join(map(str, self._rules))

    def __repr__(self) -> str:
        return f"RuleSet.parse({str(self)!r})"
