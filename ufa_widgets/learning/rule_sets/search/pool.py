"""The rules that a search has met, kept as arrays so that all are scored against a model at once."""

from __future__ import annotations

from collections.abc import Container, Iterable
from itertools import islice

import numpy as np

from ufa_widgets.learning.rule_sets.problem.candidates import Candidate, Ids, Selection

from .beam import RowPrices
from .scanner import Scanner, padded

# Older rules are forgotten once the pool has this many rules and this many words.
_MOST_RULES, _MOST_WORDS = 400, 100_000


class Pool:
    """Masses are estimates, on the scanner's rows. Rules that keep an expert's line are never forgotten."""

    def __init__(self, scanner: Scanner) -> None:
        self.scanner, self.problem = scanner, scanner.problem
        self.keepers: list[dict[Ids, Candidate]] = [{} for _ in self.problem.terms]
        self._most = max(_MOST_RULES, _MOST_WORDS // (len(scanner.described.everyone) + 1))
        self._clear()

    def _clear(self) -> None:
        self.rules: list[Ids] = []
        self.place: dict[Ids, int] = {}
        self.lengths = self._hits = self._penalties = np.zeros(0)
        self._caught, self._hit = self.scanner.described.words[:0], self.scanner.others.words[:0]
        self._keeps: list[int] = []  # a rule's place and a term that it keeps, in turns
        self._keeps_array: np.ndarray = np.zeros((2, 0), dtype=int)

    def add(self, rules: Iterable[Ids]) -> None:
        for ids in rules:
            if ids not in self.place:
                self.place[ids] = len(self.rules)
                self.rules.append(ids)

    def add_keepers(self, candidates: Iterable[Candidate]) -> None:
        for candidate in candidates:
            for term in candidate.keeps:
                if candidate.standalone and candidate.ids not in self.keepers[term]:
                    self.add([candidate.ids])
                    self.keepers[term][candidate.ids] = candidate
                    self._keeps += (self.place[candidate.ids], term)

    def forget_old_rules(self) -> None:
        keepers = [candidate for found in self.keepers for candidate in found.values()]
        if len(self.rules) > self._most + len(keepers):
            recent = self.rules[-self._most // 2 :]
            self._clear()
            self.keepers = [{} for _ in self.keepers]
            self.add_keepers(keepers)
            self.add(recent)

    def effects(self, selection: Selection) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """What adding each rule would change: the mass caught, the hits, and the penalties."""
        self._measure_new_rules()
        scanner, problem = self.scanner, self.problem
        uncovered, charged = open_rows(scanner, selection)
        caught = _counts(self._caught & uncovered) * scanner.described.scale
        hits = _counts(self._hit & charged) if problem.criterion.counts_rows_once else self._hits
        penalties = self._penalties
        if self._keeps:
            if len(self._keeps) != self._keeps_array.size:
                self._keeps_array = np.array(self._keeps).reshape(-1, 2).T
            places, terms = self._keeps_array
            rewards = np.where(problem.kept(selection), 0, [term.reward for term in problem.terms])
            penalties = penalties - np.bincount(places, rewards[terms], len(self.rules))
        return caught, hits * scanner.others.scale, penalties

    def cheapest(self, prices: RowPrices, hit_cost: float, count: int, known: Container[Ids]) -> list[Ids]:
        """The rules outside `known` with the lowest reduced costs, as far as rounded duals tell."""
        self._measure_new_rules()
        costs = self._hits * (hit_cost * self.scanner.others.scale) + self._penalties
        costs += prices.condition * self.lengths
        for plane, worth in zip(prices.planes, prices.worth, strict=True):
            costs -= worth * _counts(self._caught[:, : len(plane)] & plane)
        ranked = map(self.rules.__getitem__, np.argsort(costs, kind="stable").tolist())
        return list(islice((ids for ids in ranked if ids not in known), count))

    def _measure_new_rules(self) -> None:
        if not (new := self.rules[len(self.lengths) :]):
            return
        scanner, rules = self.scanner, padded(new)
        hit = scanner.others.covered(rules)
        self.lengths = np.concatenate([self.lengths, list(map(len, new))])
        self._caught = np.concatenate([self._caught, scanner.described.covered(rules)])
        if self.problem.criterion.counts_rows_once:
            self._hit = np.concatenate([self._hit, hit])
        self._hits = np.concatenate([self._hits, _counts(hit)])
        penalties = np.zeros(len(new)) if scanner.penalties.are_zero else list(map(self.problem.penalty, new))
        self._penalties = np.concatenate([self._penalties, penalties])


def open_rows(scanner: Scanner, selection: Selection) -> tuple[np.ndarray, np.ndarray]:
    """The described rows that one more rule would gain, and the other rows that it would pay for."""
    described, others = scanner.described, scanner.others
    if not selection:
        return described.everyone, others.everyone
    rules = padded([candidate.ids for candidate in selection])
    uncovered = described.everyone & ~np.bitwise_or.reduce(described.covered(rules))
    if not scanner.problem.criterion.counts_rows_once:
        return uncovered, others.everyone
    return uncovered, others.everyone & ~np.bitwise_or.reduce(others.covered(rules))


def _counts(sets: np.ndarray) -> np.ndarray:
    return np.einsum("ij->i", np.bitwise_count(sets), dtype=np.int32, casting="safe")
