"""What an expert's line costs, found by solving again with the line forced in, or left to fend for itself."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.errors import ConflictError, UfaError
from ufa_widgets.learning.goals import GoalError
from ufa_widgets.learning.rule_sets.fitting import RuleSetFit, fit, restore
from ufa_widgets.learning.rule_sets.problem.conflicts import rejection_of
from ufa_widgets.learning.rule_sets.problem.templates import NO_COMPLETION
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.messages import Message
from ufa_widgets.rules.conditions import Role, Rule
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.rows.sample import Sample

NO_ROOM, REDUNDANT, ADDS_ERRORS, OVERLAP = "no room", "redundant", "adds errors", "overlap"
FORBIDDEN, INCOMPLETE, REJECTED, BREAKS_GOAL = "forbidden", "no completion", "rejected", "breaks the goal"
CLOSE_CALL, NEVER_FIRES = "close call", "never fires"

_WITHOUT_A_PRICE = {
    FORBIDDEN: "It uses a variable that is switched off.",
    NEVER_FIRES: "This can never fire: an exemption holds wherever it does. It takes no budget.",
    INCOMPLETE: f"It {NO_COMPLETION}.",
    REJECTED: "Each way to complete it is one that you rejected.",
    BREAKS_GOAL: "No model was found that keeps it and meets the goal. Narrow the rule, or loosen the goal.",
}
# With more dropped lines than this, each is priced by a quick search from the model that leaves the others
# out. A remedy must be tried with every line, so only the last few then get one.
_MANY_DROPPED, _FEW_REMEDIED = 8, 3


class Price(NamedTuple):
    """What keeping a line adds to each other part of the objective. A part may be negative."""

    errors: float  # rows predicted wrongly, each counted once at its cost
    overlap: float  # further counts of rows on which several rules fire wrongly
    other_lines: float  # the worth of the expert's other lines that it pushes out
    penalties: float  # for conditions, and for distance from the templates

    @classmethod
    def between(cls, without: RuleSetFit, kept: RuleSetFit, index: int) -> Price:
        def parts(solution: RuleSetFit) -> tuple[float, ...]:
            assessment, formulation = solution.assessment, solution.formulation
            objective = assessment.objective
            own = 0 if assessment.kept[index] else formulation.worth(formulation.lines[index])
            penalties = objective.distance_penalty + objective.condition_penalty
            return (
                objective.loss - assessment.overlap,
                assessment.overlap,
                objective.rule_penalty - own,
                penalties,
            )

        return cls(*(after - before for before, after in zip(parts(without), parts(kept), strict=True)))

    @property
    def in_words(self) -> str:
        """As the rest of a sentence that begins with "it"."""
        errors = f"{'adds' if self.errors >= 0 else 'saves'} {_errors(abs(self.errors))}"
        if abs(rest := sum(self) - self.errors) < 0.05:
            return errors
        reasons = {
            "it overlaps other rules": self.overlap,
            "it crowds out another rule of yours"
            if self.other_lines > 0
            else "it makes room for another rule of yours": self.other_lines,
            f"it makes the model {'longer' if self.penalties > 0 else 'shorter'}": self.penalties,
        }
        why = " and ".join(
            words for words, amount in reasons.items() if amount * rest > 0 and abs(amount) >= 0.05
        )
        joint = "and" if (rest > 0) == (self.errors >= 0) else "but"
        return (
            f"{errors}, {joint} {why or 'the rest of the model changes'}, which "
            f"{'costs' if rest > 0 else 'saves'} as much as {_errors(abs(rest))}"
        )

    def __str__(self) -> str:
        return str(self.in_words)


class Remedy(NamedTuple):
    """Changes that keep the line when they are made together. None leaves a setting as it is."""

    weight: float | None = None
    budget: int | None = None
    loss: str | None = None


@dataclass(frozen=True)
class Disagreement:
    """One dropped line.

    `reason` is "no room", "redundant", "overlap", "adds errors", "close call", "breaks the goal",
    "forbidden", "rejected", "never fires" or "no completion". `added_errors` is how far the rest of the
    objective rises with the line forced in, `price` its parts, and `worth` what the expert staked on it.
    `remedies` were tried; of many dropped lines, only the last few get any.
    `weight` and `budget`, where not None, would each keep the line alone. `completion` is a template's best.
    """

    line: str
    reason: str
    worth: float
    added_errors: float | None = None
    weight: float | None = None
    budget: int | None = None
    completion: Rule | None = None
    price: Price | None = None
    remedies: tuple[Remedy, ...] = ()
    budget_needed: int | None = None  # when it does not fit beside the required lines

    @property
    def explanation(self) -> str:
        if self.reason in _WITHOUT_A_PRICE:
            return _WITHOUT_A_PRICE[self.reason]
        if self.price is None:
            return f"No room in the budget: it needs a budget of {self.budget_needed}."
        lead = {
            REDUNDANT: "Redundant: other rules already catch all that it catches. Keeping it",
            NO_ROOM: "No room in the budget: pushing out a better rule",
            OVERLAP: "Other rules make most of its errors too, and each counts again. Keeping it",
            CLOSE_CALL: "A close call: the search missed a model that keeps it and is as good. Keeping it",
        }.get(self.reason, "It")
        template = "{lead} {price}; you valued it at {worth}."
        return Message(self.reason, template, lead=lead, price=self.price.in_words, worth=_amount(self.worth))

    def __str__(self) -> str:
        return f"{self.line}: {self.explanation}"


@dataclass(frozen=True)
class Concession:
    """One kept line that the solver would not have chosen.

    `rate` is the share of the described class among its training rows, and `base_rate` that among all.
    """

    line: str
    price: Price
    rate: float
    base_rate: float

    @property
    def data_disagree(self) -> bool:
        return self.rate < self.base_rate

    @property
    def explanation(self) -> str:
        against = (
            " The data disagree: it is right for {rate:.0%} of its training {rows}, "
            "against {usual:.0%} for {rows} picked at random."
        )
        template = "Kept for you: it {price}." + against * self.data_disagree
        return Message(
            "concession", template, price=self.price.in_words, rate=self.rate, usual=self.base_rate
        )

    def __str__(self) -> str:
        return f"{self.line}: {self.explanation}"


def explain(
    training: Sample,
    solution: RuleSetFit,
    index: int,
    checkpoint: Checkpoint = carry_on,
    remedies: bool = True,
) -> Disagreement:
    """Why line `index` of the solution's spec is not in the model. `remedies` take more solves."""
    dropped = [place for place, is_kept in solution.kept.items() if not is_kept]
    is_quick = len(dropped) > _MANY_DROPPED
    pricing = trials = _Trials(training, solution, index, checkpoint, is_quick)
    if is_quick:
        places = sorted({*range(len(solution.spec.lines))} - {*dropped} | {index})
        fewer = replace(solution.spec, lines=tuple(solution.spec.lines[place] for place in places))
        pricing = _Trials(
            training, restore(training, fewer, solution.rules), places.index(index), checkpoint, True
        )
        remedies &= index in dropped[-_FEW_REMEDIED:]
    found = pricing.disagreement()
    if not remedies or found.reason in _WITHOUT_A_PRICE:
        return found
    tried = tuple(trials.remedies(found))
    alone = [remedy for remedy in tried if remedy.count(None) == len(remedy) - 1]
    return replace(
        found,
        remedies=tried,
        weight=next((remedy.weight for remedy in alone if remedy.weight), None),
        budget=next((remedy.budget for remedy in alone if remedy.budget), None),
    )


def concession(
    training: Sample, solution: RuleSetFit, index: int, checkpoint: Checkpoint = carry_on
) -> Concession | None:
    """What keeping line `index` costs. None if it costs under one error and the data do not disagree."""
    formulation, keepers = solution.formulation, solution.assessment.keepers[index]
    covered = RuleSet(keepers).covers(training.table)
    if formulation.lines[index].role != Role.FLAG or not training.mass(covered):
        return None
    indifferent = _with_line(solution.spec, index, weight=0.0)
    without = fit(training, indifferent, checkpoint=checkpoint, start=solution.rules)
    found = Concession(
        str(solution.spec.lines[index]),
        Price.between(without, solution, index),
        training.mass(covered & formulation.described) / training.mass(covered),
        training.mass(formulation.described) / training.mass(),
    )
    # A search that still keeps the line, and does better, has only been luckier.
    costs = not without.assessment.kept[index] and sum(found.price) >= formulation.masses.unit
    return found if costs or found.data_disagree else None


class _Trials:
    """Further solves about one dropped line."""

    def __init__(
        self, training: Sample, solution: RuleSetFit, index: int, checkpoint: Checkpoint, is_quick: bool
    ) -> None:
        self.training, self.fit, self.index, self.checkpoint = training, solution, index, checkpoint
        self.formulation, self.spec = solution.formulation, solution.spec
        self.line, self.is_quick = self.formulation.lines[index], is_quick

    def disagreement(self) -> Disagreement:
        line, formulation = self.line, self.formulation
        found = Disagreement(str(self.spec.lines[self.index]), FORBIDDEN, formulation.worth(line))
        if not set(line.variables).isdisjoint(self.spec.options.forbidden):
            return found
        if formulation.never_fires(line):
            return replace(found, reason=NEVER_FIRES)
        if line.is_template and rejection_of(formulation, line):
            return replace(found, reason=REJECTED)
        try:
            forced = self._forced()
        except GoalError:
            return replace(found, reason=BREAKS_GOAL)
        except ConflictError as conflict:
            if conflict.budget is None:
                return replace(found, reason=INCOMPLETE if line.is_template else REJECTED)
            roomy = self._forced_within(conflict.budget) if line.is_template else None
            best = roomy.assessment.keepers[self.index][0] if roomy else None
            return replace(found, reason=NO_ROOM, budget_needed=conflict.budget, completion=best)
        price, keepers = (
            Price.between(self.fit, forced, self.index),
            forced.assessment.keepers[self.index],
        )
        return replace(
            found,
            reason=self._reason(price, keepers, found.worth),
            added_errors=sum(price),
            price=price,
            completion=keepers[0] if line.is_template else None,
        )

    def remedies(self, found: Disagreement) -> Iterator[Remedy]:
        """The search is a heuristic, so each is tried before it is promised."""
        options = self.spec.options
        if found.added_errors is not None:
            yield from self._first_that_keeps(self._weights(max(found.added_errors, found.worth)))
        if found.reason == NO_ROOM:
            own = [found.completion] if found.completion else self.line.rules
            beside = max(RuleSet([*self.fit.rules, *own]).complexity, found.budget_needed or 0)
            budgets = dict.fromkeys([found.budget_needed or beside, beside])
            if enough := self._first_that_keeps([Remedy(budget=budget) for budget in budgets]):
                yield from enough
            elif found.budget_needed and (roomy := self._forced_within(beside)):
                errors = max(sum(Price.between(self.fit, roomy, self.index)), found.worth)
                yield from self._first_that_keeps([r._replace(budget=beside) for r in self._weights(errors)])
        if not options.counts_rows_once and len(self.fit.rules):
            yield from self._first_that_keeps([Remedy(loss="errors")])

    def _reason(self, price: Price, keepers: tuple[Rule, ...], worth: float) -> str:
        formulation, solution, training = self.formulation, self.fit, self.training
        if sum(price) < worth:
            return CLOSE_CALL
        covered, already = RuleSet(keepers).covers(training.table), solution.rules.covers(training.table)
        caught = covered & formulation.described
        miss, hit = (cost or formulation.goal_rate for cost in formulation.costs)
        # A rule that would do harm even alone is wrong rather than redundant.
        pays = caught.any() and miss * training.mass(caught) >= hit * training.mass(covered & ~caught)
        if pays and not (caught & ~already).any():
            return REDUNDANT
        together = RuleSet([*solution.rules, *keepers])
        helps = formulation.assess(list(together)).objective.total < solution.assessment.objective.total
        if helps and together.complexity > self.spec.options.budget:
            return NO_ROOM
        return OVERLAP if price.overlap > sum(price) / 2 else ADDS_ERRORS

    def _forced(self, **options: Any) -> RuleSetFit:
        spec, start = _with_line(self.spec, self.index, required=True).with_options(**options), RuleSet()
        if self.is_quick:
            spec, start = spec.with_options(effort="quick"), self.fit.rules
        return fit(self.training, spec, checkpoint=self.checkpoint, start=start, draft=bool(len(start)))

    def _forced_within(self, budget: int) -> RuleSetFit | None:
        try:
            return self._forced(budget=budget)
        except UfaError:  # a goal that cannot be met, or a budget beyond the limit
            return None

    def _weights(self, errors: float) -> list[Remedy]:
        least = (errors + 0.01 * self.formulation.masses.unit) / self.training.mass()
        return [Remedy(weight=_rounded_up(least * margin)) for margin in (1, 1.05, 1.25, 2, 10)]

    def _first_that_keeps(self, remedies: list[Remedy]) -> list[Remedy]:
        for remedy in remedies:
            # As it was asked: a budget of "auto" is chosen again after the edit.
            spec = _with_line(self.fit.asked, self.index, weight=remedy.weight or self.line.weight)
            options = {"budget": remedy.budget, "loss": remedy.loss}
            try:
                spec = spec.with_options(**{name: value for name, value in options.items() if value})
                if fit(self.training, spec, checkpoint=self.checkpoint).assessment.kept[self.index]:
                    return [remedy]
            except UfaError:
                continue
        return []


def _with_line(spec: FitSpec, index: int, weight: float | None = None, required: bool = False) -> FitSpec:
    lines = list(spec.lines)
    lines[index] = replace(lines[index], weight=weight, required=required)
    return replace(spec, lines=tuple(lines))


def _rounded_up(value: float) -> float:
    """To three significant digits."""
    exponent = math.floor(math.log10(value)) - 2
    return float(f"{math.ceil(value / 10**exponent)}e{exponent}")


def _amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 1) + 0.0:g}"


def _errors(value: float) -> str:
    return f"{_amount(value)} error{'' if _amount(value) == '1' else 's'}"
