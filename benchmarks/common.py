"""What the benchmarks share: one thread, the public tables, their folds and a CPU clock.

Import this before NumPy, which reads the number of threads once.
"""

from __future__ import annotations

import argparse
import math
import os
import statistics
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

os.environ.update(dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"))

# Each file's positive label. The outcome is the last column.
POSITIVE = {
    "tictactoe": "yes",
    "pima": "yes",
    "wdbc": "malignant",
    "heart": "yes",
    "ionosphere": "good",
    "banknote": "1",
    "support2_sepsis": "yes",
    "magic": "gamma",
    "adult": ">50K",
    "wisconsin": "malignant",
    "mushroom": "poisonous",
    "ozone": "yes",
    "golub": "AML",
    "gusto": "yes",
    "rotterdam": "yes",
    "gbsg": "yes",
    "card_default": "yes",
}
NINE_TABLES = list(POSITIVE)[:9]
_NO_FEATURES = ["split", "date", "id"]


def command_line(description: str | None, tables: Sequence[str] = ()) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, help="the folder of the tables' CSV files")
    if tables:
        parser.add_argument("--tables", nargs="+", choices=POSITIVE, default=tables, metavar="NAME")
    return parser


def read(folder: Path, name: str) -> pd.DataFrame:
    import pandas as pd

    if not (path := folder / f"{name}.csv").is_file():
        raise SystemExit(f"{folder} lacks {path.name}.")
    return pd.read_csv(path)


def load(folder: Path, name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """The features, and 1 for each positive row."""
    frame = read(folder, name).drop(columns=_NO_FEATURES, errors="ignore")
    return frame.iloc[:, :-1], (frame.iloc[:, -1].astype(str) == POSITIVE[name]).to_numpy(dtype=int)


def folds(y: np.ndarray, seed: int = 0) -> list[tuple[np.ndarray, np.ndarray]]:
    from sklearn.model_selection import StratifiedKFold

    return list(StratifiedKFold(5, shuffle=True, random_state=seed).split(y, y))


def cpu_seconds(work: Callable[..., object], *arguments: object, repeats: int = 1) -> float:
    """The median over `repeats` runs."""
    seconds = []
    for _ in range(repeats):
        started = time.process_time()
        work(*arguments)
        seconds.append(time.process_time() - started)
    return statistics.median(seconds)


def geometric_mean(values: Iterable[float]) -> float:
    return math.exp(statistics.fmean(map(math.log, values)))


def print_head(*cells: object) -> None:
    print()
    print_row(*cells)
    print("|---" * len(cells) + "|")


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
