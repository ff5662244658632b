"""A new version of a study's table: what changed, and the split that keeps each old row in its part."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.errors import TableError, require_columns
from ufa_widgets.study.log.entries import Follows
from ufa_widgets.study.log.journal import Journal
from ufa_widgets.study.source import Roles, Source, choose_outcome, storable
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.columns.identifiers import repeated_identifier
from ufa_widgets.tables.columns.inference import describe_storage
from ufa_widgets.tables.frames import as_frame
from ufa_widgets.tables.rows.asking import arguments_for
from ufa_widgets.tables.rows.counting import COUNTS
from ufa_widgets.tables.rows.follow_up import unit_named
from ufa_widgets.tables.rows.outcome import Outcome
from ufa_widgets.tables.rows.splits import (
    PART_NAMES,
    TEST,
    TRAIN,
    VALIDATION,
    SplitPlan,
    date_ranks,
    group_codes,
    split_rows,
)
from ufa_widgets.tables.rows.table import Table
from ufa_widgets.tables.rows.versions import likely_renames, match_rows
from ufa_widgets.templating import counted

from .carry_over import reveals_of, title_of

_MOST_NAMED = 8
_TYPES = {"number": "numbers", "text": "text", "boolean": "true or false", "date": "dates"}


@dataclass(frozen=True)
class Changes:
    """How a table differs from a study's. `str()` gives it in words."""

    renamed: dict[str, str]  # from the old name to the new
    gone: list[str]
    added: list[str]
    retyped: dict[str, tuple[str, str]]
    guesses: dict[str, str]  # for columns that are gone, an added one with the same values
    origins: np.ndarray  # for each new row, its place in the old table or -1
    rows_gone: int
    rows_edited: int

    @classmethod
    def of(cls, source: Source, new: Any, renamed: Mapping[str, str] | None = None) -> Changes:
        """A table of counts is compared as the longer table."""
        new, renamed = storable(as_frame(new)), dict(renamed or {})
        counts = renamed.get(name := source.roles.weight or "", name)
        if source.roles.weight_kind == COUNTS and counts in new:
            new = new.iloc[Roles(counts, COUNTS).longer_table(new)].reset_index(drop=True)
        return cls.between(source.frame, new, renamed)

    @classmethod
    def between(cls, old: pd.DataFrame, new: pd.DataFrame, renamed: dict[str, str]) -> Changes:
        require_columns(renamed, old.columns, "study")
        require_columns(renamed.values(), new.columns, "new table")
        old = old.rename(columns=renamed)
        if old.columns.has_duplicates:
            twice = old.columns[old.columns.duplicated()][0]
            raise TableError(f"Two of the study's columns would be {twice!r}. Map only one of them to it.")
        gone, added = ([n for n in a.columns if n not in b.columns] for a, b in ((old, new), (new, old)))
        shared = [name for name in old.columns if name in new.columns]
        types = {n: tuple(_TYPES[describe_storage(n, f[n]).stored] for f in (old, new)) for n in shared}
        guesses = likely_renames(old[gone], new[added])
        origins, edited = match_rows(old[[*shared, *guesses]], new[[*shared, *guesses.values()]])
        retyped = {name: (before, after) for name, (before, after) in types.items() if before != after}
        return cls(
            renamed, gone, added, retyped, guesses, origins, len(old) - int((origins >= 0).sum()), edited
        )

    def __str__(self) -> str:
        return " ".join(self.sentences())

    def sentences(self) -> Iterator[str]:
        kept, new = int((self.origins >= 0).sum()), int((self.origins < 0).sum())
        yield (
            f"{counted(kept, 'row')} as before ({self.rows_edited:,} with changed cells), "
            f"{new:,} new and {self.rows_gone:,} gone."
        )
        lists = {
            "Columns renamed": [f"{old} to {new}" for old, new in self.renamed.items()],
            "Columns gone": self.gone,
            "New columns": self.added,
            "Types changed": [f"{name} from {old} to {new}" for name, (old, new) in self.retyped.items()],
        }
        for words, names in lists.items():
            if names:
                more = f" and {len(names) - _MOST_NAMED:,} more" * (len(names) > _MOST_NAMED)
                yield f"{words}: {', '.join(names[:_MOST_NAMED])}{more}."


def successor(old: Journal, data: Any, changes: Changes, title: str, author: str) -> Journal:
    """A study of the new table with the old one's outcome, split and record of reveals, and no edits yet."""
    frame, source = as_frame(data), old.source

    def now_called(name: str, role: str) -> str:
        found = changes.renamed.get(name) or changes.guesses.get(name, name)
        if found not in frame.columns:
            raise TableError(
                f"The new table has no column {name!r}, which {role}. Say which column it has become."
            )
        return found

    was = old.timeline.state.outcome
    asked = arguments_for(was)
    if was.follow_up is not None:
        asked["time"] = [now_called(name, "is the outcome’s follow-up") for name in was.follow_up.columns]
        own, named = was.follow_up.unit, unit_named(asked["time"][-1])
        if own and named not in ("", own, unit_named(was.follow_up.time)):
            asked |= {"time_unit": named, "horizon": f"{was.follow_up.horizon:f} {own}"}
    outcome = choose_outcome(frame, now_called(was.name, "is the outcome"), **asked)
    plan = replace(source.plan, by=source.plan.by and now_called(source.plan.by, "splits the rows"))
    roles = replace(source.roles.renamed(now_called), site=None)  # the site is carried over as an edit
    if roles.groups is None and plan.method == "random" and roles.weight_kind != COUNTS:
        roles = replace(
            roles, groups=repeated_identifier(frame) if not repeated_identifier(source.frame) else None
        )
    rows = storable(frame).iloc[roles.longer_table(frame)]
    if len(rows) != len(changes.origins):
        raise TableError(f"The counts are now in {roles.weight!r}. Say so, as a column that was renamed.")
    if roles.groups and not source.roles.groups:  # the same people have come back
        plan = replace(plan, method="group", by=roles.groups)
    parts = _parts(rows, outcome, plan, source.parts, changes.origins, roles.groups)
    about = replace(source.about, title=title or source.about.title, notices=())
    new = Source.create(frame, outcome, plan, np.array(PART_NAMES)[parts].tolist(), roles, about, author)
    journal = Journal(replace(new, columns=_with_old_names(new.columns, source.columns)))
    journal.record(
        Follows(title_of(old), list(changes.sentences()), changes.renamed, reveals_of(old)), author, ""
    )
    return journal


def seen_before(old: Journal, new: Journal, renamed: Mapping[str, str]) -> int:
    """How many of the new study's test rows the old one learned from, or showed as validation rows."""
    origins = Changes.between(old.source.frame, new.source.frame, dict(renamed)).origins[
        new.source.parts == TEST
    ]
    was_open = any(step.state.all_rows for step in old.timeline.steps) | (old.source.parts != TEST)
    return int(np.count_nonzero(was_open[origins[origins >= 0]]))


def _with_old_names(columns: Mapping[str, Column], old: Mapping[str, Column]) -> dict[str, Column]:
    return {
        name: replace(c, label=c.label or old.get(name, c).label, unit=c.unit or old.get(name, c).unit)
        for name, c in columns.items()
    }


def _parts(
    frame: pd.DataFrame,
    outcome: Outcome,
    plan: SplitPlan,
    old_parts: np.ndarray,
    origins: np.ndarray,
    people: str | None,
) -> np.ndarray:
    parts = np.where(origins >= 0, old_parts[origins], -1).astype(np.int8)
    table = Table.wrap(frame)
    if plan.by is not None and (parts < 0).all():
        return split_rows(table, outcome.encode(frame[outcome.name]), plan)
    if plan.by is not None and plan.is_dated:
        dates, known = date_ranks(table, plan.by), parts.copy()
        parts[known < 0] = TRAIN
        for part in (VALIDATION, TEST):
            parts[(known < 0) & (dates >= dates[known == part].min(initial=np.inf))] = part
    elif groups_name := plan.by or (people if plan.method == "given" else None):
        groups = group_codes(table, groups_name)
        of_group = np.full(groups.max() + 1, -1, dtype=np.int8)
        of_group[groups[parts >= 0]] = parts[parts >= 0]
        of_group[of_group < 0] = _drawn(np.zeros(np.count_nonzero(of_group < 0)), plan)
        parts = np.where(parts < 0, of_group[groups], parts)
    else:
        parts[parts < 0] = _drawn(outcome.encode(frame[outcome.name])[parts < 0], plan)
    return parts


def _drawn(labels: np.ndarray, plan: SplitPlan) -> np.ndarray:
    return split_rows(Table(pd.DataFrame(), {}), labels, replace(plan, method="random", by=None))
