"""A model as one SQL expression. A comparison with NULL is never true, which is how rules treat a gap."""

from __future__ import annotations

import math
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from ufa_widgets.errors import OptionError, TableWarning, suggestion
from ufa_widgets.rules.conditions import Condition, Rule
from ufa_widgets.tables.columns.cells import narrowed
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.columns.formulas import work_out
from ufa_widgets.tables.columns.values import format_number, to_number
from ufa_widgets.tables.rows.outcome import Label, Outcome

from .sql_cells import is_among, number_in, text_literal

_MOST_NESTED_CODES = 4


class SqlWriter:
    """Without a dialect, it writes what SQLite, DuckDB and PostgreSQL share. sqlglot translates it.

    With `typed`, it trusts the database to store numbers as numbers, and is short enough to review.
    """

    def __init__(self, columns: Mapping[str, Column], dialect: str | None, typed: bool = False) -> None:
        self._columns, self._is_typed = columns, typed
        self._inputs = [column for column in columns.values() if not column.formula]
        self._dialect = None if dialect is None else _checked_dialect(dialect)
        self._is_translated = self._dialect not in (None, "sqlite")

    def first_match(self, branches: Sequence[tuple[Rule, Label]], otherwise: Label) -> str:
        """The label of the first rule that holds."""
        return self._case([line for branch in branches for line in self._branch(*branch)], otherwise)

    def score(
        self, items: Sequence[tuple[Rule, int]], cutoff: int, exemptions: Iterable[Rule], outcome: Outcome
    ) -> str:
        """The positive label where no exemption holds and the items' points reach the cutoff."""
        lines = [line for rule in exemptions for line in self._branch(rule, outcome.negative)] + ["  WHEN 0"]
        for item, points in items:
            lines += [
                f"    /* {_harmless(str(item))} */",
                f"    + CASE WHEN {self._test(item)} THEN {points} ELSE 0 END",
            ]
        lines += [f"    >= {cutoff}", f"  THEN {self._translated(_literal(outcome.positive))}"]
        return self._case(lines, outcome.negative)

    def _case(self, branches: list[str], otherwise: Label) -> str:
        fallback = self._translated(_literal(otherwise))
        if not branches:
            return fallback
        self._warn_of_dressed_numbers()
        comment = "/* " + "\n   ".join(map(_harmless, self._expectations())) + " */"
        return "\n".join(
            [comment, "CASE", *self._column_guard(fallback), *branches, f"  ELSE {fallback}", "END"]
        )

    def _branch(self, rule: Rule, label: Label) -> list[str]:
        comment = f"  /* {_harmless(str(rule))} */"
        return [comment, f"  WHEN {self._test(rule)}", f"  THEN {self._translated(_literal(label))}"]

    def _test(self, rule: Rule) -> str:
        return "\n   AND ".join(self._translated(self._condition(c)) for c in rule.conditions)

    def _expectations(self) -> Iterator[str]:
        yield "A model exported by ufa-widgets. Each rule stands in a comment above its test."
        if self._is_typed:
            yield "Each column of numbers must have a numeric type, with NULL for a missing value."
            yield "Text or NaN in one, as a plain import of a CSV file leaves, can give wrong answers."
        elif any(column.numeric for column in self._inputs):
            yield "A number may be stored as one, or as text such as 12, -1.5e3, 2,5, $20, 45% or <0.01."
            yield "NaN and any other text count as missing, so convert forms such as (20) or 1 234 first."
        for column in self._inputs:
            if column.percent:
                yield f"{column.name}: expects 45 for 45%. A workbook stores 0.45, so multiply by 100."
            if column.numeric and column.decimal == "," and not self._is_typed:
                yield f"{column.name}: 1,234 and 1.234,5 have a decimal comma, and 1.234 a decimal point."
        for column in self._columns.values():
            if singles := [name for name in column.sources if self._columns[name].single]:
                yield f"{column.name}: expects {', '.join(singles)} as 1.2, not widened to 1.20000005."

    def _warn_of_dressed_numbers(self) -> None:
        if names := [repr(column.name) for column in self._inputs if column.dressed or column.percent]:
            message = (
                f"The numbers in {', '.join(names)} came with more than digits. SQL reads fewer such forms "
                "than the model does: see the comment at its top, and clean the other cells before using it."
            )
            warnings.warn(message, TableWarning, stacklevel=6)

    def _column_guard(self, fallback: str) -> list[str]:
        """SQLite takes a name in double quotes for text when no column has it."""
        tests = [
            f"CAST({self._cell(column)} AS VARCHAR) = {text_literal(column.name)}"
            for column in self._inputs
            if column.name not in (column.categories or ())
        ]
        if self._dialect is not None or not tests:
            return []
        return [
            "  /* In SQLite, an integer overflow here means that a column is missing or renamed. */",
            f"  WHEN ABS(-9223372036854775807 - CASE WHEN {' OR '.join(tests)} THEN 1 ELSE 0 END) < 0",
            f"  THEN {fallback}",
        ]

    def _condition(self, condition: Condition) -> str:
        column = self._columns[condition.variable]
        condition = condition.as_membership(column)
        if not column.numeric and not isinstance(condition.value, float):
            return self._category_test(column, condition)
        number = self._number(column.name)
        if condition.op in ("missing", "present"):
            return f"{number} IS {'NOT ' * (condition.op == 'present')}NULL"
        if condition.categories:
            return f"{number} {condition.op.upper()} ({', '.join(_listed(column, condition.categories))})"
        if condition.other is not None:
            multiple = f"{_double_literal(condition.number)} * {self._number(condition.other)}"
            return f"{number} {condition.op} {multiple}"
        bound = (max if condition.op in (">", "<=") else min)(_as_stored(column, condition.number))
        return f"{number} {condition.op} {_double_literal(bound)}"

    def _category_test(self, column: Column, condition: Condition) -> str:
        cell, gaps = self._cell(column), column.gap_keys
        keys = [key for key in map(column.key, condition.categories) if key not in gaps]
        if condition.op == "missing":
            return f"({cell} IS NULL OR {is_among(cell, column, gaps)})"
        if condition.op == "in":
            return is_among(cell, column, keys) if keys else "1 = 0"
        return f"NOT {is_among(cell, column, [*keys, *gaps])}"

    def _number(self, name: str) -> str:
        column = self._columns[name]
        if column.formula:
            number = work_out(column.formula, self._number, _double_constant, _arithmetic)
        elif self._is_typed and column.numeric and not column.takes_true_and_false:
            number = f"CAST({self._cell(column)} AS DOUBLE PRECISION)"
        else:
            number = number_in(self._cell(column), column, has_regex=self._is_translated)
        codes = _listed(column, column.missing)
        if len(codes) > _MOST_NESTED_CODES:
            return f"CASE WHEN {number} NOT IN ({', '.join(codes)}) THEN {number} END"
        for code in codes:
            number = f"NULLIF({number}, {code})"
        return number

    def _cell(self, column: Column) -> str:
        mark = "`" if self._dialect == "sqlite" else '"'
        return mark + column.name.replace(mark, mark * 2) + mark

    def _translated(self, sql: str) -> str:
        if not self._is_translated:
            return sql
        import sqlglot  # slow to import

        try:
            return sqlglot.transpile(
                sql, "duckdb", self._dialect, unsupported_level=sqlglot.ErrorLevel.RAISE
            )[0]
        except sqlglot.errors.UnsupportedError as lack:
            raise OptionError(
                f"The model cannot be written for {self._dialect}: {lack}. Use to_python()."
            ) from None


def _checked_dialect(dialect: str) -> str:
    from sqlglot import Dialects

    known = [entry.value for entry in Dialects if entry.value]
    name = str(dialect).lower().replace("postgresql", "postgres")
    if name not in known:
        raise OptionError(f"There is no SQL dialect {dialect!r}. {suggestion(name, known, most_listed=40)}")
    return name


def _harmless(comment: str) -> str:
    """Users' text can neither end a comment nor open one inside it."""
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|[\x00-\x1f]", " ", comment)


def _arithmetic(left: str, sign: str, right: str) -> str:
    return f"({left} / NULLIF({right}, 0))" if sign == "/" else f"({left} {sign} {right})"


def _as_stored(column: Column, number: float) -> list[float]:
    """The number, and what it becomes when a 32-bit float is stored in 64 bits."""
    with np.errstate(over="ignore"):
        widened = float(np.float32(number))
    return [number, widened] if column.single and widened != number == narrowed(widened) else [number]


def _listed(column: Column, values: Iterable[str]) -> list[str]:
    numbers = filter(math.isfinite, (to_number(column.key(value)) for value in values))
    return [_double_literal(form) for number in numbers for form in _as_stored(column, number)]


def _literal(label: Label) -> str:
    if isinstance(label, bool):
        return "TRUE" if label else "FALSE"
    if isinstance(label, str):
        return text_literal(label)
    return _double_literal(label) if isinstance(label, float) else str(label)


def _double_constant(number: float) -> str:
    return f"CAST({_double_literal(number)} AS DOUBLE PRECISION)"


def _double_literal(number: float) -> str:
    """Without an exponent, some engines read a decimal as fixed-point, or round it to single precision."""
    text = format_number(number)
    is_exact = abs(number) < 2**16 and (number * 2**8).is_integer()
    return text if is_exact or "e" in text else f"{text}e0"
