"""The errors and warnings of the package. Each message names the cause and a remedy."""

from __future__ import annotations

import difflib
from collections.abc import Collection, Iterable
from typing import Any


class UfaError(ValueError):
    """Bad data, rules or options."""

    @property
    def message(self) -> str:
        """As it was raised: a `Message` where its wording depends on who reads it."""
        return self.args[0]

    @property
    def code(self) -> str:
        return getattr(self.message, "code", "")

    @property
    def fields(self) -> dict[str, Any]:
        return getattr(self.message, "fields", {})


class TableError(UfaError):
    """A file or table cannot be used as it is."""


class RuleError(UfaError):
    """Rule text cannot be read, or does not fit the table.

    `text` is the line at fault and `position` the index of the faulty character, where they are known.
    """

    def __init__(self, message: str, text: str = "", position: int | None = None) -> None:
        super().__init__(message)
        self.text = text
        self.position = position


class OptionError(UfaError):
    """An option has a value that it cannot take."""


class ConflictError(UfaError):
    """Hard constraints cannot all hold. `budget` is the smallest budget that settles it, if one does."""

    def __init__(self, message: str, budget: int | None = None) -> None:
        super().__init__(message)
        self.budget = budget


class StorageError(UfaError):
    """A study or model file cannot be read or written."""


class TableWarning(UserWarning):
    """The table was read or used in a way that its owner should know about."""


class SolverWarning(UserWarning):
    """The model is valid, but the solver could not do all that was asked."""


def nearest(word: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    """The choice that is spelled most like `word`, if any is near."""
    by_key = {choice.lower().replace("_", " "): choice for choice in choices}
    near = difflib.get_close_matches(word.lower().replace("_", " ")[:100], by_key, n=1, cutoff=cutoff)
    return by_key[near[0]] if near else None


def suggestion(
    word: str, choices: Iterable[str], *, most_listed: int = 8, listing: str = "Choose from"
) -> str:
    """A sentence that offers the nearest of `choices`, or lists them when none is near."""
    by_lower = {choice.lower(): choice for choice in choices}
    if (near := nearest(word, by_lower.values())) is not None:
        return f"Did you mean {near!r}?"
    listed = ", ".join(repr(choice) for choice in list(by_lower.values())[:most_listed])
    more = len(by_lower) - most_listed
    return f"{listing} {listed}" + (f" and {more:,} more." if more > 0 else ".")


def require_columns(names: Iterable[str], columns: Collection[str], owner: str) -> None:
    """`owner` is the word for what has the `columns`, such as "file"."""
    for name in names:
        if name not in columns:
            raise TableError(f"The {owner} has no column {name!r}. {suggestion(str(name), columns)}")
