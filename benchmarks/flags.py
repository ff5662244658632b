"""What each correction does, and the accuracy of the flag classifiers, on public tables.

    python benchmarks/flags.py --data FOLDER [--parts corrections classifiers]

FlagGAM, the method's successor, is measured on the same folds where it is installed.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict

import ufa_widgets as ufa

# The outcome is each file's last column.
POSITIVE = {
    "pima": "yes",
    "wisconsin": "malignant",
    "wdbc": "malignant",
    "support2_sepsis": "yes",
    "ozone": "yes",
}
papers_nufa = partial(ufa.NUFAClassifier, correction=None, categories=False)
weighted_flags = partial(ufa.NUFAClassifier, weights="logistic")


def numeric_part(frame: pd.DataFrame, positive: str) -> tuple[pd.DataFrame, np.ndarray]:
    return frame.iloc[:, :-1].select_dtypes("number"), (frame.iloc[:, -1] == positive).to_numpy(dtype=int)


def half_blanked(X: pd.DataFrame) -> pd.DataFrame:
    return X.mask(np.random.default_rng(0).random(X.shape) < 0.5)


def cross_validate(make: Callable[[], Any], X: pd.DataFrame, y: np.ndarray) -> tuple[float, float]:
    """Mean accuracy in percent, and mean AUROC, over ten stratified folds."""
    scores = []
    for train, test in StratifiedKFold(10, shuffle=True, random_state=0).split(X, y):
        risk = make().fit(X.iloc[train], y[train]).predict_proba(X.iloc[test])[:, 1]
        scores.append((100 * np.mean((risk > 0.5) == y[test]), roc_auc_score(y[test], risk)))
    accuracy, auroc = np.mean(scores, axis=0)
    return accuracy, auroc


def golub_errors(make: Callable[[], Any], frame: pd.DataFrame) -> int:
    X, y = numeric_part(frame, "AML")
    train = (frame["split"] == "train").to_numpy()
    return int(np.sum(make().fit(X[train], y[train]).predict(X[~train]) != y[~train]))


def shuffles_with_a_flag(X: pd.DataFrame, y: np.ndarray, correction: str | None, shuffles: int) -> int:
    generator = np.random.default_rng(1)
    return sum(
        not ufa.find_thresholds(X, generator.permutation(y), correction=correction).empty
        for _ in range(shuffles)
    )


def ozone_lift(frame: pd.DataFrame) -> float:
    X, y = numeric_part(frame, "yes")
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    predicted = cross_val_predict(ufa.RuleSetClassifier(miss_cost="balanced"), X, y, cv=folds)
    return y[predicted == 1].mean() / y.mean()


def corrections(frames: dict[str, pd.DataFrame]) -> None:
    print("Flags on the true outcome; shuffles of the outcome that leave any flag\n")
    print('| Table | `None` | `"fdr"` | Shuffles |\n|---|---|---|---|')
    for name, frame in frames.items():
        X, y = numeric_part(frame, POSITIVE.get(name, "AML"))
        shuffles = 20 if name == "golub" else 100
        cells = (
            f"{len(ufa.find_thresholds(X, y, correction=c)):,}; {shuffles_with_a_flag(X, y, c, shuffles)}"
            for c in (None, "fdr")
        )
        print(f"| {name} | {' | '.join(cells)} | {shuffles} |", flush=True)


def classifiers(frames: dict[str, pd.DataFrame]) -> None:
    models: dict[str, Callable[[], Any]] = {
        "The paper's N-UFA": papers_nufa,
        "The paper's N-UFA, half blanked": papers_nufa,
        "N-UFA": ufa.NUFAClassifier,
        "Weighted flags": weighted_flags,
        "RF-UFA": ufa.RFUFAClassifier,
    }
    if find_spec("flaggam"):
        from flaggam import FlagGAMClassifier

        models["FlagGAM"] = FlagGAMClassifier

    print("Accuracy in percent, and AUROC\n")
    print(f"| Model | {' | '.join(POSITIVE)} | Mean AUROC |\n{'|---' * (len(POSITIVE) + 2)}|")
    for label, make in models.items():
        tables = (numeric_part(frames[name], positive) for name, positive in POSITIVE.items())
        scores = [cross_validate(make, half_blanked(X) if "blanked" in label else X, y) for X, y in tables]
        cells = " | ".join(f"{accuracy:.1f}, {auroc:.3f}" for accuracy, auroc in scores)
        print(f"| {label} | {cells} | {np.mean(scores, axis=0)[1]:.3f} |", flush=True)

    golub = frames["golub"]
    X, y = numeric_part(golub[golub["split"] == "train"], "AML")
    print()
    for correction in (None, "fdr"):
        flags = len(ufa.find_thresholds(X, y, correction=correction))
        errors = golub_errors(partial(ufa.NUFAClassifier, correction=correction), golub)
        print(f"golub, correction={correction}: {flags:,} flags; N-UFA makes {errors} errors in 34")
    print(
        f"ozone: balanced rules find {ozone_lift(frames['ozone']):.1f} times the base rate on held-out rows"
    )


def main() -> None:
    parts = {"corrections": corrections, "classifiers": classifiers}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="the folder of the tables' CSV files")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    options = parser.parse_args()
    paths = {name: options.data / f"{name}.csv" for name in (*POSITIVE, "golub")}
    if absent := [path.name for path in paths.values() if not path.is_file()]:
        parser.error(f"{options.data} lacks {', '.join(absent)}")
    frames = {name: pd.read_csv(path) for name, path in paths.items()}
    for part in options.parts:
        parts[part](frames)


if __name__ == "__main__":
    main()
