"""Learning from some rows and predicting others: every held-out figure comes from here."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.models.model import Model
from ufa_widgets.tables.rows.folds import folds, most_folds
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

from .fit import Fit
from .parallel import Tick, run_all, unseen
from .spec import FitSpec


class Split(NamedTuple):
    fitted: Sample
    held: Sample


class Prediction(NamedTuple):
    """`risks` and `conditions`, the model's size, are there for the forms of model."""

    positive: np.ndarray
    conditions: float = math.nan
    risks: np.ndarray | None = None
    tiers: np.ndarray | None = None  # where there are more than two
    whole: Prediction | None = None  # with the censored rows too

    @classmethod
    def by(cls, model: Model, rows: Table) -> Prediction:
        answers = model.answers(rows)
        return cls(
            answers > 0, model.rules.complexity, model.risk(rows), None if answers.dtype == bool else answers
        )

    @classmethod
    def joined(cls, parts: Sequence[Prediction]) -> Prediction:
        risks = [part.risks for part in parts if part.risks is not None]
        return cls(
            np.concatenate([part.positive for part in parts]),
            float(np.mean([part.conditions for part in parts])),
            np.concatenate(risks) if risks else None,
            None if parts[0].tiers is None else np.concatenate([part.answers for part in parts]),
        )

    def of_known(self, rows: Sample) -> Prediction:
        """From that for `rows.everyone`."""
        risks, tiers = (
            None if values is None else rows.of_known(values) for values in (self.risks, self.tiers)
        )
        return Prediction(rows.of_known(self.positive), self.conditions, risks, tiers, self)

    @property
    def answers(self) -> np.ndarray:
        """As `Model.answers`."""
        return self.positive if self.tiers is None else self.tiers

    @property
    def everyone(self) -> Prediction:
        return self.whole or self


# It takes the rows to learn from, the table to predict, its own spec and a checkpoint. None is no model.
Method = Callable[..., Prediction | None]
Key = TypeVar("Key")
_MOST_CELLS_KEPT = 1_000_000
_splits: WeakKeyDictionary[Sample, dict[tuple[int, int], list[Split]]] = WeakKeyDictionary()


def splits(rows: Sample, count: int, repeat: int = 0) -> list[Split]:
    """Cross-validation in `count` folds, or in as many as the rows allow. That may be none."""
    # What is worked out once for a sample then serves every later edit.
    kept = _splits.setdefault(rows, {}) if rows.table.frame.size <= _MOST_CELLS_KEPT else {}
    if (count, repeat) not in kept:
        possible = min(count, most_folds(rows))
        everyone = rows.everyone
        found = folds(everyone, possible, rows.split.random_state + repeat) if possible > 1 else ()
        kept[count, repeat] = [Split(*(everyone.take(part).known() for part in fold)) for fold in found]
    return kept[count, repeat]


def held_rows(parts: Sequence[Split]) -> Sample:
    """In the order of `predict_held`'s predictions."""
    return Sample.joined([part.held for part in parts])


def predict_held(
    methods: Mapping[Key, tuple[Method, Any]],
    parts: Sequence[Split],
    n_jobs: int | None = None,
    checkpoint: Checkpoint = carry_on,
    tick: Tick = unseen,
) -> dict[Key, Prediction]:
    """Each method's predictions for all the held rows. One that finds no model on some part is left out."""
    calls = [
        (method, (fitted, held.everyone.table, spec))
        for method, spec in methods.values()
        for fitted, held in parts
    ]
    made = iter(run_all(calls, n_jobs, checkpoint, tick))
    by_key = {key: list(islice(made, len(parts))) for key in methods}
    joined = {key: Prediction.joined(list(filter(None, own))) for key, own in by_key.items() if all(own)}
    if all(held.times is None for _, held in parts):
        return joined
    rows = held_rows(parts)
    return {key: made.of_known(rows) for key, made in joined.items()}


def by_refit(
    form: type[Fit], training: Sample, held: Table, spec: FitSpec, checkpoint: Checkpoint = carry_on
) -> Prediction | None:
    """With its first argument given, the method of a form of model."""
    model = form.refit(training, spec, checkpoint)
    return None if model is None else Prediction.by(model, held)


def resampled_rows(sample: Sample, seed: int) -> np.ndarray:
    """Places drawn with replacement. Groups are drawn whole."""
    groups = (
        np.arange(len(sample)) if sample.groups is None else np.unique(sample.groups, return_inverse=True)[1]
    )
    count = groups.max() + 1
    times = np.bincount(np.random.default_rng(seed).integers(count, size=count), minlength=count)
    return np.repeat(np.arange(len(sample)), times[groups])


def resampled(sample: Sample, seed: int) -> Sample:
    places = resampled_rows(sample, seed)
    return replace(sample.take(places), originals=places)
