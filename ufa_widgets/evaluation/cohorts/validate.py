"""`validate`: any fitted model on new data."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ufa_widgets.estimators.base import model_and_table

from .check import Check, check


def validate(
    model: Any, X: Any, y: Any = None, by: str | Sequence[str] | None = None, sample_weight: Any = None
) -> Check:
    """How a model does on new rows, and how they differ from its training rows. It needs no study.

    Parameters
    ----------
    model : RuleSetClassifier or PointsClassifier
        Fitted, or read by `load_model`.
    X : DataFrame
        With the columns that the model uses.
    y : one outcome a row
        In the model's own labels. Without it, this is a check for drift.
    by : str or list of str
        Columns of `X` to give subgroups for, whether or not the model uses them.
    sample_weight : one number a row

    Returns
    -------
    A `Check`, with `figures`, `by_rule`, `subgroups` and `shifts`. Print it for a summary.
    """
    return check(*model_and_table(model, X), y, by, sample_weight)
