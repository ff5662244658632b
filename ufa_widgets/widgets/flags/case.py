"""One case, and the model's answer to it: a row picked in the chart, or values that someone types."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.errors import TableError
from ufa_widgets.study.views.flagging import FlaggedRows, Flagging, Raised
from ufa_widgets.study.views.rows import Answer, typed_case
from ufa_widgets.tables.columns.column import NUMBER, Column
from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.core.panel import Page, Panel, box

_FIELDS_A_PAGE, _MOST_FLAGS_LISTED = 16, 40


class CasePanel(Panel):
    """`row` is the picked row's place among the rows in the chart; without one, the case is the typed one."""

    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-column", "ufa-case")
        self._fields, self._answers = self.view("flags/case.html"), self.view("flags/answers.html")
        self.row: int | None = None
        self.raised: Raised | None = None
        self._typed: dict[str, str] = {}
        self._rows: FlaggedRows | None = None
        self._inputs: dict[str, Column] = {}
        self.children = [box(self._fields, self._answers, classes="ufa-scroll")]

    def pick(self, row: int) -> None:
        self.row = row

    def show(self, flagging: Flagging | None, rows: FlaggedRows | None) -> None:
        if rows is None or (self._rows is not None and not self._rows.are_the_same(rows)):
            self.row = None
        self._rows, progress, plan = rows, self.link.progress, self.link.plan
        result = None if progress.error else progress.result
        if not self.has_changed(result, flagging, plan.state, self.row, dict(self._typed), self._page):
            return
        model = result.deployable if result else None
        needed = {column.name: column for column in (model.inputs if model else ())}
        further = [column for column in (flagging.inputs if flagging else ()) if column.name not in needed]
        self._inputs = needed | {column.name: column for column in further}
        self._fields.show(
            fields=[self._field(needed[name]) for name in plan.workspace.source.columns if name in needed],
            page=Page.of(list(map(self._field, further)), self._page, _FIELDS_A_PAGE),
            typed=self._typed,
            outcome=plan.state.outcome,
            has_rows=rows is not None,
            row=None if self.row is None or rows is None else rows.number_and_outcome(self.row),
        )
        self.raised, answer, error = None, None, ""
        try:
            if (case := self._case()) is not None:
                answer = model and Answer.of(model, case)
                self.raised = flagging.raised_by(case) if flagging else None
        except TableError as fault:
            error = str(fault)
        self._answers.show(
            answer=answer,
            error=error,
            raised=self.raised,
            state=plan.state,
            columns=plan.workspace.columns,
            is_stale=progress.is_solving,
            most_listed=_MOST_FLAGS_LISTED,
        )

    def on_type(self, name: str, value: str) -> None:
        self._typed[name] = value

    def on_new_case(self) -> None:
        self.row, self._typed = None, {}

    def on_copy_row(self) -> None:
        if self.row is not None and self._rows is not None:
            table = self._rows.rows.table.take(np.array([self.row]))
            self.row, self._typed = None, {name: table.cells(name)[0] for name in self._inputs}

    def on_step(self, by: int) -> None:
        """The way through the rows without a mouse."""
        if self._rows is not None:
            self.row = 0 if self.row is None else (self.row + by) % len(self._rows.up)

    def _field(self, column: Column) -> dict[str, Any]:
        table = self.link.plan.training.table
        is_picked = column.kind != NUMBER and column.name in table.columns
        labels = (column.order or table.categories(column.name).labels) if is_picked else None
        return {"name": column.name, "title": column.title, "labels": labels}

    def _case(self) -> pd.DataFrame | None:
        if self.row is not None and self._rows is not None:
            return self._rows.rows.table.frame.iloc[[self.row]]
        if any(self._typed.get(name, "").strip() for name in self._inputs):
            return typed_case(self._typed, self._inputs.values(), self.link.decimal)
        return None
