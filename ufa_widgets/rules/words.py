"""Rules in plain words, for readers who have not seen the rule language."""

from __future__ import annotations

from collections.abc import Mapping

from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.columns.formulas import Formula, work_out
from ufa_widgets.tables.columns.values import format_number

from .conditions import Condition, Level, Rule, quote_name

_WORDS = {
    "<": "is below",
    "<=": "is at most",
    ">": "is above",
    ">=": "is at least",
    "in": "is",
    "not in": "is recorded and is not",
    "missing": "is not recorded",
    "present": "is recorded",
}


def labelled(condition: Condition, columns: Mapping[str, Column]) -> str:
    """As it is typed, but with labels and units."""
    text, column = str(condition), columns.get(condition.variable, Column(""))
    if column.label:
        text = column.label + text.removeprefix(quote_name(condition.variable))
    if condition.other and (other := columns.get(condition.other, Column(""))).label:
        text = text.removesuffix(quote_name(other.name)) + other.label
    has_unit = condition.is_bound and condition.other is None and not isinstance(condition.value, Level)
    if not has_unit or not column.unit:
        return text
    head, _, number = text.rpartition(" ")
    return f"{head} {_with_unit(number, column.unit)}"


def in_words(rule: Rule, columns: Mapping[str, Column]) -> str:
    return ", and ".join(_condition(condition, columns) for condition in rule.conditions)


def _condition(condition: Condition, columns: Mapping[str, Column]) -> str:
    column = columns[condition.variable]
    value = " or ".join(f"“{category}”" for category in condition.categories)
    if condition.other is not None:
        other = columns[condition.other]
        value = f"{format_number(condition.number)} times " * (condition.value != 1) + (
            other.label or other.name
        )
    elif isinstance(condition.value, Level):
        value = f"“{condition.value.label}”"
    elif condition.is_bound:
        value = _with_unit(format_number(condition.number), column.unit)
    return f"{column.label or column.name} {_WORDS[condition.op]} {value}".strip()


def _with_unit(number: str, unit: str) -> str:
    return unit + number if unit in ("$", "£") else f"{number} {unit}"


def formula_text(formula: Formula) -> str:
    """As it is typed, with the brackets that it needs."""

    def join(left: tuple[str, int], sign: str, right: tuple[str, int]) -> tuple[str, int]:
        binding = 1 if sign in "*/" else 0
        first = left[0] if left[1] >= binding else f"({left[0]})"
        second = right[0] if right[1] > binding else f"({right[0]})"
        return f"{first} {sign} {second}", binding

    if not formula:
        return ""
    return work_out(
        formula, lambda name: (quote_name(name), 2), lambda number: (format_number(number), 2), join
    )[0]
