"""Lines that an exemption leaves no row to fire on, in any table."""

from __future__ import annotations

from collections.abc import Iterable

from ufa_widgets.messages import Message
from ufa_widgets.rules.conditions import Condition, Rule
from ufa_widgets.tables.rows.table import Table

from .rejections import admitted


def never_fire(rules: Iterable[Rule], exemptions: Iterable[Rule], table: Table) -> bool:
    """Whether each rule's wording shows that some exemption holds wherever it does."""

    def implies(own: Condition, other: Condition) -> bool:
        if own.variable != other.variable:
            return False
        own, other = (c.as_membership(table.column(c.variable)) for c in (own, other))
        # A category that is new passes any `!=`.
        if own.categories and other.categories and (own.op, other.op) != ("not in", "in"):
            return admitted(own, table) <= admitted(other, table)
        return Rule((own,)).implies(Rule((other,)))

    return all(
        any(
            all(any(implies(own, part) for own in rule.known_part().conditions) for part in exempt.conditions)
            for exempt in exemptions
        )
        for rule in rules
    )


def about_never_firing(noun: str, line: object) -> Message:
    template = "The {noun} '{line}' can never fire: an exemption holds for every {row} that it covers."
    return Message("never_fires", template, noun=noun, line=str(line))
