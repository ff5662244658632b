"""How well predictions match outcomes, with intervals."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ufa_widgets.messages import Message
from ufa_widgets.models.model import Decision
from ufa_widgets.tables.rows.counting import taken
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.templating import percent

from .estimates import Estimate, Share, with_intervals

MEASURES = ("sensitivity", "specificity", "ppv", "accuracy")
# Each share's cells, and the other cells that it is a share among.
_CELLS = {
    "sensitivity": (["caught"], ["missed"]),
    "specificity": (["cleared"], ["false_alarms"]),
    "ppv": (["caught"], ["false_alarms"]),
    "npv": (["cleared"], ["missed"]),
    "accuracy": (["caught", "cleared"], ["missed", "false_alarms"]),
    "flagged": (["caught", "false_alarms"], ["cleared", "missed"]),
    "cases_caught": (["caught"], ["missed"]),
}


class Totals(NamedTuple):
    """Sums of row weights."""

    caught: float
    missed: float
    false_alarms: float
    cleared: float


class TierLine(NamedTuple):
    """Its share of the rows, the share of its rows that are cases, and its share of the cases."""

    name: str
    action: str
    size: Share
    risk: Share
    cases: Share

    def __str__(self) -> str:
        return f"{self.name}: {percent(self.size.value)} of rows, with a risk of {self.risk}"


def tier_table(lines: Sequence[TierLine]) -> pd.DataFrame:
    cells = [
        {
            "action": one.action,
            "rows": one.size.count,
            **with_intervals({"size": one.size, "risk": one.risk, "cases": one.cases}),
        }
        for one in lines
    ]
    return pd.DataFrame(cells, index=pd.Index([one.name for one in lines], name="tier"))


@dataclass(frozen=True)
class Figures:
    """Counts of rows. Unlike a false hit, a false alarm counts once however many rules fire.

    `sensitivity`, `specificity`, `ppv`, `npv`, `accuracy`, `flagged`, `lr_positive` and `lr_negative` each
    have a `value` and a 95% `interval`. Sampling weights bear on them all, and `weighted` holds their totals.
    With amounts, `sensitivity` alone is by amount: `amounts` has what is caught and missed, and
    `cases_caught` the share of the cases. `basis` says which it is.

    Under follow-up, the counts are of the rows whose outcome is known, and the shares allow for the
    `censored`.
    """

    caught: int
    missed: int
    false_alarms: int
    cleared: int
    weighted: Totals | None = field(default=None, repr=False)
    # For each share, its `effective` and its `tilt`.
    effective: dict[str, float] = field(default_factory=dict, compare=False, repr=False)
    tilts: dict[str, float] = field(default_factory=dict, compare=False, repr=False)
    amounts: tuple[float, float] | None = field(default=None, repr=False)
    weight_name: str = field(default="", compare=False, repr=False)
    censored: int | None = field(default=None, repr=False)
    by_tier: tuple[Figures, ...] = field(default=(), repr=False)
    flagged_of_all: Share | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, sample: Sample, predicted: np.ndarray, rows: np.ndarray | None = None) -> Figures:
        """On the whole sample, or on the rows with True. `predicted` are flags or tiers."""
        if predicted.dtype != bool:
            places = range(max(2, int(predicted.max(initial=0))) + 1)
            by_tier = tuple(cls.of(sample, predicted == place, rows) for place in places)
            return replace(cls.of(sample, predicted > 0, rows), by_tier=by_tier)
        positive = sample.positive
        censored = None if sample.times is None else (len(sample.everyone) - len(sample)) * (rows is None)
        rows = np.ones(len(sample), dtype=bool) if rows is None else rows
        cells = (2 * ~positive + ~predicted)[rows]

        def totals(weights: np.ndarray | None) -> list[Any]:
            return np.bincount(cells, taken(weights, rows), 4).tolist()

        caught, missed, false_alarms, cleared = map(
            round, totals(sample.weights if sample.has_counts else None)
        )
        found = cls(caught, missed, false_alarms, cleared, weight_name=sample.weight_name, censored=censored)
        if sample.weights is None and sample.groups is None and sample.amounts is None:
            return found
        cases = Share.among(sample, rows & positive, predicted)
        shares = {
            "sensitivity": cases
            if sample.amounts is None
            else Share.among(sample.by_amount, rows & positive, predicted),
            "cases_caught": cases,
            "specificity": Share.among(sample, rows & ~positive, ~predicted),
            "ppv": Share.among(sample, rows & predicted),
            "npv": Share.among(sample, rows & ~predicted).complement,
            "accuracy": Share.among(sample, rows, positive == predicted),
            "flagged": Share.among(sample, rows, predicted),
        }
        return replace(
            found,
            weighted=None if sample.weights is None or sample.has_counts else Totals(*totals(sample.weights)),
            effective={name: share.effective for name, share in shares.items() if share.effective},
            tilts={name: share.tilt for name, share in shares.items() if share.tilt != 1},
            amounts=None if sample.amounts is None else tuple(totals(sample.amounts)[:2]),
        )

    @classmethod
    def mean(cls, repeats: Sequence[Figures], worth_of_a_row: float) -> Figures:
        """Of several predictions for the same rows, to the nearest row. The intervals are those of one."""

        def mean(part: Callable[[Figures], Any]) -> Any:
            return np.mean(list(map(part, repeats)), axis=0).tolist()

        first, (caught, cleared) = repeats[0], map(round, mean(lambda f: (f.caught, f.cleared)))
        sizes = mean(
            lambda f: [worth_of_a_row * f.effective.get(name, f._share(name).total) for name in _CELLS]
        )
        tilts = mean(lambda f: [f.tilts.get(name, 1.0) for name in _CELLS])
        return cls(
            caught,
            first.sensitivity.total - caught,
            first.specificity.total - cleared,
            cleared,
            first.weighted and Totals(*mean(lambda f: f.weighted)),
            {name: size for name, size in zip(_CELLS, sizes, strict=True) if size},
            {name: tilt for name, tilt in zip(_CELLS, tilts, strict=True) if tilt != 1},
            first.amounts and tuple(mean(lambda f: f.amounts)),
            first.weight_name,
            first.censored,
            tuple(
                cls.mean([one.in_tier(place) for one in repeats], worth_of_a_row)
                for place in range(len(first.by_tier))
            ),
        )

    def with_sizes_among(self, everyone: Sample, predicted: np.ndarray) -> Figures:
        """The share that is flagged, or in a tier, needs no outcome, so the rows without one count too."""
        return replace(
            self,
            flagged_of_all=Share.among(everyone, np.ones(len(everyone), dtype=bool), predicted > 0),
            by_tier=tuple(
                own.with_sizes_among(everyone, predicted == place) for place, own in enumerate(self.by_tier)
            ),
        )

    @property
    def counts(self) -> dict[str, int]:
        return {name: getattr(self, name) for name in Totals._fields}

    @property
    def rows(self) -> int:
        return sum(self.counts.values())

    def in_tier(self, place: int) -> Figures:
        """As if that tier alone were flagged: `flagged` is its size, and `ppv` its risk."""
        if self.by_tier:
            is_there = place < len(self.by_tier)
            return (
                self.by_tier[place]
                if is_there
                else Figures(0, self.sensitivity.total, 0, self.specificity.total)
            )
        return self

    def about_tiers(self, decision: Decision) -> list[TierLine]:
        """From the lowest."""
        if len(decision.names) == 2:
            shares = [
                (self.flagged.complement, self.npv.complement, self.cases_caught.complement),
                (self.flagged, self.ppv, self.cases_caught),
            ]
        else:
            shares = [
                (one.flagged, one.ppv, one.cases_caught)
                for one in map(self.in_tier, range(len(decision.names)))
            ]
        actions = decision.actions or [""] * len(shares)
        return [
            TierLine(name, action, *own)
            for name, action, own in zip(decision.names, actions, shares, strict=True)
        ]

    @property
    def all_rows(self) -> int:
        """With the censored."""
        return self.rows + (self.censored or 0)

    @property
    def is_by_weight(self) -> bool:
        """Whether the user's own weights bear on the shares."""
        return bool(self.weighted and not self.amounts and (self.censored is None or self.weight_name))

    @property
    def sensitivity(self) -> Share:
        share = self._share("sensitivity")
        if self.amounts and sum(self.amounts):
            share.weighted = self.amounts[0] / sum(self.amounts)
        return share

    @property
    def cases_caught(self) -> Share:
        return self._share("cases_caught" if self.amounts else "sensitivity")

    @property
    def specificity(self) -> Share:
        return self._share("specificity")

    @property
    def ppv(self) -> Share:
        return self._share("ppv")

    @property
    def accuracy(self) -> Share:
        return self._share("accuracy")

    @property
    def npv(self) -> Share:
        return self._share("npv")

    @property
    def flagged(self) -> Share:
        return self.flagged_of_all or self._share("flagged")

    @property
    def lr_positive(self) -> Estimate:
        """How many times likelier a flag is among the cases than among the others."""
        return Estimate.ratio(self.cases_caught, self.specificity.complement)

    @property
    def lr_negative(self) -> Estimate:
        """The same for no flag."""
        return Estimate.ratio(self.cases_caught.complement, self.specificity)

    @property
    def to_catch(self) -> str:
        """What `sensitivity` is a share of."""
        return f"the cases’ {self.weight_name or 'amount'}" if self.amounts else "the cases"

    @property
    def basis(self) -> str:
        """What the shares are shares of, unless they are all of rows."""
        if self.censored is None or not self.weighted:
            return self._about_weights
        template = (
            "Shares allow for {some}{rows} whose follow-up ended before the horizon. Counts leave those out."
        )
        some = f"the {self.censored:,} " * (self.censored > 1)
        return Message.joined("basis", [Message("by_follow_up", template, some=some), self._about_weights])

    @property
    def _about_weights(self) -> str:
        if self.amounts:
            template = (
                "The share caught is of {whole}; by number, {cases} of the cases are caught. "
                "Other shares are of {rows}."
            )
            return Message("by_amount", template, whole=self.to_catch, cases=percent(self.cases_caught.value))
        if self.is_by_weight:
            template = "Shares are weighted{by}, to stand for the population. Counts are of {rows}."
            return Message("by_weight", template, by=f" by {self.weight_name}" * bool(self.weight_name))
        return ""

    def cost(self, miss_cost: float) -> float:
        errors = self.weighted or self
        cases = self.sensitivity
        missed = cases.total * (1 - cases.value) if self.amounts and cases.total else errors.missed
        return miss_cost * missed + errors.false_alarms

    def _share(self, measure: str) -> Share:
        part, rest = _CELLS[measure]

        def sums(of: object) -> tuple[int, int]:
            return sum(getattr(of, name) for name in part), sum(getattr(of, name) for name in part + rest)

        share = Share(*sums(self))
        if share.total:
            share.effective, share.tilt = self.effective.get(measure), self.tilts.get(measure, 1.0)
        if self.weighted is not None and share.total:
            top, bottom = sums(self.weighted)
            share.weighted = top / bottom
        return share
