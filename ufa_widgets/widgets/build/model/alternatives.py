"""Other good models, side by side."""

from __future__ import annotations

from ufa_widgets.study.views.choices import alternatives_to
from ufa_widgets.widgets.core.background import Task
from ufa_widgets.widgets.core.link import Link, explain
from ufa_widgets.widgets.core.panel import Panel

_SHOWN = 4


class AlternativesPanel(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self.is_open = False
        self._task: Task | None = None
        self._view = self.view("build/model/alternatives.html")
        self.children = [self._view]

    def draw(self) -> None:
        progress, self._task = self.link.progress, None
        result = progress.result if self.is_open else None
        if result is not None and result.is_final and progress.is_current:
            self._task = self.link.background.task(
                "alternatives",
                result,
                lambda stop, tick: alternatives_to(result, _SHOWN, None, None, stop, tick),
                -1,
            )
        failure = self._task and self._task.failure
        self._view.show(result=result, task=self._task, error=failure and explain(failure))

    def on_adopt(self, index: int) -> None:
        if self.is_open and self._task and self._task.value:
            self.study.adopt(self._task.value[index])
        self.is_open = False

    def on_close_alternatives(self) -> None:
        self.is_open = False
