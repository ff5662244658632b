"""What every edit has: its effect on the state, its form in the file, and how it reads in the history.

Applying an edit never depends on its author having seen the latest state. Two simultaneous edits can
therefore both enter the log, and the later one wins where they clash.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeVar

import msgspec

from ufa_widgets.checks import from_json
from ufa_widgets.study.state import State

T = TypeVar("T")


class Change:
    """A subclass's fields are the edit's details in the file, under its `kind`."""

    kind: ClassVar[str]
    # Whether it must be checked against the very latest state, because no two like it can both hold.
    is_exclusive: ClassVar[bool] = False
    _kinds: ClassVar[dict[str, type[Change]]] = {}

    def __init_subclass__(cls, kind: str) -> None:
        cls.kind = kind
        Change._kinds[kind] = cls

    @staticmethod
    def read(kind: str, details: Mapping[str, Any]) -> Change:
        """Raises ValueError or KeyError on details that make no sense, as a damaged file may hold."""
        return Change._kinds[kind].from_details(details)

    @classmethod
    def from_details(cls, details: Mapping[str, Any]) -> Self:
        return from_json(details, cls)

    def details(self) -> dict[str, Any]:
        return msgspec.to_builtins(self)

    def apply(self, state: State) -> State:
        return state

    def summary(self) -> str:
        raise NotImplementedError


Edits = list[tuple[str, dict[str, Any]]]


@dataclass(frozen=True)
class Several(Change, kind="several"):
    """Edits that are one step of the history."""

    words: str
    edits: Edits

    @classmethod
    def of(cls, words: str, changes: Iterable[Change]) -> Several:
        return cls(words, [(change.kind, change.details()) for change in changes])

    def apply(self, state: State) -> State:
        for kind, details in self.edits:
            state = Change.read(kind, details).apply(state)
        return state

    def summary(self) -> str:
        return self.words


def changed(value: T, changes: Mapping[str, Any]) -> T:
    return from_json(msgspec.to_builtins(value) | changes, type(value))
