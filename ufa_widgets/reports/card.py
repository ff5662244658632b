"""The card: one printable page that is also a calculator. card.js evaluates the model as `predict` does."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.models.model import Model
from ufa_widgets.models.points_model import PointsModel
from ufa_widgets.rules.conditions import Condition, Rule
from ufa_widgets.tables.columns.column import CATEGORY, Column
from ufa_widgets.tables.columns.values import to_number
from ufa_widgets.vocabulary import Wording

from .rendering import render


@dataclass(frozen=True)
class Card:
    """`figures` are on rows that the model was not fitted on, by the name of those rows."""

    model: Model
    title: str
    words: Wording
    figures: Mapping[str, Figures]
    cautions: Sequence[str]
    written: str

    def to_html(self) -> str:
        fields = [(column, self._choices(column)) for column in self.model.inputs]
        return render("card.html", **vars(self), fields=fields, calculation=self._calculation())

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
        model, places = self.model, {name: place for place, name in enumerate(self.model.columns)}

        def steps(formula: Any) -> list[Any]:
            return [
                [
                    sign,
                    steps(part)
                    if isinstance(part, tuple)
                    else {"column": places[part]}
                    if isinstance(part, str)
                    else part,
                ]
                for sign, part in formula
            ]

        def test(condition: Condition) -> dict[str, Any]:
            column = model.columns[condition.variable]
            condition = condition.as_membership(column)
            return {
                "column": places[column.name],
                "op": condition.op,
                "number": condition.value if isinstance(condition.value, float) else None,
                "other": places.get(condition.other or ""),
                "among": _values(column, condition.categories),
            }

        def tests(rule: Rule) -> list[dict[str, Any]]:
            return list(map(test, rule.conditions))

        columns = [
            {
                "name": column.name,
                "title": column.label or column.name,
                "numeric": column.numeric,
                "decimal": column.decimal,
                "missing": _values(column, column.missing),
                "formula": steps(column.formula),
            }
            for column in model.columns.values()
        ]
        calculation = {
            "columns": columns,
            "rules": list(map(tests, model.rules)),
            "exemptions": list(map(tests, model.exemptions)),
            "describesPositive": model.describes_positive,
            "labels": [str(model.outcome.negative), str(model.outcome.positive)],
        }
        if isinstance(model, PointsModel):
            risks = {str(total): model.risk_of(total) for total in model.totals}
            calculation |= {"points": model.points, "cutoff": model.cutoff, "risks": risks}
        return calculation


def _values(column: Column, labels: tuple[str, ...]) -> list[Any]:
    keys = list(map(column.key, labels))
    return list(filter(math.isfinite, map(to_number, keys))) if column.numeric else keys
