"""The reasons that were given for one of the expert's lines, in this study and in those before it."""

from __future__ import annotations

from itertools import pairwise

from ufa_widgets.study.state import ExpertItem, ExpertRule

from .timeline import Reason, Timeline


def reasons_for_rule(timeline: Timeline, rule: ExpertRule) -> list[Reason]:
    pairs = pairwise(timeline.steps)
    steps = (step for before, step in pairs if before.state.rule(rule.key) != step.state.rule(rule.key))
    return [*timeline.earlier_reasons.get(rule.key, ()), *(r for step in steps for r in step.reasons)]


def reasons_for_item(timeline: Timeline, item: ExpertItem) -> list[Reason]:
    pairs = pairwise(timeline.steps)
    steps = (step for before, step in pairs if item in step.state.items and item not in before.state.items)
    return [*timeline.earlier_reasons.get(item.text, ()), *(r for step in steps for r in step.reasons)]
