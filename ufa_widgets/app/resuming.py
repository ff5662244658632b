"""Which study `serve` opens for a data file: the one that it made before, or a new one beside it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import pandas as pd

from ..errors import StorageError, UfaError
from ..study.source import fingerprint, storable
from ..study.study import Study, journal_of, with_notices
from ..tables.outcome import Cut, Outcome
from ..tables.reading import read_with_notices
from .console import note, warn
from .home import studies_folder
from .inputs import announce_guesses, column_named, outcome_of

STUDY, PREDECESSOR = "UFA_WIDGETS_STUDY", "UFA_WIDGETS_PREDECESSOR"


@dataclass(frozen=True)
class Wanted:
    """What the command asked for. None, or a key that `split` lacks, matches any study."""

    target: str | None
    positive: str | None
    cut: Cut | None
    split: Mapping[str, Any]  # fields of SplitPlan
    weight: str | None = None


def environment_for_study(path: Path) -> dict[str, str]:
    study = Study.open(path)
    note(f"Resuming the study {study.path}")
    return {STUDY: str(study.path)}


def environment_for_data(
    file: Path, reading: Mapping[str, Any], wanted: Wanted, place: Path | None, carry_over: bool
) -> dict[str, str]:
    frame, notices = read_with_notices(file, **reading)
    if wanted.split.get("by"):
        wanted = replace(wanted, split={**wanted.split, "by": column_named(frame, wanted.split["by"])})
    if wanted.target is not None:
        outcome_of(frame, wanted.target, wanted.positive, wanted.cut)  # a wrong name is the only line said
    first = (place or _default_folder() / f"{file.stem}.ufa").absolute()
    cells = fingerprint(storable(frame))
    earlier = list(_earlier_studies(first))
    same_data = [study for study in earlier if study.fingerprint == cells]
    predecessor = next((study for study in earlier if study not in same_data), None)

    study = next((study for study in same_data if _matches(study, frame, wanted)), None)
    if study is not None:
        note(f"Resuming the study {study.path}")
    else:
        if predecessor is not None and not same_data:
            wanted = _with_outcome_of(predecessor, frame, wanted)
        study = _create(frame, file.name, notices, wanted, _free_name(first))
        for notice in notices:
            warn(notice)
        announce_guesses(study.state.outcome, wanted.target, wanted.positive)
        if same_data:
            predecessor = same_data[0]
            note(f"{predecessor.path} has another outcome or split, and stays as it is.")
        elif predecessor is not None:
            note(f"The data have changed since {predecessor.path} was made. That study stays as it is.")
        note(f"Your work is saved at each edit in {study.path}")

    environment = {STUDY: str(study.path)}
    if predecessor is None or any(step.kind == "carry_over" for step in study.history):
        if carry_over:
            note("There is no earlier study left to carry over from.")
    elif carry_over:
        for misfit in study.carry_over(predecessor):
            warn(f"Not carried over. {misfit}")
        note(f"Carried over the rules and settings of {predecessor.path}")
    elif len(study.history) == 1:
        environment[PREDECESSOR] = str(predecessor.path)
    return environment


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
    source = journal_of(study).source

    def is_wanted(outcome: Outcome) -> bool:
        if wanted.target is not None and column_named(frame, wanted.target) != outcome.name:
            return False
        if (wanted.positive, wanted.cut) == (None, None):
            return True
        try:
            return outcome_of(frame, outcome.name, wanted.positive, wanted.cut) == outcome
        except UfaError:
            return False

    if wanted.weight is not None and column_named(frame, wanted.weight) != source.weight:
        return False
    # The command that made a study resumes it, even after the outcome was changed on the page.
    return any(map(is_wanted, (source.outcome, study.state.outcome))) and all(
        getattr(source.plan, field) == value for field, value in wanted.split.items()
    )


def _with_outcome_of(predecessor: Study, frame: pd.DataFrame, wanted: Wanted) -> Wanted:
    """Carried rules must describe the same class as before, so that class is the best guess."""
    old = predecessor.state.outcome
    if (wanted.positive, wanted.cut) != (None, None) or column_named(
        frame, wanted.target or old.name
    ) != old.name:
        return wanted
    same = replace(
        wanted, target=old.name, positive=str(old.positive) if old.cut is None else None, cut=old.cut_argument
    )
    try:
        outcome_of(frame, same.target, same.positive, same.cut)
    except UfaError:
        return wanted
    return same


def _create(frame: pd.DataFrame, title: str, notices: list[str], wanted: Wanted, path: Path) -> Study:
    outcome = outcome_of(frame, wanted.target, wanted.positive, wanted.cut)
    keywords = {"method": "split", "by": "split_by"}
    split = {keywords.get(field, field): value for field, value in wanted.split.items()}
    split["weight"] = wanted.weight and column_named(frame, wanted.weight)
    draft = Study(
        frame, outcome.name, positive=wanted.positive, cut=outcome.cut_argument, title=title, **split
    )
    with_notices(draft, notices).save_copy(path)
    return Study.open(path)
