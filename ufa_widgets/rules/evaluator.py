"""The one evaluator: which rows meet a condition or a rule."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np

from ufa_widgets.errors import RuleError
from ufa_widgets.tables.columns.values import COMPARE, to_number
from ufa_widgets.tables.rows.table import Table

from .conditions import Condition, Rule


def condition_rows(table: Table, condition: Condition) -> np.ndarray:
    """A Boolean for each row. A missing value fails every comparison, `!=` included."""
    name, op = condition.variable, condition.op
    if (level := condition.as_written.other) is not None:
        condition = condition.on_column(table.column(name))
        if condition.other is not None and not table.column(name).numeric and level not in table.frame:
            raise RuleError(
                f"'{condition}' needs {name!r} to be an ordered category that includes {level!r}. "
                "Make it an ordered Categorical, or list the categories with in (...)."
            )
    if condition.is_blank:
        raise RuleError(
            f"'{condition}' is a template. Fit a model to fill it in, or replace the ? by a value."
        )
    if condition.follows_slider:
        raise RuleError(f"'{condition}' follows a slider. Use it in a Study or a fit, or write a number.")
    if op in ("missing", "present"):
        return table.present(name) if op == "present" else ~table.present(name)
    if op in COMPARE:
        with np.errstate(all="ignore"):
            bound = condition.number * (1.0 if condition.other is None else table.numbers(condition.other))
        return COMPARE[op](_numbers(table, condition), bound)
    wanted = {table.key(name, value) for value in condition.categories}
    if table.column(name).numeric:
        listed = np.isin(table.numbers(name), [to_number(key) for key in wanted])
        return listed if op == "in" else ~listed & table.present(name)
    found = table.categories(name)
    return np.array([(key in wanted) == (op == "in") for key in found.keys] + [False])[found.codes]


def rule_rows(table: Table, rule: Rule) -> np.ndarray:
    if rule.open:
        raise RuleError(f"'{rule}' is a template. Fit a model to complete it, or remove the '...'.")
    rows = np.ones(len(table), dtype=bool)
    for condition in rule.conditions:
        rows &= condition_rows(table, condition)
    return rows


def unchecked_rows(table: Table, rule: Rule) -> np.ndarray:
    """The rows on which only a gap keeps the rule from firing."""
    possible = np.ones(len(table), dtype=bool)
    for condition in rule.conditions:
        rows = condition_rows(table, condition)
        if condition.op not in ("missing", "present"):
            names = condition.on_column(table.column(condition.variable)).variables
            rows = rows | ~np.logical_and.reduce([table.present(name) for name in names])
        possible &= rows
    return possible & ~rule_rows(table, rule)


def firing(table: Table, rules: Sequence[Rule]) -> np.ndarray:
    """A Boolean for each rule and row."""
    return np.array([rule_rows(table, rule) for rule in rules], dtype=bool).reshape(len(rules), len(table))


def _numbers(table: Table, condition: Condition) -> np.ndarray:
    values = table.numbers(condition.variable)
    if (
        not (table.column(condition.variable).numeric or table.column(condition.variable).order)
        and np.isnan(values).all()
        and table.present(condition.variable).any()
    ):
        raise RuleError(f"'{condition}' compares text with a number. Use = or in (...) for categories.")
    return values


def many_condition_rows(
    table: Table, conditions: Sequence[Condition], rows: np.ndarray
) -> Iterator[np.ndarray]:
    """`condition_rows` of many conditions on chosen rows, as blocks with one condition a line.

    Neighbouring bounds, or single categories, of one variable are compared in one step.
    """
    runs = groupby(conditions, lambda c: (c.variable, c.op, c.is_bound, len(c.categories)))
    for (name, op, is_bound, categories), run in runs:
        if is_bound:
            yield COMPARE[op](table.numbers(name)[rows], np.array([[condition.value] for condition in run]))
        elif categories == 1 and not table.column(name).numeric:
            found = table.categories(name)
            codes, code_of = found.codes[rows], {key: code for code, key in enumerate(found.keys)}
            wanted = np.array([[code_of.get(table.key(name, c.categories[0]), len(code_of))] for c in run])
            yield codes == wanted if op == "in" else (codes != wanted) & (codes >= 0)
        else:
            yield from (condition_rows(table, condition)[None, rows] for condition in run)


def patterns(met: np.ndarray) -> np.ndarray:
    """From a Boolean for each rule and row: a number for each row, equal where the same rules hold."""
    codes = np.zeros(met.shape[1], dtype=np.int64)
    for first in range(0, len(met), 32):
        some = met[first : first + 32]
        codes = (np.unique(codes, return_inverse=True)[1] if first else codes) << len(some)
        for bit, rows in enumerate(some):
            codes |= rows.astype(np.int64) << bit
    return codes
