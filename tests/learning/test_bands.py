"""Scores in bands, against known truths and against `predict`."""

import copy
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import ufa_widgets as ufa
from ufa_widgets.learning.points import for_goal

pytestmark = pytest.mark.filterwarnings("ignore::ufa_widgets.TableWarning")


def ward(rows, seed=0):
    """Risk rises with age, lies at both ends of the temperature, and is alike in two pairs of wards."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": random.uniform(20, 95, rows).round(1),
            "temperature": random.normal(37.2, 1.2, rows).round(1),
            "pressure": random.normal(125, 22, rows).round(),
            "ward": random.choice(list("ABCD"), rows),
            "noise": random.normal(size=rows).round(2),
        }
    )
    odds = -2.9 + (X.age - 60) / 16 + 0.45 * (X.temperature - 37.2) ** 2 - (X.pressure - 125) / 30
    odds += 1.1 * X.ward.isin(["B", "D"])
    return X, (random.random(rows) < 1 / (1 + np.exp(-odds))).to_numpy(), odds


X, Y, _ = ward(4000)
NEW, NEW_Y, TRUE_ODDS = ward(10_000, seed=1)


@pytest.fixture(scope="module")
def score():
    return ufa.PointsClassifier().fit(X, Y)


@pytest.fixture
def study():
    study = ufa.Study(X.assign(y=Y), "y")
    study.set_options(form="points")
    return study


def points_of(model, name):
    return model.bands_.query("variable == @name").set_index("band").points.to_dict()


def test_bands_have_the_shapes_of_the_truth(score):
    age, pressure, heat = (
        list(points_of(score, name).values()) for name in ("age", "pressure", "temperature")
    )
    assert len(age) > 2 and age == sorted(set(age)) and pressure == sorted(set(pressure), reverse=True)
    assert heat[0] > 0 and heat[-1] > 0 and min(heat) == 0
    assert list(points_of(score, "ward")) == ["A, C", "B, D"]
    assert not points_of(score, "noise")
    assert roc_auc_score(NEW_Y, score.total_points(NEW)) > roc_auc_score(NEW_Y, TRUE_ODDS) - 0.025


def test_edges_are_round_and_totals_small(score):
    items = score.items_[score.items_.item.str.match("age|pressure")].item
    edges = items.str.split().str[-1].astype(float)
    assert all(edge % 5 == 0 for edge in edges)
    assert score.bands_.groupby("variable").points.min().eq(0).all() and score.bands_.points.max() <= 5


@pytest.mark.parametrize("seed", range(6))
def test_one_band_of_each_variable_holds_and_they_add_up_to_the_total(seed):
    rows, y, _ = ward(600, seed)
    rows = rows.mask(np.random.default_rng(seed).random(rows.shape) < 0.1)
    items = [None, {"age > 70": 2, "age <= 30": 1}, {"ward != A": -1}][seed % 3]
    model = ufa.PointsClassifier(items=items, max_variables=2 + seed % 3).fit(rows, y)
    assert model.bands_.variable.nunique() <= model.max_variables
    totals = np.zeros(len(rows))
    for name, bands in model.bands_.groupby("variable"):
        holds = np.array([ufa.RuleSet.parse(text).covers(rows) for text in bands.condition])
        assert (holds.sum(axis=0) == rows[name].notna()).all()
        totals += bands.points.to_numpy() @ holds
    assert (totals == model.total_points(rows)).all()


def test_bands_follow_a_slider_and_a_direction(study):
    study.set_threshold("age", above=67, inclusive=True)
    study.set_direction("temperature", "higher")
    model = study.solve_points().model
    heat = list(points_of(model, "temperature").values())
    assert heat == sorted(heat) and any(band.startswith("67") for band in points_of(model, "age"))


def test_the_expert_draws_bands_fixes_their_points_and_lets_go(study):
    learned = points_of(study.solve_points().model, "age")
    study.set_bands("age", [50, 80])
    drawn = points_of(study.solve_points().model, "age")
    assert list(drawn) == ["under 50", "50 to under 80", "80 or more"] and drawn["80 or more"] > 2
    study.set_bands("age", [50, 80], points=[1, 0, 7])
    study.set_bands("ward", [["A", "B"], ["C", "D"]], points=[0, 2])
    model = study.solve_points().model
    assert list(points_of(model, "age").values()) == [1, 0, 7]
    assert points_of(model, "ward") == {"A, B": 0, "C, D": 2}
    study.set_bands("age", None)
    assert all(item.text.startswith("ward") for item in study.items)
    study.restore(1)
    assert points_of(study.solve_points().model, "age") == learned


@pytest.mark.parametrize(
    ("name", "bands", "points", "told"),
    [
        ("age", [80, 50], None, "Put them in order"),
        ("age", [50], [0, 1, 2], "would have 2 bands"),
        ("age", [], None, "Give the edges"),
        ("age", [50, 200], None, "among their values"),
        ("age", ["old"], None, "number"),
        ("age", [50], [0, 0], "switch it off"),
        ("ward", [["A"], ["A", "B"]], None, "in one band"),
        ("ward", [["A"], ["Z"]], None, "'Z'"),
    ],
)
def test_bad_bands_are_refused_and_lose_nothing(study, name, bands, points, told):
    before = study.state
    with pytest.raises(ufa.UfaError, match=told):
        study.set_bands(name, bands, points=points)
    assert study.state == before


def test_a_published_score_is_compared_and_then_revised_by_the_data(study):
    published = {"age >= 60": 3, "pressure < 110": 2, "noise > 0": 3, "ward = B or ward = D": 1}
    study.add_benchmark("Old", published, cutoff=5)
    totals = 3 * (X.age >= 60) + 2 * (X.pressure < 110) + 3 * (X.noise > 0) + X.ward.isin(["B", "D"])
    known = study.state.benchmarks[0]
    assert known.points == tuple(published.values())
    study.start_from("Old")
    result = study.solve_points()
    assert np.array_equal(result.model.total_points(X), totals)
    found = {str(one.item): one.found for one in result.revisions}
    assert found["noise > 0"].interval[0] < 0 < found["noise > 0"].interval[1] < 1


@pytest.mark.parametrize("estimator", [ufa.RuleSetClassifier, ufa.PointsClassifier])
def test_a_gap_is_learned_from_only_where_that_is_allowed(estimator):
    random = np.random.default_rng(0)
    rows = X.assign(noise=X.noise.mask(random.random(len(X)) < np.where(Y, 0.7, 0.05)))[:1500]

    def gaps(allowed):
        model = estimator(learn_missing=allowed).fit(rows, Y[:1500])
        lines = model.items_.item if hasattr(model, "items_") else map(str, model.rules_)
        return set(re.findall(r"(\w+) is missing", "\n".join(lines)))

    assert [gaps(allowed) for allowed in (False, ["age"], ["noise"], True)] == [
        set(),
        set(),
        {"noise"},
        {"noise"},
    ]


@pytest.mark.parametrize("points", [[-1, 0, 2], [2, 1, -1], [-2, 3, 1], [1, 0, 1]])
def test_fixed_points_stay_as_they_are(study, points):
    study.set_bands("pressure", [100, 140], points=points)
    assert points_of(study.solve_points().model, "pressure") == dict(
        zip(["under 100", "100 to 139", "140 or more"], points, strict=True)
    )
    assert "at 100 | 140" in study.history[-1].summary


def test_a_slider_keeps_to_the_most_points(study):
    for value in (40, 50, 60):
        study.set_threshold("age", above=value)
        assert study.solve_points().model.bands_.points.max() <= 5


def test_a_true_jump_is_one_edge():
    risk = np.where(X.age >= 65, 0.5, 0.05)
    model = ufa.PointsClassifier().fit(X[["age"]], np.random.default_rng(5).random(len(X)) < risk)
    assert list(points_of(model, "age")) == ["under 65", "65 or more"]


def test_a_variable_that_clearly_matters_beside_another_gets_that_direction_unless_it_is_ruled_out():
    random = np.random.default_rng(0)
    height = random.normal(170, 10, 3000).round()
    weight = (height - 95 + random.normal(0, 8, 3000)).round()
    y = random.logistic((weight - 75) / 5 - (height - 170) / 8) > 1
    study = ufa.Study(pd.DataFrame({"height": height, "weight": weight, "y": y}), "y")
    points = list(points_of(study.solve_points().model, "height").values())
    assert height[y].mean() > height.mean() and points[0] > points[-1] == 0
    study.set_direction("height", "higher")
    points = list(points_of(study.solve_points().model, "height").values())
    assert points == sorted(points)


def test_counts_and_ranges_read_as_people_write_them():
    random = np.random.default_rng(0)
    size, nodes = random.choice([">50", "<=20", "20-50"], 2000), random.poisson(1.5, 2000)
    y = random.logistic(nodes + (size != "<=20") + (size == ">50") - 3) > 0
    model = ufa.PointsClassifier(items={"nodes > 0": 1, "nodes >= 2": 1, "nodes > 3": 1})
    model.fit(pd.DataFrame({"size": size, "nodes": nodes}), y)
    assert list(points_of(model, "nodes")) == ["0", "1", "2 to 3", "over 3"]
    assert 'size >= "20-50"' in model.items_.item.tolist() or "size >= 20-50" in model.items_.item.tolist()


def test_seven_equal_variables_add_up_to_twenty_at_most():
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(3000, 7))).add_prefix("x")
    score = ufa.PointsClassifier().fit(rows, rows.sum(axis=1) + random.logistic(size=3000) > 0)
    highest = score.bands_.groupby("variable").points.max()
    assert len(highest) == 7 and 14 <= highest.sum() <= 20


def test_a_small_table_grades_a_steady_rise_in_several_bands():
    scores = [ufa.PointsClassifier().fit(*ward(150, seed)[:2]) for seed in range(10)]
    assert np.median([len(points_of(score, "age")) for score in scores]) >= 4


@pytest.mark.parametrize("goal", [{}, {"min_sensitivity": 0.9}])
def test_a_score_does_not_depend_on_where_the_sliders_were_before(goal):
    studies = [ufa.Study(X.assign(y=Y), "y") for _ in range(2)]
    for study, ages in zip(studies, ([50, 80, 66], [66]), strict=True):
        study.set_options(**goal)
        for age in ages:
            study.set_threshold("age", above=age)
            study.solve_points()
    assert len({str(study.solve_points().model) for study in studies}) == 1


def test_sides_of_an_or_that_can_hold_together_get_free_points(study):
    study.add_benchmark("Old", {"age >= 80 or pressure < 90": 2, "temperature < 36 or temperature > 39": 1})
    study.start_from("Old")
    assert [item.points for item in study.items] == [None, None, 1, 1]


@pytest.mark.parametrize(("points", "is_against"), [([0, 4, 3], False), ([0, -2, 1], True)])
def test_a_gap_counts_against_a_row_only_where_some_value_takes_points_away(study, points, is_against):
    study.set_bands("age", [40, 65], points=points)
    assert ("counts against" in study.card()) == is_against


@pytest.mark.parametrize(("options", "least"), [({}, 0.9), ({"max_items": 7}, 0.8)])
def test_a_small_tables_risks_are_not_too_extreme(options, least):
    """By the calibration slope on new rows, among ten columns of noise."""

    def with_noise(rows, seed):
        X, y, _ = ward(rows, seed)
        return X.join(pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, 10))).add_prefix("x")), y

    (new, new_y), slopes = with_noise(4000, 99), []
    for seed in range(20):
        risks = ufa.PointsClassifier(**options).fit(*with_noise(200, seed)).predict_proba(new)[:, 1:]
        slopes.append(LogisticRegression(C=100).fit(logit(risks), new_y).coef_[0, 0])
    assert least < np.median(slopes) < 1.15


def test_points_that_are_all_fixed_get_the_plain_logistic_fit():
    score = ufa.PointsClassifier(items={"age >= 60": 2, "pressure < 110": 1}, max_variables=2).fit(X, Y)
    totals = score.total_points(X)[:, None]
    plain = LogisticRegression(C=1e6, tol=1e-8).fit(totals, Y)
    assert score.predict_proba(X) == pytest.approx(plain.predict_proba(totals), abs=1e-3)


def test_changes_for_a_goal_are_those_that_counting_the_rows_gives(monkeypatch):
    better, kinds, changes = for_goal._Trials.better, set(), []

    def both_ways(trials, items, loose):
        counting = copy.copy(trials)
        counting._as_edges = False
        found = list(better(trials, items, loose))
        assert found == list(better(counting, items, loose))
        kinds.update(item.conditions[0].kind for item in loose)
        changes.extend(found)
        return iter(found)

    monkeypatch.setattr(for_goal._Trials, "better", both_ways)
    # Every change counts as a gain, so that all of them are ranked.
    monkeypatch.setattr(for_goal, "_LEAST_GAIN", -100)
    gaps = np.random.default_rng(2).random(len(Y)) < np.where(Y, 0.3, 0.1)
    ufa.PointsClassifier(min_sensitivity=0.9, learn_missing=True).fit(X.assign(age=X.age.mask(gaps)), Y)
    assert len(kinds) == 4  # above, below, categories and the gap
    assert len(changes) > 100
