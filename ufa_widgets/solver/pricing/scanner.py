"""Scoring every one-condition extension of some rules at once."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import groupby, pairwise

import numpy as np

from ...rules.evaluator import many_condition_rows
from ...rules.similarity import condition_likeness
from ..bitsets import WORD, count_pairs, to_words
from ..problem import Ids, Problem

_REMEMBERED_BYTES = 8_000_000


class ClassBits:
    """Every condition's bit set, on a sample of one class. `scale` turns its counts into the class's."""

    def __init__(self, words: np.ndarray, rows: int, class_rows: int, learnable: int) -> None:
        # The last line has every row. It pads rules to one length.
        self.words = np.vstack([words, to_words(np.ones((1, rows), dtype=bool))])
        self.by_word = np.ascontiguousarray(words[:learnable].T)
        self.rows = rows
        self.scale = class_rows / max(rows, 1)
        self._counts: dict[bytes, np.ndarray] = {}
        self._most_counts = _REMEMBERED_BYTES // (4 * learnable + 8 * words.shape[1] + 200)

    def covered(self, rules: np.ndarray) -> np.ndarray:
        return np.bitwise_and.reduce(self.words[rules], axis=1)

    def extended(self, sets: np.ndarray) -> np.ndarray:
        """For each set of rows and each learnable condition, how many of the rows meet the condition."""
        return count_pairs(sets, self.by_word)

    def recalled(self, sets: np.ndarray) -> np.ndarray:
        """`extended`, for a search that keeps coming back to the same sets."""
        if len(self._counts) > self._most_counts:
            self._counts.clear()
        keys = [words.tobytes() for words in sets]
        if new := {key: place for place, key in enumerate(keys) if key not in self._counts}:
            self._counts.update(zip(new, self.extended(sets[list(new.values())]), strict=True))
        return np.array([self._counts[key] for key in keys])


class Scanner:
    """The problem's conditions on at most `most_rows` rows of each class, a multiple of 64."""

    def __init__(self, problem: Problem, most_rows: int, larger: Scanner | None = None) -> None:
        self.problem = problem
        classes = []
        for index, rows in enumerate((problem.described_rows, problem.other_rows)):
            sample = rows[:most_rows]
            if larger is None:
                blocks = many_condition_rows(problem.formulation.table, problem.conditions, sample)
                words = _pack(blocks, len(sample))
            else:
                words = (larger.described, larger.others)[index].words[:-1, : -(-len(sample) // WORD)]
            classes.append(ClassBits(words, len(sample), len(rows), problem.learnable))
        self.described: ClassBits = classes[0]
        self.others: ClassBits = classes[1]

        learnable = problem.conditions[: problem.learnable]
        # A family is one variable's bounds in one direction, or its equalities, or its inequalities.
        lengths = [len(list(run)) for _, run in groupby(learnable, lambda c: (c.variable, c.kind))]
        self.family_edges = np.cumsum([0, *lengths])
        self.members = [slice(*ends) for ends in pairwise(self.family_edges.tolist())]
        self.family = np.repeat(np.arange(len(lengths)), lengths)
        negated = np.array([condition.op == "not in" for condition in learnable], dtype=bool)
        # Far too small to outweigh a row, and so decides only ties.
        self.tie_break = 1e-6 * negated + 1e-6 * np.array(problem.text_rank[: len(learnable)]) / (
            len(problem.conditions) + 1
        )
        self._likeness = [
            np.array(
                [
                    [condition_likeness(a, b, problem.overlap) for b in problem.conditions] + [0]
                    for a in t.conditions
                ]
            )
            for t in problem.templates.values()
        ]

    @property
    def sees_all_rows(self) -> bool:
        return self.described.scale <= 1 and self.others.scale <= 1

    def padded(self, rules: Sequence[Ids]) -> np.ndarray:
        width = max(1, *map(len, rules))
        return np.array([ids + (-1,) * (width - len(ids)) for ids in rules])

    def extension_costs(self, rules: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For each rule and added condition: the cost of its false hits, and its other costs.

        An extension that removes no false hit has infinite other costs.
        """
        self.problem.checkpoint()
        covered = self.others.covered(rules)
        hits = self.others.recalled(covered)
        before = np.bitwise_count(covered).sum(axis=1, dtype=np.int32) + (rules[:, 0] < 0)
        extras = np.where(hits < before[:, None], self.tie_break, np.inf)
        if self._likeness:
            extras += self.problem.distance_cost * self._distances(rules)
        return hits * (self.problem.false_hit_cost * self.others.scale), extras

    def resembles_template(self) -> np.ndarray:
        """For each learnable condition, whether it can lower a rule's distance penalty."""
        alike = np.zeros(self.problem.learnable, dtype=bool)
        for likeness in self._likeness:
            alike |= likeness[:, : len(alike)].any(axis=0)
        return alike

    def _distances(self, rules: np.ndarray) -> np.ndarray:
        shares = [
            np.maximum(
                likeness[:, rules].max(axis=2)[:, :, None], likeness[:, None, : self.problem.learnable]
            ).mean(axis=0)
            for likeness in self._likeness
        ]
        return 1 - np.maximum.reduce(shares)


def _pack(blocks: Iterable[np.ndarray], rows: int) -> np.ndarray:
    """Packed in batches, since the unpacked rows of all the conditions may be too many to hold."""
    packed, waiting, cells = [], [np.zeros((0, rows), dtype=bool)], 0
    for block in blocks:
        waiting.append(block)
        cells += block.size
        if cells > 4_000_000:
            packed.append(to_words(np.vstack(waiting)))
            waiting, cells = waiting[:1], 0
    return np.vstack([*packed, to_words(np.vstack(waiting))])
