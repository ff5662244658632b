"""What the page needs from wherever it runs."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ufa_widgets.errors import StorageError
from ufa_widgets.study.log.summary import Summary
from ufa_widgets.study.study import Study


@dataclass(frozen=True)
class Listed:
    """A study in a visitor's list. Only the visitor who started it may delete it."""

    id: str
    summary: Summary
    is_mine: bool


class Host:
    """In a notebook, a study started on the page lives in memory. The server's host keeps it in a file."""

    # Whether the page is built only once the browser has asked for it.
    waits_for_browser = False
    keeps_files = False
    opens_on_start_screen = False
    # The studies of an earlier and of a later version of the data file.
    predecessor: Path | None = None
    successor: Path | None = None
    # Something to tell the visitor on the start screen.
    notice = ""

    def address(self) -> dict[str, str] | None:
        """For the address bar and the link to share: the query that opens the study, and the token."""
        return None

    def keep(self, study: Study) -> Study:
        """A new study, as it is worked on from now on."""
        return study

    def demo(self, name: str) -> Study:
        return Study.from_dataset(name)

    def studies(self) -> list[Listed]:
        """The one last changed comes first."""
        return []

    def look_into(self, study_id: str) -> Study:
        """A listed study, while the page stays with its own."""
        raise StorageError("There is no such study in your list. Reload the page.")

    def open(self, study_id: str) -> Study:
        return self.look_into(study_id)

    def open_successor(self) -> Study:
        raise StorageError("The study of the new data is no longer there. Start the server again.")

    def copy(self, study_id: str) -> None:
        self.look_into(study_id)

    def remove(self, study_id: str) -> None:
        """Delete a study of the visitor's own. One that was shared only leaves their list."""
