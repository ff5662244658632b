"""`find_thresholds`: the flags of a table, as a table."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.checks import whole_number
from ufa_widgets.errors import TableError
from ufa_widgets.tables.frames import as_frame
from ufa_widgets.tables.rows.counting import Counting
from ufa_widgets.tables.rows.outcome import (
    UNKNOWN,
    Outcome,
    is_continuous,
    one_a_row,
    warn_of_unknown,
)
from ufa_widgets.tables.rows.sample import Sample

from .bootstrap import threshold_intervals
from .finder import FlagFinder
from .flag import Flag, flag_table
from .options import Candidates, Correction, SearchOptions


def find_thresholds(
    X: Any,
    y: Any,
    *,
    positive: Any = None,
    candidates: Candidates = 50,
    min_support: int = 5,
    alpha: float | None = None,
    correction: Correction = SearchOptions.correction,
    bootstrap: int = 0,
    categories: bool = False,
    groups: Any = None,
) -> pd.DataFrame:
    """Find, for each numeric variable, the low and the high tail whose outcome differs most from mid-range.

    Parameters
    ----------
    X : DataFrame or 2-d array
        Gaps are left out, variable by variable. Text and 0/1 columns have no thresholds.
    y : one outcome a row
        Two classes, or numbers with more than two values for a continuous outcome.
    positive : label
        The class whose rate is reported; by default the second in sorted order.
    candidates : int or "all"
        The number of equal steps between the fifth value from each end and the median.
    min_support : int
        The fewest rows in a tail.
    alpha : float
        The level of the two-sided test and of its correction. By default it is the paper's 0.01, and
        "fdr" allows a false discovery rate of 0.05.
    correction : "fdr", "bonferroni", "permutation" or None
        How to allow for the many tails tried. None is the paper's method, which finds flags in noise.
    bootstrap : int
        Resamples for a 90% interval of each threshold, in the columns `interval_low` and `interval_high`.
    categories : bool
        Also test each category against its variable's other rows. Such a flag has the side "equals", no
        threshold, and its label in the further column `category`.
    groups : str or one label a row
        The rows that belong together, such as a patient's. By default, a column of people's ids that repeat.

    Returns
    -------
    One row for each flag, strongest first: variable, side, threshold, risk, support, rate, baseline_rate,
    z and p_value. The p-value is nominal under every correction.

    Examples
    --------
    >>> flags = find_thresholds(pd.DataFrame({"age": range(100)}), [age > 89 for age in range(100)])
    >>> flags[["variable", "side", "threshold", "risk"]].values.tolist()
    [['age', 'above', 89.0, 'high']]
    """
    options = SearchOptions(candidates, min_support, alpha, correction, categories)
    resamples = whole_number("bootstrap", bootstrap or 0, 0)
    frame = as_frame(X.to_frame() if isinstance(X, pd.Series) else X)
    rows, values, _ = rows_with_outcome(frame, one_a_row(y, len(frame)), positive, groups)
    finder = FlagFinder(rows.table, values, options, groups=rows.groups)
    flags = finder.flags()
    found = flag_table(flags, options.categories)
    if resamples:
        ends = [_interval(finder, flag, resamples) for flag in flags]
        found["interval_low"], found["interval_high"] = np.reshape(ends, (-1, 2)).T
    return found


def rows_with_outcome(
    frame: pd.DataFrame, outcomes: pd.Series, positive: Any, groups: Any
) -> tuple[Sample, np.ndarray, Outcome | None]:
    """The rows that have an outcome, and that outcome: Boolean, or float with no classes to name."""
    counting = Counting.of(frame, groups=groups)
    if positive is not None or not is_continuous(outcomes):
        rows = Sample.to_learn_from(frame, outcomes, counting, positive)
        return rows, rows.positive, rows.outcome
    outcome = Outcome("y" if outcomes.name is None else str(outcomes.name), "", "")
    values = outcomes.to_numpy(dtype=np.float64, na_value=np.nan)
    if np.isinf(values).any():
        raise TableError(
            f"The outcome {outcome.name!r} holds infinity. Remove those rows, or cap their values."
        )
    labels = np.where(np.isnan(values), UNKNOWN, 0)
    warn_of_unknown(outcome, labels)
    return Sample.of(frame, None, outcome, labels, counting), values[labels == 0], None


def _interval(finder: FlagFinder, flag: Flag, resamples: int) -> np.ndarray:
    if not flag.condition.is_bound:
        return np.full(2, np.nan)
    values = finder.table.numbers(flag.condition.variable)
    return threshold_intervals(values, finder.y, finder.options, resamples=resamples)[flag.side]
