"""`find_thresholds` against a direct loop and known figures."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import ufa_widgets as ufa
from ufa_widgets.flags.survey import survey
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table


def direct_search(x, y, candidates, min_support):
    """Each side's (z, p, tail) by the definition, one candidate at a time."""
    keep = ~np.isnan(x)
    x, y = x[keep], y[keep]
    first, median, third = np.quantile(x, [0.25, 0.5, 0.75])
    baseline = y[(x >= first) & (x <= third)]
    ranges = {"below": (min(np.sort(x)[4], median), median), "above": (median, max(np.sort(x)[-5], median))}
    for side, (start, stop) in ranges.items():
        points = (
            np.unique(np.clip(x, start, stop))
            if candidates == "all"
            else np.linspace(start, stop, candidates + 1)
        )
        best = (0.0, 1.0, None)
        for point in points:
            rows = x < point if side == "below" else x > point
            tail = y[rows]
            if len(tail) < min_support:
                continue
            if y.dtype == bool:
                pooled = np.concatenate([tail, baseline]).mean()
                error = np.sqrt(pooled * (1 - pooled) * (1 / len(tail) + 1 / len(baseline)))
                z = (tail.mean() - baseline.mean()) / error if error else 0.0
            else:
                z, p = stats.ttest_ind(tail, baseline, equal_var=False)
            if abs(z) > abs(best[0]) + 1e-12:
                best = (z, 2 * stats.norm.sf(abs(z)) if y.dtype == bool else p, rows)
        yield side, x, *best


@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.parametrize(("candidates", "min_support"), [(50, 5), (7, 8), ("all", 5)])
@pytest.mark.parametrize("rows", [30, 200])
def test_matches_a_direct_loop(rows, candidates, min_support, continuous):
    generator = np.random.default_rng(rows)
    X = pd.DataFrame(
        {
            "normal": generator.normal(size=rows),
            "skewed": generator.lognormal(size=rows).round(1),
            "tied": generator.integers(6, size=rows).astype(float),
        }
    )
    score = (X.normal + X.skewed - X.tied / 2 + generator.normal(size=rows)).to_numpy()
    y = score if continuous else score > 0.5
    X = X.mask(generator.random(X.shape) < 0.15)
    found = ufa.find_thresholds(
        X, y, candidates=candidates, min_support=min_support, alpha=0.5, correction=None
    )
    found = found.set_index(["variable", "side"])
    expected = 0
    for name in X:
        for side, x, z, p, tail in direct_search(X[name].to_numpy(), y, candidates, min_support):
            if p <= 0.5:
                expected += 1
                flag = found.loc[name, side]
                assert flag.z == pytest.approx(z)
                assert flag.p_value == pytest.approx(p)
                assert (flag.risk, flag.support) == ("high" if z > 0 else "low", tail.sum())
                assert np.array_equal(x < flag.threshold if side == "below" else x > flag.threshold, tail)
    assert len(found) == expected > 0


def test_pima(public_table):
    frame = public_table("pima")
    found = ufa.find_thresholds(
        frame.drop(columns="diabetes"), frame.diabetes, positive="yes", correction=None
    )
    assert len(found) == 12
    low, high = (found.set_index(["variable", "side"]).loc["glucose", side] for side in ("below", "above"))
    assert (low.threshold, low.support, low.risk, round(low.z, 2)) == (101, 214, "low", -5.87)
    assert (low.rate, low.baseline_rate) == pytest.approx((20 / 214, 120 / 396))
    assert (high.support, high.risk, round(high.z, 2)) == (112, "high", 9.66)


AGES = pd.DataFrame({"age": np.arange(100.0), "ward": ["a", "b"] * 50, "blank": np.nan, "same": 1})
OLD = np.where(AGES.age > 89, "yes", "no")


def test_arrays_text_columns_and_the_positive_class():
    assert ufa.find_thresholds(AGES, OLD).iloc[:, :4].values.tolist() == [["age", "above", 89, "high"]]
    found = ufa.find_thresholds(AGES[["age"]].to_numpy(), list(OLD), positive="no")
    assert found.iloc[:, :4].values.tolist() == [["x0", "above", 89, "low"]]


@pytest.mark.parametrize("correction", [None, "fdr", "bonferroni", "permutation"])
def test_no_flags_gives_an_empty_table_with_every_column(correction):
    found = ufa.find_thresholds(AGES[["ward"]], OLD, correction=correction, bootstrap=10)
    assert found.empty
    assert list(found) == [*ufa.find_thresholds(AGES, OLD), "interval_low", "interval_high"]


@pytest.mark.parametrize("y", [pd.Series(OLD), AGES.age])
def test_rows_without_an_outcome_are_left_out_with_a_warning(y):
    with pytest.warns(ufa.TableWarning, match="3 of 100"):
        found = ufa.find_thresholds(AGES, y.mask(y.index < 3))
    pd.testing.assert_frame_equal(found, ufa.find_thresholds(AGES[3:], y[3:]))


@pytest.mark.parametrize(
    "option",
    [
        {"candidates": 0},
        {"candidates": "some"},
        {"min_support": 2.5},
        {"alpha": 1},
        {"alpha": "0.1"},
        {"alpha": 1e-9, "correction": "permutation"},
        {"correction": "holm"},
        {"bootstrap": -1},
        {"positive": "maybe"},
    ],
)
def test_a_bad_option_is_named(option):
    with pytest.raises(ufa.UfaError, match=next(iter(option))):
        ufa.find_thresholds(AGES, OLD, **option)


@pytest.mark.parametrize(
    ("y", "message"), [(OLD[1:], "100 rows"), (["no"] * 100, "one class"), ([np.inf, *range(99)], "infinity")]
)
def test_a_bad_outcome_is_explained(y, message):
    with pytest.raises(ufa.UfaError, match=message):
        ufa.find_thresholds(AGES, y)


def test_needs_no_scikit_learn():
    script = "import sys, ufa_widgets; ufa_widgets.find_thresholds; assert 'sklearn' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_correction_holds_its_level_on_a_continuous_outcome():
    def has_flags(seed):
        noise = np.random.default_rng(seed).normal(size=(500, 21))
        return len(ufa.find_thresholds(noise[:, 1:], noise[:, 0], correction="bonferroni")) > 0

    assert sum(map(has_flags, range(150))) <= 4


@pytest.mark.parametrize("seed", range(8))
def test_a_count_acts_as_repeated_rows_in_the_search(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(90, 3)).round(1)).mask(random.random((90, 3)) < 0.1)
    y, weights = random.random(90) < 0.2 + 0.5 * (frame[0] > 0.5), random.integers(1, 5, 90)
    rows = Sample(Table.infer(frame), y.to_numpy())
    repeated = survey(rows.take(np.repeat(np.arange(90), weights))).thresholds
    counted = survey(replace(rows, weights=weights * 1.0, weight_kind="counts")).thresholds
    np.testing.assert_array_equal(counted.threshold, repeated.threshold)
    np.testing.assert_allclose(counted.rate, repeated.rate)
    weighted, scaled = (survey(replace(rows, weights=weights * unit)).thresholds for unit in (1.0, 0.013))
    np.testing.assert_array_equal(scaled.threshold, weighted.threshold)
    np.testing.assert_allclose(scaled.z, weighted.z)
