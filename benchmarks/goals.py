"""Goals: a screening rule against the published one, and a floor on sensitivity against a sweep of miss_cost.

python benchmarks/goals.py --data FOLDER
"""

from __future__ import annotations

import warnings
from pathlib import Path

import common
import numpy as np

import ufa_widgets as ufa

# Holmes et al. (2013), for children with blunt torso trauma.
PECARN_RULE = """abdominal_wall_trauma = yes or seat_belt_sign = yes or gcs < 14 or abdominal_tenderness != no
thoracic_wall_trauma = yes or abdominal_pain = yes or decreased_breath_sounds = yes or vomiting = yes"""
FLOOR, BUDGET = 0.95, 8
MISS_COSTS = (1, 1.5, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 100, 150, 250, 400, 600, 1000)


def rates(y: np.ndarray, flagged: np.ndarray) -> tuple[float, float]:
    """Sensitivity and specificity."""
    return float(flagged[y == 1].mean()), float(1 - flagged[y == 0].mean())


def screening(folder: Path) -> None:
    X, y = common.load(folder, "pecarn_abdomen")
    default = common.cpu_seconds(ufa.RuleSetClassifier().fit, X, y, repeats=5)
    common.print_head("Rule", "Caught", "Specificity", "Proved", "Default fits", "Cross-validated")
    flagged = ufa.RuleSet.parse(PECARN_RULE).covers(X)
    common.print_row("Published", f"{flagged @ y} of {y.sum()}", f"{rates(y, flagged)[1]:.1%}", "", "", "")
    for style in ("free", "plain"):
        model = ufa.RuleSetClassifier(min_sensitivity=0.97, budget=BUDGET, max_conditions=1, style=style)
        held_out = np.zeros(len(y))
        for train, test in common.folds(y):
            held_out[test] = model.fit(X.iloc[train], y[train]).predict(X.iloc[test])
        seconds = common.cpu_seconds(model.fit, X, y, repeats=5)
        flagged = model.predict(X)
        common.print_row(
            style,
            f"{flagged @ y} of {y.sum()}",
            f"{rates(y, flagged)[1]:.1%}",
            "optimal" if model.proven_optimal_ else "no",
            f"{seconds / default:.1f}",
            "{:.1%} and {:.1%}".format(*rates(y, held_out)),
        )


def floors(folder: Path, tables: list[str]) -> None:
    common.print_head("Table", "Sensitivity", "Specificity", "Best of the sweep", "Default fits")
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
        common.print_row(name, *found, "none" if best is None else f"{best:.1%}", f"{np.median(ratios):.1f}")


def main() -> None:
    options = common.command_line(__doc__, list(common.POSITIVE)).parse_args()
    warnings.simplefilter("ignore")
    screening(options.data)
    floors(options.data, options.tables)


if __name__ == "__main__":
    main()
