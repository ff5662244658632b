"""The model beside a published rule or a score that is in use."""

from __future__ import annotations

from typing import Any

from ufa_widgets.reports.plots import curve_of
from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.views.contest import Contest
from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.core.starting import start_from
from ufa_widgets.widgets.core.typed import typed_number, with_decimal_points
from ufa_widgets.widgets.evaluate.published import PublishedScore

from .held_rows import HeldRowsPanel


class BenchmarksPanel(HeldRowsPanel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "evaluate/benchmarks.html")
        self.published, self._head = PublishedScore(link), self.view("evaluate/benchmark_form.html")
        self.children[0].children = [self._head, self.published, self._view]

    def draw(self) -> None:
        self._head.show()
        self.published.draw()
        super().draw()

    def on_start_from(self, name: str) -> None:
        start_from(self.link, name)
        self.link.request = "build", {}

    def figures(self, result: Result, on: str) -> dict[str, Any]:
        contest = Contest.on(self.link.journal, result, on)
        return {"contest": contest, "plot": curve_of(contest) if contest.rows.rarer_class else ""}

    def on_add_benchmark(self, name: str, text: str, cutoff: str) -> None:
        number = typed_number("The cutoff", cutoff, self.link.decimal) if cutoff.strip() else None
        self.study.add_benchmark(
            name.strip() or text, with_decimal_points(text, self.link.decimal), cutoff=number
        )
        for field, typed in {"name": name, "text": text, "cutoff": cutoff}.items():
            self._head.fill(field, "", replacing=typed)

    def on_remove_benchmark(self, name: str) -> None:
        if any(known.name == name for known in self.study.state.benchmarks):
            self.study.remove_benchmark(name)
