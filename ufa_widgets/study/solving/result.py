"""A model for one state of a study, and all that can be said about it."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.evaluation.exploring.complementarity import Complementarity
from ufa_widgets.evaluation.exploring.disagreement import Disagreement, explain
from ufa_widgets.evaluation.goals import shortfalls
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.files import draft_beside
from ufa_widgets.learning.rule_sets.cautions import why_empty
from ufa_widgets.learning.rule_sets.fitting import Solution, fit, restore
from ufa_widgets.learning.rule_sets.to_model import deployable, model_of
from ufa_widgets.models.model import columns_behind
from ufa_widgets.models.objective import Objective
from ufa_widgets.models.rule_model import RuleModel
from ufa_widgets.rules.conditions import Role
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.rules.similarity import Similarity, rule_similarity
from ufa_widgets.study.workspace import Plan
from ufa_widgets.tables.rows.sample import Sample

from .points_result import PointsResult

if TYPE_CHECKING:
    from ufa_widgets.estimators.rule_set import RuleSetClassifier


class Result:
    """What `Study.solve` returns. The objective and similarity are on the training rows.

    Attributes: `rules`, `origins`, `objective`, `similarity`, `model`, `training`, `validation`,
    `disagreements`, `complementarity`, `proven_optimal`, `lower_bound` and `why_empty`.
    """

    def __init__(self, plan: Plan, solution: Solution, seconds: float) -> None:
        self.plan, self.solution, self.seconds = plan, solution, seconds
        self.rules: RuleSet = solution.rules
        self.origins: tuple[str, ...] = solution.assessment.origins
        self.objective: Objective = solution.assessment.objective
        self.proven_optimal = solution.proven_optimal
        self.lower_bound = solution.lower_bound
        # By the line's place in the spec. The background solver fills this in after the model is shown.
        self.explained: dict[int, Disagreement] = {}
        self.on_export: Callable[[str], None] = lambda form: None

    def __repr__(self) -> str:
        rules = "".join(
            f"\n  {rule}  ({origin})" for rule, origin in zip(self.rules, self.origins, strict=True)
        )
        statement = self.plan.state.outcome.statement(self.solution.formulation.describes_positive)
        rules += "".join(f"\n  never when {rule}" for rule in self.solution.exemptions)
        model = (
            f"Objective {self.objective.total:g}. Predict {statement} when any holds:{rules or ' (no rules)'}"
        )
        return "\n".join(
            [model, *shortfalls(self.plan.state.options.goals, self.validation, "the validation rows")]
        )

    @property
    def is_final(self) -> bool:
        return self.solution.is_final

    @cached_property
    def similarity(self) -> Similarity:
        """From the expert's rules in use to the model's."""
        formulation = self.solution.formulation
        found = rule_similarity(formulation.expert_rules, self.rules, self.plan.training.table)
        # Several rules may match a template in full. It is paired with the one that completes it.
        pairs = {pair.a: pair for pair in found.pairs}
        for line, keepers in zip(formulation.lines, self.solution.assessment.keepers, strict=True):
            own = pairs.get(line.rules[0])
            if own and keepers and line.is_template and all(pair.b != keepers[0] for pair in pairs.values()):
                pairs[own.a] = own._replace(b=keepers[0])
        return replace(found, pairs=tuple(pairs.values()))

    @cached_property
    def model(self) -> RuleSetClassifier:
        """A fitted estimator, to predict with, save or export. The study remembers each export."""
        from ufa_widgets.estimators.deployable import as_estimator  # scikit-learn is slow to import
        from ufa_widgets.estimators.rule_set import RuleSetClassifier

        return as_estimator(RuleSetClassifier, self.deployable, lambda form: self.on_export(form))

    @cached_property
    def deployable(self) -> RuleModel:
        workspace = self.plan.workspace
        features = [name for name in workspace.source.columns if name != workspace.outcome.name]
        return deployable(self.solution, self.plan.spec, features)

    @cached_property
    def rule_model(self) -> RuleModel:
        return model_of(self.solution)

    @cached_property
    def training(self) -> Figures:
        return self.figures_on(self.plan.training)

    @cached_property
    def validation(self) -> Figures:
        return self.figures_on(self.plan.workspace.validation)

    @cached_property
    def complementarity(self) -> Complementarity:
        return Complementarity.of(self.solution)

    @property
    def why_empty(self) -> str:
        return why_empty(self.solution)

    @property
    def disagreements(self) -> list[Disagreement]:
        """Why each dropped line is not in the model. Each takes a few more solves."""
        return [self.explain(index) for index in self.dropped]

    @property
    def kept(self) -> list[bool]:
        """For each rule, group or template that the expert wants in the model, whether it is."""
        pairs = zip(self.solution.formulation.lines, self.solution.assessment.kept, strict=True)
        return [kept for line, kept in pairs if line.role == Role.FLAG]

    @property
    def dropped(self) -> list[int]:
        return [index for index, kept in enumerate(self.solution.assessment.kept) if not kept]

    def explain(self, index: int, checkpoint: Checkpoint = lambda: None) -> Disagreement:
        if index not in self.explained:
            self.explained[index] = explain(self.plan.training, self.solution, index, checkpoint)
        return self.explained[index]

    def figures_on(self, rows: Sample) -> Figures:
        return Figures.of(rows, self.rule_model.flagged(rows.table))

    def write_lp(self, path: str | os.PathLike[str]) -> None:
        """Write the final integer program as an LP file, which any solver can read."""
        with draft_beside(Path(path)) as draft:
            self.solution.write_lp(draft)
            draft.replace(path)


AnyResult = Result | PointsResult


def solve(
    plan: Plan, checkpoint: Checkpoint = lambda: None, on_better: Callable[[Result], None] | None = None
) -> Result:
    started = time.perf_counter()
    if chosen := plan.state.adopted:
        rules = RuleSet(plan.workspace.parse(text)[0].rules[0] for text in chosen.rules)
        spec = plan.spec.with_options(budget=chosen.budget, describe=chosen.describe)
        return Result(plan, restore(plan.training, spec, rules, 0.0, False), 0.0)

    def timed(solution: Solution) -> Result:
        return Result(plan, solution, time.perf_counter() - started)

    report = None if on_better is None else lambda solution: on_better(timed(solution))
    return timed(fit(plan.training, plan.spec, checkpoint=checkpoint, on_better=report))


def recalled(plan: Plan, model: RuleModel, figures: Mapping[str, Figures]) -> Result:
    """The result that a study has stored for this plan. Nothing is searched, and no figure is recounted."""
    record = model.record
    assert record is not None
    spec = plan.spec.with_options(
        budget=record.budget, describe="positive" if model.describes_positive else "negative"
    )
    result = Result(
        plan, restore(plan.training, spec, model.rules, record.lower_bound, record.proven_optimal), 0.0
    )
    result.objective = record.objective
    model = replace(model, columns=columns_behind(plan.training.table, model.columns))  # today's labels
    vars(result).update(deployable=model, training=figures["training"], validation=figures["validation"])
    return result
