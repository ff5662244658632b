"""A model as a SELECT that a reviewer can check: one reader for all cells, then the printed rules."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from ufa_widgets.errors import OptionError
from ufa_widgets.models import expression as tree
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.columns.values import format_number

from . import stored
from .sql import Printer, harmless, translated
from .sql_cells import text_literal
from .walking import distinct, in_order, nodes_in, unused

_LONGEST_NAME_BYTES = 48  # PostgreSQL cuts a name at 63
_MOST_JOINS = 60  # SQLite joins up to 64 tables


def sql_select(program: tree.Program, predicts: str, table: str, dialect: str | None) -> str:
    """Each row of `table` in its order: the model's outputs, the values as they were read, and its cells."""
    if not isinstance(table, str) or not all(table.split(".")) or "\0" in table:
        raise OptionError(f"table must be a name such as 'visits' or 'clinic.visits', not {table!r}.")
    printer = _Select(program, dialect)
    printer.warn_of_dress()
    comment = "\n   ".join(
        map(harmless, [f"Predicts {predicts}. Exported by ufa-widgets.", *printer.limits()])
    )
    return f"/* {comment} */\n{translated(printer.statement(table), printer.dialect)}"


class _Select(Printer):
    """Each step puts its new columns first. Where the table has such a name too, the first counts."""

    def __init__(self, program: tree.Program, dialect: str | None) -> None:
        super().__init__(program, dialect)
        taken = {name.lower() for name in (*program.columns, *program.outputs)}
        self._place = unused("row_place", taken)
        self._names = {name: self._alias(f"{_short(name)}_value", taken) for name in program.columns}
        inputs = set(map(str.lower, program.columns))
        used = dict.fromkeys(node.name for node in nodes_in(tuple(program.outputs.values()), tree.Output))
        self._used = {name: unused(name, taken) if name in inputs else name for name in used}
        self._commented: set[tree.Node] = set()

    def statement(self, table: str) -> str:
        source = ".".join(map(self._cells.quoted, table.split(".")))
        steps = [f"ufa_rows AS (SELECT ROW_NUMBER() OVER () AS {self._place}, * FROM {source})"]
        last = "ufa_rows"
        steps += self._cell_steps() if self.inputs else ()
        for start in range(0, len(self.inputs), _MOST_JOINS):
            name = f"ufa_values{start or ''}"
            kept = "MATERIALIZED " * (start + _MOST_JOINS < len(self.inputs))
            steps.append(f"{name} AS {kept}({self._values(self.inputs[start : start + _MOST_JOINS], last)})")
            last = name
        for place, (name, value) in enumerate(self._worked_out(), 1):
            # Otherwise an engine may write out each formula in the next, which doubles it at every step.
            kept = "MATERIALIZED " * (len(self._program.formulas) > 1 and name not in self._used.values())
            steps.append(f"ufa_step{place} AS {kept}(SELECT {value} AS {name}, * FROM {last})")
            last = f"ufa_step{place}"
        outputs = [
            f"  {self._printed(output)} AS {name},"
            for name, output in self._program.outputs.items()
            if name not in self._used
        ]
        return "\n".join(
            ["WITH " + ",\n".join(steps), "SELECT", *outputs, f"  * FROM {last} ORDER BY {self._place}"]
        )

    def _cell_steps(self) -> Iterator[str]:
        cells = [f"SELECT {self._as_text(column)} FROM ufa_rows AS r" for column in self.inputs]
        union = "\n  UNION ".join(cells) if cells[1:] else cells[0].replace("SELECT", "SELECT DISTINCT", 1)
        yield f"ufa_cells (cell) AS (\n  {union})"
        yield from self._cells.shared_steps(self.inputs)

    def _values(self, columns: list[Column], rows: str) -> str:
        values, joins = [], []
        for place, column in enumerate(columns, 1):
            read = self._read_number if column.numeric else self._read_category
            values.append(f"  {read(column, f'c{place}')} AS {self._names[column.name]},")
            joins.append(f"  LEFT JOIN ufa_read AS c{place} ON c{place}.cell = {self._as_text(column)}")
        return "\n".join(["SELECT", *values, f"  r.* FROM {rows} AS r", *joins])

    def _worked_out(self) -> Iterator[tuple[str, str]]:
        for name, formula in self._program.formulas.items():
            yield self._names[name], self._without_codes(self._columns[name], self._operand(formula))
        for name, output in in_order(self._program).items():
            if name in self._used:
                yield self._used[name], self._printed(output)

    def _as_text(self, column: Column) -> str:
        return f"CAST(r.{self._cells.named(column)} AS VARCHAR)"

    def _read_number(self, column: Column, read: str) -> str:
        return self._without_codes(column, self._cells.shared_number(column, "r", read))

    def _read_category(self, column: Column, read: str) -> str:
        """Each category that a rule names in its own spelling. Any other is '', where that matters."""
        tests = [test for test in distinct(self._program, tree.Among) if test.name == column.name]
        keys = dict.fromkeys(str(key) for test in tests for key in test.values if key not in column.gap_keys)
        branches = [
            (self._cells.is_among(column, [key], f"{read}.word"), stored.label(column, key)) for key in keys
        ]
        asks_for_gaps = any(test.name == column.name for test in distinct(self._program, tree.Missing))
        if asks_for_gaps or not keys or any(test.negated for test in tests):
            branches.append((f"NOT {self._cells.is_among(column, column.gap_keys, f'{read}.word')}", ""))
        return (
            "CASE " + "\n    ".join(f"WHEN {test} THEN {text_literal(to)}" for test, to in branches) + " END"
        )

    def _alias(self, name: str, taken: set[str]) -> str:
        name = unused(name, taken)
        return name if re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name) else self._cells.quoted(name)

    def _number(self, name: str) -> str:
        return self._names[name]

    def _among(self, column: Column, values: Iterable[float | str], negated: bool) -> str:
        if column.numeric:
            listed = list(map(self._printed, stored.numbers(column, values)))
        else:
            listed = [text_literal(stored.label(column, key)) for key in values if key not in column.gap_keys]
        name = self._names[column.name]
        if len(listed) < 2:
            empty = f"{name} IS NOT NULL" if negated else "1 = 0"
            return f"{name} {'<>' if negated else '='} {listed[0]}" if listed else empty
        return f"{name} {'NOT ' * negated}IN ({', '.join(listed)})"

    def _tested(self, opening: str, test: tree.Node, closing: str) -> str:
        """A rule stands in a comment above the first test of it."""
        line = f"\n    {opening} {self._printed(test)} {closing}"
        if test in self._commented:
            return line
        self._commented.add(test)
        return "".join(f"\n    {comment}" for comment in self._comments(test)) + line

    def _printed(self, node: tree.Expression) -> str:
        printed = self._printed
        match node:
            case tree.Output(name):
                return self._used[name]
            case tree.Missing(name, negated):
                return f"{self._names[name]} IS {'NOT ' * negated}NULL"
            case tree.AllOf(tests):
                return " AND ".join(map(printed, tests))
            case tree.First((), otherwise):
                return printed(otherwise)
            case tree.First(branches, otherwise):
                lines = [self._tested("WHEN", test, f"THEN {printed(value)}") for test, value in branches]
                return f"CASE{''.join(lines)}\n    ELSE {printed(otherwise)} END"
            case tree.Sum(terms):
                return "0" + "".join(self._tested("+ CASE WHEN", t, f"THEN {n} ELSE 0 END") for t, n in terms)
            case tree.Lookup(key, table):
                pairs = [f"WHEN {total} THEN {printed(value)}" for total, value in table.items()]
                lines = ["\n      " + " ".join(pairs[at : at + 3]) for at in range(0, len(pairs), 3)]
                return f"CASE {printed(key)}{''.join(lines)} END"
            case float() if len(text := format_number(node)) < 16:  # beside a double, so few digits are exact
                return text
            case None:
                return "NULL"
        return super()._printed(node)


def _short(name: str) -> str:
    return name.encode()[:_LONGEST_NAME_BYTES].decode(errors="ignore")
