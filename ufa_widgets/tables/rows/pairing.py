"""Pairing the rows of two tables, from the surest evidence to the weakest."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from .chance import Patterns, chance_of, shared_stretches

# How rarely strangers may pass for the same rows; and how rarely when their identifiers say that they differ.
_BY_CHANCE, _AGAINST_IDENTIFIERS = 1e-3, 1e-6
_FEWEST_COLUMNS_TO_FORGIVE_ONE = 3
# Two rows that differ in more than one cell are compared pair by pair, up to this many cells in all.
_MOST_COMPARISONS = 300_000_000
_ROWS_TO_JUDGE_BY = 20_000
_FEW = 0.25
_FEWEST_IN_A_BLOCK = 20


class Identifier(NamedTuple):
    """A column's hashes in each table; 0 is a gap. A counter's values are often given to other people."""

    old: np.ndarray
    new: np.ndarray
    is_counter: bool


class Pairing:
    """`old` and `new` hold a hash for each column and row, without the identifiers.

    `origins` has each new row's place among the old, or -1. Each step looks only at the rows still unpaired.
    """

    def __init__(self, old: np.ndarray, new: np.ndarray, identifiers: Sequence[Identifier]) -> None:
        # Each column has a random factor, or rows with the same values in other columns would share a key.
        salts = pd.util.hash_array(np.arange(1, len(old) + 1))[:, None] | np.uint64(1)
        self._old, self._new = old * salts, new * salts
        self.origins, self._is_free = np.full(new.shape[1], -1), np.ones(old.shape[1], dtype=bool)
        self._columns = np.ones(len(old), dtype=bool)  # those that are compared
        self._trusted = [one for one in identifiers if self._names_the_same_rows(one)]
        are_others = any(_overlap(one.old, one.new) < _FEW for one in identifiers)
        self._level = _AGAINST_IDENTIFIERS if self._trusted or are_others else _BY_CHANCE

    def pair_equal_rows(self) -> None:
        old, new = self._keys(self._columns)
        for one in self._trusted:
            self._take(*self._equal(old + pd.util.hash_array(one.old), new + pd.util.hash_array(one.new)))
        self._pair_beyond_chance(old, new, self._columns, self._level)
        if not self._pairs_left:
            return
        found = (self.origins >= 0).any()
        # A column that was recoded throughout says nothing about which row is which.
        steady = np.array([_overlap(*cells) > _FEW for cells in zip(self._old, self._new, strict=True)])
        if steady.any() and not steady.all():
            is_recoded = self._pair_beyond_chance(*self._keys(steady), steady, self._level / 10)
            self._columns = steady if is_recoded or not found else self._columns

    def pair_edited_rows(self) -> None:
        for one in self._trusted:
            self._pair_by(one)
        compared = np.flatnonzero(self._columns)
        old, new = self._keys(self._columns)
        for index in compared if len(compared) >= _FEWEST_COLUMNS_TO_FORGIVE_ONE else ():
            others = self._columns & (np.arange(len(self._old)) != index)
            keys = old - self._old[index], new - self._new[index]
            self._pair_beyond_chance(*keys, others, self._level / 10 / len(compared))
        self._pair_nearest()
        if self._are_few_left and not (self._trusted or self._are_blocks_left):
            # Chance could explain these, but a corrected test row that passed for new might be learned from.
            for index in compared if len(compared) >= _FEWEST_COLUMNS_TO_FORGIVE_ONE else ():
                self._take(*self._equal(old - self._old[index], new - self._new[index]))

    @property
    def _unpaired(self) -> tuple[np.ndarray, np.ndarray]:
        return np.flatnonzero(self._is_free), np.flatnonzero(self.origins < 0)

    @property
    def _pairs_left(self) -> int:
        return int(self._is_free.sum()) * int((self.origins < 0).sum())

    @property
    def _are_few_left(self) -> bool:
        return 0 < min(map(len, self._unpaired)) <= _FEW * (self.origins >= 0).sum()

    @property
    def _are_blocks_left(self) -> bool:
        """Old rows that went together may be gone. Scattered ones have more likely been moved or edited."""
        return 0 < _FEWEST_IN_A_BLOCK * np.diff(self._is_free).sum() < self._is_free.sum()

    @cached_property
    def _surprise(self) -> np.ndarray:
        """For each column, minus the logarithm of the chance that two rows agree in it."""
        shares = (pd.Series(_some(cells)).value_counts(normalize=True).to_numpy() for cells in self._old)
        return -np.log([share @ share for share in shares])

    @property
    def _surprise_needed(self) -> float:
        """For one pair to prove itself. Columns that go together overstate it, so a first needs double."""
        return (1 if (self.origins >= 0).any() else 2) * np.log(100 * max(self._pairs_left, 1))

    def _keys(self, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._old.sum(axis=0, where=columns[:, None]), self._new.sum(axis=0, where=columns[:, None])

    def _equal(self, old_keys: np.ndarray, new_keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        left, right = self._unpaired
        found = _numbered(old_keys[left]).get_indexer(_numbered(new_keys[right]))
        return left[found[found >= 0]], right[found >= 0]

    def _take(self, left: np.ndarray, right: np.ndarray) -> None:
        is_open = self._is_free[left] & (self.origins[right] < 0) & ~pd.Index(left).duplicated()
        self.origins[right[is_open]], self._is_free[left[is_open]] = left[is_open], False

    def _agreement(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        return (self._surprise * self._columns) @ (self._old[:, left] == self._new[:, right])

    def _pair_beyond_chance(
        self, old_keys: np.ndarray, new_keys: np.ndarray, columns: np.ndarray, level: float
    ) -> bool:
        """Pair the rows with equal keys, unless strangers would have as many. Returns whether it did."""
        left, right = self._unpaired
        if not (patterns := Patterns.of(old_keys[left], new_keys[right])).are_shared:
            return False
        if not patterns.have_twins:
            is_proved = self._surprise[columns].sum() >= self._surprise_needed
        elif (is_proved := self._pair_in_order(old_keys, new_keys)) and self._are_blocks_left:
            left, right = self._unpaired
            if not len(right) or Patterns.of(old_keys[left], new_keys[right]).chance() >= level:
                return True
        is_copy = columns.all() and level == _BY_CHANCE and patterns.are_identical
        if not (is_proved or is_copy or patterns.chance() < level):
            return False
        self._take(*self._equal(old_keys, new_keys))
        return True

    def _pair_in_order(self, old_keys: np.ndarray, new_keys: np.ndarray) -> bool:
        """Twins are told apart by their neighbours. Returns whether any stretch of rows has recurred."""
        left, right = self._unpaired
        in_old, in_new = shared_stretches(old_keys[left], new_keys[right])
        if not len(in_old):
            return False
        shifts = pd.Series(in_old - in_new, in_new).reindex(range(len(right)))
        before, after = shifts.ffill().bfill().to_numpy(int), shifts.bfill().ffill().to_numpy(int)
        for shift in (before, after):
            places = np.arange(len(right)) + shift
            inside = (places >= 0) & (places < len(left))
            olds, news = left[places[inside]], right[inside]
            differences = sum(old[olds] != new[news] for old, new in zip(self._old, self._new, strict=True))
            is_same = (old_keys[olds] == new_keys[news]) | ((before == after)[inside] & (differences <= 1))
            self._take(olds[is_same], news[is_same])
        return True

    def _with_same(self, one: Identifier) -> tuple[np.ndarray, np.ndarray]:
        left, right = self._equal(one.old, one.new)
        return left[one.old[left] != 0], right[one.old[left] != 0]

    def _names_the_same_rows(self, one: Identifier) -> bool:
        """Rows with one identifier must be more alike than neighbours are, which allows for sorted tables."""
        left, right = map(_some, self._with_same(one))
        if len(left) and not one.is_counter and np.array_equal(self._old[:, left], self._new[:, right]):
            return True
        lead = self._agreement(left, right) - self._agreement(left, np.roll(right, 1))
        return chance_of(int((lead > 1e-9).sum()), int((lead < -1e-9).sum()), 0.5) < _BY_CHANCE / 10

    def _pair_by(self, one: Identifier) -> None:
        left, right = self._with_same(one)
        if not one.is_counter and pd.Index(one.old[one.old != 0]).is_unique:
            self._take(left, right)
        elif self._are_few_left or self._names_the_same_rows(one):
            is_alike = self._agreement(left, right) >= self._surprise[self._columns].sum() / 2
            is_alike |= (self._old[:, left] != self._new[:, right])[self._columns].sum(axis=0) <= 1
            self._take(left[is_alike], right[is_alike])

    def _pair_nearest(self) -> None:
        """Rows that agree in enough rare cells, unless rows of one table agree as well."""
        if not 0 < self._pairs_left * self._columns.sum() <= _MOST_COMPARISONS:
            return
        (left, right), surprise = self._unpaired, self._surprise[self._columns]
        old, new = self._old[self._columns][:, left], self._new[self._columns][:, right]
        needed = max(np.log(100 * self._pairs_left), surprise.sum() / 2)
        pairs, rivals = [], 0
        for row in range(len(left)) if surprise.sum() >= needed else ():
            across = surprise @ (new == old[:, [row]])
            if (best := across.max()) >= needed:
                within = surprise @ (old == old[:, [row]])
                within[row] = 0
                if within.max() < best - 1e-9:
                    pairs.append((left[row], right[across.argmax()]))
                else:
                    rivals += 1
        is_plain = not rivals and (self.origins >= 0).any() and (not self._trusted or self._are_few_left)
        is_most = len(pairs) > min(len(left), len(right)) / 2 and len(pairs) > 10 * (rivals + 1)
        if pairs and (is_plain or is_most):
            self._take(*np.array(pairs)[~pd.Index([new for _, new in pairs]).duplicated()].T)


def _some(values: np.ndarray) -> np.ndarray:
    return values[:: len(values) // _ROWS_TO_JUDGE_BY + 1]


def _overlap(old: np.ndarray, new: np.ndarray) -> float:
    """The larger of the shares of one column's cells whose value the other has."""
    return max(pd.Index(_some(a)).isin(pd.unique(b)).mean() for a, b in ((old, new), (new, old)))


def _numbered(keys: np.ndarray) -> pd.Index:
    """Rows that are alike are told apart by their order."""
    if (index := pd.Index(keys)).is_unique:
        return index
    return pd.Index(keys + pd.Series(keys).groupby(keys, sort=False).cumcount().to_numpy(dtype=np.uint64))
