"""Each site predicted by a model learned from the others, and what the sites say together."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.errors import TableError
from ufa_widgets.evaluation.measures.calibration import found_to_expected
from ufa_widgets.evaluation.measures.estimates import Z_95, Estimate, Share, wilson, with_intervals
from ufa_widgets.evaluation.measures.figures import Figures, Totals
from ufa_widgets.evaluation.measures.ranking import auroc
from ufa_widgets.learning.fit import Fit
from ufa_widgets.learning.goals import Goals
from ufa_widgets.learning.parallel import Tick, run_all, unseen
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.limits import MAX_SITES
from ufa_widgets.messages import Message
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Categories, Table
from ufa_widgets.templating import counted, percent

POOLED = "pooled"
_SHARES = ("sensitivity", "specificity", "ppv", "npv", "flagged")
_FEWEST_TO_FORETELL = 3
# An AUROC varies about as a share of this many times the rows of the rarer class does.
_ROWS_A_PAIR = 3


class Site(NamedTuple):
    """`estimates` has each share and, for a score, its "auroc" and its "ratio" of cases found to predicted.

    `sizes` says, for each, how many rows' worth of evidence it has.
    """

    name: str
    figures: Figures
    estimates: dict[str, Share | Estimate]
    sizes: dict[str, float]


class Pooled(NamedTuple):
    """The mean over sites, and the range in which a new site's own figure probably lies."""

    mean: Estimate
    new_site: tuple[float, float]


@dataclass(frozen=True)
class BySite:
    """`without_model` names the sites for which the others gave no model, and `followed_briefly` those
    whose follow-up does not reach the horizon.
    """

    column: str
    sites: list[Site]
    pooled: dict[str, Pooled]
    without_model: list[str]
    followed_briefly: list[str]

    @property
    def total(self) -> dict[str, int]:
        return {name: sum(site.figures.counts[name] for site in self.sites) for name in Totals._fields}

    def findings(self, goals: Goals) -> Iterator[Message]:
        """What someone who takes the model to a new site should know."""
        for goal in goals:
            name = goal.kind.figure
            shares = [(site.name, site.estimates[name]) for site in self.sites]
            ends = ((site, share.interval[not goal.is_ceiling]) for site, share in shares)
            short = [site for site, end in ends if goal.shortfall(end) > 0]
            # One interval in forty lies wholly on the wrong side by chance.
            if short and (len(short) > 1 + len(shares) / 40 or goal.shortfall(self.pooled[name].mean)):
                yield Message(
                    "sites_missed",
                    "With each site left out in turn, the goal of {goal} is clearly missed at {count} of "
                    "{all} ({column} {names}).",
                    goal=str(goal),
                    count=len(short),
                    all=len(shares),
                    column=self.column,
                    names=", ".join(short[:8]) + " and more" * (len(short) > 8),
                )

    def outlook(self) -> Iterator[Message]:
        ranges = [self.pooled[name].new_site for name in ("sensitivity", "specificity")]
        if not np.isnan(ranges).any():
            caught, cleared = (" to ".join(map(percent, ends)) for ends in ranges)
            yield Message(
                "new_site",
                "At a site that it has not seen, expect it to catch {caught} of {whole} and to clear "
                "{cleared} of the others, judging by the {count} sites, each left out in turn.",
                caught=caught,
                whole=self.sites[0].figures.to_catch,
                cleared=cleared,
                count=len(self.sites),
            )

    def to_frame(self) -> pd.DataFrame:
        rows = [
            {"rows": site.figures.all_rows, **site.figures.counts, **with_intervals(site.estimates)}
            for site in self.sites
        ]
        means = with_intervals({name: pooled.mean for name, pooled in self.pooled.items()})
        rows.append({"rows": sum(row["rows"] for row in rows), **self.total, **means})
        table = pd.DataFrame(
            rows,
            index=pd.Index(
                [*(s.name + " (a site)" * (s.name == POOLED) for s in self.sites), POOLED], name="site"
            ),
        )
        table.attrs["new_site"] = {name: pooled.new_site for name, pooled in self.pooled.items()}
        table.attrs["without_model"] = self.without_model
        table.attrs["followed_briefly"] = self.followed_briefly
        return table


def sites_of(table: Table, column: str) -> Categories:
    """Raises unless every row has a site, and there are a workable number of them."""
    found = table.categories(column)
    if gaps := np.count_nonzero(found.codes < 0):
        raise TableError(
            f"The site {column!r} is missing in {gaps:,} of {len(table):,} rows, first in row "
            f"{np.argmax(found.codes < 0) + 1:,}. Fill it in, if only with a name such as 'elsewhere'."
        )
    if not 2 <= len(found.keys) <= MAX_SITES:
        raise TableError(
            f"The site {column!r} has {counted(len(found.keys), 'value')}, and leaving each out in turn "
            f"takes from 2 to {MAX_SITES}. Name another column, or join its sites into regions."
        )
    return found


def by_site(
    form: type[Fit],
    rows: Sample,
    column: str,
    spec: FitSpec,
    n_jobs: int | None = None,
    checkpoint: Checkpoint = carry_on,
    tick: Tick = unseen,
) -> BySite:
    rows = rows.everyone
    found = sites_of(rows.table, column)
    codes = rows.table.in_order(column, range(len(found.keys)))
    brief = [
        code
        for code in codes
        if rows.censored.any() and not rows.take(np.flatnonzero(found.codes == code)).reaches_horizon
    ]
    codes = [code for code in codes if code not in brief]
    calls = [(_left_out, (form, rows, found.codes == code, spec)) for code in codes]
    made = dict(zip(codes, run_all(calls, n_jobs, checkpoint, tick), strict=True))
    sites = [Site(found.labels[code], *figures) for code, figures in made.items() if figures]
    if not sites:
        raise TableError(
            f"With any one of {column!r} left out, the others lack a class or cannot meet the goal. "
            "Name another column, or ease the goal."
        )
    pooled = {name: _pooled(name, sites) for name in sites[0].estimates}
    return BySite(
        column,
        sites,
        pooled,
        [found.labels[code] for code, figures in made.items() if not figures],
        [found.labels[code] for code in brief],
    )


def _left_out(
    form: type[Fit], rows: Sample, is_here: np.ndarray, spec: FitSpec, checkpoint: Checkpoint = carry_on
) -> tuple[Figures, dict[str, Share | Estimate], dict[str, float]] | None:
    # Someone who was seen at two sites must not be learned from at one and predicted at the other.
    is_known = is_here if rows.groups is None else np.isin(rows.groups, rows.groups[is_here])
    if (model := form.refit(rows.take(np.flatnonzero(~is_known)).known(), spec, checkpoint)) is None:
        return None
    here = rows.take(np.flatnonzero(is_here)).known()
    figures = Figures.of(here, model.flagged(here.table))
    estimates: dict[str, Share | Estimate] = {name: getattr(figures, name) for name in _SHARES}
    sizes = {name: getattr(figures, name).size for name in _SHARES}
    if model.is_graded:
        risks, cases, others = model.risk(here.table), figures.cases_caught.size, figures.specificity.size
        estimates |= {"auroc": auroc(here, risks), "ratio": found_to_expected(here, risks)}
        everyone = np.ones(len(here), dtype=bool)
        expected = float(np.average(risks, weights=here.weights))
        sizes["auroc"] = _ROWS_A_PAIR * cases * others / (cases + others)
        sizes["ratio"] = here.effective_rows(everyone, here.positive) * expected / (1 - expected)
    return figures, estimates, sizes


def _pooled(name: str, sites: list[Site]) -> Pooled:
    """DerSimonian and Laird's random effects, with Hartung and Knapp's interval.

    Each site's variance is taken at the common figure, so a site that missed no case is not held certain.
    """
    from scipy.special import stdtrit  # slow to import

    known = [(s.estimates[name].value, s.sizes[name]) for s in sites if s.sizes[name]]
    if len(known) < 2:
        return Pooled(Estimate.unknown(), (math.nan, math.nan))
    (values, sizes), count = np.transpose(known), len(known)

    def spread(figure: float) -> float:
        return max(figure if name == "ratio" else figure * (1 - figure), 0.5 / sizes.sum())

    common = float(np.average(values, weights=sizes))
    weights = sizes / spread(common)
    excess = weights @ (values - common) ** 2 - (count - 1)
    between = max(0.0, excess / (weights.sum() - weights @ weights / weights.sum()))
    weights = 1 / (1 / weights + between)
    mean = float(np.average(values, weights=weights))
    scatter = weights @ (values - mean) ** 2 / (count - 1)
    reach = max(stdtrit(count - 1, 0.975) * math.sqrt(scatter), Z_95) / math.sqrt(weights.sum())

    def around(reach: float) -> tuple[float, float]:
        if name != "ratio":
            return wilson(min(mean, 1.0), spread(mean) * (Z_95 / reach) ** 2)
        with np.errstate(over="ignore"):
            factor = float(np.exp(reach / spread(mean)))
        return mean / factor, max(mean * factor, reach)

    # The spread between sites is itself uncertain. Without half of its standard error, the range covers 89%.
    doubt = math.sqrt(2 / (weights @ weights)) / 2
    further = stdtrit(count - 2, 0.975) * math.sqrt(between + doubt + 1 / weights.sum())
    new_site = around(max(further, reach)) if count >= _FEWEST_TO_FORETELL else (math.nan, math.nan)
    return Pooled(Estimate(mean, around(reach)), new_site)
