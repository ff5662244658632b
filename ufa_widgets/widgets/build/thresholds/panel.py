"""The column of variables: ranked, searchable, and each a line until it is opened."""

from __future__ import annotations

from itertools import zip_longest
from typing import Any

import numpy as np

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.checks import one_of
from ufa_widgets.flags.bootstrap import threshold_intervals
from ufa_widgets.flags.survey import survey
from ufa_widgets.learning.parallel import Tick
from ufa_widgets.study.views.variables import sketch
from ufa_widgets.study.workspace import Plan
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.core.panel import Page, Panel, box

from .card import Card, rules_using
from .histogram import sketch_path

_LINES, _MOST_OPEN = 60, 3
_ORDERS = {"strength": "Strongest", "used": "In rules", "name": "By name"}


class ThresholdsPanel(Panel):
    """Runs of closed lines alternate with cards, so that the keyboard meets the variables in their order."""

    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-column", "ufa-thresholds")
        self._search, self._order = "", "strength"
        self._in_rules: set[str] = set()
        self._ranked: tuple[object, list[str]] = None, []
        self._open: list[str] | None = None  # the one opened last is last
        self._focus = "", 0  # the variable that was last opened or closed, and how many were
        self._sketches: dict[str, str] = {}
        self._sketched: Sample | None = None
        self._toolbar, self._pager = (
            self.view("build/thresholds/thresholds.html"),
            self.view("build/thresholds/thresholds_pager.html"),
        )
        self._runs = [self.view("build/thresholds/variable_lines.html")]
        self._cards: list[Card] = []
        self._list = box(classes="ufa-scroll ufa-cards")
        self.children = [self._toolbar, self._list, self._pager]

    def draw(self) -> None:
        plan = self.link.plan
        training, result = plan.training, self.link.progress.result
        page = Page.of(self._names(training), self._page, _LINES)
        self._page = page.number
        if self._open is None:
            self._open = ([name for name in page.items if name in survey(training).place] or page.items)[:1]
        opened = page.items if len(page.items) == 1 else [name for name in page.items if name in self._open]
        while len(self._cards) < len(opened):
            self._cards.append(Card(self.link, self.on_close_card))
            self._runs.append(self.view("build/thresholds/variable_lines.html"))
        for card, name in zip_longest(self._cards, opened, fillvalue=""):
            assert isinstance(card, Card)
            card.show_variable(name)
            if name:
                card.focus = f"{self._focus}" if name == self._focus[0] else ""
                card.intervals = self._intervals(training, name, self._cards.index(card))
                card.draw()
        if not self.has_changed(plan.state, result, page, opened, self._focus, self._order):
            return
        self._draw_lines(plan, page.items, opened)
        self._list.children = [part for pair in zip_longest(self._runs, self._cards) for part in pair if part]
        has_sliders = bool(survey(training).place)
        self._toolbar.show(orders=_ORDERS, order=self._order, has_sliders=has_sliders)
        self._pager.show(page=page, search=self._search, outcome=plan.state.outcome, has_sliders=has_sliders)

    def on_open_card(self, name: str) -> None:
        self._open = [*(other for other in self._open or () if other != name), name][-_MOST_OPEN:]
        self._focus = name, self._focus[1] + 1

    def on_close_card(self, name: str) -> None:
        self._open = [other for other in self._open or () if other != name]
        self._focus = name, self._focus[1] + 1

    def on_search(self, value: str) -> None:
        self._search, self._page = value.strip().lower(), 0
        self._focus = "", self._focus[1]

    def on_order(self, value: str) -> None:
        """The order is fixed when it is chosen, so that a card never moves away under the pointer."""
        self._order, self._page = one_of("The order", value, tuple(_ORDERS)), 0
        result = self.link.progress.result
        self._in_rules = {name for line in self.link.plan.spec.lines for name in line.variables}
        self._in_rules |= set(result.rules.variables if result else ())

    def _names(self, training: Sample) -> list[str]:
        wanted = training, self._search, self._order, self._in_rules
        if self._ranked[0] != wanted:
            columns, search = training.table.columns, self._search
            names = [
                n
                for n in survey(training).strengths
                if any(search in known for known in (n.lower(), *columns[n].nicknames))
            ]
            if self._order == "name":
                names.sort(key=str.lower)
            elif self._order == "used":
                names.sort(key=lambda name: name not in self._in_rules)
            self._ranked = wanted, sorted(names, key=lambda name: name.lower() != search)
        return self._ranked[1]

    def _draw_lines(self, plan: Plan, names: list[str], opened: list[str]) -> None:
        training = plan.training
        if self._sketched is not training:
            self._sketched, self._sketches = training, {}
        runs: list[list[dict[str, Any]]] = [[]]
        for name in names:
            if name in opened:
                runs.append([])
                continue
            if name not in self._sketches:
                rates = sketch(training, name)
                # On one scale, so that a weak variable looks flat.
                self._sketches[name] = sketch_path(rates, max([min(1, 2.5 * training.base_rate), *rates]))
            runs[-1].append(
                {
                    "column": plan.workspace.columns[name],
                    "users": rules_using(self.link.progress.result, name),
                    "is_off": name in plan.spec.options.forbidden,
                    "sketch": self._sketches[name],
                }
            )
        for index, view in enumerate(self._runs):
            view.show(lines=runs[index] if index < len(runs) else [], is_first=not opened, focus=self._focus)

    def _intervals(self, training: Sample, name: str, slot: int) -> np.ndarray | None:
        if name not in survey(training).place:
            return None

        def work(checkpoint: Checkpoint, _tick: Tick) -> np.ndarray:
            return threshold_intervals(training.table.numbers(name), training.positive, checkpoint=checkpoint)

        # The bootstrap draws single rows of equal weight.
        if training.repeats is not None or training.groups is not None:
            return None
        return self.link.background.task(f"intervals {slot}", (training, name), work, rank=1).value
