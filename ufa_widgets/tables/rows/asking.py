"""From the arguments of a study, an estimator or a command to the outcome that they mean."""

from __future__ import annotations

from typing import Any

import pandas as pd

from ufa_widgets.errors import OptionError, TableError
from ufa_widgets.messages import ByAudience, Message
from ufa_widgets.tables.rows.follow_up import HORIZON, TIME, FollowUp
from ufa_widgets.tables.rows.outcome import Cut, Outcome, define_outcome, define_timed_outcome, is_continuous
from ufa_widgets.tables.rows.timelike import event_behind, is_named_as_time


def outcome_asked(
    frame: pd.DataFrame,
    y: pd.Series,
    positive: Any = None,
    cut: Cut | None = None,
    time: Any = None,
    horizon: Any = None,
    competing: Any = None,
    time_unit: Any = None,
) -> Outcome:
    name = "y" if y.name is None else str(y.name)
    if (follow_up := FollowUp.of(frame, time, horizon, time_unit)) is not None:
        if cut is not None or name in follow_up.columns:
            raise TableError(
                "With follow-up, the outcome is the column that says whether the event came, and "
                "takes no cut."
            )
        return define_timed_outcome(name, y, positive, follow_up, competing)
    if competing not in (None, (), []):
        raise OptionError(
            Message("no_time", "A competing event needs {time} and {horizon}.", time=TIME, horizon=HORIZON)
        )
    if time is None and positive is None and is_continuous(y) and (event := event_behind(frame, name)):
        raise TableError(
            Message(
                "cut_follow_up",
                "{name!r} looks like how long each {row} was followed until {event!r}. Cutting it would make "
                "cases of those who merely left early. {how}",
                name=name,
                event=event,
                how=ByAudience(
                    f"Predict {event!r} with time={name!r} and a horizon=. If nobody left early, give "
                    "time=False.",
                    f"Give --target {event} --time {name} and a --horizon. If nobody left early, give "
                    "--time none.",
                    f"Choose {event} as the outcome, or say that nobody left early.",
                ),
            )
        )
    return define_outcome(name, y, positive, cut)


def arguments_for(outcome: Outcome) -> dict[str, Any]:
    """Those that give an outcome again, with no question asked."""
    is_settled = outcome.cut is not None and is_named_as_time(outcome.name)
    return outcome.arguments | ({"time": False} if is_settled else {})
