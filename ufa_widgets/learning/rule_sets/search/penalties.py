"""The penalties of all the extensions of a rule at once. They steer the search; a `Candidate`'s are exact."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ufa_widgets.learning.rule_sets.problem.candidates import Ids
from ufa_widgets.learning.rule_sets.problem.problem import Problem
from ufa_widgets.rules.conditions import Condition, slot
from ufa_widgets.rules.similarity import condition_likeness

_REMEMBERED_CELLS = 2_000_000


class Penalties:
    """Vectors have an entry for each learnable condition, and a last one for adding none.

    An extension that the solver may not learn has an infinite penalty.
    """

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        formulation, conditions = problem.formulation, problem.conditions
        self._columns = np.array([*range(problem.learnable), -1])
        self._own = [*problem.condition_costs, 0.0]
        self._added = np.array(self._own)[self._columns]
        self._added[[problem.id_of[condition] for condition in problem.cuts.only_for_blanks]] = np.inf
        rejections = formulation.rejections
        self._matches = [
            np.array(
                [[*(rejections.matches([c], part) for c in conditions), False] for part in rule.conditions]
            )
            for rule in rejections.rules
        ]
        # For each template, each of its conditions, and each condition of the problem.
        templates = list(problem.templates.values())
        self._likeness = np.zeros((len(templates), max(map(len, templates), default=0), len(conditions) + 1))
        for lines, template in zip(self._likeness, templates, strict=True):
            lines[: len(template)] = [self._likeness_to(c) / len(template) for c in template.conditions]
        self._added_likeness = self._likeness.take(self._columns, axis=2)
        # What each condition alone matches of each template.
        self._shares = self._likeness.sum(axis=1)
        self._best_share = self._shares.max(axis=0, initial=0)[self._columns]
        self.are_zero = not (self._added.any() or self._matches or templates)
        self._known: dict[Ids, np.ndarray] = {}

    @property
    def resembles_template(self) -> np.ndarray:
        """For each learnable condition, whether it can lower a rule's distance penalty."""
        return self._best_share[:-1] > 0

    def of_extensions(self, rules: Sequence[Ids], replacing: Ids = ()) -> np.ndarray:
        """`replacing` is the rule that an extension would replace, if any."""
        own = np.array([[sum([self._own[index] for index in rule])] for rule in rules], dtype=float)
        if replacing and self.problem.is_experts(self.problem.candidate(replacing)):
            # A completion may hold what a learned rule may not, so nothing is ruled out here.
            return own + np.array(self._own)[self._columns] + np.array(list(map(self._distances, rules)))
        if not (self._matches or self.problem.templates):
            return own + self._added
        if len(self._known) * len(self._added) > _REMEMBERED_CELLS:
            self._known.clear()
        for rule in rules:
            if rule not in self._known:
                self._known[rule] = self._given_the_lines(rule)
        return own + np.array([self._known[rule] for rule in rules])

    def _given_the_lines(self, rule: Ids) -> np.ndarray:
        penalties, ids = self._added.copy(), list(rule)
        for matches in self._matches:
            lacking = ~matches[:, ids].any(axis=1)
            penalties[matches[lacking][:, self._columns].all(axis=0)] = np.inf
        return penalties + self._distances(rule)

    def _distances(self, rule: Ids) -> np.ndarray:
        best, ids = self._best_share, list(rule)
        if len(touched := np.flatnonzero(self._shares[:, ids].any(axis=1))):
            matched = self._likeness.take(ids, axis=2)[touched].max(axis=2, keepdims=True)
            best = np.maximum(
                best, np.maximum(matched, self._added_likeness[touched]).sum(axis=1).max(axis=0)
            )
        return bool(self.problem.templates) * self.problem.formulation.distance_cost * (1 - best)

    def _likeness_to(self, wanted: Condition) -> np.ndarray:
        problem = self.problem
        likeness = np.zeros(len(problem.conditions) + 1)
        for index in problem.ids_by_slot.get(slot(wanted), ()):
            likeness[index] = condition_likeness(wanted, problem.conditions[index], problem.coverage.overlap)
        return likeness
