"""Choosing the outcome and its positive class, on the start screen and on the Data tab."""

from __future__ import annotations

from typing import Any

import pandas as pd

from ufa_widgets.study.views.inspection import OutcomeChoices
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.rows.outcome import CUT_WORDS, Outcome

from .typed import typed_number


class OutcomeForm:
    """What is picked so far. The `outcome_fields` macro draws it.

    `positive` is a class, or one of `comparisons` to go with a cut.
    """

    cut: float | None
    # Classes are shown without padding, so none begins with a space.
    comparisons = {
        f" {sign}": f"values {words[0]}".replace("at least", "of at least")
        for sign, words in CUT_WORDS.items()
    }

    def __init__(self, frame: pd.DataFrame, target: str, chosen: Outcome | None = None) -> None:
        self._frame = frame
        self.columns = {name: name for name in frame.columns}
        self.pick_target(target)
        if chosen is not None:
            self.positive = cell_text(chosen.positive) if chosen.cut is None else f" {chosen.comparison}"
            self.cut = self.cut if chosen.cut is None else chosen.cut

    def pick_target(self, target: str) -> None:
        if target in self.columns:
            self.target = target
            self.choices = OutcomeChoices.of(self._frame[target])
            self.positive, self.cut = self.choices.guess or " >", self.choices.cut

    @classmethod
    def arguments(cls, positive: str, cut: str, decimal: str) -> dict[str, Any]:
        """The submitted fields, for `Study` and `Study.set_outcome`."""
        if positive in cls.comparisons or (cut and not positive):
            return {"cut": f"{positive} {typed_number('The cut', cut, decimal)!r}"}
        return {"positive": positive or None}
