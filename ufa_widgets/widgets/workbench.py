"""The whole page, as one widget."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module
from itertools import chain

import ipywidgets

from ufa_widgets.checks import one_of
from ufa_widgets.errors import OptionError
from ufa_widgets.study.study import Study

from .core.connection import Connection
from .core.host import Host
from .core.link import Link
from .core.panel import Panel, box, close_all, descendants, set_visible
from .core.view import StyleSheet, View
from .header.banner import Banner
from .header.panel import Header

# Each panel's module and class. It is imported and built when first shown, so the page opens sooner.
_TABS = {
    "build": ("build.panel", "BuildPanel"),
    "flags": ("flags.panel", "FlagsPanel"),
    "evaluate": ("evaluate.tab", "EvaluateTab"),
    "rows": ("rows.panel", "RowsPanel"),
    "history": ("history.panel", "HistoryPanel"),
    "data": ("data.panel", "DataPanel"),
}
# The columns of the Build tab, which a notebook cell can show alone.
_COLUMNS = {
    "thresholds": ("build.thresholds.panel", "ThresholdsPanel"),
    "rules": ("build.panel", "RulesPanel"),
    "model": ("build.panel", "ResultPanel"),
}


class Workbench(ipywidgets.Box):
    """The workbench for `study`. It follows every edit, whether made here, in Python or on another screen.

    Parameters
    ----------
    study : Study
        Without one, the page opens on its start screen.
    show : str or list of str
        Show only these panels, side by side: "thresholds", "rules", "model", "build", "flags",
        "evaluate", "rows", "history" or "data". Workbenches of one study stay in step.
    """

    def __init__(
        self,
        study: Study | None = None,
        *,
        show: str | Sequence[str] | None = None,
        _host: Host | None = None,
    ) -> None:
        names = [show] if isinstance(show, str) else list(show or ())
        self._only = [one_of("show", name, (*_COLUMNS, *_TABS)) for name in names]
        if not isinstance(study, Study) and (study is not None or self._only):
            raise OptionError("A Workbench needs a Study, as in Workbench(Study(frame, target='died')).")
        super().__init__(_dom_classes=["ufa-workbench", *["ufa-partial"] * bool(self._only)])
        self._host = _host or Host()
        self._style = StyleSheet()
        self._connection = Connection(self._build, self._hold)
        self._study = study
        self._link: Link | None = None
        self.children = [self._style, self._connection]
        # Widgets that are made while a browser is still fetching the first ones can be lost on the way.
        self._stop_solving_ahead = study.watch(lambda _: None) if study else lambda: None
        if not self._host.waits_for_browser:
            self._build()

    @property
    def study(self) -> Study | None:
        """The study on the page. The start screen can replace it."""
        return self._study

    def close(self) -> None:
        """Stop following the study and free every widget."""
        if getattr(self, "_link", None) is not None:
            self._let_go()
        if getattr(self, "_connection", None) is not None and self.comm is not None:
            self._stop_solving_ahead()
            close_all(self._style)
            close_all(self._connection)
            self.layout.close()
        super().close()

    def _build(self) -> None:
        if self._link is None:
            self._open_study(self._study, self._host.opens_on_start_screen)
            self._stop_solving_ahead()

    def _hold(self, is_held: bool) -> None:
        if self._link:
            self._link.hold(is_held)

    def _open_study(self, study: Study | None, on_start_screen: bool = False) -> None:
        self._study = study
        self._link = link = Link.to(study)
        self._panels: dict[str, Panel] = {}
        self._visible = self._only or ["build" if study and not on_start_screen else "start"]
        self._banner, self._body = Banner(link, self._host, self._switch_study), box(classes="ufa-body")
        self._header = None
        if study is not None and not self._only:
            self._header = Header(link, self._host, {name: name.title() for name in _TABS}, self._open_tab)
        link.attach(self._draw)
        self.children = [
            self._style,
            self._connection,
            *filter(None, [self._header]),
            self._banner,
            self._body,
        ]

    def _let_go(self) -> None:
        assert self._link is not None
        link, self._link = self._link, None
        link.detach(self._draw)
        for part in filter(None, [self._header, self._banner, self._body]):
            close_all(part)

    def _switch_study(self, study: Study | None) -> None:
        if study and self._study:
            study.author = self._study.author
        self._let_go()
        self._open_study(study)

    def _open_tab(self, name: str) -> None:
        self._visible = [one_of("The tab", name, (*_TABS, "start"))]
        if self._link is not None:
            self._link.background.stop()
        if name == "start":
            self._panel(name).look_at()

    def _panel(self, name: str) -> Panel:
        assert self._link is not None
        if name not in self._panels and name == "start":
            self._panels[name] = import_module(".start.panel", __package__).StartPanel(
                self._link, self._host, self._switch_study
            )
        elif name not in self._panels:
            module, panel = (_TABS | _COLUMNS)[name]
            self._panels[name] = getattr(import_module(f".{module}", __package__), panel)(self._link)
        return self._panels[name]

    def _draw(self) -> None:
        if (link := self._link) is None:
            return
        try:
            if link.request and (self._header or link.request[0] in self._only):
                (name, what), link.request = link.request, None
                self._visible = self._only or [name]
                self._panel(name).look_at(**what)
            for name in self._visible:
                self._panel(name).draw()
        except Exception as failure:
            link.report(failure)
        self._body.children = list(self._panels.values())
        for name, panel in self._panels.items():
            set_visible(panel, name in self._visible)
        if self._header is not None:
            self._header.current = self._visible[0]
            self._header.draw()
        self._banner.current = self._visible[0]
        self._banner.draw()
        parts = descendants(self._body), descendants(self._header), descendants(self._banner)
        self._connection.parts = sum(
            isinstance(part, View | ipywidgets.FloatSlider) for part in chain(*parts)
        )


def hosted(study: Study | None, host: Host) -> Workbench:
    """The workbench as the server shows it."""
    return Workbench(study, _host=host)
