"""A rule set as a model: if any rule fires, the described class; otherwise the other."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ufa_widgets.errors import UfaError
from ufa_widgets.rules.evaluator import firing
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.rows.outcome import Label
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

from .exports.python import PythonWriter
from .exports.sql import SqlWriter
from .model import Model, columns_behind


@dataclass(frozen=True)
class Rates:
    """The smoothed share of positives among the training rows under each rule, under none, and exempt."""

    rules: tuple[float, ...]
    otherwise: float
    exempt: float


@dataclass(frozen=True, kw_only=True)
class RuleModel(Model):
    rates: Rates | None = None

    @classmethod
    def on(cls, rows: Sample, rules: RuleSet, describes_positive: bool, exemptions: RuleSet) -> RuleModel:
        return cls(
            columns=columns_behind(rows.table, (*rules.variables, *exemptions.variables)),
            outcome=rows.outcome,
            rules=rules,
            describes_positive=describes_positive,
            exemptions=exemptions,
        )

    def with_rates(self, training: Sample) -> RuleModel:
        # One more row, of average risk, keeps a small rule from claiming certainty.
        prior = 1.0 if training.repeats is None else training.mass() / float(training.repeats.sum())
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

    def flagged(self, table: Table) -> np.ndarray:
        return (self.rules.covers(table) == self.describes_positive) & ~self.exempt(table)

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

    def to_sql(self, dialect: str | None = None, *, typed: bool = False) -> str:
        branches = [(rule, self.outcome.negative) for rule in self.exemptions]
        branches += [(rule, self.described) for rule in self.rules]
        return SqlWriter(self.columns, dialect, typed).first_match(branches, self.otherwise)

    def to_python(self) -> str:
        writer = PythonWriter(self.columns)
        decision = f"{self.otherwise!r} if fired_rule(row) is None else {self.described!r}"
        predict = writer.unless_exempt("predict", decision, self.exemptions, self.outcome.negative)
        fired = writer.first_match("fired_rule", "The first rule that fires, or None.", self.rules)
        return writer.module([predict, fired], self.exemptions)
