"""A model on data that it has never seen."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.errors import OptionError, TableError, suggestion
from ufa_widgets.evaluation.measures.figures import Estimate, Figures, Share
from ufa_widgets.evaluation.measures.ranking import Calibration, auroc, calibration
from ufa_widgets.evaluation.measures.subgroups import clear_differences, groups_of, subgroup_table, subgroups
from ufa_widgets.learning.goals import Goals
from ufa_widgets.messages import ByAudience, Message
from ufa_widgets.models.model import Model
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.columns.column import CATEGORY, TEXT, Column
from ufa_widgets.tables.rows.outcome import UNKNOWN, Outcome, define_outcome, one_a_row
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.splits import SplitPlan
from ufa_widgets.tables.rows.table import Table
from ufa_widgets.tables.rows.weights import checked_weights, effective_size
from ufa_widgets.templating import counted, percent

from .shifts import Shift, shifts

NO_PROFILE = (
    "This model was saved without a profile of its training data, so there is nothing to compare the new "
    "rows with. Export it again from its study, or fit it again, to see shifts."
)


@dataclass(frozen=True)
class Check:
    """What `validate` returns. Print it for a summary.

    Attributes
    ----------
    figures : Figures or None
        Counts, and `sensitivity`, `specificity`, `ppv`, `npv`, `accuracy`, `lr_positive` and `lr_negative`,
        each with a `value` and a 95% `interval`. None without outcomes.
    by_rule : DataFrame
        Each rule's or item's firing rate and precision, in training and now.
    subgroups : DataFrame
        Counts, sensitivity and false-alarm rate in each group of `by`. `differences` says where they differ.
    shifts : DataFrame
        A `variable` and a `finding` for each way in which the rows are unlike the training rows.
    auroc, calibration
        For a points score with outcomes; otherwise None.
    notes : list of str
    repeated : int
        For a study's cohort, how many of its rows are the study's own.
    """

    rows: int
    flagged: Share
    figures: Figures | None
    by_rule: pd.DataFrame
    shifts: pd.DataFrame
    subgroups: pd.DataFrame = field(default_factory=pd.DataFrame)
    differences: list[str] = field(default_factory=list)
    auroc: Estimate | None = None
    calibration: Calibration | None = None
    notes: list[str] = field(default_factory=list)
    repeated: int = 0

    @property
    def has_profile(self) -> bool:
        return NO_PROFILE not in self.notes

    def __repr__(self) -> str:
        lines = [f"{counted(self.rows, 'row')}, {percent(self.flagged.value)} flagged."]
        if (figures := self.figures) is not None:
            lines.append(
                f"Caught {figures.caught:,} of {figures.sensitivity.total:,} cases, "
                f"with {counted(figures.false_alarms, 'false alarm')}."
            )
            shares = {"Sensitivity": figures.sensitivity, "Specificity": figures.specificity}
            shares |= {"PPV": figures.ppv, "NPV": figures.npv, "Accuracy": figures.accuracy}
            lines += [f"  {name} {share}" for name, share in shares.items()]
            ratios = {"LR+": figures.lr_positive, "LR-": figures.lr_negative, "AUROC": self.auroc}
            lines += [f"  {name} {ratio}" for name, ratio in ratios.items() if ratio]
        for rule in self.by_rule.to_dict("records"):
            then, now = (
                f"{percent(rule[f'firing_{when}'])} of rows, {percent(rule[f'precision_{when}'])} cases"
                for when in ("then", "now")
            )
            lines.append(f"{rule['rule']}: {now} (in training: {then})".replace(", – cases", ""))
        if len(self.subgroups):
            shown = self.subgroups.filter(
                regex="^(variable|group|rows|flagged|sensitivity|false_alarm_rate)$"
            )
            lines += [shown.to_string(index=False, float_format=percent), *self.differences]
        lines += [f"Shift: {finding}" for finding in self.shifts["finding"]]
        lines += ["No shift was found."] * (self.shifts.empty and self.has_profile)
        return "\n".join([*lines, *self.notes])


def check(
    model: Model,
    table: Table,
    y: Any,
    by: str | Sequence[str] | None,
    sample_weight: Any,
    split: SplitPlan | None = None,
) -> Check:
    if not len(table):
        raise TableError("The table has no rows. Give one with a row for each case.")
    names = [by] if isinstance(by, str) else list(by or ())
    for name in names:
        if name not in table.frame.columns and name not in table.columns:
            raise OptionError(
                f"There is no column {name!r} to group by. {suggestion(str(name), table.frame.columns)}"
            )
    weights = None if sample_weight is None else checked_weights("sample_weight", sample_weight, len(table))
    labels = np.full(len(table), UNKNOWN) if y is None else outcomes_of(model.outcome, y, len(table))
    # Shifts are looked for in all the rows, with an outcome or without.
    everyone = Sample(table, labels == 1, model.outcome, weights, (split or SplitPlan()).within(table.frame))
    counts = np.ones(len(table), dtype=bool) if weights is None else weights > 0
    known, flagged, fired = counts & (labels != UNKNOWN), model.flagged(table), model.fired(table)
    rates = [everyone.mass(rows) / everyone.mass() for rows in fired]
    size = len(table) if weights is None else effective_size(weights)
    result = Check(
        rows=int(counts.sum()),
        flagged=Share.among(everyone, counts, flagged),
        figures=Figures.of(everyone, flagged, known) if known.any() else None,
        by_rule=_by_rule(model, rates, [Share.among(everyone, rows & known) for rows in fired]),
        shifts=pd.DataFrame(shifts(model, table, rates, size), columns=Shift._fields, dtype=str),
        notes=[NO_PROFILE] * (bool(model.columns) and not model.profiles),
    )
    if result.figures is None:
        return replace(result, subgroups=_flagged_by_group(everyone, flagged, names))
    result.notes.extend(_notes(result.figures, result.rows, model.outcome))
    goals = Goals.of(model.record.settings if model.record else {})
    result.notes.extend(goals.about_missed(result.figures, "on these rows"))
    rows = (
        everyone
        if known.all()
        else Sample.of(table.frame, table.columns, model.outcome, labels, weights, split)
    )
    if names:
        groups = {name: subgroups(rows, flagged[known], name) for name in names}
        tables = [subgroup_table(name, groups[name]) for name in names]
        result = replace(result, subgroups=pd.concat(tables, ignore_index=True))
        result.differences.extend(text for name in names for text in clear_differences(groups[name], name))
    if (scores := model.ranking(rows.table)) is not None and rows.rarer_class:
        result = replace(
            result, auroc=auroc(rows, scores), calibration=calibration(rows, model.risk(rows.table))
        )
    return result


def outcomes_of(outcome: Outcome, y: Any, rows: int) -> np.ndarray:
    """As `Outcome.encode`, but a label that the model does not know is refused, not counted as negative."""
    values = one_a_row(y, rows)
    labels = _known_classes(outcome, values) if outcome.cut is None else outcome.encode(values)
    if (labels == UNKNOWN).all():
        raise TableError(
            f"No row has a readable {outcome.name!r}. Leave the outcome out to check for shifts."
        )
    return labels


def recoded(outcome: Outcome, values: pd.Series, positive: Any) -> pd.Series:
    """Outcomes in which `positive` marks a case, in the labels of `outcome`."""
    if outcome.cut is not None:
        raise TableError(f"The model predicts {outcome}, so its outcome must be a number and needs no label.")
    labels = define_outcome(str(values.name), values, positive).encode(values)
    return pd.Series(np.array([outcome.negative, outcome.positive, None], dtype=object)[labels], values.index)


def _known_classes(outcome: Outcome, values: pd.Series) -> np.ndarray:
    case, other = cell_text(outcome.positive), cell_text(outcome.negative)
    recipe = Column("y", CATEGORY, TEXT, categories=(case, other))
    found = Table(values.to_frame("y"), {"y": recipe}).categories("y")
    labels = dict(zip(found.keys, found.labels, strict=True))
    strangers = [label for key, label in labels.items() if key not in (recipe.key(case), recipe.key(other))]
    if strangers and not (other == f"not {case}" and recipe.key(case) in labels):
        raise TableError(
            Message(
                "unknown_labels",
                "The outcome has labels that the model does not know: {labels}. "
                "It predicts {case!r} or {other!r}. Recode the outcome, or say which label is a case{how}.",
                labels=", ".join(map(repr, strangers[:5])),
                case=case,
                other=other,
                how=ByAudience(command=" (--positive)"),
            )
        )
    return np.array([*(key == recipe.key(case) for key in found.keys), outcome.of_blank], dtype=np.int8)[
        found.codes
    ]


def _by_rule(model: Model, rates: list[float], precisions: list[Share]) -> pd.DataFrame:
    then = np.array(model.firings or np.full((len(rates), 2), np.nan), dtype=float).reshape(-1, 2)
    return pd.DataFrame(
        {
            "rule": pd.Series(map(str, model.rules), dtype=str),
            "firing_then": then[:, 0],
            "firing_now": rates,
            "precision_then": then[:, 1],
            "precision_now": [share.value for share in precisions],
            "precision_low": [share.interval[0] for share in precisions],
            "precision_high": [share.interval[1] for share in precisions],
        }
    )


def _flagged_by_group(rows: Sample, flagged: np.ndarray, names: list[str]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "variable": name,
            "group": words,
            "rows": int(group.sum()),
            "flagged": Share.among(rows, group, flagged).value,
        }
        for name in names
        for words, group in groups_of(rows.table, name)
    )


def _notes(figures: Figures, rows: int, outcome: Outcome) -> Iterator[str]:
    if figures.rows < rows:
        yield f"Counted for the shifts only: {counted(rows - figures.rows, 'row')} with no outcome."
    for share, measure, is_case in (
        (figures.sensitivity, "sensitivity", True),
        (figures.specificity, "specificity", False),
    ):
        if not share.total:
            yield f"The rows are of one class: none has {outcome.statement(is_case)}. There is no {measure}."
