"""A points score as its tab shows it: its items, each total's risk, and whether the risks come true."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ufa_widgets.evaluation.exploring.telling_gaps import risky_gaps, telling_gap
from ufa_widgets.evaluation.measures.calibration import risk_bands
from ufa_widgets.evaluation.measures.estimates import Share
from ufa_widgets.evaluation.measures.ranking import auroc
from ufa_widgets.evaluation.resampling.held_out import HeldOut
from ufa_widgets.learning.points.fitting import ScoreFit
from ufa_widgets.messages import code_of
from ufa_widgets.rules.conditions import Condition, Rule, Side
from ufa_widgets.study.edits.set_aside import SET_ASIDE
from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.state import ExpertItem
from ufa_widgets.study.workspace import Plan
from ufa_widgets.tables.columns.column import NUMBER

_BANDS = 6
_MOST_CHOICES = 600
_MOST_GAPS = 2


@dataclass(frozen=True)
class ScoreLine:
    """`own` is the expert's entry for the item, and `slider` a variable of it that has sliders."""

    rule: Rule
    points: int
    own: ExpertItem | None
    slider: str


@dataclass(frozen=True)
class TotalLine:
    """The cases among the rows with one total. Exempt rows are not counted."""

    total: int
    risk: float
    training: Share
    validation: Share


class ScoreView:
    """It is worked out in the background, so that drawing it counts no rows."""

    def __init__(self, result: Result[ScoreFit]) -> None:
        self.result, self.model, plan = result, result.fit.model, result.plan
        parts = {"training": plan.training, "validation": plan.workspace.validation}
        self.part, self.is_checked = plan.workspace.in_view[0], result.is_checked
        self.lines = [self._line(*item) for item in zip(result.rules, result.points, strict=True)]
        self.similarity = result.similarity if len(result.fit.written) else None
        self.cautions = [said for said in result.early_cautions if code_of(said) != SET_ASIDE]
        self.unused_gaps = _unused_gaps(result)
        counted = [
            (rows, self.model.score(rows.table), ~self.model.exempt(rows.table)) for rows in parts.values()
        ]
        self.totals = [
            TotalLine(
                total,
                self.model.risk_of(total),
                *(Share.among(r, (t == total) & used) for r, t, used in counted),
            )
            for total in np.unique(np.concatenate([totals[used] for _, totals, used in counted])).tolist()
        ]
        judged = {"training": HeldOut.by(self.model, plan.training)}
        judged |= {"validation": result.held_out()} if self.is_checked else {}
        self.auroc = {name: auroc(one.rows, one.risks) for name, one in judged.items()}
        self.calibration = {
            name: risk_bands(one.rows, one.risks, _BANDS) for name, one in judged.items() if len(one.rows)
        }

    def about_gaps(self, noun: str) -> str:
        return " ".join(self.model.about_gaps(self.result.plan.workspace.columns, noun))

    @property
    def highest_risk(self) -> float:
        """The end of the calibration plot's axes: a round share that holds all of its marks."""
        marks = (max(risk, found.interval[1]) for bands in self.calibration.values() for risk, found in bands)
        highest = max(marks)
        return next(end for end in (0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 1.0) if end >= highest)

    def _line(self, rule: Rule, points: int) -> ScoreLine:
        plan, columns = self.result.plan, self.result.plan.workspace.columns
        in_use = (i for i in plan.state.items if not i.rejected and i.text not in plan.item_faults)
        lines = ((item, plan.workspace.parse(item.text)[0]) for item in in_use)
        own, line = next(
            (pair for pair in lines if plan.spec.resolve(plan.training, pair[1]).rules[0] == rule),
            (None, None),
        )
        movable = (
            rule.conditions if line is None else [c for c in line.rules[0].conditions if c.follows_slider]
        )
        return ScoreLine(
            rule, points, own, next((c.variable for c in movable if columns[c.variable].kind == NUMBER), "")
        )


def _unused_gaps(result: Result[ScoreFit]) -> list[tuple[Condition, Share]]:
    """The gaps that hold the most cases beyond the usual. Only the expert can make them items."""
    training, spec = result.plan.training, result.fit.spec
    used = {condition for item in result.rules for condition in item.conditions}
    gaps = [pair for pair in risky_gaps(training, spec) if pair[0] not in used]
    return sorted(gaps, key=lambda pair: (training.base_rate - pair[1].value) * pair[1].total)[:_MOST_GAPS]


def ready_conditions(plan: Plan) -> list[Condition]:
    """What can be picked for an item: each slider, each category and each telling gap."""
    table = plan.training.table
    found: list[Condition] = []
    for name in sorted(table.usable(), key=lambda name: table.columns[name].title.lower()):
        if name in plan.spec.options.forbidden or len(found) >= _MOST_CHOICES:
            continue
        if table.columns[name].kind == NUMBER:
            found += [Condition(name, side.adjective) for side in Side if plan.slider(name, side)]
        else:
            found += [Condition(name, "in", (label,)) for label in table.categories(name).labels]
        found += [Condition(name, "missing")] * bool(telling_gap(plan.training, name))
    return found
