"""Predictions as CSV that a spreadsheet opens as text."""

from __future__ import annotations

import csv
import io
import re
from typing import Any

import numpy as np

from ...tables.columns import CATEGORY, NUMBER
from ...tables.values import spelling
from ..rule_model import RuleModel

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[-+]?[0-9.]+([eE][-+]?[0-9]+)?")


def column_types(model: RuleModel) -> dict[str, str]:
    """For `read_table`, so that new data is read as the training data was."""
    return {column.name: NUMBER if column.numeric else CATEGORY for column in model.inputs}


def predictions_csv(model: RuleModel, data: Any) -> str:
    """One line for each row, in order: its prediction, and the first rule that fired."""
    fired = model.first_fired(data)
    lines = {}
    for rule in ("", *map(str, model.rules)):
        label = model.described if rule else model.otherwise
        line = io.StringIO()
        shown = str(label) if isinstance(label, bool) else spelling(label)
        csv.writer(line, lineterminator="\n").writerow([as_text(shown), as_text(rule)])
        lines[rule] = line.getvalue()
    return "prediction,rule\n" + "".join(map(lines.__getitem__, np.asarray(fired)))


def as_text(cell: str) -> str:
    """A leading apostrophe stops a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell
