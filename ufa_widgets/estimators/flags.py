"""The flagging algorithm as scikit-learn estimators."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import TransformerMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils.validation import check_is_fitted

from ufa_widgets.checks import one_of, whole_number
from ufa_widgets.errors import TableError
from ufa_widgets.flags.finder import FlagFinder
from ufa_widgets.flags.flag import Flag, flag_counts, flag_table, raised, with_bands
from ufa_widgets.flags.options import Candidates, Correction, SearchOptions
from ufa_widgets.flags.scores import Discriminant, Points
from ufa_widgets.flags.thresholds import rows_with_outcome
from ufa_widgets.models.misfits import profiles_of, warn_of_misfits
from ufa_widgets.tables.columns.new_rows import for_recipes
from ufa_widgets.tables.rows.outcome import Outcome
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

from .base import TableClassifier, TableEstimator


@dataclass(kw_only=True, eq=False, repr=False)
class _FlagEstimator(TableEstimator):
    """Finds flags at `fit` and raises them on new rows."""

    positive: Any = None
    candidates: Candidates = SearchOptions.candidates
    min_support: int = SearchOptions.min_support
    alpha: float | None = SearchOptions.alpha
    correction: Correction = SearchOptions.correction
    categories: bool | None = SearchOptions.categories

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Each flag as a condition, such as ``glucose < 101``."""
        check_is_fitted(self)
        names = self._names if input_features is None else [str(name) for name in input_features]
        if len(names) != len(self._names):
            raise TableError(
                f"input_features should have length equal to the {len(self._names)} columns of X."
            )
        if hasattr(self, "feature_names_in_") and names != self._names:
            raise TableError("input_features is not equal to feature_names_in_. Leave it out.")
        renamed = dict(zip(self._names, names, strict=True))
        conditions = (flag.condition for flag in self._flags)
        texts = [str(c._replace(variable=renamed[c.variable])) for c in conditions]
        return np.array(texts or ["no_flags"], dtype=object)

    def _find_flags(self, rows: Sample, y: np.ndarray, outcome: Outcome | None) -> FlagFinder:
        options = SearchOptions(
            self.candidates, self.min_support, self.alpha, self.correction, self._tests_categories()
        )
        finder = FlagFinder(table := rows.table, y, options, groups=rows.groups)
        self._flags = finder.flags()
        self._columns = {f.condition.variable: table.columns[f.condition.variable] for f in self._flags}
        self._profiles = profiles_of(rows, self._columns)
        self.thresholds_ = flag_table(self._flags, options.categories)
        self.sentences_ = [flag.sentence(None if outcome is None else str(outcome)) for flag in self._flags]
        return finder

    def _tests_categories(self) -> bool:
        return False if self.categories is None else self.categories

    def _raised(self, X: Any, flags: Sequence[Flag] | None = None) -> np.ndarray:
        table = Table(for_recipes(self._predict_input(X), self._columns), self._columns)
        up = raised(table, self._flags if flags is None else flags)
        warn_of_misfits(table, self._profiles)
        return up


class FlagTransformer(TransformerMixin, _FlagEstimator):
    """One 0/1 column for each flag. A missing value raises no flag.

    The parameters are those of `find_thresholds`, and the outcome may be continuous. Where no flag is found,
    the output is one column of zeros, ``no_flags``, so that the next step of a pipeline still fits.

    Attributes
    ----------
    thresholds_ : DataFrame
        What `find_thresholds` returns: one row for each output column.
    sentences_ : list of str
        Each flag in words.

    Examples
    --------
    >>> ages = pd.DataFrame({"age": range(100)})
    >>> FlagTransformer().fit(ages, ages.age > 89).get_feature_names_out().tolist()
    ['age > 89']
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64"]
        return tags

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> FlagTransformer:
        self._find_flags(*rows_with_outcome(*self._fit_input(X, y), self.positive, groups))
        return self

    def transform(self, X: Any) -> np.ndarray:
        return with_a_column(self._raised(X)).astype(np.float64)


class _FlagClassifier(TableClassifier, _FlagEstimator):
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each of `classes_`."""
        check_is_fitted(self)
        return self._probabilities(self._risk(X))

    def predict(self, X: Any) -> np.ndarray:
        likelier = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likelier]

    def flag_counts(self, X: Any) -> pd.DataFrame:
        """Each row's number of high-risk and of low-risk flags."""
        counts = flag_counts(self._raised(X), self._flags)
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame(counts, index=index, columns=["high_risk", "low_risk"])

    def _fit_flags(self, X: Any, y: Any, groups: Any) -> tuple[Sample, FlagFinder]:
        training = self._training_rows(X, y, groups=groups)
        return training, self._find_flags(training, training.positive, self._outcome)

    def _risk(self, X: Any) -> np.ndarray:
        raise NotImplementedError


@dataclass(kw_only=True, eq=False, repr=False)
class NUFAClassifier(_FlagClassifier):
    """Classifies a row by the flags that it raises. With no flags, it predicts the base rate.

    Parameters
    ----------
    weights : "equal" or "logistic"
        "equal" is the paper's N-UFA: a linear discriminant on the numbers of high-risk and low-risk flags.
        "logistic" ranks better. It adds two bands on each flagged side, from the quartile and the median,
        and gives each flag and band from -20 to 20 whole points, by logistic regression.
    categories : bool or None
        Whether categories can be flags. By default they can with "logistic" weights only.

    The other parameters are those of `find_thresholds`.

    Attributes
    ----------
    thresholds_, sentences_
        The flags, as in `FlagTransformer`.
    points_ : DataFrame
        The points of each flag. The log odds of `positive` are ``intercept_ + per_point_ * total``.
        With equal weights, a high-risk flag has one point and all low-risk flags share another value.

    Examples
    --------
    >>> ages = pd.DataFrame({"age": range(100)})
    >>> NUFAClassifier().fit(ages, ages.age > 89).predict(pd.DataFrame({"age": [30, 95]})).tolist()
    [False, True]
    """

    weights: str = "equal"
    categories: bool | None = None

    def fit(self, X: Any, y: Any, groups: Any = None) -> NUFAClassifier:
        is_equal = one_of("weights", self.weights, ("equal", "logistic")) == "equal"
        training, finder = self._fit_flags(X, y, groups)
        self._scored = self._flags if is_equal else with_bands(finder.table, self._flags)
        self._scoring = (
            Discriminant.fit(finder.honest_counts(self._flags), training).as_points(self._flags)
            if is_equal
            else Points.fit(raised(finder.table, self._scored), training)
        )
        self.intercept_, self.per_point_ = self._scoring.intercept, self._scoring.per_point
        listed = flag_table(self._scored, finder.options.categories).loc[:, :"risk"]
        listed = listed.assign(points=self._scoring.points)
        self.points_ = listed.sort_values("points", ascending=False, kind="stable", ignore_index=True)
        return self

    def _tests_categories(self) -> bool:
        return self.weights == "logistic" if self.categories is None else self.categories

    def decision_function(self, X: Any) -> np.ndarray:
        """The log odds of the second of `classes_`."""
        check_is_fitted(self)
        up = self._raised(X, self._scored)
        return self._scoring.log_odds(up) * (1 if self._positive_index else -1)

    def _risk(self, X: Any) -> np.ndarray:
        return expit(self._scoring.log_odds(self._raised(X, self._scored)))


@dataclass(kw_only=True, eq=False, repr=False)
class RFUFAClassifier(_FlagClassifier):
    """A random forest on the flags. With no flags, it predicts about the base rate.

    `n_estimators`, `min_samples_leaf`, `random_state` and `n_jobs` go to the forest, which is `forest_`.
    The other parameters are those of `find_thresholds`; `thresholds_` and `sentences_` hold the flags.
    """

    n_estimators: int = 100
    min_samples_leaf: int = 3
    random_state: Any = 0
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any, groups: Any = None) -> RFUFAClassifier:
        sizes = {
            name: whole_number(name, getattr(self, name), 1) for name in ("n_estimators", "min_samples_leaf")
        }
        _, finder = self._fit_flags(X, y, groups)
        up = raised(finder.table, self._flags)
        forest = RandomForestClassifier(random_state=self.random_state, n_jobs=self.n_jobs, **sizes)
        self.forest_ = forest.fit(with_a_column(up), finder.y)
        return self

    def _risk(self, X: Any) -> np.ndarray:
        return forest_risk(self.forest_, self._raised(X))


def forest_risk(forest: RandomForestClassifier, features: np.ndarray) -> np.ndarray:
    return forest.predict_proba(with_a_column(features))[:, 1] if len(features) else np.zeros(0)


def with_a_column(features: np.ndarray) -> np.ndarray:
    """scikit-learn refuses a table without columns. On a constant one, a model predicts the base rate."""
    return features if features.shape[1] else np.zeros((len(features), 1), dtype=features.dtype)
