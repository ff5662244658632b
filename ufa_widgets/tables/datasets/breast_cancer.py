"""The Wisconsin diagnostic breast cancer table, as scikit-learn ships it."""

from __future__ import annotations

import pandas as pd

from .dataset import Dataset


def load() -> Dataset:
    from sklearn.datasets import load_breast_cancer  # slow to import, and only this table needs it

    source = load_breast_cancer()
    frame = pd.DataFrame(source.data, columns=[name.replace(" ", "_") for name in source.feature_names])
    frame["diagnosis"] = source.target_names[source.target].tolist()
    return Dataset(
        title="Breast cancer biopsies",
        story=(
            "569 needle biopsies, each described by the size, shape and texture of its cell nuclei. Large, "
            "irregular nuclei suggest cancer. Measured and labelled by Wolberg, Street and Mangasarian."
        ),
        frame=frame,
        target="diagnosis",
        positive="malignant",
        opening_rules=("worst_perimeter is high", "worst_concave_points > ? and ..."),
        suggested_rules=("mean_concavity is high and mean_area > ?", "mean_symmetry > 0.18"),
        options={"budget": 8},
    )
