"""What is wrong with a model on held-out rows, and remedies that have been tried."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.errors import ConflictError
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.learning.goals import Goals
from ufa_widgets.learning.options import Options
from ufa_widgets.messages import Message
from ufa_widgets.study.solving.result import Result, solve
from ufa_widgets.templating import percent

SHORT, OVERFIT, FREE = "short", "overfit", "free"
_LEAST_GAP = 0.05
_CLEAR_Z = 2.0


@dataclass(frozen=True)
class Remedy:
    """`options` are for `Study.set_options`. `promise` says what they gave when they were tried."""

    button: str
    promise: str
    options: dict[str, Any]


def missed_goals(result: Result) -> Goals:
    return result.plan.state.options.goals.missed(result.validation)


def is_overfit(result: Result) -> bool:
    """Whether it does better on the training rows than on the validation rows, by more than chance."""
    shares = (result.validation.sensitivity, result.validation.specificity)
    if not all(share.total for share in shares):
        return False
    error = math.sqrt(sum(share.value * (1 - share.value) / share.size for share in shares)) / 2
    return _gap(result) > max(_LEAST_GAP, _CLEAR_Z * error)


def remedies(result: Result, checkpoint: Checkpoint) -> dict[str, Remedy]:
    """By the fault that each cures. A fault for which nothing worked has no entry."""
    found = {
        SHORT: _with_confidence(result, checkpoint) if missed_goals(result) else None,
        OVERFIT: _simpler_model(result, checkpoint) if is_overfit(result) else None,
        FREE: _free_rules(result, checkpoint) if result.plan.state.options.style == "plain" else None,
    }
    return {fault: remedy for fault, remedy in found.items() if remedy}


def _with_confidence(result: Result, checkpoint: Checkpoint) -> Remedy | None:
    """For a goal that was asked of the training rows alone. The goal itself stays as it was typed."""
    trials = (
        {} if result.fit.aim.is_expected else {"Make it hold on new rows": {"confidence": Options.confidence}}
    )
    for button, options, tried in _tried(result, trials, checkpoint):
        return Remedy(button, _promise(tried), options)
    return None


def _simpler_model(result: Result, checkpoint: Checkpoint) -> Remedy | None:
    size = result.rules.complexity
    trials: dict[str, dict[str, Any]] = {"Use plain rules": {"style": "plain"}}
    trials |= {f"Set the budget to {n}": {"budget": n} for n in (2 * size // 3, size // 2, size // 3) if n}
    for button, options, tried in _tried(result, trials, checkpoint):
        if _gap(tried) < _gap(result) and _merit(tried.validation) >= _merit(result.validation) - 0.01:
            return Remedy(button, _promise(tried), options)
    return None


def _free_rules(result: Result, checkpoint: Checkpoint) -> Remedy | None:
    rows, options = result.held_out(checkpoint).rows, result.plan.state.options
    if not rows.rarer_class:
        return None
    training = result.plan.training
    balanced = (1 - training.base_rate) / training.base_rate
    miss_cost = balanced if options.goals else options.cost_of_miss(training)
    weights = rows.by_amount.weights
    costs = np.where(rows.positive, miss_cost, 1.0) * (1.0 if weights is None else weights)
    for button, changes, free in _tried(result, {"Allow any rules": {"style": "free"}}, checkpoint):
        if len(free.held_out(checkpoint).rows) != len(rows):  # some fold had no model
            continue
        before, after = (
            costs * (one.held_out(checkpoint).prediction.positive != rows.positive) for one in (result, free)
        )
        gains = before - after
        if gains.sum() > _CLEAR_Z * math.sqrt(replace(rows, weights=None).variance(gains)) and len(
            missed_goals(free)
        ) <= len(missed_goals(result)):
            return Remedy(button, _promise(free), changes)
    return None


def _tried(
    result: Result, trials: dict[str, dict[str, Any]], checkpoint: Checkpoint
) -> Iterator[tuple[str, dict[str, Any], Result]]:
    for button, options in trials.items():
        plan = result.plan.with_options(**options)
        if plan.state.options != result.plan.state.options:
            try:
                tried = solve(plan, checkpoint)
            except ConflictError:
                continue
            tried.held_out(checkpoint)
            yield button, options, tried


def _promise(tried: Result) -> str:
    figures = tried.validation
    caught, cleared = percent(figures.sensitivity.value), percent(figures.specificity.value)
    return Message(
        "promise",
        "That model catches {caught} and clears {cleared} of the new {rows}.",
        caught=caught,
        cleared=cleared,
    )


def _merit(figures: Figures) -> float:
    return (figures.sensitivity.value + figures.specificity.value) / 2


def _gap(result: Result) -> float:
    return _merit(result.training) - _merit(result.validation)
