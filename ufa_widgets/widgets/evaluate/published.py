"""Entering a published score item by item."""

from __future__ import annotations

from ufa_widgets.errors import OptionError
from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.core.panel import Panel
from ufa_widgets.widgets.core.pickers import Pickers
from ufa_widgets.widgets.core.typed import typed_number, typed_whole


class PublishedScore(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-published")
        self.is_open, self._pickers, self._text = False, Pickers(follows_sliders=False), ""
        self._items: dict[str, int] = {}
        self._view = self.view("evaluate/published.html")
        self.children = [self._view]

    def draw(self) -> None:
        picks = self.is_open and self._pickers.context(self.link.plan.training.table)
        self._view.show(picks=picks, text=self._text, items=self._items)

    def on_open(self, value: bool) -> None:
        self.is_open = value

    def on_pick_variable(self, value: str) -> None:
        self._pickers.pick_variable(value)

    def on_pick_test(self, value: str) -> None:
        self._pickers.test = value

    def on_insert(self, **picked: str) -> None:
        condition = self._pickers.condition(picked, self.link.plan.training.table, self.link.decimal)
        if condition.is_blank:
            raise OptionError("A published item needs its value. Type that first.")
        joint = "or" if picked.get("joint") == "or" else "and"
        self._text = f"{self._text} {joint} " * bool(self._text) + str(condition)
        self._pickers.pick_variable("")

    def on_add_item(self, points: str, **picked: str) -> None:
        worth = typed_whole("The points", points)
        if picked.get("variable"):
            self.on_insert(**picked)
        if not self._text:
            raise OptionError("Pick the item’s condition first.")
        self._items[self._text], self._text = worth, ""

    def on_drop_item(self, text: str) -> None:
        self._items.pop(text, None)
        if text == self._text:
            self._text = ""

    def on_save(self, name: str, cutoff: str) -> None:
        number = typed_number("The cutoff", cutoff, self.link.decimal) if cutoff.strip() else None
        self.study.add_benchmark(name, self._items, cutoff=number)
        self.is_open, self._items, self._text = False, {}, ""
