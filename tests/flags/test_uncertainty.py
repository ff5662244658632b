"""Corrections for many tests, and bootstrap intervals."""

import numpy as np
import pandas as pd
import pytest

import ufa_widgets as ufa
from ufa_widgets.flags.bootstrap import threshold_intervals
from ufa_widgets.flags.finder import FlagFinder
from ufa_widgets.flags.options import SearchOptions
from ufa_widgets.flags.search import Tails
from ufa_widgets.flags.survey import survey
from ufa_widgets.rules.conditions import Side
from ufa_widgets.study.views.variables import NumberProfile
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table


def flagged(X, y, correction, **options):
    found = ufa.find_thresholds(X, y, correction=correction, **options)
    return set(zip(found.variable, found.side, strict=True))


@pytest.mark.parametrize("continuous", [False, True])
def test_corrections_are_nested(continuous):
    generator = np.random.default_rng(0)
    score = generator.normal(size=400)
    X = generator.normal(size=(400, 60)) + np.linspace(0, 0.9, 60) * score[:, None]
    y = score if continuous else score > 0
    assert set() < flagged(X, y, "bonferroni") < flagged(X, y, "fdr") < flagged(X, y, None)
    assert set() < flagged(X, y, "permutation") < flagged(X, y, None)


@pytest.mark.parametrize(
    ("rows", "columns", "rate"),
    [(40, 300, 0.35), (150, 3, 0.5), (500, 20, 0.3), (1000, 20, 0.03), (200, 10, None)],
)
def test_by_default_noise_has_a_flag_in_at_most_one_table_in_twenty(rows, columns, rate):
    generator = np.random.default_rng(0)
    table = Table.infer(pd.DataFrame(generator.lognormal(size=(rows, columns))))
    outcome = generator.normal(size=rows) if rate is None else np.arange(rows) < rate * rows
    finders = [FlagFinder(table, generator.permutation(outcome), SearchOptions()) for _ in range(200)]
    assert sum(bool(finder.flags()) for finder in finders) <= 10
    assert sum(bool(finder.corrected(None).flags()) for finder in finders) > 20


def test_by_default_real_flags_survive_among_noise():
    generator = np.random.default_rng(0)
    found = []
    for _ in range(20):
        X = generator.normal(size=(400, 20))
        y = generator.random(400) < 0.15 + 0.35 * (X[:, 0] > 1) + 0.35 * (X[:, 1] < -1)
        found += ufa.find_thresholds(X, y).variable.drop_duplicates().tolist()
    real = found.count("x0") + found.count("x1")
    assert real >= 0.9 * 40 and real >= 0.9 * len(found)


@pytest.mark.parametrize("correction", [None, "fdr", "bonferroni"])
def test_a_card_calls_clear_what_the_flags_tab_calls_significant(correction):
    generator = np.random.default_rng(0)
    score = generator.normal(size=300)
    X = generator.normal(size=(300, 30)) + np.linspace(0, 0.9, 30) * score[:, None]
    rows = Sample(Table.infer(pd.DataFrame(X)), score > 0)
    finder = FlagFinder(rows.table, rows.positive, SearchOptions(correction=correction))
    best = [survey(rows).found(name, side) for name in finder.names for side in Side]
    for bounds in (best, [bound._replace(value=round(bound.number, 0)) for bound in best]):
        tails = [NumberProfile(rows, bound.variable).tail(bound, correction) for bound in bounds]
        clear = {tail.bound: tail.risk for tail in tails if tail.risk != "none"}
        assert clear == {flag.condition: flag.risk for flag in finder.flags(bounds)}
        assert 0 < len(clear) < len(bounds)


def test_permutation_holds_its_level_on_noise():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(150, 20))
    outcomes = generator.random((40, 150)) < 0.15
    assert sum(bool(flagged(X, y, "permutation", alpha=0.1)) for y in outcomes) <= 8
    assert sum(bool(flagged(X, y, None, alpha=0.1)) for y in outcomes) == 40


def test_bonferroni_holds_its_level_for_a_rare_outcome():
    generator = np.random.default_rng(0)
    X = generator.normal(size=(1000, 40))
    assert sum(bool(flagged(X, y, "bonferroni")) for y in generator.random((20, 1000)) < 0.02) <= 1


def step(rows):
    generator = np.random.default_rng(1)
    x = generator.normal(size=rows)
    return x, generator.random(rows) < np.where(x > 1, 0.7, np.where(x < -0.8, 0.05, 0.3))


@pytest.mark.parametrize(("rows", "resamples"), [(400, 4000), (2000, 1000)])
def test_resampling_counts_agrees_with_resampling_rows(rows, resamples):
    x, y = step(rows)
    draws = np.random.default_rng(0).integers(rows, size=(resamples, rows))
    found = [Tails(x[None, drawn]).best(y[drawn])[0][0] for drawn in draws]
    expected = np.quantile(found, [0.05, 0.95], axis=0, method="nearest").T
    assert threshold_intervals(x, y, resamples=resamples) == pytest.approx(expected, abs=3 / rows**0.5)


def test_intervals_repeat_and_narrow_around_the_true_step():
    few, many = threshold_intervals(*step(300)), threshold_intervals(*step(200_000))
    assert np.array_equal(few, threshold_intervals(*step(300)))
    assert (np.diff(many) < np.diff(few)).all()
    assert many == pytest.approx(np.array([[-0.8, -0.8], [1, 1]]), abs=0.08)


@pytest.mark.parametrize("values", [[], [np.nan] * 20, [3.0] * 20, [1.0, 2.0], [np.inf] * 20])
def test_no_tail_means_no_interval(values):
    assert np.isnan(threshold_intervals(np.array(values), np.arange(len(values)) % 2 == 0)).all()


def test_a_floor_that_most_rows_share_has_only_an_upper_interval():
    x, y = step(20_000)
    below, above = threshold_intervals(np.maximum(x, 0.2), y)
    assert np.isnan(below).all()
    assert above == pytest.approx([1, 1], abs=0.1)


@pytest.mark.parametrize("options", [{}, {"candidates": "all"}])
def test_find_thresholds_adds_the_interval(options):
    x, y = step(2000)
    found = ufa.find_thresholds(x[:, None], y, bootstrap=100, **options)
    assert len(found) == 2
    assert found.threshold.between(found.interval_low, found.interval_high).all()
