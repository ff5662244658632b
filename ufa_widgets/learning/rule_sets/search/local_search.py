"""Improving a model by small changes: one condition at a time, or one rule at a time."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence

import numpy as np

from ufa_widgets.learning.rule_sets.problem.candidates import Candidate, Ids, Selection, size
from ufa_widgets.learning.rule_sets.problem.criterion import TOLERANCE
from ufa_widgets.learning.rule_sets.problem.problem import Problem
from ufa_widgets.learning.rule_sets.problem.templates import longest_completion

from .beam import RowPrices, beam_search
from .neighbourhood import Edit, Neighbourhood
from .pool import Pool, open_rows
from .scanner import Scanner
from .steering import Steering

# The rows of each class that the beam sees, that edits see, and that the last edits see.
# They propose moves, and each move is judged on all rows.
_BEAM_ROWS, _EDIT_ROWS, _LAST_EDIT_ROWS = 2048, 4096, 32768
USUAL_BUDGET = 12
_NO_GAIN = TOLERANCE / 1000
# In one step: open templates whose completions are searched, and rules tried whose estimate proves wrong.
_TEMPLATES_AT_ONCE, _MOST_DISAPPOINTMENTS = 3, 4


class LocalSearch:
    """Each method lowers the cost that `steering` gives. Every rule met on the way joins `pool`."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.fine = Scanner(problem, _LAST_EDIT_ROWS)
        if self.fine.is_exact:
            problem.coverage.know_bits(self.fine.described.words[:-1], self.fine.others.words[:-1])
        # A large model goes on to rules of few rows, which a small sample does not show.
        times = max(1, problem.budget // USUAL_BUDGET)
        self.coarse = self.fine.on_fewer(_BEAM_ROWS * min(times, 2))
        # When a row counts once, an edit's hits depend on the other rules, and are counted anew each time.
        medium = self.fine.on_fewer(_EDIT_ROWS * times // (2 if problem.criterion.counts_rows_once else 1))
        self.neighbourhood = Neighbourhood(medium)
        self._last_edits = self.neighbourhood if medium is self.fine else Neighbourhood(self.fine)
        self.pool = Pool(medium)
        self.pool.add_keepers(c for ways in problem.ways_to_keep for way in ways for c in way)
        self.generator = np.random.default_rng(0)
        self.width = 8
        self._polished: dict[tuple[object, ...], Selection] = {}

    def descend(self, selection: Selection, steering: Steering) -> Selection:
        """To a model that no edit and no pooled rule improves."""
        selection = self.polish(selection, steering)
        return self.polish(self.fill(selection, steering, length_exponent=0.5, search=False), steering)

    def perturb(self, selection: Selection, steering: Steering) -> Selection:
        """Take out a rule or two, and use their room in another way."""
        count = min(len(selection), (1, 2, 2, 3)[self.generator.integers(4)])
        removed = [selection[index] for index in self.generator.permutation(len(selection))[:count]]
        rest = self.problem.legal(candidate for candidate in selection if candidate not in removed)
        length_exponent = (0.0, 0.5, 1.0)[self.generator.integers(3)]
        self.pool.forget_old_rules()
        if room := self.problem.budget - size(rest):
            not_first = (self.generator.random(len(self.fine.members)) < 0.5)[self.fine.family]
            self._search_rules(rest, steering, room, not_first)
        avoid = [candidate.ids for candidate in removed]
        filled = self.fill(rest, steering, length_exponent=length_exponent, search=False, avoid=avoid)
        return self.descend(filled, steering)

    def force(self, selection: Selection, way: Selection, steering: Steering) -> Selection:
        """Put `way` in, giving up the least useful rules to make room."""
        problem = self.problem
        selection = self.trim(problem.legal((*selection, *way)), steering, way)
        if size(selection) > problem.budget:
            return ()
        return self.descend(self.fill(selection, steering, length_exponent=0.5), steering)

    def trim(self, selection: Selection, steering: Steering, spared: Selection = ()) -> Selection:
        """Give up the least useful rules until the model fits the budget."""
        problem = self.problem
        while size(selection) > problem.budget and (spare := [c for c in selection if c not in spared]):
            problem.checkpoint()
            smaller = (problem.legal(c for c in selection if c is not gone) for gone in spare)
            selection = min(smaller, key=lambda rest: steering.score(problem.tally(rest)))
        return selection

    def fill(
        self,
        selection: Selection,
        steering: Steering,
        *,
        length_exponent: float,
        search: bool = True,
        avoid: Collection[Ids] = (),
    ) -> Selection:
        """Add rules greedily, by gain over length to the power `length_exponent`, while any helps."""
        problem = self.problem
        while (room := problem.budget - size(selection)) > 0:
            if search:
                self._search_rules(selection, steering, room)
            if (larger := self._with_best_rule(selection, steering, room, length_exponent, avoid)) is None:
                break
            selection = larger
        return selection

    def polish(self, selection: Selection, steering: Steering) -> Selection:
        """Swap, drop, add or move single conditions until nothing helps."""
        problem, visited = self.problem, []
        aim = (problem.budget, steering.within, steering.beyond)
        while (key := (aim, *[candidate.ids for candidate in selection])) not in self._polished:
            visited.append(key)
            before, tally = selection, problem.tally(selection)
            score = steering.score(tally)
            edits = self.neighbourhood.edits(selection, tally, steering)
            self.pool.add([edit.new for edit in edits if edit.new])
            patience = _MOST_DISAPPOINTMENTS
            for move in self._moves(selection, edits, steering):
                if patience and (trial := self._edited(selection, move)) is not None:
                    trial_score = steering.score(problem.tally(trial))
                    if trial_score < score - _NO_GAIN or (
                        trial_score <= score and size(trial) < size(selection)
                    ):
                        selection, score = trial, trial_score
                    elif selection is not before:  # the other estimates are out of date
                        patience -= 1
            if selection is before:
                self._polished[key] = selection
                self.remember(selection)
        self._polished.update(dict.fromkeys(visited, self._polished[key]))
        return self._polished[key]

    def finish(self, selection: Selection, steering: Steering) -> Selection:
        """Edit on more rows, and take conditions that cost the same and read better."""
        problem = self.problem
        while True:
            before, rank = selection, problem.rank(selection)
            for edit in self._last_edits.edits(selection, problem.tally(selection), steering, ties=True):
                trial = self._edited(selection, [edit]) if edit.change < TOLERANCE else None
                if trial is not None and (trial_rank := problem.rank(trial)) < rank:
                    selection, rank = trial, trial_rank
            if selection is before:
                return selection

    def remember(self, candidates: Collection[Candidate]) -> None:
        self.pool.add(candidate.ids for candidate in candidates if candidate.standalone)
        self.pool.add_keepers(candidates)

    def search_completions(
        self, prices: RowPrices, index: int, roots: Sequence[Candidate], room: int
    ) -> list[Candidate]:
        """Longer completions of an open template, grown from the given ones."""
        problem, template = self.problem, self.problem.templates[index]
        depth = min(room, longest_completion(template, problem.max_conditions)) - len(template)
        if depth < 1 or not roots:
            return []
        grown = beam_search(self.coarse, prices, depth=depth, width=self.width, roots=[c.ids for c in roots])
        found = [candidate for candidate in map(problem.candidate, grown) if candidate.standalone]
        self.remember(found)
        return found

    def some_of(self, templates: Iterable[int]) -> list[int]:
        """A few of the templates, so that a step costs the same however many there are."""
        indices = list(templates)
        if len(indices) <= _TEMPLATES_AT_ONCE:
            return indices
        return self.generator.choice(indices, _TEMPLATES_AT_ONCE, replace=False).tolist()

    def best_ways_to_keep(self, selection: Selection, steering: Steering) -> list[list[Selection]]:
        """For each line, the few ways to keep it that fit `selection` best."""
        problem, pool = self.problem, self.pool
        ways = list(problem.ways_to_keep)
        if problem.templates:
            caught, hits, _ = pool.effects(selection)
            costs = (steering.prices[1] * hits - steering.prices[0] * caught).tolist()
            for index in problem.templates:
                ranked = sorted(
                    pool.keepers[index].values(), key=lambda c: costs[pool.place[c.ids]] + c.penalty
                )
                ways[index] = [(candidate,) for candidate in ranked[:3]]
        return ways

    def _search_rules(
        self, selection: Selection, steering: Steering, room: int, not_first: np.ndarray | None = None
    ) -> None:
        problem, scanner = self.problem, self.coarse
        uncovered, charged = open_rows(scanner, selection)
        miss, hit = steering.prices
        prices = RowPrices(
            uncovered[None], [miss * scanner.described.scale], charged, hit * scanner.others.scale
        )
        depth = min(room, problem.max_conditions)
        self.pool.add(beam_search(scanner, prices, depth=depth, width=self.width, not_first=not_first))
        if problem.templates:
            kept = problem.kept(selection)
            for index in self.some_of(i for i, t in problem.templates.items() if t.open and not kept[i]):
                simplest = problem.ways_to_keep[index]
                roots = [way[0] for way in simplest[:: max(1, len(simplest) // self.width)]]
                self.search_completions(prices, index, roots, room)

    def _with_best_rule(
        self,
        selection: Selection,
        steering: Steering,
        room: int,
        length_exponent: float,
        avoid: Collection[Ids],
    ) -> Selection | None:
        """The model with the best pooled rule or the best group of the expert's, if any helps."""
        problem, pool = self.problem, self.pool
        tally = problem.tally(selection)
        score = steering.score(tally)
        best, best_merit = None, _NO_GAIN
        for index in problem.expert.groups:
            (way,) = problem.ways_to_keep[index]
            trial = problem.legal((*selection, *way))
            if 0 < (added := size(trial) - tally.conditions) <= room and not any(c.ids in avoid for c in way):
                merit = (score - steering.score(problem.tally(trial))) / added**length_exponent
                if merit > best_merit:
                    best, best_merit = trial, merit
        caught, hits, penalties = pool.effects(selection)
        gains = steering.cost(tally.uncovered, tally.hits) - penalties
        gains -= steering.cost(tally.uncovered - caught, tally.hits + hits)
        merits = np.where(pool.lengths <= room, gains / pool.lengths**length_exponent, 0)
        merits[[pool.place[ids] for ids in avoid if ids in pool.place]] = 0
        for _ in range(min(_MOST_DISAPPOINTMENTS, len(merits))):
            if merits[place := int(merits.argmax())] <= best_merit:
                break
            trial = problem.legal((*selection, problem.candidate(pool.rules[place])))
            if steering.score(problem.tally(trial)) < score - _NO_GAIN:
                return trial
            merits[place] = 0
        return best

    def _moves(self, selection: Selection, edits: list[Edit], steering: Steering) -> list[list[Edit]]:
        """The promising edits, alone or in pairs, the best first."""
        problem = self.problem
        if problem.terms:
            edits = self._with_lines_counted(selection, edits, steering)
        edits.sort(key=lambda edit: edit.change)
        moves = [(edit.change, [edit]) for edit in edits if edit.change < _NO_GAIN]
        # With the budget spent, a rule can grow only if another shrinks.
        if growing := [edit for _, (edit,) in moves if edit.growth > 0][:3]:
            shrinking = [edit for edit in edits if edit.growth < 0][:3]
            pairs = [(a.change + b.change, [a, b]) for a in growing for b in shrinking if a.old is not b.old]
            moves += [pair for pair in pairs if pair[0] < -_NO_GAIN]
        return [move for _, move in sorted(moves, key=lambda move: move[0])]

    def _with_lines_counted(self, selection: Selection, edits: list[Edit], steering: Steering) -> list[Edit]:
        """An estimate leaves out the expert's lines, so edits to rules that keep one are counted in full."""
        problem, counted = self.problem, []
        score = steering.score(problem.tally(selection))
        for edit in edits:
            if edit.old is None or not problem.is_experts(edit.old):
                counted.append(edit)
            elif (trial := self._edited(selection, [edit], within_budget=False)) is not None:
                counted.append(edit._replace(change=steering.score(problem.tally(trial)) - score))
        return counted

    def _edited(self, selection: Selection, move: list[Edit], within_budget: bool = True) -> Selection | None:
        """None if the move no longer applies, or is not allowed."""
        problem = self.problem
        if within_budget and size(selection) + sum([edit.growth for edit in move]) > problem.budget:
            return None
        chosen: dict[Ids, Candidate] = {candidate.ids: candidate for candidate in selection}
        if any(edit.old and chosen.pop(edit.old.ids, None) is None for edit in move):
            return None
        new = [problem.candidate(edit.new) for edit in move if edit.new]
        return problem.legal([*chosen.values(), *new]) if all(c.standalone for c in new) else None
