"""Matching a cohort's categories with the model's. Otherwise a recoded column would give false figures."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ufa_widgets.errors import OptionError, TableError, require_columns, suggestion
from ufa_widgets.messages import ByAudience, Message
from ufa_widgets.models.misfits import Profile, unreadable
from ufa_widgets.models.model import Model
from ufa_widgets.tables.columns.cells import cell_number, cell_text
from ufa_widgets.tables.columns.column import NUMBER, Column
from ufa_widgets.tables.columns.values import category_key, factorize
from ufa_widgets.tables.rows.table import Table

# By column, what each of the cohort's values stands for. None is a missing value.
Matches = Mapping[str, Mapping[Any, Any]]
# A category is gone if the cohort has none of it where this many rows were to be expected.
_EXPECTED_ROWS = 5
_MOST_LISTED = 6


class Mismatch(NamedTuple):
    """`theirs` are values that the model does not know. `ours` are its categories, or none for a number."""

    name: str
    theirs: list[str]
    ours: list[str]


def matched(frame: pd.DataFrame, matches: Matches, columns: Mapping[str, Column]) -> pd.DataFrame:
    if not isinstance(matches, Mapping) or not all(isinstance(pairs, Mapping) for pairs in matches.values()):
        raise OptionError("categories must give each column a dict, as in {'size': {'T1': 'small'}}.")
    require_columns(matches, frame.columns, "cohort")
    frame = frame.copy(deep=False)
    for name, pairs in matches.items():
        codes, distinct = factorize(frame[name])
        by_key = {category_key(theirs): ours for theirs, ours in pairs.items()}
        values = [by_key.get(category_key(value), value) for value in distinct]
        is_number = name in columns and columns[name].numeric
        cells = [
            None if v is None else cell_number(v) if is_number else cell_text(v) for v in (*values, None)
        ]
        frame[name] = pd.Series(cells, dtype=float if is_number else object).to_numpy()[codes]
    return frame


def matched_table(model: Model, table: Table, matches: Matches) -> Table:
    frame = matched(table.frame, matches, table.columns)
    check_matches(matches, table.columns, model.profiles)
    return Table(frame, table.columns) if matches else table


def check_matches(matches: Matches, columns: Mapping[str, Column], profiles: Mapping[str, Profile]) -> None:
    """A value may become one of the model's, or stay as it is."""
    for name in matches.keys() & profiles.keys():
        column, known = columns[name], [*profiles[name].categories, *columns[name].order]
        for theirs, ours in matches[name].items():
            fits = (
                np.isfinite(cell_number(ours))
                if column.kind == NUMBER
                else column.key(ours) in map(column.key, known)
            )
            if not (fits or ours is None or category_key(ours) == category_key(theirs)):
                hint = suggestion(cell_text(ours), known) if known else "Give a number."
                raise OptionError(f"{name!r} has no value {ours!r} for {theirs!r} to stand for. {hint}")


def mismatches(table: Table, profiles: Mapping[str, Profile], settled: Container[str] = ()) -> list[Mismatch]:
    """The columns in which unknown values took the place of known ones. A new category alone did not."""
    found = (
        (_among_categories if profile.categories else _among_numbers)(table, name, profile)
        for name, profile in profiles.items()
        if name in table.frame.columns and name not in settled
    )
    return list(filter(None, found))


def require_matched(table: Table, profiles: Mapping[str, Profile], settled: Container[str]) -> None:
    refuse_first(mismatches(table, profiles, settled))


def refuse_first(found: Iterable[Mismatch]) -> None:
    for name, theirs, ours in found:
        example = {name: {theirs[0]: "OURS" if ours else 1}}
        raise TableError(
            Message(
                "unmatched",
                "The cohort’s {name!r} has {theirs}, where the model knows {ours}. "
                "Say what each stands for{how}.",
                name=name,
                theirs=_listed(theirs),
                ours=_listed(ours) or "only numbers",
                how=ByAudience(
                    f", as in categories={example!r}. A value that is new stands for itself",
                    f", with --match {name} THEIRS OURS. A value that is new stands for itself",
                    " under Evaluate, Other cohorts",
                ),
            )
        )


def _among_categories(table: Table, name: str, profile: Profile) -> Mismatch | None:
    found, column = table.categories(name), table.column(name)
    known, counts = set(map(column.key, (*profile.categories, *column.order))), found.counts()
    is_new = np.array([key not in known for key in found.keys], dtype=bool)
    gone = [share for label, share in profile.category_shares.items() if column.key(label) not in found.keys]
    # Good and Turing's estimate: new categories turn up as often as training saw one only once.
    by_chance = sum(rows == 1 for rows in profile.categories.values()) / sum(profile.categories.values())
    has_lost = is_new.all() or max(gone, default=0) * counts.sum() >= _EXPECTED_ROWS
    if not has_lost or counts[is_new].sum() <= (2 * by_chance + sum(gone) / 4) * counts.sum():
        return None
    theirs = [label for label, new in zip(found.labels, is_new, strict=True) if new]
    return Mismatch(name, theirs, list(column.order or profile.categories))


def _among_numbers(table: Table, name: str, profile: Profile) -> Mismatch | None:
    cells, present = table.frame[name], table.present(name)
    if cells.dtype.kind in "iufb" or not profile.percentiles:
        return None
    strays, count = unreadable(cells, present, table.column(name))
    return Mismatch(name, sorted(strays), []) if count > np.count_nonzero(present) else None


def _listed(labels: list[str]) -> str:
    more = f" and {len(labels) - _MOST_LISTED:,} more" * (len(labels) > _MOST_LISTED)
    return ", ".join(repr(label[:40]) for label in labels[:_MOST_LISTED]) + more
