"""The templates of this package, with what they all use."""

from __future__ import annotations

from typing import Any

from ufa_widgets import __version__
from ufa_widgets.models.gaps import about_gaps
from ufa_widgets.rules.words import formula_text, in_words, labelled
from ufa_widgets.templating import environment
from ufa_widgets.vocabulary import GLOSSARY, for_the_page, step_words

_TEMPLATES = environment(__package__, is_prose=True)
_TEMPLATES.globals.update(
    about_gaps=about_gaps,
    in_words=in_words,
    formula_text=formula_text,
    version=__version__,
    GLOSSARY=GLOSSARY,
)
_TEMPLATES.filters.update(labelled=labelled, for_the_page=for_the_page, step_words=step_words)


def render(template: str, /, **context: Any) -> str:
    return _TEMPLATES.get_template(template).render(context).lstrip()


def shared_parts() -> Any:
    """The macros of parts.html, for the page."""
    return _TEMPLATES.get_template("parts.html").module
