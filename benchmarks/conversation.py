"""The curve, five alternatives and 100 refits of a study.

python benchmarks/conversation.py --data FOLDER
"""

from __future__ import annotations

import warnings
from itertools import product

import common

import ufa_widgets as ufa

GOALS = {"none": {}, "90% floor": {"min_sensitivity": 0.9}}


def main() -> None:
    options = common.command_line(__doc__, ["support2_sepsis", "adult"]).parse_args()
    warnings.simplefilter("ignore")
    print("CPU seconds")
    common.print_head("Table", "Goal", "The model", "Curve", "Five alternatives", "100 refits")
    for name, goal in product(options.tables, GOALS):
        X, y = common.load(options.data, name)
        study = ufa.Study(X.assign(outcome=y), "outcome")
        study.set_options(**GOALS[goal])
        jobs = (study.solve, study.trade_off, study.alternatives, study.stability)
        common.print_row(name, goal, *(f"{common.cpu_seconds(job):.2f}" for job in jobs))


if __name__ == "__main__":
    main()
