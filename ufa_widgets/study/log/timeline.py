"""The log of edits and the state after each. Undo and redo are entries too, so nothing is ever erased."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.models.model import Model
from ufa_widgets.models.model_file import from_document
from ufa_widgets.rules.conditions import Role
from ufa_widgets.study.edits.carried import CarryOver, EarlierReveal
from ufa_widgets.study.edits.change import Change
from ufa_widgets.study.edits.options import Adopt, SetWording
from ufa_widgets.study.edits.rules import AddRule, UpdateRule
from ufa_widgets.study.state import State
from ufa_widgets.tables.columns.column import Column

from .entries import (
    Entry,
    Export,
    Follows,
    GiveReason,
    Glimpse,
    Look,
    Memory,
    Redo,
    Rename,
    Restore,
    Reveal,
    SawDifference,
    Snapshot,
    Undo,
)


class Reason(NamedTuple):
    author: str
    time: str
    text: str


@dataclass(frozen=True)
class Step:
    """One entry of the history. Step 0 is the start of the study. `reason` is the latest of `reasons`."""

    number: int
    kind: str
    summary: str
    author: str
    time: str
    reason: str
    state: State
    reasons: tuple[Reason, ...] = ()


@dataclass(frozen=True)
class Remembered:
    """A model that was revealed, named or handed over, with the figures that it had then."""

    state: State
    model: Model
    figures: dict[str, Figures]


class Timeline:
    def __init__(self, start: State, columns: Mapping[str, Column], author: str, time: str) -> None:
        self._columns = columns
        self.steps = [Step(0, "start", f"Started the study of {start.outcome}", author, time, "", start)]
        self.entries: list[Entry] = []
        self.snapshots: dict[str, int] = {}
        self.exports: list[tuple[Entry, Remembered]] = []
        self.remembered_at: dict[int, Remembered] = {}  # by the step of a reveal, look or snapshot
        self._remembered_for: dict[State, Remembered] = {}
        self.looks: list[tuple[int, Look]] = []  # with their steps
        self.differences_seen: list[SawDifference] = []
        self.follows: Follows | None = None
        self._name: str | None = None
        self.changes: dict[int, Change] = {}  # by step
        self.earlier_reveals: list[EarlierReveal] = []
        # Each holds the step that would be undone or redone, and the state that doing so leads to.
        self.undoable: list[tuple[int, State]] = []
        self.redoable: list[tuple[int, State]] = []

    @property
    def state(self) -> State:
        return self.steps[-1].state

    @property
    def title(self) -> str:
        """What someone has named the study, if anything. Older logs have it in the wording."""
        return self.state.wording.title if self._name is None else self._name

    @property
    def authors(self) -> list[str]:
        """In the order of their first steps. Naming or copying a study makes nobody one."""
        steps = (step for step in self.steps if not _only_names(self.changes.get(step.number)))
        return list(dict.fromkeys(step.author for step in steps))

    @property
    def reveals(self) -> list[Step]:
        return [step for step in self.steps if step.kind == Reveal.kind]

    @property
    def test_looks(self) -> list[Step]:
        """By whatever route."""
        return [step for step in self.steps if step.kind in (Reveal.kind, Glimpse.kind)]

    @property
    def glimpses(self) -> list[Step]:
        return [step for step in self.steps if step.kind == Glimpse.kind]

    @property
    def has_carried_over(self) -> bool:
        """Whether the work of an earlier study was taken or declined, and that has not been undone."""
        return any(self.steps[number].kind == CarryOver.kind for number, _ in self.undoable)

    def remembered_for(self, state: State, form: str) -> Remembered | None:
        """The model that was stored for this state, or for one that differs only in its wording."""
        return self._remembered_for.get(state.problem(self._columns, form)) if self._remembered_for else None

    def last_step_in(self, state: State) -> int:
        return next(step.number for step in reversed(self.steps) if step.state == state)

    def append(self, entry: Entry) -> None:
        """Either the entry is taken whole, or this raises and nothing has changed."""
        change = Change.read(entry.kind, entry.details)
        other = self._read(change.other) if isinstance(change, Snapshot) and change.other else None
        remembered = None
        if isinstance(change, Snapshot | Reveal | Look | Export) and change.memory:
            remembered = self._read(change.memory)
            if isinstance(change, Export):
                self.exports.append((entry, remembered))
            else:
                self.remembered_at[len(self.steps)] = remembered
        for kept in filter(None, (remembered, other)):
            self._remembered_for.setdefault(kept.state.problem(self._columns, kept.model.form), kept)
        reasons = (Reason(entry.author, entry.time, entry.reason),) if entry.reason else ()
        if isinstance(change, GiveReason):
            step = self._step(change.step)
            self.steps[step.number] = replace(step, reason=entry.reason, reasons=step.reasons + reasons)
        elif isinstance(change, SawDifference):
            self.differences_seen.append(change)
        elif isinstance(change, Rename) and not reasons:
            self._name = change.title
        elif not isinstance(change, Export):
            state, words = (
                self._turn_back(change)
                if isinstance(change, Undo | Redo)
                else self._follow(change, entry.author)
            )
            self.changes[len(self.steps)] = change
            self.steps.append(
                Step(
                    len(self.steps), entry.kind, words, entry.author, entry.time, entry.reason, state, reasons
                )
            )
        self.entries.append(entry)

    def _read(self, memory: Memory) -> Remembered:
        return Remembered(self._step(memory.step).state, from_document(memory.model), memory.figures)

    def _turn_back(self, change: Undo | Redo) -> tuple[State, str]:
        is_undo = isinstance(change, Undo)
        source, sink = (self.undoable, self.redoable) if is_undo else (self.redoable, self.undoable)
        if not source:  # someone else got there first
            return self.state, f"Nothing to {change.kind}"
        number, state = source.pop()
        sink.append((number, self.state))
        return state, f"{'Undid' if is_undo else 'Redid'} step {number}: {self.steps[number].summary}"

    def _follow(self, change: Change, author: str) -> tuple[State, str]:
        words = change.summary()
        if isinstance(change, Snapshot):
            if change.name in self.snapshots:
                words = f"Moved the snapshot “{change.name}” here from step {self.snapshots[change.name]}"
            self.snapshots[change.name] = len(self.steps)
        if isinstance(change, Look):
            self.looks.append((len(self.steps), change))
        if isinstance(change, Follows):
            self.follows = change
        if isinstance(change, Rename):
            self._name = change.title
        if isinstance(change, Snapshot | Reveal | Look | Glimpse | Rename):
            return self.state, words
        state = self._step(change.step).state if isinstance(change, Restore) else self._after(change, author)
        if isinstance(change, Follows | CarryOver):
            self.earlier_reveals += [seen for seen in change.reveals if seen not in self.earlier_reveals]
        if isinstance(change, CarryOver) and change.title and not self.title:
            self._name = change.title
        if not isinstance(change, Follows):
            self.undoable.append((len(self.steps), self.state))
            self.redoable.clear()
        return state, words

    def _after(self, change: Change, author: str) -> State:
        before, state = self.state, change.apply(self.state)
        if isinstance(change, UpdateRule) and (rule := state.rule(change.rule.key)):
            is_rewritten = rule.text != (before.rule(rule.key) or change.rule).text
            state = state.with_rule(replace(rule, editor=author)) if is_rewritten else state
        if before.adopted is None or isinstance(change, Adopt):
            return state
        # Keeping one rule of a chosen model asks for nothing that it does not already give.
        added = change.rule if isinstance(change, AddRule) else None
        keeps = added and added.role == Role.FLAG and added.text in before.adopted.rules
        is_same_problem = state.problem(self._columns) == before.problem(self._columns)
        return state if keeps or is_same_problem else replace(state, adopted=None)

    def _step(self, number: int) -> Step:
        if not 0 <= number < len(self.steps):
            raise ValueError(f"there is no step {number}")
        return self.steps[number]


def _only_names(change: Change | None) -> bool:
    return isinstance(change, Rename) or (isinstance(change, SetWording) and set(change.changes) == {"title"})
