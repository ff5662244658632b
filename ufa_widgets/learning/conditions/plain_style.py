"""Plain rules: round cuts, conditions that point towards the outcome, and what a condition costs."""

from __future__ import annotations

import math
from bisect import bisect
from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from weakref import WeakKeyDictionary

import numpy as np

from ufa_widgets.flags.search import proportion_z
from ufa_widgets.rules.conditions import Condition, Level, Side
from ufa_widgets.rules.evaluator import many_condition_rows
from ufa_widgets.tables.columns.values import COMPARE
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.weights import clustering

from .bitsets import to_words
from .masses import masses_of
from .steps import default_step, digits, distribution, multiple

_MOST_CUTS = 40
# A cut against a variable's trend is used only if its z is this high, which chance seldom reaches.
_CLEAR_Z = 2.5
# So is a category that this share of the rows have: it reads as the normal state, as "no dementia" does.
USUAL_SHARE = 2 / 3
# A condition costs this many standard deviations of the loss.
_COST_IN_DEVIATIONS = 0.2
# Each significant digit after the first adds this share to a condition's cost, up to the fourth.
_COST_OF_DIGIT, _MOST_DIGITS = 0.15, 4


class Marginals:
    """Each variable's step and round cuts, and the rows that single conditions cover. Found once a sample."""

    def __init__(self, sample: Sample) -> None:
        self.masses = masses_of(sample)
        self._grids: dict[str, tuple[float, list[float]]] = {}
        self._in_fives: dict[str, list[float]] = {}
        self._on_step: dict[Condition, Condition] = {}
        self._covered: dict[Condition, list[float]] = {}
        self._classes = np.array([~self.masses.positive, self.masses.positive])
        self._class_words = to_words(self._classes)

    def step(self, name: str) -> float:
        return self._grid(name)[0]

    def round_cuts(self, name: str) -> list[float]:
        """Multiples of the step, for `>=` and `<`. Each splits the rows in a way of its own."""
        return self._grid(name)[1]

    def band_cuts(self, name: str) -> list[float]:
        """As `round_cuts`, but in fives where those are in twos: 65 and 70, not 66 and 72."""
        step, table = self.step(name), self.masses.table
        if table.column(name).step or not f"{step:e}".startswith("2"):
            return self.round_cuts(name)
        if name not in self._in_fives:
            values = distribution(table.numbers(name), self.masses.weights)
            self._in_fives[name] = _round_cuts(*values, multiple(5, step / 2))
        return self._in_fives[name]

    def on_step(self, bound: Condition) -> Condition:
        """The round bound whose rows are most like this one's."""
        if bound not in self._on_step:
            self._on_step[bound] = self._nearest_round(bound)
        return self._on_step[bound]

    def _nearest_round(self, bound: Condition) -> Condition:
        op = ">=" if bound.side is Side.ABOVE else "<"
        cuts = self.round_cuts(bound.variable)
        place = bisect(cuts, bound.number)
        near = cuts[max(place - 1, 0) : place + 1]
        if not near:
            return bound
        values, weigh = self.masses.table.numbers(bound.variable), self.masses.of
        rows = weigh(COMPARE[bound.op](values, bound.number))
        return Condition(
            bound.variable, op, min(near, key=lambda cut: abs(weigh(COMPARE[op](values, cut)) - rows))
        )

    def covered(self, conditions: Sequence[Condition]) -> np.ndarray:
        """Two lines: the mass of the negatives that each condition covers, and that of the positives."""
        masses = self.masses
        if new := [condition for condition in dict.fromkeys(conditions) if condition not in self._covered]:
            blocks = many_condition_rows(masses.table, new, np.arange(len(masses.positive)))
            found = np.concatenate([self._by_class(block) for block in blocks])
            self._covered.update(zip(new, found.tolist(), strict=True))
        return np.array([self._covered[condition] for condition in conditions], dtype=float).reshape(-1, 2).T

    def _by_class(self, block: np.ndarray) -> np.ndarray:
        """For each line of rows, the mass of its negatives and of its positives."""
        if (weights := self.masses.weights) is None:
            return np.bitwise_count(to_words(block)[:, None] & self._class_words).sum(axis=2)
        return np.transpose([np.einsum("ki,i", block[:, rows], weights[rows]) for rows in self._classes])

    def _grid(self, name: str) -> tuple[float, list[float]]:
        if name not in self._grids:
            table = self.masses.table
            distinct, masses = distribution(table.numbers(name), self.masses.weights)
            step = table.column(name).step or default_step(distinct, masses)
            self._grids[name] = step, _round_cuts(distinct, masses, step)
        return self._grids[name]


_marginals: WeakKeyDictionary[Sample, Marginals] = WeakKeyDictionary()


def marginals(sample: Sample) -> Marginals:
    return _marginals.get(sample) or _marginals.setdefault(sample, Marginals(sample))


def pointing_at_outcome(
    sample: Sample, conditions: Sequence[Condition], positive: bool, chosen_by_expert: Collection[Condition]
) -> set[Condition]:
    """Those that alone raise the rate of the positive class, or of the negative. They come by variable."""
    known, masses = marginals(sample), masses_of(sample)
    classes = slice(None, None, 1 if positive else -1)
    rate = masses.of(masses.positive == positive) / masses.total
    chosen: set[Condition] = set()
    counted, start = known.covered(conditions)[classes], 0
    for name, run in groupby(conditions, lambda condition: condition.variable):
        own = list(run)
        others, described = counted[:, start : (start := start + len(own))]
        rows = others + described
        # The comparison is with the other measured rows: being measured is often a risk in itself.
        present = masses.table.present(name)
        all_others, all_described = (
            masses.of(present & (masses.positive == side)) for side in (not positive, positive)
        )
        if masses.table.column(name).box:
            all_others, all_described = masses.total * (1 - rate), masses.total * rate
        measured = all_others + all_described
        worth = masses.worth[classes]
        inside, outside = (
            worth[:, None] * part
            for part in ([others, described], [all_others - others, all_described - described])
        )
        z = proportion_z(inside[1], inside.sum(axis=0), outside[1], outside.sum(axis=0))
        raises = (z > 1e-9) & (described > rate * rows + 1e-9)
        if own[0].is_bound:
            above = np.array([condition.side is Side.ABOVE for condition in own])
            with_trend = above == above[z.argmax()]
            tail = ~with_trend & raises & (z >= _CLEAR_Z) & (rows <= measured / 2)
            raises &= with_trend | tail | [condition in chosen_by_expert for condition in own]
        else:
            raises &= (z >= _CLEAR_Z) | (rows <= USUAL_SHARE * measured)
            # Of the ways to say "any but this one", only the most telling reads as a finding.
            negated = np.array([condition.op == "not in" for condition in own])
            raises &= ~negated | (np.arange(len(own)) == np.where(negated, z, -np.inf).argmax())
        chosen.update(condition for condition, fits in zip(own, raises, strict=True) if fits)
    return chosen


def gap_z(sample: Sample, name: str) -> float:
    """How much riskier the rows that lack the variable are than those that have it."""
    gaps = ~sample.table.present(name)
    if gaps.all() or not gaps.any():
        return 0.0
    told = sample.each_repeats
    counts = np.array([told @ rows for part in (gaps, ~gaps) for rows in (part & sample.positive, part)])
    errors = (gaps - gaps.mean()) * (sample.positive - sample.positive.mean())
    return float(proportion_z(*counts)) / math.sqrt(clustering(errors[None], sample.groups)[0])


def noise_cost(least_loss: float, miss: float, false_alarm: float) -> float:
    """What a condition must gain, given the loss that the best single condition leaves.

    That loss is a sum of errors of two sizes, so its variance is about itself times their mean size. With
    weights, an error is as large as a typical row of its class.
    """
    mean_error = (miss + false_alarm) / 2
    return _COST_IN_DEVIATIONS * math.sqrt(max(least_loss, min(miss, false_alarm)) * mean_error)


def wordiness(conditions: Iterable[Condition]) -> float:
    """The number of conditions, each counted a little more for each further digit of its cut."""
    return sum(map(length_of, conditions))


def length_of(condition: Condition) -> float:
    _, _, cut, other = condition
    if not isinstance(cut, float) or isinstance(cut, Level) or other is not None:
        return 1.0
    return 1 + _COST_OF_DIGIT * (min(digits(cut), _MOST_DIGITS) - 1)


def _round_cuts(distinct: np.ndarray, masses: np.ndarray, step: float) -> list[float]:
    with np.errstate(all="ignore"):
        counts = np.floor(np.round(distinct / step, 9))
    gaps = np.flatnonzero((np.diff(counts) > 0) & np.isfinite(counts[1:] - counts[:-1]))
    cuts = [
        multiple(_roundest(int(counts[gap]) + 1, int(counts[gap + 1]), step), step) for gap in gaps.tolist()
    ]
    if len(cuts) <= _MOST_CUTS:
        return cuts
    # Of the cuts that fall within one slice of the rows, the roundest stays. Slices narrow towards the tails.
    shares = np.cumsum(masses)[gaps] / masses.sum()
    slices = (np.arcsin(np.sqrt(np.minimum(shares, 1))) * 2 / np.pi * _MOST_CUTS).astype(int).tolist()
    runs = groupby(zip(slices, cuts, strict=True), lambda pair: pair[0])
    return [min((cut for _, cut in run), key=digits) for _, run in runs]


def _roundest(first: int, last: int, step: float) -> int:
    """The number of steps, from `first` to `last`, with the fewest digits; then the nearest the middle."""
    if first == last:
        return first
    middle = (first + last) // 2
    strides = (digit * 10**power for power in range(len(str(last - first)) + 1) for digit in (1, 2, 5))
    near = {(middle // stride + up) * stride for stride in strides for up in (0, 1)}
    return min(
        (count for count in near if first <= count <= last),
        key=lambda count: (digits(multiple(count, step)), abs(2 * count - first - last), count),
    )
