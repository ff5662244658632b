"""Cells to numbers, as people write them."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .grid import TEXT, flags, matches, trimmed

_CURRENCY = r"(?:(?:US|R|A|C)?\$|[€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF)"
_DECORATED = re.compile(
    rf"(?P<bound>[<>]=?|[≤≥])? ?(?P<sign>[-+])? ?(?P<prefix>{_CURRENCY})? ?(?P<inner_sign>[-+])?"
    r"(?P<open>\()?(?P<digits>[1-9][0-9]{0,2}(?:[ '’][0-9]{3})+(?:[.,][0-9]+)?|[0-9.,]+(?:[eE][-+]?[0-9]+)?)"
    rf"(?P<close>\))?(?P<last_sign>-)? ?(?P<suffix>%|{_CURRENCY})?"
)
_INFINITY = re.compile(r"(?i)([-+]?)(?:inf|infinity|∞)")
_LONGEST_NUMBER = 400


def _pattern(decimal: str, group: str) -> str:
    # Groups of two before the last three digits are the Indian style.
    grouped = rf"[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}}"
    if group != ",":
        grouped = grouped.partition("|")[0]
    ungrouped = rf"(?:\d+(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?"
    return rf"-?(?:inf|{ungrouped}|(?:{grouped})(?:[{decimal}]\d*)?)"


_WITH_POINT, _WITH_COMMA = _pattern(".", ","), _pattern(",", ".")


def _undress(text: str) -> tuple[str | None, str, bool]:
    """A cell's sign, digits and marks alone; its unit; and whether it is only a bound, like <0.01."""
    if len(text) > _LONGEST_NUMBER:
        return None, "", False
    if not text.isascii():
        if any(unicodedata.category(character) == "No" for character in text):
            return None, "", False  # normalising would turn 10² into 102
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("–", "-")
    if infinity := _INFINITY.fullmatch(text):
        return infinity[1].strip("+") + "inf", "", False
    bracketed = text[0] == "(" and text[-1] == ")"
    parts = _DECORATED.fullmatch(text[1:-1] if bracketed else text)
    if not parts or bool(parts["open"]) != bool(parts["close"]):
        return None, "", False
    signs = [sign for sign in parts.group("sign", "inner_sign", "last_sign", "open") if sign] + [
        "("
    ] * bracketed
    if len(signs) > 1:
        return None, "", False
    minus = "-" if signs and signs != ["+"] else ""
    return (
        minus + re.sub("[ '’]", "", parts["digits"]),
        parts["prefix"] or parts["suffix"] or "",
        bool(parts["bound"]),
    )


class Numbers:
    """How each cell of a column could be read as a number."""

    def __init__(self, cells: pa.Array, stored: np.ndarray | None = None) -> None:
        self.is_bound = np.zeros(len(cells), dtype=bool)
        self.units: set[str] = set()
        self.has_unit = np.zeros(len(cells), dtype=bool)
        self.bare = self._without_decoration(cells)
        self._stored = np.zeros(len(cells), dtype=bool) if stored is None else stored
        self._point = matches(self.bare, _WITH_POINT)
        self._comma = matches(self.bare, _WITH_COMMA) & ~self._stored
        self.is_number = self._point | self._comma
        self.shows = {".": self._point & ~self._comma & ~self._stored, ",": self._comma & ~self._point}
        self.is_marked = flags(pc.match_substring(self.bare, ".")) | flags(pc.match_substring(self.bare, ","))
        self.is_ambiguous = self._point & self._comma & self.is_marked
        self.is_bound &= self.is_number

    def _without_decoration(self, cells: pa.Array) -> pa.Array:
        decorated = flags(cells.is_valid()) & ~matches(cells, r"-?[\d.,]+(?:[eE][-+]?\d+)?")
        if not decorated.any():
            return cells
        distinct = cells.filter(pa.array(decorated)).dictionary_encode()
        bare, units, bounds = zip(*map(_undress, distinct.dictionary.to_pylist()), strict=True)
        codes = distinct.indices.to_numpy()
        self.is_bound[decorated] = np.array(bounds)[codes]
        self.has_unit[decorated] = np.array([bool(unit) for unit in units])[codes]
        self.units = set(units) - {""}
        return pc.replace_with_mask(cells, pa.array(decorated), pa.array(bare, TEXT).take(distinct.indices))

    @property
    def marks(self) -> set[str]:
        """The decimal marks that some cell proves."""
        return {mark for mark, cells in self.shows.items() if cells.any()}

    def values(self, decimal: str) -> np.ndarray:
        """Each cell in its only possible reading; `decimal` decides where there are two."""
        with_comma = self.shows[","] | (self.is_ambiguous & (decimal == ","))
        values = np.full(len(self.bare), np.nan)

        def read(chosen: np.ndarray, rewrite: Callable[[pa.Array], pa.Array]) -> None:
            values[chosen] = rewrite(self.bare.filter(pa.array(chosen))).cast(pa.float64()).to_numpy()

        read(self.is_number & ~with_comma, lambda cells: pc.replace_substring(cells, ",", ""))
        read(with_comma, lambda cells: pc.replace_substring(pc.replace_substring(cells, ".", ""), ",", "."))
        return values


def parse_numbers(values: pd.Series) -> np.ndarray:
    """`values` as float64, with NaN for what is no number.

    Cells are read as `read_table` reads them. The decimal mark is a point unless the column shows a comma.
    """
    if pd.api.types.is_numeric_dtype(values.dtype):
        return values.to_numpy(dtype=np.float64, na_value=np.nan)
    cells = values.to_numpy(dtype=object, na_value=None)
    texts = [None if cell is None else str(int(cell) if isinstance(cell, bool) else cell) for cell in cells]
    stored = np.array([not isinstance(cell, str) for cell in cells], dtype=bool)
    numbers = Numbers(trimmed(pa.array(texts, TEXT)), stored)
    return numbers.values("," if numbers.marks == {","} else ".")
