"""Taking a pair's rules and settings from one study to another, as when the data file has changed."""

from __future__ import annotations

import re
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from ufa_widgets.errors import UfaError
from ufa_widgets.messages import PAGE
from ufa_widgets.rules.conditions import Side
from ufa_widgets.rules.syntax import with_names_changed
from ufa_widgets.rules.words import formula_text
from ufa_widgets.study.edits.carried import CarryOver, EarlierReveal, Setting, SettingReason
from ufa_widgets.study.edits.change import Change
from ufa_widgets.study.edits.columns import NotFollowUp, add_variable, set_column
from ufa_widgets.study.edits.evidence import same_benchmark, set_site
from ufa_widgets.study.edits.items import SetItem, same_item
from ufa_widgets.study.edits.options import SetWording, set_options
from ufa_widgets.study.edits.rules import AddRule, add_rule
from ufa_widgets.study.edits.thresholds import set_threshold
from ufa_widgets.study.log.journal import Journal
from ufa_widgets.study.log.reasons import NOT_IN_FORCE, every_reason, settings_in
from ufa_widgets.study.state import ExpertRule, State
from ufa_widgets.study.workspace import Plan
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.columns.formulas import Formula, Step

Request = Callable[[Plan], Change]


def carry_over(old: Journal, journal: Journal, renamed: Mapping[str, str]) -> CarryOver:
    """The edits that fit the journal's table, and a sentence for each that does not."""
    edits, left_behind, misfits, item_texts = [], [], set(), {}
    before = _with_names(old.timeline.state, renamed)
    bases = {renamed.get(name, name): column for name, column in old.source.columns.items()}
    state = journal.timeline.state
    if str(before.outcome).lower() != str(state.outcome).lower():
        left_behind.append(
            f"Outcome {before.outcome}: this study predicts {state.outcome}. "
            "Check that the rules still apply."
        )
    for label, request in _requests(before, bases):
        try:
            change = request(journal.plan(state))
        except UfaError as misfit:
            left_behind.append(f"{label}: {PAGE.reads(misfit)}")
            misfits.add(label)
        else:
            state = change.apply(state)
            edits.append((change.kind, change.details()))
            if isinstance(change, SetItem):  # its conditions may be written in another order now
                item_texts[label.removeprefix("Item ")] = change.text
    columns = journal.plan(state).workspace.columns
    left_behind = list(dict.fromkeys([*left_behind, *_not_offered(before, columns)]))
    # A column that was set back to how it was read needs no edit, and is still as its reason wants it.
    fitting = (name for name in columns if f"Column {name}" not in misfits)
    kept = {*settings_in(state), *(Setting("column", name) for name in fitting)}
    reasons = [_in_new_terms(said, renamed, item_texts, kept) for said in every_reason(old.timeline)]
    return CarryOver(
        title_of(old), edits, left_behind, reveals_of(old), title=old.timeline.title, explained=reasons
    )


def _not_offered(state: State, columns: Container[str]) -> Iterator[str]:
    """What no edit takes along."""
    for name in state.options.forbidden:
        if name not in columns:
            yield (
                f"Switched-off variable {name}: the new table lacks it. "
                "If it is there under another name, switch that off."
            )
    if state.adopted:
        yield (
            f"Chosen model {' or '.join(state.adopted.rules) or 'without rules'}: it was chosen on the "
            "earlier data. Choose a model again, or add its rules as required ones."
        )
    if state.all_rows:
        yield "Learning from every row: the held-out rows are held out again. Choose it again after a reveal."
    yield from (f"Cohort {cohort.name}: add its file again." for cohort in state.cohorts)
    if state.recalibration:
        yield f"Risks from the cohort {state.recalibration.cohort}: recalibrate the score on it again."
    yield from state.pending


def _in_new_terms(
    reason: SettingReason, renamed: Mapping[str, str], item_texts: Mapping[str, str], kept: Container[Setting]
) -> SettingReason:
    """Its words stay as they were, with a note of what has changed since."""

    def new(setting: Setting) -> Setting:
        if setting.kind == "item":
            text = with_names_changed(setting.name, "line", renamed)
            return replace(setting, name=item_texts.get(text, text))
        is_of_a_column = setting.kind in ("column", "low threshold", "high threshold")
        return replace(setting, name=renamed.get(setting.name, setting.name)) if is_of_a_column else setting

    settings, words = tuple(map(new, reason.settings)), reason.words.removesuffix(NOT_IN_FORCE)
    mentioned = (name for name in renamed if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", words))
    notes = "".join(f" ({name} is now {renamed[name]})" for name in mentioned if renamed[name] != name)
    is_gone = bool(settings) and not any(setting in kept for setting in settings)
    return replace(reason, settings=settings, words=words + notes + NOT_IN_FORCE * is_gone)


def title_of(journal: Journal) -> str:
    return journal.title or (journal.file.path.name if journal.file else "another study")


def reveals_of(journal: Journal) -> list[EarlierReveal]:
    """Its own looks and those that it inherited. Only a reveal has a model, and none in format 1."""
    timeline = journal.timeline
    stored = ((step, timeline.remembered_at.get(step.number)) for step in timeline.test_looks)
    return timeline.earlier_reveals + [
        EarlierReveal(
            step.author,
            step.time,
            tuple(map(str, kept.model.rules)) if kept else (),
            kept.figures.get("test") if kept else None,
        )
        for step, kept in stored
    ]


def column_settings(column: Column, base: Column | None) -> dict[str, Any]:
    """What the pair changed about a column, as arguments of `Study.set_column`, and "missing"."""
    base = base or Column(column.name)
    names = ("kind", "label", "unit", "missing", "step", "order")
    changed = {name: getattr(column, name) for name in names if getattr(column, name) != getattr(base, name)}
    return changed | ({"use": not column.left_out} if column.left_out != base.left_out else {})


def study_options(state: State, columns: Container[str]) -> dict[str, Any]:
    """The arguments of `Study.set_options` that give the state's options on a table with these columns."""
    forbidden = [name for name in state.options.forbidden if name in columns]
    gaps = state.options.learn_missing_among(columns)
    return state.settings | {"forbidden": forbidden, "learn_missing": gaps}


def _with_names(state: State, renamed: Mapping[str, str]) -> State:
    def new(name: str) -> str:
        return renamed.get(name, name)

    def formula(steps: Formula) -> Formula:
        return tuple(
            Step(
                sign,
                formula(part) if isinstance(part, tuple) else new(part) if isinstance(part, str) else part,
            )
            for sign, part in steps
        )

    def text(lines: str) -> str:
        return "\n".join(with_names_changed(line, "line", renamed) for line in lines.splitlines())

    adopted, gaps = state.adopted, state.options.learn_missing
    return replace(
        state,
        adopted=adopted and replace(adopted, rules=tuple(map(text, adopted.rules))),
        outcome=replace(state.outcome, name=new(state.outcome.name)),
        site=state.site and new(state.site),
        not_follow_up=tuple(map(new, state.not_follow_up)),
        columns=tuple(replace(c, name=new(c.name), formula=formula(c.formula)) for c in state.columns),
        thresholds=tuple(bound._replace(variable=new(bound.variable)) for bound in state.thresholds),
        rules=tuple(replace(rule, text=text(rule.text)) for rule in state.rules),
        items=tuple(replace(item, text=text(item.text)) for item in state.items),
        options=replace(
            state.options,
            forbidden=tuple(map(new, state.options.forbidden)),
            learn_missing=gaps if isinstance(gaps, bool) else tuple(map(new, gaps)),
        ),
        benchmarks=tuple(replace(b, text=(new if b.is_score else text)(b.text)) for b in state.benchmarks),
    )


def _requests(state: State, bases: Mapping[str, Column]) -> Iterator[tuple[str, Request]]:
    if state.not_follow_up:
        yield "Follow-up", lambda _: NotFollowUp(list(state.not_follow_up))
    for column in state.columns:
        name = column.name
        if column.formula:
            yield (
                f"Variable {name}",
                partial(add_variable, name=name, formula=formula_text(column.formula)),
            )
        if wanted := column_settings(column, bases.get(name)):
            yield f"Column {name}", partial(set_column, variable=name, wanted=wanted)
    if state.site:
        yield f"Site {state.site}", partial(set_site, column=state.site)
    for bound in state.thresholds:
        below, above = (bound.value, None) if bound.side is Side.BELOW else (None, bound.value)
        move = partial(
            set_threshold,
            variable=bound.variable,
            below=below,
            above=above,
            inclusive=bound.is_inclusive,
        )
        yield f"Threshold {bound}", move
    if state.options.tiers:
        yield "Tiers", partial(set_options, changes={"tiers": state.options.tiers})
    for rule in state.rules:
        yield f"Rule {rule.text}", partial(_same_rule, rule)

    for known in state.benchmarks:
        add = partial(same_benchmark, known)
        yield f"Benchmark {known.name}", add
    if words := {name: text for name, text in asdict(state.wording).items() if text and name != "title"}:
        yield "Wording", lambda _: SetWording(words)
    yield "Options", lambda plan: set_options(plan, study_options(state, plan.workspace.columns))
    for item in state.items:
        yield f"Item {item.text}", partial(same_item, item)


def _same_rule(rule: ExpertRule, plan: Plan) -> AddRule:
    """With its key and its author, once its text is known to fit."""
    add_rule(plan, rule.text, None, False, "")
    return AddRule(rule)
