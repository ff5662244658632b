"""The work of `validate`."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from ufa_widgets.app.commands.inputs import column_meant, roles_meant, timing_meant
from ufa_widgets.errors import OptionError, TableError, nearest, require_columns
from ufa_widgets.evaluation.cohorts.check import Check, check
from ufa_widgets.evaluation.cohorts.periods import with_periods
from ufa_widgets.files import write_file
from ufa_widgets.models.exports.spreadsheet import read_for
from ufa_widgets.models.matching import matched_table
from ufa_widgets.models.model import Model
from ufa_widgets.models.model_file import read_model
from ufa_widgets.models.new_rows import Timing
from ufa_widgets.reports.curves import curves_plot
from ufa_widgets.reports.periods import periods_plots
from ufa_widgets.reports.plots import calibration_plot
from ufa_widgets.reports.rendering import render
from ufa_widgets.study.source import now
from ufa_widgets.tables.columns.inference import infer_columns
from ufa_widgets.tables.columns.values import category_key
from ufa_widgets.tables.reading.reader import read_with_notices
from ufa_widgets.tables.rows.labels import recoded
from ufa_widgets.tables.rows.table import Table
from ufa_widgets.vocabulary import Wording

from .batch import check_destination
from .console import note, warn


def validate_file(
    model_file: Path,
    file: Path,
    reading: Mapping[str, Any],
    renamed: Mapping[str, str],
    *,
    target: str | None,
    positive: str | None,
    weight: str | None,
    weight_kind: str | None,
    groups: str | None,
    match: Sequence[tuple[str, str, str]],
    by: Sequence[str],
    over: str | None,
    report: Path | None,
    is_watched: bool,
    timing: Mapping[str, Any],
) -> Check:
    """`is_watched` says that a job reads only the exit status, so a doubt must be an error."""
    if report is not None:
        check_destination(report, [model_file, file], "--report")
        if report.suffix.lower() not in ("", ".html", ".htm"):
            raise OptionError(
                "The report is HTML. End its name with .html, and print it from a browser for a PDF."
            )
    model = read_model(model_file)
    named = [*filter(None, [target or model.outcome.name, weight, over]), *by]
    table, cells = read_for(model, file, reading, named, renamed)
    frame, timed = table.frame, Timing(**timing_meant(table.frame, **timing))
    if timed.time is None and (follow_up := model.outcome.follow_up) and follow_up.columns:
        timed = timed._replace(time=[renamed.get(name, name) for name in follow_up.columns])
    timers = np.ravel(timed.time or []).tolist()
    if timers := [name for name in (*timers, over) if name and name in frame and name not in model.columns]:
        # These are no inputs of the model, so their dates and numbers are judged by their whole column.
        frame = frame.assign(
            **dict(_typed(file, reading, frame, {name: renamed.get(name, name) for name in timers}))
        )
    for notice in cells.notices:
        warn(notice)
    has_none = target is not None and target.lower() == "none" and target not in frame
    target = None if has_none else target
    require_columns(filter(None, (target, weight, over, *by)), [*frame.columns, *table.columns], "file")
    outcomes: pd.Series | None = None if has_none else frame.get(target or model.outcome.name)
    if outcomes is None and not has_none:
        lack = f"The file has no column {model.outcome.name!r}"
        if is_watched and (likely := _likely_outcome(model, frame, [*named, *timers, *renamed.values()])):
            raise TableError(
                f"{lack}, but {likely!r} may be the outcome. Name it with --target, "
                "or check only for shifts with --target none."
            )
        note(f"{lack}, so only shifts are checked. See --target.")
    if outcomes is not None and positive is not None:
        outcomes = recoded(model.outcome, outcomes, positive)
    # Cells are still text, and a column of ages must be grouped as numbers.
    grouped = infer_columns(frame[[name for name in by if name not in table.columns]])
    matches: dict[str, dict[str, str | None]] = {}
    for column, theirs, ours in match:
        matches.setdefault(column, {})[theirs] = ours or None
    table = matched_table(model, Table(frame, {**table.columns, **grouped}), matches)
    counting = model.counting(table, weight, weight_kind, roles_meant(frame, groups=groups).get("groups"))
    whole = found = check(model, table, outcomes, by, counting, matches, timed)
    if over is not None:
        found = with_periods(found, model, table, outcomes, over, counting, timed)
    if report is not None:
        plot = calibration_plot({file.name: found.calibration}) if found.calibration else Markup()
        plot += curves_plot(found.over_time(), Wording()) if found.over_time else ""
        html = render(
            "check.html",
            model=model,
            check=found,
            of_whole=len(whole.alarms),
            source=file.name,
            words=Wording(),
            written=now(),
            plot=plot,
            periods=periods_plots(found.by_period, model.baseline) if len(found.by_period) else "",
        )
        write_file(report, html.encode())
    return found


def _likely_outcome(model: Model, frame: pd.DataFrame, used: list[str]) -> str | None:
    """A column that the model never saw, with a name like the outcome's or with its labels."""
    outcome, known = model.outcome, {*used, *model.columns, *(model.record.features if model.record else ())}
    spare = [name for name in frame.columns if name not in known]
    labels = {category_key(label) for label in (outcome.positive, outcome.negative, *outcome.competing)}
    held = ((name, set(map(category_key, frame[name].unique())) - {""}) for name in spare)
    labelled = (name for name, keys in held if len(keys) > 1 and keys <= labels)
    return nearest(outcome.name, spare) or next(labelled, None)


def _typed(
    file: Path, reading: Mapping[str, Any], cells: pd.DataFrame, names: Mapping[str, str]
) -> Iterator[tuple[str, pd.Series]]:
    """`names` maps those of `cells` to the file's. A row without any value is in `cells` alone."""
    typed = read_with_notices(file, **reading)[0]
    rows = cells.index if len(typed) == len(cells) else cells.index[cells.notna().any(axis=1)]
    for name, theirs in names.items():
        column = typed[column_meant(typed, theirs)]
        if len(column) != len(rows):
            raise TableError(f"{file} has rows that are no data, such as totals. Remove them and try again.")
        yield name, column.set_axis(rows).reindex(cells.index)
