"""How a changed setting reads in the history."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ..tables.values import format_number

_NAMES = {
    "max_conditions": "conditions in a rule",
    "forbidden": "variables switched off",
    "rule_weight": "trust in rules",
    "distance_weight": "pull of templates",
    "miss_cost": "cost of a miss",
    "describe": "class described",
    "grid": "other cuts",
    "kind": "type",
    "left_out": "left out",
    "missing": "missing codes",
    "enabled": "in use",
}


def changes_in_words(changes: Mapping[str, Any]) -> str:
    return "; ".join(f"{_NAMES.get(name, name)}: {_shown(name, value)}" for name, value in changes.items())


def _shown(name: str, value: Any) -> str:
    if value is None:
        return "default"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(value) or "none"
    if isinstance(value, float):
        # The page shows weights as errors, so a bare share would look like another number.
        is_share = name in ("rule_weight", "distance_weight")
        return f"{100 * value:.3g}% of the training rows" if is_share else format_number(value)
    return str(value) or "no"
