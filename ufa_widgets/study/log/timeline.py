"""The log of edits and the state after each. Undo and redo are entries too, so nothing is ever erased."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ..edits import Edit, apply, summary
from ..state import State


@dataclass(frozen=True)
class Step:
    """One entry of the history. Step 0 is the start of the study."""

    number: int
    kind: str
    summary: str
    author: str
    time: str
    reason: str
    state: State


class Timeline:
    def __init__(self, start: State, author: str, time: str) -> None:
        self.steps = [Step(0, "start", f"Started the study of {start.outcome}", author, time, "", start)]
        self.edits: list[Edit] = []
        self.snapshots: dict[str, int] = {}
        # Each holds the step that would be undone or redone, and the state that doing so leads to.
        self.undoable: list[tuple[int, State]] = []
        self.redoable: list[tuple[int, State]] = []

    @property
    def state(self) -> State:
        return self.steps[-1].state

    @property
    def reveals(self) -> list[Step]:
        return [step for step in self.steps if step.kind == "reveal"]

    def append(self, edit: Edit) -> None:
        """Either the edit is taken whole, or this raises and nothing has changed."""
        if edit.kind == "reason":
            step = self._step(edit.details["step"])
            self.steps[step.number] = replace(step, reason=edit.reason)
        else:
            state, words = self._follow(edit)
            self.steps.append(
                Step(len(self.steps), edit.kind, words, edit.author, edit.time, edit.reason, state)
            )
        self.edits.append(edit)

    def _follow(self, edit: Edit) -> tuple[State, str]:
        if edit.kind in ("undo", "redo"):
            source, sink = (
                (self.undoable, self.redoable) if edit.kind == "undo" else (self.redoable, self.undoable)
            )
            if not source:  # someone else got there first
                return self.state, f"Nothing to {edit.kind}"
            number, state = source.pop()
            sink.append((number, self.state))
            return (
                state,
                f"{'Undid' if edit.kind == 'undo' else 'Redid'} step {number}: {self.steps[number].summary}",
            )
        words = summary(edit.kind, edit.details)
        if edit.kind == "snapshot":
            self.snapshots[edit.details["name"]] = len(self.steps)
        if edit.kind in ("snapshot", "reveal"):
            return self.state, words
        is_restore = edit.kind == "restore"
        state = (
            self._step(edit.details["step"]).state
            if is_restore
            else apply(self.state, edit.kind, edit.details)
        )
        self.undoable.append((len(self.steps), self.state))
        self.redoable.clear()
        return state, words

    def _step(self, number: int) -> Step:
        if not 0 <= number < len(self.steps):
            raise ValueError(f"there is no step {number}")
        return self.steps[number]
