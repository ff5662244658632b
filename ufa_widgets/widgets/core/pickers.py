"""Choosing a condition without typing. pickers.html draws it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from ufa_widgets.checks import one_of
from ufa_widgets.rules.conditions import OPPOSITE, Condition, Level
from ufa_widgets.tables.columns.column import DATE, NUMBER
from ufa_widgets.tables.columns.values import format_number
from ufa_widgets.tables.rows.table import Table
from ufa_widgets.widgets.core.typed import typed_number

_MISSING = {"missing": "is missing", "present": "is not missing"}
_NUMBER_TESTS = {
    "high": "is high",
    "low": "is low",
    ">": "above",
    ">=": "at least",
    "<": "below",
    "<=": "at most",
}
_CATEGORY_TESTS = {"in": "is", "not in": "is not"}
_MOST_MULTIPLIED = 300
# The option that stands for the several categories of a condition that was taken back.
_SEVERAL = " several"


@dataclass
class Pickers:
    """`taken` is a condition that left a rule to be changed here. Without `follows_sliders`, all is spelt
    out.
    """

    follows_sliders: bool = True
    variable: str = ""
    test: str = ""
    taken: Condition | None = None

    def pick_variable(self, name: str) -> None:
        self.variable, self.taken = name, None

    def take(self, condition: Condition) -> None:
        self.variable, self.test, self.taken = condition.variable, condition.op, condition

    def context(self, table: Table) -> dict[str, Any]:
        columns = {
            n: c for n, c in table.columns.items() if c.stored != DATE and c.left_out in ("", "constant")
        }
        column, taken = columns.get(self.variable), self.taken
        is_number = column is not None and column.kind == NUMBER
        tests = dict(_NUMBER_TESTS if is_number else _CATEGORY_TESTS)
        tests |= {op: _NUMBER_TESTS[op] for op in (">=", "<=", ">", "<")} if column and column.order else {}
        tests = {
            op: words
            for op, words in (tests | _MISSING).items()
            if self.follows_sliders or op not in ("high", "low")
        }
        numeric = [name for name, other in columns.items() if other.kind == NUMBER and other is not column]
        labels = (column.order or table.categories(column.name).labels) if column and not is_number else ()
        categories, amount = {label: label for label in labels}, ""
        if taken is not None and len(taken.categories) > 1:
            categories[amount := _SEVERAL] = " or ".join(taken.categories)
        elif taken is not None and (taken.categories or isinstance(taken.value, Level)):
            amount = str((taken.categories or [taken.as_written.other])[0])
            amount = next(
                (
                    label
                    for label in labels
                    if table.key(taken.variable, label) == table.key(taken.variable, amount)
                ),
                amount,
            )
            categories.setdefault(amount, amount)
        elif taken is not None and taken.value is not None:
            amount = format_number(taken.number)
        return {
            "variables": {
                n: c.label or n for n, c in sorted(columns.items(), key=lambda c: c[1].title.lower())
            },
            "variable": column.name if column else "",
            "tests": tests,
            "test": self.test if self.test in tests else next(iter(tests)),
            "amount": amount,
            "is_blank": taken is not None and taken.is_blank,
            "categories": categories,
            "multipliers": numeric if self.follows_sliders and len(numeric) <= _MOST_MULTIPLIED else [],
            "times": taken.other if taken else None,
            "may_be_blank": self.follows_sliders,
        }

    def condition(self, picked: Mapping[str, str], table: Table, decimal: str) -> Condition:
        """From the submitted fields."""
        test = one_of("The test", picked.get("test"), (*_NUMBER_TESTS, *_CATEGORY_TESTS, *_MISSING))
        condition, amount = Condition(picked.get("variable", ""), test), picked.get("amount", "")
        if amount == _SEVERAL and self.taken is not None and test in _CATEGORY_TESTS:
            return condition._replace(value=self.taken.value)
        column, times, amount = table.column(condition.variable), picked.get("times", ""), amount.strip()
        if test not in OPPOSITE or (amount in ("", "?") and not times):
            return condition
        if test in _CATEGORY_TESTS:
            return condition._replace(value=(amount,))
        if column.is_ranked:
            return condition._replace(value=1.0, other=amount).on_column(column)
        return condition._replace(
            value=typed_number("The value", amount or "1", decimal), other=times or None
        )
