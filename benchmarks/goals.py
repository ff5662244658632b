"""A floor on sensitivity against a sweep of miss_cost.

python benchmarks/goals.py --data FOLDER
"""

from __future__ import annotations

import warnings
from pathlib import Path

import common
import numpy as np
from sklearn.model_selection import cross_val_predict

import ufa_widgets as ufa

FLOOR, BUDGET = 0.95, 8
MISS_COSTS = (1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 100, 150, 250, 400, 600, 1000)


def rates(y: np.ndarray, flagged: np.ndarray) -> tuple[float, float]:
    """Sensitivity and specificity."""
    return float(flagged[y == 1].mean()), float(1 - flagged[y == 0].mean())


def floors(folder: Path, tables: list[str]) -> None:
    common.print_head(
        "Table", "Sensitivity", "Specificity", "Best of the sweep", "Default fits", "Cross-validated"
    )
    for name in tables:
        X, y = common.load(folder, name)
        swept = [
            rates(y, ufa.RuleSetClassifier(budget=BUDGET, miss_cost=c).fit(X, y).predict(X))
            for c in MISS_COSTS
        ]
        best = max((specificity for sensitivity, specificity in swept if sensitivity >= FLOOR), default=None)
        model = ufa.RuleSetClassifier(min_sensitivity=FLOOR, budget=BUDGET)
        ratios = [
            common.cpu_seconds(model.fit, X, y) / common.cpu_seconds(ufa.RuleSetClassifier().fit, X, y)
            for _ in range(5)
        ]
        found = (f"{rate:.1%}" for rate in rates(y, model.predict(X)))
        held_out = "{:.1%} and {:.1%}".format(*rates(y, cross_val_predict(model, X, y, cv=common.folds(y))))
        common.print_row(
            name, *found, "none" if best is None else f"{best:.1%}", f"{np.median(ratios):.1f}", held_out
        )


def main() -> None:
    options = common.command_line(__doc__, list(common.POSITIVE)).parse_args()
    warnings.simplefilter("ignore")
    floors(options.data, options.tables)


if __name__ == "__main__":
    main()
