"""From text to the expert's lines. With a table, names and values are checked against it."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import combinations, islice, product
from typing import Any

import numpy as np
from lark import Token, Transformer, v_args
from lark.exceptions import VisitError

from ufa_widgets.errors import RuleError, suggestion
from ufa_widgets.limits import MAX_RULES_PER_LINE
from ufa_widgets.messages import Message
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.columns.column import DATE, NUMBER
from ufa_widgets.tables.columns.formulas import Formula, Step, variables_in
from ufa_widgets.tables.columns.values import to_number
from ufa_widgets.tables.rows.table import Table

from .conditions import Condition, Line, Role, Rule, unquote
from .syntax import error_at, syntax_tree, with_labels_named

_ORDER = {"≤": "<=", "≥": ">="}
_MIRROR = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
# A column within this range holds shares, so that 90% means 0.9 for it.
_LARGEST_SHARE = 3


@dataclass(frozen=True)
class Group:
    """At least `needed` of the members hold. A member holds when one of its rules does."""

    needed: int
    members: tuple[tuple[Rule, ...], ...]

    def __str__(self) -> str:
        return f"{self.needed} of ({', '.join(' or '.join(map(str, member)) for member in self.members)})"

    def choices(self) -> Iterator[tuple[Condition, ...]]:
        for chosen in combinations(self.members, self.needed):
            for rules in product(*chosen):
                yield tuple(condition for rule in rules for condition in rule.conditions)


# A parsed expression: alternatives, each a list of conditions, groups and `...`.
_Alternatives = list[list[Any]]


def parse_lines(text: str | Iterable[str], table: Table | None = None) -> list[Line]:
    """The lines in `text`, one rule a line. `or` splits a line in two; notes and empty lines are skipped."""
    pieces = list(text) if isinstance(text, Iterable) and not isinstance(text, str) else [text]
    if not all(isinstance(piece, str | Rule) for piece in pieces):
        raise RuleError("Rules must be text, such as 'age > 60 and smoker = yes'.")
    texts = [line for piece in pieces for line in re.split(r"\r\n|\r|\n", str(piece))]
    lines: list[Line] = []
    for number, line in enumerate(texts, start=1):
        try:
            lines += _build(line, "line", table)
        except RuleError as error:
            if len(texts) == 1:
                raise
            numbered = Message("line", "Line {number}: {fault}", number=number, fault=error.message)
            raise RuleError(numbered, error.text, error.position) from None
    return lines


def parse_counted(text: str, table: Table) -> list[list[Condition | Group]]:
    """Alternatives, each a list of what must all hold. Groups stay whole, so their size has no limit."""
    alternatives = [
        factors for line in text.splitlines() for factors in _build(line, "line", table, _Counter)
    ]
    if any(
        f is ... or (isinstance(f, Condition) and f.is_blank) for factors in alternatives for f in factors
    ):
        raise RuleError("A rule to compare with must be complete. Replace each ? and '...'.")
    return alternatives


def parse_formula(text: str, table: Table) -> Formula:
    """The steps of arithmetic on columns, such as `heart_rate / systolic_bp` or `0.2 * size + nodes`."""
    return _build(text, "formula", table)


def _build(text: str, start: str, table: Table | None, builder: Any = None) -> Any:
    columns = {} if table is None else table.columns
    try:
        tree = syntax_tree(text, start, columns)
    except RuleError:
        if (named := with_labels_named(text, columns.values())) == text:
            raise
        text, tree = named, syntax_tree(named, start, columns)
    try:
        return (builder or _Builder)(text, table).transform(tree)
    except VisitError as failure:
        raise failure.orig_exc from None


@v_args(inline=True)
class _Builder(Transformer):
    """One method for each production of grammar.lark."""

    def __init__(self, text: str, table: Table | None) -> None:
        super().__init__()
        self.text = text
        self.table = table

    def line(self, alternatives: _Alternatives | None, tags: Any, note: Token | None) -> list[Line]:
        return [
            replace(self._line(factors, *tags), note=(note or "#")[1:].strip())
            for factors in alternatives or []
        ]

    def formula(self, steps: Formula) -> Formula:
        if not variables_in(steps) or len(steps) == 1:
            raise error_at(self.text, 0, "A formula does arithmetic on columns, as in weight / height.")
        return steps

    def sum(self, sign: Token | None, first: Formula, *rest: Any) -> Formula:
        steps = first if sign in (None, "+") else (Step("*", 0.0), Step("-", _operand(first)))
        signs: list[Any] = ["+" if sign == "+" else "-" for sign in rest[::2]]
        return (*steps, *map(Step, signs, map(_operand, rest[1::2])))

    def product(self, *parts: Any) -> Formula:
        def operand(part: Token | Formula) -> str | float | Formula:
            if isinstance(part, tuple):
                return _operand(part)
            return self._number(part) if part.type == "AMOUNT" else self._numeric_name(part)

        signs: list[Any] = ["*"] + ["*" if token.type == "TIMES" else "/" for token in parts[1::2]]
        steps = tuple(map(Step, signs, map(operand, parts[::2])))
        if Step("/", 0.0) in steps:
            raise error_at(self.text, 0, "This formula divides by zero. Divide by another number.")
        return (*parts[0], *steps[1:]) if isinstance(parts[0], tuple) else steps

    def tags(self, *tags: Token) -> tuple[float | None, bool, Role, str]:
        weight = None
        for token in tags:
            if token.type == "NUMBER":
                weight = self._number(token, percent=True)
                if not 0 <= weight <= 1000:
                    raise self._error(token, "A weight is a share of the rows, from 0 up, such as 0.05.")
        tier = next((" ".join(token.split()[1:]) for token in tags if token.type == "TIER"), "")
        required = bool(tier) or any(token.type == "REQUIRED" for token in tags)
        roles = [token for token in tags if token.type == "ROLE"]
        role = Role(roles[0].upper().lower()) if roles else Role.FLAG
        for token in tags if roles else ():
            if token.type == "NUMBER":
                raise self._error(token, f"A line that is {role} always holds. Remove its weight.")
            if (other := token.upper().lower()) != role:
                raise self._error(token, f"A line cannot be both {other} and {role}. Remove one of the tags.")
        return weight, required, role, tier

    def any_of(self, *parts: _Alternatives) -> _Alternatives:
        self._check_count(sum(map(len, parts)))
        return [factors for part in parts for factors in part]

    def all_of(self, *parts: _Alternatives) -> _Alternatives:
        self._check_count(math.prod(map(len, parts)))
        return [[factor for factors in choice for factor in factors] for choice in product(*parts)]

    def ellipsis(self, _token: Token) -> _Alternatives:
        return [[...]]

    def group(self, count: Token, *members: _Alternatives) -> _Alternatives:
        factors = [factor for member in members for factors in member for factor in factors]
        if not all(isinstance(factor, Condition) and not factor.is_blank for factor in factors):
            raise self._error(count, "A group lists full conditions: no templates (? or ...) or groups.")
        needed = self._number(count)
        if not needed.is_integer() or not 1 <= needed <= len(members):
            raise self._error(count, f"This group needs a whole number from 1 to {len(members)}.")
        listed = tuple(tuple(Rule(tuple(factors)) for factors in member) for member in members)
        if len(set(map(frozenset, listed))) < len(listed):
            raise self._error(count, "This group lists a condition twice. Remove one of them.")
        return [[Group(int(needed), listed)]]

    def bound(self, name: Token, order: Token, value: Token) -> _Alternatives:
        return [[self._bound(name, _order(order), value)]]

    def between(
        self, low: Token, first: Token, name: Token, second: Token | None, high: Token
    ) -> _Alternatives:
        conditions = [self._bound(name, _MIRROR[_order(first)], low)]
        if second is not None:
            conditions.append(self._bound(name, _order(second), high))
            if conditions[0].kind == conditions[1].kind:
                raise self._error(second, "Both signs of a range must point one way, as in 60 <= age < 80.")
        return [conditions]

    def relation(
        self, name: Token, order: Token, factor: Token | None, _times: Any, other: Token
    ) -> _Alternatives:
        if factor is None and self._is_ranked(name):
            return [[self._bound(name, _order(order), other)]]
        value = 1.0 if factor is None else self._number(factor, percent=True)
        return [[Condition(self._numeric_name(name), _order(order), value, self._numeric_name(other))]]

    def relation_reversed(
        self, name: Token, order: Token, other: Token, times: Token, factor: Token
    ) -> _Alternatives:
        return self.relation(name, order, factor, times, other)

    def equality(self, name: Token, sign: Token, value: Token) -> _Alternatives:
        negated = None if sign in ("=", "==") else sign
        if value.type != "BLANK":
            return self.membership(name, negated, value)
        variable = self._name(name)
        if self.table is not None and self.table.column(variable).kind == NUMBER:
            raise self._error(
                value, f"{variable!r} holds numbers. Use > ? or < ? to let the solver pick a cut."
            )
        return [[Condition(variable, "not in" if negated else "in")]]

    def membership(self, name: Token, negated: Token | None, *values: Token) -> _Alternatives:
        variable = self._name(name)
        labels = sorted({self._category(variable, value) for value in values})
        return [[Condition(variable, "not in" if negated else "in", tuple(labels))]]

    def state(self, name: Token, negated: Token | None, word: Token) -> _Alternatives:
        state = word.upper().lower()
        if state not in ("high", "low"):
            return [[Condition(self._name(name), "present" if negated else "missing")]]
        if negated:
            raise self._error(
                negated, f"'is not {state}' is not understood. Compare with a number, as in < 4."
            )
        variable = self._name(name)
        if self.table is not None and self.table.column(variable).kind != NUMBER:
            raise self._error(
                word, f"{variable!r} holds categories and has no slider. {self._example(variable)}"
            )
        return [[Condition(variable, state)]]

    def _line(self, factors: list[Any], weight: float | None, required: bool, role: Role, tier: str) -> Line:
        groups = [factor for factor in factors if isinstance(factor, Group)]
        shared = Rule(tuple(factor for factor in factors if isinstance(factor, Condition)), ... in factors)
        if not groups and not shared.conditions:
            raise error_at(self.text, 0, "A template needs a condition before '...', as in age > ? and ...")
        if groups and shared.is_template:
            raise error_at(self.text, 0, "A group cannot be part of a template. Remove the ? or '...'.")
        if role == Role.EXEMPT and shared.is_template:
            raise error_at(self.text, 0, "An exemption must say which rows it means. Remove the ? or '...'.")
        choices = [list(islice(group.choices(), MAX_RULES_PER_LINE + 1)) for group in groups]
        self._check_count(math.prod(map(len, choices)))
        rules = (Rule(sum(chosen, shared.conditions), shared.open) for chosen in product(*choices))
        text = " and ".join(filter(None, [str(shared), *map(str, groups)]))
        return Line(tuple(dict.fromkeys(rules)), text, weight, required, role=role, tier=tier)

    def _bound(self, name: Token, op: str, value: Token) -> Condition:
        variable = self._name(name) if self._is_ranked(name) else self._numeric_name(name)
        if value.type == "BLANK":
            return Condition(variable, op)
        if value.type != "NUMBER" or self._is_ranked(name):
            return self._level(variable, op, value)
        holds_shares = (
            value.endswith("%")
            and self.table is not None
            and not np.any(np.abs(self.table.numbers(variable)) > _LARGEST_SHARE)
        )
        return Condition(variable, op, self._number(value, percent=holds_shares))

    def _is_ranked(self, name: Token) -> bool:
        return self.table is not None and self.table.column(self._name(name)).is_ranked

    def _level(self, variable: str, op: str, token: Token) -> Condition:
        label = unquote(token) if token.type.startswith("QUOTED") else str(token)
        condition = Condition(variable, op, 1.0, label)
        if self.table is None:
            return condition
        column = self.table.column(variable)
        if not column.is_ranked:
            raise self._error(token, f"{variable!r} holds numbers. Compare it with one, without quotes.")
        if column.rank(label) is None:
            raise self._error(
                token, f"{variable!r} has no category {label!r}. {suggestion(label, column.order)}"
            )
        return condition.on_column(column)

    def _number(self, token: Token, percent: bool = False) -> float:
        digits = token.replace("−", "-").rstrip(" %")
        value = float(digits)
        if not math.isfinite(value):
            raise self._error(token, "This number is too large. Use one below 1e308.")
        return float(Decimal(repr(value)) / 100) if percent and token.endswith("%") else value + 0.0

    def _name(self, token: Token) -> str:
        name = unquote(token) if token.type == "QUOTED_NAME" else str(token)
        if self.table is None or name in self.table.columns:
            return name
        alike = [known for known in self.table.columns if known.lower() == name.lower()]
        alike = alike or [c.name for c in self.table.columns.values() if name.lower() in c.nicknames]
        if len(alike) == 1:
            return alike[0]
        hint = suggestion(name, self.table.columns)
        raise self._error(
            token, Message("no_variable", "There is no variable {name!r}. {hint}", name=name, hint=hint)
        )

    def _numeric_name(self, token: Token) -> str:
        name = self._name(token)
        if self.table is not None and not (column := self.table.column(name)).numeric:
            remedy = "" if column.order else " Or give its categories an order."
            if column.stored == DATE:
                raise self._error(
                    token, f"{name!r} holds dates, which rules cannot compare. Use a number of days."
                )
            raise self._error(token, f"{name!r} holds categories, not numbers. {self._example(name)}{remedy}")
        return name

    def _category(self, variable: str, token: Token) -> str:
        value = unquote(token) if token.type == "QUOTED_VALUE" else str(token)
        if not cell_text(value):
            raise self._error(token, "An empty value is a gap. Write 'is missing' instead.")
        if self.table is None:
            return value
        key = self.table.key(variable, value)
        if self.table.column(variable).numeric:
            if not math.isfinite(to_number(key)):
                raise self._error(
                    token, f"{variable!r} holds numbers, and {value!r} is not one. Use a number."
                )
            return key
        known = self.table.categories(variable)
        return known.labels[known.keys.index(key)] if key in known.keys else value

    def _example(self, variable: str) -> str:
        assert self.table is not None
        return f"Write, for example, {Condition(variable, 'in', self.table.categories(variable).labels[:1])}."

    def _check_count(self, rules: int) -> None:
        if rules > MAX_RULES_PER_LINE:
            problem = (
                f"This line expands to more than {MAX_RULES_PER_LINE} rules, the limit. Split or shorten it."
            )
            raise error_at(self.text, 0, problem)

    def _error(self, token: Token, problem: str) -> RuleError:
        return error_at(self.text, token.start_pos or 0, problem)


@v_args(inline=True)
class _Counter(_Builder):
    def line(self, alternatives: _Alternatives | None, tags: Any, note: Token | None) -> Any:
        return alternatives or []


def _operand(steps: Formula) -> str | float | Formula:
    return steps[0].operand if len(steps) == 1 else steps


def _order(token: Token) -> str:
    return _ORDER.get(str(token), str(token))
