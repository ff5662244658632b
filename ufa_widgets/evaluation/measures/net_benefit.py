"""Decision curves, as in Vickers and Elkin's "Decision curve analysis"."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ufa_widgets.errors import TableError
from ufa_widgets.tables.rows.sample import Sample

MODEL, EVERYONE, NOBODY = "model", "alert on everyone", "alert on nobody"
_THRESHOLDS = 40


def decision_curve(rows: Sample, risks: Mapping[str, np.ndarray]) -> pd.DataFrame:
    """Each strategy's net benefit, up to three times the share of cases, which is where decisions are made.

    A yes or no is a risk of 1 or 0. Only the rows that every strategy has a risk for are used.
    They include the censored: the risk among those who are flagged is then their own Kaplan-Meier estimate.
    """
    known = np.flatnonzero(~np.isnan(np.array(list(risks.values()), dtype=float)).any(axis=0))
    if not len(known):
        raise TableError("No row has all of the benchmarks. Remove one of them to get a decision curve.")
    used = rows.take(known)
    thresholds = np.linspace(0, min(0.8, max(0.02, 3 * used.known().base_rate)), _THRESHOLDS + 1)[1:]
    strategies = {name: risk[known] for name, risk in risks.items()} | {EVERYONE: np.ones(len(used))}
    benefits = {name: _net_benefit(used, risk, thresholds) for name, risk in strategies.items()}
    curve = pd.DataFrame(benefits | {NOBODY: 0.0}, index=pd.Index(thresholds, name="threshold"))
    curve.attrs |= {"rows": used.count(), "gaps": rows.count() - used.count()}
    return curve


def _net_benefit(rows: Sample, risk: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """Cases caught for each row, less the false alarms at the odds of each threshold."""
    reached = thresholds.searchsorted(risk, "right")
    if rows.censored.any():
        rows, levels = rows.bare, np.unique(reached)
        flagged = [rows.take(np.flatnonzero(reached >= level)) for level in levels]
        by_level = np.array(
            [*((one.mass(), (own := one.known()).mass(own.positive)) for one in flagged), (0, 0)]
        )
        everyone, caught = by_level[levels.searchsorted(np.arange(len(thresholds)), "right")].T
        return (caught - (everyone - caught) * thresholds / (1 - thresholds)) / rows.mass()
    masses = np.bincount(2 * reached + rows.positive, rows.weights, 2 * len(thresholds) + 2).reshape(-1, 2)
    false_alarms, caught = masses[::-1].cumsum(axis=0)[::-1][1:].T
    return (caught - false_alarms * thresholds / (1 - thresholds)) / rows.mass()
