"""The reader's options, checked once, and how messages spell them."""

import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ufa_widgets.errors import TableError

DECIMAL_HINT = 'decimal="," (--decimal ,) or decimal="." (--decimal .)'
HEADER_HINT = "header_row=N (--header-row N)"
SEPARATOR_HINT = 'separator=";" (--separator ";")'
ENCODING_HINT = 'encoding="cp1250" (--encoding cp1250)'
SHEET_HINT = 'sheet="NAME" (--sheet NAME)'
DAYFIRST_HINT = "dayfirst=True (--dayfirst) or dayfirst=False (--monthfirst)"

MissingCodes = Iterable[str | float] | str | float | None


@dataclass
class Options:
    decimal: str | None = None
    missing: Any = ()  # `MissingCodes`, kept as a list of lower-case texts
    sheet: str | int | None = None
    separator: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    dayfirst: bool | None = None
    types: Mapping[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise TableError(f"{self.decimal!r} is no decimal mark: use {DECIMAL_HINT}.")
        # A tab is hard to type in a shell, so it has names.
        separator = self.separator = "\t" if self.separator in ("tab", "\\t") else self.separator
        if separator is not None and (len(str(separator)) != 1 or separator in tuple('"\r\n\0')):
            raise TableError(
                f'{separator!r} is no separator: give one character or "tab", as in {SEPARATOR_HINT}.'
            )
        if self.header_row is not None and (not isinstance(self.header_row, int) or self.header_row < 0):
            raise TableError(f"{HEADER_HINT} counts rows from 1; 0 means that there is no header.")
        for name, kind in self.types.items():
            if kind not in ("number", "category"):
                raise TableError(f'The type of {name!r} must be "number" or "category", not {kind!r}.')
        if isinstance(self.missing, Mapping):
            raise TableError('Give the codes for all columns as a list, as in missing=[-9, "refused"].')
        is_single = isinstance(self.missing, str) or not isinstance(self.missing, Iterable)
        codes = [self.missing] if is_single else self.missing
        self.missing = [] if self.missing is None else [str(code).strip().lower() for code in codes]

    def given(self) -> dict[str, Any]:
        """Those that were set, as plain JSON values."""
        options = vars(self) | {"types": {str(name): kind for name, kind in self.types.items()}}
        plain = {
            name: value.item() if isinstance(value, np.generic) else value for name, value in options.items()
        }
        return {name: value for name, value in plain.items() if value not in (None, [], {})}


def loose_key(text: str) -> str:
    """What two spellings of one name or value have in common."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'").replace("–", "-")
    return " ".join(text.lower().split())
