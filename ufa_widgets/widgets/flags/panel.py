"""The Flags tab: the points score, then every flag, with one case at a time beside them."""

from __future__ import annotations

from ufa_widgets.widgets.build.score.panel import ScorePanel
from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.core.panel import Panel, box

from .case import CasePanel
from .counting import CountingPanel


class FlagsPanel(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-flags")
        self._score, self._case = ScorePanel(link), CasePanel(link)
        self._counting = CountingPanel(link, self._case.pick)
        self.children = [box(self._score, self._counting, classes="ufa-scroll ufa-flags-main"), self._case]

    def draw(self) -> None:
        self._score.draw()
        self._counting.draw()
        self._case.show(self._score.current, self._counting.flagging, self._counting.rows)
        self._counting.ring(self._case.raised, self._case.row)
