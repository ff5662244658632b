"""Whether a column of text holds numbers, with which decimal mark, and what its owner should be told."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...errors import TableError
from ..gaps import GAPS_AMONG_NUMBERS, LIKELY_GAPS
from .columns import Column
from .gaps import spelled_as
from .grid import flags, matches
from .numbers import Numbers
from .options import DECIMAL_HINT, Options
from .wording import counted, listed

_MOST_GRADES = 10
_MARK_NAMES = {".": "point", ",": "comma"}


def _distinct(cells: pa.Array, chosen: np.ndarray) -> int:
    return int(pc.count_distinct(cells.filter(pa.array(chosen))).as_py())


class NumberColumn:
    def __init__(self, column: Column) -> None:
        self.column = column
        self.numbers = Numbers(column.cells, column.stored)
        self.is_stray = flags(column.cells.is_valid()) & ~self.numbers.is_number
        if self.is_stray.any():
            self.is_stray &= ~spelled_as(column.cells, GAPS_AMONG_NUMBERS)

    def holds_numbers(self, notices: list[str]) -> bool:
        column, numbers = self.column, self.numbers
        exact = numbers.is_number & ~numbers.is_bound
        if not exact.any():
            return False
        whole = not (numbers.is_marked & exact).any()
        if whole and (codes := self._codes()).any():
            notices.append(f"{column} was kept as text, since it holds codes: {column.naming(codes)}.")
            return False
        if not self.is_stray.any() and not numbers.is_bound.any():
            return True
        words = self.is_stray & ~spelled_as(column.cells, LIKELY_GAPS)
        count, distinct = int(numbers.is_number.sum()), _distinct(column.cells, exact)
        if whole and distinct <= _MOST_GRADES and 2 * distinct <= exact.sum():
            # Among a few repeated grades, a frequent "5+" or ">2" is one more grade.
            words = words | numbers.is_bound
            accepted = words.sum() <= max(1, count // 20)
        else:
            accepted = count > words.sum() and (
                4 * words.sum() <= count or _distinct(column.cells, words) <= 3
            )
        if not accepted and 3 * count >= words.sum():
            notices.append(
                f"{column} was read as text, since it has {counted(int(words.sum()), 'other value')} "
                "among its "
                f'numbers: {column.naming(words)}. Declare gaps with missing=["WORD"] (--missing WORD).'
            )
        return bool(accepted)

    def _codes(self) -> np.ndarray:
        """Cells that would lose a leading zero or their last digits as numbers."""
        cells = self.column.cells
        return matches(cells, r"0\d+" if self._integers() is not None else r"0\d+|-?\d{17,}|9\d{15}")

    def _integers(self) -> np.ndarray | None:
        numbers = self.numbers
        if not numbers.is_number.all():
            return None
        try:
            return numbers.bare.cast(pa.int64()).to_numpy()
        except pa.ArrowInvalid:
            return None

    def read(
        self, options: Options, file_marks: set[str], point_is_usual: bool, notices: list[str]
    ) -> np.ndarray:
        """`file_marks` are the decimal marks that any column proves."""
        column, numbers = self.column, self.numbers
        decimal = self._decimal(options.decimal, file_marks, point_is_usual, notices)
        values = numbers.values(decimal)
        if len(numbers.marks) > 1 or (options.decimal and numbers.marks - {options.decimal}):
            rarer = min(numbers.marks, key=lambda mark: (mark == options.decimal, numbers.shows[mark].sum()))
            notices.append(
                f"{column} has numbers that can only be read with a decimal {_MARK_NAMES[rarer]}, and were: "
                f"{column.naming(numbers.shows[rarer])}."
            )
        if numbers.is_bound.any():
            notices.append(
                f"{column} has bounds, each read as its number: {column.naming(numbers.is_bound)}."
            )
        if self.is_stray.any():
            notices.append(
                f"{column} has text among its numbers, read as missing: {column.naming(self.is_stray)}."
            )
        without_percent = "%" in numbers.units and (numbers.is_number & ~numbers.has_unit).any()
        if len(numbers.units) > 1 or without_percent:
            units = listed(sorted(numbers.units)) + (" and none" if without_percent else "")
            notices.append(f"{column} mixes units ({units}). They were dropped and nothing was converted.")
        if (integers := self._integers()) is not None:
            return integers
        is_whole = ((np.abs(values) < 2**53) & (values == np.floor(values))).all()
        return values.astype(np.int64) if is_whole else values

    def _decimal(
        self, given: str | None, file_marks: set[str], point_is_usual: bool, notices: list[str]
    ) -> str:
        """The mark for cells like 1,234, which have two readings."""
        column, numbers = self.column, self.numbers
        if not numbers.is_ambiguous.any():
            return given or "."
        if len(numbers.marks) == 1:
            (shown,) = numbers.marks
            # One slip of the finger does not outweigh the option, nor settle many cells without a word.
            if 4 * numbers.shows[shown].sum() >= numbers.is_ambiguous.sum():
                return shown
        if given:
            return given
        marks = numbers.marks or file_marks
        has_commas = (numbers.is_ambiguous & flags(pc.match_substring(numbers.bare, ","))).any()
        if not has_commas and "," not in marks and (marks or point_is_usual):
            return "."
        examples = column.naming(numbers.is_ambiguous)
        if len(marks) > 1 or (has_commas and not marks):
            raise TableError(f"{column} could hold decimals or thousands ({examples}). Set {DECIMAL_HINT}.")
        decimal = next(iter(marks), ".")
        notices.append(
            f"{column} could hold decimals or thousands ({examples}). It was read with a decimal "
            f"{_MARK_NAMES[decimal]}{', like other numbers in the file' if marks else ''}; "
            f"to choose, set {DECIMAL_HINT}."
        )
        return decimal
