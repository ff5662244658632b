"""With half of the rows censored: errors and coverage. Then Rotterdam's score on GBSG, and the cost in time.

python benchmarks/follow_up.py --data FOLDER
"""

from __future__ import annotations

import sys
import warnings
from functools import partial
from pathlib import Path

import common
import numpy as np

import ufa_widgets as ufa

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from evaluation.known_truth import VARIABLES, followed, one_censored_check, shares


def main() -> None:
    folder = common.command_line(__doc__).parse_args().data
    warnings.simplefilter("ignore")
    for competing in (False, True):
        found = shares(lambda _, rng, own=competing: one_censored_check(rng, own), "plain rows", 2000, 1)
        print(f"Competing event: {competing}", (100 * found).round(1).to_string(), sep="\n")

    here, there = (common.read(folder, f"{name}_followup") for name in ("rotterdam", "gbsg"))
    score = ufa.PointsClassifier(horizon=1826).fit(here.drop(columns="event"), here.event, time="days")
    check = ufa.validate(score, there, there.event)
    print(
        score.items_,
        f"Risk {check.risk:.4f}, AUROC {check.auroc:.4f}, found over predicted {check.calibration.ratio:.3f}",
        sep="\n",
    )

    common.print_head("Rows", "Form", "Two classes, s", "With follow-up, s", "Ratio")
    for rows in (3000, 100_000, 1_000_000):
        frame = followed(np.random.default_rng(0), rows)
        X = frame[[*VARIABLES, "ward", "amount"]]
        for form in (ufa.RuleSetClassifier, ufa.PointsClassifier):
            fits = (
                partial(form().fit, X, frame.true),
                partial(form(horizon=1826).fit, X, frame.event, time=frame.days),
            )
            plain, timed = (common.cpu_seconds(fit, repeats=3) for fit in fits)
            common.print_row(
                f"{rows:,}", form.__name__, f"{plain:.3f}", f"{timed:.3f}", f"{timed / plain:.2f}"
            )


if __name__ == "__main__":
    main()
