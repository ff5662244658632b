"""Recognising the rows and columns of a table in a later version of it."""

from __future__ import annotations

from itertools import product

import numpy as np
import pandas as pd

from ufa_widgets.tables.columns.inference import infer_columns
from ufa_widgets.tables.columns.numbers import column_numbers
from ufa_widgets.tables.columns.values import category_key, factorize

from .pairing import Identifier, Pairing

_SHARE_ALIKE = 0.75
_MOST_COLUMNS_TO_PAIR = 200
_ROWS_TO_KNOW_A_COLUMN = 5000
_FEWEST_TO_COUNT = 10
_COLUMNS_AT_A_GLANCE = 6


def cell_hashes(frame: pd.DataFrame) -> np.ndarray:
    """A number for each column and row. It is the same for 7, 7.0 and "7"."""
    hashes = np.zeros((frame.shape[1], len(frame)), dtype=np.uint64)
    for index, (_, cells) in enumerate(frame.items()):
        is_date = cells.dtype.kind in "mM"
        # Saving a file again often changes a number's last digits.
        with np.errstate(over="ignore"):
            numbers = np.full(len(cells), np.nan) if is_date else column_numbers(cells).astype(np.float32)
        hashes[index] = np.where(np.isnan(numbers), 0, pd.util.hash_array(numbers.astype(float) + 0.5))
        if cells.dtype.kind not in "iufb":
            codes, distinct = factorize(cells)
            keys = np.array([*map(category_key, distinct), ""], dtype=object)
            of_text = np.where(keys == "", np.uint64(0), pd.util.hash_array(keys))[codes]
            hashes[index] = np.where(np.isnan(numbers), of_text, hashes[index])
    return hashes


def likely_renames(gone: pd.DataFrame, added: pd.DataFrame) -> dict[str, str]:
    """Pairs of columns with much the same values, in much the same proportions."""
    old, new = (
        {
            name: pd.Series(hashes).value_counts(normalize=True)
            for name, hashes in zip(
                frame.columns, cell_hashes(frame.iloc[:, :_MOST_COLUMNS_TO_PAIR]), strict=False
            )
        }
        for frame in (gone, added)
    )
    overlaps = {(a, b): np.minimum(*old[a].align(new[b], join="inner")).sum() for a, b in product(old, new)}
    pairs: dict[str, str] = {}
    for (a, b), overlap in sorted(overlaps.items(), key=lambda item: -item[1]):
        if overlap >= _SHARE_ALIKE and a not in pairs and b not in pairs.values():
            pairs[a] = b
    return pairs


def match_rows(old: pd.DataFrame, new: pd.DataFrame) -> tuple[np.ndarray, int]:
    """Each new row's place among the old or -1, and how many of the matched rows have a changed cell.

    The tables' columns correspond by position.
    """
    before, after = cell_hashes(old), cell_hashes(new)
    origins = _origins(old, before, after, with_edited=True)
    kept = origins >= 0
    return origins, int((before[:, origins[kept]] != after[:, kept]).any(axis=0).sum())


def rows_repeated(old: pd.DataFrame, new: pd.DataFrame) -> np.ndarray:
    """For each old row, whether `new`, which has some of the same columns, repeats it beyond chance.

    To repeat a row is to repeat its twins too.
    """
    before, origins = _repeats(old, new)
    rows = pd.util.hash_pandas_object(pd.DataFrame(before.T), index=False)
    return rows.isin(rows.iloc[origins[origins >= 0]]).to_numpy()


def rows_among(old: pd.DataFrame, wanted: np.ndarray, new: pd.DataFrame) -> np.ndarray:
    """For each of the `wanted` old rows, whether `new` repeats it. Most strangers are told at a glance."""
    shared = new.columns.intersection(old.columns)
    numbers = [name for name in shared if {old[name].dtype.kind, new[name].dtype.kind} <= set("iuf")]
    telling = old[numbers].head(_ROWS_TO_KNOW_A_COLUMN).nunique().nlargest(_COLUMNS_AT_A_GLANCE).index
    suspects = new[telling]
    for name in telling:
        suspects = suspects[suspects[name].isin(old[name][wanted])]
    if shared.empty or not len(suspects):
        return np.zeros(np.count_nonzero(wanted), dtype=bool)
    return rows_repeated(old, new[shared])[wanted]


def repeated_rows(old: pd.DataFrame, new: pd.DataFrame) -> int:
    """How many new rows repeat an old one; 0 if chance explains that many."""
    return int((_repeats(old, new)[1] >= 0).sum())


def _repeats(old: pd.DataFrame, new: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    before = cell_hashes(old := old[new.columns])
    return before, _origins(old, before, cell_hashes(new), with_edited=False)


def _origins(old: pd.DataFrame, before: np.ndarray, after: np.ndarray, with_edited: bool) -> np.ndarray:
    if not (before.size and after.size):
        return np.full(after.shape[1], -1)
    first_rows = old.iloc[:_ROWS_TO_KNOW_A_COLUMN]
    counts = np.array([_is_counter(cells) for _, cells in old.items()])
    names = counts | [column.left_out == "identifier" for column in infer_columns(first_rows).values()]
    identifiers = [Identifier(before[i], after[i], counts[i]) for i in np.flatnonzero(names)]
    pairing = Pairing(before[~names], after[~names], identifiers)
    pairing.pair_equal_rows()
    if with_edited:
        pairing.pair_edited_rows()
    return pairing.origins


def _is_counter(cells: pd.Series) -> bool:
    """Whatever its name: no value recurs, and most are one step from the next, as in 1, 2, 3 or P01, P02."""
    cells = cells.dropna()
    if len(cells) < _FEWEST_TO_COUNT or not cells.iloc[:_ROWS_TO_KNOW_A_COLUMN].is_unique:
        return False
    if cells.dtype.kind not in "iufmM":
        digits = cells.astype(str).str.replace("[^0-9]", "", regex=True).str[-15:]
        cells = digits[digits != ""].astype(float)
    steps = cells.sort_values().diff().iloc[1:]
    return len(steps) > 0 and cells.is_unique and bool((steps == steps.min()).mean() > 0.5)
