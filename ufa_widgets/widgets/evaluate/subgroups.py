"""The model within each group of any column."""

from __future__ import annotations

from typing import Any

from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.views.differences import groups_in
from ufa_widgets.study.views.open_rows import rows_named
from ufa_widgets.tables.columns.column import NUMBER
from ufa_widgets.widgets.core.link import Link

from .held_rows import HeldRowsPanel

_FEWEST_SITES = 3


class SubgroupsPanel(HeldRowsPanel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "evaluate/subgroups.html")
        self._by = ""

    def figures(self, result: Result, on: str) -> dict[str, Any]:
        rows = rows_named(self.link.journal, result, on).rows
        held = set(rows.table.frame.columns)
        columns = {
            n: c.label or n for n, c in result.plan.workspace.columns.items() if held >= set(c.sources or [n])
        }
        by = (
            self._by
            if self._by in columns
            else next(iter([*filter(columns.get, rows.table.usable("category")), *columns]))
        )
        groups, findings = groups_in(self.link.journal, result, by, on)
        self.study.session.note_differences(by, on, findings)
        column = result.plan.workspace.columns[by]
        is_like_sites = len(groups) >= _FEWEST_SITES and column.kind != NUMBER and not column.formula
        return {
            "columns": columns,
            "by": by,
            "groups": groups,
            "findings": findings,
            "offers_sites": is_like_sites and result.plan.state.site is None,
        }

    def on_treat_as_sites(self, column: str) -> None:
        self.study.set_site(column)
        self.link.request = "evaluate", {"section": "sites"}

    def on_group_by(self, value: str) -> None:
        self._by, self._drawn = value, None
