"""Which learned rules the expert has turned down."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from ufa_widgets.rules.conditions import Condition, Line, Role, Rule
from ufa_widgets.tables.rows.table import Table


class Rejections:
    """A rule is rejected when it holds every condition of a rejected line's rule, however it is worded."""

    def __init__(self, lines: Iterable[Line], table: Table) -> None:
        self.table = table
        self.rules = [rule for line in lines if line.role == Role.REJECTED for rule in line.rules]

    def bar(self, conditions: Collection[Condition], written: Collection[Condition] = ()) -> bool:
        """`written` are those that the expert wrote. What they alone hold is not the solver's doing."""
        return any(self._holds(conditions, rule) and not self._holds(written, rule) for rule in self.rules)

    def matches(self, conditions: Collection[Condition], rejected: Condition) -> bool:
        """Whether the conditions say what `rejected` does. A bound matches any bound in its direction."""
        alike = [c for c in conditions if (c.variable, c.other) == (rejected.variable, rejected.other)]
        if not alike or not rejected.categories:
            return any(c.kind == rejected.kind for c in alike)
        turned_down = self._admitted(rejected)
        admitted = [self._admitted(c) for c in alike if c.categories]
        if rejected.op == "not in":
            return turned_down in admitted
        return bool(admitted) and set.intersection(*admitted) <= turned_down

    def _holds(self, conditions: Collection[Condition], rule: Rule) -> bool:
        return all(self.matches(conditions, rejected) for rejected in rule.conditions)

    def _admitted(self, condition: Condition) -> set[str]:
        listed = {self.table.key(condition.variable, value) for value in condition.categories}
        return (
            listed if condition.op == "in" else set(self.table.categories(condition.variable).keys) - listed
        )
