"""How new rows differ from those that a model was trained on, in words."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from ufa_widgets.flags.search import proportion_z
from ufa_widgets.models.misfits import Profile, misfits_by_column
from ufa_widgets.models.model import Model
from ufa_widgets.rules.words import labelled
from ufa_widgets.tables.columns.values import format_number
from ufa_widgets.tables.rows.sample import Sample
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

    def __str__(self) -> str:
        return f"{percent(self.now)} {self.words}, against {percent(self.then)} in training"


def shifts(model: Model, rows: Sample, fired: np.ndarray) -> list[Shift]:
    """A column may have a finding on its values, on those beyond its range and on its gaps; a rule, one."""
    found, said, misfits = [], set(), misfits_by_column(rows.table, model.profiles)
    for column in model.inputs:
        name, profile = column.name, model.profiles.get(column.name)
        changes = [] if profile is None else _changes(rows, name, profile)
        found += [Shift(name, f"{column.label or name}: {change}") for change in changes]
        said |= {(name, round(share, 9)) for change in changes for share in (change.now, 1 - change.now)}
        if name in misfits:
            found.append(Shift(name, f"{column.label or name} {misfits[name]}"))
    trained_on = min((profile.effective or profile.rows for profile in model.profiles.values()), default=0)
    for rule, then, holds in zip(model.rules, model.firings, fired, strict=False):
        text = " and ".join(labelled(condition, model.columns) for condition in rule.conditions)
        for change in _clear(
            rows, np.ones(len(rows), dtype=bool), trained_on, [(f"meet “{text}”", holds, then.rate)]
        ):
            if not (len(rule) == 1 and (rule.variables[0], round(change.now, 9)) in said):
                found.append(Shift(", ".join(rule.variables), str(change)))
    return found


# A share's words, the rows that it counts, and what it was in training.
_Counted = tuple[str, np.ndarray, float]


def _clear(rows: Sample, among: np.ndarray, rows_then: float, shares: Iterable[_Counted]) -> list[_Change]:
    found, whole = [], rows.mass(among)
    for words, hits, then in shares if whole else ():
        now = min(rows.mass(hits) / whole, 1.0)
        difference = abs(now - then)
        has_doubled = (
            max(now, then) >= _LEAST_RATIO * min(now, then) and difference >= _LEAST_DIFFERENCE_OF_RARE
        )
        if difference >= _LEAST_DIFFERENCE or has_doubled:
            sizes = np.array([rows.effective_rows(among, hits), rows_then], dtype=float)
            if abs(proportion_z(now * sizes[0], sizes[0], then * sizes[1], sizes[1])) >= _LEAST_Z:
                found.append(_Change(words, now, then))
    return found


def _changes(rows: Sample, name: str, profile: Profile) -> list[_Change]:
    table, size = rows.table, profile.effective or profile.rows
    present, size_of_values = table.present(name), size * (1 - profile.missing)
    clear = _clear(rows, present, size_of_values, _shares(table, name, profile))
    clear.sort(key=lambda change: (-round(abs(change.now - change.then), 9), -change.now))
    # "All of them" or "none of them" explains more than a slightly larger difference.
    whole = [
        c for c in clear if c.now in (0, 1) and abs(c.now - c.then) >= 0.7 * abs(clear[0].now - clear[0].then)
    ]
    return [
        *(whole or clear)[:1],
        *_clear(rows, present, size_of_values, _beyond_range(table, name, profile)),
        *_clear(rows, np.ones(len(rows), dtype=bool), size, [("are missing", ~present, profile.missing)]),
    ]


def _beyond_range(table: Table, name: str, profile: Profile) -> Iterator[_Counted]:
    if profile.percentiles:
        values, low, high = table.numbers(name), profile.percentiles[0], profile.percentiles[100]
        yield f"are below {format_number(low)}", values < low, 0.0
        yield f"are above {format_number(high)}", values > high, 0.0


def _shares(table: Table, name: str, profile: Profile) -> Iterator[_Counted]:
    for mark, share in profile.at_least:
        yield f"are {format_number(mark)} or more", table.numbers(name) >= mark, share
    if profile.categories:
        found = table.categories(name)
        codes = {key: code for code, key in enumerate(found.keys)}
        for label, share in profile.category_shares.items():
            yield f"are “{label}”", found.codes == codes.get(table.key(name, label), -2), share
