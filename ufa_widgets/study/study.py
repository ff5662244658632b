"""The pair's shared work: a table, a split, and a log of edits."""

from __future__ import annotations

import getpass
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ufa_widgets.checks import checked_text
from ufa_widgets.errors import ConflictError, OptionError, StorageError
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.files import write_file
from ufa_widgets.messages import PAGE
from ufa_widgets.tables.datasets import DEFAULT_DATASET, load_dataset
from ufa_widgets.tables.frames import as_frame
from ufa_widgets.tables.rows.leaks import warn_of_leaks, warn_of_repeated_people
from ufa_widgets.tables.rows.outcome import Cut
from ufa_widgets.tables.rows.splits import SplitPlan

from .edits import rule_requests
from .edits.change import CarryOver
from .log.entries import GiveReason, Redo, Restore, Reveal, Snapshot, Undo
from .log.journal import Journal
from .log.storage import StudyFile, refuse_existing
from .methods.editing import Editing
from .methods.evidence import Evidence
from .methods.exploring import Exploring
from .methods.scoring import Scoring
from .new_data.carry_over import carry_over
from .new_data.changes import Changes, successor
from .solving.live import Progress
from .solving.result import AnyResult
from .source import About, Source, choose_outcome

if TYPE_CHECKING:
    import pandas as pd

    from .views.comparison import Comparison

FilePath = str | os.PathLike[str]
# On the edits that a built-in study opens with.
EXAMPLE_AUTHOR = "Example"


class Study(Editing, Exploring, Scoring, Evidence):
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
            journal.file = journal.write_to(path)
        self._attach(journal, author)

    @classmethod
    def open(cls, path: FilePath, *, author: str | None = None) -> Study:
        """Resume a study. Others may have it open too. The file is data only: nothing in it is run."""
        file = StudyFile(path)
        journal = Journal(file.source(), file)
        journal.catch_up()
        return study_on(journal, _author(author), cls)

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

    def __repr__(self) -> str:
        state = self.state
        return f"<Study of {state.outcome}: {len(state.rules)} rules, {len(self.history) - 1} edits>"

    # New data

    def carry_over(
        self, other: Study, *, renamed: Mapping[str, str] | None = None, reason: str = ""
    ) -> list[str]:
        """Take over another study's rules, thresholds and settings in one edit. Returns what did not fit.

        `renamed` maps its column names to this study's. Its reveals go on this study's record.
        """
        self._catch_up()
        other._catch_up()
        change = carry_over(other._journal, self._journal, renamed or {})
        self._record(change, reason)
        return change.left_behind

    def changes_in(self, frame: pd.DataFrame, *, renamed: Mapping[str, str] | None = None) -> Changes:
        """How `frame` differs from this study's table: in rows, columns and types. Print it to read it."""
        return Changes.of(self._journal.source.frame, frame, renamed)

    def with_new_data(
        self,
        frame: pd.DataFrame,
        *,
        renamed: Mapping[str, str] | None = None,
        path: FilePath | None = None,
        title: str = "",
    ) -> Study:
        """A new study of a changed table, with this one's work. This study stays as it is.

        Rows that were here stay in their part, and the reveals stay on the record. `renamed` maps old
        column names to new ones. What did not fit is in the new study's ``state.pending``.
        """
        self._catch_up()
        changes = self.changes_in(frame, renamed=renamed)
        journal = successor(self._journal, frame, changes, checked_text("title", title), self.author)
        study_on(journal, self.author).carry_over(self, renamed=renamed)
        if path is not None:
            journal.file = journal.write_to(path)
        return study_on(journal, self.author)

    # History

    def undo(self) -> bool:
        """Take back the latest edit, whoever made it. Returns whether there was one."""
        return self._step_along(Undo())

    def redo(self) -> bool:
        """Bring back what `undo` took. Returns whether there was anything."""
        return self._step_along(Redo())

    def snapshot(self, name: str, *, reason: str = "") -> None:
        """Name the current state and store its models, to restore it or compare with it later."""
        if not checked_text("name", name):
            raise OptionError("A snapshot needs a name, such as 'before lunch'.")
        self._catch_up()
        if (earlier := self._journal.timeline.snapshots.get(name.strip())) is not None:
            message = (
                f"The snapshot {name!r} is moved here from step {earlier}, which restore({earlier}) gives."
            )
            warnings.warn(message, UserWarning, stacklevel=2)
        memories = {}
        for form, solve in (("rules", self.solve), ("points", self.solve_points)):
            with suppress(ConflictError):  # a state without a model can be named too
                memories[form] = self._journal.memory_of(solve())
        handed = memories.pop(self.state.form, None)
        self._record(Snapshot(checked_text("name", name), handed, *memories.values()), reason)

    def restore(self, point: int | str, *, reason: str = "") -> None:
        """Go back to a step's number or a snapshot's name. This is an edit too, and can be undone."""
        self._record(Restore(self._step(point).number), reason)

    def give_reason(self, point: int | str, reason: str) -> None:
        """Add a reason to an earlier step. It joins the step's `reasons`, and replaces none."""
        self._record(GiveReason(self._step(point).number), reason)

    def reveal_test(self, *, reason: str = "") -> Figures:
        """The test rows' figures for the model that is being handed over: see `form` in `set_options`.

        Each reveal is logged and listed in the report.
        """
        result = self._handed_over()
        test_rows = result.plan.workspace.test_rows()
        if not len(test_rows.table):
            raise OptionError("This study has no test rows. Start one with test= above 0.")
        figures = result.figures_on(test_rows)
        self._record(Reveal(self._journal.memory_of(result, test=figures)), reason)
        return figures

    # Models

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

        return Comparison.of(self._handed_over(before), self._handed_over(after))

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
        self._journal.write_to(path)

    def to_script(self) -> str:
        """Python source whose ``rebuild(frame)`` gives a study in this state."""
        from .hand_over.script import script_of

        return script_of(self._journal.plan(self.state))

    def card(self, path: FilePath | None = None) -> str:
        """One printable HTML page that is also an offline calculator, also written to `path` if given."""
        from .hand_over.reporting import card_of

        result = self._handed_over()
        html = card_of(self._journal, result).to_html()
        if path is not None:
            write_file(path, html.encode())
        result.on_export("card")
        return html

    def report(self, path: FilePath | None = None) -> str:
        """A self-contained, printable HTML report with no data rows, also written to `path` if given."""
        from .hand_over.reporting import report_of

        result = self._handed_over()
        html = report_of(self._journal, result).to_html()
        if path is not None:
            write_file(path, html.encode())
        result.on_export("report")
        return html


# For the page and the commands, which need more of a study than its users do.


def journal_of(study: Study) -> Journal:
    return study._journal


def study_on(journal: Journal, author: str, kind: type[Study] = Study) -> Study:
    study = kind.__new__(kind)
    study._attach(journal, author)
    return study


def saved_when_edited(study: Study, place: Path) -> Study:
    """A study in memory that makes its file at the next edit."""
    study._journal.place = place
    return study_on(study._journal, study.author)


def apply_remedy(study: Study, key: str, weight: float | None, options: Mapping[str, Any]) -> None:
    study._edit(rule_requests.apply_remedy, "", key, weight, options)


def start_afresh(study: Study, earlier: str) -> None:
    study._record(CarryOver(earlier))


def add_rules(study: Study, texts: Sequence[str]) -> None:
    """Each becomes an entry of its own, and all are one step."""
    study._edit(rule_requests.add_rules, "", texts, study.author)


def plain(study: Study) -> Study:
    """Studies that the page and the command start learn plain rules."""
    author, study.author = study.author, study.history[0].author
    study.set_options(style="plain")
    study.author = author
    return study


def handed_over(study: Study) -> AnyResult:
    return study._handed_over()


def progress_of(study: Study) -> Progress:
    return study._live.progress


def with_notices(study: Study, notices: Sequence[str]) -> Study:
    """A new study in memory, now with what the reader said about its file."""
    journal = study._journal
    journal.source = replace(
        journal.source, about=replace(journal.source.about, notices=tuple(map(PAGE.reads, notices)))
    )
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
