"""Which studies a server has, and which visitors have started or opened each."""

from __future__ import annotations

import hashlib
import re
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ufa_widgets.errors import StorageError

from .home import studies_folder

ID = re.compile("[0-9a-f]{32}")
_SCHEMA = """
CREATE TABLE IF NOT EXISTS elsewhere (id TEXT PRIMARY KEY, path TEXT NOT NULL UNIQUE);
CREATE TABLE IF NOT EXISTS visits (visitor TEXT, id TEXT, is_owner INTEGER, PRIMARY KEY (visitor, id));
CREATE TABLE IF NOT EXISTS deleted (id TEXT PRIMARY KEY);
"""


def new_id(visitor: str = "") -> str:
    """Whoever knows a study's id can open it, so it cannot be guessed.

    Its end is the visitor's signature, which shows who began a study that has no file or entry yet.
    """
    return _signed(secrets.token_hex(12), visitor)


def is_begun_by(study_id: str, visitor: str) -> bool:
    return study_id == _signed(study_id[:24], visitor)


def _signed(start: str, visitor: str) -> str:
    return start + hashlib.sha256(f"{start} {visitor}".encode()).hexdigest()[:8]


def place_for(study_id: str, title: str) -> Path:
    words = re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")[:40] or "study"
    return studies_folder() / f"{words}-{study_id}.ufa"


def find(link_id: str) -> tuple[str, Path] | None:
    """The id and the file that a link names."""
    for study_id in _ids_in(link_id):
        if path := next(studies_folder().glob(f"*{study_id}.ufa"), None):
            return study_id, path
    rows = _read("SELECT path FROM elsewhere WHERE id = ?", link_id)
    return next(((link_id, Path(path)) for (path,) in rows if Path(path).is_file()), None)


def once_had(link_id: str) -> bool:
    """Whether a link that finds no file did lead to one."""
    known = "SELECT id FROM deleted UNION SELECT id FROM visits UNION SELECT id FROM elsewhere"
    return any(_read(f"SELECT id FROM ({known}) WHERE id = ?", study_id) for study_id in _ids_in(link_id))


def _ids_in(link_id: str) -> Iterator[str]:
    """Older links name a file by their hash."""
    return filter(ID.fullmatch, (link_id, hashlib.sha256(link_id.encode()).hexdigest()[:32]))


def id_of(path: Path) -> str:
    """A study outside the server's folder gets its id when it is first served."""
    if path.parent == studies_folder() and ID.fullmatch(path.stem[-32:]):
        return path.stem[-32:]
    with _database() as database:
        database.execute("INSERT OR IGNORE INTO elsewhere VALUES (?, ?)", (new_id(), str(path)))
        return database.execute("SELECT id FROM elsewhere WHERE path = ?", (str(path),)).fetchone()[0]


def note_visit(visitor: str, study_id: str, is_owner: bool) -> None:
    with _database() as database:
        database.execute("INSERT OR IGNORE INTO visits VALUES (?, ?, ?)", (visitor, study_id, is_owner))


def note_deletion(study_id: str) -> None:
    with _database() as database:
        database.execute("INSERT OR IGNORE INTO deleted VALUES (?)", (study_id,))


def visited(visitor: str) -> dict[str, bool]:
    """Whether the visitor owns each study of their list, by its id."""
    return {
        key: bool(owns) for key, owns in _read("SELECT id, is_owner FROM visits WHERE visitor = ?", visitor)
    }


def forget(visitor: str, study_id: str) -> None:
    with _database() as database:
        database.execute("DELETE FROM visits WHERE visitor = ? AND id = ?", (visitor, study_id))


def every_study() -> dict[str, Path]:
    own = {path.stem[-32:]: path for path in studies_folder().glob("*.ufa") if ID.fullmatch(path.stem[-32:])}
    return own | {
        key: Path(path) for key, path in _read("SELECT id, path FROM elsewhere") if Path(path).is_file()
    }


def _read(query: str, *values: str) -> list[tuple[str, ...]]:
    """Looking makes no file."""
    if not _path().exists():
        return []
    with _database() as database:
        return database.execute(query, values).fetchall()


def _path() -> Path:
    return studies_folder() / "catalogue.sqlite"


@contextmanager
def _database() -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(_path(), timeout=30)) as database, database:
            database.executescript(_SCHEMA)
            yield database
    except sqlite3.Error as failure:
        raise StorageError(
            f"Cannot use the list of studies ({failure}). The studies themselves are unharmed. Free some "
            f"disk space, or delete {_path()} to start an empty list."
        ) from None
