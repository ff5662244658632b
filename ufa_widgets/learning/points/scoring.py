"""From what the pair asks of a points score to its model. It shares the rules' cuts, directions and goals."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.flags.survey import survey
from ufa_widgets.learning.conditions.plain_style import pointing_at_outcome
from ufa_widgets.learning.confidence.aims import Aim
from ufa_widgets.learning.cutoffs import cutoff_for
from ufa_widgets.learning.goals import Reached
from ufa_widgets.learning.options import Options
from ufa_widgets.learning.points.chance import beats_chance, trends_beat_chance
from ufa_widgets.learning.points.edges import in_bands, is_edge
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.learning.tiers import named
from ufa_widgets.models.model import Decision, columns_behind
from ufa_widgets.models.points_model import PointsModel, RiskLine
from ufa_widgets.rules.conditions import OPPOSITE, Condition, Rule
from ufa_widgets.rules.evaluator import condition_rows, firing, rule_rows
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.columns.column import NUMBER
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

from .for_goal import fitted_to_goal
from .items import check_size, exemptions_of, given_items
from .risks import as_evidence, optimism_of, risk_line
from .rounding import Totals
from .selection import ItemSearch, Offer

_MOST_POOLS = 20_000


def fit_points(training: Sample, spec: FitSpec, checkpoint: Checkpoint) -> PointsModel:
    given = given_items(training, spec)
    check_size(given, spec.options)
    exemptions = exemptions_of(training, spec)
    by_rows = training if training.amounts is None else replace(training, amounts=None)
    rows = _thinned(as_evidence(training, exemptions), spec.options.most_items or 1)
    aim = Aim(training, spec.options, spec.slack)
    signs = [_sign(rows, item, given, spec.options) for item in given]
    # A category that only exempt rows have, or that thinning has lost, can tell nothing here.
    offers = [offer for offer in _offers(training, spec, given) if _is_found(rows.table, offer.condition)]
    # Amounts say which cases matter, and are no evidence that anything tells cases apart.
    tested = rows if training.amounts is None else as_evidence(by_rows, exemptions)
    if not (given or _has_signal(training, tested, spec, offers)):
        offers = []
    if spec.options.most_items is None:
        raising = [offer.condition for offer in offers if offer.sign > 0]
        worth = in_bands(training, rows, spec, given, signs, raising, aim) if given or offers else {}
    else:
        worth = _in_items(training, rows, spec, given, signs, offers, aim, checkpoint)
    items, points = list(worth), np.array(list(worth.values()), dtype=int)
    if not any(given.values()):
        points //= max(np.gcd.reduce(points), 1)
    order = _reading_order(items, points.tolist(), len(given))
    rules = RuleSet(items[place] for place in order)
    points, optimism = points[order], optimism_of(training, spec.options, rules, given)
    model = PointsModel(
        columns=columns_behind(training.table, (*rules.variables, *exemptions.variables)),
        outcome=training.outcome,
        rules=rules,
        exemptions=exemptions,
        points=tuple(points.tolist()),
        decision=Decision((0,)),
        line=risk_line(by_rows, exemptions, rules, points, optimism),
        whole=dict(_whole_numbers(training.table, rules.variables)),
    )
    # With amounts, an alert pays by the money at risk.
    paying = model.line if by_rows is training else risk_line(training, exemptions, rules, points, optimism)
    return replace(model, decision=named(_cutoffs(model, paying, training, spec.options, aim), spec.options))


def _has_signal(training: Sample, rows: Sample, spec: FitSpec, offers: Sequence[Offer]) -> bool:
    if spec.options.edition == 1:
        return beats_chance(rows, offers, None)
    tried = spec.splits(training)
    # The evidence of a rejected variable must not let the others in.
    rejected = spec.rejections(training).variables
    return beats_chance(rows, offers, tried) or trends_beat_chance(rows, sorted(tried.keys() - rejected))


def _whole_numbers(table: Table, names: Sequence[str]) -> Iterator[tuple[str, float]]:
    for name in names:
        values = (
            table.numbers(name)[table.present(name)] if table.column(name).kind == NUMBER else np.zeros(0)
        )
        if len(values) and np.isfinite(values).all() and np.array_equal(values, np.rint(values)):
            yield name, float(values.min())


def _cutoffs(model: PointsModel, paying: RiskLine, training: Sample, options: Options, aim: Aim) -> list[int]:
    """The total at which each tier above the lowest begins."""
    totals = model.totals
    if options.tier_risks:
        return [
            next((t for t in totals if model.risk_of(t) >= risk), totals.stop) for risk in options.tier_risks
        ]
    lowest = _cutoff(model, paying, training, options, aim)
    if not options.top_goals:
        return [lowest]
    top, scores = (
        options.for_highest_tier,
        np.where(model.exempt(training.table), totals.start - 1, model.score(training.table)),
    )
    highest = _cutoff(model, paying, training, top, Aim(training, top))
    while top.goals.shortfall(Reached.on(training, scores >= highest)) and highest < totals.stop:
        highest += 1
    return [lowest, max(lowest, highest)]


def _in_items(
    training: Sample,
    rows: Sample,
    spec: FitSpec,
    given: Mapping[Rule, int | None],
    signs: list[int],
    offers: list[Offer],
    aim: Aim,
    checkpoint: Checkpoint,
) -> dict[Rule, int]:
    """A score of so many items, each with its points."""
    options, most = spec.options, spec.options.max_points
    if rows.groups is not None and options.edition > 1:
        told = rows.each_weight
        rows = replace(rows, weights=told / survey(training).clustering)
    search = ItemSearch(
        rows, offers, firing(rows.table, list(given)), signs, options.most_items or 1, most == 1
    )
    chosen = search.run(checkpoint)
    items = [*given, *(Rule((offer.condition,)) for offer in chosen)]
    ends = [(p or sign, p or sign * most) for p, sign in zip(given.values(), signs, strict=True)]
    bounds = np.sort(np.array(ends + [(0, offer.sign * most) for offer in chosen], dtype=int).reshape(-1, 2))
    worth = dict(
        zip(items, Totals(rows, firing(rows.table, items)).whole_points(*bounds.T).tolist(), strict=True)
    )
    if not (aim.is_expected and any(worth.values())):
        return worth
    own, learned = (
        {item: worth[item] for item in given},
        {i: p for i, p in worth.items() if p and i not in given},
    )
    return own | fitted_to_goal(
        aim,
        own,
        learned,
        offers,
        exemptions_of(training, spec),
        most,
        lambda items: len(items) <= (options.most_items or 0),
    )


def _cutoff(model: PointsModel, paying: RiskLine, training: Sample, options: Options, aim: Aim) -> int:
    """Under a goal, the best total that meets it on the aim's rows. Otherwise, where an alert pays."""
    totals, table = model.totals, training.table
    if not (goals := options.goals):
        break_even = options.break_even(training)
        return next((total for total in totals if paying.at(total) > break_even + 1e-12), totals.stop)
    if aim.is_expected or training.amounts is not None:
        goals, training, table = aim.goals, aim.masses.sample, aim.masses.table
    cutoff, reached = cutoff_for(goals, model.score(table), training, model.exempt(table), totals.stop)
    if goals.shortfall(reached):
        remedies = ["narrow an exemption"] * bool(model.exemptions) + ["allow more items or points"]
        raise aim.unmet("No cutoff of the score gives", reached, remedies)
    return int(cutoff)


def _thinned(rows: Sample, max_items: int) -> Sample:
    """Evenly spaced rows of each class, where so many items would leave too many pools of rows to fit."""
    if min(len(rows), 2**max_items) <= _MOST_POOLS:
        return rows
    classes = [np.flatnonzero(rows.positive == is_case) for is_case in (False, True)]
    strides = np.array([-(-2 * len(places) // _MOST_POOLS) for places in classes])
    kept = rows.take(
        np.concatenate([places[::stride] for places, stride in zip(classes, strides, strict=True)])
    )
    weights = strides[kept.positive.astype(int)] / strides.min()
    return replace(kept, weights=weights if kept.weights is None else weights * kept.weights)


def _sign(rows: Sample, item: Rule, given: Mapping[Rule, int | None], options: Options) -> int:
    """An expert's item takes points away if they say so, or if alone it lowers the risk.

    A checklist only adds, and so do the edges of bands that were drawn, which lead away from the safest.
    """
    if (points := given[item]) is not None:
        return 1 if points > 0 else -1
    holds, rate = rule_rows(rows.table, item), rows.base_rate
    if options.most_items is None and is_edge(item):
        if sum(is_edge(other) and other.variables == item.variables for other in given) > 1:
            return 1
        present = rows.table.present(item.variables[0])
        rate = rows.mass(present & rows.positive) / (rows.mass(present) or 1)
    lowers = rows.mass(holds & rows.positive) < rate * rows.mass(holds) - 1e-9
    return -1 if lowers and options.max_points > 1 else 1


def _offers(training: Sample, spec: FitSpec, given: Mapping[Rule, int | None]) -> Iterator[Offer]:
    """Conditions that raise the risk. With gaps, taking points from the opposite rows is another item."""
    table = training.table
    raising: Sequence[Condition] = spec.cut_points(training, for_rules=False).conditions
    if spec.options.style != "plain":
        pointing = pointing_at_outcome(training, raising, True, set(spec.sliders.values()))
        raising = [condition for condition in raising if condition in pointing]
    rejections = spec.rejections(training)
    raising = [condition for condition in raising if not rejections.bar([condition])]
    may_subtract = spec.options.max_items and spec.options.max_points > 1
    names = dict.fromkeys(c.variable for c in raising if may_subtract and c.is_bound)
    gaps = {name: training.mass(~table.present(name)) for name in names}
    own = {item.conditions[0] for item in given if len(item) == 1}
    own |= {condition.opposite() for condition in own if condition.op in OPPOSITE}
    for condition in raising:
        if condition not in own:
            yield Offer(condition)
            missing = gaps[condition.variable] if may_subtract and condition.is_bound else 0
            # With more gaps than rows beyond the cut, the item would stand for "is recorded" in disguise.
            if missing and missing <= training.mass(condition_rows(table, condition)):
                yield Offer(condition.opposite(), -1)


def _is_found(table: Table, condition: Condition) -> bool:
    name, labels = condition.variable, condition.categories
    return not labels or all(table.key(name, label) in table.categories(name).keys for label in labels)


def _reading_order(items: list[Rule], points: list[int], given: int) -> list[int]:
    """The expert's items; then those with points, by their variable's sum and with its bands together."""
    weight: dict[str, int] = {}
    for item, worth in zip(items[given:], points[given:], strict=True):
        weight[item.variables[0]] = weight.get(item.variables[0], 0) + worth

    def place(index: int) -> tuple[int, str, float]:
        condition = items[index].conditions[0]
        band = (
            condition.number * (1 if condition.op[0] == ">" else -1)
            if condition.is_bound
            else -len(condition.categories)
        )
        return -weight[condition.variable], condition.variable, band

    return [*range(given), *sorted((i for i in range(given, len(items)) if points[i]), key=place)]
