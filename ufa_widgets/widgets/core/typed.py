"""Numbers and lists as people type them into the page."""

from __future__ import annotations

import re

from ...errors import OptionError


def typed_number(name: str, text: str, decimal: str = ".") -> float:
    """`decimal` is the study's own mark. A point always serves, since the page shows numbers with one."""
    try:
        return float(text.replace("−", "-").replace(decimal, "."))
    except ValueError:
        raise OptionError(
            f"{name} must be a number with a decimal point, such as 4.5, not {text!r}."
        ) from None


def typed_codes(text: str, decimal: str) -> list[str]:
    """Commas or semicolons divide them. With decimal commas, one between two digits is part of a number."""
    if decimal == ",":
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    return [code.strip() for code in re.split("[,;]", text) if code.strip()]
