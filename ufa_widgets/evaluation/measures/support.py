"""How much a table can support, known before any model is learned."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ufa_widgets.messages import Message
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.templating import counted

# Riley and others' criterion, for a model that explains 15% of what can be and shrinks by a tenth.
_EXPLAINED, _SHRINKAGE = 0.15, 0.9
_PLENTY = 100


def variables_supported(cases: float, rows: float) -> int:
    rate = cases / rows
    most = 1 - (rate**rate * (1 - rate) ** (1 - rate)) ** 2
    return math.floor(rows * (_SHRINKAGE - 1) * math.log(1 - _EXPLAINED * most / _SHRINKAGE))


def about_support(training: Sample) -> Message:
    """One sentence. With weights or groups, it counts on the rows that would tell as much."""
    cases, others = (_telling(training, rows) for rows in (training.positive, ~training.positive))
    variables = variables_supported(cases, cases + others)
    room = (
        "any small model"
        if variables >= _PLENTY
        else f"a choice among about {variables} variables"
        if variables > 1
        else "only a variable or two, named beforehand"
    )
    return Message(
        "support",
        "{cases} among {total:,} training {rows} can support {room}, and show the share of cases caught to "
        "within about {reach}.",
        cases=counted(int(training.positive.sum()), "case"),
        total=len(training.everyone),
        room=room,
        reach=counted(math.ceil(100 * 1.96 * math.sqrt(0.8 * 0.2 / cases)), "percentage point"),
    )


def _telling(training: Sample, rows: np.ndarray) -> float:
    everyone = np.ones(len(training), dtype=bool)
    alone = replace(training, groups=None)
    shrunk = training.effective_rows(everyone, training.positive) / alone.effective_rows(everyone, rows)
    return max(1.0, shrunk * alone.effective_rows(rows, rows))
