"""Work that is taken over from an earlier study."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.study.state import State

from .change import Change, Edits, Several


@dataclass(frozen=True)
class EarlierReveal:
    """A look at the test rows in a study that this one continues."""

    author: str
    time: str
    rules: tuple[str, ...]
    figures: Figures | None


@dataclass(frozen=True)
class Setting:
    """What a reason is about.

    A "rule" (a direction is one too) is named by its key, and an "item" by its text. A "low threshold",
    "high threshold", "column" (derived or not), "option", "benchmark", "cohort" or "wording" has its own
    name. The "outcome", the "chosen model" and learning from "all rows" need none.
    """

    kind: str
    name: str = ""


@dataclass(frozen=True)
class SettingReason:
    """`words` says what was set when the reason was given."""

    settings: tuple[Setting, ...]
    words: str
    author: str
    time: str
    text: str


@dataclass(frozen=True)
class CarryOver(Change, kind="carry_over"):
    source: str
    edits: Edits = field(default_factory=list)
    left_behind: list[str] = field(default_factory=list)
    reveals: list[EarlierReveal] = field(default_factory=list)
    # Only in older logs: each reason's author, time and words, by a rule's key or an item's text.
    reasons: dict[str, list[tuple[str, str, str]]] = field(default_factory=dict)
    title: str = ""  # the name that someone gave the earlier study
    explained: list[SettingReason] = field(default_factory=list)

    def apply(self, state: State) -> State:
        return replace(Several("", self.edits).apply(state), pending=(*state.pending, *self.left_behind))

    def summary(self) -> str:
        if not self.edits:
            return f"Started afresh, with nothing from {self.source}"
        return f"Carried over {len(self.edits)} settings from {self.source}"


@dataclass(frozen=True)
class Settle(Change, kind="settle"):
    pending: str

    def apply(self, state: State) -> State:
        return replace(state, pending=tuple(text for text in state.pending if text != self.pending))

    def summary(self) -> str:
        return f"Marked as dealt with: {self.pending}"
