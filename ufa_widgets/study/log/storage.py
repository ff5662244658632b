"""The .ufa file: one SQLite database with the table, the split and the log. docs/files.md has its layout."""

from __future__ import annotations

import hashlib
import io
import json
import os
import secrets
import sqlite3
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.checks import from_json
from ufa_widgets.errors import StorageError
from ufa_widgets.files import STUDY_SIGNATURE, create_file, sweep_drafts
from ufa_widgets.study.source import Source

from .entries import Entry

VERSION = 3
_APPLICATION_ID = int.from_bytes(STUDY_SIGNATURE)
_CHUNK_BYTES = 64 * 1024**2  # SQLite limits the size of one value
_MOST_BYTES = 2 * 10**9  # and of a database that it hands over as bytes
_WAIT_SECONDS = 30
_SCHEMA = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE study (id TEXT NOT NULL);
CREATE TABLE content (
    name TEXT, chunk INTEGER, bytes BLOB NOT NULL, sha256 TEXT NOT NULL, PRIMARY KEY (name, chunk)
);
CREATE TABLE edits (number INTEGER PRIMARY KEY, json TEXT NOT NULL, crc32 INTEGER NOT NULL);
"""
_REMEDIES = {
    "SQLITE_FULL": "The disk is full: free some space and try again.",
    "SQLITE_IOERR": "The disk may be full or failing: free some space, or save a copy elsewhere.",
    "SQLITE_BUSY": "Another program has locked it: close that program and try again.",
    "SQLITE_READONLY": "It is read-only: copy it to a folder that you can write to.",
    "SQLITE_CANTOPEN": "It cannot be read: check its permissions, or save a copy elsewhere.",
}
_SAVE_A_COPY = "The study is still whole here, but takes no more edits. Save a copy to keep it and go on."
# What damaged content raises while it is decoded or replayed.
DAMAGE = (ValueError, TypeError, KeyError, AttributeError, RecursionError, OSError)


class StudyFile:
    """No connection is held between calls, so any thread may use it and the file can be copied at rest."""

    def __init__(self, path: str | os.PathLike[str], content: bytes | None = None) -> None:
        """With `content`, it is read from memory and `path` only names it."""
        self.path, self._content = Path(path).absolute() if content is None else Path(path), content
        if content is None and not self.path.is_file():
            raise StorageError(f"There is no study file {self.path}. Check the path.")
        self.is_loaded = False  # whether the whole study is in memory, and so can outlive the file
        self._last_read: tuple[int, int] | None = None  # an entry's number and checksum
        with self._connection() as database:
            self._check_format(database)
            self._id = database.execute("SELECT id FROM study").fetchall()

    @classmethod
    def create(cls, path: str | os.PathLike[str], content: bytes) -> StudyFile:
        """The file appears complete or not at all, and never replaces another."""
        path = Path(path).absolute()
        if not create_file(path, content):
            refuse_existing(path)
        file = cls(path)
        file.is_loaded = True
        return file

    def description(self) -> dict[str, Any]:
        with self._connection() as database, self.damage_explained():
            return json.loads(_content(database, "description"))

    def source(self) -> Source:
        if self._content is None:
            sweep_drafts(self.path.parent)
        with self._connection() as database, self.damage_explained():
            if database.execute("PRAGMA quick_check").fetchone() != ("ok",):
                raise ValueError("SQLite's own check fails")
            parts, table = _content(database, "parts"), _content(database, "table")
        description = self.description()
        with self.damage_explained():
            return Source.from_description(
                description, from_parquet(table, len(parts)), np.frombuffer(parts, dtype=np.int8)
            )

    def attachment(self, key: str) -> bytes:
        with self._connection() as database, self.damage_explained():
            return _content(database, key)

    def entries_after(self, count: int) -> list[Entry]:
        with self._connection() as database, self.damage_explained():
            self._check_identity(database)
            query = "SELECT number, json, crc32 FROM edits WHERE number > ? ORDER BY 1"
            rows = database.execute(query, (count,)).fetchall()
            entries = [_decode(expected, *row) for expected, row in enumerate(rows, start=count + 1)]
        if rows:
            self._last_read = rows[-1][0], rows[-1][2]
        return entries

    def append(
        self, entry: Entry, seen: int | None = None, attachments: Mapping[str, bytes] | None = None
    ) -> bool:
        """Returns whether the entry is on the disk. With `seen`, the log must still be that long."""
        with self._connection() as database:
            database.execute("BEGIN IMMEDIATE")
            self._check_identity(database)
            if seen is not None and database.execute("SELECT COUNT(*) FROM edits").fetchone() != (seen,):
                return False
            # Each format only adds to the last. The settings that an earlier one had are in migration.py.
            database.execute(f"PRAGMA user_version = {VERSION}")
            _store(database, attachments or {})
            database.execute("INSERT INTO edits VALUES (NULL, ?, ?)", _encode(entry))
            database.execute("COMMIT")
        return True

    @contextmanager
    def damage_explained(self) -> Iterator[None]:
        try:
            yield
        except StorageError:
            raise
        except DAMAGE as failure:
            raise self._damaged(failure) from None

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with self._explained(), closing(self._connect()) as database:
            database.execute("PRAGMA trusted_schema = OFF")
            database.execute("PRAGMA synchronous = EXTRA")  # with FULL, a power cut can undo a commit
            yield database

    def _connect(self) -> sqlite3.Connection:
        if self._content is not None:
            database = sqlite3.connect(":memory:")
            if self._content:
                database.deserialize(self._content)
            return database
        # With mode=rw, a file that has gone missing is an error instead of a new, empty database.
        address = self.path.as_uri() + "?mode=rw"
        if not address.startswith("file:///"):  # SQLite takes a Windows share as a path, not as a host
            address = address.replace("file://", "file:////", 1)
        return sqlite3.connect(address, uri=True, timeout=_WAIT_SECONDS, isolation_level=None)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, UnicodeDecodeError) as failure:  # SQLite's message may quote damaged bytes
            if self._content is None and not os.path.exists(self.path):
                remedy = _SAVE_A_COPY if self.is_loaded else "Put it back, or open a backup."
                raise StorageError(
                    f"The file {self.path} is gone. It was deleted or moved. {remedy}"
                ) from None
            code = getattr(failure, "sqlite_errorname", "")
            remedies = (words for prefix, words in _REMEDIES.items() if code.startswith(prefix))
            if (remedy := next(remedies, "")) and self._content is None:
                raise StorageError(
                    f"Cannot use {self.path} ({failure}), so the change was not saved. {remedy}"
                ) from None
            raise self._damaged(failure) from None

    def _damaged(self, cause: object) -> StorageError:
        if self.is_loaded:
            return StorageError(
                f"The file {self.path} was damaged while it was open ({cause}). {_SAVE_A_COPY}"
            )
        return StorageError(
            f"{self.path} is damaged or is not a study ({cause}). It was not changed; open a backup instead."
        )

    def _check_format(self, database: sqlite3.Connection) -> None:
        if database.execute("PRAGMA application_id").fetchone() != (_APPLICATION_ID,):
            raise self._damaged("it lacks a study's signature")
        (version,) = database.execute("PRAGMA user_version").fetchone()
        if version > VERSION:
            raise StorageError(
                f"{self.path} has study format version {version}, and this release reads up to {VERSION}. "
                "Upgrade ufa-widgets to open this newer file. It was not changed."
            )
        # Views and triggers are programs, and someone else's file must not run any.
        if database.execute("SELECT 1 FROM sqlite_master WHERE type IN ('view', 'trigger')").fetchone():
            raise self._damaged("it holds more than tables")

    def _check_identity(self, database: sqlite3.Connection) -> None:
        if database.execute("SELECT id FROM study").fetchall() != self._id:
            raise StorageError(
                f"{self.path} now holds another study. Save a copy of this one under a new name."
            )
        is_there = "SELECT 1 FROM edits WHERE number = ? AND crc32 = ?"
        if self._last_read and not database.execute(is_there, self._last_read).fetchone():
            raise StorageError(
                f"{self.path} was replaced by another copy of this study, which lacks its latest edits. "
                "Save a copy of this one under a new name to keep them, or open the file again."
            )


def as_bytes(source: Source, entries: Sequence[Entry], attachments: Mapping[str, bytes]) -> bytes:
    """A whole study file. It is put together in memory, where a kill leaves nothing behind."""
    content = {
        "description": json.dumps(source.description()).encode(),
        "parts": source.parts.astype(np.int8).tobytes(),
        "table": to_parquet(source.frame),
        **attachments,
    }
    if sum(map(len, content.values())) > _MOST_BYTES:
        raise StorageError("A study's file holds up to 2 GB, and this one needs more. Use fewer columns.")
    with closing(sqlite3.connect(":memory:")) as database:
        with database:
            database.executescript(_SCHEMA)
            database.execute("INSERT INTO study VALUES (?)", (secrets.token_hex(16),))
            _store(database, content)
            database.executemany("INSERT INTO edits VALUES (NULL, ?, ?)", map(_encode, entries))
        return database.serialize()


def refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise StorageError(
            f"{path} already exists and was not changed. Resume it with Study.open, or use a new name."
        )


def _store(database: sqlite3.Connection, content: Mapping[str, bytes]) -> None:
    for name, whole in content.items():
        for index, start in enumerate(range(0, len(whole), _CHUNK_BYTES)):
            chunk = whole[start : start + _CHUNK_BYTES]
            row = name, index, chunk, hashlib.sha256(chunk).hexdigest()
            database.execute("INSERT INTO content VALUES (?, ?, ?, ?)", row)


def _content(database: sqlite3.Connection, name: str) -> bytes:
    chunks = database.execute(
        "SELECT bytes, sha256 FROM content WHERE name = ? ORDER BY chunk", (name,)
    ).fetchall()
    if not chunks or any(hashlib.sha256(chunk).hexdigest() != digest for chunk, digest in chunks):
        raise ValueError(f"the checksum of its {name} fails")
    return b"".join(chunk for chunk, _ in chunks)


def _encode(entry: Entry) -> tuple[str, int]:
    text = json.dumps(asdict(entry))
    return text, zlib.crc32(text.encode())


def _decode(expected: int, number: int, text: str, checksum: int) -> Entry:
    if number != expected or zlib.crc32(text.encode()) != checksum:
        raise ValueError(f"edit {expected} is missing or altered")
    return from_json(json.loads(text), Entry)


def to_parquet(frame: pd.DataFrame) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    buffer = io.BytesIO()
    table = pa.table({name: pa.array(series, from_pandas=True) for name, series in frame.items()})
    pq.write_table(table, buffer, write_statistics=False, store_schema=False)
    return buffer.getvalue()


def from_parquet(content: bytes, rows: int) -> pd.DataFrame:
    import pyarrow.parquet as pq

    file = pq.ParquetFile(io.BytesIO(content))
    if file.metadata.num_rows != rows:  # before unpacking what may be far larger than the file
        raise ValueError("its table does not match its split")
    return file.read(use_threads=False).to_pandas(ignore_metadata=True)
