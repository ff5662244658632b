"""The Evaluate tab: the pair's model beside its rivals, and what each budget would cost."""

from __future__ import annotations

from joblib import parallel_config
from joblib.parallel import get_active_backend

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.checks import one_of
from ufa_widgets.errors import UfaError
from ufa_widgets.study.solving.worker import Cancelled
from ufa_widgets.study.views.evaluation import Evaluation, compare_models
from ufa_widgets.study.workspace import Plan
from ufa_widgets.widgets.core.link import Link, explain
from ufa_widgets.widgets.core.panel import Panel, box, set_visible

from .chart import BudgetChart

_FOLDS = {"": None, "5": 5, "10": 10}


class EvaluatePanel(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-evaluate")
        self._worker = self.worker("evaluation")
        self._folds: int | None = None
        self._asked: object = None
        self._evaluation: Evaluation | None = None
        self._answered: object = None
        self._progress, self._error, self._is_stopped = (0, 1), "", False

        self._head, self._table = (
            self.view("evaluate/head.html"),
            self.view("evaluate/table.html", "ufa-scroll"),
        )
        self._above, self._below = self.view("evaluate/curve.html"), self.view("evaluate/budgets.html")
        self._chart = BudgetChart(self.guarded(self.on_budget))
        self._curve = box(
            box(self._above, self._chart.figure, self._below, classes="ufa-scroll"), classes="ufa-column"
        )
        self.children = [box(self._head, self._table, classes="ufa-column"), self._curve]

    def draw(self) -> None:
        plan = self.link.journal.plan()
        has_validation = bool(len(plan.workspace.validation))
        self._folds = self._folds or (None if has_validation else 5)
        if self._asked != (plan.state, self._folds):
            self._start(plan, self._folds)
        is_stale, evaluation = self._answered != self._asked, self._evaluation
        status = (
            "done"
            if not is_stale
            else "error"
            if self._error
            else "stopped"
            if self._is_stopped
            else "running"
        )
        self._head.show(
            status=status,
            progress=self._progress,
            error=self._error,
            folds=self._folds,
            has_validation=has_validation,
        )
        self._table.show(evaluation=evaluation, is_stale=is_stale, status=status)
        has_budgets = evaluation is not None and plan.state.form == "rules"
        set_visible(self._curve, has_budgets)
        if evaluation is not None and has_budgets:
            context = {"evaluation": evaluation, "budget": plan.state.options.budget, "is_stale": is_stale}
            self._above.show(**context)
            self._below.show(**context)
            self._chart.show(evaluation, plan.state.options.budget)

    def on_folds(self, value: str) -> None:
        self._folds = _FOLDS[one_of("The number of folds", value, tuple(_FOLDS))]

    def on_cancel(self) -> None:
        self._worker.cancel()
        self._is_stopped = True

    def on_run(self) -> None:
        self._asked = None

    def on_budget(self, budget: int) -> None:
        if budget != self.study.state.options.budget:
            self.study.set_options(budget=budget)

    def _start(self, plan: Plan, folds: int | None) -> None:
        self._asked = question = plan.state, folds
        self._progress, self._error, self._is_stopped = (0, 1), "", False
        # joblib's configuration belongs to a thread, so the job is handed this one's.
        backend, n_jobs = get_active_backend()

        def on_progress(done: int, total: int) -> None:
            self._progress = done, total
            self.link.redraw_soon()

        def job(replaced: Checkpoint) -> None:
            def checkpoint() -> None:
                replaced()
                # An edit on another tab must not leave this competing with the solver.
                if (state := self.link.journal.timeline.state) is not plan.state and state != plan.state:
                    self._asked = None if self._asked is question else self._asked
                    raise Cancelled

            try:
                with parallel_config(backend=backend, n_jobs=n_jobs or backend.default_n_jobs):
                    evaluation = compare_models(
                        plan,
                        folds=folds,
                        curve=plan.state.form == "rules",
                        earlier=self._evaluation,
                        on_progress=on_progress,
                        checkpoint=checkpoint,
                    )
                self._evaluation, self._answered = evaluation, question
            except Cancelled:
                raise
            except Exception as failure:
                replaced()
                self._error = explain(failure)
                if not isinstance(failure, UfaError):
                    raise
            finally:
                self.link.redraw_soon()

        self._worker.submit(None if self._answered == question else job)
