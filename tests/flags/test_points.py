"""The points score, against direct sums, scikit-learn's logistic fit and enumeration."""

import json
import runpy
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import ufa_widgets as ufa
from ufa_widgets import PointsClassifier
from ufa_widgets.app.cli import main
from ufa_widgets.errors import ConflictError, OptionError, RuleError, StorageError, TableError
from ufa_widgets.learning.points import bins
from ufa_widgets.rules.conditions import Condition
from ufa_widgets.rules.evaluator import condition_rows
from ufa_widgets.tables.rows.table import Table


def simulated(rows=6000, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": random.integers(20, 100, rows),
            "sodium": random.normal(140, 6, rows).round(),
            "ward": random.choice(["icu", "medical", "surgical"], rows),
            "smoker": random.choice(["yes", "no"], rows),
            "noise": random.normal(size=rows),
        }
    )
    total = (X.age >= 50) * 1 + (X.age >= 80) * 2 + (X.sodium < 135) * 2 + (X.ward == "icu") * 3
    y = random.random(rows) < 1 / (1 + np.exp(3.5 - 0.9 * total))
    return X.assign(sodium=X.sodium.mask(random.random(rows) < 0.05)), y.to_numpy()


X, Y = simulated()


def holds(item, frame=X):
    return ufa.RuleSet.parse(item).covers(frame)


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([PointsClassifier()])
def test_scikit_learn_checks(estimator, check):
    takes_weights_for_counts = "sample_weight_equivalence" in check.func.__name__
    check(clone(estimator).set_params(weight_kind="counts") if takes_weights_for_counts else estimator)


def test_it_finds_a_planted_score_with_its_bands():
    found = dict(PointsClassifier(max_items=4, max_points=3).fit(X, Y).items_.values)
    assert found == {"age >= 50": 1, "age >= 80": 2, "sodium < 135": 2, "ward = icu": 3}


def test_the_printed_table_is_the_model_that_runs():
    score, (new, _) = PointsClassifier().fit(X, Y), simulated(500, seed=1)
    totals = sum(points * holds(item, new) for item, points in score.items_.values)
    assert score.total_points(new).tolist() == totals.tolist()
    assert score.predict(new).tolist() == (totals >= score.cutoff_).tolist()
    assert (
        score.predict_proba(new)[:, 1].tolist() == score.risk_table_.set_index("total").risk[totals].tolist()
    )
    plain = LogisticRegression(C=1e9).fit(score.total_points(X)[:, None], Y)
    log_odds = np.log(score.risk_table_.risk / (1 - score.risk_table_.risk))
    slopes = np.diff(log_odds) / np.diff(score.risk_table_.total) / plain.coef_[0, 0]
    assert ((slopes > 0.98) & (slopes < 1)).all()  # so many rows need little shrinking
    assert score.predict_proba(X)[:, 1].mean() == pytest.approx(Y.mean(), abs=1e-4)


@pytest.mark.parametrize("seed", range(4))
def test_a_checklist_is_as_good_as_the_best_of_all(seed):
    random = np.random.default_rng(seed)
    signs = random.random((800, 7)) < random.uniform(0.2, 0.6, 7)
    y = random.random(800) < 1 / (1 + np.exp(3 - signs @ random.uniform(0.3, 1.8, 7)))

    def loss(total):
        return log_loss(y, LogisticRegression(C=1e9).fit(total[:, None], y).predict_proba(total[:, None]))

    frame = pd.DataFrame(np.where(signs, "yes", "no")).add_prefix("sign")
    checklist = PointsClassifier(max_items=3, max_points=1).fit(frame, y)
    assert checklist.items_.points.tolist() == [1, 1, 1]
    best = min(loss(signs[:, chosen].sum(axis=1)) for chosen in combinations(range(7), 3))
    assert loss(checklist.total_points(frame)) == pytest.approx(best, abs=1e-3)


@pytest.mark.filterwarnings("ignore:The outcome follows")
def test_one_clean_cut_is_one_item():
    assert PointsClassifier().fit(X, X.age >= 50).items_.values.tolist() == [["age >= 50", 1]]


@pytest.mark.parametrize("most_pools", [3, 10**6])
def test_bins_count_as_the_evaluator_does(most_pools):
    table, pools, weights = Table.infer(X), np.arange(len(X)) % 3, np.linspace(1, 2, len(X))
    conditions = [
        Condition("sodium", op, cut) for op in ("<", "<=", ">", ">=") for cut in (0.0, 135.0, 141.0)
    ]
    conditions += [Condition("ward", op, ("icu",)) for op in ("in", "not in")] + [
        Condition("ward", "missing")
    ]
    counted = np.vstack([b.masses(pools, 3, weights) for b in bins.blocks(table, conditions, most_pools)])
    direct = [np.bincount(pools, weights * condition_rows(table, condition)) for condition in conditions]
    assert counted == pytest.approx(np.array(direct), abs=1e-6)


def test_the_experts_items_points_directions_and_exemptions_hold():
    items = {"smoker = yes and age > 60": 2, "ward = surgical": None, "sodium < ? [rejected]": None}
    score = PointsClassifier(items=items | {"age > 95 [exempt]": None}, forbidden=["noise"]).fit(X, Y)
    points = dict(score.items_.values)
    assert points["smoker = yes and age > 60"] == 2
    assert points["ward = surgical"] < 0
    assert score.origins_[:3] == ("yours", "yours", "learned")
    assert not any("sodium" in item or "noise" in item for item in points)
    assert not score.predict(X[X.age > 95]).any()
    assert (score.total_points(X[X.age > 95]) >= score.cutoff_).any()


def test_a_gap_scores_nothing_and_is_named():
    score = PointsClassifier(max_items=4, max_points=3).fit(X, Y)
    told = score.explain(X[:1].assign(age=85, sodium=np.nan, ward="medical")).iloc[0]
    assert (told.total, told.fired, told.unchecked) == (3, ["age >= 50", "age >= 80"], ["sodium < 135"])


@pytest.mark.parametrize("goal", [{"min_sensitivity": 0.9}, {"min_specificity": 0.95}, {"max_flagged": 0.2}])
def test_the_cutoff_is_the_best_that_meets_the_goal(goal):
    weights = np.linspace(0.5, 3, len(X)) ** 2
    score = PointsClassifier(confidence=None, **goal).fit(X, Y, sample_weight=weights)

    def meets(cutoff):
        flagged = score.total_points(X) >= cutoff
        return (
            np.average(flagged[Y], weights=weights[Y]) >= goal.get("min_sensitivity", 0)
            and np.average(~flagged[~Y], weights=weights[~Y]) >= goal.get("min_specificity", 0)
            and np.average(flagged, weights=weights) <= goal.get("max_flagged", 1)
        )

    assert meets(score.cutoff_)
    assert not meets(score.cutoff_ + (1 if "min_sensitivity" in goal else -1))


def test_the_cost_of_a_miss_moves_the_cutoff():
    table = PointsClassifier(miss_cost=4).fit(X, Y).risk_table_
    assert table.flagged.tolist() == (table.risk > 0.2).tolist()


def test_scaling_all_weights_changes_nothing():
    weights = np.random.default_rng(0).lognormal(size=len(X))
    one, other = (PointsClassifier().fit(X, Y, sample_weight=weights * scale) for scale in (1, 1e6))
    pd.testing.assert_frame_equal(one.items_, other.items_)
    pd.testing.assert_frame_equal(one.risk_table_, other.risk_table_)


@pytest.mark.parametrize(
    ("options", "error", "words"),
    [
        ({"max_items": 0}, OptionError, "max_items must be .* from 1 to 20"),
        ({"max_points": 0}, OptionError, "max_points must be"),
        ({"max_items": 1, "items": ["age > 5", "age > 60"]}, ConflictError, "2 items.*Raise max_items"),
        ({"items": {"age > 60": 9}}, ConflictError, "Raise max_points"),
        ({"items": {"age > 60": 1.5}}, OptionError, "whole number"),
        ({"items": {"age > 60": 0}}, RuleError, "0 points"),
        ({"items": "age > ?"}, RuleError, "unfinished"),
        ({"items": "2 of (age > 60, smoker = yes, ward = icu)"}, RuleError, "group"),
        ({"items": "age > 0 [exempt]"}, ConflictError, "exemption"),
        ({"forbidden": ["agee"]}, OptionError, "Did you mean 'age'"),
        ({"min_sensitivity": 0.99, "max_flagged": 0.1}, ConflictError, "No cutoff.*nearest.*Ease the goals"),
    ],
)
def test_what_cannot_be_done_names_a_remedy(options, error, words):
    with pytest.raises(error, match=words):
        PointsClassifier(**options).fit(X, Y)


def test_one_class_and_no_useful_item():
    with pytest.raises(TableError, match="one class"):
        PointsClassifier().fit(X, np.ones(len(X)))
    with pytest.warns(ufa.SolverWarning, match="no item.*Add an item"):
        score = PointsClassifier().fit(X[["smoker"]], Y)
    assert score.items_.empty
    assert score.predict_proba(X)[:, 1] == pytest.approx(Y.mean())


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_noise_seldom_gets_an_item_and_a_few_clear_rows_do():
    random = np.random.default_rng(0)
    fits = [
        PointsClassifier().fit(random.normal(size=(400, 10)), random.random(400) < 0.4) for _ in range(20)
    ]
    assert sum(not score.items_.empty for score in fits) <= 5
    assert len(PointsClassifier().fit(X[:12].assign(age=range(12)), np.arange(12) > 5).items_) == 1


def test_risks_stay_right_when_the_search_takes_only_some_rows():
    rows, y = simulated(30_000)
    score = PointsClassifier(max_items=15).fit(rows, y)
    assert {"age >= 50", "age >= 80", "ward = icu"} <= set(score.items_.item)
    assert score.predict_proba(rows)[:, 1].mean() == pytest.approx(y.mean(), abs=1e-4)


def test_a_saved_score_is_the_same_score(tmp_path):
    path = tmp_path / "score.json"
    score = PointsClassifier(items={"smoker = yes": 1, "age < 25 [exempt]": None}, miss_cost=2).fit(X, Y)
    score.save(path)
    loaded = ufa.load_model(path)
    assert loaded.predict_proba(X).tolist() == score.predict_proba(X).tolist()
    pd.testing.assert_frame_equal(clone(loaded).fit(X, Y).items_, score.items_)
    assert ufa.validate(loaded, X, Y).figures.caught == (score.predict(X) & Y).sum()
    (tmp_path / "score.py").write_text(loaded.to_python())
    risk = runpy.run_path(str(tmp_path / "score.py"))["risk"]
    assert list(map(risk, X.to_dict("records"))) == score.predict_proba(X)[:, 1].tolist()
    with pytest.raises(StorageError, match="load_model"):
        ufa.RuleSetClassifier.load(path)
    path.write_text(json.dumps(json.loads(path.read_text()) | {"points": [1]}))
    with pytest.raises(StorageError, match="points do not match"):
        ufa.load_model(path)


def test_the_command_fits_what_the_estimator_does(tmp_path):
    data, model = str(tmp_path / "rows.csv"), str(tmp_path / "score.json")
    X.assign(died=Y).to_csv(data, index=False)
    fit = ["fit", data, "--target", "died", "--max-items", "4"]
    assert "needs --points" in CliRunner().invoke(main, fit).stderr
    assert "icu: " in CliRunner().invoke(main, [*fit, "--points", "--out", model]).stdout
    (tmp_path / "out.csv").write_text(CliRunner().invoke(main, ["predict", model, data]).stdout)
    totals = PointsClassifier(max_items=4).fit(X, Y).total_points(X)
    assert pd.read_csv(tmp_path / "out.csv").total.tolist() == totals.tolist()


def test_categories_count_on_real_data(public_path):
    frame = ufa.read_table(public_path("gusto"))[::4]
    rows, y = frame.select_dtypes(exclude="number").iloc[:, :-1], frame.iloc[:, -1] == "yes"
    assert roc_auc_score(y[1::2], PointsClassifier().fit(rows[::2], y[::2]).total_points(rows[1::2])) > 0.7
