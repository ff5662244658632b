"""Where the server keeps the studies that visitors start."""

from __future__ import annotations

import os
from pathlib import Path

from platformdirs import user_data_path

HOME, VISITOR = "UFA_WIDGETS_HOME", "UFA_WIDGETS_VISITOR"


def home() -> Path:
    """UFA_WIDGETS_HOME, from the folder in which the command runs; or else the user's data folder."""
    return (
        Path(os.environ.get(HOME) or user_data_path("ufa-widgets", appauthor=False)).expanduser().absolute()
    )


def studies_folder() -> Path:
    """Only its owner may read it."""
    folder = home() / "studies"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
