"""Improving a selection by small changes: one condition at a time, or one rule at a time."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from itertools import islice

import numpy as np

from .bitsets import ints_to_words
from .formulation import longest_completion
from .pricing.beam import RowWeights, beam_search
from .pricing.scanner import Scanner
from .problem import Candidate, Ids, Problem, Selection, size

# Rows of each class that the beam sees, and that edits to conditions see. Moves are judged on all rows.
_BEAM_ROWS, _EDIT_ROWS = 2048, 32768
_NO_GAIN = 1e-9


class LocalSearch:
    """Every rule met on the way joins `pool`, from which the integer program later chooses."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.fine = Scanner(problem, _EDIT_ROWS)
        is_small = max(self.fine.described.rows, self.fine.others.rows) <= _BEAM_ROWS
        self.coarse = self.fine if is_small else Scanner(problem, _BEAM_ROWS, self.fine)
        self.pool: dict[Ids, Candidate] = {}
        self.generator = np.random.default_rng(0)
        self.width = 8
        self._polished: dict[tuple[Ids, ...], Selection] = {}

    def forget_local_optima(self) -> None:
        self._polished.clear()

    def remember(self, rules: Iterable[Ids]) -> list[Candidate]:
        """Pool those of the rules that could be part of a good model."""
        problem = self.problem
        useful = [
            candidate
            for candidate in map(problem.candidate, rules)
            if candidate.standalone
            and (candidate.completes or problem.miss_cost * candidate.caught.bit_count() > candidate.cost)
        ]
        self.pool.update((candidate.ids, candidate) for candidate in useful)
        return useful

    def search_completions(
        self, weights: RowWeights, index: int, roots: list[Candidate], room: int
    ) -> list[Candidate]:
        """Longer completions of an open template, grown from the given ones."""
        template = self.problem.templates[index]
        depth = min(room, longest_completion(template, self.problem.max_conditions)) - len(template)
        if depth < 1 or not roots:
            return []
        return self.remember(
            beam_search(self.coarse, weights, depth=depth, width=self.width, roots=[c.ids for c in roots])
        )

    def fill(
        self,
        selection: Selection,
        *,
        length_exponent: float,
        search: bool = True,
        avoid: Collection[Candidate] = (),
    ) -> Selection:
        """Add rules greedily, by gain over length to the power `length_exponent`, while any helps."""
        problem = self.problem
        avoided = {candidate.ids for candidate in avoid}
        # A rule's gain and the room only shrink, so one that fails once is not looked at again.
        hopeful: list[Candidate] = []
        seen = 0
        while (room := problem.budget - size(selection)) > 0:
            uncovered = problem.everyone & ~_caught(selection)
            weights = RowWeights.of_uncovered(self.coarse, uncovered)
            if search and uncovered:
                depth = min(room, problem.max_conditions)
                generator = self.generator if avoid else None
                self.remember(
                    beam_search(self.coarse, weights, depth=depth, width=self.width, generator=generator)
                )
            best: Selection | None = None
            best_score = _NO_GAIN
            waiting = [*hopeful, *(c for c in islice(self.pool.values(), seen, None) if c.ids not in avoided)]
            hopeful, seen = [], len(self.pool)
            most_gain = problem.miss_cost * uncovered.bit_count()
            for candidate in waiting:
                if len(candidate.ids) <= room and candidate.cost < most_gain:
                    gain = problem.miss_cost * (candidate.caught & uncovered).bit_count() - candidate.cost
                    if gain > _NO_GAIN:
                        hopeful.append(candidate)
                        if (score := gain / len(candidate.ids) ** length_exponent) > best_score:
                            best, best_score = (candidate,), score
            value = problem.value(selection) if problem.terms else 0.0
            for way in self._ways_to_keep_dropped(selection, weights if search else None):
                new = [candidate for candidate in way if candidate not in selection]
                added = size(new)
                if 0 < added <= room and avoided.isdisjoint(candidate.ids for candidate in way):
                    gain = value - problem.value((*selection, *new))
                    if (score := gain / added**length_exponent) > best_score:
                        best, best_score = way, score
            if best is None:
                break
            selection = problem.legal((*selection, *best))
        return selection

    def polish(self, selection: Selection) -> Selection:
        """Swap, drop, add or move single conditions until nothing helps."""
        problem, visited = self.problem, []
        while (key := tuple(candidate.ids for candidate in selection)) not in self._polished:
            visited.append(key)
            before, rank = selection, problem.rank(selection)
            for old, new in self._edits(selection):
                if all(candidate in selection for candidate in old):
                    trial = problem.legal([c for c in selection if c not in old] + new)
                    is_near = size(trial) <= problem.budget and problem.value(trial) < rank[0] + 1e-6
                    if is_near and (trial_rank := problem.rank(trial)) < rank:
                        selection, rank = trial, trial_rank
            if selection is before:
                self._polished[key] = selection
        self._polished.update(dict.fromkeys(visited, self._polished[key]))
        self.remember(candidate.ids for candidate in self._polished[key])
        return self._polished[key]

    def perturb(self, selection: Selection) -> Selection:
        """Take out a rule or two, and use their room in another way."""
        count = min(len(selection), int(self.generator.choice([1, 2, 2, 3])))
        removed = [selection[index] for index in self.generator.permutation(len(selection))[:count]]
        rest = self.problem.legal(candidate for candidate in selection if candidate not in removed)
        length_exponent = float(self.generator.choice([0.0, 0.5, 1.0]))
        return self.descend(self.fill(rest, length_exponent=length_exponent, avoid=removed))

    def descend(self, selection: Selection) -> Selection:
        return self.polish(self.fill(self.polish(selection), length_exponent=0.5, search=False))

    def force(self, selection: Selection, way: Selection) -> Selection:
        """Put `way` in, giving up the least useful rules to make room."""
        problem = self.problem
        problem.checkpoint()
        selection = problem.legal((*selection, *way))
        while size(selection) > problem.budget and (spare := [c for c in selection if c not in way]):
            smaller = (problem.legal(c for c in selection if c is not gone) for gone in spare)
            selection = min(smaller, key=problem.value)
        return (
            self.descend(self.fill(selection, length_exponent=0.5))
            if size(selection) <= problem.budget
            else ()
        )

    def best_ways_to_keep(self, index: int, selection: Selection) -> list[Selection]:
        """The few ways to keep a line that fit `selection` best."""
        if index not in self.problem.templates:
            return self.problem.ways_to_keep[index]
        uncovered = self.problem.everyone & ~_caught(selection)
        pooled = [(candidate,) for candidate in self.pool.values() if index in candidate.completes]
        ways = dict.fromkeys([*self.problem.ways_to_keep[index], *pooled])
        miss = self.problem.miss_cost
        return sorted(ways, key=lambda o: o[0].cost - miss * (o[0].caught & uncovered).bit_count())[:3]

    def _ways_to_keep_dropped(self, selection: Selection, weights: RowWeights | None) -> Iterator[Selection]:
        problem = self.problem
        for index, kept in enumerate(problem.kept(selection)):
            if not kept:
                simplest = problem.ways_to_keep[index]
                if weights is not None and index in problem.templates:
                    roots = [way[0] for way in simplest[:: max(1, len(simplest) // self.width)]]
                    self.search_completions(weights, index, roots, problem.budget - size(selection))
                yield from self.best_ways_to_keep(index, selection)
                yield from sorted(simplest, key=lambda way: way[0].cost)[:1]

    def _edits(self, selection: Selection) -> list[tuple[list[Candidate], list[Candidate]]]:
        """Promising changes, as the rules that go and the rules that come, the best first."""
        problem = self.problem
        changes: list[tuple[float, Candidate | None, Candidate | None]] = []
        parents: list[tuple[Candidate | None, Ids, int, int]] = [
            (None, (), -1, problem.everyone & ~_caught(selection))
        ]

        def note(old: Candidate | None, new: Candidate | None, needed: int) -> None:
            if new is not old and (new is None or new.standalone):
                changes.append((self._worth(new, needed) - self._worth(old, needed), old, new))

        for old in selection:
            needed = problem.everyone & ~_caught(c for c in selection if c is not old)
            note(old, None, needed)
            if old.completes or old.ids[-1] < problem.learnable:
                for removed in (-1, *old.ids):
                    rest = tuple(index for index in old.ids if index != removed)
                    parents.append((old, rest, removed, needed))
                    if rest:
                        note(old, problem.candidate(rest), needed)
        for (parent, rest, _, needed), additions in zip(parents, self._best_additions(parents), strict=True):
            for candidate in self.remember(tuple(sorted({*rest, added})) for added in additions):
                note(parent, candidate, needed)

        moves = sorted(
            ((gain, [old] if old else [], [new] if new else []) for gain, old, new in changes),
            key=lambda m: -m[0],
        )
        # With the budget spent, a rule can grow only if another shrinks.
        growing = [m for m in moves if m[0] > 0 and size(m[2]) > size(m[1])][:3]
        shrinking = list(islice((m for m in moves if size(m[2]) < size(m[1])), 3 if growing else 0))
        moves += [(a[0] + b[0], a[1] + b[1], a[2] + b[2]) for a in growing for b in shrinking if a[1] != b[1]]
        return [(old, new) for gain, old, new in sorted(moves, key=lambda m: -m[0]) if gain > -_NO_GAIN]

    def _best_additions(self, parents: list[tuple[Candidate | None, Ids, int, int]]) -> list[list[int]]:
        """For each rule, the best condition to add, and the best that is like the one just removed."""
        problem, scanner = self.problem, self.fine
        if not problem.learnable:
            return [[] for _ in parents]
        rules = scanner.padded([rest for _, rest, _, _ in parents])
        needed = ints_to_words([rows for *_, rows in parents], scanner.described.rows)
        caught = scanner.described.recalled(scanner.described.covered(rules) & needed)
        hits, extras = scanner.extension_costs(rules)
        gains = caught * (problem.miss_cost * scanner.described.scale) - hits - extras
        additions = [[best] for best in gains.argmax(axis=1).tolist()]
        for place, (_, _, removed, _) in enumerate(parents):
            if 0 <= removed < problem.learnable:
                members = scanner.members[scanner.family[removed]]
                additions[place].append(members.start + int(gains[place, members].argmax()))
        return additions

    def _worth(self, candidate: Candidate | None, needed: int) -> float:
        if candidate is None:
            return 0.0
        return self.problem.miss_cost * (candidate.caught & needed).bit_count() - candidate.cost


def _caught(selection: Iterable[Candidate]) -> int:
    caught = 0
    for candidate in selection:
        caught |= candidate.caught
    return caught
