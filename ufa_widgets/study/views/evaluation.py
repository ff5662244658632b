"""The pair's model beside its rivals, on rows that none of them was fitted on. Test rows are never read."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.errors import OptionError
from ufa_widgets.evaluation.measures.estimates import with_intervals
from ufa_widgets.evaluation.measures.figures import MEASURES, Figures
from ufa_widgets.evaluation.resampling.held_out import cross_validation
from ufa_widgets.evaluation.rivals.contenders import (
    EXPERT,
    JOINT,
    MACHINE,
    as_it_is,
    expert_rules,
    rivals,
    rule_model,
)
from ufa_widgets.evaluation.rivals.slider_flags import flag_finder
from ufa_widgets.learning.resampling import Method, Split, held_rows, predict_held
from ufa_widgets.learning.rule_sets.tuning import budgets_to_try
from ufa_widgets.study.solving.result import solve
from ufa_widgets.study.workspace import Plan


@dataclass(frozen=True)
class Score:
    """Counts are pooled over the folds. `conditions` is the mean size of a rule model, and NaN for others."""

    figures: Figures
    cost: float
    conditions: float


@dataclass(frozen=True)
class Evaluation:
    """`curve` has the joint model at each budget. `folds` is None where the validation rows were used."""

    plan: Plan
    folds: int | None
    miss_cost: float
    models: dict[str, Score]
    curve: dict[int, Score]

    @property
    def can_flag(self) -> bool:
        return bool(flag_finder(self.plan.training, self.plan.spec, None).names)

    @property
    def best_budget(self) -> int | None:
        """The smallest of the budgets with the lowest cost."""
        return min(self.curve, key=lambda budget: (self.curve[budget].cost, budget), default=None)


def compare_models(
    plan: Plan,
    *,
    folds: int | None = None,
    n_jobs: int | None = None,
    curve: bool = False,
    earlier: Evaluation | None = None,
    on_progress: Callable[[int, int], None] = lambda done, total: None,
    checkpoint: Checkpoint = carry_on,
) -> Evaluation:
    """Score every model on the validation rows or, with `folds`, across the training and validation rows.

    `checkpoint` cancels the work by raising. The backend is whichever joblib is configured to use.
    An `earlier` evaluation saves most of the work when only the budget has changed.
    """
    workspace = plan.workspace
    if folds is None and not len(workspace.validation):
        raise OptionError("This study has no validation rows. Use cross-validation instead (folds=5).")
    splits = (
        [Split(plan.training, workspace.validation)]
        if folds is None
        else cross_validation(workspace.unsealed, folds)
    )
    # A goal sets no price on a miss. At equal prices, flagging nobody would beat most screening rules.
    priced = plan.spec.with_options(miss_cost="balanced") if plan.spec.options.goals else plan.spec
    miss_cost = priced.options.cost_of_miss(plan.training)
    spec = (plan.spec if folds is None else plan.spec_for_folds).with_options(miss_cost=miss_cost)

    jobs: dict[str | int, tuple[Method, Any]] = dict(rivals(spec, plan.state.correction).items())
    same_as: dict[str | int, str] = {}
    if not expert_rules(plan.training, spec):
        del jobs[EXPERT]
    # A chosen model cannot be learned again, so folds get the solver's own.
    is_chosen = plan.state.adopted is not None and folds is None
    if is_chosen:
        jobs[JOINT] = as_it_is, solve(plan).fit.model
    elif not spec.lines and not spec.sliders:
        same_as[MACHINE] = JOINT
    if curve:
        budgets = {*budgets_to_try(plan.training, spec)}
        if spec.options.budget != "auto":
            budgets.add(spec.options.budget)
            same_as |= {} if is_chosen else {spec.options.budget: JOINT}
        jobs |= {b: (rule_model, spec.with_options(budget=b)) for b in sorted(budgets) if b > 0}

    known = _still_true(earlier, plan, None if folds is None else len(splits))
    wanted = {key: job for key, job in jobs.items() if key not in same_as and key not in known}
    pooled = held_rows(splits)
    for key, made in predict_held(wanted, splits, n_jobs, checkpoint, on_progress).items():
        figures = Figures.of(pooled, made.positive)
        known[key] = Score(figures, figures.cost(miss_cost), made.conditions)
    scores = {key: known[same_as.get(key, key)] for key in jobs if same_as.get(key, key) in known}
    return Evaluation(
        plan,
        None if folds is None else len(splits),
        miss_cost,
        {key: score for key, score in scores.items() if isinstance(key, str)},
        {key: score for key, score in scores.items() if isinstance(key, int)},
    )


def as_table(evaluation: Evaluation) -> pd.DataFrame:
    """One row a model: each measure with its 95% interval, the counts, the cost and the size."""

    def cells(score: Score) -> dict[str, float]:
        row = with_intervals({measure: getattr(score.figures, measure) for measure in MEASURES})
        return row | score.figures.counts | {"cost": score.cost, "conditions": score.conditions}

    models = evaluation.models
    return pd.DataFrame(map(cells, models.values()), index=pd.Index(list(models), name="model"))


def _still_true(earlier: Evaluation | None, plan: Plan, folds: int | None) -> dict[str | int, Score]:
    if earlier is None or earlier.folds != folds or earlier.plan.workspace is not plan.workspace:
        return {}
    if plan.state.adopted:
        return {}
    budget, before = plan.state.options.budget, earlier.plan.state
    if replace(before, options=replace(before.options, budget=budget)) != plan.state:
        return {}
    known: dict[str | int, Score] = {k: v for k, v in earlier.models.items() if k not in (MACHINE, JOINT)}
    known.update(earlier.curve.items())
    return known | ({JOINT: known[budget]} if budget in known else {})
