"""The one interface of a form of model: how it is learned, and what can be said of a fit."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.errors import ConflictError, OptionError, SolverWarning, TableWarning
from ufa_widgets.flags.survey import survey
from ufa_widgets.learning.points.recalibration import Recalibration
from ufa_widgets.messages import ByAudience, Message, code_of
from ufa_widgets.models.model import FitRecord, Model
from ufa_widgets.models.objective import Objective
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.rules.similarity import Similarity, rule_similarity
from ufa_widgets.tables.rows.leaks import about_leaks
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table
from ufa_widgets.tables.rows.timelike import about_ignored_follow_up

from .confidence.aims import Aim
from .options import Options
from .spec import FitSpec

# A model that clears no more of the negatives than this share flags nearly everyone.
NEARLY_NONE = 0.1
COST_OF_A_MISS = ByAudience(
    "the cost of a miss (miss_cost)", "the cost of a miss (--miss-cost)", "the cost of a miss"
)


class Fit(ABC):
    """A model with the rows and the spec that it was learned from. A form of model is a subclass.

    `asked` is the spec as it was given. `spec` is what the form took from it, with each "auto" settled.
    """

    # The options that bear on it, and which of "rules", "items", "adopted" and "recalibration" do.
    follows: ClassVar[frozenset[str]]

    training: Sample
    asked: FitSpec
    spec: FitSpec
    aim: Aim
    model: Model  # enough to predict with; `deployable` adds what a file holds
    origins: tuple[str, ...]  # for each of the model's rules: "yours", "completed" or "learned"
    objective: Objective
    written: RuleSet  # what the expert wrote, to measure the similarity from
    budget: int
    is_final: bool = True
    proven_optimal: bool = False
    lower_bound: float = 0.0
    is_adopted: bool = False
    recalibration: Recalibration | None = None  # if the model's risks are those of another cohort

    @classmethod
    @abstractmethod
    def spec_of(cls, lines: Any, table: Table, options: Options, cuts: Any = "auto") -> FitSpec:
        """From the expert's lines as they are typed."""

    @classmethod
    @abstractmethod
    def learn(
        cls,
        training: Sample,
        spec: FitSpec,
        checkpoint: Checkpoint = carry_on,
        on_better: Callable[[Self], None] | None = None,
        draft: bool = False,
    ) -> Self:
        """`on_better` may hear of models on the way. A `draft` is one of many refits, and proves nothing."""

    @classmethod
    @abstractmethod
    def recall(cls, training: Sample, spec: FitSpec, model: Any) -> Self:
        """The fit that gave a stored model, without a search."""

    @classmethod
    def refit(cls, training: Sample, spec: FitSpec, checkpoint: Checkpoint = carry_on) -> Model | None:
        """A model of other rows. None where these have one class, or the constraints cannot be met."""
        with suppress(ConflictError):
            return (
                cls.learn(training, spec.for_fold(training), checkpoint, draft=True).model
                if training.rarer_class
                else None
            )
        return None

    @abstractmethod
    def _about_lines(self) -> Iterator[str]:
        """What is wrong with what the expert wrote."""

    @abstractmethod
    def _as_typed(self) -> dict[str, Any]:
        """The estimator's arguments that are no options."""

    @property
    @abstractmethod
    def why_trivial(self) -> str:
        """That the model flags no row or nearly every row, why, and what to change. Or else empty."""

    @property
    def why_empty(self) -> str:
        return "" if len(self.model.rules) else self.why_trivial

    @property
    def is_constant(self) -> bool:
        """Whether the rules say nothing that `why_trivial` does not."""
        return False

    @property
    def kept(self) -> dict[int, bool]:
        """For each line that competes with the data, by its place in the spec: whether the model has it."""
        return {}

    @cached_property
    def similarity(self) -> Similarity:
        return rule_similarity(self.written, self.model.rules, self.training.table)

    @cached_property
    def cautions(self) -> list[str]:
        """All that someone should know before they use the model, as far as the training rows tell."""
        leaks = [name for name in survey(self.training).leaks if name not in self.spec.options.forbidden]
        learned = [r for r, origin in zip(self.model.rules, self.origins, strict=True) if origin != "yours"]
        return [
            *about_ignored_follow_up(self.training.table.columns, self.training.outcome),
            *about_leaks(leaks),
            *self._about_lines(),
            *self.spec.rejections(self.training).about_stand_ins(learned),
            *self.aim.about_too_few(),
            *filter(None, [self.why_trivial]),
        ]

    def in_lines(self) -> Iterator[str]:
        yield from self.model.in_lines(self.origins)
        if len(self.model.exemptions):
            yield "Never alert on a row when any of these holds:"
            yield from (f"  {rule}" for rule in self.model.exemptions)

    def about_search(self) -> Iterator[str]:
        """Lines of text on the objective, the proof and what became of the expert's lines."""
        return iter(())

    def write_lp(self, path: Path) -> None:
        raise OptionError(f"No integer program chooses the {self.model.title}. Write that of the rules.")

    def deployable(self, features: list[str], named: bool = True) -> Model:
        """With all that a saved model holds."""
        options = {name: value for name, value in vars(self.asked.options).items() if name in self.follows}
        asked = self.training.outcome.arguments
        record = FitRecord(
            origins=self.origins,
            objective=self.objective,
            budget=self.budget,
            proven_optimal=self.proven_optimal,
            lower_bound=self.lower_bound,
            settings=options
            | self._as_typed()
            | {"positive": self.training.outcome.positive}
            | self.training.counted_by
            | ({"risks_from": self.recalibration.cohort} if self.recalibration else {})
            | {name: asked[name] for name in ("horizon", "competing", "time_unit") if name in asked},
            named_features=named,
            features=features,
        )
        return replace(self.model.with_profile(self.training), record=record)


def covers_nothing(noun: str, rule: object) -> Message:
    template = "The {noun} '{rule}' covers no training {row}. Check its numbers and its spelling."
    return Message("covers_nothing", template, noun=noun, rule=str(rule))


def warn_of(cautions: Iterable[str]) -> None:
    for caution in cautions:
        is_about_table = code_of(caution) in (
            "leak",
            "repeated_people",
            "follow_up_ignored",
            "like_follow_up",
            "no_weights",
            "no_groups",
        )
        warnings.warn(caution, TableWarning if is_about_table else SolverWarning, stacklevel=4)
