"""Whether a column of text holds numbers, with which decimal mark, and what its owner should be told."""

import re
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ufa_widgets.errors import TableError
from ufa_widgets.messages import Setting
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.columns.gaps import GAPS_AMONG_NUMBERS, GAPS_ANYWHERE, LIKELY_GAPS
from ufa_widgets.tables.columns.numbers import number_forms, text_numbers
from ufa_widgets.templating import counted

from .columns import Column, Distinct
from .grid import TEXT, matches, trimmed, whole_if_possible
from .options import DECIMAL, advised
from .record import ColumnReading
from .wording import listed, quoted

_BOXES = r"0|[1-9]\d?(?:[,;|] ?[1-9]\d?)*"  # the answers to a question that allows several
_FIRST_CELLS = 200
_MOST_GRADES = 10
_MOST_BOXES = 20
_MARK_NAMES = {".": "point", ",": "comma"}


def plain_numbers(cells: pa.ChunkedArray) -> np.ndarray | None:
    """The commonest column, which needs no judging: Arrow reads every cell as a number, with no loss."""
    try:
        cells[:_FIRST_CELLS].cast(pa.float64())  # Arrow is slow to refuse a long column of words
        values = np.require(np.asarray(cells.cast(pa.float64())), requirements="W")
    except pa.ArrowInvalid:
        return None
    if not np.fmax.reduce(np.abs(values), initial=np.nan) < 9e15:
        return None
    values = whole_if_possible(values)
    may_be_codes = not (values > np.floor(values)).any()  # as 007 is
    return None if may_be_codes and matches(cells, r"0\d+").any() else values


def comma_numbers(column: Column, given: str | None) -> np.ndarray | None:
    """`plain_numbers` with decimal commas, where most cells can be neither thousands nor ticked boxes."""
    cells, first = column.cells, column.cells[:_FIRST_CELLS].drop_null()
    if (
        given == "."
        or column.stored.any()
        or not (matches(first, r"-?\d+,\d+") & ~matches(first, _BOXES)).any()
    ):
        return None
    doubtful = cells.filter(matches(cells, r"-?[1-9]\d{0,2},\d{3}"))
    if 2 * len(doubtful) > pc.sum(pc.match_substring(cells, ",")).as_py() or holds_points(cells):
        return None
    values = plain_numbers(pc.replace_substring(cells, ",", "."))
    if values is not None and len(doubtful) and not given:
        column.record(judged=((str(doubtful[0]), str(doubtful[0]).replace(",", ".")),))
    return values


def holds_points(cells: pa.ChunkedArray) -> bool:
    return bool(pc.any(pc.match_substring(cells, ".")).as_py())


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
        if self.spelled_as({"true", "false"}).any() and matches(self.texts.filter(exact), "[01]").all():
            return False  # as numbers, it would lose the words for the same two values
        numbers = self.count(self.is_number)
        if whole and exact.sum() <= min(_MOST_GRADES, self.count(exact) / 2):
            # Among a few repeated grades, a frequent "5+" or ">2" is one more grade.
            words = words | self.is_bound
            accepted = self.count(words) <= max(1, numbers // 20)
        else:
            accepted = numbers > self.count(words) and (4 * self.count(words) <= numbers or words.sum() <= 3)
        if not accepted and 3 * numbers >= self.count(words):
            others = counted(self.count(words), "other value")
            finding = f"was read as text, since it has {others} among its numbers: {self.naming(words)}."
            self.column.tell(advised(finding, "If they mark gaps, list them in {}.", Setting("missing")))
        return bool(accepted)

    def holds_ticked_boxes(self, file_mark: str | None) -> bool:
        """Whether cells such as 1 and 1,2 list the answers to a question that allows several."""
        filled = self.texts.filter(self.is_number | self.is_word)
        if not matches(filled, _BOXES).all():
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
            finding = f"was read as categories, since it seems to list ticked boxes: {self.naming(lists)}."
            as_decimals = advised(finding, "If these are decimals, set {}.", Setting("decimal", ","))
            self.column.tell(finding if self.is_word.any() else as_decimals)
            return True
        if is_likely and file_mark is None:
            finding = f"was read with a decimal comma: {self.naming(lists)}."
            self.column.tell(advised(finding, "If these list ticked boxes, set {}.", Setting("decimal", ".")))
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
            raise TableError(advised(f"Column {quoted(self.column.name)} {doubt}", "Set {}.", DECIMAL))
        why = ", like other numbers in the file" if marks else ""
        finding = f"{doubt} It was read with a decimal {_MARK_NAMES[sole_mark(marks)]}{why}."
        self.column.tell(advised(finding, "To choose, set {}.", DECIMAL))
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
        is_open = self.is_ambiguous & (decimal != given)
        is_unusual = self.is_bound | self._forms["dressed"] | (self.shows[","] & matches(self.texts, _BOXES))
        self.record_judged(is_open, values)
        self.record_judged(~self.is_number & ~self.spelled_as({"", *GAPS_ANYWHERE}), values)
        self.record_judged(is_unusual & ~self.is_ambiguous, values)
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
