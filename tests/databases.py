"""Three real SQL engines behind one call. PostgreSQL is a private server on loopback."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import pytest


def absent(why):
    assert not os.environ.get("UFA_NEEDS_ENGINES"), why
    pytest.skip(why)


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


class Engine:
    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection

    def load(self, columns, types):
        """`columns` has a list of cells for each name. `types` has a SQL type for some names."""
        listed = ", ".join(f"{quoted(name)} {types.get(name, 'TEXT')}" for name in columns)
        self.connection.execute("DROP TABLE IF EXISTS cases")
        self.connection.execute(f"CREATE TABLE cases (place INTEGER, {listed})")
        marks = ", ".join(["%s" if self.dialect == "postgres" else "?"] * (len(columns) + 1))
        rows = [(place, *row) for place, row in enumerate(zip(*columns.values(), strict=True))]
        if self.dialect == "duckdb":  # one statement is much quicker there
            values = ", ".join([f"({marks})"] * len(rows))
            self.connection.execute(f"INSERT INTO cases VALUES {values}", [c for row in rows for c in row])
        else:
            self.connection.cursor().executemany(f"INSERT INTO cases VALUES ({marks})", rows)

    def outputs(self, select):
        """The columns of a whole statement. Of two with one name, the first counts."""
        cursor = self.connection.execute(select)
        columns = zip(cursor.description, zip(*cursor.fetchall(), strict=True), strict=True)
        return {about[0]: list(cells) for about, cells in reversed(list(columns))}

    def answers(self, expression):
        return [
            row[0]
            for row in self.connection.execute(f"SELECT {expression} FROM cases ORDER BY place").fetchall()
        ]


@contextmanager
def engine(dialect):
    opening = {"sqlite": lambda: closing(sqlite3.connect(":memory:")), "duckdb": duckdb.connect}
    with opening.get(dialect, postgres)() as connection:
        yield Engine(dialect, connection)


@contextmanager
def in_encoding(server, encoding):
    """Another database on the same PostgreSQL server."""
    import psycopg

    server.connection.execute(f"CREATE DATABASE {encoding} ENCODING '{encoding}' TEMPLATE template0")
    info = server.connection.info
    address = {"host": info.host, "port": info.port, "user": info.user, "password": info.password}
    with psycopg.connect(**address, dbname=encoding, client_encoding="UTF8", autocommit=True) as connection:
        yield Engine("postgres", connection)


@contextmanager
def postgres():
    import psycopg

    folders = [*map(str, sorted(Path("/usr/lib/postgresql").glob("*/bin"))), *os.get_exec_path()]
    if (initdb := shutil.which("initdb", path=os.pathsep.join(folders))) is None:
        absent("PostgreSQL is not installed: its initdb is neither on PATH nor in /usr/lib/postgresql")
    # The server refuses to run as root.
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        password = os.urandom(16).hex()
        Path(folder, "password").write_text(password)
        run(
            "initdb",
            "-U",
            "ufa",
            "-E",
            "UTF8",
            "--locale=C",
            "--no-sync",
            "-A",
            "password",
            "--pwfile=password",
        )
        options = f"-h 127.0.0.1 -p {port} -c unix_socket_directories= -c fsync=off -c jit=off"
        run("pg_ctl", "start", "--wait", "-l", "log", "-o", options)
        try:
            address = {"host": "127.0.0.1", "port": port, "user": "ufa", "password": password}
            with psycopg.connect(**address, dbname="postgres", autocommit=True) as connection:
                yield connection
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
