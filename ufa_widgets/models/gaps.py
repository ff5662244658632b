"""What a model does with a missing value, in words. The page, the card and the report say the same."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping

from ufa_widgets.tables.columns.column import Column

from .model import Model
from .points_model import PointsModel


def about_gaps(model: Model, columns: Mapping[str, Column], noun: str) -> Iterator[str]:
    """`columns` have the labels, and `noun` is the word for a row."""

    def named(names: Iterable[str]) -> str:
        return " or ".join(columns[name].label or name for name in dict.fromkeys(names))

    asked = named(c.variable for rule in model.rules for c in rule.conditions if c.op == "missing")
    if isinstance(model, PointsModel):
        but = f", except where an item asks whether {asked} is missing" * bool(asked)
        yield f"A missing value scores nothing{but}."
        lowering = (item for item, points in zip(model.rules, model.points, strict=True) if points < 0)
        if against := named(c.variable for item in lowering for c in item.conditions if c.op != "missing"):
            yield f"So a missing {against} counts against the {noun}, as no points can be taken off for it."
    else:
        verb = "flag" if model.describes_positive else "clear"
        yield f"A comparison with a missing value does not hold, so it cannot {verb} the {noun}."
        if asked:
            yield f"A rule that asks whether {asked} is missing can."
        elif model.describes_positive:
            yield "That is no sign of low risk."
    exempting = (c for rule in model.exemptions for c in rule.conditions)
    if len(model.exemptions) and all(c.op != "missing" for c in exempting):
        yield "A missing value exempts nobody."
    for name, column in model.columns.items():
        if column.missing:
            yield f"In {named([name])}, {' or '.join(column.missing)} counts as missing."
