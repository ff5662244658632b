"""Whether a column of text holds numbers, with which decimal mark, and what its owner should be told."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa

from ufa_widgets.errors import TableError
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.columns.gaps import GAPS_AMONG_NUMBERS, LIKELY_GAPS
from ufa_widgets.tables.columns.numbers import column_numbers, number_forms, text_numbers

from .columns import Column, Distinct
from .grid import TEXT, matches, trimmed
from .options import DECIMAL_HINT
from .plain_numbers import BOXES, whole_if_possible
from .record import ColumnReading
from .wording import counted, listed, quoted

_MOST_GRADES = 10
_MOST_BOXES = 20
_MARK_NAMES = {".": "point", ",": "comma"}


class NumberColumn(Distinct):
    """Each array has an entry for each distinct text."""

    def __init__(self, column: Column) -> None:
        super().__init__(column)
        self._forms = forms = number_forms(self.texts)
        point, comma = forms["."], forms[","] & ~self.stored
        self.is_number, self.is_marked, self.is_bound = point | comma, forms["marked"], forms["bound"]
        self.is_ambiguous = point & comma & self.is_marked
        self.is_stray = ~self.is_number & ~self.spelled_as({"", *GAPS_AMONG_NUMBERS})
        self.is_word = self.is_stray & ~self.spelled_as(LIKELY_GAPS)
        self.shows = {".": point & ~comma & ~self.stored, ",": comma & ~point}
        self.marks = {mark for mark, texts in self.shows.items() if texts.any()}

    def holds_numbers(self) -> bool:
        exact, words = self.is_number & ~self.is_bound, self.is_word
        if not exact.any():
            return False
        whole = not (self.is_marked & exact).any()
        # As numbers, these would lose a leading zero or their last digits.
        lossy = r"0\d+" if self._integers() is not None else r"0\d+|-?\d{17,}|9\d{15}"
        if whole and (codes := matches(self.texts, lossy)).any():
            self.column.tell(f"was kept as text, since it holds codes: {self.naming(codes)}.")
            return False
        numbers = self.count(self.is_number)
        if whole and exact.sum() <= min(_MOST_GRADES, self.count(exact) / 2):
            # Among a few repeated grades, a frequent "5+" or ">2" is one more grade.
            words = words | self.is_bound
            accepted = self.count(words) <= max(1, numbers // 20)
        else:
            accepted = numbers > self.count(words) and (4 * self.count(words) <= numbers or words.sum() <= 3)
        if not accepted and 3 * numbers >= self.count(words):
            self.column.tell(
                f"was read as text, since it has {counted(self.count(words), 'other value')} among its "
                f'numbers: {self.naming(words)}. Declare gaps with missing=["WORD"] (--missing WORD).'
            )
        return bool(accepted)

    def holds_ticked_boxes(self, file_mark: str | None) -> bool:
        """Whether cells such as 1 and 1,2 list the answers to a question that allows several."""
        filled = self.texts.filter(self.is_number | self.is_word)
        if not matches(filled, BOXES).all():
            return False
        answers = [[int(box) for box in re.findall(r"\d+", text)] for text in filled.to_pylist()]
        later = {box for boxes in answers for box in boxes[1:]}
        if not later or any(len(set(boxes)) < len(boxes) or max(boxes) > _MOST_BOXES for boxes in answers):
            return False
        in_order = all(boxes == sorted(boxes) for boxes in answers)
        alone = {boxes[0] for boxes in answers if len(boxes) == 1}
        # 1,2,3 is no number at all, whereas 1 and 1,5 and 2,5 are more likely halves.
        is_likely = alone and later != {5} and (in_order or later <= alone)
        lists = self.is_marked | self.is_word
        if self.is_word.any() or (is_likely and file_mark == "."):
            remedy = "" if self.is_word.any() else ' If these are decimals, set decimal="," (--decimal ,).'
            self.column.tell(
                f"was read as categories, since it seems to list ticked boxes: {self.naming(lists)}.{remedy}"
            )
            return True
        if is_likely and file_mark is None:
            self.column.tell(
                f"was read with a decimal comma: {self.naming(lists)}. "
                'If these are lists of ticked boxes, set decimal="." (--decimal .).'
            )
        return False

    def _integers(self) -> np.ndarray | None:
        """Whole numbers, exact even where they are too long for a float."""
        if self.is_number.all() and not self.is_marked.any():
            with suppress(pa.ArrowInvalid):
                return self.texts.cast(pa.int64()).to_numpy()
        return None

    def has_doubtful_commas(self) -> bool:
        return bool(matches(self.texts.filter(self.is_ambiguous), ".*[,，].*").any())

    def decimal(self, given: str | None, file_marks: set[str], point_is_usual: bool) -> str:
        """The mark for cells like 1,234, which have two readings. Other columns prove the `file_marks`."""
        shown = sole_mark(self.marks)
        # One slip of the finger does not outweigh the option, nor settle many cells without a word.
        if len(self.marks) == 1 and 4 * self.count(self.shows[shown]) >= self.count(self.is_ambiguous):
            return shown
        if given or not self.is_ambiguous.any():
            return given or sole_mark(file_marks)
        marks, has_commas = self.marks or file_marks, self.has_doubtful_commas()
        if not has_commas and "," not in marks and (marks or point_is_usual):
            return "."
        doubt = f"could hold decimals or thousands ({self.naming(self.is_ambiguous)})."
        if len(marks) > 1 or (has_commas and not marks):
            raise TableError(f"Column {quoted(self.column.name)} {doubt} Set {DECIMAL_HINT}.")
        self.column.tell(
            f"{doubt} It was read with a decimal {_MARK_NAMES[sole_mark(marks)]}"
            f"{', like other numbers in the file' if marks else ''}; to choose, set {DECIMAL_HINT}."
        )
        return sole_mark(marks)

    def read(self, decimal: str, given: str | None) -> np.ndarray:
        column = self.column
        if len(self.marks) > 1 or (given and self.marks - {given}):
            rarer = min(sorted(self.marks), key=lambda mark: (mark == given, self.count(self.shows[mark])))
            column.tell(
                f"has numbers that can only be read with a decimal {_MARK_NAMES[rarer]}, and were: "
                f"{self.naming(self.shows[rarer])}."
            )
        if self.is_bound.any():
            column.tell(f"has bounds, each read as its number: {self.naming(self.is_bound)}.")
        if self.is_stray.any():
            column.tell(f"has text among its numbers, read as missing: {self.naming(self.is_stray)}.")
        units = set(np.unique(self._forms["unit"][self.is_number]).tolist())
        if len(units - {""}) > 1 or units >= {"%", ""}:
            mixed = listed(sorted(units - {""})) + (" and none" if units >= {"%", ""} else "")
            column.tell(f"mixes units ({mixed}). They were dropped and nothing was converted.")
        has_thousands = matches(self.texts.filter(self.is_ambiguous), f"[^{decimal}]*").any()
        column.record(dressed=bool(has_thousands or self._forms["dressed"].any()))
        if (values := self._integers()) is None:
            values = text_numbers(self.texts, decimal)
            values[self.stored] = text_numbers(self.texts.filter(self.stored), ".")
            values = whole_if_possible(values)
        return values[self.codes]


def sole_mark(marks: set[str]) -> str:
    return "," if marks == {","} else "."


def _of_series(cells: pd.Series) -> NumberColumn:
    stored: np.ndarray | np.bool_ = np.False_
    if pd.api.types.infer_dtype(cells) != "string":
        values = cells.to_numpy(dtype=object, na_value=None)
        stored = np.array([not isinstance(cell, str) for cell in values], dtype=bool)
        cells = pd.Series([c if isinstance(c, str | None) else cell_text(c) for c in values], dtype=object)
    try:
        texts = pa.array(cells, TEXT, from_pandas=True)
    except UnicodeError:  # half a surrogate pair, which Arrow cannot hold
        texts = pa.array(cells.str.encode("utf-8", "replace"), TEXT, from_pandas=True)
    return NumberColumn(Column("", trimmed(texts), np.arange(len(cells)), [], stored))


def judge_text(cells: pd.Series) -> ColumnReading:
    """The kind and decimal mark that a frame's column of text or mixed cells would get in a CSV file."""
    found = _of_series(cells)
    decimal, is_empty = sole_mark(found.marks), found.column.cells.null_count == len(cells)
    if is_empty or (not found.holds_ticked_boxes(".") and found.holds_numbers()):
        found.read(decimal, None)
        return ColumnReading(kind="number", decimal=decimal, dressed=found.column.reading.dressed)
    return ColumnReading(kind="category", decimal=decimal)


def parse_numbers(values: pd.Series) -> np.ndarray:
    """`values` as float64, with NaN for what is no number.

    Cells are read as `read_table` reads them. The decimal mark is a point unless the column shows a comma.
    """
    if pd.api.types.is_numeric_dtype(values.dtype):
        return values.to_numpy(dtype=np.float64, na_value=np.nan)
    return column_numbers(values, sole_mark(_of_series(values).marks))
