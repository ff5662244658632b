"""What the commands read: the outcome that was named or guessed, missing codes, and a file of rules."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from ..errors import RuleError, TableError
from ..study.source import choose_outcome
from ..tables.columns import Column
from ..tables.outcome import Outcome, class_counts
from ..tables.reading.decoding import decode
from ..tables.reading.options import loose_key
from ..tables.values import spelling, to_number
from .console import note

_LARGEST_RULES_BYTES = 1024**2


def column_named(frame: pd.DataFrame, name: str) -> str:
    """The column that `name` means, whatever its letter case. An unknown name is returned as it is."""
    alike = [column for column in frame.columns if loose_key(column) == loose_key(name)]
    return alike[0] if name not in frame.columns and len(alike) == 1 else name


def guess_target(frame: pd.DataFrame, any_last_column: bool) -> str:
    """The last column with two classes; or the very last, if the caller has said how to split it in two."""
    for name in reversed(frame.columns):
        # Spellings of one class count once, but not by the thousand.
        if any_last_column or (frame[name].nunique() <= 100 and len(class_counts(frame[name])) == 2):
            return name
    raise TableError("No column has two classes. Name the outcome with --target, and --positive or --cut.")


def outcome_of(frame: pd.DataFrame, target: str | None, positive: str | None, cut: float | None) -> Outcome:
    name = guess_target(frame, (positive, cut) != (None, None)) if target is None else target
    return choose_outcome(frame, column_named(frame, name), positive, cut)


def announce_guesses(outcome: Outcome, target: str | None, positive: str | None) -> None:
    if target is None:
        note(f"Guessed that the outcome is {outcome.name!r}. Name another with --target.")
    if positive is None and outcome.cut is None:
        note(
            f"Guessed that the positive class is {spelling(outcome.positive)!r}. "
            "Name another with --positive."
        )


def with_missing_codes(columns: Mapping[str, Column], codes: Sequence[str]) -> dict[str, Column]:
    """The reader has blanked these codes. The model needs them too, to read new data alike."""
    texts = tuple(dict.fromkeys(filter(None, map(spelling, codes))))
    numbers = tuple(text for text in texts if math.isfinite(to_number(text)))
    return {name: replace(c, missing=numbers if c.numeric else texts) for name, c in columns.items()}


def read_rules(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(_LARGEST_RULES_BYTES + 1)
    if len(content) > _LARGEST_RULES_BYTES:
        raise RuleError(f"{path} is too large to be a file of rules. Give a text file with one rule a line.")
    return decode(content, None, []) if content.strip() else ""
