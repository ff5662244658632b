"""What the expert says about a score's items, and what a score takes from the lines about rules."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Annotated, Any

from msgspec import Meta

from ufa_widgets.checks import checked
from ufa_widgets.errors import ConflictError, RuleError
from ufa_widgets.learning.conditions.exemptions import never_fire
from ufa_widgets.learning.options import Options
from ufa_widgets.learning.spec import FitSpec, Item
from ufa_widgets.limits import MAX_ITEMS_IN_ALL, MAX_POINTS
from ufa_widgets.messages import Message, Setting
from ufa_widgets.rules.conditions import OPPOSITE, Line, Role, Rule
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.rows.sample import Sample

FixedPoints = Annotated[
    Annotated[int, Meta(ge=-MAX_POINTS, le=MAX_POINTS)] | None,
    Meta(description=f"a whole number from -{MAX_POINTS} to {MAX_POINTS}, or None to have them fitted"),
]


def checked_item(line: Line, points: Any) -> Item:
    if line.is_template:
        raise RuleError(
            f"The item '{line}' is unfinished. Write a value for each ?, and leave out any '...'."
        )
    if len(line.rules) > 1:
        raise RuleError(
            f"'{line}' is a group, and an item is one test. Add each member as an item of its own."
        )
    points = checked(f"The points of '{line}'", points, FixedPoints)
    if points == 0:
        raise RuleError(
            f"An item with 0 points counts for nothing. Give '{line}' other points, or remove it."
        )
    return Item(line, points)


def check_size(given: Mapping[Rule, int | None], options: Options) -> None:
    if len(given) > (most := options.most_items or MAX_ITEMS_IN_ALL // 4):
        remedy = "Raise {limit}, or remove an item." if options.most_items else "Remove some, or merge bands."
        template = "You wrote {count} items, and the score may have {most}. " + remedy
        raise ConflictError(
            Message("many_items", template, count=len(given), most=most, limit=Setting("max_items"))
        )
    for item, points in given.items():
        if abs(points or 0) > options.max_points:
            raise ConflictError(
                Message(
                    "many_points",
                    "'{item}' is fixed at {points} points, and an item may have {most}. "
                    "Raise {limit}, or give it fewer.",
                    item=str(item),
                    points=points,
                    most=options.max_points,
                    limit=Setting("max_points"),
                )
            )


def for_a_score(spec: FitSpec) -> FitSpec:
    """With only the lines that bear on a score, each about the positive class, and only the wanted items."""
    lines = [line for line in spec.lines if line.role != Role.FLAG]
    if spec.options.describe == "negative":
        lines = [mirror for line in lines for mirror in _about_the_outcome(line)]
    lines += [item.line for item in spec.items if item.line.role != Role.FLAG]
    wanted = tuple(item for item in spec.items if item.line.role == Role.FLAG)
    return replace(spec.with_options(describe="positive"), lines=tuple(lines), items=wanted, adopted=None)


def given_items(training: Sample, spec: FitSpec) -> dict[Rule, int | None]:
    """The expert's items that are in use, as they read on these rows, with their fixed points."""
    return {
        spec.resolve(training, line).rules[0]: points
        for line, points in spec.items
        if line.role == Role.FLAG
        and set(line.variables).isdisjoint(spec.options.forbidden)
        and not (spec.options.edition > 1 and never_counts(training, spec, line))
    }


def exemptions_of(training: Sample, spec: FitSpec) -> RuleSet:
    lines = (line for line in (*spec.lines, *(item.line for item in spec.items)) if line.role == Role.EXEMPT)
    return RuleSet(rule for line in lines for rule in spec.resolve(training, line).rules)


def never_counts(training: Sample, spec: FitSpec, line: Line) -> bool:
    return never_fire(spec.resolve(training, line).rules, exemptions_of(training, spec), training.table)


def _about_the_outcome(line: Line) -> list[Line]:
    """A condition that is rejected as a sign of the other class has an opposite that is none of this one."""
    if line.role != Role.REJECTED:
        return [line]
    single = [rule.conditions[0] for rule in line.rules if len(rule) == 1]
    mirrors = tuple(Rule((condition.opposite(),)) for condition in single if condition.op in OPPOSITE)
    return [replace(line, rules=mirrors)] * bool(mirrors)
