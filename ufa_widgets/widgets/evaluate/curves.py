"""The risk over time, by the model's answer."""

from __future__ import annotations

from typing import Any

from ufa_widgets.evaluation.measures.incidence import curves_by_tier
from ufa_widgets.reports.curves import curves_plot
from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.views.open_rows import rows_named
from ufa_widgets.widgets.core.link import Link

from .held_rows import HeldRowsPanel


class CurvesPanel(HeldRowsPanel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "evaluate/curves.html")

    def figures(self, result: Result, on: str) -> dict[str, Any]:
        judged = rows_named(self.link.journal, result, on)
        return {
            "plot": curves_plot(
                curves_by_tier(judged.rows, judged.prediction.everyone.answers, result.deployable.decision),
                self.words,
            )
        }
