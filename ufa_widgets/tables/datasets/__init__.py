"""Built-in data, none of which needs a download."""

from __future__ import annotations

from importlib import import_module

from ufa_widgets.errors import OptionError, suggestion

from .dataset import Dataset

# Each name is a module of this package with a `load` function.
DATASETS = {
    "breast_cancer": "Breast cancer biopsies",
    "tictactoe": "Tic-tac-toe",
    "sepsis": "Sepsis cohort (simulated)",
    "mortgage": "Mortgage applications (simulated)",
    "kidney": "Kidney clinic with follow-up (simulated)",
    "landslide": "Landslide weather (simulated)",
}
DEFAULT_DATASET = "breast_cancer"


def load_dataset(name: str = DEFAULT_DATASET) -> Dataset:
    """A built-in table: `.frame`, `.X`, `.y`, `.target`, `.positive`, `.story` and `.true_rules`."""
    check_name(name)
    return import_module(f".{name}", __name__).load()


def check_name(name: str) -> None:
    if name not in DATASETS:
        raise OptionError(f"There is no built-in data set {name!r}. {suggestion(str(name), DATASETS)}")
