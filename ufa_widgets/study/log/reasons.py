"""Which setting each reason was given for, in this study and in those that it was carried over from."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict

from ufa_widgets.rules.conditions import Condition, Side
from ufa_widgets.study.edits.carried import CarryOver, Setting, SettingReason
from ufa_widgets.study.edits.change import Change, Several
from ufa_widgets.study.edits.columns import AddVariable, RemoveVariable, SetColumn
from ufa_widgets.study.edits.evidence import SetBenchmark
from ufa_widgets.study.edits.items import SetItem
from ufa_widgets.study.edits.options import Adopt, SetOptions, SetWording
from ufa_widgets.study.edits.outcome import SetOutcome
from ufa_widgets.study.edits.rules import AddRule, RemoveRule, UpdateRule
from ufa_widgets.study.edits.thresholds import ResetThreshold, SetThreshold
from ufa_widgets.study.state import State

from .timeline import Reason, Step, Timeline

NOT_IN_FORCE = " (no longer in force)"


def reasons_for(timeline: Timeline, kind: str, name: str | None = None) -> list[SettingReason]:
    """The reasons for one setting, or without a `name` for all of a kind. `Setting` lists the kinds."""
    return [
        reason
        for reason in every_reason(timeline)
        if any(setting.kind == kind and name in (None, setting.name) for setting in reason.settings)
    ]


def every_reason(timeline: Timeline) -> list[SettingReason]:
    """Also those for settings that are gone, and for steps that set nothing."""
    found = []
    for step in timeline.steps:
        found += carried_reasons(timeline, step)
        if step.reasons:
            settings = _settings_of(timeline, step)
            found += [SettingReason(settings, step.summary, *reason) for reason in step.reasons]
    return list(dict.fromkeys(found))


def reasons_at(timeline: Timeline, step: Step) -> list[Reason]:
    """A step's own reasons, then those that it carried over, each after the words of its setting."""
    carried = carried_reasons(timeline, step)
    return [*step.reasons, *(Reason(one.author, one.time, f"{one.words}: {one.text}") for one in carried)]


def carried_reasons(timeline: Timeline, step: Step) -> list[SettingReason]:
    """Those that came with a step, if it is a carry-over."""
    if not isinstance(change := timeline.changes.get(step.number), CarryOver):
        return []
    found = list(change.explained)
    for key, reasons in change.reasons.items():
        setting, words = _older_setting(key, change, step.state)
        found += [SettingReason((setting,), words, *reason) for reason in reasons]
    return found


def _older_setting(key: str, change: CarryOver, state: State) -> tuple[Setting, str]:
    """An older log has only an item's text or a rule's key, so a rule that stayed behind has no words."""
    if any(item.text == key for item in state.items):
        return Setting("item", key), f"Item {key}"
    if any(text.startswith(f"Item {key}: ") for text in change.left_behind):
        return Setting("item", key), f"Item {key}{NOT_IN_FORCE}"
    rule = state.rule(key)
    return Setting("rule", key), f"Rule {rule.text}" if rule else f"An earlier rule{NOT_IN_FORCE}"


def threshold_kind(side: Side) -> str:
    return "low threshold" if side is Side.BELOW else "high threshold"


def settings_in(state: State) -> dict[Setting, object]:
    return {
        Setting("outcome"): state.outcome,
        **({Setting("chosen model"): state.adopted} if state.adopted else {}),
        **({Setting("all rows"): True} if state.all_rows else {}),
        **{Setting("cohort", cohort.name): cohort for cohort in state.cohorts},
        **{Setting("rule", rule.key): rule for rule in state.rules},
        **{Setting("item", item.text): item for item in state.items},
        **{Setting(threshold_kind(bound.side), bound.variable): bound for bound in state.thresholds},
        **{Setting("column", column.name): column for column in state.columns},
        **{Setting("option", name): value for name, value in state.settings.items()},
        **{Setting("benchmark", known.name): known for known in state.benchmarks},
        **{Setting("wording", name): text for name, text in asdict(state.wording).items()},
    }


def _settings_of(timeline: Timeline, step: Step) -> tuple[Setting, ...]:
    """Those that the edit names, even if it changes nothing; else, as for a restore, those that changed."""
    change = timeline.changes.get(step.number)
    if change is None:
        return (Setting("outcome"),)
    if isinstance(change, CarryOver):
        return ()
    if named := tuple(_named_by(change)):
        return named
    before, after = settings_in(timeline.steps[step.number - 1].state), settings_in(step.state)
    return tuple(setting for setting in before | after if before.get(setting) != after.get(setting))


def _named_by(change: Change) -> Iterator[Setting]:
    match change:
        case Several():
            for edit in change.edits:
                yield from _named_by(Change.read(*edit))
        case AddRule() | UpdateRule() | RemoveRule():
            yield Setting("rule", change.rule.key)
        case SetItem():
            yield Setting("item", change.text)
        case SetThreshold():
            sides = (Condition(change.variable, *bound).side for bound in change.bounds)
            yield from (Setting(threshold_kind(side), change.variable) for side in sides)
        case ResetThreshold():
            sides = (side for side in Side if change.side in (None, side.preposition))
            yield from (Setting(threshold_kind(side), change.variable) for side in sides)
        case SetColumn() | AddVariable():
            yield Setting("column", change.column.name)
        case RemoveVariable():
            yield Setting("column", change.name)
        case SetOptions():
            yield from (Setting("option", name) for name in change.changes)
        case SetWording():
            yield from (Setting("wording", name) for name in change.changes)
        case SetBenchmark():
            yield Setting("benchmark", change.name)
        case Adopt():
            yield Setting("chosen model")
        case SetOutcome():
            yield Setting("outcome")
