"""Beam search for rules that cover much weight at little cost: the pricing problem, solved heuristically."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..bitsets import ints_to_words, to_words
from ..problem import Ids
from .scanner import Scanner

_WEIGHT_BITS = 3


class RowWeights(NamedTuple):
    """What covering each described row is worth, as bit planes and the worth of a bit in each."""

    planes: np.ndarray
    worth: np.ndarray

    @classmethod
    def of_uncovered(cls, scanner: Scanner, uncovered: int) -> RowWeights:
        bits = scanner.described
        return cls(ints_to_words([uncovered], bits.rows), np.array([scanner.problem.miss_cost * bits.scale]))

    @classmethod
    def of_duals(cls, duals: np.ndarray) -> RowWeights:
        """Rounded to a few bits. That only steers the search: reduced costs are made exact afterwards."""
        step = max(duals.max(initial=0), 1e-9) / (2**_WEIGHT_BITS - 1)
        levels = np.rint(duals / step).astype(np.uint8)
        powers = 1 << np.arange(_WEIGHT_BITS, dtype=np.uint8)
        return cls(to_words(levels & powers[:, None] > 0), step * powers)

    def of_extensions(self, scanner: Scanner, rules: np.ndarray) -> np.ndarray:
        covered = scanner.described.covered(rules)
        counts = scanner.described.recalled(np.concatenate(covered & self.planes[:, None]))
        return (counts.reshape(len(self.worth), len(rules), -1) * self.worth[:, None, None]).sum(axis=0)

    @property
    def total(self) -> float:
        return float((np.bitwise_count(self.planes).sum(axis=1) * self.worth).sum())


def beam_search(
    scanner: Scanner,
    weights: RowWeights,
    *,
    depth: int,
    width: int,
    roots: Sequence[Ids] = ((),),
    price: float = 0.0,
    generator: np.random.Generator | None = None,
) -> list[Ids]:
    """The best rules of each length, made by adding up to `depth` conditions to `roots`.

    `price` is the budget's dual: what each condition must earn. With `generator`, the first step
    ignores some variables, which leads elsewhere.
    """
    problem = scanner.problem
    if not problem.learnable:
        return []
    # A broad condition that later ones will sharpen looks poor by its gain,
    # so half the beam discounts false hits.
    discount = min(0.6, weights.total / max(problem.false_hit_cost * len(problem.other_rows), 1e-9))
    beam = list(roots)
    found: list[Ids] = []
    for step in range(depth):
        rules = scanner.padded(beam)
        worth = weights.of_extensions(scanner, rules)
        hits, extras = scanner.extension_costs(rules)
        if generator is not None and step == 0:
            extras += np.where(generator.random(len(scanner.family_edges)) < 0.5, np.inf, 0)[scanner.family]
        promise = np.where(worth > price * (step + 1), worth - extras, -np.inf)
        best = _best_extensions(scanner, beam, promise - hits, width // 2, {})
        found += best
        if step + 1 < depth:
            beam = list(_best_extensions(scanner, beam, promise - discount * hits, width, best))
            if not beam:
                break
    return found


def _best_extensions(
    scanner: Scanner, beam: list[Ids], scores: np.ndarray, count: int, taken: dict[Ids, None]
) -> dict[Ids, None]:
    """`taken`, filled up to `count`. A rule gets one condition from a family: neighbours are too alike."""
    chosen = dict(taken)
    by_family = np.maximum.reduceat(scores, scanner.family_edges[:-1], axis=1)
    families = by_family.shape[1]
    flat = by_family.ravel()
    for place in _largest(flat, 4 * count):
        if len(chosen) >= count:
            break
        parent, family = divmod(place, families)
        members = scanner.members[family]
        added = members.start + int(scores[parent, members].argmax())
        kept = beam[parent]
        if kept and scanner.problem.conditions[added].is_bound:
            # A tighter bound replaces the looser one.
            kept = tuple([index for index in kept if not members.start <= index < members.stop])
        chosen[tuple(sorted((*kept, added)))] = None
    return chosen


def _largest(scores: np.ndarray, count: int) -> list[int]:
    """The places of the largest finite scores, the earlier first on a tie."""
    floor = np.partition(scores, -count)[-count] if len(scores) > count else -np.inf
    places = (scores >= floor if floor > -np.inf else scores > floor).nonzero()[0]
    return places[(-scores[places]).argsort(kind="stable")[:count]].tolist()
