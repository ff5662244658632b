"""Finding columns that all but equal the outcome, as one recorded after the event does."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from ufa_widgets.messages import ByAudience, Message
from ufa_widgets.tables.columns.column import CATEGORY, NUMBER
from ufa_widgets.tables.frames import in_batches

from .table import Table

# The share of each class that one cut, or one choice of categories, may get wrong in a leak.
_SLACK = 0.02
_FEWEST_OF_A_CLASS, _MOST_OF_A_CLASS = 10, 2000
_ROWS_PER_CATEGORY = 10


def leaking_columns(table: Table, positive: np.ndarray) -> list[str]:
    """The usable columns that alone tell the classes apart, by their values or by their gaps."""
    generator = np.random.default_rng(0)
    classes = [
        generator.permutation(np.flatnonzero(rows))[:_MOST_OF_A_CLASS] for rows in (positive, ~positive)
    ]
    if min(map(len, classes)) < _FEWEST_OF_A_CLASS:
        return []
    rows, count = np.concatenate(classes), len(classes[0])
    found = [
        n for n in table.usable(CATEGORY) if _categories_separate(table.categories(n).codes[rows], count)
    ]
    for names in in_batches(table.usable(NUMBER), len(table)):
        matrix = table.matrix(names)[:, rows]
        found += [names[index] for index in np.flatnonzero(_a_cut_separates(matrix, count))]
    return found


def about_leaks(names: Sequence[str]) -> Iterator[Message]:
    if names:
        yield Message(
            "leak",
            "The outcome follows almost exactly from {names}{more}, which may leak it. "
            "Leave out any column that is not known at the time of the prediction.",
            names=", ".join(map(repr, names[:5])),
            more=f" and {len(names) - 5:,} more" * (len(names) > 5),
        )


def about_repeated_people(name: str | None) -> Iterator[Message]:
    if name:
        yield Message(
            "repeated_people",
            "Values of {name!r} repeat, so a random split puts one person's rows on both sides and "
            "flatters the model. {how}",
            name=name,
            how=ByAudience(
                f"Split by it: split='group', split_by={name!r}.",
                f"Split by it: --split group --split-by {name}.",
                "Start a new study and hold rows out by group.",
            ),
        )


def _categories_separate(codes: np.ndarray, count: int) -> bool:
    sizes = np.bincount(codes + 1)
    if np.count_nonzero(sizes[1:]) * _ROWS_PER_CATEGORY > len(codes):
        return False
    first, second = (
        np.bincount(part + 1, minlength=len(sizes)) / len(part) for part in np.split(codes, [count])
    )
    return bool(max(first[first <= second].sum(), second[first > second].sum()) <= _SLACK)


def _a_cut_separates(matrix: np.ndarray, count: int) -> np.ndarray:
    separates = np.zeros(len(matrix), dtype=bool)
    for gap in (-np.inf, np.inf):
        parts = [np.sort(part) for part in np.hsplit(np.where(np.isnan(matrix), gap, matrix), [count])]
        for lower, upper in (parts, parts[::-1]):
            separates |= lower[:, -1 - int(_SLACK * lower.shape[1])] < upper[:, int(_SLACK * upper.shape[1])]
    return separates
