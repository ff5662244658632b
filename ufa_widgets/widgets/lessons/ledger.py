"""The objective of a model picked by hand, charged row by row."""

from __future__ import annotations

from collections.abc import Iterable

from ufa_widgets.errors import OptionError
from ufa_widgets.learning.rule_sets.problem.formulation import Formulation
from ufa_widgets.rules.evaluator import firing
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.study.study import Study

from .exhibit import Exhibit

_MOST_ROWS = 60


def small_formulation(study: Study) -> Formulation:
    """The study's objective, if its rows can be shown one by one."""
    plan = study.session.journal.plan(study.state)
    formulation = Formulation.of(plan.training, plan.spec)
    if len(formulation.table) > _MOST_ROWS:
        raise OptionError(f"This exhibit shows every row, so it takes at most {_MOST_ROWS} training rows.")
    if not formulation.describes_positive or isinstance(formulation.options.budget, str):
        raise OptionError("This exhibit needs describe='positive' and a number for the budget.")
    return formulation


def rows_of(formulation: Formulation) -> dict[str, list[str]]:
    return {name: formulation.table.cells(name) for name in formulation.table.usable()}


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
        formulation = small_formulation(self.study)
        typed = [rule for line in formulation.lines if not line.is_template for rule in line.rules]
        self._offered = RuleSet([*self._offered, *typed, *sorted(self._ticked, key=str)])
        model = RuleSet(rule for rule in self._offered if rule in self._ticked)
        fires = firing(formulation.table, list(self._offered))
        hits = fires[[rule in self._ticked for rule in self._offered]].sum(axis=0)
        assessment = formulation.assess(list(model))
        self.objective = assessment.objective
        self.errors = int(((hits > 0) != formulation.positive).sum())
        self._view.show(
            formulation=formulation,
            columns=rows_of(formulation),
            outcome=self.study.state.outcome.name,
            offered=self._offered,
            model=model,
            fires=fires,
            hits=hits,
            objective=self.objective,
            errors=self.errors,
            kept=assessment.kept,
        )
