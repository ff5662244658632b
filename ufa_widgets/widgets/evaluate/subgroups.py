"""The model within each group of any column."""

from __future__ import annotations

from typing import Any

from ufa_widgets.evaluation.measures.subgroups import clear_differences, subgroups
from ufa_widgets.evaluation.resampling.held_out import HeldOut
from ufa_widgets.study.solving.result import Result
from ufa_widgets.widgets.core.link import Link

from .held_rows import HeldRowsPanel


class SubgroupsPanel(HeldRowsPanel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "evaluate/subgroups.html")
        self._by = ""

    def figures(self, result: Result, judged: HeldOut) -> dict[str, Any]:
        rows = judged.rows
        held = set(rows.table.frame.columns)
        columns = {n: c.label or n for n, c in rows.table.columns.items() if held >= set(c.sources or [n])}
        by = (
            self._by
            if self._by in columns
            else next(iter([*filter(columns.get, rows.table.usable("category")), *columns]))
        )
        groups = subgroups(rows, judged.prediction.positive, by)
        return {
            "columns": columns,
            "by": by,
            "groups": groups,
            "findings": clear_differences(groups, columns[by]),
        }

    def on_group_by(self, value: str) -> None:
        self._by, self._drawn = value, None
