"""Drawing a variable's bands by hand, and starting from a published score. Both become the expert's items."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np

from ufa_widgets.checks import checked, checked_number
from ufa_widgets.errors import OptionError, suggestion
from ufa_widgets.learning.points.edges import is_edge
from ufa_widgets.limits import MAX_POINTS, MAX_VARIABLES
from ufa_widgets.rules.conditions import Condition, Level
from ufa_widgets.rules.evaluator import condition_rows, firing
from ufa_widgets.study.state import ExpertItem
from ufa_widgets.study.workspace import Plan
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.columns.column import NUMBER, Column
from ufa_widgets.templating import counted

from .change import Change, Several
from .columns import column_named
from .items import SetItem, add_item
from .options import SetOptions

_CLEAR_DIP = 1.3


def set_bands(plan: Plan, variable: str, bands: Any, points: Any, author: str) -> Change:
    column = column_named(plan, variable)
    gone = [SetItem(item.text, None) for item in plan.state.items if _draws_bands(plan, item, variable)]
    if bands is None:
        return Several.of(f"Left the bands of {variable} to the solver", gone)
    if isinstance(bands, str) or not isinstance(bands, Iterable) or not (bands := list(bands)):
        raise OptionError(
            "Give the edges of the bands, as in [65, 75], or lists of categories. None leaves them to "
            "the solver."
        )
    are_groups = column.kind != NUMBER and (not column.order or any(map(_is_group, bands)))
    count = len(bands) + (not are_groups)
    if points is not None and len(points := checked("points", points, tuple[int, ...])) != count:
        raise OptionError(
            f"{variable!r} would have {count} bands. Give each its points, and not {len(points)}."
        )
    items = (_of_groups if are_groups else _of_edges)(plan, column, bands, points)
    shown = " | ".join(map(_in_words, bands))
    worth = "" if points is None else f", with {', '.join(map(str, points))} points"
    words = f"Set the bands of {variable} {'to' if are_groups else 'at'} {shown}{worth}"
    return _with_items(plan, words, gone, items, author)


def _is_group(band: Any) -> bool:
    return isinstance(band, list | tuple) and not isinstance(band, Condition)


def _in_words(band: Any) -> str:
    if isinstance(band, Condition):
        return cell_text(band.number)
    return ", ".join(map(cell_text, band)) if _is_group(band) else cell_text(band)


def start_from(plan: Plan, name: str, author: str) -> Change:
    """An item is one test, so each side of an "or" becomes one. See `overlapping`."""
    scores = {known.name: known for known in plan.state.benchmarks if known.points}
    if name not in scores:
        raise OptionError(
            f"No benchmark {name!r} has items. Add one with add_benchmark(name, {{item: points}})."
        )
    items: dict[str, int | None] = {}
    freed = overlapping(plan, scores[name].text)
    for text, points in zip(scores[name].text.splitlines(), scores[name].points, strict=True):
        items |= {
            line.text: None if text in freed else points for line in plan.workspace.parse(text) if points
        }
    names = {name for text in items for name in plan.item_line(text).variables}
    options = SetOptions(
        {"form": "points", "max_items": None, "max_variables": min(len(names), MAX_VARIABLES)}
    )
    gone = [SetItem(item.text, None) for item in plan.state.items if not item.rejected]
    instead = f", in place of {counted(len(gone), 'earlier item')}" * bool(gone)
    return _with_items(plan, f"Started from the score “{name}”{instead}", [options, *gone], items, author)


def overlapping(plan: Plan, items: str) -> list[str]:
    """Those with an "or" whose sides can hold together. At its points, a row would score twice."""

    def overlaps(text: str) -> bool:
        rules = [plan.spec.resolve(plan.training, line).rules[0] for line in plan.workspace.parse(text)]
        is_one_variable = len({name for rule in rules for name in rule.variables}) == 1
        return len(rules) > 1 and not (
            is_one_variable and firing(plan.training.table, rules).sum(axis=0).max() < 2
        )

    return list(filter(overlaps, items.splitlines()))


def _with_items(
    plan: Plan, words: str, first: Sequence[Change], items: Mapping[str, int | None], author: str
) -> Several:
    changes, state = list(first), plan.state
    most = max((abs(points or 0) for points in items.values()), default=0)
    if state.options.max_points < most <= MAX_POINTS:
        changes.append(SetOptions({"max_points": most}))
    for change in changes:
        state = change.apply(state)
    for text, points in items.items():
        changes.append(add_item(Plan.of(state, plan.workspace), text, points, author))
        state = changes[-1].apply(state)
    return Several.of(words, changes)


def _draws_bands(plan: Plan, item: ExpertItem, variable: str) -> bool:
    if item.rejected or item.text in plan.item_faults:
        return False
    rule = plan.item_line(item.text).rules[0]
    return is_edge(rule) and rule.variables == (variable,)


def _of_edges(
    plan: Plan, column: Column, edges: list[Any], points: Sequence[int] | None
) -> dict[str, int | None]:
    """Each edge adds its step, away from the safest band."""
    starts = [edge if isinstance(edge, Condition) else _edge_at(column, edge) for edge in edges]
    if any(a.number >= b.number for a, b in pairwise(starts)):
        raise OptionError(f"The edges of {column.name!r} must rise from each to the next. Put them in order.")
    rows = plan.training
    for start in starts:
        if not all(condition_rows(rows.table, side).any() for side in (start, start.opposite())):
            raise OptionError(
                f"The training rows all lie on one side of '{start}'. Put the edge among their values."
            )
    if points is None:
        reached = np.sum([condition_rows(rows.table, start) for start in starts], axis=0)
        within = (rows.table.present(column.name) & (reached == band) for band in range(len(starts) + 1))
        risks = [(rows.mass(own & rows.positive) + rows.base_rate) / (rows.mass(own) + 1) for own in within]
        # A dip in the middle is taken for one only if both ends lie well above it.
        safest = int(np.argmin(risks))
        if min(risks[0], risks[-1]) < _CLEAR_DIP * risks[safest]:
            safest = 0 if risks[0] <= risks[-1] else len(starts)
        return {
            str(start if place >= safest else start.opposite()): None for place, start in enumerate(starts)
        }
    safest, steps = int(np.argmin(points)), np.diff(points).tolist()
    items = {
        str(start if place >= safest else start.opposite()): step if place >= safest else -step
        for place, (start, step) in enumerate(zip(starts, steps, strict=True))
    }
    return _scoring(items | {str(Condition(column.name, "present")): min(points)}, column)


def _edge_at(column: Column, edge: Any) -> Condition:
    if not column.is_ranked:
        return Condition(column.name, ">=", checked_number(f"An edge of {column.name!r}", edge))
    if (rank := column.rank(edge)) is None:
        raise OptionError(
            f"{column.name!r} has no category {edge!r}. {suggestion(cell_text(edge), column.order)}"
        )
    return Condition(column.name, ">=", Level(rank, column.order[rank]))


def _of_groups(
    plan: Plan, column: Column, groups: list[Any], points: Sequence[int] | None
) -> dict[str, int | None]:
    """Without points, the groups come from the safest."""
    lists = [list(map(cell_text, group if _is_group(group) else [group])) for group in groups]
    known = {
        column.key(label): label
        for label in (*column.order, *plan.training.table.categories(column.name).labels)
    }
    keys = [column.key(label) for group in lists for label in group]
    for key, label in zip(keys, chain(*lists), strict=True):
        if key not in known or keys.count(key) > 1:
            raise OptionError(
                f"Put each category of {column.name!r} in one band, not {label!r}. "
                f"{suggestion(label, known.values())}"
            )

    def among(labels: Iterable[str]) -> str:
        return str(Condition(column.name, "in", tuple(sorted(known[column.key(label)] for label in labels))))

    if points is None:
        return _scoring({among(chain(*lists[place:])): None for place in range(1, len(lists))}, column)
    return _scoring({among(group): own for group, own in zip(lists, points, strict=True) if group}, column)


def _scoring(items: Mapping[str, int | None], column: Column) -> dict[str, int | None]:
    if not (kept := {text: points for text, points in items.items() if points != 0}):
        raise OptionError(f"No band of {column.name!r} would score. To do without it, switch it off.")
    return kept
