"""A model of either form for one state of a study, and all that can be said about it."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, TypeVar, cast

import pandas as pd

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.errors import OptionError
from ufa_widgets.evaluation.cohorts.decline import with_held_out
from ufa_widgets.evaluation.exploring.complementarity import Complementarity
from ufa_widgets.evaluation.exploring.disagreement import Disagreement, explain
from ufa_widgets.evaluation.exploring.revisions import Revision, revisions
from ufa_widgets.evaluation.measures.estimates import Estimate
from ufa_widgets.evaluation.measures.figures import Figures, tier_table
from ufa_widgets.evaluation.measures.ranking import auroc, auroc_difference
from ufa_widgets.evaluation.measures.support import about_support
from ufa_widgets.evaluation.resampling.held_out import HeldOut
from ufa_widgets.evaluation.resampling.sites import BySite, by_site
from ufa_widgets.files import Destination, write_file, written_by
from ufa_widgets.learning.fit import Fit
from ufa_widgets.learning.forms import FORMS
from ufa_widgets.learning.parallel import Tick, unseen
from ufa_widgets.learning.points.items import given_items
from ufa_widgets.learning.rule_sets.fitting import RuleSetFit
from ufa_widgets.learning.tiers import named
from ufa_widgets.messages import Message
from ufa_widgets.models.model import Model, columns_behind
from ufa_widgets.models.points_model import PointsModel
from ufa_widgets.rules.similarity import Similarity
from ufa_widgets.study.edits.items import SetItem
from ufa_widgets.study.edits.set_aside import set_aside
from ufa_widgets.study.state import ExpertItem
from ufa_widgets.study.workspace import Plan
from ufa_widgets.tables.rows.leaks import about_repeated_people
from ufa_widgets.tables.rows.sample import Sample

CHOSEN = Message(
    "chosen",
    "These rules were chosen from several, which cross-validation cannot repeat. Its figures are for the "
    "rules that the solver learns by itself, and only the test {rows} can judge these.",
)
F = TypeVar("F", bound=Fit)


@dataclass(frozen=True)
class ItemCost:
    """What one of the expert's items changes, against the score that is fitted without it.

    Each is this score's figure less that one's: on the validation rows or, without any, on the training rows.
    """

    item: ExpertItem
    auroc: Estimate
    missed: int
    false_alarms: int


class Result(Generic[F]):
    """What `Study.solve` and `Study.solve_points` return. Print it for a summary.

    Attributes: `model`, `rules` (a score's items), `origins`, `objective`, `similarity`, `training`,
    `validation`, `auroc`, `tiers`, `outlook`, `cautions`, `support`, `why_empty` and `complementarity`.
    For rules: `disagreements`, `proven_optimal` and `lower_bound`.
    For a score: `points`, `cutoff`, `costs` and `revisions`.
    """

    def __init__(self, plan: Plan, fit: F, seconds: float = 0.0) -> None:
        self.plan, self.fit, self.seconds = plan, fit, seconds
        self.form, self.rules, self.origins = fit.model.form, fit.model.rules, fit.origins
        self.objective, self.is_final = fit.objective, fit.is_final
        self.proven_optimal, self.lower_bound = fit.proven_optimal, fit.lower_bound
        # The page fills these in after the model is shown: by a line's place in the spec, and an item's text.
        self.explained: dict[int, Disagreement] = {}
        self.costed: dict[str, ItemCost | None] = {}
        self._held_out: HeldOut | None = None
        self.share_checked = 0.0  # how far cross-validation has come
        self.on_export: Callable[[str], None] = lambda form: None
        self.on_look: Callable[[pd.DataFrame], None] = lambda frame: None
        self.sites: BySite | None = None  # once `by_site` has worked them out

    def __repr__(self) -> str:
        lines = [*self.fit.in_lines(), *self.fit.about_search(), *self.outlook, *self.cautions]
        return "\n".join([self.support] * (not len(self.plan.workspace.validation)) + lines)

    @cached_property
    def model(self) -> Any:
        """A fitted estimator, to predict with, save or export. The study remembers each export."""
        from ufa_widgets.estimators.loading import estimator_of  # scikit-learn is slow to import

        return estimator_of(self.deployable, self)

    @cached_property
    def deployable(self) -> Model:
        workspace = self.plan.workspace
        return self.fit.deployable([name for name in workspace.source.columns if not workspace.role_of(name)])

    @cached_property
    def handed_over(self) -> Model:
        """`deployable` with its held-out figures, which may take a cross-validation."""
        return with_held_out(self.deployable, self.validation, not len(self.plan.workspace.validation))

    @property
    def similarity(self) -> Similarity:
        """From what the expert wrote to the model, on the training rows."""
        return self.fit.similarity

    @property
    def why_empty(self) -> str:
        return self.fit.why_empty

    @property
    def points(self) -> tuple[int, ...]:
        return getattr(self.fit.model, "points", ())

    @property
    def cutoff(self) -> float:
        return self.fit.model.decision.cutoff

    @cached_property
    def training(self) -> Figures:
        return self.figures_on(self.plan.training)

    @cached_property
    def validation(self) -> Figures:
        """On the validation rows or, without any, by repeated cross-validation of the whole search."""
        return self.held_out().figures

    def held_out(
        self, checkpoint: Checkpoint = carry_on, on_progress: Callable[[], None] = carry_on
    ) -> HeldOut:
        def tick(done: int, total: int) -> None:
            self.share_checked = done / total
            on_progress()

        if self._held_out is None:
            self._held_out = HeldOut.of(
                self.fit, self.plan.spec_for_folds, self.plan.workspace.validation, checkpoint, tick
            )
        return self._held_out

    def follow(self, earlier: Result) -> None:
        """Spare a cross-validation after an edit that changes nothing in it, such as a new benchmark."""
        held, plan, before = earlier._held_out, self.plan, earlier.plan
        columns = plan.workspace.source.columns
        is_same = plan.state.problem(columns, self.form) == before.state.problem(columns, self.form)
        if is_same and plan.training is before.training:
            self._held_out, self.sites = held if held and held.folds else self._held_out, earlier.sites

    def by_site(
        self, n_jobs: int | None = None, checkpoint: Checkpoint = carry_on, tick: Tick = unseen
    ) -> BySite:
        """Each site's training and validation rows, predicted by a model of the other sites'."""
        if (site := self.plan.state.site) is None:
            raise OptionError("This study has no sites. Name their column with set_site().")
        if self.sites is None:
            rows, spec = self.plan.workspace.unsealed, self.plan.spec_for_folds
            self.sites = by_site(type(self.fit), rows, site, spec, n_jobs, checkpoint, tick)
        return self.sites

    @property
    def is_checked(self) -> bool:
        """Whether `held_out` would answer at once."""
        return self._held_out is not None or bool(len(self.plan.workspace.validation))

    @property
    def support(self) -> str:
        """One sentence on how much this many cases can support."""
        return about_support(self.plan.training)

    @property
    def outlook(self) -> list[str]:
        """A sentence for each goal that the held-out rows bear out. The others are among the `cautions`."""
        goals = self.plan.state.options.all_goals
        if not goals or any(self.fit.aim.about_too_few()):
            return []
        missed, held = goals.missed(self.validation), self.held_out()
        how = ", by cross-validation" if held.folds else ""
        template = "The goal of {goal} is met: expect {share} on new {rows}" + how + "."
        shares = ((goal, goal.figure_in(self.validation)) for goal in goals if goal not in missed)
        return [
            Message("goal_met", template, goal=str(goal), share=str(share))
            for goal, share in shares
            if share.total
        ]

    @property
    def tiers(self) -> pd.DataFrame:
        """Each tier's action and its held-out size, risk and share of the cases, with 95% intervals."""
        return tier_table(self.validation.about_tiers(self.fit.model.decision))

    @property
    def in_view(self) -> Figures:
        """On the rows of `Workspace.in_view`, which takes no refit."""
        return self.validation if len(self.plan.workspace.validation) else self.training

    @cached_property
    def auroc(self) -> dict[str, Estimate]:
        """Of the model's risks, for "training" and "validation"."""
        training, held = self.plan.training, self.held_out()
        return {
            "training": auroc(training, self.fit.model.risk(training.table)),
            "validation": auroc(held.rows, held.risks),
        }

    @cached_property
    def cautions(self) -> list[str]:
        """All that someone should know before they use the model."""
        return [*self.early_cautions, *self.about_held_out()]

    @cached_property
    def early_cautions(self) -> list[str]:
        """Those that need no held-out figures."""
        people, unused = self.plan.workspace.source.people_split_apart, set_aside(self.plan)
        return [*about_repeated_people(people), *self._set_aside(), *unused, *self.fit.cautions]

    @cached_property
    def complementarity(self) -> Complementarity:
        return Complementarity.of(self.fit)

    @property
    def kept(self) -> list[bool]:
        """For each rule, group or template that the expert wants in the model, whether it is."""
        return list(self.fit.kept.values())

    @property
    def dropped(self) -> list[int]:
        return [index for index, is_kept in self.fit.kept.items() if not is_kept]

    @property
    def disagreements(self) -> list[Disagreement]:
        """Why each dropped line is not in the model. Each takes a few more solves."""
        return [self.explain(index) for index in self.dropped]

    def explain(self, index: int, checkpoint: Checkpoint = carry_on, remedies: bool = True) -> Disagreement:
        if index in self.explained:
            return self.explained[index]
        found = explain(self.plan.training, cast(RuleSetFit, self.fit), index, checkpoint, remedies)
        return self.explained.setdefault(index, found) if remedies else found

    @property
    def items(self) -> tuple[ExpertItem, ...]:
        """Those of the expert's that bear on this form."""
        return self.plan.state.items if "items" in self.fit.follows else ()

    @property
    def costs(self) -> list[ItemCost]:
        """For each item that the expert added, fixed or rejected. Each takes one more fit."""
        return [cost for item in self.items if (cost := self.cost_of(item))]

    @cached_property
    def revisions(self) -> list[Revision]:
        """The fixed points that the training rows clearly speak against."""
        if not self.items:
            return []
        fixed = [item for item, points in given_items(self.plan.training, self.fit.spec).items() if points]
        return revisions(cast(PointsModel, self.fit.model), self.plan.training, fixed)

    def cost_of(self, item: ExpertItem, checkpoint: Checkpoint = carry_on) -> ItemCost | None:
        """None for an item that is set aside, or without which the goals cannot be met."""
        if item.text not in self.costed:
            is_set_aside = item.text in self.plan.item_faults
            self.costed[item.text] = None if is_set_aside else self._cost(item, checkpoint)
        return self.costed[item.text]

    def figures_on(self, rows: Sample) -> Figures:
        return Figures.of(rows, self.fit.model.answers(rows.table))

    def write_lp(self, path: Destination) -> None:
        """Write the final integer program as an LP file, which any solver can read."""
        write_file(path, written_by(self.fit.write_lp))

    def _set_aside(self) -> Iterator[str]:
        plan, template = self.plan, "The {noun} '{text}' is set aside. {fault}"
        for rule in plan.state.problem(plan.workspace.source.columns, self.form).rules:
            if rule.enabled and rule.key in plan.faults:
                yield Message(
                    "rule_set_aside", template, noun="rule", text=rule.text, fault=plan.faults[rule.key]
                )
        for item in self.items:
            if fault := plan.item_faults.get(item.text):
                yield Message("item_set_aside", template, noun="item", text=item.text, fault=fault)

    def about_held_out(self) -> Iterator[str]:
        options = self.plan.state.options
        if options.goals:
            yield from options.all_goals.about_missed(self.validation, self.held_out().where)
        if self.fit.is_adopted and not len(self.plan.workspace.validation):
            yield CHOSEN

    def _cost(self, item: ExpertItem, checkpoint: Checkpoint) -> ItemCost | None:
        plan, (_, rows) = self.plan, self.plan.workspace.in_view
        without = Plan.of(SetItem(item.text, None).apply(plan.state), plan.workspace)
        if (other := self.fit.refit(plan.training, without.spec, checkpoint)) is None:
            return None
        ours, theirs = self.figures_on(rows), Figures.of(rows, other.flagged(rows.table))
        ranking = auroc_difference(rows, self.fit.model.risk(rows.table), other.risk(rows.table))
        return ItemCost(item, ranking, ours.missed - theirs.missed, ours.false_alarms - theirs.false_alarms)


RulesResult = Result[RuleSetFit]


def solve(
    plan: Plan,
    checkpoint: Checkpoint = carry_on,
    on_better: Callable[[Result], None] | None = None,
    form: str = "rules",
) -> Result:
    started = time.perf_counter()

    def timed(fit: Fit) -> Result:
        return Result(plan, fit, time.perf_counter() - started)

    report = None if on_better is None else lambda fit: on_better(timed(fit))
    return timed(FORMS[form].learn(plan.training, plan.spec, checkpoint, report))


def recalled(plan: Plan, model: Model, figures: Mapping[str, Figures]) -> Result:
    """The result that a study has stored for this plan. Nothing is searched, and no figure is recounted."""
    columns, decision = (
        columns_behind(plan.training.table, model.columns),
        named(model.decision.boundaries, plan.state.options),
    )
    model = replace(model, columns=columns, decision=decision)  # today's words
    result = Result(plan, FORMS[model.form].recall(plan.training, plan.spec, model))
    stored = {part: figures[part] for part in ("training", "validation") if figures[part].rows}
    vars(result).update(deployable=model, **stored)
    return result
