"""How a model does on rows that it did not learn from, by whichever method the rows allow."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.checks import whole_number
from ufa_widgets.errors import OptionError, TableError
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.learning.fit import Fit
from ufa_widgets.learning.resampling import Prediction, Split, by_refit, held_rows, predict_held, splits
from ufa_widgets.messages import Message
from ufa_widgets.tables.rows.folds import most_folds
from ufa_widgets.tables.rows.sample import Sample

_FOLDS = 5


@dataclass(frozen=True)
class HeldOut:
    """`folds` is None where these are validation rows, predicted by the model itself."""

    rows: Sample
    prediction: Prediction
    folds: int | None = None

    @classmethod
    def of(cls, fit: Fit, validation: Sample, checkpoint: Checkpoint = carry_on) -> HeldOut:
        """Without validation rows the whole search is cross-validated. If that fails, there are no rows."""
        if not len(validation) and (parts := splits(fit.training, _FOLDS)):
            method = {"own": (partial(by_refit, type(fit)), fit.asked)}
            if found := predict_held(method, parts, 1, checkpoint):
                return cls(held_rows(parts), found["own"], len(parts))
        return cls(validation, Prediction.by(fit.model, validation.table))

    @cached_property
    def figures(self) -> Figures:
        return Figures.of(self.rows, self.prediction.positive)

    @property
    def where(self) -> Message:
        return Message("held_out", "in cross-validation" if self.folds else "on the validation {rows}")


def cross_validation(rows: Sample, count: int) -> list[Split]:
    """In exactly the number of folds that a user asked for."""
    count, by = whole_number("folds", count, 2), rows.split.by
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
