"""The model: its rules, objective, similarity to the expert's rules, and figures on held-out rows."""

from __future__ import annotations

from typing import Any

from ...errors import ConflictError
from ...evaluation.reach import reach
from ...study.live import Progress
from ...study.result import Result
from ...study.views.digest import likeness, likeness_to_truth, revealed_figures
from ...study.views.preview import rescore
from ...study.workspace import Plan
from ..core.link import Link, explain
from ..core.panel import Panel, box


class ModelPanel(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-column", "ufa-result")
        # The first changes with every move of a slider; the second only with a new model.
        self._model, self._quality = self.view("build/model.html"), self.view("build/model_quality.html")
        self._drawn_model: object = None
        self._drawn_quality: object = None
        self._is_confirming = False
        self.children = [box(self._model, self._quality, classes="ufa-scroll")]

    def draw(self) -> None:
        progress, plan = self.link.progress, self.link.plan
        # Every keystroke on the page redraws, and scoring a model reads all the training rows.
        if self._drawn_model != (progress, plan, self.link.dragged):
            self._draw_model(progress, plan)
            self._drawn_model = progress, plan, self.link.dragged
        self._draw_quality(progress.result, progress.previous, not progress.is_current)

    def _draw_model(self, progress: Progress, plan: Plan) -> None:
        result, error = progress.result, progress.error
        is_stale = not progress.is_current or self.link.dragged is not None
        context: dict[str, Any] = {
            "error": explain(error) if error else "",
            "budget_that_works": error.budget if isinstance(error, ConflictError) else None,
            "is_stale": is_stale,
            "result": result,
        }
        if result is not None:
            moved = rescore(result, plan) if is_stale else None
            shown = moved or rescore(result, result.plan)
            assert shown is not None
            earlier = rescore(progress.previous, plan) if progress.previous and not is_stale else None
            formulation, rows = result.solution.formulation, (plan if moved else result.plan).training
            context |= {
                "shown": shown,
                "reach": reach(shown.model, rows),
                "was": earlier.assessment.objective.total if earlier else None,
                "formulation": formulation,
                "outcome": result.plan.state.outcome,
            }
        self._model.show(**context)

    def on_budget(self, budget: int) -> None:
        self.study.set_options(budget=budget)

    def on_balance(self) -> None:
        self.study.set_options(miss_cost="balanced")

    def on_rows(self, selection: str) -> None:
        self.link.request = "rows", {"selection": selection}

    def on_ask_to_reveal(self, value: bool) -> None:
        self._is_confirming = value

    def on_reveal(self) -> None:
        self._is_confirming = False
        self.study.reveal_test()

    def _draw_quality(self, result: Result | None, previous: Result | None, is_stale: bool) -> None:
        timeline = self.link.journal.timeline
        reveals = len(timeline.reveals)
        situation = result, previous, is_stale, reveals, self._is_confirming
        if result is None or situation == self._drawn_quality:
            return
        self._drawn_quality = situation
        self._quality.show(
            result=result,
            is_stale=is_stale,
            kept=result.solution.assessment.kept,
            to_previous=likeness(previous.rules, result) if previous else None,
            to_truth=likeness_to_truth(result),
            test=revealed_figures(timeline, result),
            sealed=result.plan.workspace.source.test_size,
            reveals=reveals,
            is_confirming=self._is_confirming,
        )
