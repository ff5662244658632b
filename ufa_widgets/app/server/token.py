"""The secret in the server's address. It is kept, so that links and bookmarks outlast a restart."""

from __future__ import annotations

import os
import re
import secrets
from pathlib import Path

from ufa_widgets.errors import OptionError

from .home import home

_FORM = re.compile(r"[A-Za-z0-9]{32,}")


def server_token(renew: bool = False) -> str:
    """A proxy may choose it. That comes as a variable, since anyone can read a command's arguments."""
    if chosen := os.environ.get("UFA_WIDGETS_TOKEN"):
        if not _FORM.fullmatch(chosen):
            raise OptionError(
                "UFA_WIDGETS_TOKEN must be at least 32 letters and digits. Unset it for a random one."
            )
        return chosen
    path = home() / "token"
    if not renew and _is_private(path) and _FORM.fullmatch(kept := path.read_text(errors="replace").strip()):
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
