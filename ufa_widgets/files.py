"""Writing a file whole or not at all."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import StorageError


@contextmanager
def draft_beside(path: Path) -> Iterator[Path]:
    """A scratch path in the same folder, so that it can be renamed onto `path`. It is removed afterwards."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.tmp")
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
    with draft_beside(Path(path)) as draft:
        draft.write_bytes(content)
        draft.replace(path)
