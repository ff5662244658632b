"""How a changed setting reads in the history."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ufa_widgets.learning.goals import GOALS
from ufa_widgets.messages import NAMES
from ufa_widgets.tables.columns.values import format_number

# The page shows these options as tick boxes.
_SWITCHES = {
    ("style", "plain"): "plain rules: yes",
    ("style", "free"): "plain rules: no",
    ("loss", "errors"): "count each false alarm once: yes",
    ("loss", "hamming"): "count each false alarm once: no",
}


def changes_in_words(changes: Mapping[str, Any]) -> str:
    return "; ".join(
        _SWITCHES.get((name, str(value))) or f"{NAMES.get(name, name)}: {_shown(name, value)}"
        for name, value in changes.items()
    )


def _shown(name: str, value: Any) -> str:
    if value is None:
        return {"weight": "as usual", "step": "default"}.get(name, "none")
    if name in (*GOALS, "confidence"):
        return f"{100 * value:.4g}%"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if name == "tiers":
        return (
            ", ".join(tier + f" ({action})" * bool(action) for tier, action in value) or "alert and cleared"
        )
    if name == "tier_risks":
        return ", ".join(f"{100 * risk:.4g}%" for risk in value) or "none"
    if isinstance(value, list | tuple):
        return ", ".join(value) or "none"
    if isinstance(value, float):
        # The page shows weights as errors, so a bare share would look like another number.
        is_share = name in ("weight", "rule_weight", "distance_weight")
        return f"{100 * value:.3g}% of the training rows" if is_share else format_number(value)
    return str(value) or ("no" if name == "left_out" else "none")
