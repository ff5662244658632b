"""CPU time of a default fit against AIX360's BRCG, preprocessing included, on the first fold of each table.

python benchmarks/speed.py --data FOLDER
"""

from __future__ import annotations

from pathlib import Path

import common
from peers import BRCG, require
from scoring import Fold, Scorer

import ufa_widgets as ufa


def main() -> None:
    parser = common.command_line(__doc__, common.NINE_TABLES)
    parser.add_argument("--cache", type=Path, help="accuracy.py's cache: it is added to, but never read")
    options = parser.parse_args()
    require(BRCG.package)
    common.print_head("Table", "Training rows", "ufa-widgets, s", "BRCG, s", "Ratio")
    ratios = []
    for name in options.tables:
        X, y = common.load(options.data, name)
        train, _ = common.folds(y)[0]
        ours = common.cpu_seconds(ufa.RuleSetClassifier().fit, X.iloc[train], y[train], repeats=3)
        theirs = Scorer(options.cache).score("BRCG", X, y, Fold(name, 0, 0), afresh=True).seconds
        ratios.append(theirs / ours)
        common.print_row(name, f"{len(train):,}", f"{ours:.3f}", f"{theirs:.1f}", f"{ratios[-1]:.0f}")
    print(f"\nGeometric mean {common.geometric_mean(ratios):.0f}, smallest {min(ratios):.0f}")


if __name__ == "__main__":
    main()
