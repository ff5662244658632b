"""New rows' outcomes, in the labels that a model knows."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.errors import TableError
from ufa_widgets.messages import ByAudience, Message
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.columns.column import CATEGORY, TEXT, Column
from ufa_widgets.tables.columns.values import category_key
from ufa_widgets.tables.rows.outcome import (
    COMPETING,
    UNKNOWN,
    Outcome,
    class_counts,
    define_outcome,
    define_timed_outcome,
    means_censored,
    one_a_row,
)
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


def recoded(outcome: Outcome, values: pd.Series, positive: Any, competing: Any = None) -> pd.Series:
    """Outcomes in which `positive` marks a case, in the labels of `outcome`."""
    if outcome.cut is not None:
        raise TableError(f"The model predicts {outcome}, so its outcome must be a number and needs no label.")
    name, held = str(values.name), set(map(category_key, class_counts(values)))
    if outcome.follow_up is None:
        theirs = define_outcome(name, values, positive)
    else:
        same = [
            label for label in outcome.competing if category_key(label) in held - {category_key(positive)}
        ]
        theirs = define_timed_outcome(
            name, values, positive, outcome.follow_up, (same or None) if competing is None else competing
        )
        if theirs.competing and not outcome.competing:
            raise TableError("The model has no competing event, so it counts any as censored. Name none.")
    own = [outcome.negative, outcome.positive, *outcome.competing[:1], None]
    return pd.Series(np.array(own, dtype=object)[theirs.encode(values)], values.index)


def _known_classes(outcome: Outcome, values: pd.Series) -> np.ndarray:
    case, other = cell_text(outcome.positive), cell_text(outcome.negative)
    recipe = Column("y", CATEGORY, TEXT, categories=(case, other, *outcome.competing))
    found = Table(values.to_frame("y"), {"y": recipe}).categories("y")
    labels = dict(zip(found.keys, found.labels, strict=True))
    own = (
        {recipe.key(other): 0}
        | dict.fromkeys(map(recipe.key, outcome.competing), COMPETING)
        | {recipe.key(case): 1}
    )
    strangers = [label for key, label in labels.items() if key not in own]
    # Under follow-up, an unknown label beside the one for the censored may be a competing event.
    is_the_rest = other == f"not {case}" and recipe.key(case) in labels
    if strangers and not (
        is_the_rest
        and (outcome.follow_up is None or len(strangers) == 1 or all(map(means_censored, strangers)))
    ):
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
    return np.array([*(own.get(key, 0) for key in found.keys), outcome.of_blank], dtype=np.int8)[found.codes]
