"""Two models of the history, rule by rule."""

from __future__ import annotations

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.errors import UfaError
from ufa_widgets.study.log.timeline import Step
from ufa_widgets.study.state import State
from ufa_widgets.study.views.comparison import Comparison
from ufa_widgets.widgets.core.link import Link, explain
from ufa_widgets.widgets.core.panel import Page, Panel, box
from ufa_widgets.widgets.core.typed import typed_number

_ROWS = 8


class ComparisonPanel(Panel):
    """`before` and `after` are step numbers. Without them: the step before the latest, and the latest."""

    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-column", "ufa-comparison")
        self.before: int | None = None
        self.after: int | None = None
        self._asked: tuple[State, State] | None = None
        self._answer: tuple[object, Comparison | UfaError] | None = None
        self._comparer = self.worker("compare")
        self._view = self.view("history/comparison.html")
        self.children = [box(self._view, classes="ufa-scroll")]

    def draw(self) -> None:
        steps = list(self.link.journal.timeline.steps)
        before = _step(steps, len(steps) - 2 if self.before is None else self.before)
        after = _step(steps, len(steps) - 1 if self.after is None else self.after)
        if (asked := (before.state, after.state)) != self._asked:
            self._asked, self._page = asked, 0
            self._comparer.submit(lambda checkpoint: self._compare(asked, checkpoint))
        answer = self._answer[1] if self._answer and self._answer[0] == asked else None
        comparison = answer if isinstance(answer, Comparison) else None
        self._view.show(
            steps={str(step.number): f"{step.number}. {step.summary[:70]}" for step in reversed(steps)},
            before=str(before.number),
            after=str(after.number),
            comparison=comparison,
            error=explain(answer) if isinstance(answer, UfaError) else "",
            page=Page.of(comparison.changed, self._page, _ROWS) if comparison else None,
            outcome=after.state.outcome,
            columns=self.link.plan.workspace.columns,
        )

    def on_before(self, value: str) -> None:
        self.before = int(typed_number("A step", value))

    def on_after(self, value: str) -> None:
        self.after = int(typed_number("A step", value))

    def _compare(self, states: tuple[State, State], checkpoint: Checkpoint) -> None:
        try:
            before, after = (self.link.journal.solve(state, checkpoint) for state in states)
            self._answer = states, Comparison.of(before, after)
        except UfaError as failure:
            self._answer = states, failure
        self.link.redraw_soon()


def _step(steps: list[Step], number: int) -> Step:
    return steps[max(0, min(number, len(steps) - 1))]
