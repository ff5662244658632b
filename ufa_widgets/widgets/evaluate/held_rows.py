"""A panel that shows the model on one set of rows, which the user picks."""

from __future__ import annotations

from typing import Any

from ufa_widgets.errors import UfaError
from ufa_widgets.reports.rendering import shared_parts
from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.views.open_rows import open_rows
from ufa_widgets.widgets.core.link import Link, explain
from ufa_widgets.widgets.core.panel import Panel, box


class HeldRowsPanel(Panel):
    def __init__(self, link: Link, template: str) -> None:
        super().__init__(link, "ufa-column", "ufa-checks")
        self._rows = ""
        self._drawn: object = None
        self._view = self.view(template)
        self.children = [box(self._view, classes="ufa-scroll")]

    def figures(self, result: Result, on: str) -> dict[str, Any]:
        raise NotImplementedError

    def draw(self) -> None:
        journal, result = self.link.journal, self.link.handed_over
        if self._drawn == (situation := (result, len(journal.timeline.steps), self._rows)):
            return
        self._drawn = situation
        context: dict[str, Any] = {"result": result, "parts": shared_parts(), "fault": ""}
        if result is not None:
            names = open_rows(journal, result)
            chosen = self._rows if self._rows in names else next(iter(names))
            context |= {"names": names, "chosen": chosen}
            try:
                context |= self.figures(result, chosen)
            except UfaError as fault:
                context["fault"] = explain(fault)
        self._view.show(**context)

    def on_pick_rows(self, value: str) -> None:
        self._rows = value
