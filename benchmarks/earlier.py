"""A default fit's objective and time against those of another checkout, over five folds of each table.

python benchmarks/earlier.py --data FOLDER --checkout FOLDER
"""

from __future__ import annotations

import importlib.util
import sys
import warnings
from pathlib import Path
from typing import Any

import common
import numpy as np

import ufa_widgets as ufa


def imported(checkout: Path) -> Any:
    spec = importlib.util.spec_from_file_location("earlier_ufa", checkout / "ufa_widgets" / "__init__.py")
    assert spec is not None and spec.loader is not None
    sys.modules[spec.name] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    return package


def main() -> None:
    parser = common.command_line(__doc__, list(common.POSITIVE))
    parser.add_argument("--checkout", type=Path, required=True, help="a git worktree of the earlier version")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    models = [package.RuleSetClassifier() for package in (imported(options.checkout), ufa)]
    common.print_head("Table", "Earlier objective", "Objective", "Times faster")
    objectives, shares, speeds = [], [], []
    for name in options.tables:
        X, y = common.load(options.data, name)
        for model in models:  # so that no timed fit pays for imports
            model.fit(X.iloc[::5], y[::5])
        runs = [
            [(common.cpu_seconds(m.fit, X.iloc[train], y[train]), m.objective_.total) for m in models]
            for train, _ in common.folds(y)
        ]
        seconds, totals = np.mean(runs, axis=0).T
        objectives.append(totals)
        shares.append(100 * totals / (0.8 * len(y)))
        speeds.append(seconds[0] / seconds[1])
        common.print_row(name, *(f"{total:,.1f}" for total in totals), f"{speeds[-1]:.1f}")
    speed = f"{common.geometric_mean(speeds):.1f}"
    common.print_row("Mean", *(f"{total:,.1f}" for total in np.mean(objectives, axis=0)), speed)
    common.print_row("Mean for 100 rows", *(f"{share:.2f}" for share in np.mean(shares, axis=0)), "")


if __name__ == "__main__":
    main()
