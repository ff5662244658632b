"""A model in each format that it is handed over in, by the end of the file's name."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.errors import OptionError, StorageError
from ufa_widgets.files import refuse_to_replace_a_study, write_file
from ufa_widgets.models.copies.cases import Cases, as_typed, check_cases
from ufa_widgets.models.copies.comparing import cases_csv, holds_only_cases
from ufa_widgets.models.model import Model
from ufa_widgets.models.model_file import to_json
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.columns.values import factorize
from ufa_widgets.tables.rows.table import Table

from .in_words import in_words
from .pmml import pmml_document
from .r import r_source

# As a study's record names them.
FORMATS = {
    ".xlsx": "Excel",
    ".pmml": "PMML",
    ".r": "R",
    ".sql": "SQL",
    ".py": "Python",
    ".json": "JSON",
    ".csv": "check cases",
}
DEFAULT_TABLE = "cases"
# A workbook and a PMML document test their engine with a few cases. All of them would outgrow the model.
_CASES_WITHIN = 20


def format_of(path: str | PathLike[str]) -> str:
    if (suffix := Path(path).suffix.lower()) not in FORMATS:
        raise OptionError(
            f"The name {Path(path).name!r} does not say which format to write. "
            "End it with .xlsx, .pmml, .R, .sql, .py or .json, or with .csv for the check cases alone."
        )
    return FORMATS[suffix]


def files_of(path: str | PathLike[str]) -> list[Path]:
    """The export, and the check cases that go with it."""
    path = Path(path)
    return (
        [path] if format_of(path) == "check cases" else [path, path.with_name(f"{path.stem}-check-cases.csv")]
    )


class Export:
    """`rows` fill a workbook. `table` and `dialect` are those of SQL."""

    def __init__(
        self, model: Model, rows: Table | None = None, table: str | None = None, dialect: str | None = None
    ) -> None:
        self._model, self._program = model, model.program()
        self._rows, self._table, self._dialect = rows, table, dialect

    def write(self, path: str | PathLike[str]) -> list[Path]:
        form, paths = format_of(path), files_of(path)
        for option, value, own in (
            ("Rows", self._rows, ".xlsx"),
            ("A table's name", self._table, ".sql"),
            ("A dialect", self._dialect, ".sql"),
        ):
            if value is not None and form != FORMATS[own]:
                raise OptionError(f"{option} can be given only for a file that ends in {own}. Leave it out.")
        for one in paths:
            refuse_to_replace_a_study(one)
            if one.is_dir():
                raise StorageError(f"{one} is a folder, and nothing was written. Export under another name.")
        if (cases := paths[-1]).is_file() and not holds_only_cases(cases):
            raise StorageError(
                f"{cases} holds more than check cases, and nothing was written. Move it, or export under "
                "another name. To score a file’s rows, use predict."
            )
        for one, content in [(one, self.content(format_of(one))) for one in paths]:
            write_file(one, content)
        return paths

    def content(self, form: str) -> bytes:
        """`form` is among the values of `FORMATS`."""
        if form == "Excel":
            return self._workbook()
        model, program, predicts = self._model, self._program, str(self._model.outcome)
        table = DEFAULT_TABLE if self._table is None else self._table
        texts = {
            "PMML": self._pmml,
            "R": lambda: r_source(program, predicts),
            "SQL": lambda: model.to_sql(self._dialect, table) + "\n",
            "Python": model.to_python,
            "JSON": lambda: to_json(model),
            "check cases": lambda: cases_csv(program, self._cases),
        }
        text = texts[form]()
        # Without a byte-order mark, Excel garbles every letter beyond ASCII.
        return text.encode("utf-8-sig" if form == "check cases" and not text.isascii() else "utf-8")

    @cached_property
    def _cases(self) -> Cases:
        return check_cases(self._program, self._model.profiles)

    def _pmml(self) -> str:
        cases = self._cases.some(_CASES_WITHIN)
        inputs = {
            name: [as_typed(self._program.columns[name], cell) for cell in cells]
            for name, cells in cases.inputs.items()
        }
        return pmml_document(self._program, str(self._model.outcome), inputs, cases.answers)

    def _workbook(self) -> bytes:
        from .workbook import MOST_ROWS, workbook  # openpyxl is slow to import

        count = 0 if self._rows is None else len(self._rows)
        if count > MOST_ROWS:
            raise OptionError(
                f"A workbook of formulas takes up to {MOST_ROWS:,} rows, and these are {count:,}. "
                "Give fewer, or score them with predict."
            )
        cases = self._cases.some(_CASES_WITHIN)
        rows = {column.name: self._cells(column.name) for column in self._model.inputs}
        others = (
            {}
            if self._rows is None
            else {str(n): _texts(c) for n, c in self._rows.frame.items() if n not in rows}
        )
        return workbook(
            self._program, in_words(self._model), rows | others, count, cases.inputs, cases.answers
        )

    def _cells(self, name: str) -> list[Any]:
        """A number as the model reads it, and any other cell as its text."""
        if self._rows is None:
            return []
        column, texts = self._model.columns[name], _texts(self._rows.frame[name])
        if not column.numeric:
            return texts
        numbers = Table(self._rows.frame, {name: replace(column, missing=())}).numbers(name).tolist()
        return [text if np.isnan(n) else n for n, text in zip(numbers, texts, strict=True)]


def _texts(cells: pd.Series) -> list[Any]:
    codes, distinct = factorize(cells)
    return np.array([*(cell_text(cell) or None for cell in distinct), None], dtype=object)[codes].tolist()
