"""What is done with a score, apart from how the score is worked out."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Decision:
    """A score that reaches a boundary is in the tier above it. `names` are the tiers', from the lowest."""

    boundaries: tuple[float, ...]
    names: tuple[str, ...] = ("cleared", "flagged")

    @property
    def cutoff(self) -> float:
        """The lowest score that is flagged."""
        return self.boundaries[0]

    def tier(self, scores: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.boundaries, scores, side="right")

    def flags(self, scores: np.ndarray) -> np.ndarray:
        return scores >= self.cutoff
