"""A random forest that also copes with having no column to split on."""

from __future__ import annotations

import numpy as np
from sklearn.ensemble import RandomForestClassifier


def forest_risk(forest: RandomForestClassifier, features: np.ndarray) -> np.ndarray:
    return forest.predict_proba(with_a_column(features))[:, 1] if len(features) else np.zeros(0)


def with_a_column(features: np.ndarray) -> np.ndarray:
    """scikit-learn refuses a table without columns. On a constant one, a model predicts the base rate."""
    return features if features.shape[1] else np.zeros((len(features), 1), dtype=features.dtype)
