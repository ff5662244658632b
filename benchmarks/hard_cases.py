"""CPU time of fits with awkward options, lines and tables, and how soon each could be cancelled.

python benchmarks/hard_cases.py --data FOLDER
"""

from __future__ import annotations

import time
from collections.abc import Iterator
from itertools import combinations, islice
from pathlib import Path
from typing import Any

import common
import numpy as np
import pandas as pd

from ufa_widgets.learning.options import Options
from ufa_widgets.learning.rule_sets.fitting import fit
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.rules.parser import parse_lines
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

Case = tuple[str, pd.DataFrame, np.ndarray, dict[str, Any]]


def noise(rows: int, columns: int, values: list[Any]) -> tuple[pd.DataFrame, np.ndarray]:
    """With nothing to learn, many models are almost equally good, which is hardest to prove."""
    generator = np.random.default_rng(0)
    X = pd.DataFrame(generator.choice(values, (rows, columns))).add_prefix("v")
    return X, generator.random(rows) < 0.5


def cases(folder: Path) -> Iterator[Case]:
    sepsis, adult = common.load(folder, "support2_sepsis"), common.load(folder, "adult")
    pairs = list(islice(combinations(sepsis[0].select_dtypes("number"), 2), 0, None, 3))
    blanks = ["age > ? and mean_bp < ? and bun > ? and ...", "coma_score > ? and ph < ? and cancer = ?"]
    yield "sepsis", *sepsis, {}
    yield "sepsis, budget 100", *sepsis, {"budget": 100}
    yield "sepsis, 10 conditions a rule, budget 30", *sepsis, {"max_conditions": 10, "budget": 30}
    yield "sepsis, 1 condition a rule", *sepsis, {"max_conditions": 1}
    yield "sepsis, 2 conditions a rule", *sepsis, {"max_conditions": 2}
    yield "sepsis, 2 templates of 3 blanks", *sepsis, {"rules": blanks}
    yield (
        "sepsis, 10 open templates",
        *sepsis,
        {"rules": [f"{a} > ? and {b} < ? and ..." for a, b in pairs[:40:4]]},
    )
    yield "sepsis, 50 full rules", *sepsis, {"rules": [f"{a} > 1 and {b} < 30" for a, b in pairs[:50]]}
    yield "sepsis, 50 templates", *sepsis, {"rules": [f"{a} > ? and {b} < ? and ..." for a, b in pairs[:50]]}
    yield "sepsis, plain, 90% floor", *sepsis, {"style": "plain", "min_sensitivity": 0.9}
    yield "sepsis, list of findings, 95% floor", *sepsis, {"max_conditions": 1, "min_sensitivity": 0.95}
    yield "adult, budget 100", *adult, {"budget": 100}
    yield (
        "adult, a template of 3 blanks",
        *adult,
        {"rules": ["age > ? and education = ? and occupation = ? and ..."]},
    )
    yield "banknote", *common.load(folder, "banknote"), {}
    yield "noise, 300 rows of 10 yes/no columns", *noise(300, 10, ["yes", "no"]), {}
    yield "noise, 100 rows of 11 yes/no columns, budget 30", *noise(100, 11, ["yes", "no"]), {"budget": 30}
    yield "noise, 2,000 rows of 8 yes/no columns, budget 30", *noise(2000, 8, ["yes", "no"]), {"budget": 30}
    yield "noise, 1,000 rows of 2 numeric columns", *noise(1000, 2, list(range(12))), {}
    yield "noise, 1,000 rows of 3,000 text columns", *noise(1000, 3000, list("abcd")), {}
    yield (
        "noise, 5,000 rows of 200 columns of 50 categories",
        *noise(5000, 200, [f"k{i}" for i in range(50)]),
        {},
    )


def measure(X: pd.DataFrame, y: np.ndarray, cuts: str, rules: Any = (), **options: Any) -> str:
    moments = [time.process_time()]
    table = Table.infer(X)
    spec = FitSpec(tuple(parse_lines(rules, table)), Options(**options), cuts)
    solution = fit(Sample(table, y == 1), spec, checkpoint=lambda: moments.append(time.process_time()))
    moments.append(time.process_time())
    proved = ", optimal" if solution.answer and solution.answer.proven_optimal else ""
    loss = solution.assessment.objective.total
    return f"{moments[-1] - moments[0]:.2f} / {np.diff(moments).max():.2f} / {loss:,.0f}{proved}"


def main() -> None:
    parser = common.command_line(__doc__)
    parser.add_argument("--effort", choices=["quick", "normal", "thorough"], default="normal")
    parser.add_argument("--only", default="", help="the cases whose name holds this text")
    options = parser.parse_args()
    print("CPU seconds / longest wait for a chance to cancel / objective")
    common.print_head("Case", "Slider cuts", "With the grid")
    for name, X, y, settings in cases(options.data):
        if options.only in name:
            kinds = ["thresholds", "auto"] if len(X.select_dtypes("number").columns) else ["thresholds"]
            cells = [measure(X, y, cuts, effort=options.effort, **settings) for cuts in kinds]
            common.print_row(name, *[*cells, "-"][:2])


if __name__ == "__main__":
    main()
