"""What a tree answers for some rows. It also runs trees that are no model's, such as one with a mistake."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from typing import Any

import numpy as np

from ufa_widgets.models import expression as tree
from ufa_widgets.tables.columns.values import COMPARE

# For each input: floats with NaN for a gap, or the keys of categories with "". Missing codes are still there.
Inputs = Mapping[str, np.ndarray]
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


class AnyOf(tree.Node, frozen=True):
    tests: tuple[tree.Node, ...]


class Quotient(tree.Node, frozen=True):
    """As most languages divide: by zero, it is infinite."""

    left: tree.Expression
    right: tree.Expression


class Answers:
    """`forced` says of some rules whether they hold, whatever the rows."""

    def __init__(
        self,
        program: tree.Program,
        inputs: Inputs,
        count: int,
        forced: Mapping[tree.Node, np.ndarray] | None = None,
    ) -> None:
        self.program, self.inputs, self.count = program, inputs, count
        self._known: dict[tree.Node, np.ndarray] = dict(forced or {})

    def __getitem__(self, output: str) -> np.ndarray:
        return self.of(tree.Output(output))

    def afresh(self) -> Answers:
        """The same, but what it works out is not kept here."""
        return Answers(self.program, self.inputs, self.count)

    def but(self, rule: tree.AllOf, holds: bool) -> Answers:
        """As if the rule held for all rows, or for none."""
        forced: dict[tree.Node, np.ndarray] = {
            node: rows for node, rows in self._known.items() if isinstance(node, tree.AllOf)
        }
        forced[rule] = np.full(self.count, holds)
        return Answers(self.program, self.inputs, self.count, forced)

    def of(self, node: tree.Expression) -> np.ndarray:
        if not isinstance(node, tree.Node):
            return np.full(self.count, node, dtype=float if isinstance(node, float) else object)
        if isinstance(node, tree.First | tree.Lookup | tree.Sum):
            return self._worked_out(node)
        if (known := self._known.get(node)) is None:
            with np.errstate(all="ignore"):
                known = self._known[node] = self._worked_out(node)
        return known

    def _worked_out(self, node: tree.Node) -> Any:
        of = self.of
        match node:
            case tree.Variable(name):
                column = self.program.columns[name]
                values = of(self.program.formulas[name]) if column.formula else self.inputs[name]
                gaps, gap = (column.gap_numbers, np.nan) if column.numeric else (column.gap_keys, "")
                return np.where(_among(values, gaps), gap, values) if gaps else values
            case tree.Output(name):
                return of(self.program.outputs[name])
            case tree.Arithmetic(left, sign, right):
                second = np.where(of(right) == 0, np.nan, of(right)) if sign == "/" else of(right)
                return _ARITHMETIC[sign](of(left), second)
            case Quotient(left, right):
                return of(left) / of(right)
            case tree.Compare(left, sign, right):
                bound: Any = of(right) if isinstance(right, tree.Node) else right
                return COMPARE[sign](of(left), bound).astype(bool)
            case tree.Among(name, listed, negated):
                return (_among(of(tree.Variable(name)), listed) != negated) & of(tree.Missing(name, True))
            case tree.Missing(name, negated):
                values = of(tree.Variable(name))
                return (np.isnan(values) if self.program.columns[name].numeric else values == "") != negated
            case tree.AllOf(tests):
                return np.logical_and.reduce([np.ones(self.count, dtype=bool), *map(of, tests)])
            case AnyOf(tests):
                return np.logical_or.reduce([np.zeros(self.count, dtype=bool), *map(of, tests)])
            case tree.First(branches, otherwise):
                values = of(otherwise).astype(object)
                for test, value in reversed(branches):
                    values[of(test)] = of(value)[of(test)] if isinstance(value, tree.Node) else value
                return values
            case tree.Sum(terms):
                return sum((points * of(test) for test, points in terms), np.zeros(self.count, dtype=int))
            case tree.Lookup(key, table):
                return np.array([table.get(total, np.nan) for total in of(key).tolist()])
        raise NotImplementedError(node)


def _among(values: np.ndarray, listed: tuple[Any, ...]) -> np.ndarray:
    if values.dtype != object:
        return np.isin(values, listed)
    return np.fromiter(map(set(listed).__contains__, values), bool, len(values))
