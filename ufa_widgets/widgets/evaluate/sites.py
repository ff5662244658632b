"""Each site left out in turn."""

from __future__ import annotations

from functools import partial

from ufa_widgets.reports.forest import forest_plot
from ufa_widgets.tables.columns.identifiers import is_named_as_place
from ufa_widgets.widgets.core.link import Link, explain
from ufa_widgets.widgets.core.panel import Panel, box


class SitesPanel(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-column", "ufa-checks", "ufa-sites")
        self._view = self.view("evaluate/sites.html")
        self.children = [box(self._view, classes="ufa-scroll")]

    @property
    def columns(self) -> dict[str, str]:
        """Those that are offered as the site. Without any, the section stays out of sight."""
        plan = self.link.plan
        return {
            name: column.label or name
            for name, column in plan.workspace.columns.items()
            if name == plan.state.site or (is_named_as_place(name) and not column.formula)
        }

    def draw(self) -> None:
        result, state, task = self.link.handed_over, self.link.plan.state, None
        if result is not None and result.plan.state.site is not None and result.sites is None:
            task = self.link.background.task("sites", result, partial(result.by_site, None), rank=-1)
        sites = result.sites if result and result.plan.state.site == state.site else None
        if self.has_changed(state, result, sites is None, task and (task.share_done, task.is_done)):
            goals = state.options.goals
            self._view.show(
                columns=self.columns,
                site=state.site,
                task=task,
                fault=explain(task.failure) if task and task.failure else "",
                findings=list(sites.findings(goals)) if sites else [],
                outlook=list(sites.outlook()) if sites else [],
                forest=forest_plot(sites, goals, self.words) if sites else "",
            )

    def on_pick_site(self, value: str) -> None:
        if (value or None) != self.study.state.site:
            self.study.set_site(value or None)
