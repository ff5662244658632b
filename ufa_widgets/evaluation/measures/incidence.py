"""The risk over time: one less Kaplan and Meier's curve or, with a competing event, Aalen and Johansen's."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ufa_widgets.errors import OptionError
from ufa_widgets.evaluation.measures.estimates import Estimate, wilson, with_intervals
from ufa_widgets.models.model import Decision
from ufa_widgets.tables.rows.follow_up import FollowUp
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.templating import round_ticks

_MOST_POINTS = 60


@dataclass(frozen=True)
class Curve:
    """At each of `times`: the risk so far with its interval, and the rows still followed."""

    times: np.ndarray
    risks: list[Estimate]
    at_risk: np.ndarray


def incidence(rows: Sample, times: np.ndarray) -> Curve:
    """`rows` include the censored. The variance is the infinitesimal jackknife's, which without weights,
    groups and competing events is Greenwood's. Past a last row that is censored, the risk is unknown.
    """
    assert rows.times is not None
    distinct, places = np.unique(rows.times, return_inverse=True)
    is_case, has_ended = rows.endings == 1, rows.endings != 0
    mass = rows.each_weight
    followed = np.bincount(places, mass)[::-1].cumsum()[::-1]
    of_event, of_any = (np.bincount(places, mass * ended) / followed for ended in (is_case, has_ended))
    free_before = np.append(1.0, (1 - of_any)[:-1].cumprod())
    risk = (free_before * of_event).cumsum()
    left = np.divide(1, followed * (1 - of_any), out=np.zeros(len(distinct)), where=of_any < 1 - 1e-12)
    # A row's part in the error at time t is a − risk(t) · b, each summed up to t or to its own end.
    exposed = (free_before * of_event / followed + risk * of_any * left).cumsum(), (of_any * left).cumsum()
    b_at_end = has_ended * left[places]
    at_end = (
        is_case * (free_before / followed)[places] + risk[places] * b_at_end - exposed[0][places],
        b_at_end - exposed[1][places],
    )
    at_risk = len(rows) - np.sort(rows.times).searchsorted(times)
    risks = []
    for place, count in zip(distinct.searchsorted(times, "right") - 1, at_risk, strict=True):
        if not count and of_any[-1] < 1 - 1e-12:
            risks.append(Estimate.unknown())
            continue
        value = float(np.clip(risk[place], 0, 1)) if place >= 0 else 0.0
        errors = np.where(
            places <= place, at_end[0] - value * at_end[1], value * exposed[1][place] - exposed[0][place]
        )
        variance = rows.variance(errors) if 0 < value < 1 else 0.0
        # A risk of 0 or 1 shows no variance, and is as sure as the rows that were followed make it.
        size = value * (1 - value) / variance if variance else len(rows) if value else count
        risks.append(Estimate(value, wilson(value, max(size, 1))))
    return Curve(times, risks, at_risk)


def risk_at_horizon(rows: Sample) -> Estimate:
    assert rows.outcome.follow_up is not None
    return incidence(rows.everyone, np.array([rows.outcome.follow_up.horizon])).risks[0]


@dataclass(frozen=True)
class Curves:
    """Up to the horizon, for each answer of a model. `marks` are the round times that are labelled."""

    follow_up: FollowUp
    by_answer: dict[str, Curve]
    marks: np.ndarray
    unit: str
    per_unit: float  # how many of the follow-up's own units make one of `unit`

    @classmethod
    def of(cls, rows: Sample, answers: Mapping[str, np.ndarray]) -> Curves:
        """Each of `answers` marks some of `rows.everyone`."""
        everyone, follow_up = rows.everyone, rows.outcome.follow_up
        if follow_up is None or everyone.times is None:
            raise OptionError("The outcome has no follow-up. Give time= and horizon=.")
        count, _, unit = follow_up.span(follow_up.horizon).partition(" ")
        shown = float(count.replace(",", ""))
        shown, unit = (12 * shown, "month") if unit.startswith("year") and shown < 3 else (shown, unit)
        per_unit = follow_up.horizon / shown
        marks = np.linspace(0, shown, 5) if shown in (12, 24) else round_ticks(0, shown, most=6)
        marks = np.minimum(per_unit * marks, follow_up.horizon)
        times = np.unique(everyone.times[everyone.positive])
        if len(times) > _MOST_POINTS:
            times = np.linspace(0, follow_up.horizon, _MOST_POINTS)
        times = np.unique([*times, *marks, follow_up.horizon])
        bare = everyone.bare
        curves = {
            name: incidence(bare.take(np.flatnonzero(own)), times)
            for name, own in answers.items()
            if own.any()
        }
        return cls(follow_up, curves, marks, unit.removesuffix("s") + "s" * bool(unit), per_unit)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(
            {"answer": name, "time": time, "at_risk": at_risk, **with_intervals({"risk": risk})}
            for name, curve in self.by_answer.items()
            for time, at_risk, risk in zip(curve.times, curve.at_risk, curve.risks, strict=True)
        )


def curves_by_tier(rows: Sample, answers: np.ndarray, decision: Decision) -> Curves:
    """From the highest. `answers` are for `rows.everyone`."""
    return Curves.of(rows, {name: answers == place for place, name in reversed([*enumerate(decision.names)])})
