"""The objective of a model picked by hand, charged row by row."""

from __future__ import annotations

from collections.abc import Iterable

from ...errors import OptionError
from ...rules.evaluator import firing
from ...rules.ruleset import RuleSet
from ...solver.formulation import Goal
from ...study.study import Study
from .exhibit import Exhibit

_MOST_ROWS = 60


def small_goal(study: Study) -> Goal:
    """The study's objective, if its rows can be shown one by one."""
    plan = study._journal.plan(study.state)
    goal = plan.recipe.goal(plan.training)
    if len(goal.table) > _MOST_ROWS:
        raise OptionError(f"This exhibit shows every row, so it takes at most {_MOST_ROWS} training rows.")
    if not goal.describes_positive or isinstance(goal.options.budget, str):
        raise OptionError("This exhibit needs describe='positive' and a number for the budget.")
    return goal


def rows_of(goal: Goal) -> dict[str, list[str]]:
    return {name: goal.table.cells(name) for name in goal.table.usable()}


class Ledger(Exhibit):
    """Tick some of `rules`, and see what each training row of the study costs."""

    def __init__(self, study: Study, rules: Iterable[str], *, ticked: Iterable[str] = ()) -> None:
        super().__init__(study)
        self._offered, self._ticked = RuleSet.parse(rules), set(RuleSet.parse(ticked))
        self._view = self.view("lessons/ledger.html")
        self.start(self._view)

    def on_tick(self, rule: str, value: bool) -> None:
        (self._ticked.update if value else self._ticked.difference_update)(RuleSet.parse(rule))

    def on_solve(self) -> None:
        self._ticked = set(self.study.solve().rules)

    def draw(self) -> None:
        goal = small_goal(self.study)
        typed = [rule for line in goal.lines if not line.is_template for rule in line.rules]
        self._offered = RuleSet([*self._offered, *typed, *sorted(self._ticked, key=str)])
        model = RuleSet(rule for rule in self._offered if rule in self._ticked)
        fires = firing(goal.table, list(self._offered))
        hits = fires[[rule in self._ticked for rule in self._offered]].sum(axis=0)
        assessment = goal.assess(list(model))
        self.objective = assessment.objective
        self.errors = int(((hits > 0) != goal.positive).sum())
        self._view.show(
            goal=goal,
            columns=rows_of(goal),
            outcome=self.study.state.outcome.name,
            offered=self._offered,
            model=model,
            fires=fires,
            hits=hits,
            objective=self.objective,
            errors=self.errors,
            kept=assessment.kept,
        )
