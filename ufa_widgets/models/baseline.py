"""How well a model did before it was handed over, to tell later whether it still does."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np
from msgspec import Meta

from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.templating import percent

FIGURES = {"sensitivity": "sensitivity", "specificity": "specificity", "ppv": "precision (PPV)", "npv": "NPV"}
_WHERE = {
    "validation": "on the validation rows",
    "cross-validation": "in cross-validation",
    "training": "on the training rows",
}


class Figure(NamedTuple):
    """A share, and how many independent rows of equal weight would tell as much of it."""

    value: Annotated[float, Meta(ge=0, le=1)]
    rows: Annotated[float, Meta(gt=0, le=1e18)]


@dataclass(frozen=True)
class Baseline:
    """`figures` has those of `FIGURES` that had rows. Sensitivity is by number, never by amount."""

    source: Literal["validation", "cross-validation", "training"]
    figures: dict[str, Figure]

    @classmethod
    def in_training(cls, rows: Sample, flagged: np.ndarray) -> Baseline:
        right = flagged == rows.positive
        among = dict(zip(FIGURES, (rows.positive, ~rows.positive, flagged, ~flagged), strict=True))
        figures = {
            name: Figure(
                min(rows.mass(right & own) / rows.mass(own), 1.0), rows.effective_rows(own, right & own)
            )
            for name, own in among.items()
            if rows.mass(own)
        }
        return cls("training", figures)

    @property
    def where(self) -> str:
        return _WHERE[self.source]

    def __str__(self) -> str:
        shares = (
            f"{FIGURES[name]} {percent(self.figures[name].value)}" for name in FIGURES if name in self.figures
        )
        return f"The model’s figures {self.where}: {', '.join(shares)}."
