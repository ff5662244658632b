"""Where the server keeps the studies that visitors start."""

from __future__ import annotations

import os
from pathlib import Path

from platformdirs import user_data_path


def studies_folder() -> Path:
    """Under UFA_WIDGETS_HOME, or else the user's data folder. Only its owner may read it."""
    home = os.environ.get("UFA_WIDGETS_HOME") or user_data_path("ufa-widgets", appauthor=False)
    folder = Path(home, "studies").absolute()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
