"""The answers to matching.html, which asks what a cohort's unknown values stand for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from ufa_widgets.checks import one_of
from ufa_widgets.models.matching import Matches, Mismatch
from ufa_widgets.widgets.core.typed import typed_number

# Each select's options are these two, and the places of the model's own categories.
_NEW, _MISSING = "new", "missing"


def chosen_matches(found: Sequence[Mismatch], fields: Mapping[str, str], decimal: str) -> Matches | None:
    """None until each has been asked. Values that a long list leaves out stay as they are."""
    matches: dict[str, dict[str, str | float | None]] = {}
    for name, theirs, ours in found:
        answers = {value: fields[key] for value in theirs if (key := f"{name}: {value}") in fields}
        if not answers:
            return None
        for value, answer in answers.items():
            meanings = {_NEW: value, _MISSING: None} | {str(place): own for place, own in enumerate(ours)}
            matches.setdefault(name, {})[value] = (
                meanings[one_of(f"What {value!r} stands for", answer, tuple(meanings))]
                if ours
                else typed_number(f"The number for {value!r}", answer, decimal)
                if answer.strip()
                else None
            )
    return matches
