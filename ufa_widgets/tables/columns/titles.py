"""Labels that tell columns apart."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from ufa_widgets.tables.columns.column import Column


def told_apart(columns: Mapping[str, Column]) -> dict[str, Column]:
    """A label that several columns share, as one that only explains their coding, follows the name."""
    shared = {
        label for label, count in Counter(c.label for c in columns.values()).items() if label and count > 1
    }
    return {
        name: replace(c, label=f"{name} ({c.label})") if c.label in shared else c
        for name, c in columns.items()
    }
