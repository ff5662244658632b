"""What all the estimators share: checking their input once, the way scikit-learn expects."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import DataConversionWarning
from sklearn.utils.validation import check_array, check_is_fitted

from ufa_widgets.errors import OptionError, TableError
from ufa_widgets.models.model import Model
from ufa_widgets.tables.frames import as_frame, to_pandas
from ufa_widgets.tables.rows.counting import SAMPLING, Counting
from ufa_widgets.tables.rows.outcome import Outcome, one_a_row
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table


class TableEstimator(BaseEstimator):
    """Takes frames with text columns and gaps. A frame's columns are matched by name, an array's by place."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        tags.target_tags.required = True
        return tags

    def _fit_input(self, X: Any, y: Any) -> tuple[pd.DataFrame, pd.Series]:
        if y is None:
            raise TableError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        X, y = to_pandas(X), to_pandas(y)
        frame = self._frame(X)
        if 0 in frame.shape:
            raise TableError(
                f"The table has {frame.shape[0]} rows and {frame.shape[1]} columns. It needs some of each."
            )
        if isinstance(y, pd.DataFrame):
            y = y.squeeze(axis="columns")
        elif not isinstance(y, pd.Series | list | tuple):
            y = np.asarray(y)
        if np.ndim(y) == 2 and np.shape(y)[1] == 1:
            message = (
                "A column-vector y was passed when a 1d array was expected. It is read as one outcome a row."
            )
            warnings.warn(message, DataConversionWarning, stacklevel=3)
            y = np.ravel(y)
        outcomes = one_a_row(y, len(frame))
        self._remember_columns(list(frame.columns), _has_names(X))
        return frame, outcomes

    def _remember_columns(self, names: list[str], are_given: bool) -> None:
        self._names = names
        self.n_features_in_ = len(names)
        self.__dict__.pop("feature_names_in_", None)
        if are_given:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _predict_input(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        X = to_pandas(X)
        frame = self._frame(X)
        names, known = set(frame.columns), set(self._names)
        if names == known or (_has_names(X) and (hasattr(self, "feature_names_in_") or names & known)):
            return frame
        if frame.shape[1] != self.n_features_in_:
            raise TableError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input. Pass the columns that it was fitted on."
            )
        return frame.set_axis(self._names, axis="columns")

    @staticmethod
    def _frame(X: Any) -> pd.DataFrame:
        if sparse.issparse(X):
            raise TableError("Sparse input is not supported. Convert it with X.toarray().")
        if not isinstance(X, pd.DataFrame):
            # Rows of mixed types must not all become text.
            X = check_array(X, dtype=object if isinstance(X, list) else None, ensure_all_finite=False)
        return as_frame(X)


class TableClassifier(ClassifierMixin, TableEstimator):
    """A classifier of two classes, one of which is `positive`."""

    positive: Any

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def _training_rows(
        self,
        X: Any,
        y: Any,
        sample_weight: Any = None,
        weight_kind: str = SAMPLING,
        groups: Any = None,
        **timing: Any,
    ) -> Sample:
        """The rows that have an outcome and a weight above zero."""
        frame, outcomes = self._fit_input(X, y)
        # A kind without weights is no mistake here: a loaded model keeps its own, and may be fitted again.
        kind = SAMPLING if sample_weight is None else weight_kind
        training = Sample.to_learn_from(
            frame,
            outcomes,
            Counting.of(frame, sample_weight, kind, groups),
            self.positive,
            hides_weight=isinstance(sample_weight, str),
            **timing,
        )
        self._remember_outcome(training.outcome)
        return training

    def _remember_outcome(self, outcome: Outcome) -> None:
        self._outcome = outcome
        labels = sorted(
            [outcome.positive, outcome.negative], key=lambda label: (isinstance(label, str), label)
        )
        self.classes_ = np.array(labels, dtype=object if isinstance(labels[1], str) else None)
        self._positive_index = labels.index(outcome.positive)

    def _labels(self, is_positive: np.ndarray) -> np.ndarray:
        return self.classes_[(is_positive == bool(self._positive_index)).view(np.uint8)]

    def _probabilities(self, of_positive: np.ndarray) -> np.ndarray:
        """One column for each of `classes_`."""
        second = of_positive if self._positive_index else 1 - of_positive
        return np.column_stack([1 - second, second])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy on the rows that have an outcome."""
        y = to_pandas(y)
        truth = self._outcome.encode(np.ravel(y) if np.ndim(y) == 2 else y)
        right = self._outcome.encode(self.predict(X)) == truth
        weights = None if sample_weight is None else np.asarray(sample_weight)[truth >= 0]
        return float(np.average(right[truth >= 0], weights=weights))


def model_and_table(estimator: Any, X: Any) -> tuple[Model, Table]:
    """The model inside a fitted estimator, and `X` as it reads it."""
    if isinstance(estimator, TableEstimator):
        check_is_fitted(estimator)
    if not isinstance(model := getattr(estimator, "_model", None), Model):
        raise OptionError(
            "Give a fitted RuleSetClassifier or PointsClassifier, as load_model(path) and "
            f"study.solve().model return, not a {type(estimator).__name__}."
        )
    return model, model.read(estimator._predict_input(X))


def _has_names(X: Any) -> bool:
    """Labels such as 2020 and 2021 are names too, but not the places that pandas gives an array."""
    return isinstance(X, pd.DataFrame) and X.columns.tolist() != list(range(X.shape[1]))
