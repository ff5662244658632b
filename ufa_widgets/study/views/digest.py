"""The figures that the page and the report give about a model, beyond those of its `Result`."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

from ufa_widgets.errors import UfaError
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.learning.confidence.aims import least_share
from ufa_widgets.learning.goals import Goal
from ufa_widgets.learning.options import Options
from ufa_widgets.messages import Message
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.rules.similarity import Similarity, rule_similarity
from ufa_widgets.study.log.entries import Glimpse
from ufa_widgets.study.log.timeline import Step, Timeline
from ufa_widgets.study.solving.result import Result
from ufa_widgets.templating import counted


def likeness(rules: RuleSet, result: Result) -> Similarity | None:
    """From other rules to the result's. None if there are none, or if they no longer fit the table."""
    try:
        return rule_similarity(rules, result.rules, result.plan.training.table) if len(rules) else None
    except UfaError:
        return None


def likeness_to_truth(result: Result) -> Similarity | None:
    source = result.plan.workspace.source
    applies = result.plan.state.outcome == source.outcome and result.fit.model.describes_positive
    return likeness(RuleSet.parse(source.about.true_rules), result) if applies else None


def revealed_figures(timeline: Timeline, result: Result) -> Figures | None:
    """Test figures exist only for a model that has been revealed. Labels and units do not make it another."""
    for step in timeline.reveals if result.is_final and result.plan.workspace.sealed else ():
        kept = timeline.remembered_at.get(step.number)
        if step.state.form != result.form:
            continue
        if kept is not None and kept.state == result.plan.state:
            return kept.figures.get("test")
        if step.state == result.plan.state if kept is None else kept.model.answers_as(result.deployable):
            return result.figures_on(result.plan.workspace.test_rows())
    return None


def earlier_test(timeline: Timeline) -> Figures | None:
    """Once every row is learned from: the test figures of the last model that had not seen them."""
    stored = (timeline.remembered_at.get(step.number) for step in reversed(timeline.reveals))
    return (
        next((kept.figures.get("test") for kept in stored if kept), None) if timeline.state.all_rows else None
    )


def goals_borne_out(result: Result, unseen: Iterable[Figures]) -> list[str]:
    """The result's outlook, unless the test rows or a cohort miss a goal by more than chance."""
    goals = result.plan.state.options.all_goals
    is_refuted = any(not goal.is_within(figures) for figures in unseen for goal in goals.missed(figures))
    return [] if is_refuted else result.outlook


def earlier_looks(timeline: Timeline, result: Result) -> int:
    """The looks at the test rows that were with other models than this one."""
    columns = result.plan.workspace.source.columns

    def is_of_this_model(step: Step) -> bool:
        if (kept := timeline.remembered_at.get(step.number)) is not None:
            return kept.model.answers_as(result.deployable)
        problems = (state.problem(columns, result.form) for state in (step.state, result.plan.state))
        return step.kind == Glimpse.kind and step.state.form == result.form and len(set(problems)) == 1

    return len(timeline.earlier_reveals) + sum(not is_of_this_model(step) for step in timeline.test_looks)


def about_test(timeline: Timeline, result: Result) -> Iterator[Message]:
    """What the test rows show of each goal. It is a bound only if no other model was tried on them."""
    options, figures = result.plan.state.options, revealed_figures(timeline, result)
    if figures is None:
        return
    yield from options.all_goals.about_missed(figures, Message("test", "on the test {rows}"))
    if looks := earlier_looks(timeline, result):
        template = "The test {rows} had been looked at {times} before, which may flatter this model."
        yield Message("looked_before", template, times=counted(looks, "time"))
        return
    confidence = options.confidence or Options.confidence or 0
    for goal in options.goals:
        if (share := goal.figure_in(figures)).total and goal not in options.goals.missed(figures):
            least = least_share(Goal(goal.name, share.value).right * share.size, share.size, confidence)
            yield Message(
                "bound",
                "The test {rows}, which nobody had looked at, "
                + (
                    "confirm the goal"
                    if least >= goal.right
                    else "meet the goal, but are too few to confirm it"
                )
                + ": with {confidence:.4g}% confidence, they show {bound}.",
                bound=str(goal.with_right(math.floor(1000 * least) / 1000)),
                confidence=100 * confidence,
            )
