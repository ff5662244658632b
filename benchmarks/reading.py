"""Time and memory of read_table on a simulated CSV file of 30 columns, against pandas.read_csv.

Each reading has a process of its own, so that its peak memory is its own. Memory is read from Linux's /proc.
"""

from __future__ import annotations

import argparse
import multiprocessing
import re
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from common import print_head, print_row

# isort: split
import numpy as np
import pandas as pd

from ufa_widgets.tables.reading import read_with_notices

# Each file's options for pandas, which write it and read it. Our reader is given none.
FORMS: dict[str, dict[str, Any]] = {
    "Commas and decimal points": {},
    "Semicolons and decimal commas": {"sep": ";", "decimal": ","},
}


def simulated_table(rows: int) -> pd.DataFrame:
    """Twenty measurements, half of them with gaps; five counts; five categories."""
    random = np.random.default_rng(0)
    columns: dict[str, Any] = {}
    for index in range(20):
        values = random.normal(100, 20, rows).round((1, 2, 4, 6)[index % 4])
        columns[f"measure {index}"] = np.where(random.random(rows) < 0.1 * (index >= 10), np.nan, values)
    for index in range(5):
        columns[f"count {index}"] = random.integers(0, 10 ** (index + 1), rows)
        columns[f"group {index}"] = random.choice(["medical", "surgical", "trauma", "other"], rows)
    return pd.DataFrame(columns)


def read_table(path: Path) -> pd.DataFrame:
    return read_with_notices(path)[0]


def _status_megabytes(field: str) -> float:
    return int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1024


def measure(read: Callable[[Path], pd.DataFrame], path: Path) -> tuple[float, float]:
    """CPU seconds, and the peak of memory in MB above the process's start and the table itself."""
    before, started = _status_megabytes("VmRSS"), time.process_time()
    frame = read(path)
    seconds, peak = time.process_time() - started, _status_megabytes("VmHWM")
    return seconds, peak - before - frame.memory_usage(deep=True).sum() / 1024**2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    table = simulated_table(arguments.rows)
    print_head("File", "MB", "`read_csv`, s", "`read_table`, s", "Ratio", "Peak above the table, MB")
    with (
        tempfile.TemporaryDirectory() as folder,
        multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool,
    ):
        for form, options in FORMS.items():
            table.to_csv(path := Path(folder, "table.csv"), index=False, **options)
            readers = [partial(pd.read_csv, **options), read_table] * arguments.repeats
            runs = [pool.apply(measure, (read, path)) for read in readers]
            theirs, ours = (statistics.median(seconds for seconds, _ in runs[at::2]) for at in (0, 1))
            size, peak = path.stat().st_size / 1024**2, max(memory for _, memory in runs[1::2])
            print_row(
                form, f"{size:.0f}", f"{theirs:.1f}", f"{ours:.1f}", f"{ours / theirs:.1f}", f"{peak:.0f}"
            )


if __name__ == "__main__":
    main()
