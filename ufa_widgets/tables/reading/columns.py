"""A file's columns, named but not yet interpreted."""

import unicodedata
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ufa_widgets.messages import Message
from ufa_widgets.tables.columns.cells import cell_key

from .grid import TEXT, flags
from .options import loose_key
from .record import ColumnReading
from .wording import MOST_LISTED, joined, listed, quoted

_MOST_RECORDED = 10


@dataclass
class Column:
    """`cells` are trimmed text, or numbers where the file stores nothing else."""

    name: str
    cells: pa.Array | pa.ChunkedArray
    row_numbers: np.ndarray
    notices: list[str]
    stored: np.ndarray | np.bool_ = np.False_  # cells of text that the file holds as numbers
    reading: ColumnReading = ColumnReading()

    def record(self, **findings: Any) -> None:
        self.reading = replace(self.reading, **findings)

    def tell(self, finding: str) -> None:
        self.notices.append(Message.joined("column_notice", [f"Column {quoted(self.name)}", finding]))

    def record_durations(self, unit: str) -> None:
        self.record(unit=unit)
        self.tell(f"holds durations or times of day, which were read as {unit}.")


class Distinct:
    """A column's distinct texts, with "" for a gap. Most columns have few, so each is judged only once."""

    def __init__(self, column: Column) -> None:
        self.column = column
        encoded = column.cells.cast(TEXT).fill_null("").dictionary_encode()
        encoded = encoded.combine_chunks() if isinstance(encoded, pa.ChunkedArray) else encoded
        self.texts, self.codes = encoded.dictionary, encoded.indices.to_numpy()
        self.stored = np.zeros(len(self.texts), dtype=bool)
        if column.stored.any():  # a stored 1.234 has one reading, and the same text has two
            pairs, self.codes = np.unique(2 * self.codes + column.stored, return_inverse=True)
            self.texts, self.stored = self.texts.take(pairs // 2), pairs % 2 == 1
        self.counts = np.bincount(self.codes, minlength=len(self.texts))
        self._lowered = pc.utf8_lower(self.texts)

    def spelled_as(self, spellings: Collection[str]) -> np.ndarray:
        return flags(pc.is_in(self._lowered, pa.array(list(spellings), TEXT)))

    def count(self, chosen: np.ndarray) -> int:
        """How many cells hold the chosen texts."""
        return int(self.counts[chosen].sum())

    def record_judged(self, chosen: np.ndarray, values: Any) -> None:
        """A model checks that it would have read these texts as the same `values`."""
        places = np.flatnonzero(chosen)[:_MOST_RECORDED]
        pairs = ((str(self.texts[at]), cell_key(values[at])) for at in places)
        self.column.record(judged=tuple(dict.fromkeys((*self.column.reading.judged, *pairs))))

    def naming(self, chosen: np.ndarray) -> str:
        places = np.flatnonzero(chosen[self.codes])
        first = [
            f"{quoted(str(self.texts[self.codes[at]]))} in row {self.column.row_numbers[at]}"
            for at in places[:MOST_LISTED]
        ]
        return joined(first, len(places))


def name_columns(columns: list[Column], known: Collection[str], notices: list[str]) -> list[Column]:
    """The columns under unique names. One that loosely matches a `known` name takes that spelling."""
    kept, unnamed = [], []
    for place, column in enumerate(columns, 1):
        column.name = " ".join(unicodedata.normalize("NFC", column.name).split())
        if not column.name:
            column.name = f"column {place}"
            if column.cells.null_count == len(column.cells) and column.name not in known:
                continue  # only a margin, or a trailing separator
            unnamed.append(column.name)
        kept.append(column)
    if 0 < len(unnamed) < len(kept):
        notices.append(f"Columns with no name were called {listed(unnamed)}.")
    taken = {column.name for column in kept}
    uses: Counter[str] = Counter()
    renamed = []
    for column in kept:
        uses[name := column.name] += 1
        if uses[name] > 1:
            while (numbered := f"{name} ({uses[name]})") in taken:
                uses[name] += 1
            taken.add(numbered)
            renamed.append(numbered)
            column.name = numbered
    if renamed:
        notices.append(f"Some columns share a name. The later ones were called {listed(renamed)}.")
    unmatched = {loose_key(name): name for name in known if name not in taken}
    for column in kept:
        if column.name not in known:
            column.name = unmatched.pop(loose_key(column.name), column.name)
    return kept
