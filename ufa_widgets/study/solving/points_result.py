"""A points score for one state of a study, and all that can be said about it."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.errors import ConflictError
from ufa_widgets.evaluation.goals import shortfalls
from ufa_widgets.evaluation.measures.figures import Estimate, Figures
from ufa_widgets.evaluation.measures.ranking import auroc, auroc_difference
from ufa_widgets.learning.points.cautions import cautions, why_trivial
from ufa_widgets.learning.points.fitting import deployable_score, fit_points
from ufa_widgets.models.model import columns_behind
from ufa_widgets.models.objective import Objective
from ufa_widgets.models.points_model import PointsModel
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.rules.similarity import Similarity, rule_similarity
from ufa_widgets.study.edits.items import SetItem, points_spec
from ufa_widgets.study.state import ExpertItem
from ufa_widgets.study.workspace import Plan
from ufa_widgets.tables.rows.sample import Sample

if TYPE_CHECKING:
    from ufa_widgets.estimators.points import PointsClassifier


@dataclass(frozen=True)
class ItemCost:
    """What one of the expert's items changes, against the score that is fitted without it.

    Each is this score's figure less that one's: on the validation rows or, without any, on the training rows.
    """

    item: ExpertItem
    auroc: Estimate
    missed: int
    false_alarms: int


class PointsResult:
    """What `Study.solve_points` returns.

    Attributes: `model`, `rules` (its items), `points`, `cutoff`, `origins`, `training`, `validation`,
    `auroc`, `similarity`, `costs`, `cautions` and `why_empty`.
    """

    is_final = True

    def __init__(self, plan: Plan, fitted: PointsModel) -> None:
        self.plan, self.points_model = plan, fitted
        self.spec, self.faults = points_spec(plan)
        self.rules, self.points, self.cutoff = fitted.rules, fitted.points, fitted.cutoff
        self.on_export: Callable[[str], None] = lambda form: None
        # By the item's text. The page fills this in after the score is shown.
        self.costed: dict[str, ItemCost | None] = {}

    @classmethod
    def solved(cls, plan: Plan, checkpoint: Checkpoint = carry_on) -> PointsResult:
        return cls(plan, fit_points(plan.training, points_spec(plan)[0], checkpoint))

    @classmethod
    def recalled(cls, plan: Plan, model: PointsModel, figures: Mapping[str, Figures]) -> PointsResult:
        """The result that a study has stored for this plan, under today's labels."""
        result = cls(plan, replace(model, columns=columns_behind(plan.training.table, model.columns)))
        vars(result).update(
            deployable=result.points_model, training=figures["training"], validation=figures["validation"]
        )
        return result

    def __repr__(self) -> str:
        rows = zip(self.rules, self.points, self.origins, strict=True)
        items = "".join(f"\n  {points:+d}  {item}  ({origin})" for item, points, origin in rows)
        items += "".join(f"\n  never when {rule}" for rule in self.points_model.exemptions)
        model = f"Predict {self.plan.state.outcome} from a total of {self.cutoff} up:{items or ' (no items)'}"
        return "\n".join(
            [model, *shortfalls(self.plan.state.options.goals, self.validation, "the validation rows")]
        )

    @cached_property
    def model(self) -> PointsClassifier:
        """A fitted estimator, to predict with, save or export. The study remembers each export."""
        from ufa_widgets.estimators.deployable import as_estimator  # scikit-learn is slow to import
        from ufa_widgets.estimators.points import PointsClassifier

        return as_estimator(PointsClassifier, self.deployable, lambda form: self.on_export(form))

    @cached_property
    def deployable(self) -> PointsModel:
        workspace = self.plan.workspace
        features = [name for name in workspace.source.columns if name != workspace.outcome.name]
        return deployable_score(self.points_model, self.plan.training, self.spec, features)

    @cached_property
    def expert_items(self) -> RuleSet:
        return RuleSet(self.spec.given(self.plan.training))

    @property
    def origins(self) -> tuple[str, ...]:
        return tuple("yours" if item in self.expert_items else "learned" for item in self.rules)

    @property
    def objective(self) -> Objective:
        """The training errors at the cutoff. The items are chosen by likelihood, not by this."""
        assert self.deployable.record is not None
        return self.deployable.record.objective

    @cached_property
    def similarity(self) -> Similarity:
        """From the expert's items to the score's. Without any, from the conditions of their rules."""
        return rule_similarity(self.written, self.rules, self.plan.training.table)

    @cached_property
    def written(self) -> RuleSet:
        """What `similarity` starts from."""
        if len(self.expert_items) or self.plan.spec.options.describe == "negative":
            return self.expert_items
        rules = self.plan.spec.formulation(self.plan.training).expert_rules
        return RuleSet(replace(rule, conditions=(c,), open=False) for rule in rules for c in rule.conditions)

    @cached_property
    def training(self) -> Figures:
        return self.figures_on(self.plan.training)

    @cached_property
    def validation(self) -> Figures:
        return self.figures_on(self.plan.workspace.validation)

    @cached_property
    def auroc(self) -> dict[str, Estimate]:
        """On the "training" and the "validation" rows."""
        parts = {"training": self.plan.training, "validation": self.plan.workspace.validation}
        return {name: auroc(rows, self.points_model.score(rows.table)) for name, rows in parts.items()}

    @cached_property
    def cautions(self) -> list[str]:
        set_aside = [f"The item '{text}' is set aside. {fault}" for text, fault in self.faults.items()]
        return [*set_aside, *cautions(self.points_model, self.plan.training, self.spec)]

    @property
    def why_empty(self) -> str:
        return (
            ""
            if len(self.rules)
            else why_trivial(self.points_model, self.plan.training, self.spec.shared.options)
        )

    @property
    def costs(self) -> list[ItemCost]:
        """For each item that the expert added, fixed or rejected. Each takes one more fit."""
        return [cost for item in self.plan.state.items if (cost := self.cost_of(item))]

    def cost_of(self, item: ExpertItem, checkpoint: Checkpoint = carry_on) -> ItemCost | None:
        """None for an item that is set aside, or without which the goals cannot be met."""
        if item.text not in self.costed:
            self.costed[item.text] = None if item.text in self.faults else self._cost(item, checkpoint)
        return self.costed[item.text]

    def figures_on(self, rows: Sample) -> Figures:
        return Figures.of(rows, self.points_model.flagged(rows.table))

    def _cost(self, item: ExpertItem, checkpoint: Checkpoint) -> ItemCost | None:
        plan = self.plan
        try:
            other = self.solved(replace(plan, state=SetItem(item.text, None).apply(plan.state)), checkpoint)
        except ConflictError:
            return None
        rows = plan.workspace.validation if len(plan.workspace.validation) else plan.training
        ours, theirs = self.figures_on(rows), other.figures_on(rows)
        ranking = auroc_difference(rows, *(result.points_model.score(rows.table) for result in (self, other)))
        return ItemCost(item, ranking, ours.missed - theirs.missed, ours.false_alarms - theirs.false_alarms)
