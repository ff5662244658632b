"""Choosing the number that a cut is printed with, which is also the number that runs."""

from __future__ import annotations

import numpy as np

# Beyond this, a power of ten is not exact in float64.
_EXACT_POWER = 22


@np.errstate(all="ignore")
def shortest_decimal(low: np.ndarray, high: np.ndarray, include_high: np.ndarray | bool) -> np.ndarray:
    """For each gap between two neighbouring values, its shortest decimal, nearest the middle.

    A cut `x < t` may sit on the gap's upper end (`include_high`); a cut `x > t` may sit on its lower end.
    """
    low, high = np.asarray(low, dtype=np.float64), np.asarray(high, dtype=np.float64)
    include_high = np.broadcast_to(include_high, low.shape)
    chosen = np.where(include_high, high, low)
    middle = low / 2 + high / 2
    # A step wider than the gap fits at most one decimal in it, so no coarser step can do better.
    power = np.floor(np.log10(high / 2 - low / 2) + np.log10(2)) + 1
    waiting = np.flatnonzero(np.isfinite(power))
    for _ in range(3):
        exponent, lower, upper = power[waiting], low[waiting], high[waiting]
        steps = np.floor(middle[waiting] / 10.0**exponent)
        options = np.array([_scaled(steps + offset, exponent) for offset in (0, 1, -1)])
        fits = np.where(
            include_high[waiting],
            (options > lower) & (options <= upper),
            (options >= lower) & (options < upper),
        )
        distance = np.where(fits, np.abs(options - middle[waiting]), np.inf)
        found = fits.any(axis=0)
        chosen[waiting[found]] = options[distance.argmin(axis=0), np.arange(len(waiting))][found]
        waiting = waiting[~found]
        power -= 1
    return chosen + 0.0


def _scaled(digits: np.ndarray, exponent: np.ndarray) -> np.ndarray:
    """`digits` times ten to the `exponent`, rounded as the decimal's text would be."""
    unit = 10.0 ** np.abs(exponent)
    values = np.where(exponent >= 0, digits * unit, digits / unit)
    for index in np.flatnonzero((np.abs(exponent) > _EXACT_POWER) & np.isfinite(digits)):
        values[index] = float(f"{digits[index]:.0f}e{exponent[index]:.0f}")
    return values
