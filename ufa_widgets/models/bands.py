"""A score as people read it: each variable in bands, of which one holds."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ufa_widgets.rules.conditions import Condition, Rule, Side
from ufa_widgets.rules.evaluator import firing
from ufa_widgets.tables.columns.column import NUMBER, Column
from ufa_widgets.tables.columns.values import format_number, to_number
from ufa_widgets.tables.rows.table import Table

OTHER, GAP = "anything else", "not recorded"


class Band(NamedTuple):
    """`example` is a value in it. `start` is the edge at which it begins, and `labels` are its categories."""

    words: str
    condition: str
    points: int
    example: float | str | None
    start: Condition | None = None
    labels: tuple[str, ...] = ()

    @property
    def in_short(self) -> str:
        """For a narrow box. The next band says where this one ends."""
        if self.start is None or " " not in self.words:
            return self.words
        return ("from " if self.start.is_inclusive else "over ") + format_number(self.start.number)


class Banded(NamedTuple):
    """`items` are those that make the `bands`. The band of a gap, if it scores, is the last."""

    name: str
    bands: list[Band]
    items: list[Rule]

    @property
    def of_values(self) -> list[Band]:
        return [band for band in self.bands if band.example is not None]

    @property
    def takes_away(self) -> bool:
        """Whether some value takes points away."""
        return min(band.points for band in self.of_values) < 0

    @property
    def in_one_line(self) -> str:
        return f"{self.name}: " + " | ".join(f"{band.words}: {band.points}" for band in self.bands)

    def split_at(self, edge: Condition, lowest: float | None) -> Banded:
        """With one more edge, on both sides of which the points are as they were."""
        starts = [(band.points, band.example, band.start) for band in self.of_values]
        place = sum(start is None or start.number < edge.number for _, _, start in starts)
        starts.insert(place, (starts[place - 1][0], edge.number, edge))
        return self._replace(bands=_between(self.name, starts, lowest) + self.bands[len(self.of_values) :])


def banded(
    worth: Mapping[Rule, int], columns: Mapping[str, Column], whole: Mapping[str, float]
) -> list[Banded]:
    """For each variable that has items of its own. An item on several variables is in no band.

    `whole` has the lowest value of each variable whose values are whole numbers.
    """
    by_name: dict[str, list[Rule]] = {}
    for item in worth:
        if len(item.variables) == 1:
            by_name.setdefault(item.variables[0], []).append(item)
    found = []
    for name, items in by_name.items():
        column, conditions = columns[name], [c for item in items for c in item.conditions]
        is_cut = column.kind == NUMBER or (column.numeric and any(c.is_bound for c in conditions))
        if is_cut and any(c.categories for c in conditions):
            continue
        # Missing codes and formulas have been applied before a band is looked up.
        plain = Column(name) if is_cut else replace(column, formula=(), missing=())

        def points(values: list[Any], plain: Column = plain, items: list[Rule] = items) -> list[int]:
            cells = pd.DataFrame({plain.name: pd.Series(values, dtype=float if plain.numeric else object)})
            return (
                np.array([worth[item] for item in items]) @ firing(Table(cells, {plain.name: plain}), items)
            ).tolist()

        lowest = whole.get(name)
        bands = (
            _ranges(name, conditions, points, lowest) if is_cut else _categories(column, conditions, points)
        )
        gap = [Band(GAP, str(Condition(name, "missing")), own, None) for own in points([None]) if own]
        found.append(Banded(name, bands + gap, items))
    return found


def _ranges(
    name: str, conditions: list[Condition], points: Callable[[list[Any]], list[int]], lowest: float | None
) -> list[Band]:
    rising = {c if c.side is Side.ABOVE else c.opposite() for c in conditions if c.is_bound}
    edges = sorted(rising, key=lambda edge: (edge.number, not edge.is_inclusive))
    firsts = [
        edge.number if edge.is_inclusive else float(np.nextafter(edge.number, np.inf)) for edge in edges
    ]
    examples = [float(np.nextafter(firsts[0], -np.inf)) if edges else 0.0, *firsts]
    steps = zip(points(examples), examples, [None, *edges], strict=True)
    return _between(name, [next(run) for _, run in groupby(steps, lambda step: step[0])], lowest)


def _between(name: str, starts: list[tuple[int, Any, Condition | None]], lowest: float | None) -> list[Band]:
    """`starts` has each band's points, a value in it, and its first edge."""
    bands = []
    for (own, example, start), end in zip(
        starts, [*(start for _, _, start in starts[1:]), None], strict=True
    ):
        words = (lowest is not None and _whole_in_words(start, end, lowest)) or _range_in_words(start, end)
        bands.append(Band(words, _range_as_rule(name, start, end), own, example, start))
    return bands


def _whole_in_words(start: Condition | None, end: Condition | None, lowest: float) -> str:
    """Empty where the usual words serve."""

    def first(edge: Condition) -> int:
        return math.ceil(edge.number) if edge.is_inclusive else math.floor(edge.number) + 1

    if end is None:
        return ""
    if start is None:
        return "0" if lowest == 0 and first(end) == 1 else ""
    low, high = first(start), first(end) - 1
    return " to ".join(map(format_number, dict.fromkeys([low, high]))) if low <= high else ""


def _range_in_words(start: Condition | None, end: Condition | None) -> str:
    low = start and ("" if start.is_inclusive else "over ") + format_number(start.number)
    high = end and ("under " if end.is_inclusive else "") + format_number(end.number)
    if start is None:
        return "any value" if end is None else f"{high}" + " or less" * (not end.is_inclusive)
    return f"{low}" + " or more" * start.is_inclusive if end is None else f"{low} to {high}"


def _range_as_rule(name: str, start: Condition | None, end: Condition | None) -> str:
    return " and ".join(map(str, filter(None, [start, end and end.opposite()]))) or str(
        Condition(name, "present")
    )


def _categories(
    column: Column, conditions: list[Condition], points: Callable[[list[Any]], list[int]]
) -> list[Band]:
    named = [label for c in conditions for label in c.categories]
    is_yes_no = column.numeric and not column.box and set(named) <= {"0", "1"}
    known = column.order or column.categories or (("0", "1") if is_yes_no else ())
    labels = list({column.key(label): label for label in reversed([*known, *named])}.values())[::-1]
    labels.sort(key=lambda label: column.rank(label) or 0)
    values: list[Any] = [to_number(label) if column.numeric else label for label in labels]
    scored = list(zip(points(values), labels, values, strict=True))
    if not column.order:
        scored.sort(key=lambda entry: entry[0])
    bands = []
    for own, run in groupby(scored, lambda entry: entry[0]):
        _, together, examples = zip(*run, strict=True)
        condition = str(Condition(column.name, "in", tuple(sorted(together))))
        # A bare 0 or 1 would be read as points.
        words = "is " * column.numeric + ", ".join(together)
        bands.append(Band(words, condition, own, examples[0], labels=together))
    if known:
        return bands
    other = max(map(abs, values), default=0) + 1.5 if column.numeric else " ".join(["another", *labels])
    rest = (
        Condition(column.name, "not in", tuple(sorted(labels)))
        if labels
        else Condition(column.name, "present")
    )
    return [Band(OTHER, str(rest), points([other])[0], other), *bands]
