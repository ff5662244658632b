"""The hand-over report: one HTML file with no script, no outside link and no data rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .. import __version__
from ..evaluation.disagreement import Disagreement
from ..evaluation.metrics import Figures, Share
from ..evaluation.reach import RuleReach
from ..models.rule_model import RuleModel
from ..rules.conditions import Condition
from ..rules.similarity import Similarity
from ..rules.words import formula_text, in_words
from ..solver.options import Options
from ..tables.columns import Column
from ..templating import environment


class Event(NamedTuple):
    step: int
    author: str
    time: str
    summary: str
    reason: str = ""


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
    z: float


class LineNote(NamedTuple):
    status: str
    text: str
    remark: str


@dataclass(frozen=True)
class ExpertPart:
    kept: int
    lines: int
    conditions: int  # of the model's
    similarity: Similarity
    dropped: Sequence[Disagreement]
    notes: Sequence[LineNote]


@dataclass(frozen=True)
class DataPart:
    title: str
    story: str
    columns: int
    rows: Mapping[str, int]  # in each part
    split: str
    by_group: bool
    weight: str | None
    fingerprint: str
    changed_columns: Sequence[Column]


@dataclass(frozen=True)
class Report:
    """`reach` and `authors` have an entry for each of the model's rules."""

    model: RuleModel
    columns: Mapping[str, Column]  # with today's labels and units
    reach: Sequence[RuleReach]
    authors: Sequence[Sequence[str]]
    why_empty: str
    figures: Mapping[str, Figures | None]
    expert: ExpertPart
    thresholds: Sequence[ThresholdRow]
    options: Options
    has_grid: bool
    data: DataPart
    reveals: Sequence[PastModel]
    exports: Sequence[PastModel]
    log: Sequence[Event]
    written: str

    def to_html(self) -> str:
        template = environment(__package__).get_template("report.html")
        return template.render(vars(self), in_words=in_words, formula_text=formula_text, version=__version__)
