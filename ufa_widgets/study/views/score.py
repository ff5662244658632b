"""A points score as its tab shows it: its items, each total's risk, and whether the risks come true."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ufa_widgets.evaluation.measures.calibration import risk_bands
from ufa_widgets.evaluation.measures.estimates import Share
from ufa_widgets.evaluation.measures.ranking import auroc
from ufa_widgets.evaluation.resampling.held_out import HeldOut
from ufa_widgets.learning.points.edges import is_edge
from ufa_widgets.learning.points.fitting import ScoreFit
from ufa_widgets.messages import code_of
from ufa_widgets.models.bands import Banded
from ufa_widgets.models.points_model import PointsModel
from ufa_widgets.study.edits.set_aside import SET_ASIDE
from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.state import ExpertItem

_BANDS = 6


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
        in_use = (
            item for item in plan.state.items if not item.rejected and item.text not in plan.item_faults
        )
        # The expert's entry for each item that is theirs.
        self.own = {
            plan.spec.resolve(plan.training, plan.item_line(item.text)).rules[0]: item for item in in_use
        }
        self.similarity = result.similarity if len(result.fit.written) else None
        self.cautions = [said for said in result.early_cautions if code_of(said) != SET_ASIDE]
        self.banded = self.model.banded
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

    def entries_of(self, one: Banded) -> list[ExpertItem]:
        return [self.own[item] for item in one.items if item in self.own and is_edge(item)]

    def about_gaps(self, noun: str) -> str:
        return " ".join(self.model.about_gaps(self.result.plan.workspace.columns, noun))

    @property
    def highest_risk(self) -> float:
        """The end of the calibration plot's axes: a round share that holds all of its marks."""
        marks = (max(risk, found.interval[1]) for bands in self.calibration.values() for risk, found in bands)
        highest = max(marks)
        return next(end for end in (0.02, 0.05, 0.1, 0.2, 0.4, 0.6, 1.0) if end >= highest)


class ScoreChanges(NamedTuple):
    """From one score to the next. `was` has a band's former points, or None if it is new, by variable and
    words.
    """

    was: dict[tuple[str, str], int | None]
    gone: list[str]
    tiers: list[str]  # each one's former totals, if they have changed

    @classmethod
    def between(cls, before: PointsModel | None, now: PointsModel) -> ScoreChanges:
        if before is None or before.outcome != now.outcome:
            return cls({}, [], [])
        old, new = (
            {(one.name, band.words): band.points for one in model.banded for band in one.bands}
            | {("", str(item)): points for item, points in model.other_items.items()}
            for model in (before, now)
        )
        gone = [c.label or name for name, c in before.columns.items() if name not in now.columns]
        has_moved = before.decision != now.decision and len(before.decision.names) == len(now.decision.names)
        return cls(
            {key: old.get(key) for key in new if old.get(key) != new[key]},
            gone,
            before.tier_totals * has_moved,
        )
