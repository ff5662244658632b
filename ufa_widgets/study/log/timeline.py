"""The log of edits and the state after each. Undo and redo are entries too, so nothing is ever erased."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ...evaluation.metrics import Figures
from ...models.model_file import from_document
from ...models.rule_model import RuleModel
from ..edits import Change
from ..state import State
from .entries import Entry, Export, GiveReason, Redo, Restore, Reveal, Snapshot, Undo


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


@dataclass(frozen=True)
class Remembered:
    """A model that was revealed, named or handed over, with the figures that it had then."""

    state: State
    model: RuleModel
    figures: dict[str, Figures]


class Timeline:
    def __init__(self, start: State, author: str, time: str) -> None:
        self.steps = [Step(0, "start", f"Started the study of {start.outcome}", author, time, "", start)]
        self.entries: list[Entry] = []
        self.snapshots: dict[str, int] = {}
        self.exports: list[tuple[Entry, Remembered]] = []
        self.remembered_at: dict[int, Remembered] = {}  # by the step of a reveal or snapshot
        self.remembered_for: dict[State, Remembered] = {}
        # Each holds the step that would be undone or redone, and the state that doing so leads to.
        self.undoable: list[tuple[int, State]] = []
        self.redoable: list[tuple[int, State]] = []

    @property
    def state(self) -> State:
        return self.steps[-1].state

    @property
    def reveals(self) -> list[Step]:
        return [step for step in self.steps if step.kind == Reveal.kind]

    def last_step_in(self, state: State) -> int:
        return next(step.number for step in reversed(self.steps) if step.state == state)

    def append(self, entry: Entry) -> None:
        """Either the entry is taken whole, or this raises and nothing has changed."""
        change = Change.read(entry.kind, entry.details)
        if isinstance(change, Snapshot | Reveal | Export) and (memory := change.memory):
            remembered = Remembered(
                self._step(memory.step).state, from_document(memory.model), memory.figures
            )
            self.remembered_for.setdefault(remembered.state, remembered)
            if isinstance(change, Export):
                self.exports.append((entry, remembered))
            else:
                self.remembered_at[len(self.steps)] = remembered
        if isinstance(change, GiveReason):
            step = self._step(change.step)
            self.steps[step.number] = replace(step, reason=entry.reason)
        elif not isinstance(change, Export):
            state, words = (
                self._turn_back(change) if isinstance(change, Undo | Redo) else self._follow(change)
            )
            self.steps.append(
                Step(len(self.steps), entry.kind, words, entry.author, entry.time, entry.reason, state)
            )
        self.entries.append(entry)

    def _turn_back(self, change: Undo | Redo) -> tuple[State, str]:
        is_undo = isinstance(change, Undo)
        source, sink = (self.undoable, self.redoable) if is_undo else (self.redoable, self.undoable)
        if not source:  # someone else got there first
            return self.state, f"Nothing to {change.kind}"
        number, state = source.pop()
        sink.append((number, self.state))
        return state, f"{'Undid' if is_undo else 'Redid'} step {number}: {self.steps[number].summary}"

    def _follow(self, change: Change) -> tuple[State, str]:
        words = change.summary()
        if isinstance(change, Snapshot):
            self.snapshots[change.name] = len(self.steps)
        if isinstance(change, Snapshot | Reveal):
            return self.state, words
        state = self._step(change.step).state if isinstance(change, Restore) else change.apply(self.state)
        self.undoable.append((len(self.steps), self.state))
        self.redoable.clear()
        return state, words

    def _step(self, number: int) -> Step:
        if not 0 <= number < len(self.steps):
            raise ValueError(f"there is no step {number}")
        return self.steps[number]
