"""Settings that have lost their variable. They are kept, as an undo or another edit may bring it back."""

from __future__ import annotations

from ufa_widgets.messages import Message
from ufa_widgets.study.edits.change import Change
from ufa_widgets.study.edits.columns import RemoveVariable
from ufa_widgets.study.edits.evidence import SetBenchmark
from ufa_widgets.study.edits.options import SetOptions
from ufa_widgets.study.edits.thresholds import ResetThreshold
from ufa_widgets.study.workspace import Plan

SET_ASIDE = "setting_set_aside"


def set_aside(plan: Plan) -> dict[str, Change]:
    """A sentence for each, with the edit that drops it. Rules and items say so in their own lists."""
    state, columns = plan.state, plan.workspace.columns

    def said(what: str, why: str) -> Message:
        return Message(SET_ASIDE, "{what} is set aside. {why}", what=what, why=why)

    def lost(name: str) -> str:
        if role := plan.workspace.role_of(name):
            return f"{name!r} is now {role}."
        return f"{name!r} now holds categories." if name in columns else f"There is no variable {name!r} now."

    found: dict[str, Change] = {}
    for column in state.columns:
        if column.formula and column.name not in columns:
            source = next(name for name in column.sources if name not in columns)
            found[said(f"The derived variable {column.name!r}", lost(source))] = RemoveVariable(column.name)
    for bound in state.thresholds:
        if (bound.variable, bound.side) not in plan.spec.sliders:
            found[said(f"The threshold '{bound}'", lost(bound.variable))] = ResetThreshold(
                bound.variable, None
            )
    for name in state.options.forbidden:
        if name not in columns:
            others = [other for other in state.options.forbidden if other != name]
            found[said(f"The ban on {name!r}", lost(name))] = SetOptions({"forbidden": others})
    for name, fault in plan.benchmark_faults.items():
        found[said(f"The benchmark {name!r}", fault)] = SetBenchmark(name, None)
    return found
