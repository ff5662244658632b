"""Pairs of rows to fit on and rows to score on."""

from __future__ import annotations

from ufa_widgets.checks import whole_number
from ufa_widgets.errors import OptionError, TableError
from ufa_widgets.tables.rows.folds import folds, most_folds
from ufa_widgets.tables.rows.sample import Sample

Split = tuple[Sample, Sample]


def holdout(training: Sample, validation: Sample) -> list[Split]:
    if not len(validation):
        raise OptionError("This study has no validation rows. Use cross-validation instead (folds=5).")
    return [(training, validation)]


def cross_validation(rows: Sample, count: int) -> list[Split]:
    count, by = whole_number("folds", count, 2), rows.split.by
    if count > most_folds(rows):
        lack = (
            f"The rarer class has {rows.rarer_class:,} rows, too few"
            if by is None
            else f"{by!r} has too few values"
        )
        raise OptionError(f"{lack} for {count:,} folds. Use fewer folds.")
    splits = [
        (rows.take(fitted), rows.take(held)) for fitted, held in folds(rows, count, rows.split.random_state)
    ]
    if not splits:
        raise TableError(
            f"Divided by {by!r}, no fold has both classes to learn from. Use the validation rows."
        )
    return splits
