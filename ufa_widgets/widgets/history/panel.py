"""The History tab: every edit with its author, reason and effect; snapshots; and two models compared."""

from __future__ import annotations

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.errors import OptionError
from ufa_widgets.study.log.reasons import carried_reasons
from ufa_widgets.study.state import State
from ufa_widgets.study.views.effects import Effect, effect_of
from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.core.panel import Page, Panel, box

from .comparison import ComparisonPanel

_STEPS = 10


class HistoryPanel(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-columns", "ufa-history")
        self._page = 0
        self._effects: dict[State, Effect | None] = {}
        self._wanted: list[State] = []
        self._replayer = self.worker("history")
        self._log, self._comparison = self.view("history/history.html"), ComparisonPanel(link)
        self.children = [
            box(box(self._log, classes="ufa-scroll"), classes="ufa-column ufa-wide"),
            self._comparison,
        ]

    def draw(self) -> None:
        timeline, progress = self.link.journal.timeline, self.link.progress
        steps = list(timeline.steps)
        if (
            progress.result is not None
            and progress.result.is_final
            and progress.result.is_checked
            and progress.result.plan.state.form == progress.result.form
        ):
            self._effects[progress.result.plan.state] = Effect.of(progress.result)
        page = Page.of(steps[::-1], self._page, _STEPS)
        self._page = page.number
        earlier = [steps[max(step.number - 1, 0)] for step in page.items]
        self._log.show(
            page=page,
            earlier=earlier,
            carried={step.number: carried_reasons(timeline, step) for step in page.items},
            effects=self._effects,
            current=timeline.state,
            author=self.study.author,
            snapshots=timeline.snapshots,
        )
        self._replay([step.state for step in (*page.items, earlier[-1])])
        self._comparison.draw()

    def on_page(self, number: int) -> None:
        self._page = number

    def on_snapshot(self, name: str) -> None:
        timeline = self.link.journal.timeline
        if (step := timeline.snapshots.get(name.strip())) is None:
            self.study.snapshot(name)
        elif timeline.steps[step].state != timeline.state:
            raise OptionError(
                f"There is already a snapshot “{name.strip()}”, at step {step}. Use another name."
            )
        self._log.fill("name", "", replacing=name)

    def on_restore(self, step: int) -> None:
        history = self.study.history
        if step not in range(len(history)) or history[step].state != history[-1].state:
            self.study.restore(step)

    def on_reason(self, step: int, value: str) -> None:
        if value.strip():
            self.study.give_reason(step, value)

    def on_compare(self, step: int) -> None:
        self._comparison.before, self._comparison.after = step, None

    def _replay(self, states: list[State]) -> None:
        if states == self._wanted or self.link.progress.is_solving:
            return
        self._wanted = states

        def job(checkpoint: Checkpoint) -> None:
            for state in states:
                if state not in self._effects:
                    self._effects[state] = effect_of(self.link.journal, state, checkpoint)
                    self.link.redraw_soon()

        self._replayer.submit(job)
