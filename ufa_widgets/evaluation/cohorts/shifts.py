"""How new rows differ from those that a model was trained on, in words."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ufa_widgets.flags.search import proportion_z
from ufa_widgets.models.misfits import Profile, misfits_by_column
from ufa_widgets.models.model import Model
from ufa_widgets.rules.words import labelled
from ufa_widgets.tables.columns.values import format_number
from ufa_widgets.tables.rows.table import Table
from ufa_widgets.templating import percent

# A shift must be both beyond chance, for any number of columns, and large enough to matter.
_LEAST_Z, _LEAST_DIFFERENCE, _LEAST_RATIO = 4.0, 0.1, 2.0
_LEAST_DIFFERENCE_OF_RARE = 0.02


class Shift(NamedTuple):
    variable: str
    finding: str


class _Change(NamedTuple):
    words: str
    now: float
    then: float
    rows_now: float
    rows_then: float

    @property
    def is_clear(self) -> bool:
        now, then, difference = self.now, self.then, abs(self.now - self.then)
        sizes = np.array([self.rows_now, self.rows_then], dtype=float)
        z = proportion_z(now * sizes[0], sizes[0], then * sizes[1], sizes[1])
        has_doubled = (
            max(now, then) >= _LEAST_RATIO * min(now, then) and difference >= _LEAST_DIFFERENCE_OF_RARE
        )
        return bool(abs(z) >= _LEAST_Z and (difference >= _LEAST_DIFFERENCE or has_doubled))

    def __str__(self) -> str:
        return f"{percent(self.now)} {self.words}, against {percent(self.then)} in training"


def shifts(model: Model, table: Table, firing_rates: list[float], rows: float) -> list[Shift]:
    """A column may have a finding on its values, on those beyond its range and on its gaps; a rule, one."""
    found, said, misfits = [], set(), misfits_by_column(table, model.profiles)
    for column in model.inputs:
        name, profile = column.name, model.profiles.get(column.name)
        changes = [] if profile is None else _changes(table, name, profile)
        found += [Shift(name, f"{column.label or name}: {change}") for change in changes]
        said |= {(name, round(share, 9)) for change in changes for share in (change.now, 1 - change.now)}
        if name in misfits:
            found.append(Shift(name, f"{column.label or name} {misfits[name]}"))
    trained_on = max((profile.rows for profile in model.profiles.values()), default=0)
    for rule, then, now in zip(model.rules, model.firings, firing_rates, strict=False):
        text = " and ".join(labelled(condition, model.columns) for condition in rule.conditions)
        change = _Change(f"meet “{text}”", now, then.rate, rows, trained_on)
        if change.is_clear and not (len(rule) == 1 and (rule.variables[0], round(now, 9)) in said):
            found.append(Shift(", ".join(rule.variables), str(change)))
    return found


def _changes(table: Table, name: str, profile: Profile) -> list[_Change]:
    present = int(np.count_nonzero(table.present(name)))
    gaps = _Change("are missing", 1 - present / len(table), profile.missing, len(table), profile.rows)
    of_values = [
        _Change(words, count / present, then, present, profile.rows * (1 - profile.missing))
        for words, count, then in (_counts(table, name, profile) if present else ())
    ]
    clear = sorted(
        (c for c in of_values if c.is_clear), key=lambda c: (-round(abs(c.now - c.then), 9), -c.now)
    )
    # "All of them" or "none of them" explains more than a slightly larger difference.
    whole = [
        c for c in clear if c.now in (0, 1) and abs(c.now - c.then) >= 0.7 * abs(clear[0].now - clear[0].then)
    ]
    beyond = [
        _Change(words, count / present, 0.0, present, profile.rows * (1 - profile.missing))
        for words, count in (_beyond_range(table, name, profile) if present else ())
    ]
    return (whole or clear)[:1] + [change for change in (*beyond, gaps) if change.is_clear]


def _beyond_range(table: Table, name: str, profile: Profile) -> Iterator[tuple[str, int]]:
    if profile.percentiles:
        values, low, high = table.numbers(name), profile.percentiles[0], profile.percentiles[100]
        yield f"are below {format_number(low)}", int(np.count_nonzero(values < low))
        yield f"are above {format_number(high)}", int(np.count_nonzero(values > high))


def _counts(table: Table, name: str, profile: Profile) -> Iterator[tuple[str, int, float]]:
    for mark, share in profile.at_least:
        yield f"are {format_number(mark)} or more", int(np.count_nonzero(table.numbers(name) >= mark)), share
    if profile.categories:
        found = table.categories(name)
        now = dict(zip(found.keys, found.counts().tolist(), strict=True))
        for label, rows in profile.categories.items():
            yield (
                f"are “{label}”",
                now.get(table.key(name, label), 0),
                rows / sum(profile.categories.values()),
            )
