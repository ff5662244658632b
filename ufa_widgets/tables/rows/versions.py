"""Recognising the rows and columns of a table in a later version of it."""

from __future__ import annotations

from itertools import product

import numpy as np
import pandas as pd

from ufa_widgets.tables.columns.numbers import column_numbers
from ufa_widgets.tables.columns.values import category_key, factorize

# Two rows that differ in more than one cell are compared pair by pair, up to this many cells in all.
_MOST_COMPARISONS = 300_000_000
_SHARE_ALIKE = 0.75
_ODDS_AGAINST_CHANCE = 100
_FEWEST_COLUMNS_TO_FORGIVE_ONE = 3
_MOST_COLUMNS_TO_PAIR = 200
_FEWEST_TWINS = 5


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


def match_rows(old: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, int]:
    """Each new row's place among the old or -1, and how many of the matched rows have a changed cell."""
    origins = np.full(new.shape[1], -1)
    # A column that was recoded throughout says nothing about which row is which.
    steady = [index for index in range(len(old)) if pd.Series(old[index]).isin(new[index]).mean() > 0.25]
    if not steady:
        return origins, 0
    is_recoded, salts = len(steady) < len(old), 2 * np.array(steady, dtype=np.uint64)[:, None] + np.uint64(1)
    old, new = old[steady] * salts, new[steady] * salts
    free = np.ones(old.shape[1], dtype=bool)

    def pair(old_keys: np.ndarray, new_keys: np.ndarray) -> None:
        left, right = np.flatnonzero(free), np.flatnonzero(origins < 0)
        found = _numbered(old_keys[left]).get_indexer(_numbered(new_keys[right]))
        origins[right[found >= 0]] = left[found[found >= 0]]
        free[left[found[found >= 0]]] = False

    whole_old, whole_new = old.sum(axis=0), new.sum(axis=0)
    pair(whole_old, whole_new)
    unchanged = 0 if is_recoded else int((origins >= 0).sum())
    for index in range(len(old) if len(old) >= _FEWEST_COLUMNS_TO_FORGIVE_ONE else 0):
        if free.any() and (origins < 0).any():
            pair(whole_old - old[index], whole_new - new[index])
    if free.sum() * (origins < 0).sum() * len(old) <= _MOST_COMPARISONS:
        # How surprising it is for two rows to agree in each column, and how much surprise chance explains.
        shares = (pd.Series(cells).value_counts(normalize=True).to_numpy() for cells in old)
        surprise = -np.log([share @ share for share in shares])
        needed = np.log(_ODDS_AGAINST_CHANCE * max(free.sum() * (origins < 0).sum(), 1))
        for row in np.flatnonzero(free):
            if len(waiting := np.flatnonzero(origins < 0)):
                alike = surprise @ (new[:, waiting] == old[:, [row]])
                origins[waiting[alike.argmax()]] = (
                    row if alike.max() >= max(needed, surprise.sum() / 2) else -1
                )
    return origins, int((origins >= 0).sum()) - unchanged


def repeated_rows(old: pd.DataFrame, new: pd.DataFrame) -> int:
    """How many new rows equal an old one in all of their columns; 0 if chance explains that many."""
    salts = 2 * np.arange(new.shape[1], dtype=np.uint64)[:, None] + np.uint64(1)
    before, after = (pd.Series((cell_hashes(f) * salts).sum(axis=0)) for f in (old[new.columns], new))
    found = int(after.isin(before).sum())
    # A stranger has a twin among the old rows about as often as they have one among each other.
    by_chance = len(new) * (before.duplicated(keep=False).sum() + 1) / len(old)
    return found if found > 2 * by_chance + _FEWEST_TWINS else 0


def _numbered(keys: np.ndarray) -> pd.Index:
    """Rows that are alike are told apart by their order."""
    return pd.Index(keys + pd.Series(keys).groupby(keys).cumcount().to_numpy(dtype=np.uint64))
