"""Changing what is predicted, and from which rows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from ufa_widgets.errors import OptionError, TableError
from ufa_widgets.study.source import choose_outcome
from ufa_widgets.study.state import State
from ufa_widgets.study.workspace import IS_THE_SITE, WAS_THE_OUTCOME, Plan
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.rows.counting import WEIGHTS_THE_ROWS
from ufa_widgets.tables.rows.follow_up import horizon_in
from ufa_widgets.tables.rows.outcome import Outcome
from ufa_widgets.tables.rows.sample import GROUPS_THE_ROWS
from ufa_widgets.tables.rows.splits import TEST

from .change import Change
from .columns import SetColumn


@dataclass(frozen=True)
class SetOutcome(Change, Outcome, kind="set_outcome"):
    """`former` is the column that was the outcome until now. It would often give the new one away."""

    former: Column | None = None

    @property
    def outcome(self) -> Outcome:
        return Outcome(**fields_of(self))

    def apply(self, state: State) -> State:
        if self.former is not None:
            state = SetColumn(self.former, {"left_out": WAS_THE_OUTCOME}).apply(state)
        is_same_event = replace(self.outcome, follow_up=None) == replace(state.outcome, follow_up=None)
        is_true = self.outcome == state.outcome or (is_same_event and not state.wording.names_a_time)
        phrase = state.wording.outcome * is_true
        return replace(state, outcome=self.outcome, wording=replace(state.wording, outcome=phrase))

    def summary(self) -> str:
        return f"Set the outcome to {self.outcome}"


def set_outcome(plan: Plan, target: str, asked: Mapping[str, Any]) -> SetOutcome:
    source, former = plan.workspace.source, plan.workspace.target
    unsealed = source.reading.attach(source.frame.iloc[np.flatnonzero(source.parts != TEST)])
    roles = {
        source.roles.weight: WEIGHTS_THE_ROWS,
        source.roles.groups: GROUPS_THE_ROWS,
        plan.state.site: IS_THE_SITE,
    }
    if isinstance(target, str) and target in roles:
        raise TableError(f"{target!r} {roles[target]}, so it cannot be the outcome. Choose another column.")
    outcome = choose_outcome(unsealed, target, **asked)
    return SetOutcome(**fields_of(outcome), former=None if former.name == outcome.name else former)


def set_horizon(plan: Plan, horizon: Any) -> SetOutcome:
    outcome = plan.state.outcome
    if (follow_up := outcome.follow_up) is None:
        raise OptionError("The outcome has no follow-up yet. Call set_outcome with time= and horizon=.")
    moved = replace(follow_up, horizon=horizon_in(follow_up.unit, horizon))
    return SetOutcome(**fields_of(replace(outcome, follow_up=moved)))


def fields_of(outcome: Outcome) -> dict[str, Any]:
    return {part.name: getattr(outcome, part.name) for part in fields(Outcome)}


@dataclass(frozen=True)
class UseAllRows(Change, kind="use_all_rows"):
    def apply(self, state: State) -> State:
        return replace(state, all_rows=True)

    def summary(self) -> str:
        return "Began to learn from every row, the test rows included"
