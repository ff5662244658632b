"""Changing what is predicted, and from which rows."""

from __future__ import annotations

from dataclasses import asdict, dataclass, fields, replace
from typing import Any

import numpy as np

from ufa_widgets.errors import TableError
from ufa_widgets.study.source import WEIGHTS_THE_ROWS, choose_outcome
from ufa_widgets.study.state import State
from ufa_widgets.study.workspace import IS_THE_SITE, Plan
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.rows.outcome import Cut, Outcome
from ufa_widgets.tables.rows.sample import GROUPS_THE_ROWS
from ufa_widgets.tables.rows.splits import TEST

from .change import Change
from .columns import SetColumn

WAS_THE_OUTCOME = "was the outcome"


@dataclass(frozen=True)
class SetOutcome(Change, Outcome, kind="set_outcome"):
    """`former` is the column that was the outcome until now. It would often give the new one away."""

    former: Column | None = None

    @property
    def outcome(self) -> Outcome:
        return Outcome(*(getattr(self, part.name) for part in fields(Outcome)))

    def apply(self, state: State) -> State:
        if self.former is not None:
            state = SetColumn(self.former, {"left_out": WAS_THE_OUTCOME}).apply(state)
        phrase = state.wording.outcome if self.outcome == state.outcome else ""
        return replace(state, outcome=self.outcome, wording=replace(state.wording, outcome=phrase))

    def summary(self) -> str:
        return f"Set the outcome to {self.outcome}"


def set_outcome(plan: Plan, target: str, positive: Any, cut: Cut | None) -> SetOutcome:
    source, former = plan.workspace.source, plan.workspace.target
    roles = {
        source.roles.weight: WEIGHTS_THE_ROWS,
        source.roles.groups: GROUPS_THE_ROWS,
        plan.state.site: IS_THE_SITE,
    }
    if isinstance(target, str) and target in roles:
        raise TableError(f"{target!r} {roles[target]}, so it cannot be the outcome. Choose another column.")
    unsealed = source.frame.iloc[np.flatnonzero(source.parts != TEST)]
    outcome = choose_outcome(unsealed, target, positive, cut)
    return SetOutcome(**asdict(outcome), former=None if former.name == outcome.name else former)


@dataclass(frozen=True)
class UseAllRows(Change, kind="use_all_rows"):
    def apply(self, state: State) -> State:
        return replace(state, all_rows=True)

    def summary(self) -> str:
        return "Began to learn from every row, the test rows included"
