"""A model as one SQL expression, in the part of the language that SQLite, DuckDB and PostgreSQL share."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable
from typing import Any

from ...rules.conditions import Condition
from ...tables.columns import BOOLEAN, TEXT, Column
from ...tables.table import value_key
from ...tables.values import BOOLEAN_KEYS, PADDING, format_number, to_number
from ..rule_model import RuleModel
from .caveats import warn_of_numbers_in_text


def to_sql(model: RuleModel) -> str:
    """A comparison with NULL is never true, which is just how rules treat a gap."""
    warn_of_numbers_in_text(model)
    if not len(model.rules):
        return _literal(model.otherwise)
    branches = [
        "  WHEN "
        + "\n   AND ".join(_condition(model, c) for c in rule.conditions)
        + f" THEN {_literal(model.described)}"
        for rule in model.rules
    ]
    return "\n".join(["CASE", *branches, f"  ELSE {_literal(model.otherwise)}", "END"])


def _condition(model: RuleModel, condition: Condition) -> str:
    column = model.columns[condition.variable]
    if condition.value is not None and not condition.categories:
        bound = _double_literal(condition.number)
        if condition.other is not None:
            bound += f" * {_double(_number(model, condition.other))}"
        return f"{_number(model, column.name)} {condition.op} {bound}"
    keys = [value_key(column, value) for value in condition.categories]
    if column.numeric:
        cell, listed = _number(model, column.name), _numbers(keys)
    else:
        gaps = ["", *(value_key(column, code) for code in column.missing)]
        text = _text(column, keys + gaps)
        cell, listed = _unless_listed(text, _texts(column, gaps)), _texts(column, keys)
    if not condition.categories:
        return f"{cell} IS {'NOT ' * (condition.op == 'present')}NULL"
    if len(listed) == 1:
        return f"{cell} {'=' if condition.op == 'in' else '<>'} {listed[0]}"
    return f"{cell} {condition.op.upper()} ({', '.join(listed)})"


def _number(model: RuleModel, name: str) -> str:
    column = model.columns[name]
    cell = _identifier(name)
    if column.formula:
        steps = [
            f"* {_double(_number(model, source))}"
            if sign == "*"
            else f"/ NULLIF({_double(_number(model, source))}, 0)"
            for sign, source in column.formula
        ]
        cell = f"({' '.join(steps).removeprefix('* ')})"
    elif column.stored == TEXT:
        cell = _number_in_text(cell)
    elif column.stored == BOOLEAN:
        cell = f"CAST({cell} AS INTEGER)"
    return _unless_listed(cell, _numbers(column.missing))


def _number_in_text(cell: str) -> str:
    """SQLite would compare the text itself, and casts a word to 0; other engines refuse to cast one."""
    text = f"LOWER(TRIM(CAST({cell} AS VARCHAR)))"
    exponent = f"RTRIM(LTRIM(LTRIM({text}, '+-'), '0123456789.'), '0123456789')"
    is_number = f"{exponent} IN ('', 'e', 'e-', 'e+') AND TRIM({text}, '.+-e') <> ''"
    return f"(CASE WHEN {is_number} THEN {_double(cell)} END)"


def _text(column: Column, keys: list[str]) -> str:
    """The cell as its category key, as far as telling `keys` apart needs."""
    cell = f"TRIM(CAST({_identifier(column.name)} AS VARCHAR), {_literal(PADDING)})"
    # SQLite's LOWER knows only ASCII.
    for letter in sorted({letter for key in keys for letter in key if not letter.isascii()}):
        if letter.upper() != letter and len(letter.upper()) == 1:
            cell = f"REPLACE({cell}, {_literal(letter.upper())}, {_literal(letter)})"
    if any("i\u0307" in key for key in keys):
        cell = f"REPLACE({cell}, '\u0130', 'i\u0307')"
    return f"LOWER({cell})"


def _texts(column: Column, keys: Iterable[str]) -> list[str]:
    """Each key, and the other ways in which a database writes that value as text."""
    digits = {word: digit for digit, word in BOOLEAN_KEYS.items()} if column.stored == BOOLEAN else {}
    forms = []
    for key in keys:
        forms += [key, digits[key]] if key in digits else [key]
        forms += [f"{forms[-1]}.0"] if re.fullmatch(r"-?[0-9]+", forms[-1]) else []
    return list(map(_literal, forms))


def _numbers(keys: Iterable[str]) -> list[str]:
    return [_double_literal(number) for number in map(to_number, keys) if math.isfinite(number)]


def _unless_listed(cell: str, literals: list[str]) -> str:
    for literal in literals:
        cell = f"NULLIF({cell}, {literal})"
    return cell


def _double(cell: str) -> str:
    return f"CAST({cell} AS DOUBLE PRECISION)"


def _identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _literal(value: Any) -> str:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return _double_literal(value) if isinstance(value, float) else str(value)


def _double_literal(number: float) -> str:
    """Without an exponent, some engines read a decimal as fixed-point, or round it to single precision."""
    text = format_number(number)
    is_exact = abs(number) < 2**16 and (number * 2**8).is_integer()
    return text if is_exact or "e" in text else f"{text}e0"
