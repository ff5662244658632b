"""A model as base R. Users' text enters it only as ASCII string literals, or escaped alike in comments."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from ufa_widgets.errors import OptionError
from ufa_widgets.models import expression as tree
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.columns.values import format_number

from . import rewrites, stored
from .walking import distinct, in_order

_USE = """# Exported by ufa-widgets. It needs only base R.
#   predict_model(data) gives each row's prediction.
#   explain_model(data) gives a data frame of all that the model says.
# Read a file with read.csv(file, check.names = FALSE), so that its columns keep their names.

predict_model <- function(data) explain_model(data)$prediction
"""

_HELPERS = r"""  as_text <- function(cells) {
    text <- as.character(cells)
    is_unmarked <- Encoding(text) == "unknown" & validUTF8(text)
    text[is_unmarked] <- iconv(text[is_unmarked], "UTF-8", "UTF-8")
    enc2utf8(text)
  }
  column <- function(name) {
    place <- match(name, as_text(names(data)))
    if (is.na(place)) stop("The model needs a column '", name, "'. Add it, or give it that name.")
    data[[place]]
  }
  rewrite <- function(text, pattern, replacement, when = "") {
    chosen <- grepl(when, text, perl = TRUE)
    replace(text, chosen, gsub(pattern, replacement, text[chosen], perl = TRUE))
  }
  holds <- function(test) rep_len(test %in% TRUE, nrow(data))
  without <- function(values, missing) replace(values, values %in% missing, NA)
  first <- function(..., otherwise) {
    pairs <- list(...)
    answer <- rep_len(otherwise, nrow(data))
    for (i in rev(seq_len(length(pairs) / 2))) {
      chosen <- holds(pairs[[2 * i - 1]])
      answer[chosen] <- rep_len(pairs[[2 * i]], nrow(data))[chosen]
    }
    answer
  }"""


def r_source(program: tree.Program, predicts: str) -> str:
    printer = _Printer(program)
    opening = [f"Predicts {predicts}.", *stored.about_units(program)]
    body = [
        "  data <- as.data.frame(data, optional = TRUE)",
        "  with(model_helpers(data), {",
        *(f"    {line}" for line in printer.lines()),
        "  })",
    ]
    return "\n".join(
        [
            *(f"# {_escaped(line)}" for line in opening),
            _USE,
            "explain_model <- function(data) {",
            *body,
            "}\n",
            "# How a cell is read. A comparison with a missing value does not hold.",
            "model_helpers <- function(data) {",
            _HELPERS,
            *(f"  {line}" for line in _readers(program)),
            "  environment()",
            "}\n",
        ]
    )


class _Printer:
    """Variables and rules are named by their places, since R would translate other names to its locale."""

    def __init__(self, program: tree.Program) -> None:
        self._program = program
        self._variables = {
            name: f"x_{name}" if name.isascii() and name.isidentifier() else f"x{place}"
            for place, name in enumerate(program.columns, 1)
        }
        self._rules = {rule: f"rule{place}" for place, rule in enumerate(distinct(program, tree.AllOf), 1)}

    def lines(self) -> Iterator[str]:
        for name, column in self._program.columns.items():
            yield f"{self._variables[name]} <- {self._reading(column)}"
        for rule, name in self._rules.items():
            yield from (f"# {_escaped(line)}" for line in self._program.comments(rule))
            yield f"{name} <- holds({' & '.join(map(self._printed, rule.tests))})"
        for name, output in in_order(self._program).items():
            yield from f"{name} <- {self._printed(output)}".split("\n")
        yield f"data.frame({', '.join(self._program.outputs)}, stringsAsFactors = FALSE)"

    def _reading(self, column: Column) -> str:
        cells = f"column({_literal(column.name)})"
        if not column.numeric:
            return f"without(category({cells}), {_vector(stored.spellings(column, column.gap_keys))})"
        options = (
            ', decimal = ","' * (column.decimal == ",") + ", yes_no = TRUE" * column.takes_true_and_false
        )
        formula = self._program.formulas.get(column.name)
        number = f"number({cells}{options})" if formula is None else self._printed(formula)
        return f"without({number}, {_vector(codes)})" if (codes := stored.missing_codes(column)) else number

    def _printed(self, node: tree.Expression) -> str:
        printed, columns = self._printed, self._program.columns
        match node:
            case tree.Variable(name):
                return self._variables[name]
            case tree.Output(name):
                return name
            case tree.Arithmetic(left, "/", right):
                return f"({printed(left)} / without({printed(right)}, 0))"
            case tree.Arithmetic(left, sign, right):
                return f"({printed(left)} {sign} {printed(right)})"
            case tree.Compare(tree.Variable(name) as left, sign, float(number)):
                return f"{printed(left)} {sign} {printed(stored.bound(columns[name], sign, number))}"
            case tree.Compare(left, sign, right):
                return f"{printed(left)} {sign} {printed(right)}"
            case tree.Among(name, values, negated):
                listed = stored.numbers if columns[name].numeric else stored.spellings
                test = f"{self._variables[name]} %in% {_vector(listed(columns[name], values))}"
                return f"!(is.na({self._variables[name]}) | {test})" if negated else test
            case tree.Missing(name, negated):
                return f"{'!' * negated}is.na({self._variables[name]})"
            case tree.AllOf():
                return self._rules[node]
            case tree.First(branches, otherwise):
                lines = (f"  {printed(test)}, {printed(value)},\n" for test, value in branches)
                return f"first(\n{''.join(lines)}  otherwise = {printed(otherwise)}\n)"
            case tree.Sum(terms):
                return " +\n  ".join(
                    ["integer(nrow(data))", *(f"{n} * {printed(test)}" for test, n in terms)]
                )
            case tree.Lookup(key, table):
                return f"{_vector(table.values())}[match({printed(key)}, {_vector(table)})]"
        assert not isinstance(node, tree.Node)
        return _literal(node)


def _readers(program: tree.Program) -> Iterator[str]:
    def steps(chosen: Sequence[rewrites.Rewrite], indent: str = "  ") -> Iterator[str]:
        for pattern, replacement, when in chosen:
            given = [pattern, replacement.replace("$1", "\\1"), *filter(None, [when])]
            yield f"{indent}text <- rewrite(text, {', '.join(map(_literal, given))})"

    full_width, plain = ("".join(chr(code + shift) for code in range(0x2E, 0x5F)) for shift in (0xFEE0, 0))
    yield 'number <- function(cells, decimal = ".", yes_no = FALSE) {'
    yield "  if (is.numeric(cells) || is.logical(cells)) return(as.numeric(cells))"
    yield '  if (inherits(cells, c("Date", "POSIXt"))) stop("A column of numbers holds dates.")'
    ends = [_literal(f"{characters[0]}-{characters[-1]}") for characters in (full_width, plain)]
    yield f"  text <- chartr({', '.join(ends)}, as_text(cells))"
    yield from steps(rewrites.UNDRESS)
    for opening, chosen in (
        ("yes_no", rewrites.YES_NO),
        *((f'decimal == "{mark}"', rewrites.to_point(mark, is_text=True)) for mark in ".,"),
    ):
        yield from (f"  if ({opening}) {{", *steps(chosen, "    "), "  }")
    yield f"  as.numeric(replace(text, !grepl({_literal(rewrites.PLAIN_NUMBER)}, text), NA))"
    yield "}"
    capitals = _capitals(program)
    yield "category <- function(cells) {"
    yield '  if (is.numeric(cells)) cells <- ifelse(is.na(cells), NA, sprintf("%.15g", as.numeric(cells)))'
    # tolower() follows the locale.
    ends = [_literal("A-Z" + "".join(capitals)), _literal("a-z" + "".join(capitals.values()))]
    yield f"  text <- chartr({', '.join(ends)}, as_text(cells))"
    yield from steps(rewrites.KEY)
    yield from ("  text", "}")


def _capitals(program: tree.Program) -> dict[str, str]:
    """The capitals beyond ASCII of the letters in the model's categories."""
    keys = [(column, column.gap_keys) for column in program.columns.values()]
    tested = [(program.columns[test.name], test.values) for test in distinct(program, tree.Among)]
    letters = {c for column, own in keys + tested for key in stored.spellings(column, own) for c in key}
    found = {c.upper(): c for c in sorted(letters) if not c.isascii() and c.upper().lower() == c != c.upper()}
    return found | {"İ": "i", "ẞ": "ß"}


def _vector(values: Iterable[float | str]) -> str:
    return f"c({', '.join(map(_literal, values))})"


def _literal(value: bool | int | float | str | None) -> str:
    if isinstance(value, str):
        if "\0" in value:
            raise OptionError(f"R cannot hold the null character in {value!r}. Remove it, or export Python.")
        return '"' + _escaped(value.replace("\\", "\\\\").replace('"', '\\"')) + '"'
    if isinstance(value, float):
        return format_number(value).replace("inf", "Inf")
    return "NA" if value is None else str(value).upper()


def _escaped(text: str) -> str:
    return "".join(
        c if " " <= c <= "~" else f"\\u{ord(c):04x}" if c <= "\uffff" else f"\\U{ord(c):08x}" for c in text
    )
