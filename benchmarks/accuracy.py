"""Test accuracy of budget="auto", describe="auto" and of other rule learners, on the same five folds.

python benchmarks/accuracy.py --data FOLDER [--cache FILE]
"""

from __future__ import annotations

from itertools import product
from pathlib import Path

import common
import numpy as np
from peers import PEERS, require
from scoring import OURS, Fold, Scorer


def cell(scores: np.ndarray) -> str:
    return "{:.2f} / {:.1f} / {:.2f}".format(*scores)


def main() -> None:
    parser = common.command_line(__doc__, common.NINE_TABLES)
    parser.add_argument("--learners", nargs="+", choices=[OURS, *PEERS], default=[OURS, *PEERS])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0], help="of the folds")
    parser.add_argument("--cache", type=Path, help="a file that keeps the peers' results between runs")
    options = parser.parse_args()
    require(*(PEERS[learner].package for learner in options.learners if learner != OURS))
    scorer = Scorer(options.cache)

    print("Accuracy in percent / conditions / CPU seconds a fit")
    common.print_head("Table", *options.learners)
    means = {}
    for name in options.tables:
        X, y = common.load(options.data, name)
        folds = [Fold(name, seed, number) for seed, number in product(options.seeds, range(5))]
        scores = [[scorer.score(learner, X, y, fold) for fold in folds] for learner in options.learners]
        means[name] = np.mean(scores, axis=1)
        common.print_row(name, *map(cell, means[name]))
    # Its exact rules would flatter the rule learners.
    if others := [row for name, row in means.items() if name != "tictactoe"]:
        common.print_row("Mean without tictactoe", *map(cell, np.mean(others, axis=0)))


if __name__ == "__main__":
    main()
