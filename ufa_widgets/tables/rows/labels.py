"""New rows' outcomes, in the labels that a model knows."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.errors import TableError
from ufa_widgets.messages import ByAudience, Message
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.columns.column import CATEGORY, TEXT, Column
from ufa_widgets.tables.rows.outcome import UNKNOWN, Outcome, define_outcome, one_a_row
from ufa_widgets.tables.rows.table import Table


def outcomes_of(outcome: Outcome, y: Any, rows: int) -> np.ndarray:
    """As `Outcome.encode`, but a label that the model does not know is refused, not counted as negative."""
    values = one_a_row(y, rows)
    labels = _known_classes(outcome, values) if outcome.cut is None else outcome.encode(values)
    if (labels == UNKNOWN).all():
        raise TableError(
            f"No row has a readable {outcome.name!r}. Leave the outcome out to check for shifts."
        )
    return labels


def recoded(outcome: Outcome, values: pd.Series, positive: Any) -> pd.Series:
    """Outcomes in which `positive` marks a case, in the labels of `outcome`."""
    if outcome.cut is not None:
        raise TableError(f"The model predicts {outcome}, so its outcome must be a number and needs no label.")
    labels = define_outcome(str(values.name), values, positive).encode(values)
    return pd.Series(np.array([outcome.negative, outcome.positive, None], dtype=object)[labels], values.index)


def _known_classes(outcome: Outcome, values: pd.Series) -> np.ndarray:
    case, other = cell_text(outcome.positive), cell_text(outcome.negative)
    recipe = Column("y", CATEGORY, TEXT, categories=(case, other))
    found = Table(values.to_frame("y"), {"y": recipe}).categories("y")
    labels = dict(zip(found.keys, found.labels, strict=True))
    strangers = [label for key, label in labels.items() if key not in (recipe.key(case), recipe.key(other))]
    if strangers and not (other == f"not {case}" and recipe.key(case) in labels):
        raise TableError(
            Message(
                "unknown_labels",
                "The outcome has labels that the model does not know: {labels}. "
                "It predicts {case!r} or {other!r}. Recode the outcome, or say which label is a case{how}.",
                labels=", ".join(map(repr, strangers[:5])),
                case=case,
                other=other,
                how=ByAudience(command=" (--positive)"),
            )
        )
    return np.array([*(key == recipe.key(case) for key in found.keys), outcome.of_blank], dtype=np.int8)[
        found.codes
    ]
