"""A study on a server keeps its name and its authors, and outlives its file."""

import asyncio
import os

import numpy as np
import pandas as pd
import pytest

import ufa_widgets as ufa
from ufa_widgets.app.server.page import ServerHost, build_page
from ufa_widgets.errors import StorageError
from ufa_widgets.study.session import Session
from ufa_widgets.widgets.core.host import Host
from ufa_widgets.widgets.core.view import View

FRAME = pd.DataFrame({"a": np.arange(60) % 10, "y": np.arange(60) % 10 > np.arange(60) // 9})
LOSSES = {
    "damaged": lambda path: os.truncate(path, path.stat().st_size // 2),
    "It was deleted": lambda path: path.unlink(),
}


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setenv("UFA_WIDGETS_HOME", str(tmp_path))
    return ServerHost("owner")


@pytest.fixture
def study(host):
    study = host.keep(ufa.Study(FRAME, "y", author="Ada", title="First"))
    study.add_rule("a > 5")
    return study


def views(widget):
    own = [widget] if isinstance(widget, View) else []
    return own + [view for child in getattr(widget, "children", ()) for view in views(child)]


def test_a_name_stays_through_undo_restore_and_new_data(study):
    study.set_wording(title="Second")
    study.undo()
    assert not study.rules
    study.restore(1)
    for other in (study, ufa.Study.open(study.path), study.with_new_data(FRAME[2:])):
        assert other.session.journal.title == "Second"
    assert "title='Second'" in study.to_script().replace('"', "'")


def test_renaming_and_copying_make_nobody_an_author(host, study):
    study_id = host.address()["study"]
    host.look_into(study_id).set_wording(title="Second", reason="Clearer")
    host.copy(study_id)
    listed = {item.summary.title: item.summary.authors for item in host.studies()}
    assert listed == {"Second": ("Ada",), "Copy of Second": ("Ada",)}


@pytest.mark.parametrize("keeps_files", [True, False])
@pytest.mark.parametrize("words", LOSSES)
def test_a_study_whose_file_is_lost_is_saved_as_a_copy(host, study, words, keeps_files):
    study.add_cohort("Later", FRAME[:30])
    history, sent = study.history, []

    async def press_the_button():
        bench = ufa.Workbench(study, show="data", _host=host if keeps_files else Host())
        bench._build()
        try:
            LOSSES[words](study.path)
            async with asyncio.timeout(60):
                while not (found := [view for view in views(bench) if '"save_copy"' in view.value]):
                    await asyncio.sleep(0.01)
            assert words in found[0].value
            found[0].download = lambda name, content: sent.append(content)
            found[0]._handle_custom_msg({"action": "save_copy", "args": {}}, [])
            return bench.study
        finally:
            bench.close()

    copy = asyncio.run(press_the_button())
    with pytest.raises(StorageError, match=f"{words}.*Save a copy"):
        study.add_rule("a > 6")
    if keeps_files:
        assert host.address()["study"] in copy.path.name
    else:
        copy = ufa.Study.of(Session.open("copy.ufa", "Ada", *sent))
    assert copy.history == history and copy.validate("Later").rows == 30
    copy.add_rule("a > 6")


def test_a_link_to_a_deleted_study_says_so(host, study, monkeypatch):
    study_id = host.address()["study"]
    host.remove(study_id)
    monkeypatch.setenv("QUERY_STRING", f"study={study_id}&dataset=tictactoe")
    bench = build_page()
    bench._build()
    assert bench.study is None and any("It was deleted" in view.value for view in views(bench))
    bench.close()
