"""The Evaluate tab: rival models, other cohorts, benchmarks, subgroups and sites, one at a time."""

from __future__ import annotations

from typing import Any

from ufa_widgets.checks import one_of
from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.core.panel import Panel, set_visible
from ufa_widgets.widgets.core.upload import TABLE_FILES, Upload
from ufa_widgets.widgets.evaluate.curves import CurvesPanel
from ufa_widgets.widgets.evaluate.sites import SitesPanel

from .benchmarks import BenchmarksPanel
from .cohorts import CohortsPanel
from .panel import EvaluatePanel
from .subgroups import SubgroupsPanel

_SECTIONS = {
    "models": "Other models",
    "cohorts": "Other cohorts",
    "benchmarks": "What is in use today",
    "subgroups": "Subgroups",
    "sites": "Sites",
    "curves": "Time",
}


class EvaluateTab(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-sections")
        self._section, self._upload = "models", Upload()
        self._menu, self._cohorts = self.view("evaluate/sections.html"), CohortsPanel(link)
        self._sites, self._benchmarks = SitesPanel(link), BenchmarksPanel(link)
        panels = (
            EvaluatePanel(link),
            self._cohorts,
            self._benchmarks,
            SubgroupsPanel(link),
            self._sites,
            CurvesPanel(link),
        )
        self._panels: dict[str, Panel] = dict(zip(_SECTIONS, panels, strict=True))
        self.children = [self._menu, *panels]

    def draw(self) -> None:
        is_offered = {
            "sites": self._section == "sites" or self._sites.columns,
            "curves": self.link.plan.state.outcome.follow_up,
        }
        sections = {name: title for name, title in _SECTIONS.items() if is_offered.get(name, True)}
        self._section = self._section if self._section in sections else "models"
        self._menu.show(sections=sections, current=self._section, limit=Upload.LIMIT, accepted=TABLE_FILES)
        for name, panel in self._panels.items():
            set_visible(panel, name == self._section)
        self._panels[self._section].draw()

    def look_at(self, **what: Any) -> None:
        self._section = what.get("section", self._section)
        self._benchmarks.published.is_open |= bool(what.get("published"))

    def on_section(self, name: str) -> None:
        self._section = one_of("The section", name, tuple(_SECTIONS))

    def on_upload_cohort(self, name: str, size: int, start: int, content: bytes = b"") -> None:
        self._section = "cohorts"
        if (file := self._upload.receive(name, size, start, content)) is not None:
            self._cohorts.receive(file)
