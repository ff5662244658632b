"""Conditions, rules and the expert's lines, and how each is printed."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import IntEnum, StrEnum
from functools import cached_property
from typing import NamedTuple

from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.columns.values import COMPARE, format_number, to_number

UPPER_BOUNDS, LOWER_BOUNDS = ("<", "<="), (">", ">=")
OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "in": "not in", "not in": "in"}
_STATE_TEXT = {"missing": "is missing", "present": "is not missing", "high": "is high", "low": "is low"}
_KEYWORDS = frozenset({"and", "or", "in", "is", "not", "of"})
_BARE_NAME = re.compile(r"[^\W\d]\w*")
_BARE_VALUE = re.compile(r"\w+(-\w+)*|-?[0-9]+(\.[0-9]+)?")


class Side(IntEnum):
    """The side of a threshold on which its rows lie. It also indexes arrays that have a value for each."""

    BELOW = 0
    ABOVE = 1

    @property
    def opposite(self) -> Side:
        return Side.ABOVE if self is Side.BELOW else Side.BELOW

    @property
    def preposition(self) -> str:
        """As in ``set_threshold(below=4)``."""
        return self.name.lower()

    @property
    def adjective(self) -> str:
        """As in ``lactate is low``."""
        return "low" if self is Side.BELOW else "high"

    def comparison(self, inclusive: bool = False) -> str:
        strict, or_equal = UPPER_BOUNDS if self is Side.BELOW else LOWER_BOUNDS
        return or_equal if inclusive else strict


_SIDE_OF = {op: side for side in Side for op in (side.comparison(), side.comparison(True), side.adjective)}
_KIND = {op: "upper" if side is Side.BELOW else "lower" for op, side in _SIDE_OF.items()}


class Level(float):
    """A category's place in its column's order. It compares as that number and prints as its label."""

    label: str

    def __new__(cls, rank: float, label: str = "") -> Level:
        level = super().__new__(cls, rank)
        level.label = label
        return level


class Condition(NamedTuple):
    """One test of one variable.

    `op` is a comparison, "in", "not in", "missing", "present", or "high" or "low" for a slider.
    `value` is a number, a `Level`, a sorted tuple of categories, or None for a template's `?`.
    With `other`, the bound is `value` times that column.
    """

    variable: str
    op: str
    value: float | tuple[str, ...] | None = None
    other: str | None = None

    @property
    def kind(self) -> str:
        """What two conditions on a variable must share to be compared: a kind of bound, or the operator."""
        return _KIND.get(self.op, self.op)

    @property
    def side(self) -> Side:
        """Of a comparison or a slider."""
        return _SIDE_OF[self.op]

    @property
    def is_inclusive(self) -> bool:
        return self.op in ("<=", ">=")

    @property
    def is_blank(self) -> bool:
        return self.value is None and self.op in OPPOSITE

    @property
    def follows_slider(self) -> bool:
        return self.op in ("high", "low")

    @property
    def is_bound(self) -> bool:
        """Whether it compares the variable with a plain number."""
        return isinstance(self.value, float) and self.other is None

    @property
    def number(self) -> float:
        assert isinstance(self.value, float)
        return self.value

    @property
    def categories(self) -> tuple[str, ...]:
        return self.value if isinstance(self.value, tuple) else ()

    @property
    def variables(self) -> tuple[str, ...]:
        return (self.variable,) if self.other is None else (self.variable, self.other)

    @property
    def as_written(self) -> Condition:
        """Without a table, `grade >= D` can only be read as comparing two columns."""
        return self._replace(value=1.0, other=self.value.label) if isinstance(self.value, Level) else self

    def on_column(self, column: Column) -> Condition:
        """With a cut on an ordered category placed in the order of `column`, if it has that category."""
        written = self.as_written
        if column.is_ranked and written.value == 1 and (rank := column.rank(written.other)) is not None:
            return Condition(self.variable, self.op, Level(rank, column.order[rank]))
        return written

    def as_membership(self, column: Column) -> Condition:
        """A cut on an ordered category as a list of categories, which any export can test."""
        if not isinstance(self.value, Level):
            return self
        passing = [label for rank, label in enumerate(column.order) if COMPARE[self.op](rank, self.value)]
        return Condition(self.variable, "in", tuple(passing))

    def opposite(self) -> Condition:
        return self._replace(op=OPPOSITE[self.op])

    def __str__(self) -> str:
        name = quote_name(self.variable)
        if self.op in _STATE_TEXT:
            return f"{name} {_STATE_TEXT[self.op]}"
        if self.op in ("in", "not in"):
            values = [quote_value(value) for value in self.categories] or ["?"]
            if len(values) == 1:
                return f"{name} {'=' if self.op == 'in' else '!='} {values[0]}"
            return f"{name} {self.op} ({', '.join(values)})"
        if isinstance(self.value, Level):
            label = self.value.label
            return f"{name} {self.op} " + (label if quote_name(label) == label else _quoted(label, '"'))
        if self.other is not None:
            factor = "" if self.value == 1 else f"{format_number(self.number)} * "
            return f"{name} {self.op} {factor}{quote_name(self.other)}"
        return f"{name} {self.op} {'?' if self.value is None else format_number(self.number)}"


@dataclass(frozen=True, eq=False)
class Rule:
    """Conditions that must all hold. `open` is a template's trailing `...`. Their order does not matter."""

    conditions: tuple[Condition, ...]
    open: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "conditions", tuple(dict.fromkeys(self.conditions)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Rule) and self._essence == other._essence

    def __hash__(self) -> int:
        return hash(self._essence)

    @cached_property
    def _essence(self) -> tuple[frozenset[Condition], bool]:
        return frozenset(condition.as_written for condition in self.conditions), self.open

    def __len__(self) -> int:
        return len(self.conditions)

    def __str__(self) -> str:
        return " and ".join([*map(str, self.conditions), *["..."] * self.open])

    def __repr__(self) -> str:
        return f"Rule({str(self)!r})"

    @property
    def is_template(self) -> bool:
        return self.open or any(condition.is_blank for condition in self.conditions)

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for condition in self.conditions for name in condition.variables))

    def known_part(self) -> Rule:
        """The conditions that a template already fixes."""
        return Rule(tuple(condition for condition in self.conditions if not condition.is_blank))

    def implies(self, other: Rule) -> bool:
        """Whether their wording shows that `other` holds wherever this rule does."""
        return Rule(self.conditions + other.conditions).simplified() == self.simplified()

    def simplified(self) -> Rule:
        """The same rule with only the tightest of a variable's upper bounds, and of its lower bounds."""
        kept: dict[object, Condition] = {}
        for condition in self.conditions:
            slot = (condition.variable, condition.kind) if condition.is_bound else condition
            if slot not in kept or _looseness(condition) < _looseness(kept[slot]):
                kept[slot] = condition
        return replace(self, conditions=tuple(kept.values()))


class Role(StrEnum):
    """What a line asks for. The last two are written as tags."""

    FLAG = "flag"  # the model should have these rules
    REJECTED = "rejected"  # no learned rule may hold all the conditions of one of them
    EXEMPT = "exempt"  # their rows are never flagged


@dataclass(frozen=True)
class Line:
    """What the expert weighs as one: a rule, a template, or the rules of a group."""

    rules: tuple[Rule, ...]
    text: str = field(compare=False)  # without its tags and note
    weight: float | None = None
    required: bool = False
    note: str = field(default="", compare=False)
    role: Role = Role.FLAG
    tier: str = ""  # a line that names its tier is required there

    def __str__(self) -> str:
        return self.text

    @property
    def source(self) -> str:
        """The line with its tags, as it would be typed."""
        weight = "" if self.weight is None else f" [weight {format_number(self.weight)}]"
        role = "" if self.role == Role.FLAG else f" [{self.role}]"
        return (
            self.text
            + weight
            + (f" [tier {self.tier}]" if self.tier else " [required]" * self.required)
            + role
        )

    @property
    def is_template(self) -> bool:
        return self.rules[0].is_template

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for rule in self.rules for name in rule.variables))

    def resolved(self, slider: Callable[[str, Side], Condition]) -> Line:
        """The line with each `is high` and `is low` replaced by `slider(variable, side)`."""

        def resolve(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
            return tuple(slider(c.variable, c.side) if c.follows_slider else c for c in conditions)

        rules = (Rule(resolve(rule.conditions), rule.open).simplified() for rule in self.rules)
        return replace(self, rules=tuple(dict.fromkeys(rules)))


def slot(condition: Condition) -> tuple[str, str, str | None]:
    """What a condition shares with the blanks that it can fill."""
    return condition.variable, condition.kind, condition.other


def level_cuts(column: Column) -> list[Condition]:
    """The cuts that an ordered category allows, each as "at least this category"."""
    if column.numeric:
        return [Condition(column.name, ">=", value) for value in sorted(map(to_number, column.order))[1:]]
    return [
        Condition(column.name, ">=", Level(rank, label)) for rank, label in enumerate(column.order) if rank
    ]


def quote_name(name: str) -> str:
    return name if _BARE_NAME.fullmatch(name) and name.casefold() not in _KEYWORDS else _quoted(name, "`")


def quote_value(value: str) -> str:
    return (
        value if _BARE_VALUE.fullmatch(value) and value.casefold() not in _KEYWORDS else _quoted(value, '"')
    )


def unquote(token: str) -> str:
    mark = token[0]
    text = token[1:-1] if mark in "“‘" else token[1:-1].replace(mark * 2, mark)
    return re.sub(r"\\([\\nr])", lambda escape: {"n": "\n", "r": "\r"}.get(escape[1], "\\"), text)


def _quoted(text: str, mark: str) -> str:
    text = text.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r")
    return mark + text.replace(mark, mark * 2) + mark


def _looseness(bound: Condition) -> tuple[float, int]:
    return (bound.number if bound.side is Side.BELOW else -bound.number, len(bound.op))
