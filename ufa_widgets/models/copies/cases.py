"""Made-up check cases. Each tests one condition in a row whose answer hangs on that condition."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from ufa_widgets.models import expression as tree
from ufa_widgets.models.exports import stored
from ufa_widgets.models.exports.walking import distinct, nodes_in
from ufa_widgets.models.misfits import Profile
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.columns.values import format_number

from .answers import Answers
from .probes import Probes

_DRAWN, _KEPT = 300, 12
Row = tuple[Any, ...]


class Cases(NamedTuple):
    """Columns, with None for a gap: the `inputs`, the right `answers`, and what each case `tests`."""

    inputs: dict[str, list[Any]]
    answers: dict[str, list[Any]]
    tests: list[str]

    def some(self, most: int) -> Cases:
        """Spread evenly, from the first to the last."""
        places = np.unique(np.linspace(0, len(self.tests) - 1, most).round().astype(int)).tolist()
        inputs, answers = (
            {name: [cells[at] for at in places] for name, cells in part.items()} for part in self[:2]
        )
        return Cases(inputs, answers, [self.tests[at] for at in places])


def check_cases(program: tree.Program, profiles: Mapping[str, Profile]) -> Cases:
    search, found = _Search(program, profiles), dict[Row, str]()
    for row, words in search.cases():
        found.setdefault(row, words)
    columns = {name: [row[place] for row in found] for place, name in enumerate(search.names)}
    arrays = {
        name: np.array(cells, dtype=float if program.columns[name].numeric else object)
        for name, cells in columns.items()
    }
    answers = Answers(program, arrays, len(found))
    return Cases(
        {name: [_written(program.columns[name], cell) for cell in cells] for name, cells in columns.items()},
        {name: answers[name].tolist() for name in program.outputs},
        list(found.values()),
    )


class _Search:
    def __init__(self, program: tree.Program, profiles: Mapping[str, Profile]) -> None:
        self._program, self._probes = program, Probes(program, profiles)
        self.names = list(self._probes.usual)
        self._decisions = [name for name in ("prediction", "tier") if name in program.outputs]
        self._cutoffs = [c for c in distinct(program, tree.Compare) if isinstance(c.left, tree.Output)]
        self._items = {
            rule for total in nodes_in(tuple(program.outputs.values()), tree.Sum) for rule, _ in total.terms
        }
        self._drawn = self._draw()

    def cases(self) -> Iterator[tuple[Row, str]]:
        for rule in distinct(self._program, tree.AllOf):
            rows = self._meeting(rule)
            best = np.argsort(-(4 * rows.of(rule) + self._hangs_on(rule, rows)), kind="stable")[:_KEPT]
            for test in rule.tests:
                yield from self._testing(rule, test, self._taken(rows, best))
            if rule in self._items:
                yield from self._at_cutoffs(rows, rows.of(rule), f"{rule.text}: it holds, and ")
        yield from self._at_cutoffs(self._drawn, np.ones(_DRAWN, dtype=bool), "")
        gaps = {name: np.array([next(self._probes.gaps(name)).value]) for name in self.names}
        yield self._row(Answers(self._program, gaps, 1), 0), "every value is empty"

    def _draw(self) -> Answers:
        """Rows from those that meet the fewest conditions to those that meet the most."""
        random, inputs = np.random.default_rng(0), {}
        leaning = random.permutation(np.linspace(-4, 4, _DRAWN))[:, None]
        for name, values in self._probes.usual.items():
            alone = Answers(self._program, {name: values}, len(values))
            tests = [test for test in self._probes.tests if self._probes.sources(test) == [name]]
            met = sum((alone.of(test) for test in tests), np.zeros(len(values)))
            inputs[name] = values[(leaning * met + random.gumbel(size=(_DRAWN, len(values)))).argmax(axis=1)]
        return Answers(self._program, inputs, _DRAWN)

    def _meeting(self, rule: tree.AllOf) -> Answers:
        """The drawn rows, changed so that the rule holds wherever that can be done."""
        rows = self._drawn
        for count, test in enumerate(rule.tests, 1):
            so_far = tree.AllOf(rule.tests[:count], "")
            changes = [(name, v) for name in self._probes.sources(test) for v in self._probes.usual[name]]
            for name, value in [*changes, *(probe[:2] for probe in self._probes.of(test, rows))]:
                if rows.of(so_far).all():
                    break
                helps = self._with(rows, name, value).of(so_far) & ~rows.of(so_far)
                rows = self._with(rows, name, np.where(helps, value, rows.inputs[name]))
        return rows

    def _testing(self, rule: tree.AllOf, test: tree.Node, rows: Answers) -> Iterator[tuple[Row, str]]:
        probes = list(self._probes.of(test, rows))
        moved = [self._with(rows, probe.name, probe.value).inputs for probe in probes]
        inputs = {name: np.concatenate([one[name] for one in moved]) for name in self.names}
        tried = Answers(self._program, inputs, len(probes) * rows.count)
        others = tree.AllOf(tuple(other for other in rule.tests if other != test), "")
        merits = (4 * tried.of(others) + self._hangs_on(rule, tried)).reshape(len(probes), rows.count)
        for place, (probe, best) in enumerate(zip(probes, merits.argmax(axis=1), strict=True)):
            yield self._row(tried, place * rows.count + best), f"{rule.text}: {probe.words}"

    def _hangs_on(self, rule: tree.AllOf, rows: Answers) -> np.ndarray:
        """For each row, how many of the model's decisions the rule turns."""
        for name in self._decisions:
            rows[name]  # so that the other rules are worked out once
        holding, failing = rows.but(rule, True), rows.but(rule, False)
        return sum((holding[name] != failing[name] for name in self._decisions), np.zeros(rows.count))

    def _at_cutoffs(self, rows: Answers, among: np.ndarray, opening: str) -> Iterator[tuple[Row, str]]:
        for cutoff in self._cutoffs:
            distance = np.abs(rows.of(cutoff.left) - rows.of(cutoff.right)).astype(float)
            is_overruled = np.zeros(rows.count, dtype=bool)
            if "exemption" in self._program.outputs:
                is_overruled = np.not_equal(rows["exemption"], np.array(None))
            for reaches, words in ((True, "reaches"), (False, "stays below")):
                if (fits := among & ~is_overruled & (rows.of(cutoff) == reaches)).any():
                    best = int(np.where(fits, distance, np.inf).argmin())
                    yield self._row(rows, best), f"{opening}the total {words} {cutoff.right:g}"

    def _with(self, rows: Answers, name: str, value: Any) -> Answers:
        values = np.full(rows.count, value, dtype=rows.inputs[name].dtype)
        return Answers(self._program, {**rows.inputs, name: values}, rows.count)

    def _taken(self, rows: Answers, places: np.ndarray) -> Answers:
        return Answers(self._program, {name: rows.inputs[name][places] for name in self.names}, len(places))

    def _row(self, rows: Answers, place: int) -> Row:
        cells = (rows.inputs[name][place] for name in self.names)
        return tuple(
            str(cell) if isinstance(cell, str) else None if np.isnan(cell) else float(cell) for cell in cells
        )


def _written(column: Column, cell: Any) -> Any:
    if column.numeric or not cell:
        return cell if cell != "" else None
    return next((code for code in column.missing if column.key(code) == cell), stored.label(column, cell))


def as_typed(column: Column, cell: Any) -> Any:
    """Where the decimal mark is a comma, the text 1.234 would be a thousand and more."""
    if not isinstance(cell, float):
        return cell
    text = format_number(cell)
    return text + "0" * (column.decimal == "," and text[-4:-3] == "." and "e" not in text)
