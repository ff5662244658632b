"""What the commands read: the outcome that was named or guessed, and a file of rules."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ufa_widgets.errors import OptionError, RuleError, TableError
from ufa_widgets.study.source import choose_outcome
from ufa_widgets.tables.reading import Reading
from ufa_widgets.tables.reading.delimited import decode
from ufa_widgets.tables.reading.options import loose_key
from ufa_widgets.tables.rows.outcome import Cut, Outcome, guess_target

_LARGEST_RULES_BYTES = 1024**2


def column_meant(frame: pd.DataFrame, name: str) -> str:
    """The column that `name` means, whatever its letter case. An unknown name is returned as it is."""
    alike = [column for column in frame.columns if loose_key(column) == loose_key(name)]
    return alike[0] if name not in frame.columns and len(alike) == 1 else name


def roles_meant(frame: pd.DataFrame, **given: str | None) -> dict[str, Any]:
    """The arguments for those of --weight, --weight-kind, --groups and --site that were given."""
    meant: dict[str, Any] = {
        role: text if role == "weight_kind" else column_meant(frame, text)
        for role, text in given.items()
        if text
    }
    if meant.get("groups", "").lower() == "none" and meant["groups"] not in frame.columns:
        meant["groups"] = False
    return meant


def timing_meant(
    frame: pd.DataFrame, time: str | None, start: str | None, competing: Sequence[str], **rest: str | None
) -> dict[str, Any]:
    """The arguments for those of --time, --start, --horizon, --competing and --time-unit that were given."""
    meant: dict[str, Any] = {name: value for name, value in rest.items() if value is not None}
    if start is not None and time is None:
        raise OptionError("--start needs --time, the column of the dates on which follow-up ended.")
    if time is not None:
        end = False if time.lower() == "none" and time not in frame.columns else column_meant(frame, time)
        meant["time"] = end if start is None else (column_meant(frame, start), end)
    if competing:
        meant["competing"] = [label for label in competing if label.lower() != "none"]
    return meant


def outcome_of(
    frame: pd.DataFrame, target: str | None, positive: str | None, cut: Cut | None, timing: Mapping[str, Any]
) -> Outcome:
    if target is None:  # whoever says how to split the outcome in two means the last column
        target = guess_target(frame) if (positive, cut) == (None, None) else frame.columns[-1]
    if target is None:
        raise TableError(
            "No column has two classes. Name the outcome with --target, and --positive or --cut."
        )
    if isinstance(cut, str) and Reading.of(frame).decimal == ",":
        cut = cut.replace(",", ".")
    return choose_outcome(frame, column_meant(frame, target), positive, cut, **timing_meant(frame, **timing))


def read_rules(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(_LARGEST_RULES_BYTES + 1)
    if len(content) > _LARGEST_RULES_BYTES:
        raise RuleError(f"{path} is too large to be a file of rules. Give a text file with one rule a line.")
    return decode(content, None, []) if content.strip() else ""
