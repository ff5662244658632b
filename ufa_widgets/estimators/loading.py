"""`load_model`: a saved model of either form."""

from __future__ import annotations

from os import PathLike

from ufa_widgets.models.model_file import damage_explained, read_model
from ufa_widgets.models.points_model import PointsModel

from .deployable import as_estimator
from .points import PointsClassifier
from .rule_set import RuleSetClassifier


def load_model(path: str | PathLike[str]) -> RuleSetClassifier | PointsClassifier:
    """Read a file that `save`, the command or the page wrote. It is data only: nothing in it is run."""
    model = read_model(path)
    with damage_explained(path):
        if isinstance(model, PointsModel):
            return as_estimator(PointsClassifier, model)
        return as_estimator(RuleSetClassifier, model)
