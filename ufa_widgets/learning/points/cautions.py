"""What a score's fit should say in words."""

from __future__ import annotations

from collections.abc import Iterator

from ufa_widgets.learning import goals
from ufa_widgets.learning.options import Options
from ufa_widgets.models.points_model import PointsModel
from ufa_widgets.rules.evaluator import rule_rows
from ufa_widgets.tables.rows.sample import Sample

from .fitting import PointsSpec


def cautions(model: PointsModel, training: Sample, spec: PointsSpec) -> Iterator[str]:
    options = spec.shared.options
    for line, _ in spec.items:
        if not set(line.variables).isdisjoint(options.forbidden):
            yield f"The item '{line}' uses a variable that is switched off, and is left out."
    for item in spec.given(training):
        if not rule_rows(training.table, item).any():
            yield f"The item '{item}' holds for no training row. Check its numbers and its spelling."
    if reason := why_trivial(model, training, options):
        yield reason


def why_trivial(model: PointsModel, training: Sample, options: Options) -> str:
    """That the score has no item, or flags no row or every row; why; and what to change. Or else empty."""
    if not len(model.rules):
        if not set(training.table.usable()) - set(options.forbidden):
            return "The score has no item, as no variable is available. Switch one on, or add an item."
        return (
            "The score has no item, as no threshold or category tells more than chance would. "
            "Add an item of your own, other variables or more rows."
        )
    if not model.line.per_point:
        return (
            "The risk does not rise with this score's total. Check the points that you fixed, or free them."
        )
    flagged = model.flagged(training.table)
    if flagged.any() and not flagged.all():
        return ""
    opening = f"This score flags {'every' if flagged.any() else 'no'} training row"
    if options.goals:
        return (
            f"{opening}, as no other cutoff gives {goals.in_words(options.goals)}. "
            "Change the goal, allow more items, or use rules, which are chosen for the goal."
        )
    break_even = 1 / (1 + options.cost_of_miss(training.positive, training.weights))
    return (
        f"{opening}: flagging pays at a risk above {break_even:.0%}, "
        f"and {'all' if flagged.any() else 'none'} reach that. "
        f"{'Lower' if flagged.any() else 'Raise'} the cost of a miss (miss_cost), or set a goal."
    )
