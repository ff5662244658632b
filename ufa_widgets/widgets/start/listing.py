"""The visitor's studies: to open, rename, copy or delete."""

from __future__ import annotations

from collections.abc import Callable

from ufa_widgets.checks import checked_text, one_of
from ufa_widgets.errors import OptionError
from ufa_widgets.study.study import Study
from ufa_widgets.widgets.core.host import Host, Listed
from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.core.panel import Panel


class Listing(Panel):
    def __init__(self, link: Link, host: Host, begin: Callable[[Study | None], None]) -> None:
        super().__init__(link)
        self._host, self._begin = host, begin
        self.studies: list[Listed] = host.studies()
        self._asking = "", ""  # "rename" or "delete", and the study's id
        self._view = self.view("start/listing.html")
        self.children = [self._view]

    def refresh(self) -> None:
        self.studies, self._asking = self._host.studies(), ("", "")

    def draw(self) -> None:
        address = self._host.address()
        self._view.show(studies=self.studies, asking=self._asking, current=address and address["study"])

    def on_open(self, study: str) -> None:
        self._begin(self._host.open(study))

    def on_ask(self, what: str, study: str) -> None:
        self._asking = one_of("The request", what, ("", "rename", "delete")), study

    def on_rename(self, study: str, title: str) -> None:
        if not checked_text("The title", title):
            raise OptionError("A study needs a title. Type one, or cancel.")
        if self._asking == ("rename", study):
            opened = self._host.look_into(study)
            opened.author = self.study.author if self.link.has_study else opened.author
            opened.set_wording(title=title)
        self.refresh()

    def on_copy(self, study: str) -> None:
        self._host.copy(study)
        self.refresh()

    def on_delete(self, study: str) -> None:
        if self._asking == ("delete", study):
            is_on_show = (self._host.address() or {}).get("study") == study
            self._host.remove(study)
            if is_on_show:
                self._begin(None)
                return
        self.refresh()
