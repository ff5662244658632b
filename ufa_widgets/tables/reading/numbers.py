"""Whether a column of text holds numbers, with which decimal mark, and what its owner should be told."""

from __future__ import annotations

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from ...errors import TableError
from ..cells import cell_text
from ..gaps import GAPS_AMONG_NUMBERS, LIKELY_GAPS
from ..numbers import column_numbers, number_forms, text_numbers
from .columns import Column
from .grid import TEXT, matches, trimmed
from .options import DECIMAL_HINT
from .record import ColumnReading
from .wording import counted, listed, quoted

_MOST_GRADES = 10
_MOST_BOXES = 20
_MARK_NAMES = {".": "point", ",": "comma"}


class NumberColumn:
    def __init__(self, column: Column) -> None:
        self.column = column
        self._forms = number_forms(column.texts)
        point, comma, self.is_marked, self.is_bound = (
            self._forms[form][column.codes] for form in (".", ",", "marked", "bound")
        )
        comma &= ~column.stored
        self.is_number = point | comma
        self.is_ambiguous = point & comma & self.is_marked
        self.is_stray = ~self.is_number & ~column.spelled_as({"", *GAPS_AMONG_NUMBERS})
        self.shows = {".": point & ~comma & ~column.stored, ",": comma & ~point}
        self.marks = {mark for mark, cells in self.shows.items() if cells.any()}
        self.dressed = bool(self._forms["dressed"].any())

    def holds_numbers(self) -> bool:
        column = self.column
        exact = self.is_number & ~self.is_bound
        if not exact.any():
            return False
        whole = not (self.is_marked & exact).any()
        # As numbers, these would lose a leading zero or their last digits.
        lossy = r"0\d+" if self._integers() is not None else r"0\d+|-?\d{17,}|9\d{15}"
        if whole and (codes := matches(column.texts, lossy)[column.codes]).any():
            column.tell(f"was kept as text, since it holds codes: {column.naming(codes)}.")
            return False
        if not self.is_stray.any() and not self.is_bound.any():
            return True
        words = self.is_stray & ~column.spelled_as(LIKELY_GAPS)
        count, distinct = int(self.is_number.sum()), self._distinct(exact)
        if whole and distinct <= _MOST_GRADES and 2 * distinct <= exact.sum():
            # Among a few repeated grades, a frequent "5+" or ">2" is one more grade.
            words = words | self.is_bound
            accepted = words.sum() <= max(1, count // 20)
        else:
            accepted = count > words.sum() and (4 * words.sum() <= count or self._distinct(words) <= 3)
        if not accepted and 3 * count >= words.sum():
            column.tell(
                f"was read as text, since it has {counted(int(words.sum()), 'other value')} among its "
                f'numbers: {column.naming(words)}. Declare gaps with missing=["WORD"] (--missing WORD).'
            )
        return bool(accepted)

    def holds_ticked_boxes(self, others_use_point: bool) -> bool:
        """Whether cells such as 1 and 1,2 list the answers to a question that allows several."""
        column = self.column
        filled = (self.is_number | self.is_stray) & ~column.spelled_as(LIKELY_GAPS)
        if not matches(column.texts, r"0|[1-9]\d?(?:[,;|] ?[1-9]\d?)*")[column.codes[filled]].all():
            return False
        texts = column.texts.take(np.unique(column.codes[filled])).to_pylist()
        answers = [[int(box) for box in re.findall(r"\d+", text)] for text in texts]
        later = {box for boxes in answers for box in boxes[1:]}
        if not later or any(len(set(boxes)) < len(boxes) or max(boxes) > _MOST_BOXES for boxes in answers):
            return False
        in_order = all(boxes == sorted(boxes) for boxes in answers)
        alone = {boxes[0] for boxes in answers if len(boxes) == 1}
        # 1,2,3 is no number at all, whereas 1 and 1,5 and 2,5 are more likely halves.
        is_likely = alone and later != {5} and (in_order or later <= alone)
        if not (self.is_stray & filled).any() and not (others_use_point and is_likely):
            return False
        column.tell(
            "was read as categories, since it seems to list ticked boxes: "
            f"{column.naming(filled & (self.is_marked | self.is_stray))}. "
            'If these are decimals, set decimal="," (--decimal ,).'
        )
        return True

    def _distinct(self, chosen: np.ndarray) -> int:
        return int(np.count_nonzero(np.bincount(self.column.codes[chosen])))

    def _integers(self) -> np.ndarray | None:
        """Whole numbers, exact even where they are too long for a float."""
        if self.is_number.all() and not self.is_marked.any():
            with suppress(pa.ArrowInvalid):
                return self.column.texts.cast(pa.int64()).to_numpy()[self.column.codes]
        return None

    def read(self, decimal: str, given: str | None) -> np.ndarray:
        column = self.column
        if len(self.marks) > 1 or (given and self.marks - {given}):
            rarer = min(sorted(self.marks), key=lambda mark: (mark == given, self.shows[mark].sum()))
            column.tell(
                f"has numbers that can only be read with a decimal {_MARK_NAMES[rarer]}, and were: "
                f"{column.naming(self.shows[rarer])}."
            )
        if self.is_bound.any():
            column.tell(f"has bounds, each read as its number: {column.naming(self.is_bound)}.")
        if self.is_stray.any():
            column.tell(f"has text among its numbers, read as missing: {column.naming(self.is_stray)}.")
        has_unit = self._forms["unit"] != ""
        units = sorted(set(self._forms["unit"][has_unit].tolist()))
        without_percent = "%" in units and (self.is_number & ~has_unit[column.codes]).any()
        if len(units) > 1 or without_percent:
            mixed = listed(units) + (" and none" if without_percent else "")
            column.tell(f"mixes units ({mixed}). They were dropped and nothing was converted.")
        has_thousands = self.is_ambiguous & matches(column.texts, f"[^{decimal}]*")[column.codes]
        column.record(dressed=self.dressed or bool(has_thousands.any()))
        if (integers := self._integers()) is not None:
            return integers
        values = text_numbers(column.texts, decimal)[column.codes]
        if decimal == "," and column.stored.any():
            values = np.where(column.stored, text_numbers(column.texts, ".")[column.codes], values)
        return whole_if_possible(values)

    def decimal(self, given: str | None, file_marks: set[str], point_is_usual: bool) -> str:
        """The mark for cells like 1,234, which have two readings. Other columns prove the `file_marks`."""
        column = self.column
        if len(self.marks) == 1:
            (shown,) = self.marks
            # One slip of the finger does not outweigh the option, nor settle many cells without a word.
            if 4 * self.shows[shown].sum() >= self.is_ambiguous.sum():
                return shown
        if given or not self.is_ambiguous.any():
            return given or sole_mark(file_marks)
        marks = self.marks or file_marks
        has_commas = (self.is_ambiguous & matches(column.texts, ".*[,，].*")[column.codes]).any()
        if not has_commas and "," not in marks and (marks or point_is_usual):
            return "."
        doubt = f"could hold decimals or thousands ({column.naming(self.is_ambiguous)})."
        if len(marks) > 1 or (has_commas and not marks):
            raise TableError(f"Column {quoted(column.name)} {doubt} Set {DECIMAL_HINT}.")
        column.tell(
            f"{doubt} It was read with a decimal {_MARK_NAMES[sole_mark(marks)]}"
            f"{', like other numbers in the file' if marks else ''}; to choose, set {DECIMAL_HINT}."
        )
        return sole_mark(marks)


def sole_mark(marks: set[str]) -> str:
    return "," if marks == {","} else "."


def whole_if_possible(values: np.ndarray) -> np.ndarray:
    is_whole = (values == np.floor(values)).all() and (np.abs(values) < 2**53).all()
    return values.astype(np.int64) if is_whole else values


def _of_series(cells: pd.Series) -> NumberColumn:
    stored: np.ndarray | np.bool_ = np.False_
    if pd.api.types.infer_dtype(cells) != "string":
        values = cells.to_numpy(dtype=object, na_value=None)
        stored = np.array([not isinstance(cell, str) for cell in values], dtype=bool)
        cells = pd.Series(
            [cell if cell is None or isinstance(cell, str) else cell_text(cell) for cell in values],
            dtype=object,
        )
    try:
        texts = pa.array(cells, TEXT, from_pandas=True)
    except UnicodeError:  # half a surrogate pair, which Arrow cannot hold
        texts = pa.array(cells.str.encode("utf-8", "replace"), TEXT, from_pandas=True)
    return NumberColumn(Column("", trimmed(texts), np.arange(len(cells)), [], stored))


def judge_text(cells: pd.Series) -> ColumnReading:
    """The kind and decimal mark that a frame's column of text or mixed cells would get in a CSV file."""
    found = _of_series(cells)
    is_empty = found.column.cells.null_count == len(cells)
    if is_empty or (not found.holds_ticked_boxes(others_use_point=True) and found.holds_numbers()):
        decimal = sole_mark(found.marks)
        found.read(decimal, None)
        return ColumnReading(kind="number", decimal=decimal, dressed=found.column.reading.dressed)
    return ColumnReading(kind="category", decimal=sole_mark(found.marks))


def parse_numbers(values: pd.Series) -> np.ndarray:
    """`values` as float64, with NaN for what is no number.

    Cells are read as `read_table` reads them. The decimal mark is a point unless the column shows a comma.
    """
    if pd.api.types.is_numeric_dtype(values.dtype):
        return values.to_numpy(dtype=np.float64, na_value=np.nan)
    return column_numbers(values, sole_mark(_of_series(values).marks))
