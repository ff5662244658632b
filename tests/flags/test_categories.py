"""Flags on categories, against SciPy's tests."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import ufa_widgets as ufa
from ufa_widgets.flags.finder import FlagFinder
from ufa_widgets.flags.options import SearchOptions
from ufa_widgets.tables.rows.table import Table

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "ward": RANDOM.choice(["icu", "medical", "surgical", None], 900),
        "shock": (RANDOM.random(900) < 0.2).astype(int),
        "age": RANDOM.integers(20, 100, 900),
    }
)
SEVERITY = 2.0 * (X.ward == "icu") + 2 * X.shock + (X.age > 80) + RANDOM.normal(size=900)
Y = SEVERITY > 1.5
ICU, OTHER_WARDS = X.ward == "icu", X.ward.isin(["medical", "surgical"])


def test_a_category_is_tested_against_the_other_measured_rows():
    flags = ufa.find_thresholds(X, Y, categories=True, bootstrap=20)
    icu = flags.set_index("category").loc["icu"]
    chi2 = stats.chi2_contingency([Y[rows].value_counts().sort_index() for rows in (ICU, OTHER_WARDS)], False)
    assert (icu.side, icu.risk, icu.support) == ("equals", "high", ICU.sum())
    assert (icu.z**2, icu.p_value) == pytest.approx((chi2.statistic, chi2.pvalue))
    assert flags[flags.variable == "shock"].category.tolist() == ["1"]
    numeric = flags[flags.side != "equals"].drop(columns="category").reset_index(drop=True)
    pd.testing.assert_frame_equal(numeric, ufa.find_thresholds(X, Y, bootstrap=20))


def test_a_continuous_outcome_gets_welchs_test():
    icu = ufa.find_thresholds(X, SEVERITY, categories=True).set_index("category").loc["icu"]
    welch = stats.ttest_ind(SEVERITY[ICU], SEVERITY[OTHER_WARDS], equal_var=False)
    assert (icu.z, np.log(icu.p_value)) == pytest.approx((welch.statistic, np.log(welch.pvalue)))


@pytest.mark.parametrize("correction", ["fdr", "bonferroni", "permutation"])
def test_corrections_allow_for_the_categories(correction):
    noise = (
        pd.DataFrame(np.random.default_rng(1).choice(list("abcdef"), (900, 60)))
        .add_prefix("c")
        .assign(ward=X.ward)
    )
    assert ufa.find_thresholds(noise, Y, categories=True, correction=None).variable.nunique() > 1
    assert set(ufa.find_thresholds(noise, Y, categories=True, correction=correction).variable) == {"ward"}


@pytest.mark.parametrize("kind", [ufa.NUFAClassifier, ufa.RFUFAClassifier])
def test_the_classifiers_gain_from_them(kind):
    risks = (kind(categories=c).fit(X[::2], Y[::2]).predict_proba(X[1::2])[:, 1] for c in (False, True))
    without, with_them = (roc_auc_score(Y[1::2], risk) for risk in risks)
    assert with_them > without + 0.2


def test_weighted_flags_take_categories_and_bands_unasked():
    equal, weighted = (ufa.NUFAClassifier(weights=w).fit(X, Y) for w in ("equal", "logistic"))
    assert set(equal.points_.variable) == {"age"}
    assert set(weighted.points_.variable) == {"age", "shock", "ward"}
    assert len(weighted.points_) > len(weighted.thresholds_)
    assert set(weighted.set_params(categories=False).fit(X, Y).points_.variable) == {"age"}


def test_weights_set_a_categorys_rate_but_add_no_evidence():
    def flag_of_icu(repeats):
        flags = FlagFinder(Table.infer(X), Y.to_numpy(), SearchOptions(categories=True), (), repeats).flags()
        return next(flag for flag in flags if flag.condition.categories == ("icu",))

    uneven = 1.0 + 2 * X.shock.to_numpy()
    assert flag_of_icu(uneven).rate == pytest.approx(np.average(Y[ICU], weights=uneven[ICU]))
    assert flag_of_icu(np.full(900, 3.0)).z == pytest.approx(flag_of_icu(None).z)


def test_evaluate_weighs_the_categories_that_are_switched_on():
    study = ufa.Study(X.assign(died=Y), "died", split=["train", "validation"] * 450)
    for forbidden in ([], ["ward"]):
        study.set_options(forbidden=forbidden, style="free", miss_cost=1, correction="fdr", effort="quick")
        allowed = X.drop(columns=forbidden)
        model = ufa.NUFAClassifier(weights="logistic").fit(allowed[::2], Y[::2])
        assert study.evaluate().accuracy["weighted flags"] == pytest.approx(
            model.score(allowed[1::2], Y[1::2])
        )


def test_each_column_of_the_transformer_is_its_name():
    transformer = ufa.FlagTransformer(categories=True).fit(X, Y)
    named = [ufa.RuleSet.parse(name).covers(X) for name in transformer.get_feature_names_out()]
    assert np.array_equal(transformer.transform(X).T, named)
    assert any(sentence.startswith("For ward, a value of icu is") for sentence in transformer.sentences_)
