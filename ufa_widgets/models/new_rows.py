"""New rows with their outcomes, in a model's terms."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple, cast

import numpy as np
import pandas as pd

from ufa_widgets.models.model import Model
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.rows.counting import Counting
from ufa_widgets.tables.rows.follow_up import FollowUp, horizon_in
from ufa_widgets.tables.rows.labels import outcomes_of
from ufa_widgets.tables.rows.outcome import COMPETING, Outcome
from ufa_widgets.tables.rows.sample import Sample, require_followed
from ufa_widgets.tables.rows.table import Table

_TIMES_AS_LONG = 5


class Timing(NamedTuple):
    """What a caller says of the new rows' follow-up. What is None is as the model has it."""

    time: Any = None
    horizon: Any = None
    competing: Any = None
    time_unit: Any = None
    decimal: str = "."


def new_sample(
    model: Model, table: Table, y: Any, counting: Counting, timing: Timing
) -> tuple[Sample, np.ndarray]:
    """The rows that have an outcome, and every row's label."""
    outcome = replace(model.outcome, follow_up=_follow_up(model.outcome.follow_up, table.frame, timing))
    return sample_of(table, outcome, y, counting, timing)


def sample_of(
    table: Table, outcome: Outcome, y: Any, counting: Counting, timing: Timing
) -> tuple[Sample, np.ndarray]:
    labels = outcomes_of(outcome, y, len(table))
    timed = counting.timed(table.frame, outcome, labels, timing.time, timing.decimal, timing.time_unit)
    rows = Sample.of(table.frame, table.columns, outcome, labels, timed)
    require_followed({"new rows": rows})
    return rows, labels


def _follow_up(own: FollowUp | None, frame: pd.DataFrame, timing: Timing) -> FollowUp | None:
    found = own or FollowUp.of(frame, timing.time, timing.horizon, timing.time_unit)
    if found is None:
        return None
    if timing.horizon is not None:
        found = replace(found, horizon=horizon_in(found.unit, timing.horizon))
    if (competing := timing.competing) is not None:
        labels = competing if isinstance(competing, list | tuple | set) else [competing]
        found = replace(found, competing=tuple(map(cell_text, labels)))
    return found


def about_follow_up(model: Model, rows: Sample) -> Iterator[str]:
    """Signs that new rows' follow-up is not recorded as the model's own was."""
    if rows.times is None or (follow_up := rows.outcome.follow_up) is None:
        return
    own, theirs = (
        model.settings.get("usual_follow_up"),
        float(np.median(cast(np.ndarray, rows.everyone.times))),
    )
    if own and theirs > _TIMES_AS_LONG * own:
        yield (
            f"Half of these rows are followed for {follow_up.span(theirs)} or more, against "
            f"{follow_up.span(own)} in training. If their times are in another unit, say which."
        )
    if follow_up.competing and not (rows.labels == COMPETING).any():
        yield (
            f"No row has the competing event {follow_up.competing[0]!r}. "
            "If such events are recorded as censored, the observed risk is too high."
        )
