"""The work of `export` and `check`."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ufa_widgets.models.copies.comparing import Comparison, compare
from ufa_widgets.models.exports.formats import Export, files_of
from ufa_widgets.models.exports.spreadsheet import read_for
from ufa_widgets.models.misfits import misfits
from ufa_widgets.models.model_file import read_model

from .batch import check_destination
from .console import warn


def export_file(
    model_file: Path,
    out: Path,
    reading: Mapping[str, Any],
    renamed: Mapping[str, str],
    *,
    rows: Path | None,
    table: str | None,
    dialect: str | None,
) -> list[Path]:
    for path in files_of(out):
        check_destination(path, [model_file, *filter(None, [rows])], "OUT")
    model, given = read_model(model_file), None
    if rows is not None:
        given, cells = read_for(model, rows, reading, (), renamed)
        for notice in (*cells.notices, *misfits(given, model.profiles)):
            warn(notice)
    return Export(model, given, table, dialect).write(out)


def check_file(model_file: Path, answers: Path, reading: Mapping[str, Any]) -> Comparison:
    return compare(read_model(model_file), answers, reading)
