"""One case and its flags: a row picked in the chart, or values that someone types."""

from __future__ import annotations

from ...errors import TableError
from ...study.views.flagging import Case, FlaggedRows, Flagging
from ..core.link import Link
from ..core.paging import Page
from ..core.panel import Panel

_FIELDS_A_PAGE, _MOST_FLAGS_LISTED = 16, 40


class CasePanel(Panel):
    """`row` is the picked row's place among the rows in the chart; without one, the case is the typed one."""

    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-column", "ufa-case")
        self._view = self.view("flags/case.html", "ufa-scroll")
        self.row: int | None = None
        self.case: Case | None = None
        self._typed: dict[str, str] = {}
        self._page = 0
        self._shown: tuple[Flagging, FlaggedRows] | None = None
        self._drawn: object = None
        self.children = [self._view]

    def pick(self, row: int) -> None:
        self.row = row

    def show(self, flagging: Flagging, rows: FlaggedRows) -> None:
        if self._shown is not None and self._shown[1].rows is not rows.rows:
            self.row = None
        self._shown = flagging, rows
        situation = flagging, rows.rows, self.row, dict(self._typed), self._page
        if situation == self._drawn:
            return
        self._drawn, self.case, error = situation, None, ""
        try:
            if self.row is not None:
                self.case = flagging.row(rows, self.row)
            elif any(self._typed.get(name, "").strip() for name in flagging.variables):
                self.case = flagging.new_case(self._typed)
        except TableError as fault:
            error = str(fault)
        self._view.show(
            flagging=flagging,
            outcome=flagging.plan.state.outcome,
            case=self.case,
            error=error,
            row=None if self.row is None else rows.number_and_outcome(self.row),
            typed=self._typed,
            page=Page.of(list(flagging.variables.items()), self._page, _FIELDS_A_PAGE),
            most_listed=_MOST_FLAGS_LISTED,
        )

    def on_type(self, name: str, value: str) -> None:
        self._typed[name] = value

    def on_page(self, number: int) -> None:
        self._page = number

    def on_new_case(self) -> None:
        self.row, self._typed = None, {}

    def on_copy_row(self) -> None:
        if self.row is not None and self.case is not None:
            self.row, self._typed = None, self.case.as_typed()

    def on_step(self, by: int) -> None:
        """The way through the rows without a mouse."""
        if self._shown is not None:
            self.row = 0 if self.row is None else (self.row + by) % len(self._shown[1].up)
