"""One column's cells as numbers, dates or text. The decimal mark is settled later, for the whole file."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .dates import date_parts, read_dates
from .numbers import EXACT, Number, read_number
from .options import DAYFIRST, MISSING, Options, listed, quoted
from .text import GAPS, LIKELY_GAPS, categories

_CODE = re.compile(r"0[0-9]+")
_LARGEST_EXACT = 2**53


@dataclass
class Numbers:
    """A column of numbers, as read with a decimal point and with a decimal comma."""

    point: np.ndarray
    comma: np.ndarray
    # The decimal marks that some cell proves, and a cell that could be read with either.
    marks: str = ""
    doubt: str = ""
    # The marks that occur at all; a reading with none of them as its decimal mark is whole.
    fractional: str = ".,"


class Cells:
    """A column as its distinct words, so that each is read once."""

    def __init__(self, name: str, cells: pa.Array, options: Options, lines: np.ndarray) -> None:
        encoded = pc.dictionary_encode(cells)
        self.name = name
        self.lines = lines
        self.codes = encoded.indices.to_numpy()
        self.raw: list[str] = encoded.dictionary.to_pylist()
        if declared := options.missing_in(name):
            self.raw = ["" if word.rstrip(EXACT).lower() in declared else word for word in self.raw]
        self.words = [word.rstrip(EXACT) for word in self.raw]
        self.counts = np.bincount(self.codes, minlength=len(self.words))

    def as_text(self, notices: list[str]) -> Any:
        spelled = categories(self.name, self.words, self.counts, notices)
        return pd.Series(spelled, dtype=None if any(spelled) else object).array.take(self.codes)

    def where(self, chosen: np.ndarray) -> str:
        """Some of the chosen words, with the rows that they are in."""
        rows = self.lines[chosen[self.codes]]
        words = listed([self.words[index] for index in np.flatnonzero(chosen)])
        return f"{words} in " + (
            f"row {rows[0]}" if len(rows) == 1 else f"{len(rows):,} rows from row {rows[0]}"
        )


def draft_column(cells: Cells, options: Options, notices: list[str]) -> Any:
    """`Numbers`, or the finished array of a column of dates or text."""
    kind = options.types.get(cells.name)
    if kind == "category":
        return cells.as_text(notices)
    keys = [word.lower() for word in cells.words]
    gap = np.array([key in GAPS for key in keys], dtype=bool)
    if gap.all():
        return np.full(len(cells.codes), np.nan)
    evidence = ~gap & np.array([key not in LIKELY_GAPS for key in keys])
    numbers = [read_number(word) for word in cells.raw]
    is_number = np.array([number is not None for number in numbers])
    column = f"Column {quoted(cells.name)}"

    if kind == "number" or _mostly(cells, is_number, evidence):
        if kind is None and _are_codes(cells, numbers):
            return cells.as_text(notices)
        if (stray := ~is_number & ~gap).any():
            notices.append(
                f"{column} holds numbers, so {cells.where(stray)} was read as missing. "
                f"Correct the file, or confirm with {MISSING}."
            )
        return _numbers(cells, numbers, notices)
    if 2 * cells.counts[is_number].sum() >= cells.counts[evidence].sum() > 0:
        notices.append(
            f"{column} was read as text, since beside numbers it has {cells.where(evidence & ~is_number)}. "
            f"If those are gaps, list them in {MISSING}."
        )
    elif (dates := _dates(cells, gap, evidence, options, notices)) is not None:
        return dates
    return cells.as_text(notices)


def _mostly(cells: Cells, read: np.ndarray, evidence: np.ndarray) -> bool:
    """Whether the words that could not be read are strays, not categories in their own right."""
    stray = evidence & ~read
    good, bad = cells.counts[read].sum(), cells.counts[stray].sum()
    if not good:
        return False
    if good >= 9 * bad or (bad == 1 and good > 1):
        return True
    if read.sum() >= 5 and all(cells.words[index][0] in "<>≤≥" for index in np.flatnonzero(stray)):
        return True
    return bool(good >= bad and read.sum() >= 10 >= stray.sum())


def _are_codes(cells: Cells, numbers: list[Number | None]) -> bool:
    """Leading zeros, or more digits than a number here can hold, mark an identifier."""
    integers = [number.integer for number in numbers if number]
    if None in integers:
        return False
    if any(map(_CODE.fullmatch, cells.words)):
        return True
    largest = max(abs(integer or 0) for integer in integers)
    return largest > (_LARGEST_EXACT if None in numbers else 2**63 - 1)


def _numbers(cells: Cells, numbers: list[Number | None], notices: list[str]) -> Numbers:
    read = [number for number in numbers if number]
    if len(units := {number.unit for number in read}) > 1 and (units & {"%", "‰"} or len(units - {""}) > 1):
        notices.append(
            f"Column {quoted(cells.name)} mixes units ({listed(sorted(unit or 'none' for unit in units))}). "
            "The signs were dropped and nothing was converted."
        )
    integers = [number.integer if number else None for number in numbers]
    if all(integer is not None and abs(integer) < 2**63 for integer in integers):
        values = np.array(integers, dtype=np.int64)[cells.codes]
        return Numbers(values, values, fractional="")
    point, comma = (
        np.array([number.value(mark) if number else math.nan for number in numbers]) for mark in ".,"
    )
    doubtful = np.flatnonzero((point != comma) & ~np.isnan(point))
    written = [word for word, number in zip(cells.words, numbers, strict=True) if number]
    return Numbers(
        point[cells.codes],
        comma[cells.codes],
        marks="".join(sorted({number.mark for number in read})),
        doubt=cells.words[doubtful[0]] if len(doubtful) else "",
        fractional="".join(mark for mark in ".," if any(mark in word for word in written)),
    )


def _dates(
    cells: Cells, gap: np.ndarray, evidence: np.ndarray, options: Options, notices: list[str]
) -> np.ndarray | None:
    if not any(date_parts(cells.words[index]) for index in np.flatnonzero(evidence)[:20]):
        return None
    dates = read_dates(cells.name, cells.words, options.dayfirst, notices)
    if dates is None:
        return None
    read = ~np.isnat(dates)
    column = f"Column {quoted(cells.name)}"
    remedy = f"Correct the file, or give {DAYFIRST} or {MISSING}."
    if not _mostly(cells, read, evidence):
        if (stray := evidence & ~read).any():
            notices.append(f"{column} was read as text, since {cells.where(stray)} is no date. {remedy}")
        return None
    if (stray := ~read & ~gap).any():
        notices.append(f"{column} holds dates, so {cells.where(stray)} was read as missing. {remedy}")
    return dates[cells.codes]
