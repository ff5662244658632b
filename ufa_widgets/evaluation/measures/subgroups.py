"""A model's figures within each group of rows, and among the rows that each of its rules reaches."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from ufa_widgets.flags.search import finite_range
from ufa_widgets.models.model import Decision, Model
from ufa_widgets.rules.conditions import Rule
from ufa_widgets.tables.columns.column import NUMBER
from ufa_widgets.tables.columns.values import format_number
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table
from ufa_widgets.templating import percent

from .estimates import Share, with_intervals
from .figures import Figures

# For each of the two figures that are compared, so that together they have 5%.
_LEVEL = 0.025
_MOST_SUBGROUPS = 30
_FEW_ROWS = 30
_MOST_NUMBERS_AS_GROUPS = 6


def subgroups(rows: Sample, predicted: np.ndarray, name: str) -> list[tuple[str, Figures]]:
    """By category, or by quartile for a variable with many numbers. Rows with a gap are a group too."""
    groups = groups_of((everyone := rows.everyone).table, name)
    if rows.whole is None:
        return [(words, Figures.of(rows, predicted, group)) for words, group in groups]
    # Censoring may differ from group to group, so each has its own weights.
    found, bare = [], everyone.bare
    for words, group in groups:
        if (own := bare.take(np.flatnonzero(group))).reaches_horizon:
            found.append((words, Figures.of(own.known(), predicted[rows.of_known(group)])))
        else:
            found.append((f"{words} (followed too briefly)", Figures(0, 0, 0, 0, censored=len(own))))
    return found


def groups_of(table: Table, name: str) -> list[tuple[str, np.ndarray]]:
    is_discrete = (
        table.column(name).kind != NUMBER or len(np.unique(table.numbers(name))) <= _MOST_NUMBERS_AS_GROUPS
    )
    groups = [*(_categories if is_discrete else _quartiles)(table, name), ("(missing)", ~table.present(name))]
    return [(words, group) for words, group in groups if group.any()]


def clear_differences(groups: list[tuple[str, Figures]], title: str) -> list[str]:
    """A sentence for each figure in which two groups differ beyond chance, allowing for all the pairs."""
    sentences = []
    for words, shares in (
        ("catches {} of the cases", {name: f.cases_caught for name, f in groups}),
        ("wrongly alerts on {} of the non-cases", {name: f.specificity.complement for name, f in groups}),
    ):
        pairs = list(combinations([name for name, share in shares.items() if share.total], 2))
        p_values = {pair: _p_of_difference(*(shares[name] for name in pair)) for pair in pairs}
        if pairs and p_values[pair := min(pairs, key=p_values.__getitem__)] < _LEVEL / len(pairs):
            low, high = sorted(pair, key=lambda name: shares[name].value)
            sentences.append(
                f"The model {words.format(_said(shares[high]))} where {title} is {high}, "
                f"and {_said(shares[low])} where it is {low}."
            )
    return sentences


def subgroup_table(name: str, groups: list[tuple[str, Figures]], decision: Decision) -> pd.DataFrame:
    def row(group: str, figures: Figures) -> dict[str, object]:
        shares = {"sensitivity": figures.cases_caught, "false_alarm_rate": figures.specificity.complement}
        return {
            "variable": name,
            "group": group,
            "rows": figures.all_rows,
            **figures.counts,
            **with_intervals(shares),
            **{
                f"in {one.name}": one.size.value for one in figures.about_tiers(decision) if decision.is_named
            },
        }

    table = pd.DataFrame([row(*group) for group in groups])
    table.attrs["findings"] = clear_differences(groups, name)
    return table


def _said(share: Share) -> str:
    return percent(share.value) + f" ({share.count} of {share.total})" * (share.total < _FEW_ROWS)


def _p_of_difference(a: Share, b: Share) -> float:
    """Two-sided, with Yates's correction, since groups are often small."""
    pooled, inverse = (a.value * a.size + b.value * b.size) / (a.size + b.size), 1 / a.size + 1 / b.size
    error = math.sqrt(max(pooled * (1 - pooled), 0) * inverse)
    return math.erfc(max(abs(a.value - b.value) - inverse / 2, 0) / error / math.sqrt(2)) if error else 1.0


def _categories(table: Table, name: str) -> Iterator[tuple[str, np.ndarray]]:
    found = table.categories(name)
    largest = table.in_order(name, np.argsort(-found.counts(), kind="stable")[:_MOST_SUBGROUPS])
    yield from ((found.labels[code], found.codes == code) for code in largest)
    yield "(all others)", (found.codes >= 0) & ~np.isin(found.codes, largest)


def _quartiles(table: Table, name: str) -> Iterator[tuple[str, np.ndarray]]:
    values = table.numbers(name)
    known = finite_range(values[~np.isnan(values)])
    cuts = np.unique(np.quantile(known, [0.25, 0.5, 0.75], method="lower")).tolist()
    yield f"up to {format_number(cuts[0])}", values <= cuts[0]
    for low, high in zip(cuts, [*cuts[1:], np.inf], strict=True):
        ceiling = f", up to {format_number(high)}" if high < np.inf else ""
        yield f"above {format_number(low)}{ceiling}", (values > low) & (values <= high)


@dataclass(frozen=True)
class RuleReach:
    """The described class among the rows that a rule covers, and among those that it alone covers."""

    rule: Rule
    covered: Share
    alone: Share


def reach(model: Model, rows: Sample) -> list[RuleReach]:
    fired = model.fired(rows.table)
    once = np.count_nonzero(fired, axis=0) == 1
    described = rows.positive == model.describes_positive
    return [
        RuleReach(rule, Share.among(rows, covers, described), Share.among(rows, covers & once, described))
        for rule, covers in zip(model.rules, fired, strict=True)
    ]
