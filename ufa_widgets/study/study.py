"""The pair's shared work: a table, a split, and a log of edits."""

from __future__ import annotations

import getpass
import os
import warnings
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from ..checks import checked_text
from ..errors import ConflictError, OptionError, StorageError, TableWarning, suggestion
from ..evaluation.metrics import Figures
from ..files import write_file
from ..rules.conditions import Condition, Side
from ..tables.datasets import DEFAULT_DATASET, load_dataset
from ..tables.frames import as_frame
from ..tables.leaks import warn_of_leaks, warn_of_repeated_people
from ..tables.outcome import Cut
from ..tables.splits import SplitPlan
from . import requests
from .carry_over import carried_edits
from .edits import CarryOver, Change
from .live import Live, Progress
from .log.entries import Export, GiveReason, Redo, Restore, Reveal, Snapshot, Undo
from .log.journal import Journal
from .log.storage import StudyFile, refuse_existing
from .log.timeline import Step
from .result import Result
from .source import About, Source, choose_outcome
from .state import ExpertRule, State

if TYPE_CHECKING:
    import pandas as pd

    from .views.comparison import Comparison

FilePath = str | os.PathLike[str]
C = TypeVar("C", bound=Change)
_UNCHANGED: Any = object()
# On the edits that a built-in study opens with.
EXAMPLE_AUTHOR = "Example"


class Study:
    """A table, split before anything is learned from it, and every edit that the pair has made.

    Parameters
    ----------
    frame : DataFrame
        Of pandas, Polars or Arrow, with one row for each case.
    target : str
        The outcome's column.
    positive : label
        The class to catch. With two classes it is guessed: a word such as "yes", or else the rarer class.
    cut : float or str
        For a numeric outcome, instead of `positive`. Values above a number are positive; a text such as
        ``">= 6.5"`` or ``"< 60"`` gives another comparison.
    weight : str
        A column that says how much each row counts, such as a loan's amount. No rule is learned from it.
    validation, test : float
        Shares of the rows to hold out. The test rows stay sealed until `reveal_test`.
    split : "random", "group", "date" or a sequence
        "group" and "date" use the column `split_by`. A sequence gives "train", "validation" or "test"
        for each row.
    path : path
        A new .ufa file, written at each edit. Use `Study.open` for one that exists.
    author : str
        The name on this object's edits; by default the login name.

    Every edit takes ``reason=``, which goes into the history.

    Examples
    --------
    >>> study = Study.from_dataset("tictactoe")
    >>> key = study.add_rule("middle_middle = x and ...")
    >>> study.solve().similarity.retained
    1.0
    """

    def __init__(
        self,
        frame: pd.DataFrame,
        target: str,
        *,
        positive: Any = None,
        cut: Cut | None = None,
        validation: float = 0.2,
        test: float = 0.2,
        split: str | Sequence[str] = "random",
        split_by: str | None = None,
        random_state: int = 0,
        path: FilePath | None = None,
        author: str | None = None,
        title: str = "",
        weight: str | None = None,
    ) -> None:
        if path is not None:
            refuse_existing(Path(path))
        author = _author(author)
        method, given = (split, None) if isinstance(split, str) else ("given", split)
        plan = SplitPlan(method, split_by, validation, test, random_state)
        about, frame = About(checked_text("title", title)), as_frame(frame)
        outcome = choose_outcome(frame, target, positive, cut)
        journal = Journal(Source.create(frame, outcome, plan, given, weight, about, author))
        training = journal.plan().training  # raises, before a file is made, if it holds one class
        warn_of_leaks(training.table, training.positive)
        if method == "random":
            warn_of_repeated_people(frame)
        if path is not None:
            journal.file = StudyFile.create(path, journal.source)
        self._attach(journal, author)

    @classmethod
    def open(cls, path: FilePath, *, author: str | None = None) -> Study:
        """Resume a study. Others may have it open too. The file is data only: nothing in it is run."""
        file = StudyFile(path)
        journal = Journal(file.source(), file)
        journal.catch_up()
        study = cls.__new__(cls)
        study._attach(journal, _author(author))
        return study

    @classmethod
    def from_dataset(
        cls, name: str = DEFAULT_DATASET, *, path: FilePath | None = None, author: str | None = None
    ) -> Study:
        """A study of built-in data, with its opening rules and options."""
        data = load_dataset(name)
        study = cls(data.frame, data.target, positive=data.positive, author=EXAMPLE_AUTHOR)
        source = study._journal.source
        columns = {name: replace(c, unit=data.units.get(name, "")) for name, c in source.columns.items()}
        about = About(data.title, data.story, data.suggested_rules, data.true_rules)
        study._attach(Journal(replace(source, columns=columns, about=about)), study.author)
        if data.options:
            study.set_options(**data.options)
        for text in data.opening_rules:
            study.add_rule(text)
        if path is not None:
            study.save_copy(path)
            return cls.open(path, author=author)
        study.author = _author(author)
        return study

    def _attach(self, journal: Journal, author: str) -> None:
        self.author = author
        self._journal = journal
        self._live = Live(journal.plan, self._solved, self._catch_up if journal.file else None)

    def __repr__(self) -> str:
        state = self.state
        return f"<Study of {state.outcome}: {len(state.rules)} rules, {len(self.history) - 1} edits>"

    # What the study holds

    @property
    def path(self) -> Path | None:
        """The study's file, if it has one."""
        return self._journal.file.path if self._journal.file else None

    @property
    def fingerprint(self) -> str:
        """A SHA-256 of the table's names and cells, whatever file they came from."""
        return self._journal.source.fingerprint

    @property
    def state(self) -> State:
        """All that has been decided, as one immutable value. Equal states give equal models."""
        self._catch_up()
        return self._journal.timeline.state

    @property
    def rules(self) -> tuple[ExpertRule, ...]:
        """The expert's rules, with `key`, `text`, `weight`, `required`, `enabled`, `note` and `author`."""
        return self.state.rules

    @property
    def history(self) -> list[Step]:
        """Each step, with `number`, `summary`, `author`, `time`, `reason` and the `state` after it."""
        self._catch_up()
        return list(self._journal.timeline.steps)

    def thresholds(self, variable: str) -> tuple[Condition | None, Condition | None]:
        """The variable's low and high sliders. A side with no valid tail is None until someone sets it."""
        plan = self._journal.plan(self.state)
        requests.numeric_column(plan, variable)
        return plan.slider(variable, Side.BELOW), plan.slider(variable, Side.ABOVE)

    # Edits

    def set_threshold(
        self,
        variable: str,
        *,
        above: float | None = None,
        below: float | None = None,
        inclusive: bool = False,
        reason: str = "",
    ) -> None:
        """Move a slider: `above` is ``>`` and `below` is ``<``; `inclusive` adds "or equal"."""
        self._edit(requests.set_threshold, reason, variable, below, above, inclusive)

    def reset_threshold(self, variable: str, *, side: str | None = None, reason: str = "") -> None:
        """Go back to what the search found, on the side "below" or "above", or on both."""
        self._edit(requests.reset_threshold, reason, variable, side)

    def add_rule(
        self, text: str, *, weight: float | None = None, required: bool = False, reason: str = ""
    ) -> str:
        """Add a rule, group or template. Returns its key."""
        return self._edit(requests.add_rule, reason, text, weight, required, self.author).rule.key

    def update_rule(
        self,
        key: str,
        text: str | None = None,
        *,
        weight: float | None = _UNCHANGED,
        required: bool = _UNCHANGED,
        enabled: bool = _UNCHANGED,
        reason: str = "",
    ) -> None:
        """Change what is given and keep the rest. ``weight=None`` goes back to the study's `rule_weight`."""
        given = {"weight": weight, "required": required, "enabled": enabled}
        self._edit(
            requests.update_rule, reason, key, text, {k: v for k, v in given.items() if v is not _UNCHANGED}
        )

    def remove_rule(self, key: str, *, reason: str = "") -> None:
        """Take a rule out of the list. To keep it there unused, pass ``enabled=False`` to `update_rule`."""
        self._edit(requests.remove_rule, reason, key)

    def set_options(self, *, reason: str = "", **options: Any) -> None:
        """Set `budget`, `max_conditions`, `forbidden`, `rule_weight`, `distance_weight`, `miss_cost`,
        `describe` or `effort`, as in `RuleSetClassifier`. ``grid=True`` lets the solver try other cuts
        on variables whose sliders nobody has set.
        """
        self._edit(requests.set_options, reason, options)
        self._warn_of_detours(options.get("forbidden", ()))

    def set_missing(self, variable: str, codes: Any, *, reason: str = "") -> None:
        """Declare values, such as ``[0, -9]``, that mean "not measured". The model keeps them."""
        self._edit(requests.set_column, reason, variable, {"missing": [] if codes is None else codes})

    def set_column(
        self,
        variable: str,
        *,
        kind: str | None = None,
        use: bool | None = None,
        label: str | None = None,
        unit: str | None = None,
        reason: str = "",
    ) -> None:
        """Retype a column as "number" or "category", leave it out or bring it in, or name it for the page."""
        given = {"kind": kind, "use": use, "label": label, "unit": unit}
        self._edit(requests.set_column, reason, variable, {k: v for k, v in given.items() if v is not None})
        self._warn_of_detours([] if use is None else [variable])

    def add_variable(self, name: str, formula: str, *, reason: str = "") -> None:
        """Derive a product or ratio, such as ``"heart_rate / systolic_bp"``, with sliders of its own."""
        self._edit(requests.add_variable, reason, name, formula)

    def set_outcome(
        self, target: str, *, positive: Any = None, cut: Cut | None = None, reason: str = ""
    ) -> None:
        """Predict another column or class. The split stays as it is, so the test rows stay sealed.

        The former outcome is left out until ``set_column(name, use=True)`` brings it in.
        """
        self._edit(requests.set_outcome, reason, target, positive, cut)

    def carry_over(self, other: Study, *, reason: str = "") -> list[str]:
        """Take over another study's rules, thresholds and settings in one edit. Returns what did not fit."""
        self._catch_up()
        edits, left_behind = carried_edits(other._journal.plan(other.state), self._journal)
        self._record(CarryOver(other.path.name if other.path else "another study", edits), reason)
        return left_behind

    # History

    def undo(self) -> bool:
        """Take back the latest edit, whoever made it. Returns whether there was one."""
        return self._step_along(Undo())

    def redo(self) -> bool:
        """Bring back what `undo` took. Returns whether there was anything."""
        return self._step_along(Redo())

    def snapshot(self, name: str, *, reason: str = "") -> None:
        """Name the current state and store its model, to restore it or compare with it later."""
        if not checked_text("name", name):
            raise OptionError("A snapshot needs a name, such as 'before lunch'.")
        try:
            memory = self._journal.memory_of(self.solve())
        except ConflictError:  # a state without a model can be named too
            memory = None
        self._record(Snapshot(checked_text("name", name), memory), reason)

    def restore(self, point: int | str, *, reason: str = "") -> None:
        """Go back to a step's number or a snapshot's name. This is an edit too, and can be undone."""
        self._record(Restore(self._step(point).number), reason)

    def give_reason(self, point: int | str, reason: str) -> None:
        """Add a reason to an earlier step, or change it."""
        self._record(GiveReason(self._step(point).number), reason)

    def reveal_test(self, *, reason: str = "") -> Figures:
        """The current model's figures on the test rows. Each reveal is logged and listed in the report."""
        result = self.solve()
        test_rows = result.plan.workspace.test_rows()
        if not len(test_rows.table):
            raise OptionError("This study has no test rows. Start one with test= above 0.")
        figures = result.figures_on(test_rows)
        self._record(Reveal(self._journal.memory_of(result, test=figures)), reason)
        return figures

    # Models

    def solve(self, point: int | str | None = None) -> Result:
        """The model for the current state, or for a step's number or a snapshot's name.

        A state that was revealed, named or exported gives the model that was stored then.
        """
        state = self.state if point is None else self._step(point).state
        result = self._live.final(state) or self._solved(state)
        self._live.publish(result)
        return result

    def watch(self, listener: Callable[[Progress], None]) -> Callable[[], None]:
        """Solve in the background after each edit, until the returned function is called.

        `listener` hears of every edit and every better model, from any thread.
        A newer edit cancels an older solve.
        """

        def relay() -> None:
            listener(self._live.progress)

        self._live.watch(relay)
        return lambda: self._live.unwatch(relay)

    def compare(self, before: int | str, after: int | str | None = None) -> Comparison:
        """Two models rule by rule, with the rows whose prediction changed. `after` defaults to now."""
        from .views.comparison import Comparison

        return Comparison.of(self.solve(before), self.solve(after))

    def evaluate(self, *, folds: int | None = None, n_jobs: int | None = None) -> pd.DataFrame:
        """This model beside its rivals, on the validation rows or, with `folds`, by cross-validation.

        The work goes through joblib, so ``joblib.parallel_config(backend="dask")`` sends it to a cluster.
        """
        from .views.evaluation import as_table, compare_models

        return as_table(compare_models(self._journal.plan(self.state), folds=folds, n_jobs=n_jobs))

    # Hand-over

    def save_copy(self, path: FilePath) -> None:
        """Write the whole study to a new file. Later edits do not reach the copy."""
        with suppress(StorageError):  # a copy is the way out when the file is lost or damaged
            self._catch_up()
        StudyFile.create(path, self._journal.source, list(self._journal.timeline.entries))

    def to_script(self) -> str:
        """Python source whose ``rebuild(frame)`` gives a study in this state."""
        from .hand_over import script_of

        return script_of(self._journal.plan(self.state))

    def report(self, path: FilePath | None = None) -> str:
        """A self-contained, printable HTML report with no data rows, also written to `path` if given."""
        from .hand_over import report_of

        result = self.solve()
        html = report_of(self._journal, result).to_html()
        if path is not None:
            write_file(path, html.encode())
        result.on_export("report")
        return html

    def _warn_of_detours(self, names: Container[str]) -> None:
        for name, derived in self._journal.plan().detours():
            if name in names:
                message = (
                    f"{name!r} is left out, but rules can still use it through {derived!r}. "
                    f"To leave that out too: set_column({derived!r}, use=False)."
                )
                warnings.warn(message, TableWarning, stacklevel=3)

    def _solved(self, state: State, *live: Any) -> Result:
        result = self._journal.solve(state, *live)
        result.on_export = partial(self._remember_export, result)
        return result

    def _remember_export(self, result: Result, form: str) -> None:
        exported = ((entry.details["form"], kept.state) for entry, kept in self._journal.timeline.exports)
        if (form, result.plan.state) not in exported:
            with suppress(StorageError):  # an export is the way out of a file that is lost or read-only
                self._record(Export(form, self._journal.memory_of(result)))

    def _edit(self, request: Callable[..., C], reason: str, *arguments: Any) -> C:
        # Against the state last seen first: an edit made at the same moment as another still enters the log.
        while True:
            seen = len(self._journal.timeline.entries)
            try:
                change = request(self._journal.plan(), *arguments)
            except ValueError:
                if not self._catch_up():
                    raise
            else:
                if self._record(change, reason, seen if change.is_exclusive else None):
                    return change

    def _record(self, change: Change, reason: str = "", seen: int | None = None) -> bool:
        is_recorded = self._journal.record(change, self.author, reason, seen)
        self._live.changed()
        return is_recorded

    def _catch_up(self) -> bool:
        if has_grown := self._journal.catch_up():
            self._live.changed()
        return has_grown

    def _step_along(self, change: Undo | Redo) -> bool:
        self._catch_up()
        timeline = self._journal.timeline
        if possible := bool(timeline.undoable if isinstance(change, Undo) else timeline.redoable):
            self._record(change)
        return possible

    def _step(self, point: int | str) -> Step:
        steps, snapshots = self.history, self._journal.timeline.snapshots
        if isinstance(point, str):
            if point not in snapshots:
                hint = suggestion(point, snapshots) if snapshots else "Save one with snapshot()."
                raise OptionError(f"There is no snapshot {point!r}. {hint}")
            return steps[snapshots[point]]
        if point not in range(len(steps)):
            raise OptionError(f"There is no step {point!r}. The history runs from 0 to {len(steps) - 1}.")
        return steps[int(point)]


# For the page and the commands, which need more of a study than its users do.


def journal_of(study: Study) -> Journal:
    return study._journal


def progress_of(study: Study) -> Progress:
    return study._live.progress


def with_notices(study: Study, notices: Sequence[str]) -> Study:
    """A new study in memory, now with what the reader said about its file."""
    source = study._journal.source
    study._attach(Journal(replace(source, about=replace(source.about, notices=tuple(notices)))), study.author)
    return study


def read_into_memory(path: FilePath) -> Study:
    """For a file that will not last, such as an upload."""
    study = Study.open(path)
    study._journal.file = None
    study._attach(study._journal, study.author)
    return study


def _author(name: str | None) -> str:
    if name is not None:
        return checked_text("author", name)
    try:
        return getpass.getuser()
    except (OSError, KeyError):  # a container may have no login name
        return "Someone"
