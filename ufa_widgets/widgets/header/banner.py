"""Messages that concern the whole page."""

from __future__ import annotations

from ...study.study import Study
from ..core.host import Host
from ..core.link import Link
from ..core.panel import Panel


class Banner(Panel):
    def __init__(self, link: Link, host: Host) -> None:
        super().__init__(link, "ufa-banner")
        self._host = host
        self._left_behind: list[str] = []
        self._accepted: set[tuple[str, str]] = set()
        self._messages = self.view("header/banner.html")
        self.children = [self._messages]

    def draw(self) -> None:
        trouble = self.link.progress.storage_error
        detours = self.link.plan.detours() if self.link.has_study else []
        self._messages.show(
            error=self.link.error or (str(trouble) if trouble else ""),
            predecessor=self._host.predecessor,
            left_behind=self._left_behind,
            detours=[pair for pair in detours if pair not in self._accepted],
        )

    def on_detour(self, name: str, derived: str, leave_out: bool) -> None:
        if leave_out:
            self.study.set_column(derived, use=False)
        else:
            self._accepted.add((name, derived))

    def on_dismiss(self) -> None:
        """Any action clears the last error."""
        self._left_behind = []

    def on_carry_over(self, value: bool) -> None:
        if value and self._host.predecessor is not None:
            self._left_behind = self.study.carry_over(Study.open(self._host.predecessor))
        self._host.predecessor = None
