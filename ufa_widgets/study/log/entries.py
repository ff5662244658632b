"""An entry of the log, and the kinds of entry that speak of the log itself."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.study.edits.carried import EarlierReveal
from ufa_widgets.study.edits.change import Change


@dataclass(frozen=True)
class Entry:
    """`details` is the JSON data of a `Change`; `time` is in UTC, in ISO 8601."""

    kind: str
    details: dict[str, Any]
    author: str
    time: str
    reason: str = ""


@dataclass(frozen=True)
class Memory:
    """A model as it was seen, so that no later search can rewrite it. Format 1 has none."""

    step: int  # whose state it was solved for
    model: dict[str, Any]  # as in a model's file
    figures: dict[str, Figures]  # on "training" and "validation" rows, and "test" or "cohort" in a look


@dataclass(frozen=True)
class Undo(Change, kind="undo"):
    pass


@dataclass(frozen=True)
class Redo(Change, kind="redo"):
    pass


@dataclass(frozen=True)
class Restore(Change, kind="restore"):
    step: int

    def summary(self) -> str:
        return f"Restored step {self.step}"


@dataclass(frozen=True)
class GiveReason(Change, kind="reason"):
    step: int


@dataclass(frozen=True)
class Rename(Change, kind="rename"):
    """A name decides nothing: no undo takes it back, and it is a step only if it comes with a reason."""

    title: str

    def summary(self) -> str:
        return f"Renamed the study “{self.title}”"


@dataclass(frozen=True)
class Snapshot(Change, kind="snapshot"):
    name: str
    memory: Memory | None = None  # also None where the state has no model
    other: Memory | None = None  # of the form that is not being handed over

    def summary(self) -> str:
        return f"Saved the snapshot “{self.name}”"


@dataclass(frozen=True)
class Reveal(Change, kind="reveal"):
    memory: Memory | None = None

    def summary(self) -> str:
        return "Revealed the test rows"


@dataclass(frozen=True)
class Look(Change, kind="look"):
    """At a cohort. Like a reveal, it cannot be undone."""

    cohort: str
    key: str
    memory: Memory

    def summary(self) -> str:
        return f"Checked the model on the cohort “{self.cohort}”"


@dataclass(frozen=True)
class Follows(Change, kind="follows"):
    """The first entry of a study whose table is a new version of another's."""

    source: str
    changes: list[str]
    renamed: dict[str, str]
    reveals: list[EarlierReveal]

    def summary(self) -> str:
        return f"Continued {self.source} on new data. {' '.join(self.changes)}"


@dataclass(frozen=True)
class Export(Change, kind="export"):
    """It decides nothing, so it is no step of the history."""

    form: str
    memory: Memory


@dataclass(frozen=True)
class Glimpse(Change, kind="glimpse"):
    """A look at the test rows that was no reveal. `how` says by which route."""

    how: str

    def summary(self) -> str:
        return self.how


@dataclass(frozen=True)
class SawDifference(Change, kind="saw_difference"):
    """Between the subgroups of the column `by`, in the rows named `on`. It is no step of the history."""

    by: str
    on: str
    findings: list[str]
