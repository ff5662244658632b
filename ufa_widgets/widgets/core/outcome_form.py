"""Choosing the outcome and its positive class, on the start screen and on the Data tab."""

from __future__ import annotations

from typing import Any

import pandas as pd

from ...study.views.inspection import OutcomeChoices
from ...tables.outcome import Outcome
from ...tables.values import spelling
from .view import typed_number


class OutcomeForm:
    """What is picked so far. The `outcome_fields` macro draws it. An empty `positive` means "above a cut"."""

    cut: float | None

    def __init__(self, frame: pd.DataFrame, target: str, chosen: Outcome | None = None) -> None:
        self._frame = frame
        self.columns = {name: name for name in frame.columns}
        self.pick_target(target)
        if chosen is not None:
            self.positive = "" if chosen.cut is not None else spelling(chosen.positive)
            self.cut = self.cut if chosen.cut is None else chosen.cut

    def pick_target(self, target: str) -> None:
        if target in self.columns:
            self.target = target
            self.choices = OutcomeChoices.of(self._frame[target])
            self.positive, self.cut = self.choices.guess, self.choices.cut

    @staticmethod
    def arguments(positive: str, cut: str) -> dict[str, Any]:
        """The submitted fields, for `Study` and `Study.set_outcome`."""
        if positive or not cut:
            return {"positive": positive or None}
        return {"cut": typed_number("The cut", cut)}
