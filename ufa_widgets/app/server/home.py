"""What the server keeps between runs: visitors' studies, and the token, so that links outlast a restart."""

from __future__ import annotations

import os
import re
import secrets
from pathlib import Path

from platformdirs import user_data_path

from ufa_widgets.errors import OptionError

HOME, VISITOR = "UFA_WIDGETS_HOME", "UFA_WIDGETS_VISITOR"
_TOKEN = re.compile(r"[A-Za-z0-9]{32,}")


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


def server_token(renew: bool = False) -> str:
    """A proxy may choose it. That comes as a variable, since anyone can read a command's arguments."""
    if chosen := os.environ.get("UFA_WIDGETS_TOKEN"):
        if not _TOKEN.fullmatch(chosen):
            raise OptionError(
                "UFA_WIDGETS_TOKEN must be at least 32 letters and digits. Unset it for a random one."
            )
        return chosen
    path = home() / "token"
    if not renew and _is_private(path) and _TOKEN.fullmatch(kept := path.read_text(errors="replace").strip()):
        return kept
    token = secrets.token_hex(24)
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f".token.{os.getpid()}")
    with open(draft, "w", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(token)
    draft.replace(path)
    return token


def _is_private(path: Path) -> bool:
    """A token that others could read is no secret any more."""
    return path.is_file() and (os.name != "posix" or not path.stat().st_mode & 0o077)
