"""HTML that can be clicked: a template's output, whose actions call a panel's `on_...` methods."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from importlib.resources import files
from pathlib import Path
from typing import Any, get_type_hints

import anywidget
import traitlets

from ufa_widgets.errors import OptionError
from ufa_widgets.evaluation.resampling.held_out import CROSS_VALIDATION
from ufa_widgets.messages import PAGE
from ufa_widgets.rules.words import labelled
from ufa_widgets.templating import environment
from ufa_widgets.vocabulary import GLOSSARY, Wording

_RESOURCES = files(__package__)
_WIDGETS = __package__.rpartition(".")[0]
_TEMPLATES = environment(_WIDGETS)
_TEMPLATES.globals.update(GLOSSARY=GLOSSARY, CROSS_VALIDATION=CROSS_VALIDATION)
_TEMPLATES.filters.update(labelled=labelled, for_the_page=PAGE.reads)

Guard = Callable[[Callable[[], None]], None]


def compile_templates(*folders: str) -> None:
    for name in _TEMPLATES.list_templates(["html"]):
        if name.removeprefix("./").startswith(folders):
            _TEMPLATES.get_template(name)


class View(anywidget.AnyWidget):
    """See view.js for how a template names its actions."""

    _esm = _RESOURCES.joinpath("view.js").read_text(encoding="utf-8")
    value = traitlets.Unicode().tag(sync=True)

    def __init__(self, owner: object, guard: Guard, template: str, *classes: str) -> None:
        super().__init__(_dom_classes=("ufa-view", *classes))
        self._owner, self._guard, self._template = owner, guard, _TEMPLATES.get_template(template)
        self._asker = ""
        self.on_msg(lambda _, message, buffers: self._guard(lambda: self._dispatch(message, buffers)))

    def show(self, **context: Any) -> None:
        """Unchanged HTML is not sent again."""
        self.value = self._template.render({"words": getattr(self._owner, "words", Wording())} | context)

    def download(self, name: str, content: bytes) -> None:
        """Have the browser that sent the last action save a file."""
        self.send({"command": "download", "view": self._asker, "name": name}, [content])

    def fill(self, name: str, text: str, replacing: str | None = None) -> None:
        """Put text into a field of the browser that sent the last action."""
        self.send(
            {"command": "fill", "view": self._asker, "name": name, "text": text, "replacing": replacing}
        )

    def revert(self) -> None:
        """Have the browser that sent the last action show the study's numbers and choices again."""
        self.send({"command": "revert", "view": self._asker})

    def _dispatch(self, message: Any, buffers: list[Any]) -> None:
        """A message is input like any other: only declared actions run, with their declared types."""
        message = message if isinstance(message, dict) else {}
        handler = getattr(self._owner, f"on_{message.get('action')}", None)
        given = message.get("args")
        if not getattr(handler, "__module__", "").startswith(_WIDGETS) or not isinstance(given, dict):
            raise OptionError("The page sent a request that is not understood. Reload it and try again.")
        assert handler is not None
        given = given | ({"content": bytes(buffers[0])} if buffers else {})
        hints = get_type_hints(handler)
        arguments: dict[str, Any] = {}
        for name, parameter in inspect.signature(handler).parameters.items():
            if parameter.kind is parameter.VAR_KEYWORD:
                arguments |= {
                    k: v for k, v in given.items() if k not in arguments and isinstance(v, hints[name])
                }
            elif isinstance(value := given.get(name, parameter.default), hints[name]):
                arguments[name] = value
            else:
                raise OptionError(
                    f"The page sent a request without a valid {name!r}. Reload it and try again."
                )
        self._asker = str(message.get("view"))
        try:
            handler(**arguments)
        except Exception:
            self.revert()
            raise


class StyleSheet(anywidget.AnyWidget):
    """Every folder's style sheet, put into the page once."""

    _esm = _RESOURCES.joinpath("style_sheet.js").read_text(encoding="utf-8")
    _css = "\n".join(
        sheet.read_text(encoding="utf-8")
        for sheet in sorted(Path(__file__).parents[1].glob("*/*.css"), key=lambda sheet: sheet.name)
    )
