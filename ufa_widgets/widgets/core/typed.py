"""Reading what people type and pick on the page: numbers, lists, an outcome, and renamed columns."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import pandas as pd

from ufa_widgets.errors import OptionError
from ufa_widgets.study.new_data.changes import Changes
from ufa_widgets.study.views.inspection import OutcomeChoices
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.rows.outcome import CUT_WORDS, Outcome

_MOST_ERRORS_A_ROW = 1000


def typed_number(name: str, text: str, decimal: str = ".") -> float:
    """`decimal` is the study's own mark. A point always serves, since the page shows numbers with one."""
    try:
        return float(text.replace("−", "-").replace(decimal, "."))
    except ValueError:
        raise OptionError(
            f"{name} must be a number with a decimal point, such as 4.5, not {text!r}."
        ) from None


def typed_codes(text: str, decimal: str) -> list[str]:
    """Commas or semicolons divide them. With decimal commas, one between two digits is part of a number."""
    if decimal == ",":
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    return [code.strip() for code in re.split("[,;]", text) if code.strip()]


def errors_in_range(name: str, errors: float, rows: float) -> float:
    """Checked before it becomes a share of the rows, so that a refusal quotes what was typed."""
    if not 0 <= errors <= _MOST_ERRORS_A_ROW * rows:
        raise OptionError(
            f"The {name} must be from 0 to {_MOST_ERRORS_A_ROW * rows:,.0f} errors, not {errors:g}."
        )
    return errors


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


def chosen_renames(changes: Changes, fields: Mapping[str, str]) -> dict[str, str]:
    """From `changes_form`, in which columns that are gone are matched with new ones."""
    chosen = {name: fields.get(f"was {index}", "") for index, name in enumerate(changes.gone)}
    return changes.renamed | {old: new for old, new in chosen.items() if new in changes.added}
