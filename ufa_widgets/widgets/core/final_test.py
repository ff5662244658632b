"""What the panels of both forms of model do with their figures. final_test.html draws it."""

from __future__ import annotations

from typing import Any, ClassVar

from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.views.digest import about_test, earlier_test, goals_borne_out, revealed_figures

from .panel import Panel


class ModelFigures(Panel):
    """Only the form in view has one, so a look is never spent on the other."""

    FORM: ClassVar[str]
    _is_confirming = False

    @property
    def test_situation(self) -> tuple[int, bool]:
        """The looks so far, and whether a reveal is being confirmed."""
        timeline = self.link.journal.timeline
        reveals = len(timeline.test_looks) + len(timeline.earlier_reveals)
        return reveals, self._is_confirming

    def final_test(self, result: Result) -> dict[str, Any]:
        reveals, is_confirming = self.test_situation
        timeline = self.link.journal.timeline
        figures = revealed_figures(timeline, result)
        return {
            "figures": figures,
            "sealed": result.plan.workspace.sealed if not figures else 0,
            "reveals": reveals,
            "is_confirming": is_confirming,
            "bounds": list(about_test(timeline, result)),
            "outlook": goals_borne_out(result, filter(None, [figures])) if result.is_checked else [],
            "earlier": earlier_test(timeline),
        }

    def on_rows(self, selection: str, part: str) -> None:
        self.link.request = "rows", {"selection": selection, "part": part, "form": self.FORM}

    def on_use_all_rows(self) -> None:
        if not self.study.state.all_rows:
            self.study.use_all_rows()

    def on_ask_to_reveal(self, value: bool) -> None:
        self._is_confirming = value

    def on_reveal(self) -> None:
        if self._is_confirming and self.study.state.form == self.FORM:
            self.study.reveal_test()
        self._is_confirming = False
