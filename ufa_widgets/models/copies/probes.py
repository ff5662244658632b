"""The values that put a condition to the test: on and beside its cut, each category, and a gap."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ufa_widgets.models import expression as tree
from ufa_widgets.models.exports.walking import distinct, nodes_in
from ufa_widgets.models.misfits import Profile
from ufa_widgets.tables.columns.column import CATEGORY

from .answers import Answers

OTHER = "something else"
_MOST_UNNAMED, _SECANT_STEPS = 8, 12


class Probe(NamedTuple):
    """A value of an input, or one for each row."""

    name: str
    value: Any
    words: str


class Probes:
    """`usual` has, for each input, round values that lie between its cuts."""

    def __init__(self, program: tree.Program, profiles: Mapping[str, Profile]) -> None:
        self._program, self._profiles = program, profiles
        self.tests = list(
            dict.fromkeys(test for rule in distinct(program, tree.AllOf) for test in rule.tests)
        )
        inputs = [name for name, column in program.columns.items() if not column.formula]
        self.usual = {name: self._usual(name) for name in inputs}

    def gaps(self, name: str) -> Iterator[Probe]:
        column = self._program.columns[name]
        yield Probe(name, np.nan if column.numeric else "", f"{name} is empty")
        for code in column.gap_numbers if column.numeric else map(column.key, column.missing):
            yield Probe(name, code, f"{name} has a code for a gap")

    def of(self, test: tree.Node, rows: Answers) -> Iterator[Probe]:
        sources = self.sources(test)
        if isinstance(test, tree.Compare | tree.Among | tree.Missing) and sources == [_subject(test)]:
            yield from self._direct(test, sources[0])
        elif isinstance(test, tree.Compare):
            yield from self._solved(test.left, test.right, sources, rows)
        elif isinstance(test, tree.Among):
            for value in test.values:
                yield from self._solved(tree.Variable(test.name), value, sources, rows)
        divisors = (
            part.right
            for name in self._behind(test)
            for part in nodes_in(self._program.formulas.get(name), tree.Arithmetic)
            if part.sign == "/"
        )
        for divisor in divisors:
            if isinstance(divisor, tree.Variable) and divisor.name in sources:
                yield Probe(divisor.name, 0.0, f"dividing by a {divisor.name} of 0")
        for name in sources:
            yield from self.gaps(name)

    def sources(self, test: tree.Node) -> list[str]:
        """The inputs that it depends on."""
        return [name for name in self._behind(test) if name in self.usual]

    def _behind(self, test: tree.Node) -> list[str]:
        names = list(dict.fromkeys([_subject(test), *(node.name for node in nodes_in(test, tree.Variable))]))
        for name in names:
            names += [source for source in self._program.columns[name].sources if source not in names]
        return names

    def _direct(self, test: tree.Node, name: str) -> Iterator[Probe]:
        if cuts := self._cuts(test):
            for cut in cuts:
                step = self._step(name, cut)
                for side, words in ((-1, "just below"), (0, "on"), (1, "just above")):
                    value = float(Decimal(repr(cut)) + side * step)
                    if not side or self._is_possible(name, value):
                        yield Probe(name, value, f"{name} is {words} the cut")
        # A cut that was mistyped by little shows beside it, and one that was left out only far from it.
        for value in self.usual[name][[0, -1]] if isinstance(test, tree.Compare) else self.usual[name]:
            yield Probe(name, value, f"{name} has another value")

    def _solved(
        self, left: tree.Expression, right: tree.Expression, sources: list[str], rows: Answers
    ) -> Iterator[Probe]:
        """For each row, the value of an input at which the two sides meet."""
        for name in sources:

            def margin(values: np.ndarray, name: str = name) -> np.ndarray:
                moved = Answers(self._program, {**rows.inputs, name: values}, rows.count)
                return moved.of(left) - moved.of(right)

            with np.errstate(all="ignore"):
                root = _root(margin, np.nan_to_num(rows.inputs[name]))
                if not np.isfinite(root).any():
                    continue
                step = 10.0 ** (np.floor(np.log10(np.where(root == 0, 1, np.abs(root)))) - 2)
                below, above = (_rounded((np.round(root / step) + side) * step) for side in (-1, 1))
                # A copy may round otherwise, so a case is on the cut only where the sides are equal.
                on = np.where(margin(_rounded(root)) == 0, _rounded(root), below)
            for values, words in ((below, "just below"), (on, "at"), (above, "just above")):
                values = np.where(np.isfinite(values), values, rows.inputs[name])
                yield Probe(name, values, f"{name} is {words} where the cut is reached")

    def _cuts(self, test: tree.Node) -> list[float]:
        if isinstance(test, tree.Compare):
            return [test.right] if isinstance(test.right, float) else []
        if isinstance(test, tree.Among) and self._program.columns[test.name].kind != CATEGORY:
            return list(map(float, test.values))
        return []

    def _usual(self, name: str) -> np.ndarray:
        column, tests = self._program.columns[name], [t for t in self.tests if _subject(t) == name]
        named = [value for test in tests if isinstance(test, tree.Among) for value in test.values]
        if not column.numeric:
            others = [key for key in sorted(column.known_keys - {*column.gap_keys}) if key not in named]
            keys = [*named, *map(column.key, column.order), *(others[:_MOST_UNNAMED] or [OTHER])]
            return np.array(
                [key for key in dict.fromkeys(keys) if key not in column.gap_keys] or [OTHER], object
            )
        profile = self._profiles.get(name, Profile(1, 0))
        values = [*map(float, named), *tree.values_named(column, list(profile.categories)[:_MOST_UNNAMED])]
        values += [float(f"{profile.percentiles[at]:.2g}") for at in (10, 50, 90) if profile.percentiles]
        cuts = sorted({cut for test in tests for cut in self._cuts(test)})
        if cuts and column.kind != CATEGORY:
            steps = [float(self._step(name, cut)) for cut in (cuts[0], cuts[-1])]
            values += [cuts[0] - 3 * steps[0], cuts[-1] + 3 * steps[1]]
            values += [(low + high) / 2 for low, high in pairwise(cuts)]
        elif len(set(values)) < 2:
            values += [0.0, 1.0] if column.kind == CATEGORY else [1.0, 2.0, 10.0]
        found = np.unique(_rounded(np.array(values, dtype=float)))
        kept = [v for v in found.tolist() if self._is_possible(name, v) and v not in column.gap_numbers]
        return np.array(kept or found)

    def _is_possible(self, name: str, value: float) -> bool:
        """A record system may refuse a negative age."""
        percentiles = self._profiles[name].percentiles if name in self._profiles else {}
        return value >= 0 or percentiles.get(0, -1) < 0

    def _step(self, name: str, cut: float) -> Decimal:
        """The last digit of the cut, or of the column's values if they have up to two more."""
        seen = self._profiles[name].percentiles.values() if name in self._profiles else [0.1]
        places = max(_places(cut), min(max(map(_places, seen), default=0), _places(cut) + 2))
        return Decimal(10) ** -min(places, 11 - Decimal(repr(cut)).adjusted())


def _subject(test: tree.Node) -> str:
    return (
        test.name if isinstance(test, tree.Among | tree.Missing) else next(nodes_in(test, tree.Variable)).name
    )


def _root(margin: Any, start: np.ndarray) -> np.ndarray:
    """By secants, and else by those of the reciprocal, which solve for a divisor at once."""
    found = np.full(len(start), np.nan)
    for scale in (np.positive, np.reciprocal):
        a, b = scale(start + (start == 0)), scale(1.1 * start + 2 * (start == 0))
        at_a, at_b = margin(scale(a)), margin(scale(b))
        size = np.abs(at_a) + np.abs(at_b)
        for _ in range(_SECANT_STEPS):
            is_moving = np.abs(at_b) > 1e-13 * size
            if not is_moving.any():
                break
            a, b, at_a = b, np.where(is_moving, b - at_b * (b - a) / (at_b - at_a), b), at_b
            at_b = margin(scale(b))
        found = np.where(np.isnan(found) & (np.abs(at_b) <= 1e-9 * size), scale(b), found)
    return found


def _rounded(values: np.ndarray) -> np.ndarray:
    distinct_values, places = np.unique(values, return_inverse=True)
    return np.array([float(f"{value:.10g}") for value in distinct_values])[places]


def _places(number: float) -> int:
    return max(0, -int(Decimal(repr(number)).normalize().as_tuple().exponent))
