"""The Flags tab: every flag, the rows by the flags that they raise, and one case at a time."""

from __future__ import annotations

from ...checkpoints import Checkpoint
from ...checks import checked
from ...flags.options import Correction
from ...study.views.flagging import Flagger, Flagging
from ...study.workspace import Plan
from ..core.link import Link
from ..core.panel import Panel, box, set_visible
from .case import CasePanel
from .chart import FlagChart
from .list import FlagList


class FlagsPanel(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-flags")
        self._flagger, self._worker = Flagger(), self.worker("flags")
        self._correction: Correction = None
        self._shows_validation = False
        self._asked: object = None
        self._answer: tuple[object, Flagging] | None = None
        self._drawn: object = None

        self._head, self._list = self.view("flags/head.html"), FlagList(link)
        self._above, self._below = self.view("flags/plot.html"), self.view("flags/counts.html")
        self._case = CasePanel(link)
        self._chart = FlagChart(self.guarded(self._case.pick))
        self._middle = box(
            box(self._above, self._chart.figure, self._below, classes="ufa-scroll"), classes="ufa-column"
        )
        self.children = [box(self._head, self._list, classes="ufa-column"), self._middle, self._case]

    def draw(self) -> None:
        self._ask(self.link.plan)
        answered, flagging = self._answer or (None, None)
        is_stale, has_flags = answered != self._asked, bool(flagging and flagging.flags)
        self._head.show(flagging=flagging, correction=self._correction or "", is_stale=is_stale)
        for part in (self._list, self._middle, self._case):
            set_visible(part, has_flags)
        if flagging is None or not has_flags:
            return
        on_validation = self._shows_validation and len(flagging.validation.up) > 0
        rows = flagging.validation if on_validation else flagging.training
        if self._drawn != (flagging, on_validation):
            self._drawn = flagging, on_validation
            self._chart.show_rows(flagging, rows)
            context = {"flagging": flagging, "outcome": flagging.plan.state.outcome}
            self._above.show(**context, on_validation=on_validation, rows=len(rows.up), dots=self._chart.dots)
            self._below.show(**context)
        self._list.show(flagging)
        self._case.show(flagging, rows)
        self._chart.show_case(self._case.case, self._case.row)

    def on_correction(self, value: str) -> None:
        self._correction = checked("The correction", value or None, Correction)

    def on_part(self, value: str) -> None:
        self._shows_validation = value == "validation"

    def _ask(self, plan: Plan) -> None:
        options, correction = plan.spec.options, self._correction
        # Rules and budgets have no bearing on flags.
        question = (plan.workspace, plan.spec.sliders, options.forbidden, options.miss_cost, correction)

        def job(checkpoint: Checkpoint) -> None:
            self._answer = question, self._flagger(plan, correction, checkpoint)
            self.link.redraw_soon()

        if question != self._asked:
            self._asked = question
            self._worker.submit(job)
