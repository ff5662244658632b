"""The Flags tab: every flag, with one case at a time beside them."""

from __future__ import annotations

from collections.abc import Callable

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.study.views.flagging import FlaggedRows, Flagger, Flagging, Raised
from ufa_widgets.study.workspace import Plan
from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.core.panel import Page, Panel, box, set_visible

from .case import CasePanel
from .chart import FlagChart

_FLAGS_A_PAGE = 8


class FlagsPanel(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-flags")
        self._case = CasePanel(link)
        self._counting = CountingPanel(link, self._case.pick)
        self.children = [box(self._counting, classes="ufa-scroll ufa-flags-main"), self._case]

    def draw(self) -> None:
        self._counting.draw()
        self._case.show(self._counting.flagging, self._counting.rows)
        self._counting.ring(self._case.raised, self._case.row)


class CountingPanel(Panel):
    """`flagging` is the one on show, and `rows` are those in the chart; None without flags."""

    def __init__(self, link: Link, on_pick: Callable[[int], None]) -> None:
        super().__init__(link, "ufa-pair")
        self.flagging: Flagging | None = None
        self.rows: FlaggedRows | None = None
        self._flagger, self._worker = Flagger(), self.worker("flags")
        self._shows_validation = False
        self._asked: object = None
        self._answer: tuple[object, Flagging] | None = None
        self._head, self._list = self.view("flags/head.html"), self.view("flags/list.html")
        self._above, self._below = self.view("flags/plot.html"), self.view("flags/counts.html")
        self._chart = FlagChart(self.guarded(on_pick))
        self._plot = box(self._above, self._chart.figure, self._below, classes="ufa-column")
        self.children = [box(self._head, self._list, classes="ufa-column"), self._plot]

    def draw(self) -> None:
        plan = self.link.plan
        self._ask(plan)
        answered, flagging = self._answer or (None, None)
        self._head.show(
            flagging=flagging, correction=plan.state.correction or "", is_stale=answered != self._asked
        )
        self.flagging, self.rows = flagging if flagging and flagging.flags else None, None
        set_visible(self._plot, self.flagging is not None)
        if (flagging := self.flagging) is None:
            self._list.value = ""
            return
        on_validation = self._shows_validation and len(flagging.validation.up) > 0
        self.rows = rows = flagging.validation if on_validation else flagging.training
        context = {"flagging": flagging, "outcome": flagging.plan.state.outcome}
        self._list.show(**context, page=Page.of(flagging.flags, self._page, _FLAGS_A_PAGE))
        if self.has_changed(flagging, on_validation, self.words):
            self._chart.show_rows(flagging, rows)
            self._above.show(**context, on_validation=on_validation, rows=len(rows.up), dots=self._chart.dots)
            self._below.show(**context)

    def ring(self, raised: Raised | None, row: int | None) -> None:
        if self.flagging is not None:
            self._chart.show_case(raised, row)

    def on_correction(self, value: str) -> None:
        self.study.set_options(correction=value or None)

    def on_part(self, value: str) -> None:
        self._shows_validation = value == "validation"

    def _ask(self, plan: Plan) -> None:
        options = plan.spec.options
        # Rules and budgets have no bearing on flags.
        question = (
            plan.workspace,
            plan.spec.sliders,
            options.forbidden,
            options.miss_cost,
            plan.state.correction,
        )

        def job(checkpoint: Checkpoint) -> None:
            self._answer = question, self._flagger(plan, checkpoint)
            self.link.redraw_soon()

        if question != self._asked:
            self._asked = question
            self._worker.submit(job)
