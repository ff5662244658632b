"""The curve, five alternatives and 100 refits of a plain study, in default fits of an earlier checkout.

python benchmarks/conversation.py --data FOLDER --checkout FOLDER
"""

from __future__ import annotations

import warnings
from itertools import product
from pathlib import Path

import common
from earlier import imported

import ufa_widgets as ufa

GOALS = {"none": {}, "90% floor": {"min_sensitivity": 0.9}}


def main() -> None:
    parser = common.command_line(__doc__, ["support2_sepsis", "adult"])
    parser.add_argument("--checkout", type=Path, required=True, help="a git worktree of the earlier version")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    earlier = imported(options.checkout).RuleSetClassifier()
    common.print_head(
        "Table", "Goal", "Other cuts", "The unit, s", "Curve", "Five alternatives", "100 refits"
    )
    for name, goal, grid in product(options.tables, GOALS, (False, True)):
        X, y = common.load(options.data, name)
        study = ufa.Study(X.assign(outcome=y), "outcome")
        study.set_options(style="plain", grid=grid, **GOALS[goal])
        study.solve()
        cells, units = [], []
        for work in (study.trade_off, study.alternatives, study.stability):
            units.append(common.cpu_seconds(earlier.fit, X, y, repeats=3))
            cells.append(f"{common.cpu_seconds(work) / units[-1]:.1f}")
        common.print_row(name, goal, "yes" if grid else "no", f"{sorted(units)[1]:.2f}", *cells)


if __name__ == "__main__":
    main()
