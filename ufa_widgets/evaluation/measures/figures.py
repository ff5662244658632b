"""How well predictions match outcomes, with intervals."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.weights import effective_in_groups, effective_size
from ufa_widgets.templating import percent

_Z_95 = 1.959964
MEASURES = ("sensitivity", "specificity", "ppv", "accuracy")


class _Fraction(NamedTuple):
    count: int  # type: ignore[assignment]
    total: int


class Share(_Fraction):
    """`count` rows out of `total`. Where rows have weights, `value` is the weighted share."""

    weighted: float | None = None
    effective: float | None = None  # as many independent rows of equal weight would tell as much

    @property
    def value(self) -> float:
        if self.weighted is not None:
            return self.weighted
        return self.count / self.total if self.total else math.nan

    def __str__(self) -> str:
        low, high = map(percent, self.interval)
        return f"{percent(self.value)} ({low} to {high})" if self.total else "–"

    @property
    def size(self) -> float:
        """The number of rows that an interval may count on."""
        return self.effective or self.total

    @property
    def complement(self) -> Share:
        rest = Share(self.total - self.count, self.total)
        rest.weighted, rest.effective = None if self.weighted is None else 1 - self.weighted, self.effective
        return rest

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, which stays sensible near 0 and 1."""
        if not self.total:
            return math.nan, math.nan
        share, spread = self.value, _Z_95**2 / self.size
        centre, half = share + spread / 2, math.sqrt(share * (1 - share) * spread + spread**2 / 4)
        low, high = (centre - half) / (1 + spread), (centre + half) / (1 + spread)
        return max(0.0, low) if share > 0 else 0.0, min(1.0, high) if share < 1 else 1.0

    @classmethod
    def among(cls, sample: Sample, rows: np.ndarray, hits: np.ndarray | None = None) -> Share:
        """The `hits`, by default the positives, among the chosen rows of the sample."""
        hits = sample.positive if hits is None else hits
        share = cls(int(np.count_nonzero(hits & rows)), int(np.count_nonzero(rows)))
        if share.total and (sample.weights is not None or sample.groups is not None):
            weights = np.ones(share.total) if sample.weights is None else sample.weights[rows]
            share.weighted = min(1.0, float(weights @ hits[rows] / weights.sum()))
            share.effective = effective_size(weights)
            if sample.groups is not None:
                share.effective = effective_in_groups(hits[rows], weights, sample.groups[rows])
        return share


class Estimate(NamedTuple):
    """A figure with its 95% interval."""

    value: float
    interval: tuple[float, float]

    def __str__(self) -> str:
        low, high = self.interval
        return (
            "–"
            if math.isnan(self.value)
            else f"{self.value:z.2f} ({low:z.2f} to {high:z.2f})".replace("inf", "∞")
        )

    @classmethod
    def unknown(cls) -> Estimate:
        return cls(math.nan, (math.nan, math.nan))

    @classmethod
    def normal(cls, value: float, variance: float) -> Estimate:
        reach = _Z_95 * math.sqrt(max(variance, 0))
        return cls(value, (value - reach, value + reach))

    @classmethod
    def ratio(cls, top: Share, bottom: Share) -> Estimate:
        """By the standard error of its logarithm."""
        if not (top.total and bottom.total and top.value + bottom.value):
            return cls.unknown()
        value = top.value / bottom.value if bottom.value else math.inf
        # An empty cell has no logarithm, so each cell gains half a row.
        half = 0.0 if top.value and bottom.value else 0.5
        (a, m), (b, n) = ((s.value * s.size + half, s.size + 2 * half) for s in (top, bottom))
        centre, reach = (a / m) / (b / n), math.exp(_Z_95 * math.sqrt(max(0, 1 / a - 1 / m + 1 / b - 1 / n)))
        return cls(value, (min(value, centre / reach), max(value, centre * reach)))


class Totals(NamedTuple):
    """Sums of row weights."""

    caught: float
    missed: float
    false_alarms: float
    cleared: float


@dataclass(frozen=True)
class Figures:
    """Counts of rows. Unlike a false hit, a false alarm counts once however many rules fire.

    `sensitivity`, `specificity`, `ppv`, `npv`, `accuracy`, `flagged`, `lr_positive` and `lr_negative` each
    have a `value` and a 95% `interval`. Where rows have weights, those follow them, and `weighted` holds
    the weighted totals.
    """

    caught: int
    missed: int
    false_alarms: int
    cleared: int
    weighted: Totals | None = field(default=None, repr=False)
    effective: dict[str, float] = field(default_factory=dict, compare=False, repr=False)

    @classmethod
    def of(cls, sample: Sample, predicted: np.ndarray, rows: np.ndarray | None = None) -> Figures:
        """On the whole sample, or on the rows with True."""
        positive = sample.positive
        rows = np.ones(len(sample), dtype=bool) if rows is None else rows
        cells = (2 * ~positive + ~predicted)[rows]
        caught, missed, false_alarms, cleared = np.bincount(cells, minlength=4).tolist()
        if sample.weights is None and sample.groups is None:
            return cls(caught, missed, false_alarms, cleared)
        weighted = (
            None if sample.weights is None else Totals(*np.bincount(cells, sample.weights[rows], 4).tolist())
        )
        among = zip((*MEASURES, "npv"), (positive, ~positive, predicted, rows, ~predicted), strict=True)
        sizes = {
            name: Share.among(sample, rows & part, positive == predicted).effective for name, part in among
        }
        sizes["flagged"] = Share.among(sample, rows, predicted).effective
        return cls(
            caught, missed, false_alarms, cleared, weighted, {n: size for n, size in sizes.items() if size}
        )

    @classmethod
    def mean(cls, repeats: Sequence[Figures], worth_of_a_row: float) -> Figures:
        """Of several predictions for the same rows, to the nearest row. The intervals are those of one."""
        first = repeats[0]
        caught, cleared = (
            round(np.mean([getattr(f, name) for f in repeats])) for name in ("caught", "cleared")
        )
        weighted = first.weighted and Totals(*np.mean([f.weighted or () for f in repeats], axis=0).tolist())
        sizes = {
            name: worth_of_a_row * float(np.mean([getattr(f, name).size for f in repeats]))
            for name in (*MEASURES, "npv", "flagged")
        }
        missed, false_alarms = first.sensitivity.total - caught, first.specificity.total - cleared
        return cls(caught, missed, false_alarms, cleared, weighted, sizes)

    @property
    def counts(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in Totals._fields}

    @property
    def rows(self) -> int:
        return sum(self.counts.values())

    @property
    def sensitivity(self) -> Share:
        return self._share("sensitivity", ["caught"], ["missed"])

    @property
    def specificity(self) -> Share:
        return self._share("specificity", ["cleared"], ["false_alarms"])

    @property
    def ppv(self) -> Share:
        return self._share("ppv", ["caught"], ["false_alarms"])

    @property
    def accuracy(self) -> Share:
        return self._share("accuracy", ["caught", "cleared"], ["missed", "false_alarms"])

    @property
    def npv(self) -> Share:
        return self._share("npv", ["cleared"], ["missed"])

    @property
    def flagged(self) -> Share:
        return self._share("flagged", ["caught", "false_alarms"], ["cleared", "missed"])

    @property
    def lr_positive(self) -> Estimate:
        """How many times likelier a flag is among the cases than among the others."""
        return Estimate.ratio(self.sensitivity, self.specificity.complement)

    @property
    def lr_negative(self) -> Estimate:
        """The same for no flag."""
        return Estimate.ratio(self.sensitivity.complement, self.specificity)

    def cost(self, miss_cost: float) -> float:
        errors = self.weighted or self
        return miss_cost * errors.missed + errors.false_alarms

    def _share(self, measure: str, part: list[str], rest: list[str]) -> Share:
        def sums(of: object) -> tuple[int, int]:
            return sum(getattr(of, name) for name in part), sum(getattr(of, name) for name in part + rest)

        share = Share(*sums(self))
        share.effective = self.effective.get(measure)
        if self.weighted is not None and share.total:
            top, bottom = sums(self.weighted)
            share.weighted = top / bottom
        return share
