"""Cross-validation's folds, divided in the way that the rows were split. scikit-learn is imported on use."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from .sample import Sample
from .splits import date_ranks

# The places of the rows to fit on, and of the rows to score on.
Fold = tuple[np.ndarray, np.ndarray]


def most_folds(sample: Sample) -> int:
    """How many folds the rows allow."""
    if sample.groups is None and not sample.split.is_dated:
        return sample.rarer_class
    return len(np.unique(_blocks(sample))) - sample.split.is_dated


def folds(sample: Sample, count: int, seed: int = 0) -> list[Fold]:
    """Groups stay whole. With dates, each fold is predicted from the rows before it.

    A fold with one class to learn from is left out: the earliest rows may lack a rare outcome.
    """
    divide = _by_date if sample.split.is_dated else _by_class if sample.groups is None else _by_group
    return [
        (fitted, held)
        for fitted, held in divide(sample, count, seed)
        if sample.positive[fitted].any() and not sample.positive[fitted].all()
    ]


def _by_class(sample: Sample, count: int, seed: int) -> Iterable[Fold]:
    from sklearn.model_selection import StratifiedKFold

    return StratifiedKFold(count, shuffle=True, random_state=seed % 2**32).split(
        sample.positive, sample.positive
    )


def _by_group(sample: Sample, count: int, seed: int) -> Iterable[Fold]:
    from sklearn.model_selection import GroupKFold

    blocks = _blocks(sample)
    # Among groups of one size, GroupKFold places the highest number first. The seed decides the numbers.
    numbers = -np.argsort(np.random.default_rng(seed).permutation(blocks.max() + 1))
    return GroupKFold(count).split(blocks, groups=numbers[blocks])


def _by_date(sample: Sample, count: int, _seed: int) -> Iterable[Fold]:
    from sklearn.model_selection import TimeSeriesSplit

    blocks = _blocks(sample)
    sizes = np.bincount(blocks)
    # Periods of about equal size, so that no date lies on both sides of a fold.
    periods = ((np.cumsum(sizes) - sizes / 2) * (count + 1) / sizes.sum()).astype(int)[blocks]
    distinct = np.unique(periods)
    splitter = TimeSeriesSplit(max(len(distinct) - 1, 2), test_size=1)
    for earlier, next_one in splitter.split(distinct) if len(distinct) > 2 else [([0], [1])]:
        yield (
            np.flatnonzero(np.isin(periods, distinct[earlier])),
            np.flatnonzero(periods == distinct[next_one]),
        )


def _blocks(sample: Sample) -> np.ndarray:
    """Each row's group or date, numbered from 0."""
    values = (
        date_ranks(sample.table, sample.split.by or "")
        if sample.split.is_dated
        else np.asarray(sample.groups)
    )
    return np.unique(values, return_inverse=True)[1]
