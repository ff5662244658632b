"""The options of the threshold search, checked in one place."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from ..errors import OptionError

CORRECTIONS = (None, "fdr", "bonferroni", "permutation")
_MOST_CANDIDATES = 10_000
# A permutation test needs about 2 / alpha shuffles.
_SMALLEST_PERMUTATION_ALPHA = 1e-4


@dataclass(frozen=True)
class SearchOptions:
    """See `find_thresholds` for what each means."""

    candidates: int | str = 50
    min_support: int = 5
    alpha: float = 0.01
    correction: str | None = None

    def __post_init__(self) -> None:
        tries_all = isinstance(self.candidates, str) and self.candidates == "all"
        if not tries_all and not (
            _is_whole(self.candidates) and 1 <= int(self.candidates) <= _MOST_CANDIDATES
        ):
            raise OptionError(
                f"candidates must be 'all' or a whole number from 1 to {_MOST_CANDIDATES:,}, "
                f"not {self.candidates!r}."
            )
        whole_number("min_support", self.min_support, 1)
        if not isinstance(self.alpha, Real) or not 0 < float(self.alpha) < 1:
            raise OptionError(f"alpha must be a number between 0 and 1, such as 0.01, not {self.alpha!r}.")
        if not isinstance(self.correction, str | None) or self.correction not in CORRECTIONS:
            choices = ", ".join(map(repr, CORRECTIONS))
            raise OptionError(f"correction must be one of {choices}, not {self.correction!r}.")
        if self.correction == "permutation" and self.alpha < _SMALLEST_PERMUTATION_ALPHA:
            raise OptionError(
                f"alpha={self.alpha:g} would take too many shuffles. Raise it to "
                f"{_SMALLEST_PERMUTATION_ALPHA:g}, or use correction='bonferroni'."
            )


def whole_number(name: str, value: Any, least: int) -> int:
    if not _is_whole(value) or value < least:
        raise OptionError(f"{name} must be a whole number from {least} up, not {value!r}.")
    return int(value)


def _is_whole(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool)
