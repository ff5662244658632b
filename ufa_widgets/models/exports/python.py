"""A model as Python source that stands alone. Users' text enters it only through `repr`."""

from __future__ import annotations

import math

from ...rules.conditions import Condition
from ...tables.columns import BOOLEAN, Column
from ...tables.table import value_key
from ...tables.values import PADDING, to_number
from ..rule_model import RuleModel
from .caveats import warn_of_numbers_in_text

_READERS = f'''"""A rule set exported by ufa-widgets. Call predict() with a dict of values by column."""

NAN = float("nan")  # a gap: every comparison with it is false


def number(value, missing=()):
    try:
        value = float(value)
    except (TypeError, ValueError):
        return NAN
    return NAN if value in missing else value


def nonzero(value):
    return value or NAN


def category(value, missing=(), boolean=False):
    """The cell without padding and letter case, or None for a gap."""
    if value is None or (not isinstance(value, str) and str(value) in ("nan", "<NA>", "NaT")):
        return None
    key = str(value).strip({PADDING!r}).lower()
    if key.endswith(".0") and key.isascii() and key[:-2].removeprefix("-").isdigit():
        key = key[:-2]
    if boolean:
        key = {{"1": "true", "0": "false"}}.get(key, key)
    return None if not key or key in missing else key


def known(value):
    return value is not None and value == value
'''


def to_python(model: RuleModel) -> str:
    warn_of_numbers_in_text(model)
    names = {name: f"v{index}" for index, name in enumerate(model.columns)}
    body = [f"    {names[name]} = {_read(column, names)}" for name, column in model.columns.items()]
    for rule in model.rules:
        test = " and ".join(_condition(model.columns[c.variable], c, names) for c in rule.conditions)
        body += [f"    if {test}:", f"        return {str(rule)!r}"]
    return "\n".join(
        [
            _READERS,
            "",
            "def fired_rule(row):",
            '    """The first rule that fires, or None."""',
            *body,
            "    return None",
            "",
            "",
            "def predict(row):",
            f"    return {model.otherwise!r} if fired_rule(row) is None else {model.described!r}",
            "",
        ]
    )


def _read(column: Column, names: dict[str, str]) -> str:
    cell = f"row.get({column.name!r})"
    if column.formula:
        steps = (
            f"* {names[source]}" if sign == "*" else f"/ nonzero({names[source]})"
            for sign, source in column.formula
        )
        cell = " ".join(steps).removeprefix("* ")
    codes = _keys(column, column.missing)
    options = (f", missing={codes!r}" if codes else "") + ", boolean=True" * (
        column.stored == BOOLEAN and not column.numeric
    )
    return f"{'number' if column.numeric else 'category'}({cell}{options})"


def _condition(column: Column, condition: Condition, names: dict[str, str]) -> str:
    value = names[condition.variable]
    if condition.op in ("missing", "present"):
        return f"{'not ' * (condition.op == 'missing')}known({value})"
    if condition.categories:
        test = f"{value} {condition.op} {_keys(column, condition.categories)!r}"
        return test if condition.op == "in" else f"known({value}) and {test}"
    factor = "" if condition.other is None else f" * {names[condition.other]}"
    return f"{value} {condition.op} {condition.number!r}{factor}"


def _keys(column: Column, values: tuple[str, ...]) -> tuple[str | float, ...]:
    keys = tuple(value_key(column, value) for value in values)
    return (
        tuple(number for number in map(to_number, keys) if math.isfinite(number)) if column.numeric else keys
    )
