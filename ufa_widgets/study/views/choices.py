"""Several models for one study, any of which the pair may adopt."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, cast

import pandas as pd

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.errors import ConflictError
from ufa_widgets.evaluation.exploring.alternatives import alternatives, usual_distance
from ufa_widgets.evaluation.exploring.trade_off import trade_off
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.learning.parallel import Tick, unseen
from ufa_widgets.learning.spec import Adopted
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.study.solving.result import Result, RulesResult, solve


class Choices(list[Result]):
    """`within` is how far the objectives of alternatives may lie above the current one."""

    def __init__(self, results: Iterable[Result], within: float | None = None) -> None:
        super().__init__(results)
        self.within = within

    def to_frame(self) -> pd.DataFrame:
        """A row for each model. The figures are held out, unless they say "training".

        Without validation rows there are none of those, as cross-validating every model would take minutes.
        """
        return pd.DataFrame(map(self._row, self))

    def _row(self, result: Result) -> dict[str, Any]:
        is_unchecked = not len(result.plan.workspace.validation)
        held_out = Figures(0, 0, 0, 0) if is_unchecked else result.validation
        return {
            "goal": (dial := result.plan.state.options.goals.dial),
            "setting": getattr(result.plan.state.options, dial),
            "rules": " or ".join(map(str, result.rules)),
            "objective": result.objective.total,
            "similarity": result.similarity.score,
            "training_sensitivity": result.training.sensitivity.value,
            "training_specificity": result.training.specificity.value,
            "sensitivity": held_out.sensitivity.value,
            "specificity": held_out.specificity.value,
        } | (dict.fromkeys(held_out.counts, math.nan) if is_unchecked else held_out.counts)

    def __repr__(self) -> str:
        return repr(self.to_frame()) if self else "No other model was found."

    def _repr_html_(self) -> str | None:
        return self.to_frame().to_html() if self else None


def trade_off_around(
    result: Result, n_jobs: int | None = None, checkpoint: Checkpoint = carry_on, tick: Tick = unseen
) -> Choices:
    found = trade_off(result.fit, n_jobs, checkpoint, tick)
    return Choices((_chosen(result, rules, options) for options, rules in found))


def alternatives_to(
    result: Result,
    count: int,
    share: float | None = None,
    n_jobs: int | None = None,
    checkpoint: Checkpoint = carry_on,
    tick: Tick = unseen,
) -> Choices:
    within = usual_distance(result.objective) if share is None else share * result.objective.total
    found = alternatives(result.fit, count, within, n_jobs, checkpoint, tick)
    return Choices((_chosen(result, rules, {}) for rules in found), within=within)


def with_rules(result: Result, texts: Sequence[str]) -> Result:
    lines = (line for text in texts for line in result.plan.workspace.parse(text))
    chosen = _chosen(result, RuleSet(rule for line in lines for rule in line.rules), {})
    if not chosen.fit.assessment.feasible:
        raise ConflictError("These rules break the budget, the goal or a required rule. Change those first.")
    return chosen


def _chosen(result: RulesResult, rules: RuleSet, options: dict[str, Any]) -> RulesResult:
    """The result that the study would have after adopting these rules."""
    settled, plan = result.fit.spec.options, result.plan.with_options(**options)
    adopted = Adopted(tuple(map(str, rules)), settled.budget, cast(Any, settled.describe))
    return solve(
        replace(plan, state=replace(plan.state, adopted=adopted), spec=replace(plan.spec, adopted=adopted))
    )
