"""How often each stage of the search improves on those before it, over five folds of each table.

python benchmarks/stages.py --data FOLDER
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from typing import Any

import common
import numpy as np

from ufa_widgets.learning.options import Options
from ufa_widgets.learning.rule_sets.engine import Engine
from ufa_widgets.learning.rule_sets.problem.problem import Problem
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

STAGES = {"_generate_columns": "Column generation", "_perturb": "Perturbation", "_select": "Integer program"}
SETTINGS: dict[str, dict[str, Any]] = {
    "Default": {},
    "Plain": {"style": "plain"},
    "95% floor, budget 8": {"min_sensitivity": 0.95, "budget": 8},
}


def improving_stages(problem: Problem) -> tuple[set[str], int]:
    """The stages that found a better model, and the columns of the final program."""
    engine, improved = Engine(problem), set()

    def watched(name: str, stage: Callable[..., Any]) -> Callable[..., Any]:
        def run(*arguments: Any, **named: Any) -> Any:
            before, result = engine.rank[:3], stage(*arguments, **named)
            if engine.rank[:3] < before:
                improved.add(name)
            return result

        return run

    for name in STAGES:
        setattr(engine, name, watched(name, getattr(engine, name)))
    return improved, len(engine.solve().candidates)


def main() -> None:
    options = common.command_line(__doc__, list(common.POSITIVE)).parse_args()
    samples = []
    for name in options.tables:
        X, y = common.load(options.data, name)
        samples += [Sample(Table.infer(X.iloc[train]), y[train] == 1) for train, _ in common.folds(y)]
    print(f"Solves that a stage improved, of {len(samples)}")
    common.print_head("Options", *STAGES.values(), "Its columns: median (most)")
    for label, settings in SETTINGS.items():
        spec = FitSpec(options=Options(**settings))
        runs = [improving_stages(Problem.of(s, spec)) for s in samples]
        counts, columns = Counter(name for improved, _ in runs for name in improved), [n for _, n in runs]
        common.print_row(
            label, *(counts[name] for name in STAGES), f"{np.median(columns):.0f} ({max(columns)})"
        )


if __name__ == "__main__":
    main()
