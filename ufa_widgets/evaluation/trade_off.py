"""Models from few false alarms to few misses."""

from __future__ import annotations

import numpy as np

from ..checkpoints import Checkpoint
from ..rules.ruleset import RuleSet
from ..solver.fitting import Solution
from ..solver.options import Options
from ..tables.sample import Sample
from .parallel import Tick, run_all
from .refits import refit

_SHARES_TO_REACH = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, 0.9, 0.95, 0.97, 0.99)
_MODELS = 13


def dial_of(options: Options) -> str:
    """The option that moves a model along the curve."""
    return next(iter(options.goals), "miss_cost")


def trade_off(
    solution: Solution, n_jobs: int | None, checkpoint: Checkpoint, tick: Tick
) -> list[tuple[float, RuleSet]]:
    """Settings of the dial with their models, by the share of rows flagged. No two flag the same rows."""
    formulation, dial = solution.formulation, dial_of(solution.spec.options)
    training = formulation.sample
    settings = _settings(dial, training)
    calls = [(refit, (training, solution.spec.with_options(**{dial: setting}))) for setting in settings]
    by_rows: dict[tuple[int, bytes], tuple[float, RuleSet]] = {}
    for setting, rules in zip(settings, run_all(calls, n_jobs, checkpoint, tick), strict=True):
        if rules is not None and 0 < (flagged := formulation.flagged(rules, training.table)).mean() < 1:
            by_rows[int(flagged.sum()), np.packbits(flagged).tobytes()] = setting, rules
    return [by_rows[key] for key in sorted(by_rows)]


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
