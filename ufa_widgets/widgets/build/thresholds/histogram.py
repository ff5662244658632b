"""A card's chart, as SVG: rows by outcome, the outcome's rate, the tails and the thresholds' intervals."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ufa_widgets.study.views.variables import NumberProfile, Tail
from ufa_widgets.templating import round_ticks


@dataclass(frozen=True)
class Histogram:
    """Places are percentages of the chart, from its top left corner."""

    cases: str  # SVG paths
    others: str
    rate: str
    tails: list[tuple[float, float, str]]
    intervals: list[tuple[float, float]]
    ticks: list[tuple[float, str]]

    @classmethod
    def of(
        cls,
        profile: NumberProfile,
        low: float,
        high: float,
        tails: Sequence[Tail | None],
        intervals: np.ndarray | None,
    ) -> Histogram:
        def across(value: float) -> float:
            return round(float(np.clip(100 * (value / 2 - low / 2) / (high / 2 - low / 2), 0, 100)), 1)

        def bars(bottoms: np.ndarray, tops: np.ndarray) -> str:
            bottoms, tops = (
                100 - 96 * counts / max(profile.rows.max(initial=0), 1) for counts in (bottoms, tops)
            )
            half = 0.44 * profile.width
            return "".join(
                f"M{across(x - half)} {bottom:.0f}V{top:.1f}H{across(x + half)}V{bottom:.0f}Z"
                for x, bottom, top in zip(profile.centres, bottoms, tops, strict=True)
                if top < bottom
            )

        edges = [
            (end, across(tail.bound.number), tail.risk)
            for end, tail in zip((0, 100), tails, strict=True)
            if tail
        ]
        known = [] if intervals is None else intervals[~np.isnan(intervals).any(axis=1)]
        return cls(
            cases=bars(0 * profile.rows, profile.positives),
            others=bars(profile.positives, profile.rows),
            rate=" ".join(
                f"{across(x)},{100 - 96 * y:.1f}" for x, y in zip(*profile.rate_curve, strict=True)
            ),
            tails=[(min(a, b), abs(a - b), risk) for a, b, risk in edges],
            intervals=[(across(start), across(stop) - across(start)) for start, stop in known],
            ticks=[(across(tick), f"{tick:,.6g}") for tick in round_ticks(low, high)],
        )


def sketch_path(rates: Sequence[float], highest: float) -> str:
    """Bars in a box of 48 by 16."""
    width = 48 / max(len(rates), 4)
    return "".join(
        f"M{index * width:.0f} 16v-{1 + 15 * min(rate / highest, 1):.0f}h{width - 1:.0f}V16Z"
        for index, rate in enumerate(rates)
    )
