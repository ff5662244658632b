"""Round numbers: the step that a variable is cut on, and that its sliders move by."""

from __future__ import annotations

import math
from decimal import Decimal
from functools import lru_cache

import numpy as np

from ufa_widgets.tables.rows.sample import Sample

# The usual range leaves out this share of the rows at each end.
_TAIL = 0.05
_MOST_STEPS = 30


def step_of(sample: Sample, name: str) -> float:
    """The expert's step for a numeric variable, or else its default step on these rows."""
    given = sample.table.column(name).step
    return given or default_step(*distribution(sample.table.numbers(name), sample.weights))


def distribution(values: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """The distinct finite values in order, and how much the rows with each count for."""
    usable = np.isfinite(values)
    if weights is None:
        return np.unique(values[usable], return_counts=True)
    usable &= weights > 0
    distinct, places = np.unique(values[usable], return_inverse=True)
    return distinct, np.bincount(places, weights[usable], len(distinct))


def default_step(distinct: np.ndarray, masses: np.ndarray) -> float:
    """The finest of 1, 2 or 5 times a power of ten that crosses the usual range in at most 30 steps."""
    if len(distinct) < 2:
        return 1.0
    # A value that most rows share, such as zero, must not shrink the usual range to nothing.
    running = np.cumsum(np.minimum(masses, masses.sum() - masses.max()))
    low, high = distinct[np.searchsorted(running, running[-1] * np.array([_TAIL, 1 - _TAIL]))]
    finest = max(high / _MOST_STEPS - low / _MOST_STEPS, 1e-300)
    power = math.floor(math.log10(finest))
    steps = (float(f"{digit}e{power}") for digit in (1, 2, 5, 10))
    step = next(step for step in steps if step >= finest * (1 - 1e-9))
    return max(step, 1.0) if np.array_equal(distinct, np.round(distinct)) else step


@lru_cache(maxsize=4096)
def multiple(count: float, step: float) -> float:
    """`count` steps, as the decimal that would be typed: 3 times 0.1 is 0.3."""
    return float(int(count) * Decimal(repr(float(step))))


def snapped(value: float, step: float) -> float:
    """The nearest multiple of `step`."""
    count = value / step
    return multiple(round(count), step) if math.isfinite(count) else value


@lru_cache(maxsize=4096)
def digits(value: float) -> float:
    """How many significant digits a number has, at least one. A last digit of 5 counts as half."""
    figures = f"{abs(value):.11e}".partition("e")[0].replace(".", "").rstrip("0")
    return max(1.0, len(figures) - 0.5 * figures.endswith("5"))
