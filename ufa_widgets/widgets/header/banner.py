"""Messages that concern the whole page, and the tour."""

from __future__ import annotations

import io
import re
from collections.abc import Callable
from typing import Any

from ufa_widgets.study.edits.carried import CarryOver
from ufa_widgets.study.edits.set_aside import set_aside
from ufa_widgets.study.edits.words import changes_in_words
from ufa_widgets.study.log.migration import newer_defaults
from ufa_widgets.study.new_data.changes import Changes
from ufa_widgets.study.study import Study
from ufa_widgets.widgets.core.host import Host
from ufa_widgets.widgets.core.link import Link, explain
from ufa_widgets.widgets.core.outcome_form import KNOWN, TIMED
from ufa_widgets.widgets.core.panel import Panel
from ufa_widgets.widgets.core.typed import chosen_renames


class Banner(Panel):
    """`begin` gets a study that takes this one's place: its copy, or the study of newer data."""

    def __init__(self, link: Link, host: Host, begin: Callable[[Study], None]) -> None:
        super().__init__(link, "ufa-banner")
        self._host, self._begin, self._is_copied = host, begin, False
        self.current = ""  # the tab on show
        self._changes: Changes | None = None
        self._accepted: set[tuple[str, str]] = set()
        self._offers_tour = True
        self._messages = self.view("header/banner.html")
        self.children = [self._messages]

    def draw(self) -> None:
        link, failure = self.link, self.link.progress.storage_error
        trouble = explain(failure) if failure else ""
        detours = link.plan.detours() if link.has_study else []
        self._messages.show(
            trouble=trouble,
            error="" if link.error == trouble else link.error,
            notice=link.notice,
            predecessor=self._host.predecessor,
            is_outdated=self._host.successor is not None,
            changes=self._undecided_changes(),
            pending=link.plan.state.pending if link.has_study else (),
            set_aside=list(set_aside(link.plan)) if link.has_study else [],
            timelike=self._unanswered(),
            newer=changes_in_words(self._newer_defaults()),
            detours=[pair for pair in detours if pair not in self._accepted],
            tour=link.tour if self.current == "build" else None,
            offers_tour=self._offers_tour and self.current == "build",
        )

    def on_save_copy(self) -> None:
        if not self._host.keeps_files:
            self.study.save_copy(content := io.BytesIO())
            stem = re.sub(r"\W+", "-", self.study.path.stem if self.study.path else "study")[:60]
            self._messages.download(name := f"{stem}-copy.ufa", content.getvalue())
            self.link.notice = (
                f"The study was downloaded as {name}. To go on, open that file with Study.open."
            )
        elif not self._is_copied:  # a second press makes no second copy
            copy, self._is_copied = self._host.keep(self.study), True
            Link.to(copy).notice = "You are now working on the copy. It has a link of its own, under Share."
            self._begin(copy)

    def on_open_successor(self) -> None:
        self._begin(self._host.open_successor())

    def on_tour_stop(self, number: int) -> None:
        self.link.tour, self._offers_tour = max(number, 0), False

    def on_end_tour(self) -> None:
        self.link.tour, self._offers_tour = None, False

    def on_detour(self, name: str, derived: str, leave_out: bool) -> None:
        if leave_out:
            self.study.set_column(derived, use=False)
        else:
            self._accepted.add((name, derived))

    def on_defaults(self, take: bool) -> None:
        """Keeping a setting is a choice too, and is logged, so that the offer does not return."""
        if newer := self._newer_defaults():
            own = self.study.state.settings
            self.study.set_options(**(newer if take else {name: own[name] for name in newer}))

    def on_dismiss(self) -> None:
        """Any action clears the last error."""

    def on_dealt_with(self, text: str) -> None:
        if text in self.study.state.pending:
            self.study.mark_dealt_with(text)

    def on_follow_up(self, name: str, answer: str) -> None:
        if answer == KNOWN and name in self.link.plan.workspace.in_doubt:
            self.study.set_column(name, use=True)
        elif answer == TIMED:
            self.link.request = "data", {"timed": True}
        self._accepted.add((name, ""))

    def _unanswered(self) -> list[str]:
        """The column that looks like follow-up, in a study that ignores it."""
        if not self.link.has_study or (workspace := self.link.plan.workspace).outcome.follow_up:
            return []
        return [name for name in workspace.in_doubt[:1] if (name, "") not in self._accepted]

    def on_drop_setting(self, text: str) -> None:
        session = self.study.session
        if change := set_aside(session.journal.plan(session.state)).get(text):
            session.record(change)

    def on_carry_over(self, **fields: str) -> None:
        if (changes := self._undecided_changes()) and self._host.predecessor:
            self.study.carry_over(Study.open(self._host.predecessor), renamed=chosen_renames(changes, fields))

    def on_start_afresh(self) -> None:
        if self._undecided_changes() and self._host.predecessor:
            self.study.session.record(CarryOver(self._host.predecessor.name))

    def _newer_defaults(self) -> dict[str, Any]:
        return newer_defaults(self.link.journal.timeline) if self.link.has_study else {}

    def _undecided_changes(self) -> Changes | None:
        """The offer stays, whatever else is edited, until someone answers it."""
        if self._host.predecessor is None or not self.link.has_study:
            return None
        timeline = self.link.journal.timeline
        if timeline.has_carried_over:
            return None
        if self._changes is None:
            renamed = timeline.follows.renamed if timeline.follows else {}
            self._changes = Study.open(self._host.predecessor).changes_in(
                self.link.journal.source.frame, renamed=renamed
            )
        return self._changes
