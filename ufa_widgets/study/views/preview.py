"""Answers that need no solve: a model under moved sliders, and a rule as it is being typed."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from ufa_widgets.errors import UfaError, suggestion
from ufa_widgets.evaluation.measures.estimates import Share
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.learning.rule_sets.problem.formulation import Assessment, Formulation
from ufa_widgets.messages import Message
from ufa_widgets.models.rule_model import RuleModel
from ufa_widgets.rules.conditions import Condition, Line, Role, Rule, Side
from ufa_widgets.rules.evaluator import condition_rows
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.workspace import Plan
from ufa_widgets.tables.columns.column import CATEGORY, NUMBER
from ufa_widgets.tables.columns.values import COMPARE, category_key
from ufa_widgets.tables.rows.table import Table


@dataclass(frozen=True)
class Rescored:
    model: RuleModel
    assessment: Assessment
    training: Figures
    origins: tuple[str, ...]


def rescore(result: Result, plan: Plan) -> Rescored | None:
    """The result's model under another plan's objective, its cuts having followed the sliders.

    None if the model makes no sense there, as after a change of outcome.
    """
    describe, wanted = result.fit.formulation.options.describe, plan.spec.options.describe
    if result.plan.state.outcome != plan.state.outcome or wanted not in (describe, "auto"):
        return None
    if plan is result.plan:
        return Rescored(result.fit.model, result.fit.assessment, result.training, result.origins)
    rules = RuleSet(_followed(rule, result, plan) for rule in result.fit.rules)
    training = plan.training
    try:
        formulation = Formulation.of(training, plan.spec.with_options(describe=describe))
        assessment = formulation.assess(list(rules))
        model = formulation.model(rules)
        predicted = model.flagged(training.table)
    except UfaError:
        return None
    if result.fit.model.levels:  # only the lower list follows a drag
        return Rescored(result.fit.model, assessment, Figures.of(training, predicted), result.origins)
    return Rescored(
        replace(model, decision=result.fit.model.decision),
        assessment,
        Figures.of(training, predicted),
        assessment.origins,
    )


def _followed(rule: Rule, result: Result, plan: Plan) -> Rule:
    keepers = zip(result.plan.spec.lines, result.fit.assessment.keepers, strict=True)
    typed = {c for line, found in keepers if rule in found for own in line.rules for c in own.conditions}

    def follow(condition: Condition) -> Condition:
        if condition.is_bound and condition not in typed:
            is_high = condition.op in (">", "<=") or (
                condition.op == ">=" and plan.spec.options.style == "plain"
            )
            for side in (Side.ABOVE, Side.BELOW) if is_high else (Side.BELOW, Side.ABOVE):
                old, new = (p.slider(condition.variable, side) for p in (result.plan, plan))
                if old and new and old.value == condition.value:
                    return condition if old == new else new if new.kind == condition.kind else new.opposite()
        return condition

    return Rule(tuple(map(follow, rule.conditions)))


@dataclass(frozen=True)
class Draft:
    """One line of a rule being typed. With an `objection`, the editor does not add it."""

    line: Line
    reading: str
    covered: (
        Share  # the positives among the training rows that it covers, or that a template's fixed part does
    )
    objection: str
    remark: str
    has_unseen_category: bool


def preview_rule(plan: Plan, text: str, replacing: str | None = None, role: Role = Role.FLAG) -> list[Draft]:
    """Raises RuleError if the text cannot be read. `role` is for lines that have no tag of their own."""
    training = plan.training
    taken = {
        (frozenset(line.rules), rule.role)
        for rule in plan.state.rules
        if rule.key != replacing and rule.key not in plan.faults
        for line in plan.workspace.parse(rule.text)
    }
    drafts = []
    for typed in plan.workspace.parse(text):
        line = replace(typed, role=role) if typed.role == Role.FLAG else typed
        resolved = plan.spec.resolve(training, line)
        known = RuleSet(rule.known_part() for rule in resolved.rules)
        covered = Share.among(training, known.covers(training.table))
        clashes = [contradiction(rule) for rule in known]
        objection = clashes[0] if all(clashes) else ""
        if (frozenset(line.rules), line.role) in taken:
            objection = "This rule is already in your list. Change its worth there to make it count for more."
        taken.add((frozenset(line.rules), line.role))
        remarks = [unseen := _unseen_category(training.table, known)]
        if not covered.total:
            nobody = Message(
                "covers_nothing", "It covers no training {row}. You can still add it, for cases not yet seen."
            )
            remarks += [_out_of_range(training.table, known), nobody]
        reading = str(resolved.rules[0]) if len(line.rules) == 1 else line.text
        drafts.append(
            Draft(line, reading, covered, objection, Message.joined("remark", remarks), bool(unseen))
        )
    return drafts


def contradiction(rule: Rule) -> str:
    """A sentence that names two conditions that can never both hold, or an empty text."""
    for a, b in combinations(rule.conditions, 2):
        if a.variable == b.variable and (_excludes(a, b) or _excludes(b, a)):
            return f"“{a}” and “{b}” contradict each other: the rule can never hold. Did you mean “or”?"
    return ""


def _excludes(a: Condition, b: Condition) -> bool:
    if a.op == "missing":
        return b.op != "missing"
    if a.is_bound and b.is_bound and (a.side, b.side) == (Side.ABOVE, Side.BELOW):
        return not (COMPARE[a.op](b.number, a.number) and COMPARE[b.op](a.number, b.number))
    if a.op == "in" and b.categories:
        left, right = (set(map(category_key, condition.categories)) for condition in (a, b))
        return not (left & right if b.op == "in" else left - right)
    return False


def _out_of_range(table: Table, rules: RuleSet) -> str:
    """A bound beyond every value is most often in another unit, such as 80% for 0.8."""
    for condition in (condition for rule in rules for condition in rule.conditions):
        if condition.is_bound and not condition.other and table.column(condition.variable).kind == NUMBER:
            values = table.numbers(condition.variable)
            if not np.isnan(values).all() and not condition_rows(table, condition).any():
                low, middle, high = np.nanpercentile(values, [0, 50, 100], method="nearest")
                return f"{condition.variable} runs from {low:g} to {high:g}, with a median of {middle:g}."
    return ""


def _unseen_category(table: Table, rules: RuleSet) -> str:
    for condition in (condition for rule in rules for condition in rule.conditions):
        if condition.categories and table.column(condition.variable).kind == CATEGORY:
            found = table.categories(condition.variable)
            for value in condition.categories:
                if table.key(condition.variable, value) not in found.keys:
                    hint = suggestion(value, found.labels)
                    template = "No training {row} has {name} = {value}. {hint}"
                    return Message("unseen", template, name=condition.variable, value=value, hint=hint)
    return ""
