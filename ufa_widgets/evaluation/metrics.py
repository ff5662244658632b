"""How well predictions match outcomes, with intervals."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_Z_95 = 1.959964


class Share(NamedTuple):
    """`count` out of `total`."""

    count: int  # type: ignore[assignment]
    total: int

    @property
    def value(self) -> float:
        return self.count / self.total if self.total else math.nan

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval, which stays sensible near 0 and 1."""
        if not self.total:
            return math.nan, math.nan
        share, spread = self.value, _Z_95**2 / self.total
        half = math.sqrt(share * (1 - share) * spread + spread**2 / 4)
        return max(0.0, (share + spread / 2 - half) / (1 + spread)), min(
            1.0, (share + spread / 2 + half) / (1 + spread)
        )

    @classmethod
    def among(cls, positive: np.ndarray, rows: np.ndarray) -> Share:
        """The positives among the chosen rows."""
        return cls(int(np.count_nonzero(positive & rows)), int(np.count_nonzero(rows)))


@dataclass(frozen=True)
class Figures:
    """Counts of rows. Unlike a false hit, a false alarm counts once however many rules fire."""

    caught: int
    missed: int
    false_alarms: int
    cleared: int

    @classmethod
    def of(cls, positive: np.ndarray, predicted: np.ndarray) -> Figures:
        cleared, false_alarms, missed, caught = np.bincount(2 * positive + predicted, minlength=4).tolist()
        return cls(caught, missed, false_alarms, cleared)

    @property
    def rows(self) -> int:
        return self.caught + self.missed + self.false_alarms + self.cleared

    @property
    def sensitivity(self) -> Share:
        return Share(self.caught, self.caught + self.missed)

    @property
    def specificity(self) -> Share:
        return Share(self.cleared, self.cleared + self.false_alarms)

    @property
    def ppv(self) -> Share:
        return Share(self.caught, self.caught + self.false_alarms)

    @property
    def accuracy(self) -> Share:
        return Share(self.caught + self.cleared, self.rows)

    def cost(self, miss_cost: float) -> float:
        return miss_cost * self.missed + self.false_alarms
