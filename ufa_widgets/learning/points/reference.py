"""The smooth model that a score in bands imitates.

Bands that are fitted to bare outcomes follow their noise. So an additive logistic model on many variables,
which is shrunk as far as the rows call for, learns the risks, and the bands are fitted to those.
"""

from __future__ import annotations

import math
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from scipy.special import logit

from ufa_widgets.learning.logistic import sigmoid
from ufa_widgets.learning.points.terms import terms_of
from ufa_widgets.rules.conditions import Side
from ufa_widgets.tables.columns.column import NUMBER
from ufa_widgets.tables.rows.sample import Sample

# The prior variances of a slope for one standard deviation, a bend and a jump: first, least and most.
_FIRST, _LEAST, _MOST = np.array([[0.1, 0.01, 4.0], [0.004, 0.0005, 1.0], [2.0, 1.0, 100.0]])
# A variable's own variance is drawn towards the common one, as if that were known from so many terms.
_PULL = np.array([2.0, 3.0, 1.0])
_ROUNDS = 7
# A smooth line would smear a true jump over several bands. The best of many cuts needs this much evidence.
_Z_OF_A_JUMP = 4.2
_Z_OF_A_SLOPE = 3.3


@dataclass(frozen=True)
class Reference:
    """For each row: its log odds, each variable's part in them, and how much an error there matters.

    `clear_sides` has the risky side of each number whose slope, beside the others, is beyond doubt.
    """

    log_odds: np.ndarray
    parts: dict[str, np.ndarray]
    weights: np.ndarray
    clear_sides: dict[str, Side]

    @classmethod
    def of(cls, rows: Sample, names: Sequence[str], with_gaps: Container[str]) -> Reference:
        """A gap is a term of its own only `with_gaps`. Elsewhere it stands for a usual value."""
        mass = rows.each_weight
        smooth = {name: terms_of(rows.table, name, name in with_gaps) for name in names}
        terms = {name: (*own, np.zeros((0, len(rows)))) for name, own in smooth.items()}
        log_odds, parts, zs = _fitted(rows, mass, terms)
        risk = sigmoid(log_odds)
        errors, spreads = mass * (rows.positive - risk), mass * risk * (1 - risk)
        jumps = {
            name: (*own, jump)
            for name, own in smooth.items()
            if len(own[1]) and len(jump := _jump(rows.table.numbers(name), np.vstack(own), errors, spreads))
        }
        if jumps:
            log_odds, parts, zs = _fitted(rows, mass, terms | jumps)
        # A score must also rank the low risks, where a goal's cutoff lies, so the classes weigh more alike.
        risk, even = sigmoid(log_odds), sigmoid(log_odds - logit(rows.base_rate) / 2)
        weights = mass * even * (1 - even)
        sides = {
            name: Side.ABOVE if z > 0 else Side.BELOW
            for name, z in zs.items()
            if abs(z) > _Z_OF_A_SLOPE and rows.table.column(name).kind == NUMBER
        }
        return cls(log_odds, parts, weights * (mass @ (risk * (1 - risk))) / weights.sum(), sides)


def _fitted(
    rows: Sample, mass: np.ndarray, terms: Mapping[str, Sequence[np.ndarray]]
) -> tuple[np.ndarray, dict[str, np.ndarray], dict[str, float]]:
    """The log odds, each variable's part, and the z of its first line. `terms` has its lines of each kind."""
    design = np.vstack([np.ones((1, len(rows))), *chain(*terms.values())]).T
    sizes = np.array([len(lines) for lines in chain(*terms.values())], dtype=int).reshape(-1, len(_FIRST))
    owners = np.repeat(np.arange(sizes.size), sizes.ravel())
    fitted = np.append(logit(rows.base_rate), np.zeros(len(owners)))
    variances = np.tile(_FIRST, (len(terms), 1))
    for _ in range(_ROUNDS * (2 if sizes[:, -1].any() else 1)):
        risk, precision = sigmoid(design @ fitted), np.append(1e-6, 1 / variances.ravel()[owners])
        scaled = design * np.sqrt(mass * risk * (1 - risk))[:, None]
        covariance = np.linalg.inv(scaled.T @ scaled + np.diag(precision))
        step = covariance @ ((mass * (rows.positive - risk)) @ design - precision * fitted)
        fitted += step / max(1.0, np.abs(step).max() / 2)
        # MacKay's update: a variance is the squared size of its terms over how many the rows determine.
        squares, determined = (
            np.bincount(owners, values[1:], sizes.size).reshape(sizes.shape)
            for values in (fitted**2, 1 - precision * covariance.diagonal())
        )
        common = np.clip(squares.sum(axis=0) / (determined.sum(axis=0) + 1e-9), _LEAST, _MOST)
        variances = (squares + _PULL * common) / (determined + _PULL)
    # Rounded, so that the processor's last digits cannot change the score.
    fitted, ends = fitted.round(6), np.append(0, sizes.sum(axis=1).cumsum()) + 1
    spans = dict(zip(terms, pairwise(ends), strict=True))
    parts = {name: design[:, a:b] @ fitted[a:b] for name, (a, b) in spans.items()}
    zs = {name: round(fitted[a] / math.sqrt(covariance[a, a]), 3) for name, (a, b) in spans.items() if a < b}
    return design @ fitted, parts, zs


def _jump(values: np.ndarray, lines: np.ndarray, errors: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """A line for the cut that adds most to the variable's `lines`, if a score test leaves no doubt."""
    known = ~np.isnan(values)
    order = np.argsort(-values, kind="stable")[: known.sum()]
    last = np.flatnonzero(values[order[:-1]] != values[order[1:]])
    own = np.vstack([np.ones(len(values)), lines])
    shared = (own * spreads)[:, order].cumsum(axis=1)[:, last]
    fits = np.linalg.solve((own * spreads) @ own.T + 1e-3 * np.eye(len(own)), shared)
    left = errors[order].cumsum()[last] - own @ errors @ fits
    # The one keeps a few odd rows from making a jump.
    evidence = (left**2 / (shared[0] - (shared * fits).sum(axis=0) + 1)).round(6)
    if evidence.max(initial=0) < _Z_OF_A_JUMP**2:
        return lines[:0]
    beyond = values >= values[order[last[evidence.argmax()]]]
    return (known * (beyond - beyond[known].mean()))[None]
