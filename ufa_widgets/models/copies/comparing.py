"""The file of check cases, and a copy's answers to them beside the model's."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.errors import TableError
from ufa_widgets.models import expression as tree
from ufa_widgets.models.exports.spreadsheet import as_text, csv_text, from_text
from ufa_widgets.models.exports.walking import unused
from ufa_widgets.models.model import Model
from ufa_widgets.tables.columns.cells import cell_number, cell_text
from ufa_widgets.tables.columns.column import YES_NO_NUMBERS
from ufa_widgets.tables.columns.values import category_key
from ufa_widgets.tables.reading import Source, read_cells
from ufa_widgets.templating import counted

from .answers import Answers
from .cases import Cases, as_typed
from .mistakes import Mistake, likely_mistakes

# A copy may word these otherwise. They follow from the other outputs.
_IN_WORDS = ("fired_rule", "exemption", "action")
_RISK_TOLERANCE, _MOST_SHOWN, _MOST_SEARCHED = 0.00501, 5, 2000


@dataclass(frozen=True)
class Comparison:
    """`wrong` has a sentence for each row with a wrong answer."""

    rows: int
    compared: list[str]
    wrong: list[str]
    mistakes: list[list[Mistake]]
    unexplained: int

    def lines(self) -> Iterator[str]:
        compared = ", ".join(self.compared)
        if not self.wrong:
            yield f"The copy agrees with the model on {counted(self.rows, 'case')}, in {compared}."
            return
        yield f"The copy is wrong on {len(self.wrong):,} of {counted(self.rows, 'case')}."
        for first, *rivals in self.mistakes:
            yield f"Probably {first.place}: {first.words}."
            yield from (f"Or else {rival.place}: {rival.words}." for rival in rivals)
        if self.unexplained:
            some = counted(self.unexplained, "wrong answer")
            yield f"No simple slip explains {some}. Check that each answer is beside its own case."
        yield from self.wrong[:_MOST_SHOWN]


def cases_csv(program: tree.Program, cases: Cases) -> str:
    taken = set(map(str.lower, cases.inputs))
    columns: dict[str, Any] = {unused("case", taken): range(1, len(cases.tests) + 1)}
    for name, cells in cases.inputs.items():
        columns[name] = [as_typed(program.columns[name], cell) for cell in cells]
    columns |= {unused(f"expected_{name}", taken): cells for name, cells in cases.answers.items()}
    columns[unused("tests", taken)] = cases.tests
    return csv_text(list(columns), [pd.Series(cells, dtype=object) for cells in columns.values()])


def compare(model: Model, source: Source, reading: Mapping[str, Any]) -> Comparison:
    """The file has the model's inputs, in any rows, and the copy's `prediction` or other outputs."""
    program, inputs = model.program(), [column.name for column in model.inputs]
    taken = set(map(str.lower, inputs))
    titles = {name: unused(name, taken) for name in program.outputs if name not in _IN_WORDS}
    cells = read_cells(source, names=[*map(as_text, inputs), *titles.values()], **reading)
    frame = cells.frame.rename(columns=from_text).astype(object).map(from_text)
    frame.attrs = {}
    given = {name: frame[title].tolist() for name, title in titles.items() if title in frame}
    if not given or not len(frame):
        raise TableError(
            f"The file has no answers. Add a column {titles['prediction']!r} to the check cases, "
            "with what the copy says for each."
        )
    right = Answers(program, _inputs(model, frame, reading.get("decimal")), len(frame))
    said = {name: _Said(name, column) for name, column in given.items()}
    _require_labels(model, said, titles["prediction"])
    differing = {name: one.differs(right[name]) for name, one in said.items()}
    is_wrong = np.logical_or.reduce(list(differing.values()))
    wrong = [
        f"Row {cells.row_numbers[row]}: "
        + "; ".join(
            f"{name} is {_shown(given[name][row])}, and should be {_shown(right[name][row])}"
            for name in given
            if differing[name][row]
        )
        + "."
        for row in np.flatnonzero(is_wrong)
    ]
    some = np.union1d(*(np.flatnonzero(rows)[:_MOST_SEARCHED] for rows in (is_wrong, ~is_wrong)))
    said = {name: _Said(name, [column[row] for row in some]) for name, column in given.items()}
    mistakes, unexplained = likely_mistakes(
        Answers(program, {name: values[some] for name, values in right.inputs.items()}, len(some)),
        lambda answers: np.logical_or.reduce([one.differs(answers[name]) for name, one in said.items()]),
    )
    return Comparison(len(frame), list(given), wrong, mistakes, unexplained)


class _Said:
    """A copy's answers. A label may be in any case, and a risk rounded or in percent."""

    def __init__(self, name: str, cells: list[Any]) -> None:
        self._name, self.keys = name, np.array(list(map(_key, cells)), dtype=object)
        self._numbers = np.array([cell_number(c) / (100 if "%" in str(c) else 1) for c in cells])

    def differs(self, answers: np.ndarray) -> np.ndarray:
        if self._name == "risk":
            return ~(np.abs(self._numbers - answers.astype(float)) <= _RISK_TOLERANCE)
        keys = {answer: _key(answer) for answer in set(answers.tolist())}
        return self.keys != np.array([keys[answer] for answer in answers.tolist()], dtype=object)


def _key(cell: Any) -> str:
    key = category_key(cell)
    number = YES_NO_NUMBERS.get(key, math.nan if key.strip("0123456789.,-") else cell_number(key))
    return key if math.isnan(number) else cell_text(number)


def _require_labels(model: Model, said: Mapping[str, _Said], title: str) -> None:
    labels = model.outcome.positive, model.outcome.negative
    if "prediction" in said and not set(said["prediction"].keys) & set(map(_key, labels)):
        raise TableError(
            f"The column {title!r} has neither of the model's answers, {labels[0]!r} and {labels[1]!r}. "
            "Fill it with those."
        )


def _inputs(model: Model, frame: pd.DataFrame, decimal: Any) -> dict[str, np.ndarray]:
    plain = {c.name: replace(c, missing=(), decimal=decimal or c.decimal) for c in model.inputs}
    table, found = replace(model, columns=plain).read(frame), {}
    for name, column in plain.items():
        if column.numeric:
            found[name] = table.numbers(name)
        else:
            categories = table.categories(name)
            found[name] = np.array([*categories.keys, ""], dtype=object)[categories.codes]
    return found


def _shown(cell: Any) -> str:
    return (
        f"{cell:.4g}"
        if isinstance(cell, float) and cell == cell
        else category_key(cell) and cell_text(cell) or "empty"
    )
