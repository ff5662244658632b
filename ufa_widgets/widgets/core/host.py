"""What the page needs from wherever it runs."""

from __future__ import annotations

from pathlib import Path

from ...study.study import Study


class Host:
    """In a notebook, a study started on the page lives in memory. The server's host keeps it in a file."""

    # For the address bar and the link to share: the study's id and the server's token.
    address: dict[str, str] | None = None
    # The study of an earlier version of the data file.
    predecessor: Path | None = None
    # Something to tell the visitor on the start screen.
    notice = ""

    def keep(self, study: Study) -> Study:
        """The study to work on from now on."""
        return study
