"""How the model does on new rows, how much of the expert's logic it keeps, and its objective."""

from __future__ import annotations

from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.views import advice
from ufa_widgets.study.views.digest import likeness, likeness_to_truth
from ufa_widgets.study.views.preview import Rescored, rescore
from ufa_widgets.widgets.core.background import LEISURE
from ufa_widgets.widgets.core.final_test import ModelFigures
from ufa_widgets.widgets.core.link import Link


class VerdictPanel(ModelFigures):
    FORM = "rules"

    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-verdicts")
        # The first changes only with a new model; the second with every move of a slider.
        self._quality, self._objective = (
            self.view("build/model/quality.html"),
            self.view("build/model/objective.html"),
        )
        self._drawn_quality: object = None
        self._drawn_objective: object = None
        self._remedies: dict[str, advice.Remedy] = {}
        self.children = [self._quality, self._objective]

    def show(self, shown: Rescored | None, is_stale: bool) -> None:
        progress = self.link.progress
        if (result := progress.result) is None or shown is None:
            return
        if self._drawn_objective is not shown:
            self._drawn_objective = shown
            earlier = (
                rescore(progress.previous, self.link.plan) if progress.previous and not is_stale else None
            )
            self._objective.show(
                result=result,
                objective=shown.assessment.objective,
                figures=shown.training,
                earlier=earlier and earlier.assessment,
                options=result.fit.formulation.options,
                is_stale=is_stale,
            )
        self._draw_quality(result, progress.previous, not progress.is_current)

    def on_advice(self, fault: str) -> None:
        if remedy := self._remedies.pop(fault, None):
            self.study.set_options(**remedy.options)

    def _draw_quality(self, result: Result, previous: Result | None, is_stale: bool) -> None:
        task, is_checked = None, result.is_checked
        if result.is_final and is_checked:
            rank = 3 if advice.missed_goals(result) or advice.is_overfit(result) else LEISURE
            task = self.link.background.task(
                "advice", result, lambda stop, _: advice.remedies(result, stop), rank
            )
        situation = (
            result,
            previous,
            is_stale,
            self.test_situation,
            task and task.is_done,
            is_checked or result.share_checked,
            is_checked,
        )
        if situation == self._drawn_quality:
            return
        self._drawn_quality = situation
        self._remedies = dict(task.value or {}) if task and not is_stale else {}
        self._quality.show(
            result=result,
            columns=result.plan.workspace.columns,
            is_stale=is_stale,
            is_checked=is_checked,
            is_overfit=result.is_final and is_checked and advice.is_overfit(result),
            remedies=self._remedies,
            has_tried=bool(task and task.is_done),
            to_previous=likeness(previous.rules, result) if previous else None,
            to_truth=likeness_to_truth(result),
            test=self.final_test(result),
        )
