"""Taking out of a plain model whatever changes no prediction."""

from __future__ import annotations

from collections.abc import Iterator

from ufa_widgets.learning.rule_sets.problem.candidates import Ids, Selection
from ufa_widgets.learning.rule_sets.problem.problem import Problem


def without_idle(problem: Problem, selection: Selection) -> Selection:
    """In the plain style, the same predictions with no learned rule or condition that changes none."""
    while problem.formulation.is_plain and (shorter := list(_with_one_idle_less(problem, selection))):
        selection = min(shorter, key=problem.rank)
    return selection


def _with_one_idle_less(problem: Problem, selection: Selection) -> Iterator[Selection]:
    kept = problem.kept(selection)
    for candidate in selection:
        rest = [other for other in selection if other is not candidate]
        caught = hit = 0
        for other in rest:
            caught, hit = caught | other.caught, hit | other.hit
        now = caught | candidate.caught, hit | candidate.hit
        trials = [problem.legal(rest)] if now == (caught, hit) else []
        for ids in _shortenings(candidate.ids):
            wider = problem.coverage.covered([problem.conditions[index] for index in ids])
            if (caught | wider[0], hit | wider[1]) == now and problem.candidate(ids).standalone:
                trials.append(problem.legal([*rest, problem.candidate(ids)]))
        # What keeps a line of the expert's is not idle.
        yield from (t for t in trials if all(map(bool.__ge__, problem.kept(t), kept)))


def _shortenings(ids: Ids) -> list[Ids]:
    """The rule without each of its conditions in turn, unless it has only one."""
    return [ids[:place] + ids[place + 1 :] for place in range(len(ids))] if len(ids) > 1 else []
