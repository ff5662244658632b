"""What a visitor's kernel shows: which study that is, how its address names it, and their other studies."""

from __future__ import annotations

import os
import secrets
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from urllib.parse import parse_qs

from ufa_widgets.errors import StorageError, UfaError
from ufa_widgets.study.log.summary import Summary
from ufa_widgets.study.study import Study
from ufa_widgets.tables.datasets import DEFAULT_DATASET
from ufa_widgets.widgets.core.host import Host, Listed
from ufa_widgets.widgets.core.view import compile_templates
from ufa_widgets.widgets.workbench import Workbench, hosted

from . import catalogue
from .home import VISITOR

_DELETED = (
    "This study is no longer on the server. It was deleted, or its file was moved. Anyone who still has it "
    "open can press “Save a copy” and share the new link. Or upload an exported copy, or start a study below."
)


class ServerHost(Host):
    """Keeps each study in a file of its own. A visitor's list has those that they started or opened."""

    waits_for_browser = keeps_files = True

    def __init__(self, visitor: str) -> None:
        self._visitor, self._id = visitor, ""
        self._guest = f"Guest {secrets.token_hex(1).upper()}"
        # A built-in study that has no file yet: its name, itself, and whether this visitor began it.
        self._untouched: tuple[str, Study, bool] | None = None

    def address(self) -> dict[str, str]:
        if self._untouched and self._untouched[1].path:
            catalogue.note_visit(self._visitor, self._id, self._untouched[2])
            self._untouched = None
        dataset = self._untouched[0] if self._untouched else ""
        return {"study": self._id, "dataset": dataset, "token": os.environ.get("UFA_WIDGETS_TOKEN", "")}

    def keep(self, study: Study) -> Study:
        kept = self.open(self._stored(study))
        kept.author = study.author
        return kept

    def demo(self, name: str, study_id: str = "") -> Study:
        """`study_id` is that of a link to an untouched one."""
        study = super().demo(name)
        self._show(study_id or catalogue.new_id(self._visitor))
        study = Study.of(study.session.saved_when_edited(catalogue.place_for(self._id, name)))
        study.author, self._untouched = (
            self._guest,
            (name, study, catalogue.is_begun_by(self._id, self._visitor)),
        )
        return study

    def studies(self) -> list[Listed]:
        self.address()
        listed = []
        for study_id, is_mine in catalogue.visited(self._visitor).items():
            if found := catalogue.find(study_id):
                with suppress(StorageError):  # its link says what is wrong with it
                    listed.append(Listed(study_id, Summary.of(found[1]), is_mine))
        return sorted(listed, key=lambda item: item.summary.changed, reverse=True)

    def look_into(self, study_id: str) -> Study:
        if study_id not in catalogue.visited(self._visitor):
            return super().look_into(study_id)
        if not (found := catalogue.find(study_id)):
            raise StorageError(_DELETED)
        return Study.open(found[1], author=self._guest)

    def open(self, study_id: str) -> Study:
        study = self.look_into(study_id)
        self._show(study_id)
        return study

    def follow_link(self, study_id: str) -> Study:
        catalogue.note_visit(self._visitor, study_id, catalogue.is_begun_by(study_id, self._visitor))
        return self.open(study_id)

    def open_successor(self) -> Study:
        if self.successor is None or not self.successor.is_file():
            return super().open_successor()
        study = self.follow_link(catalogue.id_of(self.successor))
        _note_predecessor(study, self)
        return study

    def copy(self, study_id: str) -> None:
        study = self.look_into(study_id)
        self.look_into(self._stored(study)).set_wording(title=f"Copy of {study.session.journal.title}"[:200])

    def remove(self, study_id: str) -> None:
        if catalogue.visited(self._visitor).get(study_id) and (found := catalogue.find(study_id)):
            found[1].unlink(missing_ok=True)
            # A write that was killed leaves pages of the study in SQLite's journal.
            Path(f"{found[1]}-journal").unlink(missing_ok=True)
            with suppress(StorageError):  # deleting must work on a full disk
                catalogue.note_deletion(study_id)
        catalogue.forget(self._visitor, study_id)
        if study_id == self._id:
            self._show("")

    def _stored(self, study: Study) -> str:
        study_id = catalogue.new_id(self._visitor)
        study.save_copy(catalogue.place_for(study_id, study.session.journal.title))
        catalogue.note_visit(self._visitor, study_id, is_owner=True)
        return study_id

    def _show(self, study_id: str) -> None:
        self._id, self._untouched, self.predecessor, self.notice = study_id, None, None, ""
        self.successor = None


def prepare() -> None:
    """Do what is the same for every page, so that forked kernels share it."""
    import_module("ufa_widgets.widgets.build.panel")
    import_module("joblib")
    import_module("scipy.stats")  # The first card tests its thresholds with it.
    if not (os.environ.get("UFA_WIDGETS_STUDY") or os.environ.get("UFA_WIDGETS_DATASET")):
        import_module("sklearn.datasets")  # The default table comes from there.
    compile_templates("core/", "header/", "build/")


def build_page() -> Workbench:
    query = {name: values[0] for name, values in parse_qs(os.environ.get("QUERY_STRING", "")).items()}
    host = ServerHost(os.environ.get(VISITOR, ""))
    host.opens_on_start_screen = "start" in query
    try:
        study = _study_for(query, host)
    except (UfaError, OSError) as failure:
        study, host.notice = None, str(failure)
    return hosted(study, host)


def _study_for(query: dict[str, str], host: ServerHost) -> Study | None:
    served = os.environ.get("UFA_WIDGETS_STUDY")
    if "study" in query:
        if found := catalogue.find(query["study"]):
            study = host.follow_link(found[0])
        elif catalogue.once_had(query["study"]):
            raise StorageError(_DELETED)
        elif "dataset" in query and catalogue.ID.fullmatch(query["study"]):
            return host.demo(query["dataset"], query["study"])
        else:
            raise StorageError(
                "This link names no study on this server. Check the link, or start a study below."
            )
    elif "start" in query:
        return None
    elif served:
        if not Path(served).is_file():
            raise StorageError(f"The study file {served} has been moved or deleted. Put it back, and reload.")
        study = host.follow_link(catalogue.id_of(Path(served)))
    else:
        return host.demo(query.get("dataset") or os.environ.get("UFA_WIDGETS_DATASET") or DEFAULT_DATASET)
    if served and str(study.path) in os.environ.get("UFA_WIDGETS_OUTDATED", "").split(os.pathsep):
        host.successor = Path(served)
    _note_predecessor(study, host)
    return study


def _note_predecessor(study: Study, host: ServerHost) -> None:
    if str(study.path) == os.environ.get("UFA_WIDGETS_STUDY") and (
        predecessor := os.environ.get("UFA_WIDGETS_PREDECESSOR")
    ):
        host.predecessor = Path(predecessor) if Path(predecessor).is_file() else None
