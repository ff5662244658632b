"""The file of check cases, and a copy's answers to them beside the model's."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.errors import TableError, suggestion
from ufa_widgets.models import expression as tree
from ufa_widgets.models.exports.spreadsheet import as_text, csv_text, from_text
from ufa_widgets.models.exports.walking import unused
from ufa_widgets.models.model import Model
from ufa_widgets.tables.columns.cells import cell_number, cell_text
from ufa_widgets.tables.columns.column import YES_NO_NUMBERS
from ufa_widgets.tables.columns.values import category_key
from ufa_widgets.tables.reading import Source, read_cells
from ufa_widgets.templating import counted

from .answers import Answers, Inputs
from .cases import Cases, as_typed, check_cases
from .mistakes import Mistake, likely_mistakes

# A copy may word these otherwise. They follow from the other outputs.
_IN_WORDS = ("fired_rule", "exemption")
_YES, _NO = {"1", "y", "yes", "t"}, {"0", "n", "no", "f"}  # `_key` makes numbers of true and false
_RISK_TOLERANCE, _MOST_SHOWN, _MOST_SEARCHED = 0.00501, 5, 2000
_OWN_HEADER = re.compile(
    rb"(\xef\xbb\xbf)?case(_\d+)?,(.*,)?expected_prediction\w*,(expected_\w+,)*tests(_\d+)?\r?\n", re.DOTALL
)


@dataclass(frozen=True)
class Comparison:
    """`wrong` has a sentence for each row with a wrong answer. `unchecked` says what the file lacks."""

    rows: int
    compared: list[str]
    wrong: list[str]
    mistakes: list[list[Mistake]]
    unexplained: int
    unchecked: list[str]

    def lines(self) -> Iterator[str]:
        if self.wrong:
            yield f"The copy is wrong on {len(self.wrong):,} of {counted(self.rows, 'case')}."
        else:
            compared = ", ".join(self.compared)
            yield f"The copy agrees with the model on {counted(self.rows, 'case')}, in {compared}."
        if self.unexplained:
            yield (
                f"No simple slip explains {counted(self.unexplained, 'wrong answer')}. "
                "Check that each answer is beside its own case, and that the copy is of this model."
            )
        for first, *rivals in self.mistakes:
            yield f"{'Perhaps' if self.unexplained else 'Probably'} {first.place}: {first.words}."
            yield from (f"  Or else {rival.place}: {rival.words}." for rival in rivals)
        yield from self.wrong[:_MOST_SHOWN]
        if self.unchecked:
            yield f"Not checked, as the file lacks them: {'; '.join(self.unchecked)}."


def holds_only_cases(path: Path) -> bool:
    """Whether it is as `cases_csv` wrote it, with nobody's data or answers."""
    with path.open("rb") as file:
        start = file.read(2**20)
    return not start or bool(_OWN_HEADER.match(start))


def cases_csv(program: tree.Program, cases: Cases) -> str:
    taken = set(map(str.lower, cases.inputs))
    columns: dict[str, Any] = {unused("case", taken): range(1, len(cases.tests) + 1)}
    for name, cells in cases.inputs.items():
        columns[name] = [as_typed(program.columns[name], cell) for cell in cells]
    columns |= {unused(f"expected_{name}", taken): cells for name, cells in cases.answers.items()}
    columns[unused("tests", taken)] = cases.tests
    return csv_text(list(columns), [pd.Series(cells, dtype=object) for cells in columns.values()])


def compare(model: Model, source: Source, reading: Mapping[str, Any]) -> Comparison:
    """The file has the model's inputs or the check cases' numbers, and the copy's outputs."""
    program, inputs = model.program(), [column.name for column in model.inputs]
    taken = set(map(str.lower, inputs))
    titles = {name: unused(name, taken) for name in program.outputs if name not in _IN_WORDS}
    case = unused("case", taken)
    cells = read_cells(source, names=[*map(as_text, inputs), *titles.values(), case], **reading)
    frame = cells.frame.rename(columns=from_text).astype(object).map(from_text)
    is_filled = frame.map(category_key).astype(bool).any(axis=1).to_numpy()
    frame, lines = frame[is_filled], np.asarray(cells.row_numbers)[is_filled]
    frame.attrs = {}
    typed = {name: frame[title].tolist() for name, title in titles.items() if title in frame}
    has_tiers = len(model.decision.names) > 2
    if not typed or not len(frame):
        raise TableError(
            f"The file has no answers. Add a column {titles['prediction']!r}"
            + f" and a column {titles.get('tier')!r}" * has_tiers
            + " to the check cases, with what the copy says for each."
        )
    given = {
        name: _as_labels(model, own, titles[name]) if name == "prediction" else own
        for name, own in typed.items()
    }
    cases = check_cases(program, model.profiles)
    made_up = _inputs(model, pd.DataFrame(cases.inputs, index=range(len(cases.tests)), dtype=object), None)
    if case in frame and inputs and not set(inputs) & set(frame.columns):
        places = _places(frame[case], len(cases.tests))
        values = {name: own[places] for name, own in made_up.items()}
    else:
        values = _inputs(model, frame, reading.get("decimal"))
    right = Answers(program, values, len(frame))
    differing = {name: _Said(name, column).differs(right[name]) for name, column in given.items()}
    is_wrong = np.logical_or.reduce(list(differing.values()))
    if has_tiers and "tier" not in given and not is_wrong.any():
        raise TableError(
            f"The copy agrees in {', '.join(given)}, but its tiers may still be wrong. "
            f"Add a column {titles['tier']!r} with the copy’s tier for each case."
        )
    numbers = frame[case].tolist() if case in frame else [None] * len(frame)
    wrong = [
        (f"Case {cell_text(numbers[row])}: " if category_key(numbers[row]) else f"Row {lines[row]}: ")
        + "; ".join(
            f"{name} is {_shown(typed[name][row])}, and should be {_shown(right[name][row])}"
            for name in given
            if differing[name][row]
        )
        + "."
        for row in np.flatnonzero(is_wrong)
    ]
    unchecked = [", ".join(title for name, title in titles.items() if name not in given)]
    if lacking := len(_rows(made_up) - _rows(values)):
        unchecked.append(f"{lacking:,} of the {counted(len(cases.tests), 'check case')}")
    mistakes, unexplained = _diagnosis(model, right, given, is_wrong)
    return Comparison(len(frame), list(given), wrong, mistakes, unexplained, list(filter(None, unchecked)))


def _diagnosis(
    model: Model, right: Answers, given: Mapping[str, list[Any]], is_wrong: np.ndarray
) -> tuple[list[list[Mistake]], int]:
    some = np.union1d(*(np.flatnonzero(rows)[:_MOST_SEARCHED] for rows in (is_wrong, ~is_wrong)))
    said = {name: _Said(name, [column[row] for row in some]) for name, column in given.items()}
    rows = Answers(right.program, {name: values[some] for name, values in right.inputs.items()}, len(some))
    mistakes, left = likely_mistakes(
        model,
        rows,
        lambda answers: np.logical_or.reduce([one.differs(answers[name]) for name, one in said.items()]),
    )
    # A few slips can always be fitted to some of the answers, even if those are in another order.
    is_reordered = all(
        sorted(one.keys) == sorted(map(_key, rows[n])) for n, one in said.items() if n != "risk"
    )
    if 3 * left > is_wrong[some].sum() or (is_reordered and (left or len(mistakes) > 2)):
        return [], int(is_wrong.sum())
    return mistakes, left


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


def _as_labels(model: Model, cells: list[Any], title: str) -> list[Any]:
    """1, TRUE and Y mean flagged, unless the model's own labels say the opposite."""
    labels, keys = (model.outcome.positive, model.outcome.negative), list(map(_key, cells))
    own, used = list(map(_key, labels)), set(keys) - {""}
    if used - set(own) and used <= _YES | _NO:
        if own[0] not in _NO and own[1] not in _YES:
            return [labels[key in _NO] if key else None for key in keys]
    elif used & set(own):
        return cells
    raise TableError(
        f"The column {title!r} does not hold the model's answers, {labels[0]!r} and {labels[1]!r}. "
        "Fill it with those."
    )


def _places(numbers: pd.Series, count: int) -> list[int]:
    for cell in numbers:
        if cell_number(cell) not in range(1, count + 1):
            raise TableError(
                f"This model’s check cases are numbered 1 to {count}, and one in the file is {_shown(cell)}. "
                "Export them again, or give the model’s columns too."
            )
    return [int(cell_number(cell)) - 1 for cell in numbers]


def _rows(inputs: Inputs) -> set[tuple[str, ...]]:
    texts = (own if own.dtype == object else np.char.mod("%.12g", own + 0.0) for own in inputs.values())
    return set(zip(*texts, strict=True))


def _inputs(model: Model, frame: pd.DataFrame, decimal: Any) -> dict[str, np.ndarray]:
    for name in (column.name for column in model.inputs if column.name not in frame):
        hint = suggestion(name, [own for own in frame.columns if own not in model.columns], listing="It has")
        raise TableError(
            f"The model needs a column {name!r}, and the file has none. {hint} "
            "Give all its columns under their names, or only 'case' and the answers."
        )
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
