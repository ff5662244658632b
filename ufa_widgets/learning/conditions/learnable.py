"""Which of a table's conditions a model may learn."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ufa_widgets.rules.conditions import Condition, Rule
from ufa_widgets.tables.rows.sample import Sample

from .confounding import confounded
from .cuts import two_sides
from .plain_style import pointing_at_outcome
from .rejections import Rejections

_MOST_REMEMBERED = 2000

_known: WeakKeyDictionary[Sample, dict[object, list[Condition]]] = WeakKeyDictionary()


class PlainSense(NamedTuple):
    """What the plain style asks of a condition. See `pointing_at_outcome` and `confounded`."""

    of_positives: bool
    beside_others: bool
    forbidden: tuple[str, ...]
    as_filters: bool
    for_bands: bool


def plainly_learnable(
    training: Sample,
    conditions: Sequence[Condition],
    sliders: Collection[Condition],
    rejections: Rejections,
    sense: PlainSense,
) -> list[Condition]:
    """Each variable's answer is remembered, so moving a slider tests only that variable again."""
    known, asked = _known.setdefault(training, {}), (tuple(rejections.rules), sense)
    keys = {
        name: (tuple(run), frozenset(s for s in sliders if s.variable == name), asked)
        for name, run in groupby(conditions, lambda condition: condition.variable)
    }
    found = {name: own for name, key in keys.items() if (own := known.get(key)) is not None}
    if new := [name for name in keys if name not in found]:
        passed = _passing(training, [c for name in new for c in keys[name][0]], sliders, rejections, sense)
        if len(known) > _MOST_REMEMBERED:
            known.clear()
        for name in new:
            known[keys[name]] = found[name] = [c for c in keys[name][0] if c in passed]
    return [condition for name in keys for condition in found[name]]


def _passing(
    training: Sample,
    conditions: Sequence[Condition],
    sliders: Collection[Condition],
    rejections: Rejections,
    sense: PlainSense,
) -> set[Condition]:
    pointing = pointing_at_outcome(training, conditions, sense.of_positives, sliders)
    kept = [c for c in conditions if c in pointing and not rejections.bar_every_use(c)]
    if not sense.beside_others:
        return set(kept)
    unvouched = [condition for condition in kept if not _is_vouched(condition, sliders, rejections)]
    return set(kept) - confounded(training, unvouched, sense.forbidden, sense.as_filters, sense.for_bands)


def _is_vouched(condition: Condition, sliders: Iterable[Condition], rejections: Rejections) -> bool:
    """Whether the expert has set this threshold, or its direction by rejecting the other."""
    name = condition.variable
    if condition.is_bound and any(s.variable == name and s.side is condition.side for s in sliders):
        return True
    if not rejections.rules:
        return False
    if condition.is_bound:
        return Rule((Condition(name, condition.side.opposite.comparison()),)) in rejections.rules
    return any(Rule((side,)) in rejections.rules for side in two_sides(rejections.table, name).values())
