"""The threshold search and the rule fit on golub's 7,129 columns.

    python benchmarks/wide_tables.py --data FOLDER

FlagGAM is measured where it is installed.
"""

from __future__ import annotations

import warnings
from importlib.util import find_spec

import common

import ufa_widgets as ufa
from ufa_widgets.errors import TableWarning


def main() -> None:
    folder = common.command_line(__doc__).parse_args().data
    # Among so many genes, some split the few rows well enough to be suspected of a leak.
    warnings.simplefilter("ignore", TableWarning)
    X, y = common.load(folder, "golub")
    common.print_head("What", "CPU s", "Compared with", "CPU s", "Ratio")

    search = common.cpu_seconds(ufa.find_thresholds, X, y, repeats=5)
    rival = ["FlagGAM is not installed", "-", "-"]
    if find_spec("flaggam"):
        from flaggam import FlagGAMClassifier

        seconds = common.cpu_seconds(FlagGAMClassifier().fit, X, y)
        rival = ["FlagGAM's fit", f"{seconds:.1f}", f"{seconds / search:.0f} times faster"]
    common.print_row("`find_thresholds`", f"{search:.3f}", *rival)

    wide = common.cpu_seconds(ufa.RuleSetClassifier().fit, X, y, repeats=3)
    narrow = common.cpu_seconds(ufa.RuleSetClassifier().fit, *common.load(folder, "wdbc"), repeats=3)
    ratio = f"{wide / narrow:.1f} times as long"
    common.print_row("Rule fit", f"{wide:.3f}", "The fit on wdbc", f"{narrow:.3f}", ratio)


if __name__ == "__main__":
    main()
