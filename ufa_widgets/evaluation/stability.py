"""How much of a model is owed to the very rows that it was fitted on."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..checkpoints import Checkpoint, carry_on
from ..errors import TableError
from ..rules.ruleset import RuleSet
from ..solver.fitting import Solution
from ..solver.spec import FitSpec
from ..tables.sample import Sample
from .metrics import MEASURES, Figures
from .parallel import Tick, run_all, unseen
from .refits import directions, refit

_MEASURES = [*MEASURES, "npv"]
CAVEAT = "Refits cannot see your own choices: your rules and set thresholds are the same in each."


@dataclass(frozen=True)
class Stability:
    """`rules` has the share of refits in which a rule's variables and directions `recur` in one rule, and
    `conditions` the same for each variable and direction that any refit used.

    `optimism` has each figure on the `training` rows, its `optimism` by the bootstrap, and the `corrected`
    figure. `resamples` counts the refits that gave a model.
    """

    rules: pd.DataFrame
    conditions: pd.DataFrame
    optimism: pd.DataFrame
    resamples: int
    caveat: str = CAVEAT

    def __repr__(self) -> str:
        return f"{self.rules}\n\n{self.optimism}\n\nFrom {self.resamples} refits. {self.caveat}"


def stability(
    solution: Solution,
    resamples: int,
    n_jobs: int | None = None,
    checkpoint: Checkpoint = carry_on,
    tick: Tick = unseen,
) -> Stability:
    formulation, training = solution.formulation, solution.formulation.sample
    calls = [(_refit_on_resample, (training, solution.spec, seed)) for seed in range(resamples)]
    refits = {seed: r for seed, r in enumerate(run_all(calls, n_jobs, checkpoint, tick)) if r is not None}
    if not refits:
        raise TableError("No resample gave a model. Use more rows, or an easier goal.")
    gaps = []
    for seed, rules in refits.items():
        checkpoint()
        flagged = formulation.flagged(rules, training.table)
        drawn = np.bincount(resampled_rows(training, seed), minlength=len(training))
        gaps.append(_values(training, flagged, drawn) - _values(training, flagged))
    apparent = _values(training, formulation.flagged(solution.rules, training.table))
    optimism = pd.DataFrame(gaps).mean().to_numpy()
    ideas = [list(map(directions, rules)) for rules in refits.values()]
    recurs = [
        np.mean([any(directions(rule) <= one for one in each) for each in ideas]) for rule in solution.rules
    ]
    used = pd.Series([str(idea) for each in ideas for idea in frozenset().union(*each)], dtype=str)
    return Stability(
        pd.DataFrame({"rule": list(map(str, solution.rules)), "recurs": recurs}),
        (used.value_counts().sort_index().sort_values(ascending=False, kind="stable") / len(refits))
        .rename_axis("condition")
        .reset_index(name="recurs"),
        pd.DataFrame(
            {"training": apparent, "optimism": optimism, "corrected": np.clip(apparent - optimism, 0, 1)},
            index=pd.Index(_MEASURES, name="figure"),
        ),
        len(refits),
    )


def resampled_rows(sample: Sample, seed: int) -> np.ndarray:
    """Places drawn with replacement. Groups are drawn whole."""
    groups = (
        np.arange(len(sample)) if sample.groups is None else np.unique(sample.groups, return_inverse=True)[1]
    )
    count = groups.max() + 1
    times = np.bincount(np.random.default_rng(seed).integers(count, size=count), minlength=count)
    return np.repeat(np.arange(len(sample)), times[groups])


def _refit_on_resample(
    training: Sample, spec: FitSpec, seed: int, checkpoint: Checkpoint = carry_on
) -> RuleSet | None:
    drawn = training.take(resampled_rows(training, seed))
    return refit(drawn, spec.for_fold(drawn), checkpoint) if drawn.rarer_class else None


def _values(sample: Sample, flagged: np.ndarray, times: np.ndarray | int = 1) -> np.ndarray:
    weights = times * (np.ones(len(sample)) if sample.weights is None else sample.weights)
    figures = Figures(*np.bincount(2 * ~sample.positive + ~flagged, weights, 4).tolist())
    return np.array([getattr(figures, measure).value for measure in _MEASURES])
