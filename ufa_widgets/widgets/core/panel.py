"""The base of every panel."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import ipywidgets

from ufa_widgets.study.solving.worker import Worker
from ufa_widgets.study.study import Study
from ufa_widgets.vocabulary import Wording

from .link import Link
from .view import View


class Panel(ipywidgets.Box):
    """A panel sends edits to the study and redraws from it. It holds only what is being looked at.

    `draw` runs after every edit, drag, handler and solve while the panel is visible, so it must be quick.
    A method `on_<name>` handles a template's `action("<name>")`, once the message fits its annotations.
    """

    def __init__(self, link: Link, *classes: str) -> None:
        super().__init__(_dom_classes=classes)
        self.link = link
        self._workers: list[Worker] = []
        self._drawn: object = None
        self._page = 0

    @property
    def study(self) -> Study:
        return self.link.study

    @property
    def words(self) -> Wording:
        """Each template gets these as `words`."""
        return self.link.words

    def draw(self) -> None:
        raise NotImplementedError

    def has_changed(self, *situation: object) -> bool:
        """Since it was last asked. A slow `draw` gives all that it depends on, and stops if nothing has."""
        before, self._drawn = self._drawn, situation
        return before != situation

    def on_page(self, number: int) -> None:
        self._page = number

    def look_at(self, **what: Any) -> None:
        """Show what another tab's link asked for. Most panels take no such request."""

    def view(self, template: str, *classes: str) -> View:
        return View(self, self.link.guard, template, *classes)

    def guarded(self, handler: Callable[..., None]) -> Callable[..., None]:
        """`handler`, for a widget's own callback, with its errors sent to the page."""
        return lambda *arguments: self.link.guard(lambda: handler(*arguments))

    def worker(self, name: str) -> Worker:
        """For long work. A job stores plain data and calls `link.redraw_soon()`, but touches no widget."""

        def fail(failure: Exception) -> None:
            self.link.report(failure)
            self.link.redraw_soon()

        self._workers.append(Worker(name, fail))
        return self._workers[-1]

    def close(self) -> None:
        for worker in getattr(self, "_workers", ()):
            worker.cancel()
        super().close()


def box(*children: ipywidgets.Widget, classes: str = "") -> ipywidgets.Box:
    """A plain container. The style sheet lays it out."""
    return ipywidgets.Box(children, _dom_classes=classes.split())


def set_visible(widget: ipywidgets.DOMWidget, visible: bool) -> None:
    (widget.remove_class if visible else widget.add_class)("ufa-hidden")


def descendants(widget: ipywidgets.Widget) -> Iterator[ipywidgets.Widget]:
    for child in getattr(widget, "children", ()):
        yield child
        yield from descendants(child)


def close_all(root: ipywidgets.Widget) -> None:
    """Close a widget and all that it holds, which ipywidgets would otherwise keep for ever."""
    waiting, seen = [root], {}
    while waiting:
        if id(widget := waiting.pop()) not in seen:
            seen[id(widget)] = widget
            waiting += _widgets_in([getattr(widget, name) for name in widget.keys])
    for widget in seen.values():
        widget.close()


def _widgets_in(value: Any) -> Iterator[ipywidgets.Widget]:
    if isinstance(value, ipywidgets.Widget):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _widgets_in(item)


@dataclass(frozen=True)
class Page:
    """One page of a long list. The `pager` macro draws its controls, which call `Panel.on_page`."""

    items: Any
    number: int
    first: int
    total: int

    @classmethod
    def of(cls, items: Any, number: int, size: int) -> Page:
        """`items` is anything that can be sliced. A number out of range gives the nearest page."""
        number = max(0, min(number, (len(items) - 1) // size))
        return cls(items[number * size : (number + 1) * size], number, number * size, len(items))

    @property
    def last(self) -> int:
        return self.first + len(self.items)
