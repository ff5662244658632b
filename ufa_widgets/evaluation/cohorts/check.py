"""A model on data that it has never seen."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.errors import OptionError, TableError, suggestion
from ufa_widgets.evaluation.measures.calibration import Calibration, calibration
from ufa_widgets.evaluation.measures.estimates import Estimate, Share
from ufa_widgets.evaluation.measures.figures import Figures, TierLine, tier_table
from ufa_widgets.evaluation.measures.incidence import Curves, curves_by_tier, risk_at_horizon
from ufa_widgets.evaluation.measures.ranking import auroc
from ufa_widgets.evaluation.measures.subgroups import clear_differences, groups_of, subgroup_table, subgroups
from ufa_widgets.learning.goals import Goals
from ufa_widgets.messages import Message
from ufa_widgets.models.matching import require_matched
from ufa_widgets.models.model import Model
from ufa_widgets.models.new_rows import Timing, about_follow_up, new_sample
from ufa_widgets.tables.rows.counting import Counting
from ufa_widgets.tables.rows.outcome import UNKNOWN, Outcome
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table
from ufa_widgets.templating import counted, percent

from .decline import NO_BASELINE, clear_misses, falls, shares_of
from .shifts import Shift, shifts
from .unseen_outcomes import UnseenOutcomes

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
        each with a `value` and a 95% `interval`. None without outcomes, or if they are known
        mostly for one of the model's answers.
    alarms : list of str
        Each figure that has clearly fallen and each goal that is clearly missed. With `over`, also those
        and the shifts of each period.
    by_period : DataFrame
        With `over`: each period's rows and figures, and how many `alarms` and `shifts` it has.
    by_rule : DataFrame
        Each rule's or item's firing rate and precision, in training and now.
    subgroups : DataFrame
        Counts, sensitivity and false-alarm rate in each group of `by`. `differences` says where they differ.
    shifts : DataFrame
        A `variable` and a `finding` for each way in which the rows are unlike the training rows.
    auroc, calibration
        For a points score with outcomes; otherwise None.
    risk : Estimate or None
        Under follow-up, the observed risk at the horizon. `curves()` gives it over time, by the model's
        answer.
    notes : list of str
    repeated : int
        For a study's cohort, how many of its rows are the study's own.
    is_independent : bool
        False for a cohort that repeats the study's rows, or that the risks were recalibrated on.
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
    is_independent: bool = True
    risk: Estimate | None = None
    tier_lines: Sequence[TierLine] = ()
    over_time: Callable[[], Curves] | None = None
    alarms: list[str] = field(default_factory=list)
    by_period: pd.DataFrame = field(default_factory=pd.DataFrame)
    shares: dict[str, Share] = field(default_factory=dict)  # those figures that the outcomes allow

    @property
    def tiers(self) -> pd.DataFrame:
        """Where the tiers are named: each one's size, risk and share of the cases, with 95% intervals."""
        return tier_table(self.tier_lines)

    def curves(self) -> pd.DataFrame:
        """The risk over time among the flagged and the cleared, with 95% bands and the rows at risk."""
        if self.over_time is None:
            raise OptionError("These rows have no follow-up. Give their outcomes, time= and horizon=.")
        return self.over_time().to_frame()

    @property
    def has_profile(self) -> bool:
        return NO_PROFILE not in self.notes

    def __repr__(self) -> str:
        lines = [f"{counted(self.rows, 'row')}, {percent(self.flagged.value)} with an alert."]
        if (figures := self.figures) is not None:
            lines.append(
                f"Caught {figures.caught:,} of {figures.sensitivity.total:,} cases, "
                f"with {counted(figures.false_alarms, 'false alarm')}."
            )
            if self.risk is not None:
                lines.append(
                    "  Observed risk {:.1%} ({:.1%} to {:.1%})".format(self.risk, *self.risk.interval)
                )
            shares = {"Sensitivity": figures.sensitivity, "Specificity": figures.specificity}
            shares |= {"PPV": figures.ppv, "NPV": figures.npv, "Accuracy": figures.accuracy}
            lines += [f"  {name} {share}" for name, share in shares.items()]
            ratios = {"LR+": figures.lr_positive, "LR-": figures.lr_negative, "AUROC": self.auroc}
            if (risks := self.calibration) is not None:
                ratios |= {"Cases found per case predicted": risks.ratio, "Calibration slope": risks.slope}
            lines += [f"  {name} {ratio}" for name, ratio in ratios.items() if ratio is not None]
            lines += filter(None, [figures.basis])
            lines += map(str, self.tier_lines)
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
        if len(self.by_period):
            npv = "|npv" * bool((self.by_period["npv"].notna() & self.by_period["ppv"].isna()).any())
            shown = self.by_period.filter(
                regex=f"^(period|rows|flagged|sensitivity|specificity|ppv{npv}|alarms|shifts)$"
            )
            lines.append(
                shown.dropna(axis=1, how="all").to_string(index=False, float_format=percent, na_rep="–")
            )
        lines += [f"Alarm: {alarm}" for alarm in self.alarms]
        lines += [f"Shift: {finding}" for finding in self.shifts["finding"]]
        lines += ["No shift was found."] * (self.shifts.empty and self.has_profile and not self.alarms)
        return "\n".join([*lines, *self.notes])


def check(
    model: Model,
    table: Table,
    y: Any,
    by: str | Sequence[str] | None,
    counting: Counting,
    matches: Container[str] = (),
    timing: Timing | None = None,
) -> Check:
    """`matches` names the columns whose categories someone has matched with the model's."""
    if not len(table):
        raise TableError("The table has no rows. Give one with a row for each case.")
    names = [by] if isinstance(by, str) else list(by or ())
    for name in names:
        if name not in table.frame.columns and name not in table.columns:
            raise OptionError(
                f"There is no column {name!r} to group by. {suggestion(str(name), table.frame.columns)}"
            )
    # Shifts are looked for in all the rows, with an outcome or without.
    labels = np.full(len(table), UNKNOWN)
    if y is not None:
        rows, labels = new_sample(model, table, y, counting, timing or Timing())
    is_whole = y is not None and not (labels == UNKNOWN).any()
    everyone = (
        rows.everyone
        if is_whole
        else Sample.of(table.frame, table.columns, model.outcome, np.maximum(labels, 0), counting)
    )
    if y is not None:
        require_matched(everyone.table, model.profiles, matches)
    flagged, fired = model.answers(everyone.table), model.fired(everyone.table)
    rates = [everyone.mass(covered) / everyone.mass() for covered in fired]
    result = Check(
        rows=everyone.count(),
        flagged=Share.among(everyone, np.ones(len(everyone), dtype=bool), flagged > 0),
        figures=None,
        by_rule=_by_rule(model, rates, [Share(0, 0)] * len(rates)),
        shifts=pd.DataFrame(shifts(model, everyone, fired), columns=Shift._fields, dtype=str),
        notes=[
            *[NO_PROFILE] * (bool(model.columns) and not model.profiles),
            *about_groups(everyone),
            *counting.unlike(table.frame, model.settings),
        ],
    )
    goals, own = Goals.of(model.settings), model.outcome.follow_up
    missed = dict(clear_misses(goals, {"flagged": result.flagged}))
    if top_goals := Goals.of_top(model.settings):
        in_top = Share.among(everyone, np.ones(len(everyone), dtype=bool), flagged > 1)
        missed.update(clear_misses(top_goals, {"flagged": in_top}))
    result.alarms.extend(missed.values())
    answers = flagged
    if y is None or not len(rows):
        return replace(result, subgroups=_flagged_by_group(everyone, flagged > 0, names))
    asked = rows.outcome.follow_up
    is_other_horizon = bool(own and asked and own.horizon != asked.horizon)
    result.notes.extend([NO_BASELINE] * (model.baseline is None))
    if not is_whole:
        if unseen := _unseen_outcomes(model, table, labels, counting):
            share = shares_of(Figures.of(rows, model.flagged(rows.table)))[unseen.figure]
            result.shares[unseen.figure] = share
            result.notes.append(unseen.in_words(share))
            result.alarms.extend(() if is_other_horizon else falls(model, result.shares))
            return replace(result, subgroups=_flagged_by_group(everyone, flagged > 0, names))
        flagged, fired = model.answers(rows.everyone.table), model.fired(rows.everyone.table)
    if rows.times is not None:
        result = replace(
            result,
            risk=risk_at_horizon(rows),
            over_time=partial(curves_by_tier, rows, flagged, model.decision),
        )
    flagged = rows.of_known(flagged)
    figures, precisions = Figures.of(rows, flagged), [Share.among(rows, rows.of_known(one)) for one in fired]
    if len(rows) < len(everyone):
        figures = figures.with_sizes_among(everyone, answers)
    result = replace(result, figures=figures, by_rule=_by_rule(model, rates, precisions))
    result.notes.extend(_notes(figures, result.rows, rows.outcome))
    result.notes.extend(about_follow_up(model, rows))
    if model.decision.is_named:
        result = replace(result, tier_lines=figures.about_tiers(model.decision))
    result.shares.update(shares_of(figures))
    if not is_other_horizon:
        # NPV falls whenever cases get commoner, and sensitivity says the rest.
        result.alarms.extend(falls(model, {name: s for name, s in result.shares.items() if name != "npv"}))
        aimed_at = {"sensitivity": figures.sensitivity, "specificity": figures.specificity}
        missed.update(clear_misses(goals, aimed_at))
        if top_goals:
            missed.update(clear_misses(top_goals, {"specificity": figures.in_tier(2).specificity}))
        result.alarms.extend([alarm for alarm in missed.values() if alarm not in result.alarms])
    others = Goals(goal for goal in Goals.every(model.settings) if goal not in missed)
    result.notes.extend(others.about_missed(figures, "on these rows"))
    if names:
        groups = {name: subgroups(rows, flagged, name) for name in names}
        tables = [subgroup_table(name, groups[name], model.decision) for name in names]
        result = replace(result, subgroups=pd.concat(tables, ignore_index=True))
        result.differences.extend(text for name in names for text in clear_differences(groups[name], name))
    if is_other_horizon:
        result.notes.append(f"These figures are for the outcome {asked}. The model was made for it {own}.")
    if cohort := model.settings.get("risks_from"):
        template = (
            "The score’s risks were fitted to the cohort {name}, whose own {rows} are no check of them."
        )
        result.notes.append(Message("risks_from", template, name=cohort))
    if model.is_graded and rows.rarer_class:
        risks = model.risk(rows.table)
        result = replace(
            result,
            auroc=auroc(rows, risks),
            calibration=None if is_other_horizon else calibration(rows, risks),
        )
    return result


def _unseen_outcomes(
    model: Model, table: Table, labels: np.ndarray, counting: Counting
) -> UnseenOutcomes | None:
    counts = counting.counted(np.zeros(len(labels)))
    return UnseenOutcomes.among(model.flagged(table)[counts], labels[counts] != UNKNOWN)


def about_groups(rows: Sample) -> Iterator[Message]:
    if rows.groups is not None:
        yield Message(
            "groups",
            "Intervals and tests allow for the {rows} being in {count:,} groups{by}.",
            count=np.count_nonzero(np.bincount(rows.groups)),
            by=f", by {rows.groups_name}" * bool(rows.groups_name),
        )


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
            "rows": rows.count(group),
            "flagged": Share.among(rows, group, flagged).value,
        }
        for name in names
        for words, group in groups_of(rows.table, name)
    )


def _notes(figures: Figures, rows: int, outcome: Outcome) -> Iterator[str]:
    if figures.all_rows < rows:
        yield f"Counted for the shifts only: {counted(rows - figures.all_rows, 'row')} with no outcome."
    for share, measure, is_case in (
        (figures.sensitivity, "sensitivity", True),
        (figures.specificity, "specificity", False),
    ):
        if not share.total:
            yield f"The rows are of one class: none has {outcome.statement(is_case)}. There is no {measure}."
