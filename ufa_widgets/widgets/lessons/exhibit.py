"""A panel that stands alone in a notebook cell."""

from __future__ import annotations

import ipywidgets

from ufa_widgets.study.study import Study
from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.core.panel import Panel, close_all
from ufa_widgets.widgets.core.view import StyleSheet


class Exhibit(Panel):
    """It looks like the workbench and shows its errors. With a study, it redraws after each edit."""

    def __init__(self, study: Study | None = None) -> None:
        super().__init__(Link.to(study), "ufa-workbench", "ufa-lesson")
        self._error = self.view("lessons/error.html")

    def start(self, *parts: ipywidgets.Widget) -> None:
        """Draws once unguarded, so that a bad argument raises in the cell that gave it."""
        self.draw()
        self.children = [StyleSheet(), self._error, *parts]
        self.link.attach(self._redraw)

    def close(self) -> None:
        if parts := getattr(self, "children", ()):
            self.children = []
            self.link.detach(self._redraw)
            for part in parts:
                close_all(part)
        super().close()

    def _redraw(self) -> None:
        try:
            self.draw()
        except Exception as failure:
            self.link.report(failure)
        self._error.show(error=self.link.error)
