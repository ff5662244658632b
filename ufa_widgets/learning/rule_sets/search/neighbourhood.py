"""The neighbourhood of a model: every change of one condition, scored at once."""

from __future__ import annotations

from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ufa_widgets.learning.rule_sets.problem.candidates import Candidate, Ids, Selection
from ufa_widgets.learning.rule_sets.problem.criterion import TOLERANCE, Tally

from .scanner import ClassBits, Scanner, padded
from .steering import Steering

_REMEMBERED_CELLS = 3_000_000


class Edit(NamedTuple):
    """`old` gives way to `new`. Either may be absent. `change` estimates what that adds to the cost."""

    change: float
    old: Candidate | None
    new: Ids

    @property
    def growth(self) -> int:
        return len(self.new) - (len(self.old.ids) if self.old else 0)


class _Stems(NamedTuple):
    """A rule, then the rule without each condition in turn. An edit adds at most one condition to a stem."""

    ids: list[Ids]
    caught: np.ndarray
    hit: np.ndarray
    fixed: np.ndarray  # for each stem and condition, the change in cost that does not depend on other rules


class _Counts(NamedTuple):
    """On the rows of one class that no other rule covers."""

    extended: np.ndarray  # for each stem and condition
    own: np.ndarray  # for each rule as it is


class Neighbourhood:
    def __init__(self, scanner: Scanner) -> None:
        self.scanner, self.problem = scanner, scanner.problem
        self._stems: dict[Ids, _Stems] = {}
        self._counts: dict[tuple[Ids, ...], list[_Counts]] = {}
        self._negated = np.array([c.op == "not in" for c in self.problem.cuts.conditions] + [False])

    def edits(self, selection: Selection, tally: Tally, steering: Steering, ties: bool = False) -> list[Edit]:
        """Each edit that drops a condition or a rule, and for each stem the best addition.

        With `ties`, also the additions that change nothing in the cost.
        """
        problem, scanner = self.problem, self.scanner
        problem.checkpoint()
        owners = [*selection, None]
        blocks = self._stems_of([*(candidate.ids for candidate in selection), ()])
        changes, removals = self._changes(blocks, tally, steering)
        unchanged = changes[:, -1].tolist()
        changes[:, -1] = np.inf
        best = changes.argmin(axis=1)
        least, best = changes[np.arange(len(best)), best].tolist(), best.tolist()
        edits, line = [], 0
        for old, block, removal in zip(owners, blocks, removals, strict=True):
            if old:
                edits.append(Edit(removal, old, ()))
            for place, stem in enumerate(block.ids):
                if place and stem and unchanged[line] < np.inf:
                    edits.append(Edit(unchanged[line], old, stem))
                additions = [best[line]] if least[line] < np.inf else []
                if old and place and (removed := old.ids[place - 1]) < problem.learnable:
                    if old.completes:  # only the same kind of condition is sure to keep the template
                        members = scanner.members[scanner.family[removed]]
                        additions.append(members.start + int(changes[line, members].argmin()))
                    if ties:
                        equal = np.flatnonzero(np.abs(changes[line]) < TOLERANCE).tolist()
                        additions += sorted(equal, key=lambda i: (self._negated[i], problem.text(i)))[:1]
                for added in additions:
                    new = scanner.with_added(stem, added)
                    if not old or new != old.ids:
                        edits.append(Edit(changes[line, added], old, new))
                line += 1
        return edits

    def _changes(
        self, blocks: list[_Stems], tally: Tally, steering: Steering
    ) -> tuple[np.ndarray, list[float]]:
        """What each addition to each stem adds to the cost, and what dropping each rule does."""
        described, others = self.scanner.described, self.scanner.others
        criterion = self.problem.criterion
        sizes = [len(block.ids) for block in blocks]
        owner = np.arange(len(blocks)).repeat(sizes)
        first = np.array([0, *accumulate(sizes[:-1])])

        changes = np.concatenate([block.fixed for block in blocks])
        # Column -1 of a rule's own line is no edit, so it holds what dropping the rule saves.
        removals = changes[first, -1]
        if not criterion.counts_rows_once:
            caught, caught_now = _counted([block.caught for block in blocks], described, first, owner)
            price = criterion.uncovered_cost * described.scale
            changes += (caught_now[owner, None] - caught) * price
            return changes, (removals + caught_now * price).tolist()
        # Under a goal the search returns to the same models at other prices, which leave the counts alone.
        if (model := tuple(block.ids[0] for block in blocks)) not in self._counts:
            if len(self._counts) * changes.size > _REMEMBERED_CELLS:
                self._counts.clear()
            self._counts[model] = [
                _counted([block.caught for block in blocks], described, first, owner),
                _counted([block.hit for block in blocks], others, first, owner),
            ]
        (caught, caught_now), (hits, hits_now) = self._counts[model]
        uncovered = tally.uncovered + caught_now * described.scale
        spared = tally.hits - hits_now * others.scale
        now = steering.cost(tally.uncovered, tally.hits)
        changes += steering.cost(
            uncovered[owner, None] - caught * described.scale, spared[owner, None] + hits * others.scale
        )
        changes -= now
        return changes, (removals + (steering.cost(uncovered, spared) - now)).tolist()

    def _stems_of(self, rules: list[Ids]) -> list[_Stems]:
        if len(self._stems) * 4 * self.problem.learnable > _REMEMBERED_CELLS:
            self._stems.clear()
        for rule in rules:
            if rule not in self._stems:
                self._stems[rule] = self._build_stems(rule)
        return [self._stems[rule] for rule in rules]

    def _build_stems(self, rule: Ids) -> _Stems:
        problem, scanner = self.problem, self.scanner
        ids = [rule]
        is_editable = not rule or rule[-1] < problem.learnable or problem.candidate(rule).completes
        if is_editable:
            ids += [rule[:place] + rule[place + 1 :] for place in range(len(rule))]
        stems = padded(ids)
        hit = scanner.others.covered(stems)
        if problem.criterion.counts_rows_once:
            fixed = np.zeros((len(ids), problem.learnable + 1))
        else:
            fixed = scanner.others.extended(hit) * (problem.criterion.hit_cost * scanner.others.scale)
        if not scanner.penalties.are_zero:
            fixed += scanner.penalties.of_extensions(ids, replacing=rule)
        own = float(fixed[0, -1]) if rule else 0.0
        fixed -= own
        if not is_editable or len(rule) >= problem.longest(rule):
            fixed[0] = np.inf
        fixed[0, -1] = -own
        return _Stems(ids, scanner.described.covered(stems), hit, fixed)


def _counted(stems: list[np.ndarray], bits: ClassBits, first: np.ndarray, owner: np.ndarray) -> _Counts:
    """`stems` has the rows of each rule's stems. `first` is a rule's line, and `owner` a line's rule."""
    sets = np.concatenate(stems)
    own = sets[first]
    own[-1] = 0
    so_far = np.bitwise_or.accumulate(own)
    shared = np.bitwise_or.reduce(own[1:] & so_far[:-1])
    counts = bits.extended(sets & (~so_far[-1] | (own & ~shared))[owner])
    now = counts[first, -1].astype(float)
    now[-1] = 0
    return _Counts(counts, now)
