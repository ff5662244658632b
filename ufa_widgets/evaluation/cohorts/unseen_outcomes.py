"""Outcomes that are missing because of the model's own answer, as when the flagged were declined a loan."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ufa_widgets.evaluation.measures.estimates import Share
from ufa_widgets.flags.search import proportion_z

_LEAST_Z, _MOST_RATIO = 4.0, 0.8


class UnseenOutcomes(NamedTuple):
    """For the flagged and for the cleared rows: the share that has an outcome."""

    flagged: Share
    cleared: Share

    @classmethod
    def among(cls, flagged: np.ndarray, is_known: np.ndarray) -> UnseenOutcomes | None:
        """None unless one answer's rows have no outcomes, or clearly fewer than the other's."""
        found = cls(*(Share(int(is_known[rows].sum()), int(rows.sum())) for rows in (flagged, ~flagged)))
        if not all(share.total for share in found):
            return None
        fewer, more = sorted(found, key=lambda share: share.value)
        z = proportion_z(*np.array([*more, *fewer], dtype=float))
        is_clear = z >= _LEAST_Z and fewer.value <= _MOST_RATIO * more.value
        return found if is_clear or (not fewer.count and more.value > 0.5) else None

    @property
    def figure(self) -> str:
        """The one that can still be had, since it concerns only the rows of the other answer."""
        return "npv" if self.flagged.value < self.cleared.value else "ppv"

    def in_words(self, share: Share) -> str:
        """`share` is that `figure`."""
        answer, cases = ("cleared rows", share.complement) if self.figure == "npv" else ("alerts", share)
        flagged, cleared = (f"{one.count:,} of {one.total:,}" for one in self)
        return (
            f"The outcome is known for {flagged} alerts and {cleared} cleared rows, so it depends on "
            "the model's answer. Sensitivity and specificity cannot be had from these rows: they need "
            f"outcomes for a random sample of all. Of the {answer}, {cases} are cases."
        )
