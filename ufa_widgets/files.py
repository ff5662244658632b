"""Writing a file whole or not at all, so that even a killed process leaves no copy of the data behind."""

from __future__ import annotations

import io
import os
import secrets
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from .errors import StorageError

Destination = str | os.PathLike[str] | io.BytesIO

STUDY_SIGNATURE = b"UFAW"
_PLACE_OF_SIGNATURE = slice(68, 72)  # SQLite's application id
_DRAFT = ".ufa-draft-"
_OPEN_FILES = Path("/proc/self/fd")


def refuse_to_replace_a_study(path: str | os.PathLike[str]) -> None:
    start = b""
    if Path(path).is_file():
        with suppress(OSError), open(path, "rb") as file:
            start = file.read(_PLACE_OF_SIGNATURE.stop)
    if start.startswith(b"SQLite") and start[_PLACE_OF_SIGNATURE] == STUDY_SIGNATURE:
        raise StorageError(f"{path} is a study, and was not changed. Export under another name.")


def write_file(path: Destination, content: bytes) -> None:
    """A link is followed, and a pipe or device is written to: renaming would replace the thing itself."""
    if isinstance(path, io.BytesIO):
        path.write(content)
        return
    given = Path(path)
    target = Path(os.path.realpath(given)) if os.path.islink(given) else given
    refuse_to_replace_a_study(target)
    with _explained(target):
        if given.exists() and not given.is_file():
            given.write_bytes(content)
        elif not _put(target, content, replacing=given.exists()):
            write_file(path, content)  # someone else has just made it


def create_file(path: Path, content: bytes) -> bool:
    """Returns False, and changes nothing, if the name is taken."""
    with _explained(path):
        return _put(path, content, replacing=False)


def written_by(write: Callable[[Path], None]) -> bytes:
    """The output of a library that can only write to a path."""
    folder = Path(tempfile.gettempdir())
    with _explained(folder), _draft(folder, 0o600) as (_, draft):
        write(draft)
        return draft.read_bytes()


def sweep_drafts(folder: Path) -> None:
    """Remove what killed processes left. A live one holds a lock on its draft before it writes to it."""
    for draft in folder.glob(f"{_DRAFT}*"):
        with suppress(OSError):
            if draft.is_file() and draft.stat().st_size:
                with draft.open("rb") as file:
                    _lock(file)
                draft.unlink()


def _put(path: Path, content: bytes, replacing: bool) -> bool:
    with _draft(path.parent) as (file, draft):
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
        is_unnamed = draft.parent == _OPEN_FILES
        if not replacing:
            try:
                _link(draft, path)
                return True
            except OSError:  # the name is taken after all, or the drive has no hard links
                if os.path.lexists(path):
                    return False
        if sys.platform == "win32":  # it renames no open file
            file.close()
        with _draft_name(path.parent) as named:
            if is_unnamed:  # only a file with a name can take another's place
                _link(draft, named)
            (named if is_unnamed else draft).replace(path)
    return True


@contextmanager
def _draft(folder: Path, mode: int = 0o666) -> Iterator[tuple[BinaryIO, Path]]:
    """An open file and a path to it. Where the system can, it has no name, and so ends with its process."""
    sweep_drafts(folder)
    unnamed = None
    if hasattr(os, "O_TMPFILE") and _OPEN_FILES.is_dir():
        with suppress(OSError):  # not every drive has them
            unnamed = os.open(folder, os.O_TMPFILE | os.O_WRONLY, mode)

    def opener(name: str, flags: int) -> int:
        return os.open(name, flags, mode) if unnamed is None else unnamed

    with _draft_name(folder) as named, open(named, "xb", opener=opener) as file:
        with suppress(OSError):  # a drive without locks is not swept
            _lock(file)
        yield file, named if unnamed is None else _OPEN_FILES / str(unnamed)


@contextmanager
def _draft_name(folder: Path) -> Iterator[Path]:
    draft = folder / f"{_DRAFT}{secrets.token_hex(8)}"
    try:
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


def _link(draft: Path, path: Path) -> None:
    if draft.parent == _OPEN_FILES:
        # Python follows the link to the open file only when given a descriptor. An absolute path ignores it.
        os.link(draft, path, src_dir_fd=int(draft.name))
    else:
        os.link(draft, path)


def _lock(file: BinaryIO) -> None:
    """Windows needs none, as it deletes no open file."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(file, fcntl.LOCK_NB | (fcntl.LOCK_EX if file.writable() else fcntl.LOCK_SH))


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as failure:
        raise StorageError(
            f"Cannot write {path}: {failure.strerror or failure}. Nothing was overwritten. "
            "Check that the folder exists and is writable, and that the disk is not full."
        ) from None
