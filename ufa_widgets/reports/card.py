"""The card: one printable page that is also a calculator. card.js evaluates the model's expressions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.models.expression import values_named
from ufa_widgets.models.model import Model
from ufa_widgets.models.points_model import PointsModel
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.columns.column import CATEGORY, Column
from ufa_widgets.vocabulary import Wording

from .rendering import render


@dataclass(frozen=True)
class Card:
    """`figures` are on rows that the model was not fitted on, by the name of those rows."""

    model: Model
    title: str
    words: Wording
    figures: Mapping[str, Figures]
    held_out: Figures | None  # those that stand beside the tiers
    about_figures: Sequence[str]
    cautions: Sequence[str]
    written: str

    def to_html(self) -> str:
        fields = [(column, self._choices(column)) for column in self.model.inputs]
        return render("card.html", **vars(self), fields=fields, calculation=self._calculation())

    def _bands(self) -> dict[str, dict[str, Any]]:
        """By variable: a test and a value for each band. A tick can stand for its value only if that is not
        needed elsewhere.
        """
        model = self.model
        if not isinstance(model, PointsModel):
            return {}
        needed = {name for rule in (*model.other_items, *model.exemptions) for name in rule.variables}
        needed |= {name for c in model.columns.values() if c.formula for name in (c.name, *c.sources)}
        found = {}
        for name, bands, _ in model.banded:
            column = model.columns[name]
            values = [
                b.example if column.numeric or b.example is None else column.key(b.example) for b in bands
            ]
            tests = [RuleSet.parse(band.condition) for band in bands]
            found[name] = {
                "tests": [model.tests(rules)[0] for rules in tests],
                "values": values,
                "takes_ticks": name not in needed,
            }
        return found

    def _choices(self, column: Column) -> dict[str, str] | None:
        """A category's labels by their keys. None for a number that is typed."""
        if column.kind != CATEGORY:
            return None
        seen = self.model.profiles[column.name].categories if column.name in self.model.profiles else ()
        conditions = (c for rule in (*self.model.rules, *self.model.exemptions) for c in rule.conditions)
        named = [label for c in conditions if c.variable == column.name for label in c.categories]
        labels: dict[str, str] = {}
        for label in (*column.order, *seen, *named):
            labels.setdefault(column.key(label), label)
        return {key: label for key, label in labels.items() if key not in column.gap_keys}

    def _calculation(self) -> dict[str, Any]:
        model, program = self.model, self.model.program()
        columns = [
            {
                "name": column.name,
                "title": column.label or column.name,
                "numeric": column.numeric,
                "decimal": column.decimal,
                "missing": values_named(column, column.missing),
                "range": model.ranges.get(column.name),
                "formula": program.formulas.get(column.name),
            }
            for column in program.columns.values()
        ]
        calculation = {
            "columns": columns,
            "outputs": program.outputs,
            "bands": list(self._bands().items()),
            "rules": model.tests(model.rules),
            "labels": [(label, str(label)) for label in (model.outcome.negative, model.outcome.positive)],
        }
        return msgspec.to_builtins(calculation, str_keys=True)
