"""From what the pair asks of a points score to its model. It shares the rules' cuts, directions and goals."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.errors import ConflictError
from ufa_widgets.flags.survey import survey
from ufa_widgets.learning.conditions.masses import masses_of
from ufa_widgets.learning.conditions.plain_style import pointing_at_outcome
from ufa_widgets.learning.confidence.aims import Aim
from ufa_widgets.learning.cutoffs import cutoff_for
from ufa_widgets.learning.options import Options
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.models.model import Decision, columns_behind
from ufa_widgets.models.points_model import PointsModel, RiskLine
from ufa_widgets.rules.conditions import OPPOSITE, Condition, Rule
from ufa_widgets.rules.evaluator import condition_rows, firing
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

from .for_goal import fitted_to_goal
from .items import check_size, exemptions_of, given_items
from .rounding import Totals
from .selection import ItemSearch, Offer

_MOST_POOLS = 20_000


def fit_points(training: Sample, spec: FitSpec, checkpoint: Checkpoint) -> PointsModel:
    given = given_items(training, spec)
    check_size(given, spec.options)
    exemptions = exemptions_of(training, spec)
    by_rows = training if training.amounts is None else replace(training, amounts=None)
    rows = _thinned(_as_evidence(training, exemptions), spec.options.max_items)
    met, most = firing(rows.table, list(given)), spec.options.max_points
    signs = [_sign(rows, holds, points, most) for holds, points in zip(met, given.values(), strict=True)]
    # A category that only exempt rows have, or that thinning has lost, can tell nothing here.
    offers = [offer for offer in _offers(training, spec, given) if _is_found(rows.table, offer.condition)]
    search = partial(ItemSearch, offers=offers, max_items=spec.options.max_items, is_checklist=most == 1)
    alone, chosen = search(rows, given=met, signs=signs), []
    # Amounts say which cases matter, and are no evidence that anything tells cases apart.
    tested = alone
    if training.amounts is not None:
        plain = _as_evidence(by_rows, exemptions)
        tested = search(plain, given=firing(plain.table, []), signs=[])
    if given or tested.beats_chance(spec.splits(training) if spec.options.edition > 1 else None):
        if rows.groups is not None and spec.options.edition > 1:
            told = np.ones(len(rows)) if rows.weights is None else rows.weights
            rows = replace(rows, weights=told / survey(training).clustering)
            alone = search(rows, given=met, signs=signs)
        chosen = alone.run(checkpoint)
    items = [*given, *(Rule((offer.condition,)) for offer in chosen)]
    ends = [(p or sign, p or sign * most) for p, sign in zip(given.values(), signs, strict=True)]
    bounds = np.sort(np.array(ends + [(0, offer.sign * most) for offer in chosen], dtype=int).reshape(-1, 2))
    points = Totals(rows, firing(rows.table, items)).whole_points(*bounds.T)
    aim = Aim(training, spec.options, spec.slack)
    if aim.is_expected and points.any():
        worth = list(zip(items, points.tolist(), strict=True))
        own, learned = dict(worth[: len(given)]), {item: p for item, p in worth[len(given) :] if p}
        tuned = own | fitted_to_goal(aim, own, learned, offers, exemptions, spec.options)
        items, points = list(tuned), np.array(list(tuned.values()))
    if not any(given.values()):
        points //= max(np.gcd.reduce(points), 1)
    order = _reading_order(items, points.tolist(), len(given))
    rules = RuleSet(items[place] for place in order)
    model = PointsModel(
        columns=columns_behind(training.table, (*rules.variables, *exemptions.variables)),
        outcome=training.outcome,
        rules=rules,
        exemptions=exemptions,
        points=tuple(points[order].tolist()),
        decision=Decision((0,)),
        line=_risk_line(by_rows, exemptions, items, points),
    )
    return replace(model, decision=Decision((_cutoff(model, training, spec.options, aim),)))


def _cutoff(model: PointsModel, training: Sample, options: Options, aim: Aim) -> int:
    """Under a goal, the best total that meets it on the aim's rows. Otherwise, where flagging pays."""
    totals, table = model.totals, training.table
    if not (goals := options.goals):
        line, break_even = model.line, options.break_even(training)
        if training.amounts is not None:
            line = _risk_line(training, model.exemptions, list(model.rules), np.array(model.points))
        return next((total for total in totals if line.at(total) > break_even + 1e-12), totals.stop)
    if aim.is_expected or training.amounts is not None:
        goals, training, table = aim.goals, aim.masses.sample, aim.masses.table
    cutoff, reached = cutoff_for(goals, model.score(table), training, model.exempt(table), totals.stop)
    if goals.shortfall(reached):
        remedies = ["narrow an exemption"] * bool(model.exemptions) + ["allow more items or points"]
        raise aim.unmet("No cutoff of the score gives", reached, remedies)
    return int(cutoff)


def _as_evidence(training: Sample, exemptions: RuleSet) -> Sample:
    """The rows that are not exempt, weighing as many rows as they tell."""
    masses = masses_of(training)
    rows = Sample(masses.table, masses.positive, weights=masses.told, groups=masses.groups)
    if (exempt := exemptions.covers(masses.table)).any():
        rows = rows.take(np.flatnonzero(~exempt))
        if not rows.rarer_class:
            raise ConflictError(
                "The rows that are not exempt hold one class or none, so no score can be fitted. "
                "Narrow or remove an exemption."
            )
    return rows


def _risk_line(training: Sample, exemptions: RuleSet, items: list[Rule], points: np.ndarray) -> RiskLine:
    """Fitted to the evidence, and then moved to the population's share of cases."""
    masses, rows = masses_of(training), _as_evidence(training, exemptions)
    intercept, slope = Totals(rows, firing(rows.table, items)).risk_line(points)
    exempt = exemptions.covers(masses.table)
    rate = (masses.of(exempt & masses.positive) + training.base_rate) / (masses.of(exempt) + 1)
    return RiskLine(intercept + math.log(masses.worth[0] / masses.worth[1]), slope, rate)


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


def _sign(rows: Sample, holds: np.ndarray, points: int | None, max_points: int) -> int:
    """An expert's item takes points away if they say so, or if alone it lowers the risk. A checklist adds."""
    if points is not None:
        return 1 if points > 0 else -1
    lowers = rows.mass(holds & rows.positive) < rows.base_rate * rows.mass(holds) - 1e-9
    return -1 if lowers and max_points > 1 else 1


def _offers(training: Sample, spec: FitSpec, given: Mapping[Rule, int | None]) -> Iterator[Offer]:
    """Conditions that raise the risk. With gaps, taking points from the opposite rows is another item."""
    table = training.table
    raising: Sequence[Condition] = spec.cut_points(training, for_rules=False).conditions
    if spec.options.style != "plain":
        pointing = pointing_at_outcome(training, raising, True, set(spec.sliders.values()))
        raising = [condition for condition in raising if condition in pointing]
    rejections = spec.rejections(training)
    raising = [condition for condition in raising if not rejections.bar([condition])]
    names = dict.fromkeys(condition.variable for condition in raising)
    gaps = {name: training.mass(~table.present(name)) for name in names}
    own = {item.conditions[0] for item in given if len(item) == 1}
    own |= {condition.opposite() for condition in own if condition.op in OPPOSITE}
    for condition in raising:
        if condition not in own:
            yield Offer(condition)
            missing = gaps[condition.variable] if condition.is_bound and spec.options.max_points > 1 else 0
            # With more gaps than rows beyond the cut, the item would stand for "is recorded" in disguise.
            if missing and missing <= training.mass(condition_rows(table, condition)):
                yield Offer(condition.opposite(), -1)


def _is_found(table: Table, condition: Condition) -> bool:
    name = condition.variable
    return all(table.key(name, label) in table.categories(name).keys for label in condition.categories)


def _reading_order(items: list[Rule], points: list[int], given: int) -> list[int]:
    """The expert's items; then those with points, by their variable's sum and with its bands together."""
    weight: dict[str, int] = {}
    for item, worth in zip(items[given:], points[given:], strict=True):
        weight[item.variables[0]] = weight.get(item.variables[0], 0) + worth

    def place(index: int) -> tuple[int, str, float]:
        condition = items[index].conditions[0]
        band = condition.number * (1 if condition.op[0] == ">" else -1) if condition.is_bound else 0
        return -weight[condition.variable], condition.variable, band

    return [*range(given), *sorted((i for i in range(given, len(items)) if points[i]), key=place)]
