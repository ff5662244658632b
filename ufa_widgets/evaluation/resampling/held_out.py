"""How a model does on rows that it did not learn from, by whichever method the rows allow."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.checks import whole_number
from ufa_widgets.errors import OptionError, TableError
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.learning.fit import Fit
from ufa_widgets.learning.parallel import Tick, unseen
from ufa_widgets.learning.resampling import Prediction, Split, by_refit, held_rows, predict_held, splits
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.messages import Message
from ufa_widgets.models.model import Model
from ufa_widgets.tables.rows.folds import most_folds
from ufa_widgets.tables.rows.sample import Sample

_FOLDS = 5
# With fewer cases than this, the luck of the folds matters, and they are drawn again.
_FEW_CASES, _REPEATS = 500, 2
# The final model differs from those of the folds, so each row tells a little less than a validation row.
_WORTH_OF_A_ROW = 0.8

CROSS_VALIDATION = Message(
    "cross_validation",
    "Cross-validation repeats the whole search without the {rows} that it predicts, and learns any kept rule "
    "afresh. It cannot repeat other choices that people made after seeing all of them, which may flatter it.",
)


@dataclass(frozen=True)
class HeldOut:
    """Rows with a prediction for each. `folds` is None where those are the model's own.

    After repeated cross-validation, `figures` are the mean of the repeats and `prediction` is the first's.
    """

    rows: Sample
    prediction: Prediction
    figures: Figures
    folds: int | None = None

    @classmethod
    def by(cls, model: Model, rows: Sample) -> HeldOut:
        prediction = Prediction.by(model, rows.everyone.table).of_known(rows)
        return cls(rows, prediction, Figures.of(rows, prediction.answers))

    @classmethod
    def of(
        cls,
        fit: Fit,
        spec: FitSpec,
        validation: Sample,
        checkpoint: Checkpoint = carry_on,
        tick: Tick = unseen,
    ) -> HeldOut:
        """Without validation rows `spec` is cross-validated. If that fails, there are no rows."""
        training = fit.training
        is_repeated = training.rarer_class < _FEW_CASES and not training.split.is_dated
        repeats = 0 if len(validation) else _REPEATS if is_repeated else 1
        found: list[HeldOut] = []
        for repeat in range(repeats):
            parts, method = splits(training, _FOLDS, repeat), (partial(by_refit, type(fit)), spec)
            part_done = partial(_part_of, tick, repeat, repeats)
            for made in (
                predict_held({"own": method}, parts, 1, checkpoint, part_done).values() if parts else ()
            ):
                rows = held_rows(parts)
                found.append(cls(rows, made, Figures.of(rows, made.answers), len(parts)))
        if not found:
            return cls.by(fit.model, validation)
        return replace(found[0], figures=Figures.mean([one.figures for one in found], _WORTH_OF_A_ROW))

    @property
    def risks(self) -> np.ndarray:
        assert self.prediction.risks is not None
        return self.prediction.risks

    @property
    def where(self) -> Message:
        return Message("held_out", "in cross-validation" if self.folds else "on the validation {rows}")


def _part_of(tick: Tick, repeat: int, repeats: int, done: int, total: int) -> None:
    tick(repeat * total + done, repeats * total)


def cross_validation(rows: Sample, count: int) -> list[Split]:
    """In exactly the number of folds that a user asked for."""
    count, by = whole_number("folds", count, 2), rows.split.by or rows.groups_name or None
    if count > most_folds(rows):
        lack = (
            f"The rarer class has {rows.rarer_class:,} rows, too few"
            if by is None
            else f"{by!r} has too few values"
        )
        raise OptionError(f"{lack} for {count:,} folds. Use fewer folds.")
    if not (parts := splits(rows, count)):
        raise TableError(
            f"Divided by {by!r}, no fold has both classes to learn from. Use the validation rows."
        )
    return parts
