"""Reading what people type and pick on the page: numbers, lists and renamed columns."""

from __future__ import annotations

import re
from collections.abc import Mapping

from ufa_widgets.errors import OptionError
from ufa_widgets.rules.syntax import IN_QUOTES
from ufa_widgets.study.new_data.changes import Changes

_MOST_ERRORS_A_ROW = 1000


def typed_number(name: str, text: str, decimal: str = ".") -> float:
    """`decimal` is the study's own mark. A point always serves, since the page shows numbers with one."""
    try:
        return float(text.replace("−", "-").replace(decimal, "."))
    except ValueError:
        raise OptionError(f"{name} must be a number, such as 4 or 4.5, not {text!r}.") from None


def typed_whole(name: str, text: str) -> int:
    if not (number := typed_number(name, text)).is_integer():
        raise OptionError(f"{name} must be a whole number, not {text!r}.")
    return int(number)


def split_off_tags(rule: str) -> tuple[str, str]:
    """A rule as it is typed, and after a space its tags and its note."""
    found = next((one for one in re.finditer(IN_QUOTES + r"|([\[#])", rule) if one[1]), None)
    return (
        (rule.strip(), "") if found is None else (rule[: found.start()].strip(), " " + rule[found.start() :])
    )


def with_decimal_points(rule: str, decimal: str) -> str:
    """In a study with decimal commas, `> 110,5` is one number. A list, as in `in (1,2)`, is left alone."""
    if decimal != ",":
        return rule
    return re.sub(
        IN_QUOTES + r"|#.*|([<>=≤≥]\s*[-−]?\d+),(?=\d)", lambda one: f"{one[1]}." if one[1] else one[0], rule
    )


def typed_codes(text: str, decimal: str) -> list[str]:
    """Commas or semicolons divide them. With decimal commas, one between two digits is part of a number."""
    if decimal == ",":
        text = re.sub(r"(?<=\d),(?=\d)", ".", text)
    return [code.strip() for code in re.split("[,;]", text) if code.strip()]


def errors_in_range(name: str, errors: float, rows: float) -> float:
    """Checked before it becomes a share of the rows, so that a refusal quotes what was typed."""
    if not 0 <= errors <= _MOST_ERRORS_A_ROW * rows:
        raise OptionError(
            f"The {name} must be from 0 to {_MOST_ERRORS_A_ROW * rows:,.0f} errors, not {errors:g}."
        )
    return errors


def chosen_renames(changes: Changes, fields: Mapping[str, str]) -> dict[str, str]:
    """From `changes_form`, in which columns that are gone are matched with new ones."""
    chosen = {name: fields.get(f"was {index}", "") for index, name in enumerate(changes.gone)}
    return changes.renamed | {old: new for old, new in chosen.items() if new in changes.added}
