"""Plain rules against free ones, at miss_cost=1, on the same five folds.

python benchmarks/plain.py --data FOLDER
"""

from __future__ import annotations

import math
import warnings

import common
import numpy as np
import pandas as pd

import ufa_widgets as ufa
from ufa_widgets.rules.conditions import Rule

# These need a condition that points the wrong way alone, or a fine cut.
NOT_PLAIN = ("tictactoe", "banknote")


def idle(rules: ufa.RuleSet, X: pd.DataFrame) -> int:
    """The conditions that can go, each by itself, with no change in any prediction."""
    flagged, count = rules.covers(X), 0
    for rule in rules:
        others = [other for other in rules if other != rule]
        for gone in rule.conditions:
            rest = tuple(condition for condition in rule.conditions if condition != gone)
            count += np.array_equal(ufa.RuleSet(others + [Rule(rest)] * bool(rest)).covers(X), flagged)
    return count


def measure(style: str, X: pd.DataFrame, y: np.ndarray) -> np.ndarray:
    """Test accuracy, conditions, idle conditions, cuts, and cuts of two significant digits at most."""
    rows = []
    for train, test in common.folds(y):
        model = ufa.RuleSetClassifier(style=style, miss_cost=1).fit(X.iloc[train], y[train])
        cuts = [c.number for rule in model.rules_ for c in rule.conditions if c.is_bound]
        short = sum(math.isclose(cut, float(f"{cut:.2g}")) for cut in cuts)
        accuracy = 100 * model.score(X.iloc[test], y[test])
        rows.append((accuracy, model.rules_.complexity, idle(model.rules_, X.iloc[train]), len(cuts), short))
    return np.mean(rows, axis=0)


def cells(figures: np.ndarray) -> str:
    accuracy, conditions, idle_ones, cuts, short = figures
    return f"{accuracy:.2f} / {conditions:.1f} / {idle_ones:.1f} / " + (
        f"{short / cuts:.0%}" if cuts else "-"
    )


def main() -> None:
    options = common.command_line(__doc__, list(common.POSITIVE)).parse_args()
    warnings.simplefilter("ignore")
    print(
        "Test accuracy in percent / conditions / idle conditions / cuts with at most two significant digits"
    )
    common.print_head("Table", "free", "plain")
    found = {}
    for name in options.tables:
        X, y = common.load(options.data, name)
        found[name] = [measure(style, X, y) for style in ("free", "plain")]
        common.print_row(name, *map(cells, found[name]))
    if counted := [row for name, row in found.items() if name not in NOT_PLAIN]:
        common.print_row(f"Mean without {' and '.join(NOT_PLAIN)}", *map(cells, np.mean(counted, axis=0)))


if __name__ == "__main__":
    main()
