"""A model for a workbook's reader, in sentences and small tables."""

from __future__ import annotations

from collections.abc import Iterator

from ufa_widgets.models.model import Model
from ufa_widgets.models.points_model import PointsModel
from ufa_widgets.rules.words import formula_text
from ufa_widgets.templating import percent

Grid = list[tuple[str | int, ...]]  # its first row has the headings


def in_words(model: Model) -> Iterator[str | Grid]:
    yield f"The model of {model.outcome}"
    yield from _score(model) if isinstance(model, PointsModel) else _rules(model)
    if len(model.exemptions):
        yield "Never alert on a row when any of these holds:"
        yield from (f"  {rule}" for rule in model.exemptions)
    for name, column in model.columns.items():
        if column.formula:
            yield f"{name} = {formula_text(column.formula)}"
        if column.is_ranked:
            yield f"{name}, from the lowest: {', '.join(column.order)}"
    yield from model.about_gaps(model.columns, "row")
    if model.baseline is not None:
        yield str(model.baseline)


def _rules(model: Model) -> Iterator[str | Grid]:
    yield from model.in_lines(model.record.origins if model.record else [""] * len(model.rules))
    if (decision := model.decision).is_named:
        yield [("Tier", "Action"), *zip(decision.names, decision.actions, strict=True)]


def _score(model: PointsModel) -> Iterator[str | Grid]:
    yield f"Predict {model.outcome} when the points add up to {model.cutoff} or more."
    points: Grid = [("Variable", "Band", "Points")]
    for one in model.banded:
        points += [("" if at else one.name, band.words, band.points) for at, band in enumerate(one.bands)]
    yield [*points, *((str(item), "if it holds", own) for item, own in model.other_items.items())]
    if (decision := model.decision).is_named:
        yield [
            ("Tier", "Totals", "Action"),
            *zip(decision.names, model.tier_totals, decision.actions, strict=True),
        ]
    yield [("Total", "Risk"), *((total, percent(model.risk_of(total))) for total in model.possible_totals)]
