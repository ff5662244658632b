"""The reader's options, checked once, and how messages spell them."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ufa_widgets.errors import TableError, suggestion
from ufa_widgets.messages import IN_READING_FORM, ByAudience, Message, Setting

from .wording import quoted

DECIMAL = ByAudience(
    "decimal=',' or decimal='.'", "--decimal , or --decimal .", f"the decimal mark{IN_READING_FORM}"
)
DAYFIRST = ByAudience(
    "dayfirst=True or dayfirst=False", "--dayfirst or --monthfirst", f"the order of dates{IN_READING_FORM}"
)
HEADER_ROW, SEPARATOR, SHEET = Setting("header_row"), Setting("separator"), Setting("sheet")
ENCODING = Setting("encoding")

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
            raise TableError(advised(f"{self.decimal!r} is no decimal mark.", "Set {}.", DECIMAL))
        # A tab is hard to type in a shell, so it has names.
        separator = self.separator = "\t" if self.separator in ("tab", "\\t") else self.separator
        if separator is not None and (len(str(separator)) != 1 or separator in tuple('"\r\n\0')):
            raise TableError(
                advised(f"{separator!r} is no separator.", 'Set {} to one character, or "tab".', SEPARATOR)
            )
        if self.header_row is not None and (not isinstance(self.header_row, int) or self.header_row < 0):
            raise TableError(advised("Rows count from 1.", "Set {} to 0 if there is no header.", HEADER_ROW))
        for name, kind in self.types.items():
            if kind not in ("number", "category"):
                raise TableError(f'The type of {name!r} must be "number" or "category", not {kind!r}.')
        if isinstance(self.missing, Mapping):
            raise TableError(advised("Codes apply to all columns.", "Give a list, as in {}.", gap_code(-9)))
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


def advised(finding: str, remedy: str, option: Setting | ByAudience) -> Message:
    """`remedy` has {} where the option stands. Only `finding` may quote the file."""
    return Message("reading_advice", "{finding} " + remedy.format("{option}"), finding=finding, option=option)


def gap_code(code: str | int) -> Setting:
    return Setting("missing", [code])


def sheet_named(sheet: str | int, names: Sequence[str]) -> str:
    wanted = str(sheet)
    alike = [name for name in names if loose_key(name) == loose_key(wanted)]
    if not alike and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    if not alike:
        raise TableError(f"The file has no sheet {quoted(wanted)}. {suggestion(wanted, names)}")
    return wanted if wanted in alike else alike[0]


def loose_key(text: str) -> str:
    """What two spellings of one name or value have in common."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("’", "'").replace("–", "-")
    return " ".join(text.lower().split())
