"""From a spec and training rows to a checked rule set."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.learning.confidence.aims import met_in_training
from ufa_widgets.learning.fit import Fit
from ufa_widgets.learning.goals import GoalError
from ufa_widgets.learning.options import Options
from ufa_widgets.learning.spec import FitSpec, checked_cuts
from ufa_widgets.learning.tiers import named, require_bounds, require_rows
from ufa_widgets.models.rule_model import RuleModel
from ufa_widgets.rules.conditions import Role, Rule
from ufa_widgets.rules.parser import parse_lines
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.rules.similarity import Similarity
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

from . import cautions
from .engine import Answer, Engine
from .master.master_mip import RestrictedMaster
from .problem.candidates import Candidate, Selection
from .problem.phrasing import rule_of, selection_of
from .problem.problem import Problem
from .tuning import budgets_to_try, settle_options


class RuleSetFit(Fit):
    """`answer` is None while the search goes on."""

    follows = frozenset(vars(Options())) - {"max_variables", "max_items", "max_points"} | {"rules", "adopted"}

    def __init__(
        self,
        spec: FitSpec,
        problem: Problem,
        rules: RuleSet,
        answer: Answer | None = None,
        selection: Selection = (),
    ) -> None:
        """The figures come from the printed rules and the rows, not from the search."""
        self.problem, self.rules, self.answer, self.selection = problem, rules, answer, selection
        self.formulation = formulation = problem.formulation
        self.training, self.asked, self.spec = formulation.sample, spec, spec
        self.aim = formulation.aim
        self.assessment = formulation.assess(list(rules))
        self.origins, self.objective = self.assessment.origins, self.assessment.objective
        self.written, self.budget = formulation.expert_rules, spec.options.budget
        self.model: RuleModel = formulation.model(rules).with_rates(self.training)
        self.is_final = answer is not None
        if answer is not None:
            self.proven_optimal, self.lower_bound = answer.proven_optimal, answer.bound

    @classmethod
    def spec_of(cls, lines: Any, table: Table, options: Options, cuts: Any = "auto") -> FitSpec:
        return FitSpec(tuple(parse_lines(() if lines is None else lines, table)), options, cuts)

    @classmethod
    def learn(
        cls,
        training: Sample,
        spec: FitSpec,
        checkpoint: Checkpoint = carry_on,
        on_better: Callable[[Any], None] | None = None,
        draft: bool = False,
        solver: Any = None,
    ) -> Any:
        require_bounds(options := spec.options, takes_risks=False)
        if options.top_goals and options.describe == "auto":
            spec = spec.with_options(describe="positive")
        places = [options.place_of(line.tier) for line in spec.lines]
        top = None
        if options.top_goals:
            lines = tuple(
                line
                for line, place in zip(spec.lines, places, strict=True)
                if place == 2 or line.role != Role.FLAG
            )
            own = replace(
                spec,
                lines=lines,
                options=spec.options.for_highest_tier,
                adopted=None,
            )
            top = fit(training, own, solver=solver, checkpoint=checkpoint, draft=draft)
        above = dict(zip(top.rules, top.origins, strict=True)) if top else {}
        if (chosen := spec.adopted) is None:
            report = on_better and (lambda found: on_better(found.under(above)))
            found = fit(training, spec, solver=solver, checkpoint=checkpoint, on_better=report, draft=draft)
        else:
            rules = RuleSet(parse_lines(text, training.table)[0].rules[0] for text in chosen.rules)
            found = restore(training, spec, rules, budget=chosen.budget, describe=chosen.describe)
        found = found.under(above)
        if not draft:
            require_rows(found.model, training, options)
        return found

    def under(self, above: Mapping[Rule, str]) -> Self:
        """Its model gains the highest tier's rules. The objective and the rest are still of its own."""
        own = dict(zip(self.rules, self.assessment.origins, strict=True))
        if len(self.spec.options.tiers) < 3:
            self.model = replace(self.model, decision=named([1], self.spec.options))
            return self
        own = {rule: origin for rule, origin in own.items() if not any(map(rule.implies, above))}
        self.origins, levels = (*above.values(), *own.values()), (2,) * len(above) + (1,) * len(own)
        model = self.formulation.model(RuleSet([*above, *own]))
        self.model = replace(model, levels=levels, decision=named([1, 2], self.spec.options)).with_rates(
            self.training
        )
        return self

    @classmethod
    def recall(cls, training: Sample, spec: FitSpec, model: Any) -> Any:
        record, side = model.record, "positive" if model.describes_positive else "negative"
        listed = zip(model.rules, record.origins, model.levels, strict=False)
        above = {rule: origin for rule, origin, level in listed if level == 2}
        own = RuleSet(
            rule
            for rule, origin in zip(model.rules, record.origins, strict=True)
            if rule not in above or origin != "learned"
        )
        found = restore(training, spec, own, budget=record.budget, describe=side).under(above)
        found.objective, found.proven_optimal, found.lower_bound = (
            record.objective,
            record.proven_optimal,
            record.lower_bound,
        )
        return found

    @property
    def why_trivial(self) -> str:
        return cautions.why_trivial(self)

    @property
    def why_empty(self) -> str:
        return cautions.why_empty(self)

    @property
    def is_constant(self) -> bool:
        return round(self.assessment.reached.flagged, 9) in (0, 1)

    @property
    def kept(self) -> dict[int, bool]:
        lines = enumerate(self.formulation.lines)
        return {index: self.assessment.kept[index] for index, line in lines if line.role == Role.FLAG}

    @cached_property
    def similarity(self) -> Similarity:
        found = super().similarity
        # Several rules may match a template in full. It is paired with the one that completes it.
        pairs = {pair.a: pair for pair in found.pairs}
        for line, keepers in zip(self.formulation.lines, self.assessment.keepers, strict=True):
            own = pairs.get(line.rules[0])
            if own and keepers and line.is_template and all(pair.b != keepers[0] for pair in pairs.values()):
                pairs[own.a] = own._replace(b=keepers[0])
        return replace(found, pairs=tuple(pairs.values()))

    def about_search(self) -> Iterator[str]:
        yield self.objective.in_terms(with_conditions=self.formulation.is_plain)
        proof = "proven optimal" if self.proven_optimal else "the best found, not proven optimal"
        yield f"Conditions: {self.rules.complexity} of a budget of {self.budget}; {proof}"
        if kept := self.kept:
            yield (
                f"Similarity to your rules: {self.similarity.score:.2f}; "
                f"retained: {self.similarity.retained:.2f}; kept {sum(kept.values())} of {len(kept)} lines"
            )
            yield from (f"Dropped: {self.spec.lines[index]}" for index in kept if not kept[index])

    def _about_lines(self) -> Iterator[str]:
        return cautions.about_lines(self)

    def _as_typed(self) -> dict[str, Any]:
        cuts = self.asked.cuts
        return {
            "rules": tuple(line.source for line in self.asked.lines),
            "cuts": cuts if isinstance(cuts, str) else checked_cuts(cuts, self.training.table),
        }

    @property
    def pool_size(self) -> int:
        """How many rules the final program chose among; 0 for a restored solution."""
        return 0 if self.answer is None else len(self.answer.candidates)

    def write_lp(self, path: Path) -> None:
        """The final program in LP format, after comments that say what its variables stand for."""
        assert self.answer is not None
        if self.rules and not self.answer.candidates:  # restored, so its program was not kept
            fit(self.formulation.sample, self.spec).write_lp(path)
            return
        master = RestrictedMaster(self.problem, self.answer.candidates)
        master.rule_out_idle_models(self.selection)
        master.lp.writeLP(str(path))
        key = [
            f"rule_{k}: {rule_of(self.problem, candidate)}"
            for k, candidate in enumerate(self.answer.candidates)
        ]
        key += [f"dropped_{u}: {term.line}" for u, term in enumerate(self.problem.terms)]
        key += ["missed_i: rows of the described class that the same candidates cover"]
        if self.problem.criterion.counts_rows_once:
            key += ["hit_j: rows of the other class that the same candidates cover"]
        if (unit := self.formulation.masses.unit) != 1:
            key += [f"A mass of 1 stands for a weight of {unit!r}"]
        comments = "".join(f"\\ {line.encode('unicode_escape').decode()[:250]}\n" for line in key)
        path.write_text(comments + path.read_text(encoding="utf-8"), encoding="utf-8")


def fit(
    training: Sample,
    spec: FitSpec,
    *,
    solver: Any = None,
    checkpoint: Checkpoint = carry_on,
    on_better: Callable[[RuleSetFit], None] | None = None,
    start: Iterable[Rule] = (),
    draft: bool = False,
) -> RuleSetFit:
    """With `start`, the search also goes on from those rules, so the answer depends on more than the spec.

    A `draft` is for one of many refits: it skips the integer program and any proof.
    """

    def solve(settled: FitSpec) -> RuleSetFit:
        options = settled.options
        if options.goals == (options.goals.floor,) and options.style == "plain" and options.edition > 1:
            with suppress(GoalError):
                return met_in_training(search, settled)
            # All the findings together catch too few, and a floor alone can always be met.
            settled = replace(settled, broad_cuts=True)
        return met_in_training(search, settled)

    def search(settled: FitSpec) -> RuleSetFit:
        problem = Problem.of(training, settled, checkpoint)

        def report(selection: Selection) -> None:
            if on_better is not None:
                on_better(_checked(settled, problem, selection))

        engine, first = Engine(problem, report), selection_of(problem, start)
        answer = engine.draft(first) if draft else engine.solve(solver, first)
        if not problem.feasible(answer.selection):
            raise _goals_unmet(problem, answer)
        problem.release()
        found = _checked(settled, problem, answer.selection, answer)
        found.asked = spec
        return found

    settled = settle_options(training, spec, checkpoint)
    # The budget that cross-validation chose may be too small to meet the goals on all the rows.
    budgets = budgets_to_try(training, spec) if spec.options.budget == "auto" and spec.options.goals else []
    for larger in [budget for budget in budgets if budget > settled.options.budget]:
        try:
            return solve(settled)
        except GoalError:
            settled = settled.with_options(budget=larger)
    return solve(settled)


def restore(training: Sample, spec: FitSpec, rules: RuleSet, **settled: Any) -> RuleSetFit:
    """The fit with these rules, without a search. `settled` gives each "auto" option of `spec` its value."""
    own = replace(spec.with_options(**settled), adopted=None)
    found = RuleSetFit(own, Problem.of(training, own), rules, Answer((), [], 0.0, False))
    found.asked, found.is_adopted = spec, spec.adopted is not None
    return found


def _goals_unmet(problem: Problem, answer: Answer) -> GoalError:
    formulation = problem.formulation
    nearest = formulation.assess([rule_of(problem, candidate) for candidate in answer.selection])
    roles = {line.role for line in formulation.lines}
    obstacles = {
        "stop requiring a rule": any(line.required for line in formulation.lines),
        "remove an exemption": Role.EXEMPT in roles,
        "remove a rejection": Role.REJECTED in roles,
        "allow more variables": bool(formulation.options.forbidden),
    }
    remedies = [remedy for remedy, applies in obstacles.items() if applies]
    remedies += [
        "raise the budget",
        "allow other cuts",
        *["allow rules that are not plain"] * formulation.is_plain,
    ]
    budget = f"within the budget of {formulation.options.budget}"
    claim = f"No model {budget} has" if answer.proven_optimal else f"No model was found {budget} with"
    return formulation.aim.unmet(claim, nearest.reached, remedies)


def _checked(
    spec: FitSpec, problem: Problem, selection: Selection, answer: Answer | None = None
) -> RuleSetFit:
    def experts_first(candidate: Candidate) -> tuple[bool, bool, float]:
        return (
            candidate.ids not in problem.typed_rules,
            not candidate.completes,
            -problem.described.mass(candidate.caught),
        )

    rules = RuleSet(rule_of(problem, candidate) for candidate in sorted(selection, key=experts_first))
    found = RuleSetFit(spec, problem, rules, answer, selection)
    if not found.assessment.feasible:
        raise RuntimeError(f"The solver broke a constraint with these rules; please report it:\n{rules}")
    return found
