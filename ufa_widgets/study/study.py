"""The pair's shared work: a table, a split, and a log of edits."""

from __future__ import annotations

import getpass
import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from ufa_widgets.checks import checked_text, whole_number
from ufa_widgets.errors import ConflictError, OptionError, StorageError
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.evaluation.resampling.stability import RESAMPLES
from ufa_widgets.files import Destination, write_file
from ufa_widgets.flags.survey import survey
from ufa_widgets.learning.fit import warn_of
from ufa_widgets.learning.forms import FORMS
from ufa_widgets.study.log.entries import Glimpse
from ufa_widgets.study.new_data.carry_over import title_of
from ufa_widgets.study.new_data.changes import seen_before
from ufa_widgets.study.source import Roles
from ufa_widgets.tables.datasets import DEFAULT_DATASET, load_dataset
from ufa_widgets.tables.frames import as_frame
from ufa_widgets.tables.rows.counting import SAMPLING
from ufa_widgets.tables.rows.folds import most_folds
from ufa_widgets.tables.rows.leaks import about_leaks, about_repeated_people
from ufa_widgets.tables.rows.outcome import Cut, warn_of_guess
from ufa_widgets.tables.rows.splits import SplitPlan

from .edits.outcome import UseAllRows
from .log.entries import GiveReason, Redo, Restore, Reveal, Snapshot, Undo
from .log.journal import Journal
from .log.storage import refuse_existing
from .methods.editing import Editing
from .methods.evidence import Evidence
from .methods.exploring import Exploring
from .new_data.carry_over import carry_over
from .new_data.changes import Changes, successor
from .session import Session
from .solving.live import Progress
from .source import About, Source, choose_outcome, default_validation_share
from .views.digest import revealed_figures

if TYPE_CHECKING:
    import pandas as pd

    from .views.comparison import Comparison

FilePath = str | os.PathLike[str]
# On the edits that a built-in study opens with.
EXAMPLE_AUTHOR = "Example"


class Study(Editing, Exploring, Evidence):
    """A table, split before anything is learned from it, and every edit that the pair has made.

    Parameters
    ----------
    frame : DataFrame
        Of pandas, Polars or Arrow, with one row for each case.
    target : str
        The outcome's column.
    positive : label
        The class to catch. With two classes it is guessed: a word such as "yes", or else the rarer class.
        A warning says which, unless the labels are 0/1 or true/false.
    cut : float or str
        For a numeric outcome, instead of `positive`. Values above a number are positive; a text such as
        ``">= 6.5"`` or ``"< 60"`` gives another comparison.
    weight : str
        A column that says how much each row counts. No rule is learned from it, unless it is an amount that
        non-cases have too.
    weight_kind : "sampling", "counts" or "amount"
        What a weight is: how many in the population the row stands for, how many identical rows it is, or
        what catching it is worth if it is a case.
    groups : str
        A column that says which rows belong together. By default it is `split_by`, or a column of people's
        ids that repeat; False says that there are none.
    site : str
        The column of hospitals, regions or the like, for `by_site`. It is no predictor.
    time : str or a pair of str
        The column that says how long each row was followed, or those of its start and its end. Without it, a
        column that looks like follow-up is no predictor; False says that there is none.
    horizon : float or str
        With `time`: the outcome is the event by then. It is in the unit of `time`, or such as "5 years".
    competing : label or list
        The outcomes that rule the event out, such as death from another cause. The rest are censored.
    time_unit : "hours", "days", "weeks", "months" or "years"
        That of `time`, where its name does not say.
    validation, test : float
        Shares of the rows to hold out. The test rows stay sealed until `reveal_test`. `validation` is 0.2
        by default, or 0 where that part would hold under 100 cases; figures then come from cross-validation.
    split : "random", "group", "date" or a sequence
        By default "group" where there are `groups`, and otherwise "random". "group" and "date" use the
        column `split_by`. A sequence gives "train", "validation" or "test" for each row.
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
        validation: float | None = None,
        test: float = 0.2,
        split: str | Sequence[str] | None = None,
        split_by: str | None = None,
        random_state: int = 0,
        path: FilePath | None = None,
        author: str | None = None,
        title: str = "",
        weight: str | None = None,
        weight_kind: str = SAMPLING,
        groups: str | Literal[False] | None = None,
        site: str | None = None,
        time: str | tuple[str, str] | Literal[False] | None = None,
        horizon: float | str | None = None,
        competing: Any = None,
        time_unit: str | None = None,
    ) -> None:
        if path is not None:
            refuse_existing(Path(path))
        author = author_named(author)
        about, frame = About(checked_text("title", title)), as_frame(frame)
        outcome = choose_outcome(
            frame, target, positive, cut, time=time, horizon=horizon, competing=competing, time_unit=time_unit
        )
        method, given = (split, None) if isinstance(split, str | None) else ("given", split)
        if method == "group" and groups is None and isinstance(split_by, str) and split_by in frame:
            groups = split_by
        roles = Roles.of(frame, outcome, weight, weight_kind, groups, site)
        if method in (None, "group") and split_by is None and roles.groups:
            method, split_by = "group", roles.groups
        if validation is None:
            validation = default_validation_share(frame, outcome, roles)
        plan = SplitPlan(method or "random", split_by, validation, test, random_state)
        journal = Journal(Source.create(frame, outcome, plan, given, roles, about, author))
        training = journal.plan().training  # raises, before a file is made, if it holds one class
        warn_of_guess(outcome, positive)
        warn_of(
            [*about_leaks(survey(training).leaks), *about_repeated_people(journal.source.people_split_apart)]
        )
        self.session = Session(journal, author)
        self._settle_follow_up(time)
        if path is not None:
            journal.file = journal.write_to(path)
            self.session = Session(journal, author)

    @classmethod
    def of(cls, session: Session) -> Study:
        """The public face of a session."""
        study = cls.__new__(cls)
        study.session = session
        return study

    @classmethod
    def open(cls, path: FilePath, *, author: str | None = None) -> Study:
        """Resume a study. Others may have it open too. The file is data only: nothing in it is run."""
        return cls.of(Session.open(path, author_named(author)))

    @classmethod
    def from_dataset(
        cls, name: str = DEFAULT_DATASET, *, path: FilePath | None = None, author: str | None = None
    ) -> Study:
        """A study of built-in data, with its opening rules and options."""
        data = load_dataset(name)
        study = cls(data.frame, data.target, positive=data.positive, **data.follow_up, author=EXAMPLE_AUTHOR)
        source = study.session.journal.source
        columns = {name: replace(c, unit=data.units.get(name, "")) for name, c in source.columns.items()}
        about = About(data.title, data.story, data.suggested_rules, data.true_rules)
        study.session = Session(Journal(replace(source, columns=columns, about=about)), study.author)
        if data.options:
            study.set_options(**data.options)
        for text in data.opening_rules:
            study.add_rule(text)
        if path is not None:
            study.save_copy(path)
            return cls.open(path, author=author)
        study.author = author_named(author)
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
        self.session.catch_up()
        other.session.catch_up()
        change = carry_over(other.session.journal, self.session.journal, renamed or {})
        if seen := seen_before(other.session.journal, self.session.journal, renamed or {}):
            origin = title_of(other.session.journal)
            self.session.record(
                Glimpse(f"Took over work from {origin}, which had {seen:,} of the test rows in view")
            )
        self.session.record(change, reason)
        return change.left_behind

    def changes_in(self, frame: pd.DataFrame, *, renamed: Mapping[str, str] | None = None) -> Changes:
        """How `frame` differs from this study's table: in rows, columns and types. Print it to read it."""
        return Changes.of(self.session.journal.source, frame, renamed)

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
        self.session.catch_up()
        changes = self.changes_in(frame, renamed=renamed)
        journal = successor(self.session.journal, frame, changes, checked_text("title", title), self.author)
        Study.of(Session(journal, self.author)).carry_over(self, renamed=renamed)
        if path is not None:
            journal.file = journal.write_to(path)
        return Study.of(Session(journal, self.author))

    # History

    def undo(self) -> bool:
        """Take back the latest edit, whoever made it. Returns whether there was one."""
        return self.session.step_along(Undo())

    def redo(self) -> bool:
        """Bring back what `undo` took. Returns whether there was anything."""
        return self.session.step_along(Redo())

    def snapshot(self, name: str, *, reason: str = "") -> None:
        """Name the current state and store its models, to restore it or compare with it later."""
        if not checked_text("name", name):
            raise OptionError("A snapshot needs a name, such as 'before lunch'.")
        self.session.catch_up()
        if (earlier := self.session.journal.timeline.snapshots.get(name.strip())) is not None:
            message = (
                f"The snapshot {name!r} is moved here from step {earlier}, which restore({earlier}) gives."
            )
            warnings.warn(message, UserWarning, stacklevel=2)
        memories = {}
        for form in FORMS:
            with suppress(ConflictError):  # a state without a model can be named too
                memories[form] = self.session.journal.memory_of(self.session.result(form=form))
        handed = memories.pop(self.state.form, None)
        self.session.record(Snapshot(checked_text("name", name), handed, *memories.values()), reason)

    def restore(self, point: int | str, *, reason: str = "") -> None:
        """Go back to a step's number or a snapshot's name. This is an edit too, and can be undone."""
        self.session.record(Restore(self.session.step(point).number), reason)

    def give_reason(self, point: int | str, reason: str) -> None:
        """Add a reason to an earlier step. It joins the step's `reasons`, and replaces none."""
        self.session.record(GiveReason(self.session.step(point).number), reason)

    def reveal_test(self, *, reason: str = "") -> Figures:
        """The test rows' figures for the model that is being handed over: see `form` in `set_options`.

        Each reveal is logged and listed in the report.
        """
        result = self.session.result()
        test_rows = result.plan.workspace.test_rows()
        if not len(test_rows.table):
            how = (
                "The model now learns from them." if self.state.all_rows else "Start one with test= above 0."
            )
            raise OptionError(f"This study has no test rows. {how}")
        figures = result.figures_on(test_rows)
        self.session.record(Reveal(self.session.journal.memory_of(result, test=figures)), reason)
        return figures

    def use_all_rows(self, *, reason: str = "") -> None:
        """After `reveal_test`, learn from every row. The test figures stay, as the earlier model's."""
        if self.state.all_rows:
            raise OptionError("The model already learns from every row.")
        if self.state.adopted is not None:
            raise OptionError("A chosen model cannot be learned again. Keep its rules first, with keep_rule.")
        journal = self.session.journal
        if journal.source.test_size and not revealed_figures(journal.timeline, self.session.result()):
            raise OptionError(
                "Reveal this model's test figures first: afterwards no rows are left to test on."
            )
        self.session.record(UseAllRows(), reason)

    # Models

    def watch(self, listener: Callable[[Progress], None]) -> Callable[[], None]:
        """Solve in the background after each edit, until the returned function is called.

        `listener` hears of every edit and every better model, from any thread.
        A newer edit cancels an older solve.
        """

        def relay() -> None:
            listener(self.session.live.progress)

        self.session.live.watch(relay)
        return lambda: self.session.live.unwatch(relay)

    def compare(self, before: int | str, after: int | str | None = None) -> Comparison:
        """Two models rule by rule, with the rows whose prediction changed. `after` defaults to now."""
        from .views.comparison import Comparison

        return Comparison.of(self.session.result(before), self.session.result(after))

    def evaluate(self, *, folds: int | None = None, n_jobs: int | None = None) -> pd.DataFrame:
        """This model beside its rivals, on the validation rows or, with `folds` or without any, by
        cross-validation.

        The work goes through joblib, so ``joblib.parallel_config(backend="dask")`` sends it to a cluster.
        """
        from .views.evaluation import as_table, compare_models

        plan = self.session.journal.plan(self.state)
        if folds is None and not len(plan.workspace.validation):
            folds = max(2, min(5, most_folds(plan.training)))
        return as_table(compare_models(plan, folds=folds, n_jobs=n_jobs))

    # Hand-over

    def save_copy(self, path: Destination) -> None:
        """Write the whole study to a new file. Later edits do not reach the copy."""
        with suppress(StorageError):  # a copy is the way out when the file is lost or damaged
            self.session.catch_up()
        self.session.journal.copy_to(path)

    def to_script(self) -> str:
        """Python source whose ``rebuild(frame)`` gives a study in this state."""
        from .hand_over.script import script_of

        state, journal = self.state, self.session.journal
        plan = journal.plan(replace(state, wording=replace(state.wording, title=journal.timeline.title)))
        recalibration = None
        with suppress(ConflictError):  # a state without a model has a script too
            recalibration = state.recalibration and self.session.result(form="points").fit.recalibration
        return script_of(plan, recalibration)

    def card(self, path: FilePath | None = None) -> str:
        """One printable HTML page that is also an offline calculator, also written to `path` if given."""
        from .hand_over.reporting import card_of

        result = self.session.result()
        html = card_of(self.session.journal, result).to_html()
        if path is not None:
            write_file(path, html.encode())
        result.on_export("card")
        return html

    def report(
        self, path: FilePath | None = None, *, resamples: int = RESAMPLES, n_jobs: int | None = None
    ) -> str:
        """A self-contained, printable HTML report with no data rows, also written to `path` if given.

        The model is learned again on each of `resamples`, which is most of the time that this takes.
        """
        from .hand_over.reporting import report_of

        result = self.session.result()
        html = report_of(
            self.session.journal, result, whole_number("resamples", resamples, 1), n_jobs
        ).to_html()
        if path is not None:
            write_file(path, html.encode())
        result.on_export("report")
        return html


def author_named(name: str | None) -> str:
    if name is not None:
        return checked_text("author", name)
    try:
        return getpass.getuser()
    except (OSError, KeyError):  # a container may have no login name
        return "Someone"
