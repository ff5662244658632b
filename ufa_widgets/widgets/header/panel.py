"""The bar above the tabs: what is being predicted, who is editing, undo, and the solver's status."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from ufa_widgets.checks import checked_text
from ufa_widgets.study.study import EXAMPLE_AUTHOR
from ufa_widgets.widgets.core.host import Host
from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.core.panel import Panel

from .export import ExportMenu


class Header(Panel):
    """`open_tab` takes a panel's name."""

    def __init__(
        self, link: Link, host: Host, tabs: Mapping[str, str], open_tab: Callable[[str], None]
    ) -> None:
        super().__init__(link, "ufa-header")
        self._host, self._tabs, self._open_tab = host, tabs, open_tab
        self.current = ""
        self._title, self._status = (
            self.view("header/header.html", "ufa-heading"),
            self.view("header/status.html", "ufa-tools"),
        )
        self._export = ExportMenu(link)
        self.children = [self._title, self._status, self._export]

    def draw(self) -> None:
        link = self.link
        plan, timeline, progress = link.plan, link.journal.timeline, link.progress
        address = self._host.address()
        last = timeline.steps[-1]
        is_news = last.number and last.author not in (self.study.author, EXAMPLE_AUTHOR)
        self._title.show(
            title=link.journal.title,
            roles=plan.workspace.source.roles,
            outcome=plan.state.outcome,
            rows=len(plan.training.everyone),
            tabs=self._tabs,
            current=self.current,
            news=last if is_news else None,
        )
        self._status.show(
            status="error"
            if progress.error
            else "solving"
            if progress.is_solving or link.dragged
            else "solved",
            saved=self._saved(),
            step=last.number,
            undo=timeline.steps[timeline.undoable[-1][0]] if timeline.undoable else None,
            redo=timeline.steps[timeline.redoable[-1][0]] if timeline.redoable else None,
            author=self.study.author,
            path=self.study.path,
            address=address and address | {"start": "1" * (self.current == "start")},
        )
        self._export.draw()

    def on_tab(self, name: str) -> None:
        self._open_tab(name)

    def on_tour(self) -> None:
        self._open_tab("build")
        self.link.tour = 0

    def on_undo(self) -> None:
        self.study.undo()

    def on_redo(self) -> None:
        self.study.redo()

    def on_author(self, value: str) -> None:
        self.study.author = checked_text("Your name", value) or self.study.author

    def _saved(self) -> str:
        if self.link.progress.storage_error:
            return "failing"
        if self.study.path is None:
            return "untouched" if self.link.journal.place else "memory"
        return "moving" if self.link.dragged else "yes"
