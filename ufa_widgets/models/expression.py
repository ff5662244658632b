"""A model as a tree of expressions. Each form builds one, and each export only prints it.

A test of a missing value does not hold, unless it is `Missing`. Arithmetic on one is missing.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from msgspec import Struct

from ufa_widgets.rules.conditions import Condition, Rule
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.columns.formulas import work_out
from ufa_widgets.tables.columns.values import to_number


class Node(Struct, frozen=True, tag=True):
    """As JSON, it has its class's name under "type"."""


Expression: TypeAlias = Node | bool | int | float | str | None


class Variable(Node, frozen=True):
    """A cell as its recipe reads it, or a derived value. It is named, so that it is worked out once."""

    name: str


class Output(Node, frozen=True):
    name: str


class Arithmetic(Node, frozen=True):
    """Division by zero is missing."""

    left: Expression
    sign: str
    right: Expression


class Compare(Node, frozen=True):
    left: Expression
    sign: str
    right: Expression


class Among(Node, frozen=True):
    """`values` are numbers for a variable of numbers, and otherwise the keys of categories."""

    name: str
    values: tuple[float | str, ...]
    negated: bool


class Missing(Node, frozen=True):
    name: str
    negated: bool


class AllOf(Node, frozen=True):
    """A rule, and how it is printed."""

    tests: tuple[Node, ...]
    text: str


class First(Node, frozen=True):
    """The value beside the first test that holds."""

    branches: tuple[tuple[Node, Expression], ...]
    otherwise: Expression


class Sum(Node, frozen=True):
    """Of the points beside each test that holds."""

    terms: tuple[tuple[AllOf, int], ...]


class Lookup(Node, frozen=True):
    key: Expression
    table: dict[int, float]


class Program(Struct, frozen=True):
    """Each of `columns` comes after those that its formula uses. One of `outputs` is "prediction"."""

    columns: Mapping[str, Column]
    formulas: dict[str, Expression]
    outputs: dict[str, Expression]
    within: str = ""  # as in "within 5 years"
    notes: Mapping[Node, tuple[str, ...]] = {}  # for the rules of which there is more to say than their text

    def comments(self, rule: AllOf) -> tuple[str, ...]:
        return self.notes.get(rule, (rule.text,))


def rule_test(rule: Rule, columns: Mapping[str, Column]) -> AllOf:
    return AllOf(tuple(_condition(c, columns[c.variable]) for c in rule.conditions), str(rule))


def formula_tree(column: Column) -> Expression:
    leaf: Callable[[str], Expression] = Variable
    return work_out(column.formula, leaf, float, Arithmetic)


def values_named(column: Column, labels: Iterable[str]) -> tuple[float | str, ...]:
    keys = tuple(map(column.key, labels))
    return tuple(n for n in map(to_number, keys) if math.isfinite(n)) if column.numeric else keys


def _condition(condition: Condition, column: Column) -> Node:
    name, op, _, other = condition = condition.as_membership(column)
    if op in ("missing", "present"):
        return Missing(name, negated=op == "present")
    if op in ("in", "not in"):
        return Among(name, values_named(column, condition.categories), negated=op == "not in")
    bound = condition.number if other is None else Arithmetic(condition.number, "*", Variable(other))
    return Compare(Variable(name), op, bound)
