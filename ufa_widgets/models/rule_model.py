"""A rule set as a model: if any rule fires, the described class; otherwise the other."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from ufa_widgets.checks import from_json
from ufa_widgets.errors import UfaError
from ufa_widgets.rules.conditions import Rule
from ufa_widgets.rules.evaluator import firing
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.rows.outcome import Label
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

from .expression import Expression, First, Node
from .model import Decision, Model, columns_behind, labels_of


@dataclass(frozen=True)
class Rates:
    """The smoothed share of positives among the training rows under each rule, under none, and exempt."""

    rules: tuple[float, ...]
    otherwise: float
    exempt: float


@dataclass(frozen=True, kw_only=True)
class RuleModel(Model):
    """Its score is 1 where the rules point to the positive class, and 0 elsewhere.

    With three tiers, `levels` has each rule's tier, and the rules of the highest come first.
    """

    form, title, noun, has_program = "rules", "rules", "rule", True

    decision: Decision = Decision((1,))
    rates: Rates | None = None
    levels: tuple[int, ...] = ()

    @classmethod
    def on(cls, rows: Sample, rules: RuleSet, describes_positive: bool, exemptions: RuleSet) -> RuleModel:
        return cls(
            columns=columns_behind(rows.table, (*rules.variables, *exemptions.variables)),
            outcome=rows.outcome,
            rules=rules,
            describes_positive=describes_positive,
            exemptions=exemptions,
        )

    def with_rates(self, training: Sample) -> Self:
        # One more row, of average risk, keeps a small rule from claiming certainty.
        prior = training.mass() / (
            len(training) if training.repeats is None else float(training.repeats.sum())
        )
        base = training.base_rate

        def rate(rows: np.ndarray) -> float:
            return (training.mass(rows & training.positive) + prior * base) / (training.mass(rows) + prior)

        fired, exempt = self.fired(training.table), self.exempt(training.table)
        return replace(
            self, rates=Rates(tuple(map(rate, fired)), rate(~fired.any(axis=0) & ~exempt), rate(exempt))
        )

    @property
    def described(self) -> Label:
        return self.outcome.positive if self.describes_positive else self.outcome.negative

    @property
    def otherwise(self) -> Label:
        return self.outcome.negative if self.describes_positive else self.outcome.positive

    @classmethod
    def from_fields(cls, data: dict[str, Any], **shared: Any) -> Self:
        rates = from_json(data["rates"], Rates) if data.get("rates") else None
        if rates is not None and len(rates.rules) != len(shared["rules"]):
            raise ValueError("its rates do not match its rules")
        levels = from_json(data.get("levels", ()), tuple[Literal[1, 2], ...])
        if len(levels) not in (0, len(shared["rules"])) or list(levels) != sorted(levels, reverse=True):
            raise ValueError("its rules do not match their tiers")
        return cls(**shared, describes_positive=data["describes"] == "positive", rates=rates, levels=levels)

    def own_fields(self) -> dict[str, Any]:
        return {"rates": self.rates} | ({"levels": self.levels} if self.levels else {})

    @property
    def lists(self) -> dict[int, dict[int, Rule]]:
        """By tier from the highest, its rules by their places."""
        found: dict[int, dict[int, Rule]] = {}
        for place, rule in enumerate(self.rules):
            found.setdefault(self.levels[place] if self.levels else 1, {})[place] = rule
        return found

    def worth(self, rule: Rule) -> str:
        return self.decision.names[self.levels[list(self.rules).index(rule)]] if self.levels else ""

    def _essence(self) -> tuple[object, ...]:
        return *super()._essence(), dict(zip(self.rules, self.levels, strict=False))

    def in_lines(self, origins: Sequence[str]) -> Iterator[str]:
        if not len(self.rules):
            yield f"No rules: predict {self.outcome.statement(not self.describes_positive)} for every row."
            return
        if self.levels:
            for level, own in self.lists.items():
                yield f"{self.decision.names[level]}, when any of these holds:"
                yield from (f"  {rule}  # {origins[place]}" for place, rule in own.items())
            yield f"Otherwise {self.decision.names[0]}."
            return
        yield f"Predict {self.outcome.statement(self.describes_positive)} when any of these holds:"
        yield from (f"  {rule}  # {origin}" for rule, origin in zip(self.rules, origins, strict=True))

    def _about_gaps_in_rules(self, columns: Mapping[str, Column], noun: str) -> Iterator[str]:
        verb = "raise an alert for" if self.describes_positive else "clear"
        yield f"A comparison with a missing value does not hold, so it cannot {verb} the {noun}."
        if asked := labels_of(self.rules, columns, of_gaps=True):
            yield f"A rule that asks whether {asked} is missing can."
        elif self.describes_positive:
            yield "That is no sign of low risk."

    def score(self, table: Table) -> np.ndarray:
        if self.levels:
            return (firing(table, list(self.rules)) * np.array(self.levels, dtype=np.int8)[:, None]).max(
                axis=0
            )
        return (self.rules.covers(table) == self.describes_positive).view(np.int8)

    def risk(self, table: Table) -> np.ndarray:
        if self.rates is None:
            raise UfaError(
                "This model was saved in format 1, which holds no training rates. "
                "Fit it again, or export it again from its study, to get probabilities."
            )
        risk = np.where(self.exempt(table), self.rates.exempt, self.rates.otherwise)
        fired = self.fired(table)
        # The rule that is surest of the described class comes last, and so decides.
        for index in np.argsort(self.rates.rules)[:: 1 if self.describes_positive else -1]:
            risk[fired[index]] = self.rates.rules[index]
        return risk

    def reasons(self, table: Table) -> np.ndarray:
        texts = [*(f"{rule} [exempt]" for rule in self.exemptions), *map(str, self.rules), ""]
        holds = np.vstack([firing(table, [*self.exemptions, *self.rules]), np.ones(len(table), dtype=bool)])
        return np.array(texts, dtype=object)[holds.argmax(axis=0)]

    def _expressions(self) -> tuple[Expression, dict[str, Expression]]:
        tests, if_fired = self.tests(self.rules), int(self.describes_positive)
        score = First(tuple(zip(tests, self.levels or [if_fired] * len(tests), strict=True)), 1 - if_fired)
        exempt = ((test, f"{test.text} [exempt]") for test in self.tests(self.exemptions))
        return score, {"fired_rule": First((*exempt, *((test, test.text) for test in tests)), None)}

    def _notes(self) -> dict[Node, tuple[str, ...]]:
        tiers = zip(self.tests(self.rules), self.levels, strict=False)
        notes: dict[Node, tuple[str, ...]] = {t: (f"{t.text} [{self.decision.names[n]}]",) for t, n in tiers}
        return notes | super()._notes()
