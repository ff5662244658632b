"""A model as Python source that stands alone. Users' text enters it only through `repr`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from importlib.resources import files

from ufa_widgets.rules.conditions import Condition, Rule
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.columns.formulas import work_out
from ufa_widgets.tables.columns.values import to_number

_OPENING = '''"""A model exported by ufa-widgets. Call predict() with a dict of cells by column.

Give None for a value that was not measured. A column that the dict lacks raises KeyError.
"""'''

_READERS = """def number(cell, decimal=".", single=False, missing=(), yes_no=False):
    value = cell_number(cell, decimal, single)
    if yes_no and value != value:
        value = {"true": 1.0, "false": 0.0}.get(cell_key(cell), NAN)
    return NAN if value in missing else value


def category(cell, missing):
    key = cell_key(cell)
    return None if key in missing else key


def known(value):
    return value is not None and value == value"""


class PythonWriter:
    def __init__(self, columns: Mapping[str, Column]) -> None:
        self._columns = columns
        self._names = {name: f"v{index}" for index, name in enumerate(columns)}

    def module(self, functions: list[str], exemptions: RuleSet) -> str:
        """The model's own functions, then the very code with which the package reads a cell."""
        if len(exemptions):
            functions = [
                *functions,
                self.first_match("exemption", "What exempts the row, or None.", exemptions),
            ]
        source = files("ufa_widgets.tables.columns").joinpath("cells.py").read_text(encoding="utf-8")
        _, _, after_docstring = source.split('"""', 2)
        reading = f"# How a cell is read. It is the same for every model.\n\n{after_docstring.strip()}"
        return "\n\n\n".join([_OPENING, *functions, reading, _READERS]) + "\n"

    def first_match(self, name: str, summary: str, rules: Iterable[Rule]) -> str:
        """A function of a row that returns the text of the first rule that holds."""
        lines = self._opening(name, summary)
        for rule in rules:
            lines += [f"    if {self._test(rule)}:", f"        return {str(rule)!r}"]
        return "\n".join([*lines, "    return None"])

    def total(self, items: Iterable[tuple[Rule, int]]) -> str:
        lines = self._opening("total_points", "The points of the items that hold. A gap scores nothing.")
        lines += ["    total = 0"]
        for item, points in items:
            lines += [f"    if {self._test(item)}:  # {str(item)!r}", f"        total += {points}"]
        return "\n".join([*lines, "    return total"])

    def unless_exempt(self, name: str, expression: str, exemptions: RuleSet, if_exempt: object) -> str:
        guard = ["    if exemption(row) is not None:", f"        return {if_exempt!r}"] * bool(exemptions)
        return "\n".join([f"def {name}(row):", *guard, f"    return {expression}"])

    def _opening(self, name: str, summary: str) -> list[str]:
        readings = (f"    {self._names[c.name]} = {self._read(c)}" for c in self._columns.values())
        return [f"def {name}(row):", f'    """{summary}"""', *readings]

    def _test(self, rule: Rule) -> str:
        return " and ".join(map(self._condition, rule.conditions))

    def _read(self, column: Column) -> str:
        cell = f"row[{column.name!r}]"
        if not column.numeric:
            return f"category({cell}, missing={_keys(column, column.gap_keys)!r})"
        if column.formula:
            cell = work_out(column.formula, self._names.__getitem__, repr, _arithmetic)
        options = {
            "decimal": column.decimal.strip("."),
            "single": column.single,
            "missing": _keys(column, column.missing),
            "yes_no": column.takes_true_and_false,
        }
        return f"number({cell}{''.join(f', {name}={value!r}' for name, value in options.items() if value)})"

    def _condition(self, condition: Condition) -> str:
        column, value = self._columns[condition.variable], self._names[condition.variable]
        condition = condition.as_membership(column)
        if condition.op in ("missing", "present"):
            return f"{'not ' * (condition.op == 'missing')}known({value})"
        if condition.op in ("in", "not in"):
            test = f"{value} {condition.op} {_keys(column, condition.categories)!r}"
            return test if condition.op == "in" else f"known({value}) and {test}"
        factor = "" if condition.other is None else f" * {self._names[condition.other]}"
        return f"{value} {condition.op} {condition.number!r}{factor}"


def _arithmetic(left: str, sign: str, right: str) -> str:
    return f"({left} / ({right} or NAN))" if sign == "/" else f"({left} {sign} {right})"


def _keys(column: Column, values: Iterable[str]) -> tuple[str | float, ...]:
    keys = map(column.key, values)
    if column.numeric:
        return tuple(filter(math.isfinite, map(to_number, keys)))
    return tuple(spelling for key in keys for spelling in column.spellings(key))
