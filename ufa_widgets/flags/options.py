"""The options of the threshold search."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from ufa_widgets.checks import Checked, Flag
from ufa_widgets.errors import OptionError
from ufa_widgets.messages import Message, Setting

Candidates = Annotated[
    Annotated[int, Meta(ge=1, le=10_000)] | Literal["all"],
    Meta(description="'all' or a whole number from 1 to 10,000"),
]
Correction = Annotated[
    Literal["fdr", "bonferroni", "permutation"] | None,
    Meta(description="one of None, 'fdr', 'bonferroni', 'permutation'"),
]
Alpha = Annotated[
    Annotated[float, Meta(gt=0, lt=1)] | None, Meta(description="a number between 0 and 1, such as 0.01")
]
PAPERS_ALPHA = 0.01
# At the paper's 1%, a small or wide table loses most of its real flags.
_DISCOVERY_RATE = 0.05
# A permutation test needs about 2 / alpha shuffles.
_SMALLEST_PERMUTATION_ALPHA = 1e-4


@dataclass(frozen=True)
class SearchOptions(Checked):
    """See `find_thresholds` for what each means."""

    candidates: Candidates = 50
    min_support: Annotated[int, Meta(ge=1, description="a whole number from 1 up")] = 5
    alpha: Alpha = None
    correction: Correction = "fdr"
    categories: Flag = False

    @property
    def test_level(self) -> float:
        return self.alpha or PAPERS_ALPHA

    @property
    def discovery_rate(self) -> float:
        return self.alpha or _DISCOVERY_RATE

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.correction == "permutation" and self.test_level < _SMALLEST_PERMUTATION_ALPHA:
            raise OptionError(
                Message(
                    "too_many_shuffles",
                    "{alpha} would take too many shuffles. Raise it to {least:g}, or use {formula}.",
                    alpha=Setting("alpha", self.alpha),
                    least=_SMALLEST_PERMUTATION_ALPHA,
                    formula=Setting("correction", "bonferroni"),
                )
            )
