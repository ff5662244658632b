"""Column generation, one round at a click."""

from __future__ import annotations

from ufa_widgets.study.study import Study

from .exhibit import Exhibit
from .generation import Generation
from .ledger import rows_of, small_formulation


class Stepper(Exhibit):
    """Steps through the study's problem as it stands now. Later edits do not reach it."""

    def __init__(self, study: Study) -> None:
        super().__init__()
        self.generation, self._outcome = Generation(small_formulation(study)), study.state.outcome.name
        self._steps, self._step = [*self.generation.rounds, self.generation.final], 0
        self._view = self.view("lessons/stepper.html")
        self.start(self._view)

    def on_go(self, step: int) -> None:
        self._step = min(max(step, 0), len(self._steps) - 1)

    def draw(self) -> None:
        self._view.show(
            generation=self.generation,
            columns=rows_of(self.generation.formulation),
            outcome=self._outcome,
            step=self._step,
            round=self._steps[self._step],
        )
