"""`validate`: any fitted model on new data."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ufa_widgets.estimators.base import model_and_table
from ufa_widgets.estimators.deployable import handed_over, note_look
from ufa_widgets.evaluation.cohorts.check import check
from ufa_widgets.models.matching import Matches, matched_table
from ufa_widgets.models.new_rows import Timing

from .check import Check
from .periods import with_periods


def validate(
    model: Any,
    X: Any,
    y: Any = None,
    by: str | Sequence[str] | None = None,
    sample_weight: Any = None,
    *,
    over: str | None = None,
    weight_kind: str | None = None,
    groups: Any = None,
    categories: Matches | None = None,
    time: Any = None,
    horizon: float | str | None = None,
    competing: Any = None,
    time_unit: str | None = None,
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
    over : str
        A column of dates, to give figures and shifts for each month; or one that names each row's period.
    sample_weight : str or one number a row
        By default the model's own column of weights, if `X` has it; False says that there are none.
    weight_kind : "sampling", "counts" or "amount"
        What a weight is, as in `RuleSetClassifier`. By default, what the model's own weights were.
    groups : str or one label a row
        The rows that belong together, such as a patient's. By default, a column of people's ids that repeat;
        False says that there are none.
    categories : dict
        For each column that is coded another way, what its values stand for: ``{"size": {"T1": "small"}}``.
    time, horizon, competing, time_unit
        The rows' follow-up, as in `Study`. By default they are the model's own, and its column is sought in
        `X`.

    Returns
    -------
    A `Check`, with `figures`, `by_rule`, `subgroups`, `shifts`, `alarms` and `by_period`.
    Print it for a summary.
    """
    own, table = model_and_table(model, X)
    counting, matches = own.counting(table, sample_weight, weight_kind, groups), categories or {}
    own, timing = own if y is None else handed_over(model), Timing(time, horizon, competing, time_unit)
    table = matched_table(own, table, matches)
    found = check(own, table, y, by, counting, matches, timing)
    if over is not None:
        found = with_periods(found, own, table, y, over, counting, timing)
    if y is not None:
        note_look(model, table.frame)
    return found
