"""How strongly each variable bears on the outcome, on one scale for numbers and categories."""

from __future__ import annotations

import numpy as np

from ufa_widgets.tables.columns.column import CATEGORY
from ufa_widgets.tables.rows.table import Table
from ufa_widgets.tables.rows.weights import effective_size

from .search import Thresholds, proportion_z


def strengths(
    table: Table, positive: np.ndarray, thresholds: Thresholds, weights: np.ndarray | None = None
) -> dict[str, float]:
    """Each usable variable's largest |z|, strongest first. A category is tested against the other rows."""
    strength = dict(zip(thresholds.names, np.abs(thresholds.z).max(axis=1).tolist(), strict=True))
    if weights is not None:
        weights = weights * effective_size(weights) / weights.sum()
    total = len(positive) if weights is None else weights.sum()
    for name in table.usable(CATEGORY):
        found = table.categories(name)
        rows, hits = found.counts(weights), found.counts(positive if weights is None else weights * positive)
        all_rows, all_hits = rows.sum(), hits.sum()
        if table.column(name).box:  # its blanks are its other category
            all_rows, all_hits = total, total * np.average(positive, weights=weights)
        strength[name] = float(
            np.abs(proportion_z(hits, rows, all_hits - hits, all_rows - rows)).max(initial=0)
        )
    return dict(sorted(strength.items(), key=lambda item: (-item[1], item[0])))
