"""Whether two tables have more rows alike than two samples of different people would.

Strangers are as alike across two tables as within each, so every test here compares the two. None assumes
that columns are independent. A row is given as a key: a hash of the cells that are compared.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

_FEWEST_PATTERNS = 3
_SHORTEST_STRETCH, _LONGEST_STRETCH = 8, 256
_RARELY = 0.1


def chance_of(successes: int, failures: int, share: float) -> float:
    """Of at least so many successes, where each trial succeeds with probability `share`."""
    from scipy.special import betainc

    return float(betainc(successes, failures + 1, share)) if successes else 1.0


@dataclass(frozen=True)
class Patterns:
    """How often each distinct key occurs in the old table and in the new."""

    old: np.ndarray
    new: np.ndarray

    @classmethod
    def of(cls, old_keys: np.ndarray, new_keys: np.ndarray) -> Patterns:
        codes, distinct = pd.factorize(np.concatenate([old_keys, new_keys]))
        return cls(*(np.bincount(part, minlength=len(distinct)) for part in np.split(codes, [len(old_keys)])))

    @property
    def are_shared(self) -> bool:
        return bool(np.minimum(self.old, self.new).any())

    @property
    def have_twins(self) -> bool:
        """Within one table."""
        return bool(max(self.old.max(), self.new.max()) > 1)

    @property
    def are_identical(self) -> bool:
        return len(self.old) >= _FEWEST_PATTERNS and np.array_equal(self.old, self.new)

    def chance(self) -> float:
        """That strangers would have this much in common."""
        share = self.old.sum() / (self.old.sum() + self.new.sum())
        # Pairs are the stronger sign where rows are shared, so they can be held to more.
        return min(10 * self._chance_of_pairs(share), self._chance_of_counts(share))

    def _chance_of_pairs(self, share: float) -> float:
        """A pattern that occurs twice is, among strangers, often twice in the same table."""
        in_old = self.old[self.old + self.new == 2]
        return chance_of(int((in_old == 1).sum()), int((in_old != 1).sum()), 2 * share * (1 - share))

    def _chance_of_counts(self, share: float) -> float:
        """Shared rows make the counts of common patterns agree too well: the lower tail of chi-squared."""
        from scipy.special import gammainc

        is_common = self.old + self.new > 2
        old, both = self.old[is_common], (self.old + self.new)[is_common]
        if len(both) < _FEWEST_PATTERNS:
            return 1.0
        spread, rounding = share * (1 - share), 1 / 12
        statistic = (((old - both * share) ** 2 + rounding) / (both * spread)).sum()
        variance = np.maximum(2, 2 + (1 / spread - 6) / both).mean()
        return float(gammainc((len(both) - 1) / variance, statistic / variance))


def shared_stretches(old_keys: np.ndarray, new_keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where, in each table, a stretch of rows begins that is too long to recur in that order by chance."""
    (old_starts, old), (new_starts, new) = _runs(old_keys), _runs(new_keys)
    length, is_long_enough = 1, False
    while not is_long_enough:
        if length > _LONGEST_STRETCH or min(len(old), len(new)) <= length:
            return old_starts[:0], new_starts[:0]
        # Twice the length at which stretches rarely recur within a table is safe between tables.
        is_long_enough = length >= _SHORTEST_STRETCH and pd.Index(old).duplicated(False).mean() < _RARELY
        old, new = (pd.util.hash_array(keys[:-length]) + keys[length:] for keys in (old, new))
        length *= 2
    in_old, in_new = (np.flatnonzero(~pd.Index(keys).duplicated(False)) for keys in (old, new))
    found = pd.Index(old[in_old]).get_indexer(pd.Index(new[in_new]))
    return old_starts[in_old[found[found >= 0]]], new_starts[in_new[found >= 0]]


def _runs(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Equal neighbours become one key with their number, since sorting gives strangers the same order."""
    starts = np.flatnonzero(np.r_[True, keys[1:] != keys[:-1]])
    return starts, pd.util.hash_array(keys[starts] + np.diff(starts, append=len(keys)).astype(np.uint64))
