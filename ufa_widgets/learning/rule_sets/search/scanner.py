"""Scoring every one-condition extension of some rules at once."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby, pairwise
from weakref import WeakKeyDictionary

import numpy as np

from ufa_widgets.learning.conditions.bitsets import WORD, count_pairs, to_words
from ufa_widgets.learning.conditions.masses import Masses
from ufa_widgets.learning.rule_sets.problem.candidates import Ids
from ufa_widgets.learning.rule_sets.problem.problem import Problem
from ufa_widgets.rules.conditions import Condition
from ufa_widgets.rules.evaluator import many_condition_rows
from ufa_widgets.tables.rows.table import Table

from .penalties import Penalties

# On shorter bit sets, counting a condition is cheaper than deriving it from its opposite.
_WORDS_WORTH_DERIVING = 8
_CELLS_AT_ONCE = 500_000
_MOST_BYTES_KEPT = 2_000_000

_last_words: WeakKeyDictionary[Masses, tuple[object, dict[Condition, int], list[np.ndarray]]] = (
    WeakKeyDictionary()
)


class ClassBits:
    """Every condition's bit set, on a sample of one class. `scale` turns its counts into the class's mass.

    The condition numbered -1 holds on every row. It pads rules to one length, and stands for adding nothing.
    """

    def __init__(self, words: np.ndarray, rows: int, mass: float, opposites: np.ndarray) -> None:
        """`opposites` has, for each learnable condition, another from which it can be derived, or -1."""
        self.everyone = to_words(np.ones(rows, dtype=bool))
        self.words = np.vstack([words, self.everyone])
        self.rows = rows
        self.scale = mass / max(rows, 1)
        self.masses = np.full(rows, self.scale)
        counted = np.vstack([words[: len(opposites)], self.everyone])
        derived = np.flatnonzero(opposites >= 0)
        self._whole: np.ndarray | None = None
        if words.shape[1] >= _WORDS_WORTH_DERIVING and 3 * len(derived) > len(counted):
            # `x < 5` holds on the measured rows that `x >= 5` leaves, which halves the counting.
            whole, part = counted.copy(), np.zeros_like(counted)
            part[derived] = counted[opposites[derived]]
            whole[derived] |= part[derived]
            lines = np.vstack([whole, part])
            places: dict[bytes, int] = {}
            numbers = [places.setdefault(line.tobytes(), len(places)) for line in lines]
            self._whole, self._part = np.array(numbers).reshape(2, -1)
            counted = np.frombuffer(b"".join(places), dtype=np.uint64).reshape(len(places), -1)
        self._by_word = np.ascontiguousarray(counted.T)

    def covered(self, rules: np.ndarray) -> np.ndarray:
        return np.bitwise_and.reduce(self.words.take(rules, axis=0), axis=1)

    def extended(self, sets: np.ndarray) -> np.ndarray:
        """For each set of rows, how many meet each learnable condition, and lastly how many it has."""
        counts = count_pairs(sets, self._by_word)
        if self._whole is None:
            return counts
        return counts.take(self._whole, axis=1) - counts.take(self._part, axis=1)


class Scanner:
    """The problem's conditions on at most `most_rows` rows of each class, a multiple of 64.

    With None it has each row once, and only its `masses` know their weights.
    """

    def __init__(self, problem: Problem, most_rows: int | None, larger: Scanner | None = None) -> None:
        self.problem = problem
        learnable = problem.conditions[: problem.learnable]
        self.opposites: np.ndarray = larger.opposites if larger else _opposites(problem)
        both = (problem.described, problem.others)
        if larger is None:
            samples = [rows.places if most_rows is None else rows.sample(most_rows) for rows in both]
            counts, words = list(map(len, samples)), _words(problem, *samples)
        else:
            sources = (larger.described, larger.others)
            counts = [min(bits.rows, most_rows or bits.rows) for bits in sources]
            words = [bits.words[:-1, : -(-n // WORD)] for bits, n in zip(sources, counts, strict=True)]
        classes = []
        for rows, own, count in zip(both, words, counts, strict=True):
            classes.append(ClassBits(own, count, rows.total, self.opposites))
            if most_rows is None and rows.weights is not None:
                classes[-1].masses = rows.weights
        self.described: ClassBits = classes[0]
        self.others: ClassBits = classes[1]
        self.penalties: Penalties = larger.penalties if larger else Penalties(problem)

        # A family is one variable's bounds in one direction, or its equalities, or its inequalities.
        lengths = [len(list(run)) for _, run in groupby(learnable, lambda c: (c.variable, c.kind))]
        self.family_edges = np.cumsum([0, *lengths])
        self.members = [slice(*ends) for ends in pairwise(self.family_edges.tolist())]
        self.family = np.repeat(np.arange(len(lengths)), lengths)
        self.family_of: list[int] = self.family.tolist() + [-1] * (len(problem.conditions) - len(learnable))

    @property
    def is_exact(self) -> bool:
        """Whether its counts are the masses themselves."""
        problem = self.problem
        sizes = (self.described.rows, self.others.rows)
        return problem.described.weights is None and sizes == (len(problem.described), len(problem.others))

    def on_fewer(self, most_rows: int) -> Scanner:
        is_small = max(self.described.rows, self.others.rows) <= most_rows
        return self if is_small else Scanner(self.problem, most_rows, self)

    def with_added(self, rule: Ids, added: int) -> Ids:
        """A tighter bound replaces the looser one."""
        family = self.family_of
        if self.problem.conditions[added].op == "not in":
            return tuple(sorted({*rule, added}))
        return tuple(sorted([added, *[index for index in rule if family[index] != family[added]]]))


def padded(rules: Sequence[Ids]) -> np.ndarray:
    width = max(1, *map(len, rules))
    return np.array([ids + (-1,) * (width - len(ids)) for ids in rules])


def _opposites(problem: Problem) -> np.ndarray:
    opposite = {"<": ">=", "<=": ">", "not in": "in"}
    # A condition is a tuple, so a plain one finds it.
    found = [
        problem.id_of.get((name, opposite.get(op), value, other), -1)  # type: ignore[call-overload]
        for name, op, value, other in problem.conditions[: problem.learnable]
    ]
    return np.array([index if index < problem.learnable else -1 for index in found], dtype=int)


def _words(problem: Problem, described: np.ndarray, others: np.ndarray) -> list[np.ndarray]:
    """Each class's words. The last ones are kept, so moving a slider packs only its own conditions."""
    masses, rows = problem.formulation.masses, (described.tobytes(), others.tobytes())
    known_rows, place, known = _last_words.get(masses, (None, {}, []))
    if known_rows != rows:
        words = _packed(problem.table, problem.conditions, described, others)
    else:
        new = [condition for condition in problem.conditions if condition not in place]
        place = place | {condition: index for index, condition in enumerate(new, len(place))}
        lines = [place[condition] for condition in problem.conditions]
        added = _packed(problem.table, new, described, others)
        words = [np.vstack(parts)[lines] for parts in zip(known, added, strict=True)]
    if sum(own.nbytes for own in words) <= _MOST_BYTES_KEPT:
        _last_words[masses] = rows, problem.id_of, words
    return words


def _packed(
    table: Table, conditions: Sequence[Condition], described: np.ndarray, others: np.ndarray
) -> list[np.ndarray]:
    """In batches, as the rows of all the conditions may be too many to hold."""
    rows = np.concatenate([described, others])
    packed: list[list[np.ndarray]] = []
    waiting, cells = [np.zeros((0, len(rows)), dtype=bool)], 0

    def pack() -> None:
        packed.append(list(map(to_words, np.hsplit(np.vstack(waiting), [len(described)]))))
        del waiting[1:]

    for block in many_condition_rows(table, conditions, rows):
        waiting.append(block)
        if (cells := cells + block.size) > _CELLS_AT_ONCE:
            pack()
            cells = 0
    pack()
    return [np.vstack(parts) for parts in zip(*packed, strict=True)]
