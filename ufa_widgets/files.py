"""Writing a file whole or not at all."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import StorageError

STUDY_SIGNATURE = b"UFAW"
_PLACE_OF_SIGNATURE = slice(68, 72)  # SQLite's application id


def refuse_to_replace_a_study(path: str | os.PathLike[str]) -> None:
    start = b""
    if Path(path).is_file():
        with suppress(OSError), open(path, "rb") as file:
            start = file.read(_PLACE_OF_SIGNATURE.stop)
    if start.startswith(b"SQLite") and start[_PLACE_OF_SIGNATURE] == STUDY_SIGNATURE:
        raise StorageError(f"{path} is a study, and was not changed. Export under another name.")


@contextmanager
def draft_beside(path: Path) -> Iterator[Path]:
    """A scratch path in the same folder, so that it can be renamed onto `path`. It is removed afterwards."""
    refuse_to_replace_a_study(path)
    draft = path.parent / f".{path.name[:40]}.{secrets.token_hex(4)}.tmp"
    try:
        yield draft
    except OSError as failure:
        raise StorageError(
            f"Cannot write {path}: {failure.strerror or failure}. Nothing was overwritten. "
            "Check that the folder exists, is writable and has free space."
        ) from None
    finally:
        with suppress(OSError):
            draft.unlink()


def write_file(path: str | os.PathLike[str], content: bytes) -> None:
    """A link is followed, and a pipe or device is written to: renaming would replace the thing itself."""
    given = Path(path)
    target = Path(os.path.realpath(given)) if os.path.islink(given) else given
    with draft_beside(target) as draft:
        if given.exists() and not given.is_file():
            given.write_bytes(content)
            return
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
