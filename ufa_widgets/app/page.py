"""What a visitor's kernel shows: which study that is, and how its address names it."""

from __future__ import annotations

import hashlib
import os
import secrets
from pathlib import Path
from urllib.parse import parse_qs

from ..errors import StorageError, UfaError
from ..study.study import Study
from ..tables.datasets import DEFAULT_DATASET
from ..widgets.core.host import Host
from ..widgets.workbench import Workbench, hosted
from .home import studies_folder


class ServerHost(Host):
    """Keeps each study that is started on the page in a file of its own, found by an unguessable id."""

    def __init__(self, study_id: str) -> None:
        self.address = {"study": study_id, "token": os.environ.get("UFA_WIDGETS_TOKEN", "")}

    def keep(self, study: Study) -> Study:
        study_id = secrets.token_hex(16)
        study.save_copy(path_of(study_id))
        kept = Study.open(path_of(study_id), author=study.author)
        self.address = {**(self.address or {}), "study": study_id}
        self.predecessor, self.notice = None, ""
        return kept


def path_of(study_id: str) -> Path:
    """The id comes from a URL, so only its hash is used as a name."""
    return studies_folder() / f"{hashlib.sha256(study_id.encode()).hexdigest()[:32]}.ufa"


def build_page() -> Workbench:
    query = {name: values[0] for name, values in parse_qs(os.environ.get("QUERY_STRING", "")).items()}
    host = ServerHost(query.get("study", ""))
    try:
        study = _study_for(query, host)
        study.author = f"Guest {secrets.token_hex(1).upper()}"
    except (UfaError, OSError) as failure:
        study, host.notice = None, str(failure)
    return hosted(study, host)


def _study_for(query: dict[str, str], host: ServerHost) -> Study:
    if "study" in query:
        if not path_of(query["study"]).exists():
            raise StorageError(
                "This link names no study on this server. Check the link, or start a study below."
            )
        return Study.open(path_of(query["study"]))
    if path := os.environ.get("UFA_WIDGETS_STUDY"):
        study = Study.open(path)
        if len(study.history) == 1 and (predecessor := os.environ.get("UFA_WIDGETS_PREDECESSOR")):
            host.predecessor = Path(predecessor)
        return study
    name = query.get("dataset") or os.environ.get("UFA_WIDGETS_DATASET") or DEFAULT_DATASET
    return host.keep(Study.from_dataset(name))
