"""How long a score takes after a slider moves, beside another version of the package.

    git worktree add OTHER COMMIT
    python benchmarks/sliders.py --data FOLDER --beside OTHER

The two versions take turns at each move, so that a busy machine slows both alike.
"""

from __future__ import annotations

import multiprocessing
import statistics
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from pathlib import Path
from typing import Any

import common

GOALS = {"none": {}, "90% floor": {"min_sensitivity": 0.9}}
TABLES = ["pima", "wdbc", "heart", "support2_sepsis", "gusto", "magic", "adult"]
MOVES = 30

_study: Any = None


def use_version(folder: Path) -> None:
    sys.path.insert(0, str(folder))
    warnings.simplefilter("ignore")


def open_study(frame: Any, goal: dict[str, float]) -> None:
    import ufa_widgets as ufa

    global _study
    _study = ufa.Study(frame, "outcome", validation=0.2)
    _study.set_options(style="plain", **goal)
    _study.solve_points()


def seconds_after(name: str, threshold: float) -> float:
    _study.set_threshold(name, above=threshold)
    return common.cpu_seconds(_study.solve_points)


def main() -> None:
    parser = common.command_line(__doc__, TABLES)
    parser.add_argument("--beside", type=Path, required=True, help="the other version's folder")
    options = parser.parse_args()
    versions = [
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), use_version, (folder,))
        for folder in (Path(__file__).parents[1], options.beside)
    ]
    common.print_head("Table", "Goal", "This version, ms", "The other, ms", "Ratio")
    ratios: dict[str, list[float]] = {goal: [] for goal in GOALS}
    for table, goal in product(options.tables, GOALS):
        X, y = common.load(options.data, table)
        numbers = X.select_dtypes("number").loc[:, lambda frame: frame.nunique() > MOVES]
        strongest = numbers.corrwith(X.assign(y=y).y).idxmax()
        for version in versions:
            version.submit(open_study, X.assign(outcome=y), GOALS[goal]).result()
        # Distinct, as a threshold that comes again would be answered from memory.
        thresholds = X[strongest].quantile([0.5 + 0.45 * move / MOVES for move in range(MOVES)]).unique()
        moves = [[v.submit(seconds_after, strongest, cut).result() for v in versions] for cut in thresholds]
        ratios[goal].append(statistics.median(ours / theirs for ours, theirs in moves))
        times = (f"{1000 * statistics.median(own):.0f}" for own in zip(*moves, strict=True))
        common.print_row(table, goal, *times, f"{ratios[goal][-1]:.2f}")
    for version in versions:
        version.shutdown()
    for goal, own in ratios.items():
        common.print_row("Geometric mean", goal, "", "", f"{common.geometric_mean(own):.2f}")


if __name__ == "__main__":
    main()
