"""The one reader behind Python, the command line and the upload."""

import warnings
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.errors import TableError, TableWarning
from ufa_widgets.templating import counted

from .columns import Column, name_columns
from .delimited import decode, read_delimited
from .frame import cell_frame, typed_frame
from .grid import Grid
from .layout import split_header
from .options import MissingCodes, Options
from .record import Cells, Reading
from .source import FORMATS, Source, damage_reported, load
from .wording import rows_named

_MOST_NOTICES = 50


def read_table(
    source: Source,
    *,
    decimal: str | None = None,
    missing: MissingCodes = (),
    sheet: str | int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    header_row: int | None = None,
    dayfirst: bool | None = None,
    types: Mapping[str, str] | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, OpenDocument, Parquet, SPSS, Stata or SAS file, as people save them.

    What was guessed, changed or left out is reported as a `TableWarning`. A file that cannot be read safely
    raises `TableError`, which names the option that settles it.

    Parameters
    ----------
    source : a path, or a binary file, which is read from its start
    decimal : "." or ",", for numbers like 1,234 that have two readings
    missing : further words or numbers that mean "no value", in any column
    sheet : the name of a sheet or .xpt dataset, or its place from 1; by default the first with a table
    separator : one character, or "tab"
    encoding : the name of a text encoding, such as "cp1250"
    header_row : the row of column names, counted from 1; 0 if there is none
    dayfirst : whether 01/02/2024 is the first of February
    types : "number" or "category" by column name, in place of the guess
    """
    frame, notices = read_with_notices(**locals())
    for notice in notices:
        warnings.warn(notice, TableWarning, stacklevel=2)
    return frame


def read_with_notices(source: Source, **given: Any) -> tuple[pd.DataFrame, list[str]]:
    """`read_table`, with its notices returned instead of issued as warnings."""
    options = Options(**{name: value for name, value in given.items() if value is not None})
    file = _File(source, options, options.types)
    frame = typed_frame(file.columns, options, file.point_is_usual)
    return replace(Reading.of(frame), separator=file.separator).attach(frame), file.capped_notices()


def read_cells(
    source: Source,
    *,
    names: Sequence[str],
    dates: Sequence[str] = (),
    labelled: Sequence[str] = (),
    **options: Any,
) -> Cells:
    """Read a file for a model to score: one row for each data row, and no cell judged by its neighbours.

    Headers that loosely match `names` take their spelling. The columns in `dates` are read as dates, and
    those in `labelled` by their value labels, if the file has any; all others keep their codes.
    `options` are those of `read_table`; `types` has no effect.
    """
    chosen = replace(Options(**options), types=dict.fromkeys(labelled, "category"))
    file = _File(source, chosen, {*names, *dates}, scoring=True)
    frame, row_numbers = cell_frame(file.columns, chosen, dates), file.columns[0].row_numbers
    if len(empty := file.empty_rows):
        count = counted(len(empty), "row")
        file.notices.insert(0, f"The file has {count} with no values, kept as gaps: {rows_named(empty)}.")
        frame.index, row_numbers = row_numbers, np.union1d(row_numbers, empty)
        frame = frame.reindex(row_numbers).reset_index(drop=True)
    return Cells(frame, row_numbers, file.capped_notices())


def sheet_names(source: Source) -> list[str]:
    """The sheets of a workbook, or the datasets of an .xpt file, in order; none for any other file."""
    data, kind = load(source)
    if kind == "SAS transport file":
        from .statistical import transport_datasets

        return list(transport_datasets(data))
    if kind != "workbook":
        return []
    from .workbook import Workbook

    with damage_reported(kind):
        return Workbook(data).names


class _File:
    """A file's named columns. A format's library is imported on demand, to keep start-up short."""

    def __init__(
        self, source: Source, options: Options, known: Collection[str], scoring: bool = False
    ) -> None:
        self._options, self._known, self._scoring = options, known, scoring
        self.notices: list[str] = []
        self.empty_rows = np.empty(0, dtype=int)  # the numbers of those that count as data
        self.point_is_usual = True  # whether 1.234 is plainly a decimal here
        self.separator = ""
        self.columns = self._read(source)
        if not self.columns or not (len(self.columns[0].cells) or (scoring and len(self.empty_rows))):
            raise TableError("The file has a header but no rows of data.")

    def _read(self, source: Source) -> list[Column]:
        options, notices = self._options, self.notices
        data, kind = load(source)
        if kind == "text":
            text = decode(data, options.encoding, notices)
            del data  # a large file's bytes would stay beside its text and its cells
            grid, self.separator = read_delimited(text, options.separator, notices)
            self.point_is_usual = self.separator != ";"
            return name_columns(self._below_header(grid, is_sheet=False), self._known, notices)
        if kind not in FORMATS:
            raise TableError(f"The file is {kind}. Save the table as CSV, Excel or Parquet.")
        if kind == "workbook":
            from .workbook import Workbook, describe_cells

            with damage_reported(kind):
                grid, kinds = Workbook(data).read(options.sheet, notices)
            columns, self.point_is_usual = self._below_header(grid, is_sheet=True), False
            named = name_columns(columns, self._known, notices)
            for column, its_kinds in zip(columns, kinds.T, strict=True):
                describe_cells(column, its_kinds[column.row_numbers - 1])
            return named
        with damage_reported(kind):
            if kind == "Parquet file":
                from .parquet import read_parquet

                return name_columns(read_parquet(data, notices), self._known, notices)
            from .statistical import read_statistical

            return read_statistical(data, kind, options, self._known, self._scoring, notices)

    def _below_header(self, grid: Grid, is_sheet: bool) -> list[Column]:
        filled, numbers = grid.is_filled(), grid.row_numbers
        scored = self._known if self._scoring else None
        header, names, body = split_header(
            grid.with_rows(filled), self._options.header_row, self.notices, scored
        )
        # A row of separators is a row of gaps. So is a blank one amid a sheet's rows, or in a single column.
        is_data = (grid.lengths > 1) & (numbers > header) & (not is_sheet)
        if body.height and (is_sheet or grid.width == 1):
            first = header if grid.width == 1 and header else body.row_numbers[0]
            is_data |= (numbers > first) & (numbers < body.row_numbers[-1])
        self.empty_rows = numbers[is_data & ~filled]
        return [
            Column(name, body.column(at), body.row_numbers, self.notices) for at, name in enumerate(names)
        ]

    def capped_notices(self) -> list[str]:
        more = len(self.notices) - _MOST_NOTICES
        rest = [f"There are {more:,} more notices about columns."] if more > 0 else []
        return self.notices[:_MOST_NOTICES] + rest
