"""Beam search for rules of low reduced cost: the pricing problem, solved heuristically."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ufa_widgets.learning.conditions.bitsets import to_words
from ufa_widgets.learning.rule_sets.master.master_lp import Duals
from ufa_widgets.learning.rule_sets.problem.candidates import Ids

from .scanner import ClassBits, Scanner, padded

_WEIGHT_BITS = 3


class RowPrices(NamedTuple):
    """What a rule earns for each described row, and pays for each other row and for each condition."""

    planes: np.ndarray  # sets of described rows
    worth: list[float]  # of a row in each set
    charged: np.ndarray  # the other rows that are paid for
    hit: float
    condition: float = 0.0

    @classmethod
    def of_duals(cls, scanner: Scanner, duals: Duals) -> RowPrices:
        """Rounded to a few bits. That only steers the search: reduced costs are made exact afterwards."""
        step = max(duals.rows.max(initial=0), 1e-9) / (2**_WEIGHT_BITS - 1)
        powers = 1 << np.arange(_WEIGHT_BITS, dtype=np.uint8)
        planes = to_words(np.rint(duals.rows / step).astype(np.uint8) & powers[:, None] > 0)
        hit = duals.hit_cost * scanner.others.scale
        return cls(planes, (step * powers).tolist(), scanner.others.everyone, hit, duals.budget)


def beam_search(
    scanner: Scanner,
    prices: RowPrices,
    *,
    depth: int,
    width: int,
    roots: Sequence[Ids] = ((),),
    not_first: np.ndarray | None = None,
) -> list[Ids]:
    """Good rules of each length, made by adding up to `depth` conditions to `roots`.

    The first step passes over the conditions in `not_first`, which leads elsewhere.
    """
    problem, described, others = scanner.problem, scanner.described, scanner.others
    if not problem.learnable:
        return []
    problem.checkpoint()
    # A broad condition that later ones will sharpen looks poor by its gain, so half the beam discounts hits.
    to_earn = float(np.bitwise_count(prices.planes).sum(axis=1) @ prices.worth)
    discount = min(0.6, to_earn / max(prices.hit * int(np.bitwise_count(prices.charged).sum()), 1e-9))
    beam = list(roots)
    found: list[Ids] = []
    for step in range(depth):
        rules = padded(beam)
        earned = _earnings(described, prices, rules)
        hits = others.extended(others.covered(rules) & prices.charged)
        useless = earned <= prices.condition * (step + 1)
        if beam[0]:
            useless |= hits == hits[:, -1:]
        useless[:, -1] = True
        if step == 0 and not_first is not None:
            useless[:, :-1] |= not_first
        if not scanner.penalties.are_zero:
            earned -= scanner.penalties.of_extensions(beam)
        np.putmask(earned, useless, -np.inf)
        paid = hits * np.float32(prices.hit)
        best = _best_extensions(scanner, beam, earned - paid, width // 2, {})
        if step + 1 == depth:
            return found + list(best)
        if not (beam := list(_best_extensions(scanner, beam, earned - discount * paid, width, best))):
            break
        found += beam
    return found


def _earnings(described: ClassBits, prices: RowPrices, rules: np.ndarray) -> np.ndarray:
    planes = np.concatenate(described.covered(rules) & prices.planes[:, None])
    counts = described.extended(planes).reshape(len(prices.worth), len(rules), -1)
    earned = counts[0] * np.float32(prices.worth[0])
    for plane in range(1, len(counts)):
        earned += counts[plane] * np.float32(prices.worth[plane])
    return earned


def _best_extensions(
    scanner: Scanner, beam: list[Ids], scores: np.ndarray, count: int, taken: dict[Ids, None]
) -> dict[Ids, None]:
    """`taken`, filled up to `count`. A rule gets one condition from a family: neighbours are too alike."""
    chosen, width = dict(taken), scores.shape[1]
    flat = scores.ravel()
    for _ in range(4 * count):
        place = int(flat.argmax())
        if len(chosen) >= count or flat[place] == -np.inf:
            break
        parent, added = divmod(place, width)
        scores[parent, scanner.members[scanner.family_of[added]]] = -np.inf
        chosen[scanner.with_added(beam[parent], added)] = None
    return chosen
