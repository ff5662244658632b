"""A study starts from the settings in its file, so that a later default never changes its model."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ufa_widgets.study.edits.options import SetOptions
from ufa_widgets.study.state import State
from ufa_widgets.tables.rows.outcome import Outcome

from .timeline import Timeline

# Formats 1 and 2 stored no settings. These are the ones that they had, where today's differ.
_FORMER = {
    "style": "free",
    "miss_cost": 1.0,
    "grid": False,
    "correction": None,
    "confidence": None,
    "max_items": 7,
    "edition": 1,
}


def first_state(outcome: Outcome, stored: Mapping[str, Any]) -> State:
    return State(outcome).with_settings(_FORMER | dict(stored))


def newer_defaults(timeline: Timeline) -> dict[str, Any]:
    """Today's default for each setting that the study has only because it is old, and nobody chose."""
    chosen = {name for entry in timeline.entries if entry.kind == SetOptions.kind for name in entry.details}
    today, first, now = (
        s.settings for s in (State(timeline.state.outcome), timeline.steps[0].state, timeline.state)
    )
    return {
        name: today[name] for name in today if name not in chosen and now[name] == first[name] != today[name]
    }
