"""How much of a model is owed to the very rows that it was fitted on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.errors import TableError
from ufa_widgets.evaluation.exploring.refits import directions
from ufa_widgets.evaluation.measures.figures import MEASURES, Figures
from ufa_widgets.evaluation.measures.ranking import auroc
from ufa_widgets.learning.fit import Fit
from ufa_widgets.learning.parallel import Tick, run_all, unseen
from ufa_widgets.learning.resampling import resampled, resampled_rows
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.messages import Message
from ufa_widgets.models.model import Model
from ufa_widgets.tables.rows.sample import Sample

_MEASURES = [*MEASURES, "npv"]
RESAMPLES = 200
CAVEAT = "Refits cannot see your own choices: your rules and set thresholds are the same in each."


@dataclass(frozen=True)
class Stability:
    """`rules` has the share of refits in which a rule's variables and directions `recur` in one rule, and
    `conditions` the same for each variable and direction that any refit used.

    `optimism` has each figure on the `training` rows, its `optimism` by the bootstrap, and the `corrected`
    figure. `resamples` counts the refits that gave a model. `changes` has, for each training row, the
    share of them that give it another answer than the model does.
    """

    rules: pd.DataFrame
    conditions: pd.DataFrame
    optimism: pd.DataFrame
    resamples: int
    changes: pd.Series
    caveat: str = CAVEAT

    def __repr__(self) -> str:
        method = f"From {self.resamples} refits. {self.about_changes} {self.caveat}"
        return f"{self.rules}\n\n{self.optimism}\n\n{method}"

    @property
    def about_changes(self) -> Message:
        return Message(
            "changes",
            "A refit gives {mean:.0%} of the {rows} another answer, and {unsettled:.0%} of them get another "
            "answer from over a fifth of the refits.",
            mean=self.changes.mean(),
            unsettled=(self.changes > 0.2).mean(),
        )


def stability(
    fit: Fit,
    resamples: int,
    n_jobs: int | None = None,
    checkpoint: Checkpoint = carry_on,
    tick: Tick = unseen,
) -> Stability:
    spec = fit.spec.with_options(effort="quick")
    calls = [(_refit, (type(fit), fit.training, spec, seed)) for seed in range(resamples)]
    refits = {seed: model for seed, model in enumerate(run_all(calls, n_jobs, checkpoint, tick)) if model}
    if not refits:
        raise TableError("No resample gave a model. Use more rows, or an easier goal.")
    return _summary(fit.model, refits, fit.training, checkpoint)


def _refit(
    form: type[Fit], training: Sample, spec: FitSpec, seed: int, checkpoint: Checkpoint = carry_on
) -> Model | None:
    return form.refit(resampled(training, seed), spec, checkpoint)


def _summary(
    model: Model, refits: Mapping[int, Model], training: Sample, checkpoint: Checkpoint
) -> Stability:
    gaps, answers, changes = [], model.flagged(training.table), np.zeros(len(training))
    for seed, refitted in refits.items():
        checkpoint()
        drawn = np.bincount(resampled_rows(training, seed), minlength=len(training))
        on_drawn, on_all = _values(refitted, training, drawn, 1)
        gaps.append(on_drawn - on_all)
        changes += refitted.flagged(training.table) != answers
    (apparent,) = _values(model, training, 1)
    optimism = pd.DataFrame(gaps).mean().to_numpy()
    ideas = [list(map(directions, each.rules)) for each in refits.values()]
    recurs = [
        np.mean([any(directions(rule) <= one for one in each) for each in ideas]) for rule in model.rules
    ]
    used = pd.Series([str(idea) for each in ideas for idea in frozenset().union(*each)], dtype=str)
    return Stability(
        pd.DataFrame({"rule": list(map(str, model.rules)), "recurs": recurs}),
        (used.value_counts().sort_index().sort_values(ascending=False, kind="stable") / len(refits))
        .rename_axis("condition")
        .reset_index(name="recurs"),
        pd.DataFrame(
            {"training": apparent, "optimism": optimism, "corrected": np.clip(apparent - optimism, 0, 1)},
            index=pd.Index([*_MEASURES, "auroc"][: len(apparent)], name="figure"),
        ),
        len(refits),
        pd.Series(changes / len(refits), training.table.frame.index, name="changes"),
    )


def _values(model: Model, sample: Sample, *repeats: np.ndarray | int) -> Iterator[np.ndarray]:
    """The model's figures for each way of repeating the rows."""
    flagged, risks = model.flagged(sample.table), model.risk(sample.table) if model.is_graded else None
    cells, worth = 2 * ~sample.positive + ~flagged, sample.by_amount.weights
    for times in repeats:
        weights = times * sample.each_weight
        amounts = (
            None
            if sample.amounts is None or worth is None
            else tuple(np.bincount(cells, times * worth, 4)[:2])
        )
        figures = replace(Figures(*np.bincount(cells, weights, 4).tolist()), amounts=amounts)
        drawn = replace(sample, weights=weights, groups=None)
        ranking = [] if risks is None else [auroc(drawn, risks).value]
        yield np.array([*(getattr(figures, measure).value for measure in _MEASURES), *ranking])
