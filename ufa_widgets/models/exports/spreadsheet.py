"""A file's predictions as CSV that a spreadsheet opens as text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from ufa_widgets.errors import require_columns
from ufa_widgets.models.misfits import misfits
from ufa_widgets.models.model import Model
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.columns.column import DATE, Column
from ufa_widgets.tables.columns.gaps import GAPS_ANYWHERE
from ufa_widgets.tables.columns.new_rows import for_recipes
from ufa_widgets.tables.columns.values import factorize
from ufa_widgets.tables.reading import Cells, Reading, Source, read_cells
from ufa_widgets.tables.rows.table import Table

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NEEDS_QUOTES = re.compile(r'[",;\t\r\n]')
_NUMBER = re.compile(r"[-+]?[0-9.,]+([eE][-+]?[0-9]+)?")


def read_for(
    model: Model,
    source: Source,
    reading: Mapping[str, Any],
    others: Sequence[str],
    renamed: Mapping[str, str],
) -> tuple[Table, Cells]:
    """A file as the model reads it. `others` are more columns that are expected in its header.

    `renamed` maps the model's names to the file's.
    """

    def in_file(names: Iterable[str]) -> list[str]:
        return [renamed.get(name, name) for name in names]

    names = in_file([*(column.name for column in model.inputs), *others])
    dates = in_file(column.name for column in model.inputs if column.stored == DATE)
    labelled = [model.outcome.name] * (model.outcome.cut is None and isinstance(model.outcome.positive, str))
    cells = read_cells(source, names=names, dates=dates, labelled=in_file(labelled), **reading)
    require_columns(renamed.values(), cells.frame.columns, "file")
    recipes = {renamed.get(column.name, column.name): column for column in model.inputs}
    cells = replace(cells, frame=for_recipes(cells.frame, recipes))
    frame = cells.frame.copy(deep=False)
    frame.attrs = {}
    for own, theirs in renamed.items():
        frame[own] = cells.frame[theirs]
    columns = {name: _for_a_file(column, reading.get("decimal")) for name, column in model.columns.items()}
    return replace(model, columns=columns).read(frame), cells


def predictions_csv(
    model: Model,
    source: Source,
    reading: Mapping[str, Any],
    keep: Sequence[str] | Literal["all"] = (),
    renamed: Mapping[str, str] | None = None,
    like: Reading | None = None,
) -> tuple[str, list[str]]:
    """One line for each data row, and what its reader should know.

    With `keep`, each line begins with its row's number in the file and those columns of the input.
    It has the separator and the decimal mark of the file that it is to be `like`.
    """
    table, cells = read_for(model, source, reading, () if keep == "all" else keep, renamed or {})
    kept = list(cells.frame.columns if keep == "all" else keep)
    require_columns(kept, cells.frame.columns, "file")
    labels = np.array([model.outcome.negative, model.outcome.positive], dtype=object)
    added = {"row": cells.row_numbers} if keep else {}
    answers = {"prediction": labels[model.flagged(table).astype(int)], "rule": model.reasons(table)}
    answers |= model.tiers_in_words(table)
    if not any(model.decision.actions):
        answers.pop("action", None)
    if (totals := model.ranking(table)) is not None:
        answers |= {"total": totals, "risk": model.risk(table).round(4)}
    header = [*added, *(f"{name} (input)" if name in added | answers else name for name in kept), *answers]
    columns = [*added.values(), *(cells.frame[name] for name in kept), *answers.values()]
    return csv_text(header, columns, like), [*cells.notices, *misfits(table, model.profiles)]


def csv_text(header: Sequence[str], columns: Sequence[Any], like: Reading | None = None) -> str:
    like = like or Reading()
    separator = like.separator if like.separator in (";", "\t") else ";" if like.decimal == "," else ","
    fields = (_fields(column, like.decimal) for column in columns)
    lines = [separator.join(map(_field, header)), *map(separator.join, zip(*fields, strict=True))]
    return "\n".join(lines) + "\n"


def as_text(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def from_text(cell: Any) -> Any:
    """Undoes `as_text`."""
    return cell[1:] if isinstance(cell, str) and as_text(cell[1:]) == cell != "" else cell


def _for_a_file(column: Column, decimal: Any) -> Column:
    if not column.numeric and column.categories is None:  # format 1 left the usual gaps to the file's reader
        column = replace(column, missing=(*column.missing, *GAPS_ANYWHERE))
    return replace(column, decimal=decimal or column.decimal)


def _fields(values: Any, decimal: str) -> list[str]:
    codes, distinct = factorize(pd.Series(values))
    return np.array([*(_field(value, decimal) for value in distinct), ""], dtype=object)[codes].tolist()


def _field(value: Any, decimal: str = ".") -> str:
    if isinstance(value, float | np.floating):
        return cell_text(value).replace(".", decimal)
    text = as_text(str(value) if isinstance(value, bool | str) else cell_text(value))
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text
