"""The whole page, as one widget."""

from __future__ import annotations

from collections.abc import Sequence
from importlib import import_module

import ipywidgets

from ..checks import one_of
from ..errors import OptionError
from ..study.study import Study
from .core.host import Host
from .core.link import Link
from .core.panel import Panel, box, close_all, set_visible
from .core.view import StyleSheet
from .header.banner import Banner
from .header.panel import Header
from .start.panel import StartPanel

# Each panel's module and class. It is imported and built when first shown, so the page opens sooner.
_TABS = {
    "build": ("build.panel", "BuildPanel"),
    "flags": ("flags.panel", "FlagsPanel"),
    "evaluate": ("evaluate.panel", "EvaluatePanel"),
    "rows": ("rows.panel", "RowsPanel"),
    "history": ("history.panel", "HistoryPanel"),
    "data": ("data.panel", "DataPanel"),
}
# The columns of the Build tab, which a notebook cell can show alone.
_COLUMNS = {
    "thresholds": ("build.thresholds", "ThresholdsPanel"),
    "rules": ("build.panel", "RulesPanel"),
    "model": ("build.model", "ModelPanel"),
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
        self._open_study(study)

    @property
    def study(self) -> Study | None:
        """The study on the page. The start screen can replace it."""
        return self._study

    def close(self) -> None:
        """Stop following the study and free every widget."""
        if getattr(self, "_link", None) is not None:
            self._let_go()
            close_all(self._style)
            self.layout.close()
        super().close()

    def _open_study(self, study: Study | None) -> None:
        self._study = study
        self._link: Link | None = Link.to(study)
        link = self._link
        self._panels: dict[str, Panel] = {}
        self._visible = self._only or ["build" if study else "start"]
        self._banner, self._body = Banner(link, self._host), box(classes="ufa-body")
        self._header = None
        if study is not None and not self._only:
            self._header = Header(link, self._host, {name: name.title() for name in _TABS}, self._open_tab)
        link.attach(self._draw)
        self.children = [self._style, *filter(None, [self._header]), self._banner, self._body]

    def _let_go(self) -> None:
        assert self._link is not None
        link, self._link = self._link, None
        link.detach(self._draw)
        for part in filter(None, [self._header, self._banner, self._body]):
            close_all(part)

    def _switch_study(self, study: Study) -> None:
        study.author = self._study.author if self._study else study.author
        kept = self._host.keep(study)
        self._let_go()
        self._open_study(kept)

    def _open_tab(self, name: str) -> None:
        self._visible = [one_of("The tab", name, (*_TABS, "start"))]

    def _panel(self, name: str) -> Panel:
        assert self._link is not None
        if name not in self._panels and name == "start":
            self._panels[name] = StartPanel(self._link, self._switch_study, self._host.notice)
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
        self._banner.draw()


def hosted(study: Study | None, host: Host) -> Workbench:
    """The workbench as the server shows it."""
    return Workbench(study, _host=host)
