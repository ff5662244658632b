"""What a list shows of a study. Its table is not read."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ufa_widgets.checks import from_json
from ufa_widgets.study.source import Description

from .entries import Rename
from .migration import first_state
from .storage import StudyFile
from .timeline import Timeline


@dataclass(frozen=True)
class Summary:
    title: str
    outcome: str
    changed: str
    authors: tuple[str, ...]
    fingerprint: str
    columns: tuple[str, ...]

    @classmethod
    def of(cls, path: Path) -> Summary:
        file = StudyFile(path)
        with file.damage_explained():
            source = from_json(file.description(), Description)
            columns = {column.name: column for column in source.columns}
            timeline = Timeline(
                first_state(source.outcome, source.settings), columns, source.author, source.created
            )
            for entry in file.entries_after(0):
                timeline.append(entry)
        state, renamed = timeline.state, [e.time for e in timeline.entries if e.kind == Rename.kind]
        return cls(
            title=timeline.title or source.about.title or path.stem,
            outcome=state.wording.predicted(state.outcome),
            changed=max([timeline.steps[-1].time, *renamed]),
            authors=tuple(timeline.authors),
            fingerprint=source.fingerprint,
            columns=tuple(columns),
        )
