"""A model as an Excel workbook of live formulas, without macros."""

from __future__ import annotations

import io
import math
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.formatting.rule import FormulaRule
from openpyxl.styles import Alignment, Font, PatternFill
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.formula import ArrayFormula

from ufa_widgets.errors import OptionError
from ufa_widgets.models import expression as tree

from . import stored
from .in_words import Grid
from .workbook_formulas import LISTS, Formulas, Step

Cells = Mapping[str, Sequence[Any]]

MOST_ROWS = 100_000
_LINE, _GRID_COLUMN = 120, 38
_EMPTY_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 25, 16_384, 32_767
_INPUT, _OUTPUT, _WORKING, _UNREAD = (
    PatternFill("solid", start_color=colour, end_color=colour)
    for colour in ("FFF6D5", "DDEBF7", "EDEDED", "F8CBAD")
)
_USE = (
    "On the first sheet, type or paste values under the yellow headings. The blue columns answer.",
    "For more rows, copy a whole row downwards. To remove values, clear them: do not cut and paste.",
    "A cell turns orange if it is not empty and counts as missing. Retype forms such as (20) or 1 234.",
    "The folded grey columns read each cell and test each rule. A comparison there takes 0.999 times the "
    "cut from both sides, since a spreadsheet would otherwise overlook the last digits.",
)
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class _Shared(ArrayFormula):
    """One formula for a column's rows. Only the first of them holds its text."""

    def __init__(self, place: int, ref: str = "", text: str | None = None) -> None:
        super().__init__(ref, text)
        self._place = place

    def __iter__(self) -> Iterator[tuple[str, str]]:
        yield from (("t", "shared"), ("si", str(self._place)), *[("ref", self.ref)] * bool(self.ref))


def workbook(
    program: tree.Program, words: Iterable[str | Grid], rows: Cells, count: int, cases: Cells, answers: Cells
) -> bytes:
    """`rows` has `count` cells for each input, and for any other column to be kept.

    The `cases` are checked against their `answers`.
    """
    book, formulas = Workbook(write_only=True), Formulas(program)
    checked = {name: answers[name] for name in program.outputs}
    checking = Formulas(program, spare=len(checked) + 1)
    if len({*program.columns, *rows}) + 2 * len(checked) + len(checking.working) >= _MOST_COLUMNS:
        raise OptionError("This needs more columns than Excel has. Give fewer, or export another format.")
    _fill(book.create_sheet("Model"), formulas, rows, count)
    about, sheet = book.create_sheet("In words"), book.create_sheet("Check cases")
    places = enumerate(checking.cell_of_output.values(), len(checking.inputs) + 1)
    agrees = ",".join(f"EXACT({get_column_letter(place)}2,{cell})" for place, cell in places)
    expected = {f"expected {name}": cells for name, cells in checked.items()}
    verdict = Step("agrees", f'IF(IFERROR(AND({agrees}),FALSE),"yes","NO")')
    _fill(sheet, checking, cases, total := len(answers["prediction"]), expected, verdict)
    letter = get_column_letter(len(checking.inputs) + len(checked) + 1)
    _tell(about, [*words, "", *stored.about_units(program), *_USE])
    agreeing = f"COUNTIF('Check cases'!{letter}2:{letter}{total + 1},\"yes\")"
    about.append([f'={agreeing}&" of {total} made-up check cases get the right answer in this spreadsheet."'])
    lists = book.create_sheet(LISTS)
    for place in range(max(map(len, formulas.lists), default=0)):
        lists.append(
            [_put(_styled(lists), one[place]) if place < len(one) else None for one in formulas.lists]
        )
    book.save(file := io.BytesIO())
    return file.getvalue()


def _tell(sheet: Any, parts: Iterable[str | Grid]) -> None:
    """An empty row sets each grid apart."""
    for letter in "ABC":
        sheet.column_dimensions[letter].width = _GRID_COLUMN
    was_grid = False
    for place, part in enumerate(parts):
        is_grid = not isinstance(part, str)
        if is_grid or was_grid:
            sheet.append([])
        if isinstance(part, str):
            _sentence(sheet, part, bold=not place)
        else:
            _grid(sheet, part)
        was_grid = is_grid


def _sentence(sheet: Any, text: str, bold: bool) -> None:
    """It runs on over the empty cells beside it."""
    for piece in textwrap.wrap(text, _LINE, subsequent_indent="    ", break_long_words=False) or [""]:
        cell = _put(_styled(sheet), piece)
        cell.font = Font(name="Calibri", size=11, bold=bold)
        sheet.append([cell])


def _grid(sheet: Any, grid: Grid) -> None:
    for line, row in enumerate(grid):
        sheet.append([_put(_styled(sheet, None if line else _WORKING, wraps=True), one) for one in row])


def _fill(
    sheet: Any,
    formulas: Formulas,
    rows: Cells,
    count: int,
    expected: Cells | None = None,
    verdict: Step | None = None,
) -> None:
    expected, inputs = expected or {}, formulas.inputs
    answers = [*filter(None, [verdict]), *formulas.outputs]
    shown = {name: f"{name} (input)" if name in formulas.cell_of_output else name for name in rows}
    kept = [name for name in rows if name not in inputs]
    titles = [(shown[name], _INPUT) for name in inputs]
    titles += [(title, _WORKING) for title in expected] + [(step.title, _OUTPUT) for step in answers]
    for place, (title, _) in enumerate(titles, 1):
        width = 48 if title.endswith(("rule", "exemption", "action")) else _width(title)
        sheet.column_dimensions[get_column_letter(place)].width = width
    if formulas.working:
        ends = (get_column_letter(len(titles) + place) for place in (1, len(formulas.working)))
        sheet.column_dimensions.group(*ends, hidden=True)
    for place, name in enumerate(kept, len(titles) + len(formulas.working) + 1):
        sheet.column_dimensions[get_column_letter(place)].width = _width(name)
    sheet.freeze_panes = "A2"
    spare = 0 if verdict else _EMPTY_ROWS * (not count)
    for place, name in enumerate(inputs, 1):
        letter = get_column_letter(place)
        is_unread = f"AND(LEN({letter}2)>0,LEN({formulas.cell_of_value[name]})=0)"
        sheet.conditional_formatting.add(
            f"{letter}2:{letter}{count + spare + 1}", FormulaRule(formula=[is_unread], fill=_UNREAD)
        )
    titles += [
        (title, _WORKING)
        for title in (*(step.title for step in formulas.working), *(shown[name] for name in kept))
    ]
    sheet.append([_put(_styled(sheet, fill), title) for title, fill in titles])

    if spare and inputs:  # a row that nobody has filled in is no patient who is cleared
        is_empty = f"COUNTA(A2:{get_column_letter(len(inputs))}2)=0"
        answers = [Step(title, f'IF({is_empty},"",{formula})') for title, formula in answers]
    steps = list(enumerate([*answers, *formulas.working], len(inputs) + len(expected) + 1))
    first = [
        _Shared(number, "{0}2:{0}{1}".format(get_column_letter(place), count + spare + 1), f"={step.formula}")
        for number, (place, step) in enumerate(steps)
    ]
    later, columns = list(map(_Shared, range(len(steps)))), [*(rows[n] for n in inputs), *expected.values()]
    # A row is written as it is appended, so one styled cell serves a whole column. The folded need none.
    slots, folded = [_styled(sheet) for _ in (*columns, *answers, *kept)], len(columns) + len(answers)
    for slot, step in zip(slots[len(columns) :], answers, strict=False):
        slot.number_format = "0.0%" if step.title == "risk" else "General"
    for row in range(count + spare):
        given, worked_out = (
            [cells[row] if row < count else None for cells in columns],
            later if row else first,
        )
        line = list(map(_put, slots, [*given, *worked_out[: len(answers)], *(rows[n][row] for n in kept)]))
        sheet.append([*line[:folded], *worked_out[len(answers) :], *line[folded:]])


def _width(title: str) -> int:
    return min(max(len(title) + 3, 12), 30)


def _styled(sheet: Any, heading: PatternFill | None = None, wraps: bool = False) -> Any:
    """Numbers too stand on the left, where they cannot touch the text of the next column."""
    cell = WriteOnlyCell(sheet)
    cell.alignment = Alignment(horizontal="left", vertical="top" if wraps else None, wrap_text=wraps)
    if heading is not None:
        cell.fill, cell.font = heading, Font(name="Calibri", size=11, bold=True)
    return cell


def _put(cell: Any, value: Any) -> Any:
    """Text stays text, even if it begins with =, and a number keeps all its digits."""
    if isinstance(value, str):
        if len(value) > _LONGEST_TEXT:
            raise OptionError(f"Excel cannot hold a text as long as {value[:40]!r}…. Shorten it.")
        cell.value = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", value)
        cell.data_type = "s"
    elif isinstance(value, float):
        cell.value = repr(value)
        cell.data_type = "n" if math.isfinite(value) else "s"
    else:
        cell.value = value
    return cell
