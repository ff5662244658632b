"""Counting the rows of every candidate condition in one pass over each variable."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from ufa_widgets.rules.conditions import Condition, Side
from ufa_widgets.rules.evaluator import condition_rows
from ufa_widgets.tables.columns.column import NUMBER
from ufa_widgets.tables.rows.table import Table

# No array of a block holds more numbers than about this.
_MOST_CELLS = 2_000_000


class Block:
    """Some variables, each cut into bins. A condition is a run of bins, less a hole for `!=`."""

    def __init__(self, first: int, variables: Sequence[tuple[np.ndarray, np.ndarray, int]]) -> None:
        offsets = np.cumsum([0, *(bins for _, _, bins in variables)])
        self._bins = int(offsets[-1])
        placed = list(zip(variables, offsets.tolist(), strict=False))
        self._codes = np.array([codes + offset for (codes, _, _), offset in placed], dtype=np.int32)
        self._edges = np.hstack([edges + offset for (_, edges, _), offset in placed])
        self.places = slice(first, first + self._edges.shape[1])

    def masses(
        self, pools: np.ndarray, count: int, weights: np.ndarray | None, rows: np.ndarray | None = None
    ) -> np.ndarray:
        """For each condition and each of `count` pools, how much the rows in both count for.

        With `rows`, only those count, and `pools` and `weights` are theirs.
        """
        codes = self._codes if rows is None else self._codes.take(rows, axis=1)
        cells = (codes * np.intp(count) + (pools + count)).ravel()
        weights = None if weights is None else np.tile(weights, len(self._codes))
        running = np.bincount(cells, weights, (self._bins + 1) * count).reshape(-1, count).cumsum(axis=0)
        start, stop, hole_start, hole_stop = running[self._edges]
        return np.maximum(stop - start - hole_stop + hole_start, 0.0)


def blocks(table: Table, conditions: Sequence[Condition], most_pools: int) -> Iterator[Block]:
    """`conditions` come by variable."""
    waiting: list[tuple[np.ndarray, np.ndarray, int]] = []
    first = last = 0
    for (name, _), run in groupby(conditions, _sharing_bins):
        own = list(run)
        waiting.append((_by_bounds if own[0].is_bound else _by_categories)(table, name, own))
        last += len(own)
        cells = max(len(waiting) * len(table), 4 * (last - first) * most_pools)
        if cells > _MOST_CELLS or last == len(conditions):
            yield Block(first, waiting)
            first, waiting = last, []


def _sharing_bins(condition: Condition) -> tuple[str, object]:
    """Several categories need be no run of bins, so such a condition has bins of its own."""
    return condition.variable, condition if len(condition.categories) > 1 else condition.is_bound


def _by_bounds(table: Table, name: str, bounds: list[Condition]) -> tuple[np.ndarray, np.ndarray, int]:
    """Each row's bin, each condition's edges, and the number of bins. Bin 0 holds the gaps."""
    numbers = np.array([bound.number for bound in bounds])
    is_just_above = [bound.op in (">", "<=") for bound in bounds]
    cuts, places = np.unique(
        np.where(is_just_above, np.nextafter(numbers, np.inf), numbers), return_inverse=True
    )
    values, bins = table.numbers(name), len(cuts) + 2
    above = np.array([bound.side is Side.ABOVE for bound in bounds])
    edges = [np.where(above, places + 2, 1), np.where(above, bins, places + 2), 0 * places, 0 * places]
    return np.where(np.isnan(values), 0, cuts.searchsorted(values, "right") + 1), np.array(edges), bins


def _by_categories(table: Table, name: str, tests: list[Condition]) -> tuple[np.ndarray, np.ndarray, int]:
    if (
        table.column(name).kind == NUMBER or len(tests[0].categories) > 1
    ):  # of a number, only its gap is asked
        return (~condition_rows(table, tests[0])).astype(int), np.array([[0], [1], [0], [0]]), 2
    found = table.categories(name)
    bins, bin_of = len(found.keys) + 1, {key: code for code, key in enumerate(found.keys, start=1)}

    def edges(test: Condition) -> tuple[int, int, int, int]:
        own = 0 if test.op == "missing" else bin_of[table.key(name, test.categories[0])]
        return (1, bins, own, own + 1) if test.op == "not in" else (own, own + 1, 0, 0)

    return found.codes + 1, np.array(list(map(edges, tests))).T, bins
