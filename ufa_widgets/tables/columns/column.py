"""A column's recipe: how its cells are read. It is settled at fit and saved with the model."""

from __future__ import annotations

import math
import unicodedata
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Final, Literal

from .cells import cell_key
from .formulas import Formula, variables_in
from .gaps import GAPS_ANYWHERE
from .values import BOOLEAN_KEYS, category_key, format_number, to_number

NUMBER: Final = "number"
CATEGORY: Final = "category"
TEXT: Final = "text"
BOOLEAN: Final = "boolean"
DATE: Final = "date"
Kind = Literal["number", "category"]
Stored = Literal["number", "text", "boolean", "date"]

YES_NO_NUMBERS = {"true": 1.0, "false": 0.0}
_AS_BOOLEAN = dict.fromkeys(("yes", "y", "t", "on"), "true") | dict.fromkeys(("no", "n", "f", "off"), "false")


@dataclass(frozen=True)
class Column:
    """The page, `predict` and every export read a cell by this, and by nothing else in the data."""

    name: str
    kind: Kind = NUMBER  # how rules use it
    stored: Stored = NUMBER  # what its cells held
    left_out: str = ""  # why the solver does not use it; empty when it does
    missing: tuple[str, ...] = ()  # codes that mean "not measured"
    label: str = ""
    unit: str = ""
    formula: Formula = ()  # of a derived variable
    decimal: Literal[".", ","] = "."  # for text with two readings, such as 1,234
    single: bool = False  # it held 32-bit floats, whose 1.2000000476837158 stands for 1.2
    percent: bool = False  # a workbook's 45% was read as 45
    dressed: bool = False  # its numbers came with more than digits and a decimal mark
    box: bool = (
        False  # one value or a blank, as a tick box is exported; the blank is then worth learning from
    )
    categories: tuple[str, ...] | None = None  # the spellings that it held, where they are known
    aliases: tuple[tuple[str, str], ...] = ()  # a code or another spelling, and its category
    order: tuple[str, ...] = ()  # of an ordered category, from the lowest
    step: float | None = None  # the expert's, for round cuts

    @property
    def numeric(self) -> bool:
        """Whether cells compare as numbers. They do in a 0/1 column, although its kind is CATEGORY."""
        return NUMBER in (self.kind, self.stored)

    @property
    def takes_true_and_false(self) -> bool:
        """Whether these words stand for 1 and 0 among its numbers."""
        return self.numeric and (self.stored == BOOLEAN or self.kind == CATEGORY)

    @property
    def is_ranked(self) -> bool:
        """Whether its words compare by their place in `order`."""
        return bool(self.order) and not self.numeric

    def rank(self, value: Any) -> int | None:
        return self._ranks.get(self.key(value))

    @cached_property
    def _ranks(self) -> dict[str, int]:
        return {self.key(label): rank for rank, label in enumerate(self.order)}

    @property
    def sources(self) -> tuple[str, ...]:
        """The columns that it is derived from."""
        return variables_in(self.formula)

    @property
    def title(self) -> str:
        return (self.label or self.name) + (f" ({self.unit})" if self.unit else "")

    @property
    def nicknames(self) -> set[str]:
        """What else people call it, in lower case."""
        return {self.label.lower(), self.name.lower().replace("_", " ")} - {"", self.name.lower()}

    def key(self, value: Any) -> str:
        """The key of the category that `value` names."""
        key = category_key(value)
        if not self.numeric:
            return self.respellings.get(key, key)
        number = to_number(key)
        if self.takes_true_and_false:
            number = YES_NO_NUMBERS.get(key, number)
        return key if math.isnan(number) else format_number(number)

    def spellings(self, key: str) -> list[str]:
        """Each `cell_key` that stands for this category, for an export that cannot normalise text."""
        keys = [key, *(other for other, meant in self.respellings.items() if meant == key)]
        return list(
            dict.fromkeys(cell_key(unicodedata.normalize(f, k)) for k in keys for f in ("NFC", "NFD"))
        )

    @cached_property
    def gap_numbers(self) -> tuple[float, ...]:
        return tuple(number for number in map(to_number, self.missing) if not math.isnan(number))

    @cached_property
    def gap_keys(self) -> tuple[str, ...]:
        """A usual word for a gap is one, unless the column held it as a category."""
        usual = (
            set()
            if self.categories is None
            else (GAPS_ANYWHERE | {"na"}) - self.known_keys - {*self.respellings}
        )
        return tuple(sorted({"", *usual, *map(self.key, self.missing)}))

    @cached_property
    def respellings(self) -> dict[str, str]:
        """Keys that stand for another: the file's own aliases, and what saving again makes of a category."""
        guesses = [(other, key) for key in sorted(self.known_keys) for other in _saved_again(key)]
        meanings = Counter(other for other, _ in guesses)
        pairs = [(other, key) for other, key in guesses if meanings[other] == 1]
        pairs += [(category_key(other), category_key(meant)) for other, meant in self.aliases]
        booleans = BOOLEAN_KEYS if self.stored == BOOLEAN else {}
        return {other: key for other, key in pairs if other not in self.known_keys} | booleans

    @cached_property
    def known_keys(self) -> set[str]:
        return set(map(category_key, (*(self.categories or ()), *self.order)))


def _saved_again(key: str) -> Iterator[str]:
    """Other programs turn yes into TRUE, TRUE into 1 and 02134 into 2134. People end a word with a point."""
    if key in _AS_BOOLEAN:
        yield _AS_BOOLEAN[key]
    if key.startswith("b'") and key.endswith("'"):  # formats 1 and 2 named bytes so
        yield key[2:-1]
    if key in YES_NO_NUMBERS:
        yield format_number(YES_NO_NUMBERS[key])
    elif key in BOOLEAN_KEYS:
        yield BOOLEAN_KEYS[key]
    elif len(key) < 16 and key.replace(".", "", 1).isdecimal():
        yield format_number(float(key))
    elif key[-1:].isalpha():
        yield f"{key}."
