"""What a variable's card shows, from the training rows."""

from __future__ import annotations

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from ...evaluation.metrics import Share
from ...flags.search import finite_range, proportion_z
from ...flags.strength import category_counts
from ...flags.survey import survey
from ...rules.conditions import Condition, Side
from ...tables.sample import Sample

CRITICAL_Z = NormalDist().inv_cdf(1 - 0.01 / 2)
_BINS = 24
_STEPS = 100  # a slider has between this many and ten times as many
_FEWEST_FOR_RATE = 5


@dataclass(frozen=True)
class Tail:
    bound: Condition
    share: Share
    z: float

    @property
    def risk(self) -> str:
        """One of "high", "low" and, where the difference is not significant, "none"."""
        return "none" if abs(self.z) <= CRITICAL_Z else "high" if self.z > 0 else "low"


class NumberProfile:
    """A numeric variable, sorted once so that any tail is a look-up."""

    def __init__(self, training: Sample, name: str) -> None:
        values = training.table.numbers(name)
        present = ~np.isnan(values)
        order = np.argsort(values[present])
        self._sorted = values[present][order]
        self._positives_before = np.concatenate([[0], np.cumsum(training.positive[present][order])])
        finite = finite_range(self._sorted) if len(order) else np.zeros(1)
        first, third = np.quantile(finite, [0.25, 0.75])
        self.baseline = self._between(
            self._sorted.searchsorted(first), self._sorted.searchsorted(third, "right")
        )

        # A few extreme values would squeeze all the others into one bar, so they join the outermost bars.
        found = [bound.number for side in Side if (bound := survey(training).found(name, side))]
        ends = [*np.quantile(finite, [0.01, 0.99]), *found]
        low, high = (min(ends), max(ends)) if min(ends) < max(ends) else (finite[0], finite[-1])
        margin = (high - low) / 20 or 1.0
        low, high = max(low - margin, min(finite[0], low)), min(high + margin, max(finite[-1], high))
        span = high - low or 1.0
        whole = bool(np.all(finite == np.round(finite)))
        self.decimals = -math.floor(math.log10(span / _STEPS))
        self.decimals = min(self.decimals, 0) if whole else self.decimals
        self.step = 10.0**-self.decimals
        self.low = self.snap(math.floor(low / self.step) * self.step - self.step)
        self.high = self.snap(math.ceil(high / self.step) * self.step + self.step)

        width = self.step * max(1, round((self.high - self.low) / self.step / _BINS))
        edges = np.arange(self.low + self.step / 2, self.high + width - self.step, width)
        places = np.concatenate([[0], self._sorted.searchsorted(edges[1:-1]), [len(order)]])
        self.centres = edges[:-1] + width / 2
        self.rows, self.positives = np.diff(places), np.diff(self._positives_before[places])

    @property
    def rate_curve(self) -> tuple[np.ndarray, np.ndarray]:
        """The outcome rate over each bar and, at half weight, its neighbours."""
        rows, hits = (np.convolve(counts, [0.5, 1, 0.5])[1:-1] for counts in (self.rows, self.positives))
        enough = (rows >= _FEWEST_FOR_RATE) & (self.rows > 0)
        return self.centres[enough], hits[enough] / rows[enough]

    def snap(self, value: float) -> float:
        """A slider's position without floating-point dust."""
        return round(float(value), self.decimals) + 0.0

    def range_with(self, values: list[float]) -> tuple[float, float]:
        """The sliders' ends, widened for thresholds that were typed beyond them."""
        low = [self.snap(value - self.step) for value in values if value < self.low]
        high = [self.snap(value + self.step) for value in values if value > self.high]
        return min([self.low, *low]), max([self.high, *high])

    def tail(self, bound: Condition) -> Tail:
        edge = self._sorted.searchsorted(bound.number, "left" if bound.op in ("<", ">=") else "right")
        share = self._between(0, edge) if bound.side is Side.BELOW else self._between(edge, len(self._sorted))
        return Tail(bound, share, float(proportion_z(*map(np.float64, (*share, *self.baseline)))))  # type: ignore[arg-type]

    def _between(self, start: int | np.integer, stop: int | np.integer) -> Share:
        return Share(int(self._positives_before[stop] - self._positives_before[start]), int(stop - start))


def category_rates(training: Sample, name: str) -> list[tuple[str, Share]]:
    """Each category's positives, the most common category first."""
    rows, hits = category_counts(training.table, name, training.positive)
    labels = training.table.categories(name).labels
    return [(labels[i], Share(int(hits[i]), int(rows[i]))) for i in np.argsort(-rows, kind="stable")]
