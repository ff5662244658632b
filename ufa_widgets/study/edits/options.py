"""The options of a fit, a model chosen among several, and the study's words."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from ufa_widgets.checks import checked_text
from ufa_widgets.errors import OptionError, suggestion
from ufa_widgets.learning.goals import GOALS
from ufa_widgets.learning.spec import Adopted, check_names
from ufa_widgets.study.state import State
from ufa_widgets.study.workspace import Plan

from .change import Change, changed
from .words import changes_in_words


@dataclass(frozen=True)
class SetOptions(Change, kind="set_options"):
    changes: dict[str, Any]

    @classmethod
    def from_details(cls, details: Mapping[str, Any]) -> Self:
        return cls(dict(details))

    def details(self) -> dict[str, Any]:
        return self.changes

    def apply(self, state: State) -> State:
        return state.with_settings(self.changes)

    def summary(self) -> str:
        is_new_goal = any(self.changes.get(goal) for goal in GOALS)
        said = {k: v for k, v in self.changes.items() if v is not None or not is_new_goal}
        return f"Set {changes_in_words(said)}"


def set_options(plan: Plan, changes: Mapping[str, Any]) -> SetOptions:
    known = plan.state.settings
    for name in changes:
        if name not in known:
            instead = {
                "cuts": "Use set_threshold or grid=.",
                "rules": "Use add_rule.",
                "positive": "Use set_outcome.",
            }
            raise OptionError(
                f"A study has no option {name!r}. {instead.get(name) or suggestion(name, known)}"
            )
    if not isinstance(changes.get("grid", False), bool | np.bool_):
        raise OptionError(f"grid must be True or False, not {changes['grid']!r}.")
    settings = plan.state.with_settings(changes).settings
    check_names("forbidden", settings["forbidden"] if "forbidden" in changes else (), plan.training.table)
    if not isinstance(gaps := settings["learn_missing"], bool) and "learn_missing" in changes:
        check_names("learn_missing", gaps, plan.training.table)
    return SetOptions({name: settings[name] for name in changes})


@dataclass(frozen=True)
class Adopt(Change, kind="adopt"):
    model: Adopted | None
    options: dict[str, Any] = field(default_factory=dict)

    def apply(self, state: State) -> State:
        return replace(SetOptions(self.options).apply(state), adopted=self.model)

    def summary(self) -> str:
        if self.model is None:
            return "Went back to the solver's own model"
        setting = f" ({changes_in_words(self.options)})" if self.options else ""
        return f"Chose the model {' or '.join(self.model.rules) or 'without rules'}{setting}"


@dataclass(frozen=True)
class SetWording(Change, kind="set_wording"):
    changes: dict[str, str]

    def apply(self, state: State) -> State:
        return replace(state, wording=changed(state.wording, self.changes))

    def summary(self) -> str:
        return f"Changed the wording ({changes_in_words(self.changes)})"


def set_wording(_plan: Plan, wanted: Mapping[str, Any]) -> SetWording:
    return SetWording({name: checked_text(name, text) for name, text in wanted.items()})
