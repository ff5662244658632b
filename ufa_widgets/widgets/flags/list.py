"""The flags as sentences, or as a points table."""

from __future__ import annotations

from ...study.views.flagging import Flagging
from ..core.link import Link
from ..core.paging import Page
from ..core.panel import Panel

_PAGE_SIZE = 30


class FlagList(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-flag-list")
        self._view = self.view("flags/list.html")
        self._as_points, self._page = False, 0
        self._drawn: object = None
        self.children = [self._view]

    def show(self, flagging: Flagging) -> None:
        if self._drawn != (situation := (flagging, self._as_points, self._page)):
            self._drawn = situation
            flags = flagging.scoring_flags if self._as_points else flagging.flags
            self._view.show(
                flagging=flagging,
                outcome=flagging.plan.state.outcome,
                page=Page.of(flags, self._page, _PAGE_SIZE),
                as_points=self._as_points,
            )

    def on_as_points(self, value: bool) -> None:
        self._as_points, self._page = value, 0

    def on_page(self, number: int) -> None:
        self._page = number
