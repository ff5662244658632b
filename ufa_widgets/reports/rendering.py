"""The templates of this package, with what they all use."""

from __future__ import annotations

from typing import Any

from ufa_widgets import __version__
from ufa_widgets.messages import PAGE
from ufa_widgets.rules.words import formula_text, in_words, labelled
from ufa_widgets.templating import environment
from ufa_widgets.vocabulary import GLOSSARY

_TEMPLATES = environment(__package__, is_prose=True)
_TEMPLATES.globals.update(
    in_words=in_words,
    formula_text=formula_text,
    version=__version__,
    GLOSSARY=GLOSSARY,
)
_TEMPLATES.filters.update(labelled=labelled, for_the_page=PAGE.reads)


def render(template: str, /, **context: Any) -> str:
    return _TEMPLATES.get_template(template).render(context).lstrip()


def shared_parts() -> Any:
    """The macros of parts.html, for the page."""
    return _TEMPLATES.get_template("parts.html").module
