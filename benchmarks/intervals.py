"""How often each 95% interval covers a known truth, and how often something is found where there is nothing.

python benchmarks/intervals.py [--runs 2000]
"""

from __future__ import annotations

import argparse
import sys
from pathlib import Path

import common
import pandas as pd

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from evaluation.known_truth import DESIGNS, one_check, one_fit, shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    runs = parser.parse_args().runs
    found = {
        design: pd.concat([shares(one_check, design, runs, 1), shares(one_fit, design, runs // 2, 1)])
        for design in DESIGNS
    }
    common.print_head("Percent of runs", *DESIGNS)
    for name, row in pd.DataFrame(found).iterrows():
        common.print_row(name, *(f"{100 * share:.1f}" for share in row))


if __name__ == "__main__":
    main()
