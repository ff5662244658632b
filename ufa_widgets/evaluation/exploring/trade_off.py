"""Models from few false alarms to few misses."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.learning.goals import Reached
from ufa_widgets.learning.parallel import Tick, run_all
from ufa_widgets.learning.rule_sets.fitting import RuleSetFit
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.rows.sample import Sample

from .refits import refit

_SHARES_TO_REACH = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.97, 0.99)
_MODELS = 13


def trade_off(
    solution: RuleSetFit, n_jobs: int | None, checkpoint: Checkpoint, tick: Tick
) -> list[tuple[dict[str, float], RuleSet]]:
    """Options with their models, by the share of rows flagged. No two flag the same rows."""
    formulation, dial = solution.formulation, solution.spec.options.goals.dial
    training = formulation.sample
    by_rows: dict[tuple[int, bytes], tuple[dict[str, float], RuleSet]] = {}
    caught = [0.0, 1.0]

    def add(name: str, values: list[float]) -> None:
        calls = [
            (refit, (training, replace(solution.spec, slack=1.0).with_options(**{name: value})))
            for value in values
        ]
        for value, rules in zip(values, run_all(calls, n_jobs, checkpoint, tick), strict=True):
            if (
                rules is not None
                and 0 < (flagged := formulation.model(rules).flagged(training.table)).mean() < 1
            ):
                key = int(flagged.sum()), np.packbits(flagged).tobytes()
                if name == dial or key not in by_rows:
                    by_rows[key] = {name: value}, rules
                caught.append(Reached.on(training, flagged).sensitivity)

    add(dial, _settings(dial, training))
    if dial == "miss_cost":  # a cost jumps from one model to a distant one, and a goal reaches those between
        add("min_sensitivity", _in_the_gaps(caught, _MODELS - 1 - len(by_rows)))
    return [by_rows[key] for key in sorted(by_rows)]


def _in_the_gaps(taken: list[float], count: int) -> list[float]:
    chosen: list[float] = []
    for _ in range(count):
        free = [share for share in np.arange(2, 20) / 20 if share not in chosen]
        chosen.append(float(max(free, key=lambda share: np.abs(np.array(taken + chosen) - share).min())))
    return chosen


def _settings(dial: str, training: Sample) -> list[float]:
    rate = training.base_rate
    if dial == "miss_cost":
        # Around the cost at which flagging everyone is as bad as flagging no one.
        spread = (1 - rate) / rate * np.geomspace(min(0.35, rate / (1 - rate)), 1.6 / rate**0.25, _MODELS)
    elif dial == "max_flagged":
        spread = np.geomspace(rate / 5, min(0.9, 2 * rate**0.5), _MODELS)
    else:
        return list(_SHARES_TO_REACH)
    return sorted({float(f"{value:.2g}") for value in spread})
