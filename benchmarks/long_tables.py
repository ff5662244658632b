"""Time and memory from 100,000 to 1,000,000 rows of 30 columns, and the time to score them.

python benchmarks/long_tables.py
"""

from __future__ import annotations

import resource
import sys

import common
import numpy as np
import pandas as pd

import ufa_widgets as ufa


def made_up_table(rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """25 numeric and 5 text columns with some gaps. Three rules give the outcome, and a tenth is flipped."""
    generator = np.random.default_rng(0)
    X = pd.DataFrame({f"x{i}": generator.normal(size=rows).round(3) for i in range(25)})
    for i in range(5):
        X[f"c{i}"] = generator.choice(np.array(["red", "green", "blue", "grey"], dtype=object), rows)
    y = ((X.x0 > 0.5) & (X.x1 < 0)) | ((X.x2 > 1) & (X.c0 != "red")) | ((X.x3 < -0.3) & (X.c1 == "blue"))
    for name in ("x1", "x4", "c2"):
        X[name] = X[name].mask(generator.random(rows) < 0.05)
    return X, (y ^ (generator.random(rows) < 0.1)).to_numpy(dtype=int)


def peak_gigabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def main() -> None:
    ufa.RuleSetClassifier().fit(*made_up_table(1000))  # so that no timed fit pays for imports
    common.print_head(
        "Rows", "Fit, s", "With weights and a goal, s", "Predict, s", "Peak memory with the table, GB"
    )
    fits = []
    for rows in (100_000, 1_000_000):
        X, y = made_up_table(rows)
        amounts = np.random.default_rng(1).lognormal(size=rows)
        model, aiming = ufa.RuleSetClassifier(), ufa.RuleSetClassifier(min_sensitivity=0.9)
        fits.append([common.cpu_seconds(model.fit, X, y), common.cpu_seconds(aiming.fit, X, y, amounts)])
        scoring = common.cpu_seconds(model.predict, X, repeats=3)
        common.print_row(
            f"{rows:,}", *(f"{s:.2f}" for s in fits[-1]), f"{scoring:.3f}", f"{peak_gigabytes():.2f}"
        )
    common.print_row("Ratio", *(f"{ratio:.1f}" for ratio in np.divide(fits[1], fits[0])), "", "")


if __name__ == "__main__":
    main()
