"""A model as Python source that stands alone. Users' text enters it only through `repr`, or in comments."""

from __future__ import annotations

from collections.abc import Iterable
from importlib.resources import files

from ufa_widgets.models import expression as tree
from ufa_widgets.tables.columns.column import Column

from . import stored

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


def python_source(program: tree.Program, predicts: str) -> str:
    """A function of a row for each output, then the very code with which the package reads a cell."""
    functions = [
        _function("predict" if name == "prediction" else name, output, program)
        for name, output in program.outputs.items()
    ]
    readings = (f"    v[{name!r}] = {_reading(column, program)}" for name, column in program.columns.items())
    functions.append("\n".join(["def variables(row):", "    v = {}", *readings, "    return v"]))
    source = files("ufa_widgets.tables.columns").joinpath("cells.py").read_text(encoding="utf-8")
    _, _, after_docstring = source.split('"""', 2)
    cells = f"# How a cell is read. It is the same for every model.\n\n{after_docstring.strip()}"
    about = map(_comment, [f"Predicts {predicts}.", *stored.about_units(program)])
    return "\n\n\n".join(["\n".join([_OPENING, *about]), *functions, cells, _READERS]) + "\n"


def _comment(text: str) -> str:
    return "# " + "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def _function(name: str, output: tree.Expression, program: tree.Program) -> str:
    lines = [f"def {name}(row):", "    v = variables(row)"]
    if isinstance(output, tree.First):
        for test, value in output.branches:
            lines += [f"    {_comment(line)}" for line in program.notes.get(test, ())]
            lines += [f"    if {_printed(test, program)}:", f"        return {_printed(value, program)}"]
        output = output.otherwise
    return "\n".join([*lines, f"    return {_printed(output, program)}"])


def _printed(node: tree.Expression, program: tree.Program) -> str:
    def printed(part: tree.Expression) -> str:
        return _printed(part, program)

    match node:
        case tree.Variable(name):
            return f"v[{name!r}]"
        case tree.Output(name):
            return f"{'predict' if name == 'prediction' else name}(row)"
        case tree.Arithmetic(left, "/", right):
            return f"({printed(left)} / ({printed(right)} or NAN))"
        case tree.Arithmetic(left, sign, right):
            return f"({printed(left)} {sign} {printed(right)})"
        case tree.Compare(left, sign, right):
            return f"{printed(left)} {sign} {printed(right)}"
        case tree.Among(name, values, negated):
            test = f"v[{name!r}] {'not ' * negated}in {_spellings(program.columns[name], values)!r}"
            return f"known(v[{name!r}]) and {test}" if negated else test
        case tree.Missing(name, negated):
            return f"{'not ' * (not negated)}known(v[{name!r}])"
        case tree.AllOf(tests):
            return " and ".join(map(printed, tests))
        case tree.First(branches, otherwise):
            choices = "".join(f"{printed(value)} if {printed(test)} else " for test, value in branches)
            return f"({choices}{printed(otherwise)})"
        case tree.Sum(terms):
            lines = (
                f"        {line}\n"
                for test, points in terms
                for line in (
                    *map(_comment, program.comments(test)[:-1]),
                    f"{points} if {printed(test)} else 0,",
                )
            )
            return f"sum([\n{''.join(lines)}    ])"
        case tree.Lookup(key, table):
            return f"{table!r}[{printed(key)}]"
    assert not isinstance(node, tree.Node)
    return repr(node)


def _reading(column: Column, program: tree.Program) -> str:
    cell = _printed(program.formulas[column.name], program) if column.formula else f"row[{column.name!r}]"
    if not column.numeric:
        return f"category({cell}, missing={_spellings(column, column.gap_keys)!r})"
    options = {
        "decimal": column.decimal.strip("."),
        "single": column.single,
        "missing": tree.values_named(column, column.missing),
        "yes_no": column.takes_true_and_false,
    }
    return f"number({cell}{''.join(f', {name}={value!r}' for name, value in options.items() if value)})"


def _spellings(column: Column, values: Iterable[float | str]) -> tuple[float | str, ...]:
    return tuple(values if column.numeric else (s for key in values for s in column.spellings(str(key))))
