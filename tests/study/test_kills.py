"""A process that is killed while it writes leaves no copy of the data."""

import io
import os
import subprocess
import sys
import tempfile

import pandas as pd
import pytest

from ufa_widgets import Study, files
from ufa_widgets.errors import StorageError
from ufa_widgets.study.session import Session

FRAME = pd.DataFrame({"a": range(60), "y": [0, 1, 1] * 20})
KILLED = """
import os, signal, sys
import pandas as pd
from ufa_widgets import Study
from ufa_widgets.files import write_file, written_by
frame = pd.DataFrame({"a": range(60), "y": [0, 1, 1] * 20})
study = Study(frame, "y")
os.fsync = die = lambda _: os.kill(os.getpid(), signal.SIGKILL)
def kill_each(folder):
    os.environ["TMPDIR"] = folder
    for write in (
        lambda: study.with_new_data(frame[5:], path=f"{folder}/new.ufa"),
        lambda: write_file(f"{folder}/kept.csv", b"patients"),
        lambda: written_by(lambda path: die(path.write_text("patients"))),
    ):
        if not (child := os.fork()):
            write()
            os._exit(0)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
kill_each(sys.argv[1])
vars(os).pop("O_TMPFILE", None)
kill_each(sys.argv[2])
"""


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
def test_a_kill_leaves_nothing_or_a_draft_that_the_next_use_removes(tmp_path):
    folders = unnamed, named = tmp_path / "unnamed", tmp_path / "named"
    for folder in folders:
        folder.mkdir()
        Study(FRAME, "y", path=folder / "old.ufa")
        (folder / "kept.csv").write_text("before")
    subprocess.run([sys.executable, "-c", KILLED, *folders], check=True, timeout=120)
    assert len(os.listdir(named)) == 3
    Study.open(named / "old.ufa")
    if sys.platform != "linux":
        Study.open(unnamed / "old.ufa")
    for folder in folders:
        assert sorted(os.listdir(folder)) == ["kept.csv", "old.ufa"]
        assert (folder / "kept.csv").read_text() == "before"


def test_a_draft_that_is_being_written_is_not_swept(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    monkeypatch.setattr(os, "fsync", lambda _: files.sweep_drafts(tmp_path))
    for content in (b"first", b"second"):
        files.write_file(tmp_path / "a", content)
    assert not files.create_file(tmp_path / "a", b"third")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"second"]


def test_a_download_and_an_upload_need_no_temporary_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "absent"))
    study = Study(FRAME, "y")
    study.add_rule("a > 5")
    study.save_copy(buffer := io.BytesIO())
    assert Session.open("up.ufa", "Ada", buffer.getvalue()).steps == study.history
    for damaged in (b"", b"a,b", buffer.getvalue()[:5000]):
        with pytest.raises(StorageError, match="^up.ufa is damaged"):
            Session.open("up.ufa", "Ada", damaged)
