"""From what the pair asks of a points score to its model. It shares the rules' cuts, directions and goals."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Annotated, Any, NamedTuple

import numpy as np
from msgspec import Meta

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.checks import Checked, checked
from ufa_widgets.errors import ConflictError, RuleError
from ufa_widgets.learning.conditions.masses import masses_of
from ufa_widgets.learning.conditions.plain import pointing_at_outcome
from ufa_widgets.learning.cutoffs import chosen_cutoff
from ufa_widgets.learning.options import GOALS
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.limits import MAX_ITEMS, MAX_POINTS
from ufa_widgets.models.decision import Decision
from ufa_widgets.models.model import FitRecord, columns_behind
from ufa_widgets.models.objective import Objective
from ufa_widgets.models.points_model import PointsModel, RiskLine
from ufa_widgets.rules.conditions import OPPOSITE, Condition, Line, Role, Rule
from ufa_widgets.rules.evaluator import condition_rows, firing
from ufa_widgets.rules.parser import parse_lines
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

from .rounding import Totals
from .selection import ItemSearch, Offer

_MOST_POOLS = 20_000

FixedPoints = Annotated[
    Annotated[int, Meta(ge=-MAX_POINTS, le=MAX_POINTS)] | None,
    Meta(description=f"a whole number from -{MAX_POINTS} to {MAX_POINTS}, or None to have them fitted"),
]


@dataclass(frozen=True)
class ScoreSize(Checked):
    max_items: Annotated[
        int,
        Meta(
            ge=1, le=MAX_ITEMS, description=f"a whole number from 1 to {MAX_ITEMS}, as a score needs an item"
        ),
    ] = 7
    max_points: Annotated[
        int, Meta(ge=1, le=MAX_POINTS, description=f"a whole number from 1, for a checklist, to {MAX_POINTS}")
    ] = 5


class Item(NamedTuple):
    """An expert's item, with its points if they are fixed."""

    line: Line
    points: int | None = None


@dataclass(frozen=True)
class PointsSpec:
    """Of `shared`, a score follows the cuts, the rejected and exempt lines, `forbidden` and the goal."""

    shared: FitSpec
    items: tuple[Item, ...] = ()
    size: ScoreSize = field(default_factory=ScoreSize)

    def for_fold(self, training: Sample) -> PointsSpec:
        usable = replace(self.shared, lines=tuple(item.line for item in self.items)).for_fold(training).lines
        items = tuple(item for item in self.items if item.line in usable)
        return replace(self, shared=self.shared.for_fold(training), items=items)

    def given(self, training: Sample) -> dict[Rule, int | None]:
        """The expert's items that are in use, as they read on these rows."""
        allowed = (i for i in self.items if set(i.line.variables).isdisjoint(self.shared.options.forbidden))
        return {self.shared.resolve(training, item.line).rules[0]: item.points for item in allowed}


def spec_of(items: Any, table: Table, shared: FitSpec, size: ScoreSize) -> PointsSpec:
    """`items` are lines of text, or a dict from each to its points."""
    pairs = items.items() if isinstance(items, Mapping) else [(() if items is None else items, None)]
    parsed = [Item(line, points) for text, points in pairs for line in parse_lines(text, table)]
    own = [checked_item(*item) for item in parsed if item.line.role == Role.FLAG]
    tagged = tuple(item.line for item in parsed if item.line.role != Role.FLAG)
    return PointsSpec(replace(shared, lines=tagged), tuple(own), size)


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


def fit_points(training: Sample, spec: PointsSpec, checkpoint: Checkpoint = carry_on) -> PointsModel:
    """Enough to predict with. `deployable_score` adds what a saved model holds."""
    given, shared = spec.given(training), spec.shared
    check_size(given, spec.size)
    exempting = (shared.resolve(training, line) for line in shared.lines if line.role == Role.EXEMPT)
    exemptions = RuleSet(rule for line in exempting for rule in line.rules)
    all_rows, exempt_risk = _rows_to_learn_from(training, exemptions)
    rows = _thinned(all_rows, spec.size.max_items)
    met, most = firing(rows.table, list(given)), spec.size.max_points
    signs = [_sign(rows, holds, points, most) for holds, points in zip(met, given.values(), strict=True)]
    offers = list(_offers(training, spec, given))
    chosen = ItemSearch(rows, offers, met, signs, spec.size.max_items, most == 1).run(checkpoint)
    items = [*given, *(Rule((offer.condition,)) for offer in chosen)]
    ends = [(p or sign, p or sign * most) for p, sign in zip(given.values(), signs, strict=True)]
    bounds = np.sort(np.array(ends + [(0, offer.sign * most) for offer in chosen], dtype=int).reshape(-1, 2))
    totals = Totals(rows, firing(rows.table, items))
    points = totals.whole_points(*bounds.T)
    if not any(given.values()):
        points //= max(np.gcd.reduce(points), 1)
    if rows is not all_rows:
        totals = Totals(all_rows, firing(all_rows.table, items))
    order = _reading_order(items, points.tolist(), len(given))
    rules = RuleSet(items[place] for place in order)
    model = PointsModel(
        columns=columns_behind(training.table, (*rules.variables, *exemptions.variables)),
        outcome=training.outcome,
        rules=rules,
        exemptions=exemptions,
        points=tuple(points[order].tolist()),
        decision=Decision((0,)),
        line=RiskLine(*totals.risk_line(points), exempt_risk),
    )
    return replace(model, decision=Decision((chosen_cutoff(model, training, shared.options),)))


def deployable_score(
    model: PointsModel, training: Sample, spec: PointsSpec, features: list[str], named: bool = True
) -> PointsModel:
    options, given, flagged = spec.shared.options, spec.given(training), model.flagged(training.table)
    lines = {item.line.source: item.points for item in spec.items}
    lines |= {line.source: None for line in spec.shared.lines}
    settings = asdict(spec.size) | {
        name: getattr(options, name) for name in ("forbidden", "miss_cost", *GOALS)
    }
    missed, false_alarms = (
        training.mass(rows & (flagged != training.positive)) for rows in (~flagged, flagged)
    )
    record = FitRecord(
        origins=tuple("yours" if item in given else "learned" for item in model.rules),
        objective=Objective(
            missed, false_alarms, 0, 0, options.cost_of_miss(training.positive, training.weights)
        ),
        budget=spec.size.max_items,
        proven_optimal=False,
        lower_bound=0.0,
        settings=settings | {"items": lines, "positive": training.outcome.positive},
        named_features=named,
        features=features,
    )
    return replace(model.with_profile(training), record=record)


def check_size(given: Mapping[Rule, int | None], size: ScoreSize) -> None:
    if len(given) > size.max_items:
        raise ConflictError(
            f"You wrote {len(given)} items, and the score may have {size.max_items}. "
            "Raise max_items, or remove an item."
        )
    for item, points in given.items():
        if abs(points or 0) > size.max_points:
            raise ConflictError(
                f"'{item}' is fixed at {points} points, and an item may have {size.max_points}. "
                "Raise max_points, or give it fewer."
            )


def _rows_to_learn_from(training: Sample, exemptions: RuleSet) -> tuple[Sample, float]:
    """Those that are not exempt, weighing as many rows as they tell. Then the smoothed rate of the others."""
    masses = masses_of(training)
    exempt = exemptions.covers(masses.table)
    rate = (masses.of(exempt & masses.positive) + training.base_rate) / (masses.of(exempt) + 1)
    weights = None if masses.weights is None else masses.weights / masses.design_effect
    rows = Sample(masses.table, masses.positive, weights=weights)
    if exempt.any():
        rows = rows.take(np.flatnonzero(~exempt))
        if not rows.rarer_class:
            raise ConflictError(
                "The rows that are not exempt hold one class or none, so no score can be fitted. "
                "Narrow or remove an exemption."
            )
    return rows, rate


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


def _offers(training: Sample, spec: PointsSpec, given: Mapping[Rule, int | None]) -> Iterator[Offer]:
    """Conditions that raise the risk. With gaps, taking points from the opposite rows is another item."""
    shared, table = spec.shared, training.table
    raising: Sequence[Condition] = shared.cut_points(training).conditions
    if shared.options.style != "plain":
        pointing = pointing_at_outcome(training, raising, True, set(shared.sliders.values()))
        raising = [condition for condition in raising if condition in pointing]
    names = dict.fromkeys(condition.variable for condition in raising)
    gaps = {name: training.mass(~table.present(name)) for name in names}
    own = {item.conditions[0] for item in given if len(item) == 1}
    own |= {condition.opposite() for condition in own if condition.op in OPPOSITE}
    for condition in raising:
        if condition not in own:
            yield Offer(condition)
            missing = gaps[condition.variable] if condition.is_bound and spec.size.max_points > 1 else 0
            # With more gaps than rows beyond the cut, the item would stand for "is recorded" in disguise.
            if missing and missing <= training.mass(condition_rows(table, condition)):
                yield Offer(condition.opposite(), -1)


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
