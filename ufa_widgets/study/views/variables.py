"""What a variable's card shows, from the training rows."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ufa_widgets.evaluation.measures.estimates import Share
from ufa_widgets.flags.options import Correction, SearchOptions
from ufa_widgets.flags.search import finite_range
from ufa_widgets.flags.survey import survey
from ufa_widgets.learning.conditions.steps import snapped
from ufa_widgets.rules.conditions import Condition, Side
from ufa_widgets.tables.columns.column import NUMBER
from ufa_widgets.tables.columns.values import COMPARE
from ufa_widgets.tables.rows.sample import Sample

_BINS = 24
_STEPS = 100  # a slider has between this many and ten times as many
_FEWEST_FOR_RATE = 5
_SKETCH_BARS, _SKETCH_ROWS = 8, 20_000


@dataclass(frozen=True)
class Tail:
    bound: Condition
    share: Share
    risk: str  # "high", "low" or, where chance could explain the difference, "none"


class NumberProfile:
    """A numeric variable's histogram, the range of its sliders, and the outcome in any tail."""

    def __init__(self, training: Sample, name: str, step: float | None = None) -> None:
        self._survey = survey(training)
        self._rows = training
        self._values = values = training.table.numbers(name)
        present = ~np.isnan(values)
        finite = finite_range(values[present]) if present.any() else np.zeros(1)
        first, third = np.quantile(finite, [0.25, 0.75])
        self.baseline = Share.among(self._rows, (values >= first) & (values <= third))

        # A few extreme values would squeeze all the others into one bar, so they join the outermost bars.
        found = [bound.number for side in Side if (bound := self._survey.found(name, side))]
        ends, least, most = [*np.quantile(finite, [0.01, 0.99]), *found], finite.min(), finite.max()
        low, high = (min(ends), max(ends)) if min(ends) < max(ends) else (least, most)
        margin = (high - low) / 20 or 1.0
        low, high = max(low - margin, min(least, low)), min(high + margin, max(most, high))
        span = high - low or 1.0
        whole = bool(np.all(finite == np.round(finite)))
        fine = float(f"1e{max(math.floor(math.log10(span / _STEPS)), 0 if whole else -300)}")
        self.step = step or fine
        self.low = self.snap(math.floor(low / self.step) * self.step - self.step)
        self.high = self.snap(math.ceil(high / self.step) * self.step + self.step)

        width = fine * max(1, round(span / fine / _BINS))
        edges = np.arange((math.floor(low / fine) - 0.5) * fine, high + width, width)
        self.width = width
        self.centres, bars = edges[:-1] + width / 2, edges[1:-1].searchsorted(values[present], "right")
        self.rows = np.bincount(bars, minlength=len(self.centres))
        self.positives = np.bincount(bars[training.positive[present]], minlength=len(self.centres))
        weights = np.ones(len(bars)) if training.weights is None else training.weights[present]
        self._masses = [
            np.bincount(bars, w, len(self.centres)) for w in (weights, weights * training.positive[present])
        ]

    @property
    def rate_curve(self) -> tuple[np.ndarray, np.ndarray]:
        """The outcome rate over each bar and, at half weight, its neighbours."""
        rows, mass, hits = (np.convolve(counts, [0.5, 1, 0.5])[1:-1] for counts in (self.rows, *self._masses))
        enough = (rows >= _FEWEST_FOR_RATE) & (self.rows > 0)
        return self.centres[enough], hits[enough] / mass[enough]

    def snap(self, value: float) -> float:
        """The nearest position of a slider."""
        return snapped(float(value), self.step) + 0.0

    def range_with(self, values: list[float]) -> tuple[float, float]:
        """The sliders' ends, widened for thresholds that were typed beyond them."""
        low = [self.snap(value - self.step) for value in values if value < self.low]
        high = [self.snap(value + self.step) for value in values if value > self.high]
        return min([self.low, *low]), max([self.high, *high])

    def tail(self, bound: Condition, correction: Correction = SearchOptions.correction) -> Tail:
        share = Share.among(self._rows, COMPARE[bound.op](self._values, bound.number))
        if not self._survey.is_flag(bound, correction):
            return Tail(bound, share, "none")
        return Tail(bound, share, "high" if share.value > self.baseline.value else "low")


def category_rates(training: Sample, name: str) -> list[tuple[str, Share]]:
    """Each category's positives: in the column's order, or else the most common category first."""
    found = training.table.categories(name)
    rows, hits = found.counts(), found.counts(training.positive)
    shares = [Share(int(count), int(total)) for count, total in zip(hits, rows, strict=True)]
    if training.weights is not None or training.groups is not None:
        shares = [Share.among(training, found.codes == code) for code in range(len(rows))]
    is_ordered = training.table.column(name).order
    codes = (
        training.table.in_order(name, range(len(rows))) if is_ordered else np.argsort(-rows, kind="stable")
    )
    return [(found.labels[code], shares[code]) for code in codes]


def sketch(training: Sample, name: str) -> list[float]:
    """The outcome's rate from low values to high, or in a few categories: enough for a chart on one line."""
    if training.table.column(name).kind != NUMBER:
        return [share.value for _, share in category_rates(training, name)[:_SKETCH_BARS]]
    every = slice(None, None, 1 + len(training) // _SKETCH_ROWS)
    values, positive = training.table.numbers(name)[every], training.positive[every]
    known = ~np.isnan(values)
    if not known.any():
        return []
    ordered = np.sort(values[known])
    bars = ordered[len(ordered) * np.arange(1, _SKETCH_BARS) // _SKETCH_BARS]
    places = np.where(values[known] == ordered[0], 0, 1 + bars.searchsorted(values[known], "right"))
    places = np.where((places == 1) & (bars[0] > ordered[0]), 0, places)
    weights = np.ones(len(values)) if training.weights is None else training.weights[every]
    masses, hits = (np.bincount(places, w[known]) for w in (weights, weights * positive))
    return (hits[masses > 0] / masses[masses > 0]).tolist()
