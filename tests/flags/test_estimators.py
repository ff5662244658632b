"""The flag estimators as scikit-learn users meet them."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import ufa_widgets as ufa
from ufa_widgets.flags.scores import Discriminant
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

CLASSIFIERS = [
    ufa.NUFAClassifier(),
    ufa.NUFAClassifier(weights="logistic"),
    ufa.RFUFAClassifier(n_estimators=10),
]


@pytest.fixture(scope="module")
def patients():
    generator = np.random.default_rng(0)
    X = pd.DataFrame({"lactate": generator.lognormal(size=400), "BP (mm Hg)": generator.normal(80, 15, 400)})
    y = np.where(X.lactate - X["BP (mm Hg)"] / 10 + generator.normal(size=400) > -6, "died", "lived")
    X["ward"] = generator.choice(["a", "b"], 400)
    return X.mask(generator.random(X.shape) < 0.1), pd.Series(y, name="status")


@parametrize_with_checks([ufa.FlagTransformer(), *CLASSIFIERS])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "steps", [[ufa.FlagTransformer(), LogisticRegression()], *([c] for c in CLASSIFIERS)]
)
def test_grid_search_on_text_and_gaps(patients, steps):
    pipeline = make_pipeline(*steps)
    grid = {f"{pipeline.steps[0][0]}__alpha": [1e-200, 0.01]}
    search = GridSearchCV(pipeline, grid, cv=3, scoring="roc_auc", error_score="raise").fit(*patients)
    without_flags, with_flags = search.cv_results_["mean_test_score"]
    assert without_flags == 0.5
    assert with_flags > 0.7


def test_columns_are_the_flags_and_their_names_are_rules(patients):
    X, y = patients
    transformer = ufa.FlagTransformer(positive="died").set_output(transform="pandas").fit(X, y)
    pd.testing.assert_frame_equal(transformer.thresholds_, ufa.find_thresholds(X, y, positive="died"))
    flags = transformer.transform(X[X.columns[::-1]])
    assert flags.sum().tolist() == transformer.thresholds_.support.tolist()
    for name in flags:
        assert np.array_equal(flags[name], ufa.RuleSet.parse(name).covers(X))
    with pytest.raises(ufa.UfaError, match="lactate"):
        transformer.transform(X.drop(columns="lactate"))


def test_sentences():
    ages = pd.DataFrame({"age": range(100)})
    assert ufa.FlagTransformer().fit(ages, (ages.age > 89).rename("frail")).sentences_ == [
        "For age, a value above 89 is associated with a significantly higher incidence of frail = true."
    ]
    assert ufa.FlagTransformer().fit(ages, ages.age).sentences_[0].endswith("mean outcome.")


@pytest.mark.parametrize("weights", ["equal", "logistic"])
@pytest.mark.parametrize("positive", ["died", "lived"])
def test_the_points_table_is_the_model(patients, weights, positive):
    X, y = patients
    model = ufa.NUFAClassifier(weights=weights, positive=positive).fit(X, y)
    total = sum(
        flag.points
        * (X[flag.variable] < flag.threshold if flag.side == "below" else X[flag.variable] > flag.threshold)
        for flag in model.points_.itertuples()
    )
    risk = model.predict_proba(X)[:, list(model.classes_).index(positive)]
    assert risk == pytest.approx(expit(model.intercept_ + model.per_point_ * total.to_numpy()))
    assert model.flag_counts(X).to_numpy().sum() == model.thresholds_.support.sum()


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_without_flags_the_prediction_is_the_base_rate(patients, model):
    X, y = patients
    model = clone(model).fit(X[["ward"]], y)
    assert model.thresholds_.empty
    assert model.predict_proba(X)[:, 0] == pytest.approx((y == "died").mean(), abs=0.03)


@pytest.mark.parametrize("model", CLASSIFIERS)
def test_fits_repeat(patients, model):
    first, second = (clone(model).fit(*patients).predict_proba(patients[0]) for _ in range(2))
    assert np.array_equal(first, second)


def test_the_discriminant_is_fishers():
    generator = np.random.default_rng(0)
    positive = generator.random(2000) < 0.3
    counts = generator.poisson(np.where(positive[:, None], [5, 2], [3, 4]))
    expected = LinearDiscriminantAnalysis().fit(counts, positive).decision_function(counts)
    assert Discriminant.fit(counts, Sample(Table.wrap(pd.DataFrame(counts)), positive)).log_odds(
        counts
    ) == pytest.approx(expected, abs=0.03)


def test_flags_that_are_noise_give_no_confidence():
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(260, 1500)), np.arange(260) % 2
    model = ufa.NUFAClassifier(correction=None).fit(X[:60], y[:60])
    assert len(model.thresholds_) > 20
    assert np.abs(model.predict_proba(X[60:]) - 0.5).mean() < 0.15


@pytest.mark.parametrize(
    "model",
    [
        ufa.NUFAClassifier(weights="graded"),
        ufa.NUFAClassifier(categories="yes"),
        ufa.RFUFAClassifier(n_estimators=0),
    ],
)
def test_bad_options_raise_at_fit(patients, model):
    with pytest.raises(ufa.UfaError, match="must be"):
        model.fit(*patients)
