"""Where a score's bands may begin, and the score in bands that comes of them."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from weakref import WeakKeyDictionary

import numpy as np

from ufa_widgets.flags.survey import survey
from ufa_widgets.learning.conditions.masses import as_counted
from ufa_widgets.learning.conditions.plain_style import marginals
from ufa_widgets.learning.conditions.rejections import admitted
from ufa_widgets.learning.confidence.aims import Aim
from ufa_widgets.learning.points.banding import MOST_EDGES, Given, banded, chosen_variables
from ufa_widgets.learning.points.items import exemptions_of
from ufa_widgets.learning.points.reference import Reference
from ufa_widgets.learning.points.terms import MOST_ROWS_A_CLASS, MOST_VARIABLES
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.rules.conditions import Condition, Rule, Side
from ufa_widgets.rules.evaluator import condition_rows, rule_rows
from ufa_widgets.tables.columns.values import COMPARE
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table
from ufa_widgets.tables.rows.weights import thinned

from .for_goal import fitted_to_goal
from .selection import Offer

# A variable's risk may also rise at its other end, if by this share of its whole rise.
_LEAST_OTHER_END = 0.15
# The points of an edge that is moved or added for a goal.
_MOST_STEP = 2

_known: WeakKeyDictionary[Sample, tuple[object, Sample, Reference]] = WeakKeyDictionary()
# Each variable's latest edges, with what they follow from. A slider changes only its own.
_latest: WeakKeyDictionary[Sample, dict[str, tuple[object, list[Condition], np.ndarray]]] = (
    WeakKeyDictionary()
)


def in_bands(
    training: Sample,
    rows: Sample,
    spec: FitSpec,
    given: Mapping[Rule, int | None],
    signs: Sequence[int],
    raising: Sequence[Condition],
    aim: Aim,
) -> dict[Rule, int]:
    """`rows` are the training rows as evidence, and `raising` the conditions that alone raise the risk."""
    options, allowed = spec.options, {name: list(run) for name, run in groupby(raising, lambda c: c.variable)}
    named = {name for item in given for name in item.variables}
    rejected = spec.rejections(training).variables
    rows, reference = _reference(training, rows, spec, rejected - named - allowed.keys())
    table = rows.table
    own = [
        Given(rule_rows(table, item), sign, points, item.conditions[0] if is_edge(item) else None)
        for (item, points), sign in zip(given.items(), signs, strict=True)
    ]
    single = {item.conditions[0] for item in given if len(item) == 1}
    offers, shapes, latest = {}, {}, _latest.setdefault(rows, {})
    for name, part in reference.parts.items():
        conditions = allowed.get(name, [])
        if (side := reference.clear_sides.get(name)) is not None and all(
            c.side is not side for c in conditions if c.is_bound
        ):
            conditions = [*spec.bounds_beside_others(training, name, side), *conditions]
        conditions = [c for c in conditions if c not in single]
        if any(one.edge and one.edge.variable == name for one in own):  # the expert has drawn its bands
            conditions = [c for c in conditions if c.op == "missing"]
        if conditions:
            asked = conditions, spec.cuts == "auto", [spec.sliders.get((name, side)) for side in Side]
            if (known := latest.get(name)) is None or known[0] != asked:
                known = latest[name] = asked, *_edges(training, table, spec, conditions, part)
            offers[name], shapes[name] = known[1:]
    shapes = {name: shape for name, shape in shapes.items() if offers[name]}
    names = chosen_variables(reference, shapes, own, named, options.max_variables - len(named))
    # An edge that the expert has put a slider at stays, and the others may only lie further out.
    held = [edge for name in names for edge in offers[name] if _is_at_slider(edge, spec)]
    own += [Given(condition_rows(table, edge), 1, None, edge) for edge in held]
    edges = [edge for name in names for edge in offers[name] if edge not in held]
    points, learned = banded(reference, table, edges, own, options.max_points)
    fixed = dict(zip([*given, *(Rule((edge,)) for edge in held)], points, strict=True))
    chosen = {Rule((edge,)): worth for edge, worth in learned.items()}
    if aim.is_expected and chosen:
        is_allowed = partial(_keeps_to_bands, most=options.max_points, fixed=fixed)
        offered, exemptions = list(map(Offer, edges)), exemptions_of(training, spec)
        chosen = fitted_to_goal(
            aim, fixed, chosen, offered, exemptions, _MOST_STEP, is_allowed, as_edges=True
        )
    return fixed | chosen


def _keeps_to_bands(items: Mapping[Rule, int], most: int, fixed: Container[Rule]) -> bool:
    """Whether no variable with a learned edge has too many edges, or a band of over `most` points."""
    slopes: dict[tuple[str, object], list[int]] = {}
    for item, points in items.items():
        if len(item) == 1:
            slopes.setdefault((item.variables[0], item.conditions[0].kind), []).append(points)
    learned = {(item.variables[0], item.conditions[0].kind) for item in items if item not in fixed}
    return all(sum(slopes[slope]) <= most and len(slopes[slope]) <= MOST_EDGES for slope in learned)


def is_edge(item: Rule) -> bool:
    """Whether it is a step in the bands of one variable."""
    return len(item.variables) == 1 and item.conditions[0].op != "missing"


def _reference(training: Sample, rows: Sample, spec: FitSpec, barred: set[str]) -> tuple[Sample, Reference]:
    """It is worked out once for a sample, so moving a slider or fixing points does not wait for it.

    A variable that the score cannot use is left out, or it would take the credit of those like it.
    """
    options, barred = spec.options, barred | set(spec.options.forbidden)
    key = barred, options.learn_missing, exemptions_of(training, spec)
    if (known := _known.get(training)) is None or known[0] != key:
        names = [name for name in survey(as_counted(training)).strengths if name not in barred]
        kept, weights = thinned(rows.each_weight, rows.positive, MOST_ROWS_A_CLASS)
        rows = replace(rows.take(kept), weights=weights / survey(training).clustering)
        gaps = [name for name in names if options.learns_from_gaps_in(name)]
        known = _known[training] = key, rows, Reference.of(rows, names[:MOST_VARIABLES], gaps)
    return known[1:]


def _edges(
    training: Sample, table: Table, spec: FitSpec, conditions: list[Condition], part: np.ndarray
) -> tuple[list[Condition], np.ndarray]:
    """Those edges at which the variable's part rises, and that part as they could give it."""
    name, present = conditions[0].variable, table.present(conditions[0].variable)
    gap = [c for c in conditions if c.op == "missing"]
    if not present.any():
        return [], part
    if any(c.is_bound for c in conditions):
        edges, covered = _of_a_number(training, table, spec, [c for c in conditions if c.is_bound], part)
    else:
        edges = _of_categories(table, name, conditions, part)
        covered = condition_rows(table, edges[-1]) if edges else np.zeros(len(table), dtype=bool)
    floor = part[present & ~covered].mean() if (present & ~covered).any() else part[present].min()
    return edges + gap, np.where(covered | (~present & bool(gap)), (part - floor).clip(0), 0)


def _of_a_number(
    training: Sample, table: Table, spec: FitSpec, bounds: list[Condition], part: np.ndarray
) -> tuple[list[Condition], np.ndarray]:
    """On either side of its safest value. Also the rows that any of them reaches."""
    name = bounds[0].variable
    values = table.numbers(name)
    known = np.flatnonzero(~np.isnan(values))
    safest, lowest = float(values[known[part[known].argmin()]]), part[known].min()
    rises = {
        side: part[(values > safest) if side else (values < safest)].max(initial=lowest) - lowest
        for side in Side
    }
    edges: list[Condition] = []
    for side in Side:
        if rises[side] < _LEAST_OTHER_END * max(rises.values()):
            continue
        own = [b for b in bounds if b.side is side and not COMPARE[b.op](safest, b.number)]
        if spec.cuts == "auto" and any(_is_at_slider(bound, spec) for bound in own):
            last = max(own, key=lambda bound: bound.number * (1 if side else -1))
            further = (
                Condition(name, ">=" if side else "<", cut) for cut in marginals(training).band_cuts(name)
            )
            step = marginals(training).step(name)
            own += [c for c in further if (c.number - last.number) * (1 if side else -1) >= step]
        edges += own
    widest = [
        (min if side else max)(own, key=lambda b: b.number)
        for side in Side
        if (own := [e for e in edges if e.side is side])
    ]
    return edges, np.any(
        [np.zeros(len(table), dtype=bool), *(condition_rows(table, edge) for edge in widest)], axis=0
    )


def _of_categories(table: Table, name: str, conditions: list[Condition], part: np.ndarray) -> list[Condition]:
    """The riskiest category, the two riskiest, and so on."""
    found = table.categories(name)
    effects = found.counts(part) / found.counts()
    keys = set().union(*(admitted(c, table) for c in conditions if c.categories))
    floor = (
        part[found.codes < 0].mean() if table.column(name).box and (found.codes < 0).any() else effects.min()
    )
    order = [
        code
        for code in np.argsort(-effects.round(6), kind="stable")
        if found.keys[code] in keys and effects[code] > floor + 1e-6
    ]
    return [
        Condition(name, "in", tuple(sorted(found.labels[code] for code in order[:count])))
        for count in range(1, len(order) + 1)
    ]


def _is_at_slider(edge: Condition, spec: FitSpec) -> bool:
    sliders = [slider for slider in spec.sliders.values() if slider.variable == edge.variable]
    return bool(sliders) and any(edge in (slider, slider.opposite()) for slider in sliders)
