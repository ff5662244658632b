"""The points score as a form of model."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Self

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.learning.conditions.exemptions import about_never_firing
from ufa_widgets.learning.confidence.aims import Aim, met_in_training
from ufa_widgets.learning.fit import COST_OF_A_MISS, NEARLY_NONE, Fit, covers_nothing
from ufa_widgets.learning.goals import GOALS, Reached
from ufa_widgets.learning.options import Options
from ufa_widgets.learning.spec import FitSpec, Item
from ufa_widgets.learning.tiers import require_bounds, require_rows
from ufa_widgets.messages import Message
from ufa_widgets.models.objective import Objective
from ufa_widgets.models.points_model import PointsModel
from ufa_widgets.rules.conditions import Role, Rule
from ufa_widgets.rules.evaluator import rule_rows
from ufa_widgets.rules.parser import parse_lines
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

from .items import checked_item, for_a_score, given_items, never_counts
from .scoring import fit_points


class ScoreFit(Fit):
    follows = frozenset(
        {
            "forbidden",
            "miss_cost",
            "describe",
            "style",
            "edition",
            "confidence",
            "max_variables",
            "max_items",
            "learn_missing",
            "tiers",
            "tier_risks",
            "max_points",
            "items",
            "recalibration",
            *GOALS,
        }
    )

    def __init__(self, training: Sample, asked: FitSpec, model: PointsModel) -> None:
        self.training, self.asked, self.spec = training, asked, for_a_score(asked)
        self.recalibration = new if (new := asked.recalibration) and new.suits(model) else None
        self.model: PointsModel = (
            replace(model, line=self.recalibration.line) if self.recalibration else model
        )
        self.aim = Aim(training, asked.options)
        self.given, self.budget = (
            RuleSet(given_items(training, asked)),
            asked.options.most_items or asked.options.max_variables,
        )
        self.origins = tuple("yours" if item in self.given else "learned" for item in model.rules)
        self._flagged = flagged = model.flagged(training.table)
        missed, false_alarms = (
            training.mass(rows & (flagged != training.positive)) for rows in (~flagged, flagged)
        )
        # The errors at the cutoff. The items are chosen by likelihood, not by this.
        self.objective = Objective(missed, false_alarms, 0, 0, asked.options.cost_of_miss(training))
        # Without items of their own, the conditions of the expert's rules stand in.
        lines = () if asked.options.describe == "negative" else asked.lines
        rules = (rule for u in lines if u.role == Role.FLAG for rule in asked.resolve(training, u).rules)
        self.written = self.given or RuleSet(Rule((c,)) for rule in rules for c in rule.conditions)

    @classmethod
    def spec_of(cls, lines: Any, table: Table, options: Options, cuts: Any = "auto") -> FitSpec:
        """A dict gives each line its points."""
        pairs = lines.items() if isinstance(lines, Mapping) else [(() if lines is None else lines, None)]
        parsed = [(line, points) for text, points in pairs for line in parse_lines(text, table)]
        items = (
            checked_item(line, points) if line.role == Role.FLAG else Item(line) for line, points in parsed
        )
        return FitSpec(options=options, cuts=cuts, items=tuple(items))

    @classmethod
    def learn(
        cls,
        training: Sample,
        spec: FitSpec,
        checkpoint: Checkpoint = carry_on,
        on_better: Callable[[Self], None] | None = None,
        draft: bool = False,
    ) -> Self:
        require_bounds(spec.options, takes_risks=True)
        found = met_in_training(
            lambda aimed: cls(training, spec, fit_points(training, for_a_score(aimed), checkpoint)), spec
        )
        if not draft and len(found.model.rules):
            require_rows(found.model, training, spec.options)
        return found

    @classmethod
    def recall(cls, training: Sample, spec: FitSpec, model: Any) -> Self:
        return cls(training, spec, model)

    @property
    def why_trivial(self) -> str:
        options, flagged = self.spec.options, self._flagged
        if not len(self.model.rules):
            if not set(self.training.table.usable()) - set(options.forbidden):
                why = "no variable is available. Switch one on, or add an item."
            else:
                why = (
                    "no threshold or category tells more than chance would. "
                    "Add an item of your own, other variables or more {rows}."
                )
            return Message("trivial", "The score has no item, as " + why)
        if not self.model.line.per_point:
            return (
                "The risk does not rise with this score's total. "
                "Check the points that you fixed, or free them."
            )
        reached = Reached.on(self.training, flagged)
        if flagged.any() and reached.specificity > NEARLY_NONE:
            return ""
        if options.tier_risks:
            why = ", as nearly all totals lie on one side of the first of the tiers’ risks. Change that risk."
        elif options.goals:
            why = (
                ", as no other cutoff gives {goals}. "
                "Change the goal, allow more items, or use rules, which are chosen for the goal."
            )
        else:
            reach = "these reach that. Lower" if flagged.any() else "none reach that. Raise"
            why = ": an alert pays at a risk above {least:.0%}, and " + reach + " {cost}, or set a goal."
        return Message(
            "trivial",
            "This score alerts on {which} training {row}" + why,
            which="every" if flagged.all() else "nearly every" if flagged.any() else "no",
            goals=str(options.goals),
            least=options.break_even(self.training),
            cost=COST_OF_A_MISS,
        )

    def _about_lines(self) -> Iterator[str]:
        for line, _ in self.spec.items:
            if not set(line.variables).isdisjoint(self.spec.options.forbidden):
                yield f"The item '{line}' uses a variable that is switched off, and is left out."
            elif never_counts(self.training, self.spec, line):
                yield about_never_firing("item", line)
        for item in self.given:
            if not rule_rows(self.training.table, item).any():
                yield covers_nothing("item", item)
        if self.asked.recalibration and not self.recalibration:
            yield Message(
                "recalibration_set_aside",
                "The score has changed since its risks were fitted to the cohort {name}, so those are "
                "set aside. Recalibrate it again.",
                name=self.asked.recalibration.cohort,
            )

    def _as_typed(self) -> dict[str, Any]:
        items = {item.line.source: item.points for item in self.spec.items}
        return {"items": items | {line.source: None for line in self.spec.lines}}
