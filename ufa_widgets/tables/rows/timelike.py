"""Recognising the outcome's own follow-up among the columns. Rules on it would be nonsense."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ufa_widgets.messages import ByAudience, Message
from ufa_widgets.tables.columns.column import DATE, NUMBER, Column
from ufa_widgets.tables.rows.censoring import still_followed
from ufa_widgets.tables.rows.follow_up import DAYS_IN, durations, words_of
from ufa_widgets.tables.rows.leaks import leaking_columns
from ufa_widgets.tables.rows.outcome import COMPETING, UNKNOWN, Outcome, means_censored
from ufa_widgets.tables.rows.table import Table

LOOKS_LIKE_FOLLOW_UP = "looks like follow-up time"
# Enough by themselves, beside the other words here.
_SURE = re.compile(
    r"follow(up|ed)?|pyears|daysfu|fu(p|time|days|months)?|lenfol|surv(ival|time)?|(os|pfs|dfs|rfs|"
    r"efs|dss)(time)?|tte|"
    r"censor(ed|ing|time)?"
)
# Enough where cases have clearly less of it.
_TIME = re.compile(
    r"[a-z]{0,5}time|time[a-z]{1,4}|t|mob|week|tenure|duration|(t?stop|end|exit|last)|(hour|day|week|"
    r"month|year|yr|mo|mth)s|day|mo"
    r"|tage|monate|jahre|zeit|dauer|jours|mois|temps|dias|días|meses|tiempo"
)
_EVENT = re.compile(
    r"event|status|outcome|death|dead|died|deceased|recur(rence)?|relapse|default(ed)?|churn(ed)?|"
    r"fail(ed|ure)?|cens(or|ored)?|progression|fustat|os|pfs|pfi|dfs|rfs"
)
_FILLER = re.compile(
    r"to|until|person|loan|till|of|in|at|or|on|up|free|overall|total|obs|observed|observation|risk|"
    r"study|book|"
    r"seen|contact|alive|period|length|date|dt|[a-z]"
)
# An outcome of this name has a time beside it.
_ONLY_AN_EVENT = re.compile(r"(?i)(vital[ _]?|fu)?stat(us)?|event|cens(or|ored)?|delta")
_CLEAR_Z, _MOST_ROWS, _MOST_DATES = 3.0, 20_000, 6
_MOST_COMPARED, _ALIKE, _ALIKE_IF_NAMED = 1000, 0.95, 0.6
_USUAL_DAYS = (1, 2, 3, 7, 14, 30, 90, 180, 365.25, 730.5, 1095.75, 1826.25, 3652.5)


class Timelike(NamedTuple):
    """A column of times, or of end dates with that of their `start`."""

    time: str
    start: str = ""


def timelike_columns(
    table: Table, outcome: Outcome, labels: np.ndarray, times: np.ndarray | None = None
) -> list[Timelike]:
    """By their names and, unless those leave no doubt, by the cases' times being shorter.

    Where the `times` are known, they are the columns that repeat those, or how they ended.
    """
    names = [name for name in table.columns if is_named_as_time(name, outcome.name)]
    if times is not None:
        copies = [*_copies_of(times, table, names), *_copies_of_endings(table, labels)]
        return list(map(Timelike, dict.fromkeys(copies)))
    if not names:
        return []
    known = np.flatnonzero(labels != UNKNOWN)
    known = known[:: len(known) // _MOST_ROWS + 1]
    table, found = table.take(known), {}
    # Whoever predicts "alive" has the events among the others.
    has_event = (labels[known] == 1) != bool(_EVENT.fullmatch(str(outcome.negative).lower()))
    if outcome.name in table.frame:  # which may tell several events from the censored
        endings = Table.wrap(table.frame[[outcome.name]]).categories(outcome.name)
        is_censored = np.array([*map(means_censored, endings.labels), False])[endings.codes]
        has_event = ~is_censored if len(endings.labels) > 2 and is_censored.any() else has_event
    dates = [c.name for c in table.columns.values() if c.stored == DATE or c.left_out == "date"][:_MOST_DATES]
    for name in names:
        if table.frame.get(name, pd.Series()).dtype.kind == "m":
            choices = {Timelike(name): durations([table.frame[name]])}
        elif name in dates:
            others = (other for other in dates if other != name)
            choices = {Timelike(name, o): durations([table.frame[o], table.frame[name]]) for o in others}
        else:
            is_plain = table.columns[name].kind == NUMBER and not table.columns[name].formula
            choices = {Timelike(name): table.numbers(name)} if is_plain else {}
        # Of several starts the latest is meant, and not the date of birth.
        fitting = {
            one: times
            for one, times in choices.items()
            if np.mean(times < 0) < 0.02 < np.mean(times > 0) and pd.Series(times).nunique() > 2
        }
        if fitting:
            one = min(fitting, key=lambda one: float(np.nanmedian(fitting[one])))
            z = _how_much_shorter(fitting[one], has_event)
            is_sure = _is_surely_named(name, outcome.name)
            if is_sure or z > _CLEAR_Z or _ONLY_AN_EVENT.fullmatch(outcome.name):
                found[one] = is_sure, z
    return sorted(found, key=found.__getitem__, reverse=True)


def _copies_of(times: np.ndarray, table: Table, named: list[str]) -> list[str]:
    """In another unit or, if named as a time, up to another event."""
    rows = np.flatnonzero(np.isfinite(times))
    rows = rows[:: len(rows) // _MOST_COMPARED + 1]
    few, names = table.take(rows), [name for name in table.usable(NUMBER) if not table.columns[name].formula]
    with np.errstate(all="ignore"):
        alike = pd.DataFrame(few.matrix(names).T).rank().corrwith(pd.Series(times[rows]).rank())
    least = (_ALIKE_IF_NAMED if name in named else _ALIKE for name in names)
    return [name for name, found, bar in zip(names, alike, least, strict=True) if found > bar]


def _copies_of_endings(table: Table, labels: np.ndarray) -> list[str]:
    """Nothing that is known at the start tells who will be censored. Late events hide such a leak."""
    kinds = [np.flatnonzero(labels == ending) for ending in (0, 1, COMPETING)]
    rows = np.concatenate([own[:: len(own) // _MOST_COMPARED + 1] for own in kinds])
    few, endings = table.take(rows), (1, 0) if len(kinds[-1]) else (1,)
    return [name for ending in endings for name in leaking_columns(few, labels[rows] == ending)]


def _is_surely_named(name: str, outcome: str) -> bool:
    """As "futime" is, and "time to recurrence"."""
    words = words_of(name)
    ends = (words[place:] for place, word in enumerate(words, start=1) if word in ("to", "until"))
    is_to_the_event = any(end == words_of(outcome) or _EVENT.fullmatch(" ".join(end)) for end in ends)
    return is_to_the_event or any(map(_SURE.fullmatch, words))


def is_named_as_time(name: str, outcome: str = "") -> bool:
    """Not "years employed" or "days since surgery": every word must be of time or of the outcome."""
    words, own = words_of(name), words_of(outcome)
    of_time = [bool(_SURE.fullmatch(word) or _TIME.fullmatch(word)) for word in words]
    is_event_date = "date" in words and any(_EVENT.fullmatch(word) or word in own for word in words)
    if any(of_time[:1]) and words[1:2] in (["to"], ["until"]):
        return True
    return (any(of_time) or is_event_date) and all(
        is_time or word in own or _EVENT.fullmatch(word) or _FILLER.fullmatch(word)
        for word, is_time in zip(words, of_time, strict=True)
    )


def kept_from_rules(columns: Mapping[str, Column], names: Collection[str]) -> dict[str, Column]:
    """With these columns left out, and whatever is derived from them."""
    kept: dict[str, Column] = {}
    for name, column in columns.items():
        is_timelike = name in names or any(kept[s].left_out == LOOKS_LIKE_FOLLOW_UP for s in column.sources)
        kept[name] = replace(column, left_out=LOOKS_LIKE_FOLLOW_UP) if is_timelike else column
    return kept


def event_behind(frame: pd.DataFrame, time: str) -> str | None:
    """The outcome whose follow-up this column seems to be."""
    if not is_named_as_time(time):
        return None
    named = (n for n in reversed(frame.columns) if n != time and _is_named_as_event(n))
    return next((name for name in named if 2 <= frame[name].nunique() <= 3), None)


def _is_named_as_event(name: str) -> bool:
    """Not "marital status"."""
    words = words_of(name)
    return any(map(_EVENT.fullmatch, words)) and all(
        _EVENT.fullmatch(w) or _FILLER.fullmatch(w) or w in ("vital", "is", "has") for w in words
    )


def guess_event(frame: pd.DataFrame) -> str | None:
    """The last column that looks like an event with its follow-up. It may have three classes."""
    return next(filter(None, (event_behind(frame, name) for name in reversed(frame.columns))), None)


def suggested_horizon(times: np.ndarray, has_ended: np.ndarray, unit: str) -> float:
    """The longest round time to which half of the rows would be followed, and a fifth still are."""
    order = np.argsort(times)
    followed = still_followed(times, has_ended, None, math.inf)[order]
    # The test rows are a fifth, and must support it too.
    most = min(times[order][followed >= 0.5].max(), float(np.quantile(times, 0.8)))
    usual = [days / DAYS_IN[unit] for days in _USUAL_DAYS] if unit else []
    fitting = [
        round(time)
        for time in usual
        if 1 <= round(time) <= most and (unit == "days" or abs(time / round(time) - 1) < 0.02)
    ]
    power = 10.0 ** math.floor(math.log10(most)) if most > 0 else 1.0
    return float(fitting[-1] if fitting else max(1, most // power) * power)


def about_ignored_follow_up(columns: Mapping[str, Column], outcome: Outcome) -> Iterator[Message]:
    names = [c.name for c in columns.values() if c.left_out == LOOKS_LIKE_FOLLOW_UP and not c.formula]
    names.sort(key=lambda name: not _is_surely_named(name, outcome.name))
    if names and outcome.follow_up is not None:
        template = "No predictor, as it repeats the follow-up’s length or how it ended: {names}."
        yield Message("like_follow_up", template, names=", ".join(map(repr, names)))
    elif names:
        yield Message(
            "follow_up_ignored",
            "{name!r} looks like follow-up time, so it is no predictor. Follow-up is ignored: a {row} "
            "that was "
            "lost early counts as no case, and the risks hold for no set time.{how}",
            name=names[0],
            how=ByAudience(
                f" Give time={names[0]!r} and a horizon=, or time=False if it is known when you predict.",
                f" Give --time {names[0]} and a --horizon, or --time none if it is known when you predict.",
            ),
        )


def _how_much_shorter(times: np.ndarray, has_event: np.ndarray) -> float:
    """The z of the rank-sum test."""
    ranks = pd.Series(times).rank().to_numpy()
    ranks, has_event = ranks[~np.isnan(times)], has_event[~np.isnan(times)]
    if not ranks.std() or has_event.all() or not has_event.any():
        return 0.0
    return -float(np.corrcoef(ranks, has_event)[0, 1]) * math.sqrt(len(ranks) - 1)
