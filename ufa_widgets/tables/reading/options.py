"""The reader's options, and how messages name them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from ...errors import TableError

Codes = Iterable[str | float] | str | float

DECIMAL = "decimal='.' or decimal=',' (--decimal)"
MISSING = "missing= (--missing)"
SHEET = "sheet= (--sheet)"
SEPARATOR = "separator= (--separator)"
ENCODING = "encoding= (--encoding)"
HEADER_ROW = "header_row= (--header-row)"
DAYFIRST = "dayfirst=True or False (--dayfirst or --monthfirst)"

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "comma": ",", "semicolon": ";", "space": " ", "pipe": "|"}


@dataclass
class Options:
    """The keywords of `read_table`, checked."""

    decimal: str | None = None
    missing: Codes | Mapping[str, Codes] = ()
    sheet: str | int | None = None
    separator: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    dayfirst: bool | None = None
    types: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise TableError(f"{self.decimal!r} is no decimal mark. Give {DECIMAL}.")
        if self.separator is not None:
            self.separator = _SEPARATOR_NAMES.get(str(self.separator).lower(), str(self.separator))
            if len(self.separator) != 1 or self.separator in '"\r\n\0':
                raise TableError(f"{SEPARATOR} takes one character, such as ';', or 'tab'.")
        if self.header_row is not None and (type(self.header_row) is not int or self.header_row < 0):
            raise TableError(f"{HEADER_ROW} takes a row number from 1, or 0 for a file with no header.")
        for name, kind in self.types.items():
            if kind not in ("number", "category"):
                raise TableError(f"The type of {name!r} must be 'number' or 'category', not {kind!r}.")
        if isinstance(self.missing, Mapping):
            self.missing = {name: _spelled(codes) for name, codes in self.missing.items()}
        else:
            self.missing = _spelled(self.missing)

    def missing_in(self, name: str) -> tuple[str, ...]:
        """The codes, as lower-case text, that mean a gap in one column."""
        codes = self.missing.get(name, ()) if isinstance(self.missing, Mapping) else self.missing
        return cast(tuple[str, ...], codes)


def _spelled(codes: Codes | None) -> tuple[str, ...]:
    if codes is None:
        return ()
    several = codes if isinstance(codes, Iterable) and not isinstance(codes, str) else [codes]
    return tuple(str(code).strip().lower() for code in several)


def quoted(text: str) -> str:
    """A cell or a name, short and on one line."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listed(items: Sequence[str], most: int = 4) -> str:
    more = len(items) - most
    return ", ".join(map(quoted, items[:most])) + (f" and {more:,} more" if more > 0 else "")


def numbered(noun: str, numbers: Any) -> str:
    """For example "rows 3, 8"."""
    more = f" and {len(numbers) - 5:,} more" if len(numbers) > 5 else ""
    return f"{noun}{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:5]))}{more}"
