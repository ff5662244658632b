"""Nothing that was acknowledged is lost, and nothing is overwritten."""

import datetime
import decimal
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ufa_widgets import Study, UfaError
from ufa_widgets.errors import ConflictError, StorageError
from ufa_widgets.models.model_file import to_json

pytestmark = pytest.mark.filterwarnings("ignore::ufa_widgets.TableWarning")
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and resource limits")

SAMPLE = Path(__file__).parents[1] / "samples" / "study-v1.ufa"
ROWS = np.arange(60)
FRAME = pd.DataFrame(
    {"a": ROWS % 10, "b": ROWS // 6 / 2, "c": ["x", "Y ", None] * 20, "y": ROWS % 10 > ROWS // 9}
)


@pytest.fixture
def path(tmp_path):
    study = Study(FRAME, "y", path=tmp_path / "a #1?.ufa")
    study.add_rule("a > 5")
    return study.path


def child(script, *arguments):
    command = [sys.executable, "-c", "import os, sys; from ufa_widgets import Study\n" + script]
    return subprocess.Popen([*command, *map(str, arguments)], stdout=subprocess.PIPE, text=True)


EDITS = [
    lambda s, n: s.set_threshold("a", above=n, inclusive=n % 2),
    lambda s, n: s.set_threshold("a", below=n / 3),
    lambda s, n: s.reset_threshold("a"),
    lambda s, n: s.add_rule(["a is high", "c = y and ...", "d > ?", "2 of (a > 1, b > 1, c = x) # é"][n % 4]),
    lambda s, n: s.rules and s.update_rule(s.rules[0].key, weight=n / 10, required=n > 6, enabled=n % 3),
    lambda s, n: s.rules and s.remove_rule(s.rules[-1].key),
    lambda s, n: s.set_options(budget=np.int64(n), forbidden=["b"] * (n % 2), grid=n > 4),
    lambda s, n: s.set_missing("a", [n]),
    lambda s, n: s.set_column("a", kind=["number", "category"][n % 2], use=n > 2, unit="µg"),
    lambda s, n: s.add_variable("d", "a / b"),
    lambda s, n: s.set_outcome("b", cut=n / 2),
    lambda s, n: s.snapshot(f"point {n}"),
    lambda s, n: s.restore(n),
    lambda s, n: s.give_reason(n, "why"),
    lambda s, n: s.undo(),
    lambda s, n: s.redo(),
]


def model_of(study):
    try:
        return to_json(study.solve().deployable)
    except ConflictError as conflict:
        return str(conflict)


@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from(EDITS), st.integers(0, 9)), min_size=4, max_size=14))
def test_any_edits_saved_and_reopened_give_the_same_model(tmp_path_factory, edits):
    study = Study(FRAME, "y")
    study.set_options(effort="quick", max_conditions=2)
    for edit, number in edits:
        with suppress(UfaError):
            edit(study, number)
    path = tmp_path_factory.mktemp("study") / "s.ufa"
    study.save_copy(path)
    reopened = Study.open(path)
    assert reopened.history == study.history
    assert model_of(reopened) == model_of(study)


@pytest.mark.parametrize(
    "cells",
    [
        pd.array([1, 5, None], dtype="Int64"),
        pd.array([True, False, None], dtype="boolean"),
        pd.Categorical([3, 5, None]),
        pd.Categorical(["b", "a", None]),
        pd.Categorical([True, False, None]),
        np.array([0.1, 0.2, np.nan], dtype=np.float32),
        np.array([0.1, 0.2, np.nan], dtype=np.float16),
        np.array([0.1, 0.2, np.nan], dtype=np.longdouble),
        np.array([1, "a", None], dtype=object),
        np.array([decimal.Decimal("0.1"), decimal.Decimal(2), None]),
        np.array([datetime.date(2024, 1, 1), datetime.date(2024, 1, 2), None]),
        pd.to_datetime(["2024-01-01", "2024-01-02", None], utc=True),
        pd.to_timedelta([1, 2, None], "D"),
        pd.Series([[1], [2], None]),
        pd.cut([1, 5, np.nan], 2),
    ],
    ids=lambda cells: str(cells.dtype),
)
def test_any_column_type_reopens_alike(tmp_path, cells):
    frame = pd.DataFrame({"a": pd.Series(cells), "y": [1, 0, 0]}).iloc[[0, 1, 2] * 12]
    study = Study(frame, "y", path=tmp_path / "s.ufa")
    study.set_options(grid=True)
    assert model_of(Study.open(study.path)) == model_of(study)
    if len(study.solve().rules):
        assert study.solve().model.predict(frame).tolist() == frame.y.tolist()


def test_a_version_1_study_keeps_opening(tmp_path):
    study = Study.open(shutil.copy(SAMPLE, tmp_path))
    assert (len(study.history), study.history[1].reason, study.state.options.budget) == (18, "Not an age", 4)
    assert str(study.solve().rules) == "age >= 50 and smoker = yes"
    study.add_rule("rate > 1")


KILLS = """
import random, signal, time
study = Study.open(sys.argv[1])
for round in range(int(sys.argv[2])):
    ready, tell = os.pipe()
    if not (writer := os.fork()):
        for number in range(10_000):
            study.give_reason(0, f"{round}.{number}")
            os.write(1, f"{round}.{number} ".encode())
            os.write(tell, b".")
        os._exit(0)
    os.close(tell)
    os.read(ready, 1)
    time.sleep(random.Random(round).random() / 100)
    os.kill(writer, signal.SIGKILL)
    os.waitpid(writer, 0)
    study.history
"""


@posix_only
@pytest.mark.parametrize("kills", [50, pytest.param(1000, marks=pytest.mark.slow)])
def test_kills_during_writes_lose_no_acknowledged_edit(path, kills):
    process = child(KILLS, path, str(kills))
    acknowledged = set(process.communicate(timeout=3 * kills)[0].split())
    assert process.returncode == 0 and len({name.split(".")[0] for name in acknowledged}) == kills
    assert acknowledged <= {reason.text for reason in Study.open(path).history[0].reasons}


WRITER = """
import time
study = Study.open(sys.argv[1], author=sys.argv[2])
study.snapshot(study.author)
while sum(step.kind == "snapshot" for step in study.history) < 2:
    time.sleep(0.005)
for number in range(25):
    study.add_rule(f"b > {number}")
"""


def test_two_writers_lose_nothing(path):
    writers = [child(WRITER, path, name) for name in ("Ada", "Ben")]
    try:
        for writer in writers:
            writer.communicate(timeout=120)
    finally:
        for writer in writers:
            writer.kill()
    found = sorted((rule.author, rule.text) for rule in Study.open(path).rules[1:])
    assert found == sorted((name, f"b > {number}") for name in ("Ada", "Ben") for number in range(25))


FULL_DISK = """
import resource
study = Study.open(sys.argv[1])
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
for write in (lambda: study.add_rule("b > 1"), lambda: study.save_copy(sys.argv[1] + "2")):
    try:
        write()
    except ValueError as failure:
        print(len(study.rules), failure)
"""


@posix_only
def test_a_full_disk_changes_nothing(path):
    before = path.read_bytes()
    lines = child(FULL_DISK, path).communicate(timeout=120)[0].splitlines()
    assert len(lines) == 2 and all(line.startswith("1 ") and "full" in line for line in lines)
    assert len(Study.open(path).rules) == 1
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (lambda content: b"", "damaged"),
        (lambda content: b"a,b\n1,2\n", "damaged"),
        (lambda content: content[: len(content) // 2], "damaged"),
        (lambda content: content.replace(b"a > 5", b"a > 6"), "edit 1"),
        (lambda content: content.replace(b"PAR1", b"PAR2"), "checksum"),
        (lambda content: content.replace(b"CREATE TABLE edits", b"CREATE \xff\xfeBLE edits"), "damaged"),
        ("PRAGMA user_version = 99", "newer"),
        ("DROP TABLE edits", "damaged"),
        ("CREATE TRIGGER t AFTER INSERT ON edits BEGIN DELETE FROM edits; END", "more than tables"),
    ],
)
def test_a_damaged_or_newer_file_is_refused_and_untouched(path, harm, words):
    if callable(harm):
        path.write_bytes(harm(path.read_bytes()))
    else:
        with closing(sqlite3.connect(path)) as database:
            database.executescript(harm)
    before = path.read_bytes()
    with pytest.raises(StorageError, match=words):
        Study.open(path)
    with pytest.raises(StorageError, match="Study.open"):
        Study(FRAME, "y", path=path)
    assert path.read_bytes() == before


def test_a_file_that_was_removed_or_replaced_takes_no_edit(path):
    study = Study.open(path)
    path.unlink()
    with pytest.raises(StorageError, match="moved"):
        study.add_rule("b > 1")
    study.save_copy(path.with_name("rescued.ufa"))
    assert len(Study.open(path.with_name("rescued.ufa")).rules) == 1
    other = Study(FRAME, "y", path=path)
    with pytest.raises(StorageError, match="another study"):
        study.add_rule("b > 1")
    assert not other.rules
