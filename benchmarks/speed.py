"""CPU time of a default fit against AIX360's BRCG, preprocessing included, on the first fold of each table.

python benchmarks/speed.py --data FOLDER
"""

from __future__ import annotations

import common
from peers import BRCG, require

import ufa_widgets as ufa


def main() -> None:
    options = common.command_line(__doc__, common.NINE_TABLES).parse_args()
    require(BRCG.package)
    common.print_head("Table", "Training rows", "ufa-widgets, s", "BRCG, s", "Ratio")
    ratios = []
    for name in options.tables:
        X, y = common.load(options.data, name)
        train, _ = common.folds(y)[0]
        ours = common.cpu_seconds(ufa.RuleSetClassifier().fit, X.iloc[train], y[train], repeats=3)
        theirs = common.cpu_seconds(BRCG().fit, X.iloc[train], y[train])
        ratios.append(theirs / ours)
        common.print_row(name, f"{len(train):,}", f"{ours:.3f}", f"{theirs:.1f}", f"{ratios[-1]:.0f}")
    print(f"\nGeometric mean {common.geometric_mean(ratios):.0f}, smallest {min(ratios):.0f}")


if __name__ == "__main__":
    main()
