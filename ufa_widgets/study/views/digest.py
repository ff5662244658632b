"""The figures that the page and the report give about a model, beyond those of its `Result`."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...errors import UfaError
from ...evaluation.metrics import Figures, Share
from ...rules.conditions import Rule
from ...rules.evaluator import firing
from ...rules.ruleset import RuleSet
from ...rules.similarity import Similarity, rule_similarity
from ...tables.sample import Sample
from ..log.timeline import Timeline
from ..result import Result


@dataclass(frozen=True)
class RuleReach:
    """The described class among the rows that a rule covers, and among those that it alone covers."""

    rule: Rule
    covered: Share
    alone: Share


def reach(rules: RuleSet, rows: Sample, describes_positive: bool) -> list[RuleReach]:
    fired = firing(rows.table, list(rules))
    once = np.count_nonzero(fired, axis=0) == 1
    described = rows.positive == describes_positive
    return [
        RuleReach(rule, Share.among(described, covers), Share.among(described, covers & once))
        for rule, covers in zip(rules, fired, strict=True)
    ]


def likeness(rules: RuleSet, result: Result) -> Similarity | None:
    """From other rules to the result's. None if there are none, or if they no longer fit the table."""
    try:
        return rule_similarity(rules, result.rules, result.plan.training.table) if len(rules) else None
    except UfaError:
        return None


def likeness_to_truth(result: Result) -> Similarity | None:
    source = result.plan.workspace.source
    applies = result.plan.state.outcome == source.outcome and result.solution.formulation.describes_positive
    return likeness(RuleSet.parse(source.about.true_rules), result) if applies else None


def revealed_figures(timeline: Timeline, result: Result) -> Figures | None:
    """Test figures exist only for a state that has been revealed. Any further edit seals them again."""
    if result.is_final and any(step.state == result.plan.state for step in timeline.reveals):
        return result.figures_on(result.plan.workspace.test_rows())
    return None
