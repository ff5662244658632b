"""Which study `serve` opens for a data file: the one that it made before, or a new one beside it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from ufa_widgets.app.commands.inputs import roles_meant, timing_meant
from ufa_widgets.app.server.home import studies_folder
from ufa_widgets.errors import StorageError, TableError, UfaError
from ufa_widgets.study.new_data.changes import successor
from ufa_widgets.study.session import Session
from ufa_widgets.study.source import fingerprint, storable
from ufa_widgets.study.study import Study
from ufa_widgets.tables.reading import read_with_notices
from ufa_widgets.tables.rows.outcome import Cut, Outcome, warn_of_guess

from .console import note, warn
from .inputs import column_meant, outcome_of

STUDY, PREDECESSOR, OUTDATED = "UFA_WIDGETS_STUDY", "UFA_WIDGETS_PREDECESSOR", "UFA_WIDGETS_OUTDATED"


@dataclass(frozen=True)
class Wanted:
    """What the command asked for. None, or a key that `split` lacks, matches any study."""

    target: str | None
    positive: str | None
    cut: Cut | None
    split: Mapping[str, Any]  # fields of SplitPlan
    roles: Mapping[str, str | None]  # as typed, by the fields of Roles
    timing: Mapping[str, Any]  # as typed


def environment_for_study(path: Path) -> dict[str, str]:
    study = Study.open(path)
    note(f"Resuming the study {study.path}")
    return {STUDY: str(study.path)}


def environment_for_data(
    file: Path,
    reading: Mapping[str, Any],
    wanted: Wanted,
    place: Path | None,
    carry_over: bool,
    renamed: Mapping[str, str],
) -> dict[str, str]:
    first = (place or _default_folder() / f"{file.stem}.ufa").absolute()
    earlier = list(_earlier_studies(first))
    frame, notices = _read_as_before(file, reading, earlier)
    if wanted.split.get("by"):
        wanted = replace(wanted, split={**wanted.split, "by": column_meant(frame, wanted.split["by"])})
    if wanted.target is not None:
        outcome_of(
            frame, wanted.target, wanted.positive, wanted.cut, wanted.timing
        )  # a wrong name is the only line said
    cells = fingerprint(storable(frame))
    same_data = [study for study in earlier if study.fingerprint == cells]
    predecessor = next((study for study in earlier if study not in same_data), None)
    study = next((study for study in same_data if _matches(study, frame, wanted)), None)
    if study is not None:
        note(f"Resuming the study {study.path}")
    else:
        draft = None
        if predecessor and not same_data:
            draft = _continued(predecessor, frame, file.name, wanted, renamed)
        draft = draft or _created(frame, file.name, wanted)
        draft.session.keep_notices(notices)
        draft.save_copy(path := _free_name(first))
        study = Study.open(path)
        for notice in notices:
            warn(notice)
        if (follows := study.session.journal.timeline.follows) is None:
            if wanted.target is None:
                note(f"Guessed that the outcome is {study.state.outcome.name!r}. Name another with --target.")
            warn_of_guess(study.state.outcome, wanted.positive)
        if same_data:
            predecessor = same_data[0]
            note(f"{predecessor.path} has another outcome, split or weighting, and stays as it is.")
        elif predecessor is not None:
            note(f"The data have changed since {predecessor.path} was made. That study stays as it is.")
            note(
                " ".join(follows.changes)
                if follows
                else "Its outcome or split differs, so rows are split anew."
            )
        note(f"Your work is saved at each edit in {study.path}")
    environment, timeline = {STUDY: str(study.path)}, study.session.journal.timeline
    if outdated := [str(one.path) for one in earlier if one not in same_data]:
        environment[OUTDATED] = os.pathsep.join(outdated)
    if predecessor is None or timeline.has_carried_over:
        if carry_over:
            note("There is no earlier study left to carry over from.")
    elif carry_over:
        renamed = {**(timeline.follows.renamed if timeline.follows else {}), **renamed}
        for old, new in predecessor.changes_in(frame, renamed=renamed).guesses.items():
            note(f"{old!r} looks like the new {new!r}. If so, undo on the page and match them there.")
        for misfit in study.carry_over(predecessor, renamed=renamed):
            warn(f"Not carried over. {misfit}")
        note(f"Carried over the rules and settings of {predecessor.path}")
    elif timeline.follows or len(timeline.steps) == 1:
        environment[PREDECESSOR] = str(predecessor.path)
    return environment


def _read_as_before(
    file: Path, given: Mapping[str, Any], earlier: list[Study]
) -> tuple[pd.DataFrame, list[str]]:
    """With the latest study's reading options, where the command gives none of its own."""
    before = earlier[0].session.journal.source.reading.options if earlier else {}
    if kept := {name: value for name, value in before.items() if given.get(name) in (None, ())}:
        with suppress(TableError):  # the file may since have been saved another way
            frame, notices = read_with_notices(file, **{**given, **kept})
            if frame.shape[1] > 1:
                note(f"Read as before, with {', '.join(f'{name} {value}' for name, value in kept.items())}.")
                return frame, notices
    return read_with_notices(file, **given)


def _default_folder() -> Path:
    return Path.cwd() if os.access(Path.cwd(), os.W_OK) else studies_folder()


def _earlier_studies(first: Path) -> Iterator[Study]:
    """Those named like `first`, with or without a number; the one last worked on comes first."""
    pattern = re.compile(rf"{re.escape(first.stem)}(-[0-9]+)?{re.escape(first.suffix)}")
    paths = first.parent.iterdir() if first.parent.is_dir() else ()
    named = [path for path in paths if pattern.fullmatch(path.name) and path.is_file()]
    for path in sorted(named, key=lambda path: (path.stat().st_mtime_ns, path.stem), reverse=True):
        try:
            yield Study.open(path)
        except StorageError as failure:
            warn(str(failure))


def _free_name(first: Path) -> Path:
    names = (first.with_stem(f"{first.stem}-{number}") if number > 1 else first for number in count(1))
    return next(path for path in names if not os.path.lexists(path))


def _matches(study: Study, frame: pd.DataFrame, wanted: Wanted) -> bool:
    source = study.session.journal.source

    def is_wanted(outcome: Outcome) -> bool:
        if wanted.target is not None and column_meant(frame, wanted.target) != outcome.name:
            return False
        if (wanted.positive, wanted.cut, wanted.timing["horizon"]) == (None, None, None):
            return True
        try:
            found = outcome_of(frame, outcome.name, wanted.positive, wanted.cut, wanted.timing)
            return found == (outcome if found.follow_up else replace(outcome, follow_up=None))
        except UfaError:
            return False

    for role, name in roles_meant(frame, **wanted.roles).items():
        if (name or None) not in (getattr(source.roles, role), *[study.state.site] * (role == "site")):
            return False
    # The command that made a study resumes it, even after the outcome was changed on the page.
    return any(map(is_wanted, (source.outcome, study.state.outcome))) and all(
        getattr(source.plan, field) == value for field, value in wanted.split.items()
    )


def _continued(
    predecessor: Study, frame: pd.DataFrame, title: str, wanted: Wanted, renamed: Mapping[str, str]
) -> Study | None:
    """With its outcome and its split, unless the table lacks them or the command asks for others."""
    changes, old = predecessor.changes_in(frame, renamed=renamed), predecessor.session.journal
    try:
        study = Study.of(
            Session(successor(old, frame, changes, title, predecessor.author), predecessor.author)
        )
    except TableError:
        return None
    return study if _matches(study, frame, wanted) else None


def _created(frame: pd.DataFrame, title: str, wanted: Wanted) -> Study:
    outcome = outcome_of(frame, wanted.target, wanted.positive, wanted.cut, wanted.timing)
    asked = timing_meant(frame, **wanted.timing) | outcome.arguments
    keywords = {"method": "split", "by": "split_by"}
    split = {keywords.get(field, field): value for field, value in wanted.split.items()}
    return Study(frame, outcome.name, **asked, title=title, **split, **roles_meant(frame, **wanted.roles))
