"""The options of the threshold search."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from ufa_widgets.checks import Checked, Flag
from ufa_widgets.errors import OptionError

Candidates = Annotated[
    Annotated[int, Meta(ge=1, le=10_000)] | Literal["all"],
    Meta(description="'all' or a whole number from 1 to 10,000"),
]
Correction = Annotated[
    Literal["fdr", "bonferroni", "permutation"] | None,
    Meta(description="one of None, 'fdr', 'bonferroni', 'permutation'"),
]
# A permutation test needs about 2 / alpha shuffles.
_SMALLEST_PERMUTATION_ALPHA = 1e-4


@dataclass(frozen=True)
class SearchOptions(Checked):
    """See `find_thresholds` for what each means."""

    candidates: Candidates = 50
    min_support: Annotated[int, Meta(ge=1, description="a whole number from 1 up")] = 5
    alpha: Annotated[float, Meta(gt=0, lt=1, description="a number between 0 and 1, such as 0.01")] = 0.01
    correction: Correction = None
    categories: Flag = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.correction == "permutation" and self.alpha < _SMALLEST_PERMUTATION_ALPHA:
            raise OptionError(
                f"alpha={self.alpha:g} would take too many shuffles. Raise it to "
                f"{_SMALLEST_PERMUTATION_ALPHA:g}, or use correction='bonferroni'."
            )
