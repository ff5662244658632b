"""The outcome as two classes: which rows are positive, and what each class is called."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from ufa_widgets.checks import checked_number
from ufa_widgets.errors import TableError, TableWarning, suggestion
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.columns.column import NUMBER
from ufa_widgets.tables.columns.inference import describe_storage
from ufa_widgets.tables.columns.numbers import column_numbers
from ufa_widgets.tables.columns.values import (
    BOOLEAN_KEYS,
    COMPARE,
    category_key,
    factorize,
    format_number,
    plain,
    to_number,
)
from ufa_widgets.tables.frames import to_pandas
from ufa_widgets.tables.reading import judge_text

UNKNOWN = -1
_ROWS_AT_A_GLANCE = 10_000
Label = str | bool | int | float
Cut = float | str
# For each comparison, the words for the values that pass it and for the others.
CUT_WORDS = {
    ">": ("above", "up to"),
    ">=": ("at least", "below"),
    "<": ("below", "at least"),
    "<=": ("up to", "above"),
}
_POSITIVE_WORDS = (
    "1 true yes y positive pos died dead deceased death malignant sick disease abnormal present case "
    "fraud default ja oui si sí"
)


@dataclass(frozen=True)
class Outcome:
    """Two labels. A positive row has the value `positive` or, with `cut`, one that passes `comparison`."""

    name: str
    positive: Label
    negative: Label
    cut: float | None = None
    comparison: Literal[">", ">=", "<", "<="] = ">"

    @property
    def cut_argument(self) -> float | str | None:
        """The cut as a caller gives it."""
        return self.cut if self.cut is None or self.comparison == ">" else f"{self.comparison} {self.cut!r}"

    def __str__(self) -> str:
        return self.statement(True)

    def statement(self, positive: bool) -> str:
        label = cell_text(self.positive if positive else self.negative)
        return f"{self.name} {label}" if self.cut is not None else f"{self.name} = {label}"

    def encode(self, y: Any) -> np.ndarray:
        """1 for a positive row, 0 for a negative one and UNKNOWN where the outcome is missing."""
        series = as_series(y)
        if self.cut is not None:
            values = column_numbers(series)
            return np.where(np.isnan(values), UNKNOWN, COMPARE[self.comparison](values, self.cut)).astype(
                np.int8
            )
        codes, distinct = factorize(series)
        wanted = category_key(self.positive)
        keys = [category_key(value) for value in distinct]
        return np.array([key == wanted if key else UNKNOWN for key in keys] + [UNKNOWN], np.int8)[codes]


def as_series(y: Any) -> pd.Series:
    y = to_pandas(y)
    if isinstance(y, pd.Series):
        return y
    if np.ndim(y) != 1:
        raise TableError(f"y should be a 1d array with one outcome a row, not of shape {np.shape(y)}.")
    return pd.Series(y if isinstance(y, list | tuple) else np.asarray(y))


def class_counts(y: Any) -> dict[Any, int]:
    """Rows of each class, in sorted order. Spellings of one class count under the most common one."""
    codes, distinct = factorize(as_series(y))
    counts = np.bincount(codes[codes >= 0], minlength=len(distinct))
    names: dict[str, Any] = {}
    totals: dict[Any, int] = {}
    for index in np.argsort(-counts, kind="stable"):
        if key := category_key(distinct[index]):
            label = names.setdefault(key, plain(distinct[index]))
            totals[label] = totals.get(label, 0) + int(counts[index])
    return dict(sorted(totals.items(), key=lambda item: (isinstance(item[0], str), item[0])))


def is_continuous(y: Any) -> bool:
    series = as_series(y)
    return describe_storage("y", series).kind == NUMBER and series.nunique() > 2


def guess_target(frame: pd.DataFrame) -> str | None:
    """The last column with two classes."""
    # Spellings of one class count once, but not by the thousand.
    few = (name for name in reversed(frame.columns) if frame[name].iloc[:_ROWS_AT_A_GLANCE].nunique() <= 100)
    return next((name for name in few if len(class_counts(frame[name])) == 2), None)


def guess_positive(y: Any) -> Any:
    """The class that people most likely want to catch: a word such as "yes", or else the rarer one."""
    counts = class_counts(y)
    by_key = {category_key(label): label for label in counts}
    for word in _POSITIVE_WORDS.split():
        if word in by_key and not (word == "1" and "2" in by_key):
            return by_key[word]
    return min(reversed(counts), key=counts.__getitem__, default=None)


def define_outcome(name: str, y: Any, positive: Any = None, cut: Cut | None = None) -> Outcome:
    """Check that `y` gives two classes. Without `positive`, it is the second in sorted order."""
    if cut is not None:
        if positive is not None:
            raise TableError(f"Give the outcome {name!r} a positive class or a cut, not both.")
        return _cut_outcome(name, y, cut)
    labels = list(class_counts(y))
    if len(labels) < 2:
        found = f"only one class, {labels[0]!r}" if labels else "no values (all are NaN or empty)"
        raise TableError(f"The outcome {name!r} has {found}. Choose a column with two classes.")
    if positive is None and len(labels) > 2:
        kind = "continuous or many-valued" if is_continuous(y) else "multiclass"
        raise TableError(
            f"Only binary classification is supported. The outcome {name!r} is {kind}, with "
            f"{len(labels):,} values: name the positive class (positive=, --positive)"
            + (" or a cut (cut=, --cut). " if is_continuous(y) else ". ")
            + suggestion("", map(cell_text, labels[:1000]))
        )
    chosen = labels[1] if positive is None else _find_class(name, labels, positive)
    others = [label for label in labels if label != chosen]
    if len(others) == 1:
        return Outcome(name, chosen, others[0])
    return Outcome(name, cell_text(chosen), f"not {cell_text(chosen)}")


def known_rows(outcome: Outcome, labels: np.ndarray) -> np.ndarray:
    """The rows that have an outcome; a warning counts the others."""
    known = np.flatnonzero(labels != UNKNOWN)
    if lost := len(labels) - len(known):
        message = (
            f"{lost:,} of {len(labels):,} rows have a missing outcome in {outcome.name!r} and are left out."
        )
        warnings.warn(message, TableWarning, stacklevel=3)
    return known


def _find_class(name: str, labels: list[Any], positive: Any) -> Any:
    by_key = {category_key(label): label for label in labels}
    key = category_key(positive)
    aliases = BOOLEAN_KEYS | {word: digit for digit, word in BOOLEAN_KEYS.items()}
    for candidate in (key, aliases.get(key), format_number(to_number(key))):
        if candidate in by_key:
            return by_key[candidate]
    hint = suggestion(cell_text(positive), map(cell_text, labels[:1000]))
    raise TableError(f"The outcome {name!r} has no class {positive!r} to be the positive one. {hint}")


def parse_cut(cut: Cut) -> tuple[Any, float]:
    """The comparison and the number in a cut such as 6.5, which means "> 6.5", or "<= 60"."""
    if isinstance(cut, str):
        text = cut.strip().replace("≥", ">=").replace("≤", "<=")
        sign = next(filter(text.startswith, (">=", "<=", ">", "<")), "")
        if np.isfinite(number := to_number(text.removeprefix(sign))):
            return sign or ">", number + 0.0
        raise TableError(f"The cut must be a finite number, or a comparison such as '>= 6.5', not {cut!r}.")
    return ">", checked_number("cut", cut)


def _cut_outcome(name: str, y: Any, cut: Cut) -> Outcome:
    comparison, number = parse_cut(cut)
    series = as_series(y)
    if describe_storage(name, series).stored != NUMBER and judge_text(series).kind != NUMBER:
        raise TableError(f"The outcome {name!r} is not numeric, so it takes a positive class, not a cut.")
    passing, failing = (f"{words} {format_number(number)}" for words in CUT_WORDS[comparison])
    outcome = Outcome(name, passing, failing, number, comparison)
    if not {0, 1} <= set(np.unique(outcome.encode(series))):
        raise TableError(
            f"A cut at {number:g} leaves {name!r} with one class. Choose a cut inside its range."
        )
    return outcome
