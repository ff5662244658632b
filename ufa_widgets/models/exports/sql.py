"""A model as one SQL expression. A comparison with NULL is never true, which is how rules treat a gap."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Iterator

from ufa_widgets.errors import OptionError, TableWarning, suggestion
from ufa_widgets.models import expression as tree
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.columns.values import format_number

from . import stored
from .sql_cells import CellReader, text_literal

_MOST_NESTED_CODES = 4
_TESTED_DIALECTS = (None, "sqlite", "duckdb", "postgres")


def sql_expression(program: tree.Program, dialect: str | None) -> str:
    """Without a dialect, it is what SQLite, DuckDB and PostgreSQL share. sqlglot translates for others."""
    printer = Printer(program, dialect)
    printer.warn_of_dress()
    within = [f"It predicts the outcome {program.within}."] * bool(program.within)
    about = "A model exported by ufa-widgets. Each rule stands in a comment above its test."
    comment = "\n   ".join(map(harmless, [*within, about, *printer.limits()]))
    return f"/* {comment} */\n{translated(printer.prediction(), printer.dialect)}"


class Printer:
    def __init__(self, program: tree.Program, dialect: str | None) -> None:
        self._program, self._columns = program, program.columns
        self.dialect = None if dialect is None else _checked_dialect(dialect)
        self.inputs = [column for column in program.columns.values() if not column.formula]
        self._cells = CellReader(self.dialect, self.inputs)
        self._aliases: dict[str, str] = {}

    def prediction(self) -> str:
        # Written out in place, formulas that build on each other would double in length at every step.
        is_chained = any(name in self._program.formulas for c in self._columns.values() for name in c.sources)
        steps = list(self._steps()) if is_chained else []
        output = self._program.outputs["prediction"]
        assert isinstance(output, tree.First)
        case = self._case(output, self._column_guard(output.otherwise))
        if not steps:
            return case
        return "(WITH " + ",\n".join(steps) + f"\nSELECT {case} FROM step{len(steps)})"

    def warn_of_dress(self) -> None:
        if names := [repr(column.name) for column in self.inputs if column.dressed or column.percent]:
            message = (
                f"The numbers in {', '.join(names)} came with more than digits. SQL reads fewer such forms "
                "than the model does: see the comment at its top, and clean the other cells before using it."
            )
            warnings.warn(message, TableWarning, stacklevel=5)

    def limits(self) -> Iterator[str]:
        if any(column.numeric for column in self.inputs):
            yield "A number may be stored as one, or as text such as 12, -1.5e3, 2,5, $20, 45% or <0.01."
            yield "NaN and any other text count as missing, so convert forms such as (20) or 1 234 first."
        if self._cells.is_western:
            yield "For text with zero-width spaces, loose accents or euro signs, export it for your dialect."
        for column in self.inputs:
            if column.numeric and column.decimal == ",":
                yield f"{column.name}: 1,234 and 1.234,5 have a decimal comma, and 1.234 a decimal point."
        yield from stored.about_units(self._program)

    def _steps(self) -> Iterator[str]:
        """A one-row table for each number, which also carries the earlier ones."""
        prefix = "value"
        while any(name.lower().startswith(prefix) for name in self._columns):
            prefix += "_"
        for step, name in enumerate(name for name, column in self._columns.items() if column.numeric):
            value = f"{self._number(name)} AS {prefix}{step + 1}"
            self._aliases[name] = f"{prefix}{step + 1}"
            selection = f"*, {value} FROM step{step}" if step else value
            yield f"/* {harmless(name)} */ step{step + 1} AS MATERIALIZED (SELECT {selection})"

    def _column_guard(self, fallback: tree.Expression) -> list[str]:
        """SQLite takes a name in double quotes for text when no column has it."""
        tests = [
            f"CAST({self._cells.named(column)} AS VARCHAR) = {text_literal(column.name)}"
            for column in self.inputs
            if column.name not in (column.categories or ())
        ]
        if self.dialect is not None or not tests:
            return []
        return [
            "  /* In SQLite, an integer overflow here means that a column is missing or renamed. */",
            f"  WHEN ABS(-9223372036854775807 - CASE WHEN {' OR '.join(tests)} THEN 1 ELSE 0 END) < 0",
            f"  THEN {self._printed(fallback)}",
        ]

    def _case(self, node: tree.First, opening: Iterable[str] = ()) -> str:
        lines = list(opening)
        for test, value in node.branches:
            lines += [f"  {line}" for line in self._comments(test)]
            lines += [f"  WHEN {self._printed(test)}", f"  THEN {self._printed(value)}"]
        otherwise = self._printed(node.otherwise)
        return "\n".join(["CASE", *lines, f"  ELSE {otherwise}", "END"]) if lines else otherwise

    def _comments(self, test: tree.Node) -> list[str]:
        lines = self._program.comments(test) if isinstance(test, tree.AllOf) else ()
        return [f"/* {harmless(line)} */" for line in lines]

    def _printed(self, node: tree.Expression) -> str:
        match node:
            case tree.Variable(name):
                return self._number(name)
            case tree.Output(name):
                return self._printed(self._program.outputs[name])
            case tree.Arithmetic(left, sign, right):
                first, second = self._operand(left), self._operand(right)
                return f"({first} / NULLIF({second}, 0))" if sign == "/" else f"({first} {sign} {second})"
            case tree.Compare(tree.Variable(name), sign, float(number)):
                bound = stored.bound(self._columns[name], sign, number)
                return f"{self._number(name)} {sign} {self._printed(bound)}"
            case tree.Compare(left, sign, right):
                return f"{self._printed(left)} {sign} {self._printed(right)}"
            case tree.Among(name, values, negated):
                return self._among(self._columns[name], values, negated)
            case tree.Missing(name, negated) if self._columns[name].numeric:
                return f"{self._number(name)} IS {'NOT ' * negated}NULL"
            case tree.Missing(name, negated):
                is_present = self._among(self._columns[name], (), negated=True)
                return is_present if negated else f"CASE WHEN {is_present} THEN 1 ELSE 0 END = 0"
            case tree.AllOf(tests):
                return "\n   AND ".join(map(self._printed, tests))
            case tree.First():
                return self._case(node)
            case tree.Sum(terms):
                lines = (
                    "".join(f"    {line}\n" for line in self._comments(test))
                    + f"    + CASE WHEN {self._printed(test)} THEN {points} ELSE 0 END"
                    for test, points in terms
                )
                return "\n".join(["0", *lines])
            case str():
                return text_literal(node)
            case float():
                return _double_literal(node)
        assert isinstance(node, int)
        return str(node).upper()

    def _among(self, column: Column, values: Iterable[float | str], negated: bool) -> str:
        if column.numeric:
            return f"{self._number(column.name)} {'NOT ' * negated}IN ({', '.join(_listed(column, values))})"
        keys = [str(key) for key in values if key not in column.gap_keys]
        if negated:
            return f"NOT {self._cells.is_among(column, [*keys, *column.gap_keys])}"
        return self._cells.is_among(column, keys) if keys else "1 = 0"

    def _operand(self, node: tree.Expression) -> str:
        sql = self._printed(node)
        return f"CAST({sql} AS DOUBLE PRECISION)" if isinstance(node, float) else sql

    def _number(self, name: str) -> str:
        if name in self._aliases:
            return self._aliases[name]
        column = self._columns[name]
        number = self._operand(self._program.formulas[name]) if column.formula else self._cells.number(column)
        return self._without_codes(column, number)

    def _without_codes(self, column: Column, number: str) -> str:
        codes = _listed(column, tree.values_named(column, column.missing))
        if len(codes) > _MOST_NESTED_CODES:
            return f"CASE WHEN {number} NOT IN ({', '.join(codes)}) THEN {number} END"
        for code in codes:
            number = f"NULLIF({number}, {code})"
        return number


def translated(sql: str, dialect: str | None) -> str:
    if dialect in _TESTED_DIALECTS:
        return sql
    import sqlglot  # slow to import

    try:
        refusing = sqlglot.ErrorLevel.RAISE
        return sqlglot.transpile(sql, "duckdb", dialect, unsupported_level=refusing, pretty=True)[0]
    except sqlglot.errors.UnsupportedError as lack:
        raise OptionError(f"The model cannot be written for {dialect}: {lack}. Use to_python().") from None


def _checked_dialect(dialect: str) -> str:
    from sqlglot import Dialects

    known = [entry.value for entry in Dialects if entry.value]
    name = str(dialect).lower().replace("postgresql", "postgres")
    if name not in known:
        raise OptionError(f"There is no SQL dialect {dialect!r}. {suggestion(name, known, most_listed=40)}")
    return name


def harmless(comment: str) -> str:
    """Users' text can neither end a comment nor open one inside it."""
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|[\x00-\x1f]", " ", comment)


def _listed(column: Column, numbers: Iterable[float | str]) -> list[str]:
    return list(map(_double_literal, stored.numbers(column, numbers)))


def _double_literal(number: float) -> str:
    """Without an exponent, some engines read a decimal as fixed-point, or round it to single precision."""
    text = format_number(number)
    is_exact = abs(number) < 2**16 and (number * 2**8).is_integer()
    return text if is_exact or "e" in text else f"{text}e0"
