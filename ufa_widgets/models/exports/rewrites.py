"""`columns.cells` as regular expressions, in the syntax that R and PMML engines share."""

from __future__ import annotations

from typing import NamedTuple

from ufa_widgets.tables.columns.cells import CURRENCY_SIGNS, PADDING


class Rewrite(NamedTuple):
    """Replace each match of `pattern`, in a text that matches `when`. `$1` is the first group."""

    pattern: str
    replacement: str = ""
    when: str = ""


PLAIN_NUMBER = r"^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)?$"
_PADDING = "[" + "".join(f"\\x{ord(c):02x}" if c < " " else c for c in PADDING) + "]"
_SPACES = " \u00a0\u2007\u2009\u202f\u3000"
_CURRENCY = f"(US[$]|[RAC][$]|USD|EUR|GBP|CHF|[{CURRENCY_SIGNS}])"
_THOUSANDS = "^-?[1-9][0-9]{0,2}"
_TRIM = Rewrite(f"^{_PADDING}+|{_PADDING}+$")
_BRACKETS = Rewrite("^[(](.*)[)]$", "-$1")

# These leave a number's sign, digits and marks.
UNDRESS = (
    _TRIM,
    Rewrite("[−–]", "-"),
    _BRACKETS,
    Rewrite(f"^([<>]=?|[≤≥])[{_SPACES}]*"),
    Rewrite(f"^([-+]?)[{_SPACES}]*{_CURRENCY}?[{_SPACES}]*", "$1"),
    Rewrite(f"[{_SPACES}]*(%|{_CURRENCY})$"),
    Rewrite("^(.*)-$", "-$1"),
    _BRACKETS,
    Rewrite("^[+]([0-9.,])", "$1"),
    Rewrite(f"[{_SPACES}'’]", "", f"{_THOUSANDS}([{_SPACES}'’][0-9]{{3}})+([.,][0-9]*)?$"),
    Rewrite("[^-+]+", "1e308", "(?i)^[-+]?(inf|infinity|∞)$"),
)
YES_NO = (Rewrite("(?i)^true$", "1"), Rewrite("(?i)^false$", "0"))
# These follow putting a category in lower case.
KEY = (
    _TRIM,
    Rewrite("ς", "σ"),
    Rewrite("i\u0307", "i"),
    Rewrite(r"\r\n?", "\n"),
    Rewrite("^(-?[0-9]+)[.]0$", "$1"),
    Rewrite("^(....-..-..).00:00:00$", "$1"),
)


def to_point(decimal: str, is_text: bool) -> tuple[Rewrite, ...]:
    """From what `UNDRESS` left. Unless a cell `is_text` for certain, 1.234 may be a stored number."""
    commas = "^-?[1-9]([0-9]{0,2}(,[0-9]{3})*|[0-9]?(,[0-9]{2})+),[0-9]{3}([.][0-9]*)?$"
    points = _THOUSANDS + "([.][0-9]{3})+(,[0-9]*)?$"
    one_point, one_comma = "(?!^[^,.]*[.][^,.]*$)", "(?!^[^,.]*,[^,.]*$)"
    return (
        Rewrite("[.]", "", one_point * (decimal == "." or not is_text) + points),
        Rewrite(",", "", one_comma * (decimal == ",") + commas),
        Rewrite(",", "."),
    )
