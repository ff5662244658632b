"""What a model remembers of its training columns, and noticing new data that it was not made for.

A profile holds no row. Ordinary new rows must pass in silence.
"""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from ufa_widgets.errors import TableWarning
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.columns.column import CATEGORY, Column
from ufa_widgets.tables.columns.gaps import GAPS_AMONG_NUMBERS, LIKELY_GAPS
from ufa_widgets.tables.columns.numbers import column_numbers, number_forms
from ufa_widgets.tables.columns.values import category_key, factorize
from ufa_widgets.tables.rows.counting import taken
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

PERCENTILES = (0, 1, 10, 25, 50, 75, 90, 99, 100)
# A finding must be less likely than this by chance, for an event that training made at least this likely.
_CHANCE, _LEAST_RATE = 0.001, 0.02
# Rows are often picked for their extreme values, so those get more room than the 2% that training gave them.
_EXTREME_RATE = 0.1
_FAR_OUT = 10  # times the training range
_ROWS_TO_TRUST_A_RANGE = 100
_ROWS_FOR_DECIMAL_MARK = 20_000


@dataclass(frozen=True)
class Profile:
    rows: int
    missing: float  # as a share of the rows
    percentiles: dict[int, float] = field(default_factory=dict)
    categories: dict[str, int] = field(default_factory=dict)  # the rows in each
    at_least: tuple[tuple[float, float], ...] = ()  # a number, and the share of the values that reach it

    # With weights or groups: the categories' shares, and the independent rows that would tell as much.
    shares: dict[str, float] = field(default_factory=dict)
    effective: float | None = None

    @classmethod
    def of(cls, sample: Sample, name: str) -> Profile:
        table, present = sample.table, sample.table.present(name)
        profile, half = cls(len(table), 1 - sample.mass(present) / sample.mass()), present
        if table.column(name).kind == CATEGORY:
            found = table.categories(name)
            profile = replace(
                profile, categories=dict(zip(found.labels, found.counts().tolist(), strict=True))
            )
            if sample.weights is not None and present.any():
                shares = found.counts(sample.weights) / sample.mass(present)
                profile = replace(profile, shares=dict(zip(found.labels, shares.tolist(), strict=True)))
            half = found.codes == (found.counts().argmax() if found.keys else 0)
        elif (finite := np.isfinite(values := table.numbers(name))).any():
            marks = np.percentile(values[finite], PERCENTILES, method="nearest").tolist()
            at_least = _shares_above(values[finite], taken(sample.weights, finite))
            profile = replace(
                profile, percentiles=dict(zip(PERCENTILES, marks, strict=True)), at_least=at_least
            )
            half = values >= min(at_least, key=lambda mark: abs(mark[1] - 0.5), default=(0, 0))[0]
        if sample.weights is None and sample.groups is None:
            return profile
        return replace(profile, effective=sample.effective_rows(np.ones(len(table), dtype=bool), half))

    @property
    def category_shares(self) -> dict[str, float]:
        return self.shares or {k: rows / sum(self.categories.values()) for k, rows in self.categories.items()}


def _shares_above(values: np.ndarray, weights: np.ndarray | None) -> tuple[tuple[float, float], ...]:
    """At round numbers near the deciles, and just above the lowest value, which many rows may share."""
    ordered = np.sort(values)
    if ordered[0] == ordered[-1]:
        return ()
    near = [
        *ordered[len(ordered) * np.arange(1, 10) // 10],
        ordered[ordered.searchsorted(ordered[0], "right")],
    ]
    spread = near[8] - near[0] or ordered[-1] - ordered[0]
    digits = 1 - int(np.floor(np.log10(spread)))
    marks = sorted({round(float(value), digits) + 0.0 for value in near})
    return tuple((mark, float(1 - np.average(values < mark, weights=weights))) for mark in marks)


def profiles_of(sample: Sample, names: Iterable[str]) -> dict[str, Profile]:
    return {name: Profile.of(sample, name) for name in names if not sample.table.column(name).formula}


def misfits(table: Table, profiles: Mapping[str, Profile]) -> list[str]:
    """A sentence for each column that does not fit. A model in format 1 has no profiles, and notices less."""
    return [f"Column {name!r} {finding}" for name, finding in misfits_by_column(table, profiles).items()]


def misfits_by_column(table: Table, profiles: Mapping[str, Profile]) -> dict[str, str]:
    found = (
        (column.name, next(_findings(table, column, profiles.get(column.name, Profile(0, 0.0))), ""))
        for column in table.columns.values()
        if not column.formula and len(table)
    )
    return {name: finding for name, finding in found if finding}


def warn_of_misfits(table: Table, profiles: Mapping[str, Profile]) -> None:
    for sentence in misfits(table, profiles):
        warnings.warn(sentence, TableWarning, stacklevel=4)


def _findings(table: Table, column: Column, profile: Profile) -> Iterator[str]:
    present = table.present(column.name)
    if column.numeric and table.frame[column.name].dtype.kind not in "iufb":
        yield from _in_text(table.frame[column.name], present, column)
    if not present.any():
        if _is_unlikely(len(table), len(table), profile.missing):
            yield "is empty throughout, so no comparison with it holds. Check that it was exported."
    elif column.kind == CATEGORY and profile.categories:
        yield from _new_categories(table, column, profile)
    elif profile.percentiles:
        yield from _out_of_range(table.numbers(column.name)[present], profile)


def unreadable(cells: pd.Series, present: np.ndarray, column: Column) -> tuple[list[str], int]:
    """The texts in a column of numbers that are neither numbers nor gaps, and how many cells hold them."""
    codes, distinct = factorize(cells[~present])
    gaps = GAPS_AMONG_NUMBERS | LIKELY_GAPS | set(column.gap_keys)
    is_stray = np.isnan(column_numbers(pd.Series(distinct, dtype=object), column.decimal))
    strays = [i for i in np.flatnonzero(is_stray) if category_key(distinct[i]) not in gaps]
    return [cell_text(distinct[i]) for i in strays], int(np.isin(codes, strays).sum())


def _in_text(cells: pd.Series, present: np.ndarray, column: Column) -> Iterator[str]:
    strays, count = unreadable(cells, present, column)
    if strays:
        yield (
            f"should hold numbers, and {count:,} of its {len(cells):,} cells do "
            f"not, such as {_examples(strays)}. They count as missing. Correct them."
        )
    own, other = (".", ",") if column.decimal == "." else (",", ".")
    texts = [
        cell
        for cell in cells.iloc[:_ROWS_FOR_DECIMAL_MARK].tolist()
        if isinstance(cell, str) and other in cell
    ]
    forms = number_forms(pa.array(texts, pa.large_string()))
    if (doubtful := forms[own] & forms[other]).any() and (plain := forms[other] & ~forms[own]).any():
        yield (
            f"has {texts[plain.argmax()]!r}, but the model's decimal mark is {own!r}, so it reads "
            f"{texts[doubtful.argmax()]!r} as thousands. If that is wrong, set the file's decimal mark."
        )


def _new_categories(table: Table, column: Column, profile: Profile) -> Iterator[str]:
    found, known = table.categories(column.name), set(map(column.key, (*profile.categories, *column.order)))
    new = [code for code, key in enumerate(found.keys) if key not in known]
    count, total = int(np.isin(found.codes, new).sum()), int((found.codes >= 0).sum())
    # Good and Turing's estimate: new categories turn up as often as training saw one only once.
    expected = sum(rows == 1 for rows in profile.categories.values()) / sum(profile.categories.values())
    if (count == total and expected < _LEAST_RATE) or _is_unlikely(count, total, expected):
        yield (
            f"has values that training never saw in {count:,} of {len(table):,} rows, such as "
            f"{_examples([found.labels[code] for code in new])}. The model knows "
            f"{_examples(list(profile.categories))}. Check that it is coded the same way."
        )


def _out_of_range(values: np.ndarray, profile: Profile) -> Iterator[str]:
    at = profile.percentiles
    extreme = int(np.count_nonzero((values < at[1]) | (values > at[99])))
    if 2 * extreme > len(values) and _is_unlikely(extreme, len(values), _EXTREME_RATE + 2 / profile.rows):
        yield (
            f"has a median of {np.median(values):g}, and nearly all training values were from {at[1]:g} to "
            f"{at[99]:g}. Check that its unit is the same."
        )
    span = at[100] - at[0]
    # In a long-tailed column, such as income, a new record is no surprise.
    if profile.rows >= _ROWS_TO_TRUST_A_RANGE and 0 < span < _FAR_OUT * (at[90] - at[10]):
        far = values[(values > at[100] + _FAR_OUT * span) | (values < at[0] - _FAR_OUT * span)]
        if len(far):
            yield (
                f"is far outside the training range of {at[0]:g} to {at[100]:g} in {len(far):,} of its "
                f"cells, such as {far[0]:g}. Check the unit, or declare that value a missing code."
            )


def _is_unlikely(count: int, total: int, rate: float) -> bool:
    """Whether chance would hardly give as many as `count` of `total`."""
    if not count:
        return False
    from scipy.special import bdtrc  # slow to import, and seldom needed

    return bool(bdtrc(count - 1, total, min(max(rate, _LEAST_RATE), 1)) < _CHANCE)


def _examples(texts: list[str]) -> str:
    return ", ".join(repr(text[:40]) for text in texts[:3]) + (" and more" if len(texts) > 3 else "")
