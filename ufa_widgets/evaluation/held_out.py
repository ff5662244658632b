"""Pairs of rows to fit on and rows to score on, divided in the way that the study was split."""

from __future__ import annotations

import numpy as np

from ..errors import OptionError, TableError
from ..flags.options import whole_number
from ..tables.sample import Sample
from ..tables.splits import date_ranks, group_codes, stratified_folds
from .workspace import Plan

Split = tuple[Sample, Sample]


def holdout(plan: Plan) -> list[Split]:
    if not len(plan.workspace.validation.table):
        raise OptionError("This study has no validation rows. Use cross-validation instead (folds=5).")
    return [(plan.training, plan.workspace.validation)]


def cross_validation(plan: Plan, count: int) -> list[Split]:
    """Groups stay whole. With dates, each fold is predicted from the rows before it."""
    count = whole_number("folds", count, 2)
    rows, how = plan.workspace.unsealed, plan.workspace.source.plan
    by_date = how.method == "date"
    if how.by is None:
        rarer = int(min(rows.positive.sum(), (~rows.positive).sum()))
        if count > rarer:
            raise OptionError(
                f"The rarer class has {rarer:,} rows, too few for {count:,} folds. Use fewer folds."
            )
        folds = stratified_folds(rows.positive, count, how.random_state)
    else:
        values = date_ranks(rows.table, how.by) if by_date else group_codes(rows.table, how.by)
        blocks = np.unique(values, return_inverse=True)[1]
        if blocks.max() + 1 < count + by_date:
            raise OptionError(f"{how.by!r} has too few values for {count:,} folds. Use fewer folds.")
        sizes = np.bincount(blocks)
        folds = (_in_order(sizes, count + 1) if by_date else _balanced(sizes, count, how.random_state))[
            blocks
        ]

    splits = []
    for fold in np.unique(folds)[int(by_date) :]:
        fitted_on = rows.take(np.flatnonzero(folds < fold if by_date else folds != fold))
        # The earliest rows may come before the first case of a rare outcome.
        if fitted_on.positive.any() and not fitted_on.positive.all():
            splits.append((fitted_on, rows.take(np.flatnonzero(folds == fold))))
    if not splits:
        raise TableError(
            f"Divided by {how.by!r}, no fold has both classes to learn from. Use the validation rows."
        )
    return splits


def _in_order(sizes: np.ndarray, count: int) -> np.ndarray:
    return ((np.cumsum(sizes) - sizes / 2) * count / sizes.sum()).astype(int)


def _balanced(sizes: np.ndarray, count: int, seed: int) -> np.ndarray:
    """Each group, largest first, joins the fold with the fewest rows."""
    shuffled = np.random.default_rng(seed).permutation(len(sizes))
    folds, filled = np.empty(len(sizes), dtype=int), np.zeros(count)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        folds[group] = filled.argmin()
        filled[folds[group]] += sizes[group]
    return folds
