"""The figures that the page and the report give about a model, beyond those of its `Result`."""

from __future__ import annotations

from ufa_widgets.errors import UfaError
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.rules.similarity import Similarity, rule_similarity
from ufa_widgets.study.log.timeline import Timeline
from ufa_widgets.study.solving.result import Result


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
    for step in timeline.reveals if result.is_final else ():
        kept = timeline.remembered_at.get(step.number)
        if step.state.form != result.form:
            continue
        if kept is not None and kept.state == result.plan.state:
            return kept.figures.get("test")
        if step.state == result.plan.state if kept is None else kept.model.answers_as(result.deployable):
            return result.figures_on(result.plan.workspace.test_rows())
    return None
