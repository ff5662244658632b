"""A model as spreadsheet formulas, a column for each step, written for the row under the header.

A missing value is an empty text. Users' text enters a formula only as a string, or by a cell that holds it.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from openpyxl.utils import get_column_letter

from ufa_widgets.errors import OptionError
from ufa_widgets.models import expression as tree
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.columns.values import format_number

from . import stored
from .walking import distinct, nodes_in
from .workbook_cells import category_formula, number_formula

LISTS = "Lists"
# Excel's limits are 8,192 characters and 64 levels in a formula, and 255 characters in one of its strings.
_LONGEST_FORMULA, _MOST_NESTED, _LONGEST_STRING = 8192, 20, 120
_MOST_SPELLED_OUT = 6
_NEEDS_A_CELL = re.compile("[\x00-\x1f]|_x")


class Step(NamedTuple):
    title: str
    formula: str


class Formulas:
    """The inputs come first, then `spare` columns, `outputs` and `working`. `lists` are on another sheet."""

    def __init__(self, program: tree.Program, spare: int = 0) -> None:
        self._program, self._columns = program, program.columns
        self.inputs = [name for name, column in program.columns.items() if not column.formula]
        self.working: list[Step] = []
        self.lists: dict[tuple[Any, ...], str] = {}
        self._first_output = len(self.inputs) + spare + 1
        self.cell_of_output = {
            name: _cell(place) for place, name in enumerate(program.outputs, self._first_output)
        }
        self.cell_of_value: dict[str, str] = {}
        for name, column in program.columns.items():
            self.cell_of_value[name] = self._step(f"{name}: as read", self._reading(column))
        self._rules = {
            rule: self._step(rule.text, f"AND({','.join(map(self._printed, rule.tests))})")
            for rule in distinct(program, tree.AllOf)
        }
        self.outputs = [_checked(name, self._printed(output)) for name, output in program.outputs.items()]

    def _step(self, title: str, formula: str) -> str:
        self.working.append(_checked(title, formula))
        return _cell(self._first_output + len(self._program.outputs) + len(self.working) - 1)

    def _listed(self, values: Sequence[Any]) -> str:
        letter = self.lists.setdefault(tuple(values), get_column_letter(len(self.lists) + 1))
        return f"{LISTS}!${letter}$1" + f":${letter}${len(values)}" * (len(values) > 1)

    def _reading(self, column: Column) -> str:
        if column.formula:
            value = self._arithmetic(self._program.formulas[column.name])
        else:
            read = number_formula if column.numeric else category_formula
            value = read(column, _cell(self.inputs.index(column.name) + 1), self._step)
        gaps = stored.missing_codes(column) if column.numeric else stored.spellings(column, column.gap_keys)
        if not gaps:
            return value
        cell = self._step(f"{column.name}: with any code for a gap", value)
        return f'IF({self._is_among(cell, gaps)},"",{cell})'

    def _is_among(self, cell: str, values: Sequence[float | str]) -> str:
        if not values:
            return "FALSE"
        if not isinstance(values[0], str):
            tests = ",".join(_compared(cell, "=", self._printed(value)) for value in values)
            return f"IF(ISNUMBER({cell}),OR({tests}),FALSE)"
        # Unlike MATCH and =, EXACT knows no wildcards and no language's rules.
        if len(values) > _MOST_SPELLED_OUT:
            return f"SUMPRODUCT(--EXACT({self._listed([value for value in values if value])},{cell}))>0"
        return f"OR({','.join(f'EXACT({cell},{self._printed(value)})' for value in values)})"

    def _arithmetic(self, node: tree.Expression) -> str:
        cells = list(dict.fromkeys(map(self._printed, nodes_in(node, tree.Variable))))
        value = f'IFERROR({self._printed(node)},"")'
        return f'IF(COUNT({",".join(cells)})={len(cells)},{value},"")' if cells else value

    def _printed(self, node: tree.Expression) -> str:
        printed = self._printed
        match node:
            case tree.Variable(name):
                return self.cell_of_value[name]
            case tree.Output(name):
                return self.cell_of_output[name]
            case tree.Arithmetic(left, sign, right):
                return f"({printed(left)}{sign}{printed(right)})"
            case tree.Compare(tree.Variable(name) as left, sign, right):
                cells = [printed(left)]
                if isinstance(right, tree.Node):
                    cells.append(bound := self._step(f"{name}: its bound", self._arithmetic(right)))
                else:
                    assert isinstance(right, int | float)
                    bound = printed(stored.bound(self._columns[name], sign, right))
                return f"IF(COUNT({','.join(cells)})={len(cells)},{_compared(cells[0], sign, bound)},FALSE)"
            case tree.Compare(left, sign, right):
                return f"{printed(left)}{sign}{printed(right)}"
            case tree.Among(name, values, negated):
                column, cell = self._columns[name], self.cell_of_value[name]
                listed = stored.numbers if column.numeric else stored.spellings
                test = self._is_among(cell, listed(column, values))
                return f"AND(LEN({cell})>0,{f'NOT({test})' if negated else test})"
            case tree.Missing(name, negated):
                return f"LEN({self.cell_of_value[name]}){'>' if negated else '='}0"
            case tree.AllOf():
                return self._rules[node]
            case tree.First(branches, otherwise):
                formula = printed(otherwise)
                for count, (holds, value) in enumerate(reversed(branches)):
                    if count and not count % _MOST_NESTED:
                        formula = self._step("if no earlier rule holds", formula)
                    formula = f"IF({printed(holds)},{printed(value)},{formula})"
                return formula
            case tree.Sum(terms):
                return "+".join(f"IF({printed(test)},{points},0)" for test, points in terms) or "0"
            case tree.Lookup(key, table):
                keys, values_by_key = self._listed(list(table)), self._listed(list(table.values()))
                return f"INDEX({values_by_key},MATCH({printed(key)},{keys},0))"
            case str() if len(node) > _LONGEST_STRING or _NEEDS_A_CELL.search(node):
                return self._listed([node])
            case str():
                return '"' + node.replace('"', '""') + '"'
            case float():  # Excel keeps 15 digits of a number in a formula, and all of one in a cell
                return format_number(node).upper() if float(f"{node:.15g}") == node else self._listed([node])
        assert not isinstance(node, tree.Node)
        return '""' if node is None else str(node).upper()


def _compared(left: str, sign: str, right: str) -> str:
    """Spreadsheets take numbers as equal that share 15 digits. Taking most of both away shows the rest."""
    return f"{left}-0.999*{right}{sign}{right}-0.999*{right}"


def _checked(title: str, formula: str) -> Step:
    if len(formula) >= _LONGEST_FORMULA - 100:  # the rows further down have longer numbers
        raise OptionError(
            f"The formula for {title[:80]!r} is longer than the {_LONGEST_FORMULA:,} characters that Excel "
            "allows. Shorten that rule or variable, or export another format."
        )
    return Step(title, formula)


def _cell(place: int) -> str:
    return f"{get_column_letter(place)}2"
