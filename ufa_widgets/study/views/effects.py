"""What each step of the history did to the model."""

from __future__ import annotations

from dataclasses import dataclass

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.errors import UfaError
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.study.log.journal import Journal
from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.state import State


@dataclass(frozen=True)
class Effect:
    objective: float
    validation: Figures
    yardstick: object = None  # two steps can be called better or worse only if this is the same

    @classmethod
    def of(cls, result: Result) -> Effect:
        options = result.plan.state.options
        yardstick = (
            options.miss_cost,
            options.goals,
            options.confidence,
            options.loss,
            options.style,
            result.plan.training.mass(),
        )
        return cls(result.objective.total, result.validation, (*yardstick, result.plan.state.form))


def effect_of(journal: Journal, state: State, checkpoint: Checkpoint) -> Effect | None:
    """None for a state that has no model, as when required rules exceed the budget."""
    try:
        result = journal.solve(state, checkpoint)
        result.held_out(checkpoint)
        return Effect.of(result)
    except UfaError:
        return None
