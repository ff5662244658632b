"""Which learned rules the expert has turned down, and what has taken their place."""

from __future__ import annotations

import operator
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, reduce

from ufa_widgets.messages import Message
from ufa_widgets.rules.conditions import Condition, Line, Role, Rule
from ufa_widgets.rules.evaluator import condition_rows
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

from .bitsets import to_int
from .masses import masses_of

# Two sets of rows are nearly the same from this Jaccard index up.
_ALIKE = 0.7
# Any two broad conditions share most of their rows, so a stand-in must also correlate this much.
_CORRELATED = 0.5
# A wider rule stands in too, if it has this share of the rejected rows and they are most of its own.
_NEARLY_ALL = 0.9


class Rejections:
    """A rule is rejected when it holds every condition of a rejected rule, however it is worded.

    From the second edition on, it also is when it shares a variable and nearly the same rows with one.
    """

    def __init__(self, lines: Iterable[Line], training: Sample, edition: int) -> None:
        self.table, self._by_meaning = masses_of(training).table, edition > 1
        self.rules = [rule for line in lines if line.role == Role.REJECTED for rule in line.rules]
        self._bits: dict[Condition, int] = {}

    @property
    def variables(self) -> set[str]:
        return set(RuleSet(self.rules).variables)

    @cached_property
    def by_rows(self) -> list[Rule]:
        """The rejected rules whose rows count. A further condition may free a rule from these."""
        return [rule for rule in self.rules if self._by_meaning and not rule.is_template]

    def bar(self, conditions: Collection[Condition], written: Collection[Condition] = ()) -> bool:
        """`written` are those that the expert wrote. What they alone hold is not the solver's doing."""
        return any(
            self._holds(conditions, rule) and not self._holds(written, rule) for rule in self.rules
        ) or any(
            self._repeats(conditions, rule) and not self._repeats(written, rule) for rule in self.by_rows
        )

    def bar_every_use(self, condition: Condition) -> bool:
        return any(self._holds([condition], rule) for rule in self.rules)

    def matches(self, conditions: Collection[Condition], rejected: Condition) -> bool:
        """Whether the conditions say what `rejected` does. A bound matches any bound in its direction."""
        alike = [c for c in conditions if (c.variable, c.other) == (rejected.variable, rejected.other)]
        if not alike or not rejected.categories:
            return any(c.kind == rejected.kind for c in alike)
        if self._by_meaning:
            alike = [c.as_membership(self.table.column(c.variable)) for c in alike if not c.is_blank]
            if any(_are_alike(self._rows([c]), self._rows([rejected])) for c in alike):
                return True
        turned_down = admitted(rejected, self.table)
        allowed = [admitted(c, self.table) for c in alike if c.categories]
        if rejected.op == "not in" and not self._by_meaning:
            return turned_down in allowed
        return bool(allowed) and set.intersection(*allowed) <= turned_down

    def about_stand_ins(self, learned: Sequence[Rule]) -> Iterator[Message]:
        """Where a rejected rule's rows are back: through other variables, or as several rules together."""
        for rejected in (rule for rule in self.rules if not rule.is_template):
            theirs = self._rows(rejected.conditions)
            parts = (part for rule in learned for part in (rule, *(Rule((c,)) for c in rule.conditions)))
            options = [[part] for part in parts if set(part.variables).isdisjoint(rejected.variables)]
            inside = {rule: self._rows(rule.conditions) for rule in learned}
            options += [[r for r, rows in inside.items() if _are_alike(rows, rows & theirs)]]
            options += [
                [r for r, rows in inside.items() if 2 * (rows & theirs).bit_count() > rows.bit_count()]
            ]
            if found := next((rules for rules in options if self._stand_in(rules, theirs)), None):
                yield Message(
                    "stand_in",
                    "'{learned}' covers much the same {rows} as '{rejected}', which is rejected. "
                    "If it stands for the same thing, reject it too.",
                    learned=" or ".join(map(str, found)),
                    rejected=str(rejected),
                )

    def _stand_in(self, rules: list[Rule], theirs: int) -> bool:
        ours, n = reduce(operator.or_, (self._rows(rule.conditions) for rule in rules), 0), len(self.table)
        a, b, both = ours.bit_count(), theirs.bit_count(), (ours & theirs).bit_count()
        is_back = _are_alike(ours, theirs) or (both >= _NEARLY_ALL * b and 2 * both > a)
        return is_back and n * both - a * b > _CORRELATED * (a * (n - a) * b * (n - b)) ** 0.5

    def _holds(self, conditions: Collection[Condition], rule: Rule) -> bool:
        return all(self.matches(conditions, rejected) for rejected in rule.conditions)

    def _repeats(self, conditions: Collection[Condition], rule: Rule) -> bool:
        shared = not set(rule.variables).isdisjoint([c.variable for c in conditions])
        return (
            shared
            and not any(c.is_blank for c in conditions)
            and _are_alike(self._rows(conditions), self._rows(rule.conditions))
        )

    def _rows(self, conditions: Iterable[Condition]) -> int:
        def bits(condition: Condition) -> int:
            if condition not in self._bits:
                self._bits[condition] = to_int(condition_rows(self.table, condition))
            return self._bits[condition]

        return reduce(operator.and_, map(bits, conditions))


def admitted(condition: Condition, table: Table) -> set[str]:
    listed = {table.key(condition.variable, value) for value in condition.categories}
    return listed if condition.op == "in" else set(table.categories(condition.variable).keys) - listed


def _are_alike(ours: int, theirs: int) -> bool:
    return (ours & theirs).bit_count() >= _ALIKE * (ours | theirs).bit_count() - 1e-9 > 0
