"""The conditions that learned rules are made of."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ufa_widgets.flags.search import finite_range
from ufa_widgets.rules.conditions import Condition, Side, level_cuts
from ufa_widgets.rules.decimals import shortest_decimal
from ufa_widgets.rules.evaluator import condition_rows
from ufa_widgets.tables.columns.column import NUMBER
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

from .masses import Masses, masses_of
from .plain_style import marginals
from .steps import distribution

# The grid shares this many cuts among the variables, since the search's cost grows with their number.
_GRID_CUTS = 320
_FEWEST_QUANTILES, _MOST_QUANTILES = 10, 32
_MOST_CATEGORIES = 100


@dataclass(frozen=True)
class CutPoints:
    """Conditions, ordered by variable and then by kind."""

    conditions: tuple[Condition, ...]
    given: frozenset[Condition]  # from a slider or a list, so their numbers must not be respelled
    complete: bool  # False when weak variables or rare categories were set aside, which rules out a proof
    only_for_blanks: frozenset[Condition] = frozenset()  # a template asks for them, but no other rule may


def cut_points(
    sample: Sample,
    names: Sequence[str],
    given: Mapping[str, Sequence[Condition]],
    gridded: Collection[str],
    *,
    complete: bool,
    rounded: bool,
    for_bands: bool = False,
) -> CutPoints:
    """Each given bound and its opposite, every category, and on `gridded` round cuts or a quantile grid."""
    masses = masses_of(sample)
    table = masses.table
    if rounded:
        cuts_of = marginals(sample).band_cuts if for_bands else marginals(sample).round_cuts
        grids = {name: cuts_of(name) for name in names if name in gridded}
    else:
        quantiles = int(np.clip(_GRID_CUTS // max(len(gridded), 1), _FEWEST_QUANTILES, _MOST_QUANTILES))
        grids = _grids(masses, {name: given.get(name, ()) for name in names if name in gridded}, quantiles)
    conditions: list[Condition] = []
    fixed: set[Condition] = set()
    for name in names:
        if (column := table.column(name)).kind != NUMBER and len(column.order) > 2:
            levels = level_cuts(column)
            conditions += [*levels, *(level.opposite() for level in levels)]
            continue
        if column.kind != NUMBER:
            conditions += _category_conditions(masses, name)
            complete &= len(table.categories(name).keys) <= _MOST_CATEGORIES
            continue
        pairs = {twin for bound in given.get(name, ()) for twin in (bound, bound.opposite())}
        fixed |= set() if name in gridded else pairs
        for side, op in ((Side.ABOVE, ">="), (Side.BELOW, "<")):
            conditions += sorted(bound for bound in pairs if bound.side is side)
            conditions += _bounds(name, op, tuple(grids.get(name, ())))
    return CutPoints(tuple(dict.fromkeys(conditions)), frozenset(fixed), complete)


@lru_cache(maxsize=1024)
def _bounds(name: str, op: str, values: tuple[float, ...]) -> tuple[Condition, ...]:
    return tuple(Condition(name, op, value) for value in values)


def round_conditions(sample: Sample, names: Sequence[str]) -> tuple[Condition, ...]:
    numeric = [name for name in names if sample.table.column(name).kind == NUMBER]
    return cut_points(sample, names, {}, numeric, complete=True, rounded=True).conditions


def with_operator(table: Table, bound: Condition, op: str, keep_number: bool) -> Condition:
    """The bound written with `op`, its strict or inclusive twin, if the training rows split the same way."""
    if table.column(bound.variable).order:
        return bound
    twin, rows = bound._replace(op=op), condition_rows(table, bound)
    if not keep_number:
        values = finite_range(table.numbers(bound.variable))
        above = rows if bound.side is Side.ABOVE else ~rows & ~np.isnan(values)
        low, high = values[~above & ~np.isnan(values)].max(), values[above].min()
        twin = twin._replace(
            value=float(shortest_decimal(np.array([low]), np.array([high]), op in ("<", ">="))[0])
        )
    return twin if np.array_equal(condition_rows(table, twin), rows) else bound


def _grids(
    masses: Masses, given: Mapping[str, Sequence[Condition]], quantiles: int
) -> dict[str, list[float]]:
    gaps = {name: _grid_gaps(masses, name, bounds, quantiles) for name, bounds in given.items()}
    if not gaps:
        return {}
    low, high = np.hstack(list(gaps.values()))
    cuts = np.split(shortest_decimal(low, high, True), np.cumsum([gap.shape[1] for gap in gaps.values()]))
    return {name: values.tolist() for name, values in zip(gaps, cuts, strict=False)}


def _grid_gaps(masses: Masses, name: str, given: Sequence[Condition], quantiles: int) -> np.ndarray:
    """The values on both sides of each cut, without the gaps that a given bound already cuts."""
    distinct, counts = distribution(finite_range(masses.table.numbers(name)), masses.weights)
    if len(distinct) <= quantiles:
        places = set(range(1, len(distinct)))
    else:
        # A value that most rows share, such as zero, must not use up the quantiles.
        weights = counts
        for _ in range(4):
            weights = np.minimum(counts, max(weights.sum() // quantiles, 1))
        running = np.cumsum(weights)
        places = set(
            (np.searchsorted(running, running[-1] * np.arange(1, quantiles) / quantiles) + 1).tolist()
        )
    places -= {
        int(distinct.searchsorted(b.number, "left" if b.op in ("<", ">=") else "right")) for b in given
    }
    upper = np.array(sorted(places - {len(distinct)}), dtype=int)
    return np.array([distinct[upper - 1], distinct[upper]])


def two_sides(table: Table, name: str) -> dict[str, Condition]:
    """Of a yes/no column, or any other of two categories, by their names. Otherwise empty."""
    if (column := table.column(name)).kind == NUMBER:
        return {}
    sides = {label: Condition(name, "in", (label,)) for label in table.categories(name).labels}
    if column.box and len(sides) == 1:
        sides["blank"] = Condition(name, "missing")
    return sides if len(sides) == 2 else {}


def _category_conditions(masses: Masses, name: str) -> list[Condition]:
    table = masses.table
    found = table.categories(name)
    labels = list(found.labels)
    if sides := two_sides(table, name):  # "not one" is said better as "the other"
        return list(sides.values())
    if len(labels) > _MOST_CATEGORIES:
        common = np.argsort(-np.bincount(found.codes + 1, masses.weights)[1:], kind="stable")[
            :_MOST_CATEGORIES
        ]
        labels = [labels[index] for index in sorted(common)]
    ops = ("in", "not in") if len(labels) > 2 else ("in",)
    return [Condition(name, op, (label,)) for op in ops for label in labels]
