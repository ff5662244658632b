"""Choosing an outcome on the page, with its follow-up. outcome_form.html draws it."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.checks import one_of
from ufa_widgets.study.views.inspection import OutcomeChoices
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.columns.inference import describe_storage
from ufa_widgets.tables.columns.values import factorize, format_number
from ufa_widgets.tables.rows.follow_up import DAYS_IN, durations, horizon_in, span_of, time_cells, unit_of
from ufa_widgets.tables.rows.outcome import CUT_WORDS, Outcome, likeliest_event, means_censored
from ufa_widgets.tables.rows.table import Table
from ufa_widgets.tables.rows.timelike import event_behind, suggested_horizon, timelike_columns
from ufa_widgets.widgets.core.typed import typed_number

TIMED, KNOWN, IGNORED = "timed", "known", "ignored"
_MOST_ENDINGS = 5
_TIMING = ("answer", "time", "start", "unit")


class OutcomeForm:
    """What is picked so far. `positive` is a class, or one of `comparisons` to go with a cut.

    `timing` has the `answer` to the question about follow-up, its `time`, `start` and `unit`, and the
    `horizon`.
    """

    cut: float | None
    timing: dict[str, str]
    # Classes are shown without padding, so none begins with a space.
    comparisons = {
        f" {sign}": f"values {words[0]}".replace("at least", "of at least")
        for sign, words in CUT_WORDS.items()
    }
    units = {"": "a unit that is not listed"} | {unit: unit for unit in DAYS_IN}

    def __init__(
        self, frame: pd.DataFrame, target: str, chosen: Outcome | None = None, answer: str = ""
    ) -> None:
        """`answer` is the one that a study has given so far, if a column looks like follow-up."""
        self._frame, self.columns = frame, {name: name for name in frame.columns}
        kinds = {
            name: describe_storage(name, cells)
            for name, cells in frame.items()
            if cells.dtype.kind in "iufmM"
        }
        self._table = Table(frame, kinds)
        self.dates = {name: name for name in kinds if frame[name].dtype.kind == "M"}
        self.times = {name: name for name in kinds}
        self.pick_target(target)
        if chosen is None:
            return
        self.positive = cell_text(chosen.positive) if chosen.cut is None else f" {chosen.comparison}"
        self.cut, self.timing["answer"] = (
            self.cut if chosen.cut is None else chosen.cut,
            answer * bool(self.suspect),
        )
        if own := chosen.follow_up:
            words = own.span(own.horizon).replace(",", "")
            horizon = (
                words
                if own.unit and horizon_in(own.unit, words) == own.horizon
                else format_number(own.horizon)
            )
            self.timing = {
                "answer": TIMED,
                "time": own.time,
                "start": own.start,
                "unit": own.unit,
                "horizon": horizon,
            }
            self.competing = set(own.competing)

    def pick_target(self, target: str) -> None:
        if target not in self.columns:
            return
        self.target, self.choices = target, OutcomeChoices.of(self._frame[target])
        classes, self.cut = self.choices.classes, self.choices.cut
        self.event = event_behind(self._frame, target) if self.cut is not None else None
        self.positive, self.suspect = self.choices.guess or " >", None
        events = [label for label in classes if not means_censored(label)]
        if 1 < len(classes) <= _MOST_ENDINGS:
            # Of several events, the commonest is seldom the competing one.
            event = likeliest_event(target, list(classes)) if len(classes) == 2 else None
            event = event or max(events or classes, key=classes.__getitem__)
            outcome = Outcome(target, event, next(label for label in classes if label != event))
            found = timelike_columns(self._table, outcome, outcome.encode(self._frame[target]))
            self.suspect = next((one for one in found if one.time != target), None)
            self.positive = event if self.suspect else self.positive
        time, start = self.suspect or ("", "")
        self.competing = set(events) if len(classes) > 2 else set()
        self.timing = {
            "answer": TIMED * bool(self.suspect),
            "time": "",
            "start": start,
            "unit": "",
            "horizon": "",
        }
        self.pick_timing("time", time)

    def pick_timing(self, name: str, value: str) -> None:
        timing = self.timing
        timing[one_of("The field", name, _TIMING)] = value
        if name == "time":
            timing["unit"] = unit_of(time_cells(self._frame, value)) if value in self.times else ""
        if name != "answer" and len((followed := self._followed())[0]):
            timing["horizon"] = span_of(suggested_horizon(*followed, timing["unit"]), timing["unit"]).replace(
                ",", ""
            )

    @property
    def about_horizon(self) -> str:
        times, _ = self._followed()
        middle = f"{np.median(times):,.4g} {self.timing['unit']}".strip() if len(times) else ""
        return f" The median follow-up is {middle}." * bool(middle)

    def is_asked_about(self, label: str) -> bool:
        """Whether a class may be a competing event."""
        return len(self.choices.classes) > 2 or not means_censored(label)

    def arguments(self, decimal: str, positive: str = "", cut: str = "", **fields: str) -> dict[str, Any]:
        """The submitted fields, for `Study` and `Study.set_outcome`."""
        answer = fields.get("answer", "")
        if positive in self.comparisons or (cut and not positive):
            return {
                "cut": f"{positive} {typed_number('The cut', cut, decimal)!r}",
                "time": False if answer == KNOWN else None,
            }
        if answer != TIMED:
            return {"positive": positive or None, "time": False if answer == KNOWN else None, "horizon": None}
        time, start = fields.get("time", ""), fields.get("start", "")
        return {
            "positive": positive or None,
            "time": (start, time) if start else time,
            "horizon": fields.get("horizon", "").replace(decimal, "."),
            "time_unit": fields.get("unit") or None,
            "competing": [
                label for label in self.choices.classes if fields.get(f"means {label}") == "competing"
            ],
        }

    def _followed(self) -> tuple[np.ndarray, np.ndarray]:
        """The times that can be read, and whether each ended in an event."""
        time, start = self.timing["time"], self.timing["start"]
        if time not in self.times or (time in self.dates and start not in self.dates):
            return np.zeros(0), np.zeros(0, dtype=bool)
        times = durations(time_cells(self._frame, [start] * (time in self.dates) + [time]))
        codes, labels = factorize(self._frame[self.target])
        has_ended = np.array(
            [cell_text(label) in (self.positive, *self.competing) for label in labels] + [False]
        )[codes]
        is_sound = np.isfinite(times) & (times >= 0)
        return times[is_sound], has_ended[is_sound]
