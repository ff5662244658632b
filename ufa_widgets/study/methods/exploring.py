"""Looking beyond the one model that the solver gave, and choosing another."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict

from ufa_widgets.checkpoints import carry_on
from ufa_widgets.checks import checked_number, whole_number
from ufa_widgets.errors import OptionError
from ufa_widgets.evaluation.exploring.ideas import Idea, ideas
from ufa_widgets.evaluation.resampling.stability import Stability, stability
from ufa_widgets.learning.goals import GOALS
from ufa_widgets.study.edits.options import Adopt
from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.views.advice import Remedy, remedies
from ufa_widgets.study.views.choices import Choices, alternatives_to, trade_off_around, with_rules

from .core import StudyCore


class Exploring(StudyCore):
    """Refits go through joblib, so `n_jobs` or ``joblib.parallel_config(backend="dask")`` spreads them."""

    def trade_off(self, *, n_jobs: int | None = None) -> Choices:
        """About twelve models, from few false alarms to few misses, under the current kind of goal.

        Where the cost of a miss leaves a gap between two models, a `min_sensitivity` fills it.

        It is a list of results, each of which can go to `adopt`. ``to_frame()`` gives their figures.
        """
        return trade_off_around(self.solve(), n_jobs)

    def alternatives(self, n: int = 5, *, within: float | None = None, n_jobs: int | None = None) -> Choices:
        """Up to `n` models nearly as good as this one, and as unlike it and each other as can be.

        `within` is how far their objective may lie above it, as a share. By default it is 5%, or the
        objective's standard error if that is more. The list's `within` states it in errors.
        """
        share = None if within is None else checked_number("within", within)
        if share is not None and share < 0:
            raise OptionError(f"within must be a share from 0 up, such as 0.05, not {within!r}.")
        return alternatives_to(self.solve(), whole_number("n", n, 1), share, n_jobs)

    def stability(self, resamples: int = 100, *, n_jobs: int | None = None) -> Stability:
        """Refit on resampled training rows: how often each rule recurs, and each figure's optimism.

        It is of the model that is being handed over.
        """
        resamples = whole_number("resamples", resamples, 1)
        return stability(self.session.result().fit, resamples, n_jobs)

    def ideas(self, n: int = 3) -> list[Idea]:
        """Rules that would catch the most of the cases that the model misses. Each has been tried."""
        return ideas(self.solve().fit, whole_number("n", n, 1))

    def remedies(self) -> list[Remedy]:
        """What the page offers for overfitting, for a goal without `confidence` that slips, or where free
        rules do clearly better. Each has been tried; take it with ``set_options(**remedy.options)``.
        """
        return list(remedies(self.solve(), carry_on).values())

    def adopt(self, choice: Result | Sequence[str] | None, *, reason: str = "") -> None:
        """Make a model of `trade_off` or `alternatives`, or a list of rules, the study's own.

        It stays until an edit changes what the solver is given; `keep_rule` makes a rule outlast that.
        None goes back to the solver's model.
        """
        state = self.state
        if choice is None:
            self.session.record(Adopt(None), reason)
            return
        if isinstance(choice, list | tuple):
            choice = with_rules(self.solve(), choice)
        if not isinstance(choice, Result) or choice.plan.state.adopted is None:
            raise OptionError("adopt takes one of the models that trade_off() or alternatives() returned.")
        wanted, now = asdict(choice.plan.state.options), asdict(state.options)
        change = Adopt(choice.plan.state.adopted, {k: v for k, v in wanted.items() if v != now[k]})
        columns = self.session.journal.source.columns
        is_current = change.apply(state).problem(columns) == choice.plan.state.problem(columns)
        if not is_current or not set(change.options) <= {"miss_cost", *GOALS}:
            raise OptionError("The study has changed since this model was found. Ask for the choices again.")
        self.session.record(change, reason)
