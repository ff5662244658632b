"""How a changed setting reads in the history."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ufa_widgets.messages import NAMES
from ufa_widgets.tables.columns.values import format_number

# Programs may read summaries, so these stay as they are. `vocabulary.step_words` rewords them for people.
_NAMES = NAMES | {
    "weight": "weight",
    "rule_weight": "trust in rules",
    "distance_weight": "pull of templates",
    "grid": "other cuts",
}
_GOALS = ("min_sensitivity", "min_specificity", "max_flagged")


def changes_in_words(changes: Mapping[str, Any]) -> str:
    return "; ".join(f"{_NAMES.get(name, name)}: {_shown(name, value)}" for name, value in changes.items())


def _shown(name: str, value: Any) -> str:
    if value is None:
        return "none" if name in (*_GOALS, "correction") else "default"
    if name in _GOALS:
        return f"{100 * value:.4g}%"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(value) or "none"
    if isinstance(value, float):
        # The page shows weights as errors, so a bare share would look like another number.
        is_share = name in ("rule_weight", "distance_weight")
        return f"{100 * value:.3g}% of the training rows" if is_share else format_number(value)
    return str(value) or "no"
