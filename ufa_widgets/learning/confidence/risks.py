"""Each training row's risk, as estimated without its own outcome or those of its group."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import expit, logit

from ufa_widgets.flags.search import finite_range
from ufa_widgets.learning.logistic import fit_many
from ufa_widgets.tables.columns.column import NUMBER
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

_MOST_VARIABLES, _MOST_CATEGORIES = 40, 12
_FOLDS = 10
_PENALTIES = (300, 100, 30, 10, 3, 0.3)
# Each halving of the rows grows two trees, and each tree predicts the other half.
_HALVINGS, _LEAF, _SHARE_OF_FEATURES = 20, 3, 0.4
# Of the prior that the regression and the forest deserve half of the say each.
_PRECISION = 4


def held_out_risks(rows: Sample, names: Sequence[str], units: np.ndarray) -> np.ndarray:
    """From a ridge regression and a forest on the variables `names`, blended and calibrated.

    Rows with the same number in `units` are held out together.
    """
    features, y = _features(rows.table, names[:_MOST_VARIABLES]), rows.positive.astype(float)
    if rows.amounts is not None and (rows.amounts > 0).all():  # or large amounts would get the others' risk
        sizes = np.log(rows.amounts)
        features = np.column_stack([features, (sizes - sizes.mean()) / (sizes.std() or 1)])
    weights = np.ones(len(y)) if rows.weights is None else rows.weights / rows.weights.mean()
    units, usual = np.unique(units, return_inverse=True)[1], float(logit(rows.base_rate))
    if units.max() < 1:
        return np.full(len(y), rows.base_rate)
    odds = [guess(features, y, weights, units) - usual for guess in (_by_regression, _by_forest)]
    design, prior = np.column_stack([np.ones(len(y)), *odds]), np.array([usual, 0.5, 0.5])
    precision = np.diag([1e-6, _PRECISION, _PRECISION])
    blend = fit_many(design, weights, (weights * y) @ design + precision @ prior, precision, prior)
    return expit(design @ blend.coefficients)


def _features(table: Table, names: Sequence[str]) -> np.ndarray:
    """Numbers are clipped and standardised. A gap and a category are columns of their own."""
    columns = [np.zeros(len(table))]
    for name in names:
        if table.column(name).kind != NUMBER and not table.column(name).order:
            places = table.categories(name).codes + 1
            sizes = np.bincount(places)
            common = np.argsort(-sizes, kind="stable")[: min(np.count_nonzero(sizes), _MOST_CATEGORIES)]
            columns += [2.0 * (places == place) for place in common[len(common) == 2 :]]
        elif not (gaps := np.isnan(values := table.numbers(name))).all():
            low, middle, high = np.quantile(finite_range(values[~gaps]), [0.01, 0.5, 0.99])
            scaled = (
                (np.clip(values, low, high) / 2 - low / 2) / (high / 2 - low / 2)
                if low < high
                else values > low
            )
            values = np.where(gaps, np.median(scaled[~gaps] * 1.0), scaled)
            columns += [(values - values.mean()) / (values.std() or 1), *[2.0 * gaps] * bool(gaps.any())]
    return np.array(columns).T


def _by_regression(features: np.ndarray, y: np.ndarray, weights: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Log odds under the best penalty. One Newton step from the fit to all rows takes each fold out of it."""
    design = np.column_stack([np.ones(len(y)), features - features.mean(axis=0)])
    fold_of = np.random.default_rng(0).permutation(units.max() + 1)[units] % _FOLDS
    fitted, best, least = np.zeros(design.shape[1]), np.zeros(len(y)), np.inf
    for penalty in _PENALTIES:
        precision = np.diag([1e-3, *[penalty] * features.shape[1]])
        fitted = fit_many(design, weights, (weights * y) @ design, precision, fitted).coefficients
        odds = design @ fitted
        curved, errors = design.T * (weights * expit(odds) * expit(-odds)), weights * (y - expit(odds))
        curvature = curved @ design + precision
        for held in (fold_of == fold for fold in np.unique(fold_of)):
            without = curvature - curved[:, held] @ design[held]
            odds[held] -= design[held] @ np.linalg.solve(without, errors[held] @ design[held])
        if (loss := weights @ (np.logaddexp(0, odds) - y * odds)) > least:
            break
        best, least = odds, loss
    return np.clip(best, -20, 20)


def _by_forest(features: np.ndarray, y: np.ndarray, weights: np.ndarray, units: np.ndarray) -> np.ndarray:
    """Log odds. scikit-learn's own forests draw rows, and so cannot hold a group out whole."""
    from sklearn.tree import DecisionTreeRegressor  # slow to import

    generator, values = np.random.default_rng(0), np.ascontiguousarray(features, dtype=np.float32)
    votes = np.full(len(y), np.average(y, weights=weights))  # one for the usual risk keeps them off 0 and 1
    for seed in range(_HALVINGS):
        half = generator.permutation(units.max() + 1)[units] % 2 == 0
        for own in (half, ~half):
            tree = DecisionTreeRegressor(
                min_samples_leaf=_LEAF, max_features=_SHARE_OF_FEATURES, random_state=seed
            )
            tree.fit(values[own], y[own], weights[own], check_input=False)
            votes[~own] += tree.predict(values[~own], check_input=False)
    return logit(votes / (_HALVINGS + 1))
