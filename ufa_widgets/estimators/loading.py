"""`load_model`: a saved model of either form."""

from __future__ import annotations

from os import PathLike
from typing import Any

from ufa_widgets.estimators.deployable import Witness
from ufa_widgets.models.model import Model
from ufa_widgets.models.model_file import damage_explained, read_model

from .deployable import as_estimator
from .points import PointsClassifier
from .rule_set import RuleSetClassifier

_ESTIMATORS: dict[str, Any] = {"rules": RuleSetClassifier, "points": PointsClassifier}


def load_model(path: str | PathLike[str]) -> RuleSetClassifier | PointsClassifier:
    """Read a file that `save`, the command or the page wrote. It is data only: nothing in it is run."""
    model = read_model(path)
    with damage_explained(path):
        return estimator_of(model)


def estimator_of(model: Model, study: Witness | None = None) -> Any:
    return as_estimator(_ESTIMATORS[model.form], model, study)
