"""How strongly each variable bears on the outcome, on one scale for numbers and categories."""

from __future__ import annotations

import numpy as np

from ..tables.columns import CATEGORY
from ..tables.table import Table
from .search import Thresholds, proportion_z


def category_counts(table: Table, name: str, positive: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows and the positives in each category."""
    found = table.categories(name)
    slots = len(found.keys) + 1
    return tuple(
        np.bincount(codes + 1, minlength=slots)[1:] for codes in (found.codes, found.codes[positive])
    )  # type: ignore[return-value]


def strengths(table: Table, positive: np.ndarray, thresholds: Thresholds) -> dict[str, float]:
    """Each usable variable's largest |z|, strongest first. A category is tested against the other rows."""
    strength = dict(zip(thresholds.names, np.abs(thresholds.z).max(axis=1).tolist(), strict=True))
    for name in table.usable(CATEGORY):
        rows, hits = category_counts(table, name, positive)
        # A box's blanks are its other category.
        all_rows, all_hits = (
            (len(positive), positive.sum()) if table.column(name).box else (rows.sum(), hits.sum())
        )
        strength[name] = float(
            np.abs(proportion_z(hits, rows, all_hits - hits, all_rows - rows)).max(initial=0)
        )
    return dict(sorted(strength.items(), key=lambda item: (-item[1], item[0])))
