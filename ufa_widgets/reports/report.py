"""The hand-over report: one HTML file with no script, no outside link and no data rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from ufa_widgets.evaluation.cohorts.check import Check
from ufa_widgets.evaluation.measures.calibration import Calibration
from ufa_widgets.evaluation.measures.estimates import Estimate, Share
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.evaluation.measures.incidence import Curves
from ufa_widgets.evaluation.resampling.sites import BySite
from ufa_widgets.evaluation.resampling.stability import Stability
from ufa_widgets.learning.options import Options
from ufa_widgets.models.model import Model
from ufa_widgets.reports.curves import curves_plot
from ufa_widgets.reports.forest import forest_plot
from ufa_widgets.reports.plots import curve_of
from ufa_widgets.rules.conditions import Condition
from ufa_widgets.rules.similarity import Similarity
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.vocabulary import Wording

from .cohort_table import Description
from .plots import calibration_plot, changes_plot, operating_plot
from .rendering import render


class Event(NamedTuple):
    step: int
    author: str
    time: str
    summary: str
    reasons: Sequence[tuple[str, str, str]] = ()  # each with its author and time before its text


class PastModel(NamedTuple):
    """A model that was revealed or handed over. A study in format 1 stored none, so its are `recomputed`."""

    event: Event
    rules: list[str]
    figures: Figures | None
    recomputed: bool = False


class ThresholdRow(NamedTuple):
    title: str
    bound: Condition
    is_set_by_hand: bool
    beyond: Share
    middle: Share
    reasons: Sequence[str]


class Contribution(NamedTuple):
    """A rule, rejection, exemption or item of the expert's, with all that was said about it."""

    status: str
    text: str
    credit: str
    remarks: Sequence[str]


class Subgroups(NamedTuple):
    """By one column. `where` says in which rows."""

    name: str
    title: str
    where: str
    groups: Sequence[tuple[str, Figures]]
    findings: Sequence[str]


@dataclass(frozen=True)
class ExpertPart:
    similarity: Similarity | None  # None if they wrote nothing
    contributions: Sequence[Contribution]
    thresholds: Sequence[ThresholdRow]
    authors: Sequence[str]


@dataclass(frozen=True)
class DataPart:
    title: str
    story: str
    columns: int
    rows: Mapping[str, int]  # in each part
    without_outcome: int
    without_weight: int
    split: str
    uses_all_rows: bool
    groups: str | None
    weight: str | None
    weight_kind: str
    fingerprint: str
    history: Sequence[str]  # how it differs from the table of an earlier study
    notices: Sequence[str]
    variables: int
    left_out: Mapping[str, Sequence[str]]  # names by reason
    changed_columns: Sequence[Column]
    sets: Mapping[str, int]  # the sets of rows that `descriptions` describe, with their sizes
    descriptions: Sequence[Description]


@dataclass(frozen=True)
class EvidencePart:
    """Mappings are by the name of the rows."""

    figures: Mapping[str, Figures]
    auroc: Mapping[str, Estimate]  # of a score
    calibration: Mapping[str, Calibration]
    stability: Stability | None
    cohorts: Mapping[str, Check | None]  # None for one that this model was not checked on
    sites: BySite | None
    curves: Mapping[str, Curves]
    contests: Mapping[str, Any]
    subgroups: Sequence[Subgroups]


@dataclass(frozen=True)
class Report:
    """`facts` has a sentence for each of the model's rules."""

    model: Model
    columns: Mapping[str, Column]  # with today's labels and units
    words: Wording
    facts: Sequence[str]
    cautions: Sequence[str]
    for_the_record: Sequence[str]
    support: str
    about_figures: Sequence[str]
    is_constant: bool
    is_adopted: bool
    options: Options
    has_grid: bool
    data: DataPart
    expert: ExpertPart
    evidence: EvidencePart
    reveals: Sequence[PastModel]
    glimpses: Sequence[Event]  # looks at the test rows by other routes
    looks: Sequence[PastModel]
    exports: Sequence[PastModel]
    log: Sequence[Event]
    written: str

    def to_html(self) -> str:
        evidence = self.evidence
        return render(
            "report.html",
            **vars(self),
            operating_plot=operating_plot(evidence.figures),
            calibration_plot=calibration_plot(evidence.calibration) if evidence.calibration else "",
            changes_plot=changes_plot(evidence.stability.changes, self.words.rows)
            if evidence.stability
            else "",
            decision_plots={name: curve_of(of) for name, of in evidence.contests.items()},
            curve_plots={name: curves_plot(of, self.words) for name, of in evidence.curves.items()},
            forest=forest_plot(evidence.sites, self.options.goals, self.words) if evidence.sites else "",
        )
