"""The column of variable cards: ranked, searchable, and built a page at a time."""

from __future__ import annotations

import numpy as np

from ...checkpoints import Checkpoint
from ...checks import one_of
from ...flags.bootstrap import threshold_intervals
from ...flags.survey import survey
from ...tables.sample import Sample
from ..core.link import Link
from ..core.paging import Page
from ..core.panel import Panel, box, set_visible
from .card import Card

# Charts are slow to build, so a page has few cards unless none of them has one.
_CARDS, _CARDS_WITHOUT_CHARTS = 4, 12
_ORDERS = {"strength": "Strongest", "used": "In rules", "name": "By name"}


class ThresholdsPanel(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-column", "ufa-thresholds")
        self._search, self._order, self._page = "", "strength", 0
        self._in_rules: set[str] = set()
        self._ranked: tuple[object, list[str]] = None, []
        self._intervals: dict[tuple[Sample, str], np.ndarray] = {}
        self._resampling: list[tuple[Sample, str]] = []
        self._bootstrap = self.worker("bootstrap")
        self._toolbar, self._pager = (
            self.view("build/thresholds.html"),
            self.view("build/thresholds_pager.html"),
        )
        self._cards: list[Card] = []
        self._list = box(classes="ufa-scroll ufa-cards")
        self.children = [self._toolbar, self._list, self._pager]

    def draw(self) -> None:
        plan = self.link.plan
        has_sliders = bool(survey(plan.training).place)
        page = Page.of(
            self._names(plan.training), self._page, _CARDS if has_sliders else _CARDS_WITHOUT_CHARTS
        )
        self._page = page.number
        while len(self._cards) < len(page.items):
            self._cards.append(Card(self.link))
        for place, card in enumerate(self._cards):
            if place < len(page.items):
                card.show_variable(page.items[place], self._intervals.get((plan.training, page.items[place])))
                card.draw()
            set_visible(card, place < len(page.items))
        self._list.children = self._cards
        self._toolbar.show(
            orders=_ORDERS, order=self._order, outcome=plan.state.outcome, has_sliders=has_sliders
        )
        self._pager.show(page=page, search=self._search, grid=plan.state.grid, has_sliders=has_sliders)
        self._resample(plan.training, page.items)

    def on_search(self, value: str) -> None:
        self._search, self._page = value.strip().lower(), 0

    def on_order(self, value: str) -> None:
        """The order is fixed when it is chosen, so that a card never moves away under the pointer."""
        self._order, self._page = one_of("The order", value, tuple(_ORDERS)), 0
        result = self.link.progress.result
        self._in_rules = {name for line in self.link.plan.spec.lines for name in line.variables}
        self._in_rules |= set(result.rules.variables if result else ())

    def on_page(self, number: int) -> None:
        self._page = number

    def on_grid(self, value: bool) -> None:
        self.study.set_options(grid=value)

    def _names(self, training: Sample) -> list[str]:
        wanted = training, self._search, self._order, self._in_rules
        if self._ranked[0] != wanted:
            columns, search = training.table.columns, self._search
            names = [
                n
                for n in survey(training).strengths
                if search in n.lower() or search in columns[n].label.lower()
            ]
            if self._order == "name":
                names.sort(key=str.lower)
            elif self._order == "used":
                names.sort(key=lambda name: name not in self._in_rules)
            self._ranked = wanted, sorted(names, key=lambda name: name.lower() != search)
        return self._ranked[1]

    def _resample(self, training: Sample, names: list[str]) -> None:
        """Bootstrap the visible thresholds once the model is done, as the model matters more."""
        wanted = [(training, name) for name in names if name in survey(training).place]
        if wanted == self._resampling or self.link.progress.is_solving:
            return
        self._resampling = wanted
        known = self._intervals = {key: self._intervals[key] for key in wanted if key in self._intervals}

        def job(checkpoint: Checkpoint) -> None:
            for key in wanted:
                if key not in known:
                    values = training.table.numbers(key[1])
                    known[key] = threshold_intervals(values, training.positive, checkpoint=checkpoint)
            self.link.redraw_soon()

        self._bootstrap.submit(job)
