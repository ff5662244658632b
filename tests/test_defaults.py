"""One set of defaults, and one answer for a row, by every route."""

import io
import warnings

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import cross_val_predict

import ufa_widgets as ufa
from ufa_widgets.app.cli import main
from ufa_widgets.learning.options import Options
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

FORMS = [ufa.RuleSetClassifier, ufa.PointsClassifier]
pytestmark = pytest.mark.filterwarnings("ignore:Guessed that")


def patients(rows=1500, seed=0):
    """Simulated, with about one death in ten."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "age": random.normal(64, 14, rows).round(),
            "pulse": random.normal(88, 20, rows).round(),
            "pressure": random.normal(122, 22, rows).round(),
            "sodium": random.normal(139, 4, rows).round(),
            "ward": random.choice(["north", "south", "east"], rows),
        }
    )
    odds = (
        -3.2 + 0.07 * (frame.age - 64) + 0.04 * (frame.pulse - frame.pressure + 34) + (frame.ward == "east")
    )
    return frame.assign(fate=np.where(random.random(rows) < 1 / (1 + np.exp(-odds)), "died", "survived"))


FRAME = patients()
X, Y = FRAME.drop(columns="fate"), FRAME.fate


def essence(model):
    items = model.items_.to_numpy().tolist() if hasattr(model, "items_") else list(map(str, model.rules_))
    return items, model.predict(X).tolist(), model.predict_proba(X).round(9).tolist()


@pytest.mark.parametrize(("kind", "form"), list(zip(FORMS, ("rules", "points"), strict=True)))
def test_the_page_a_study_the_command_and_the_estimator_give_one_model(kind, form, tmp_path):
    page = ufa.Workbench()
    start, content = page._panel("start"), FRAME.to_csv(index=False).encode()
    start.on_upload("ward.csv", len(content), 0, content)
    start.on_start(start._form.target, "random", positive=start._form.positive)
    try:
        on_page = page.study.session.result(form=form)
    finally:
        page.close()
    training = on_page.plan.training.table.frame
    training.to_csv(tmp_path / "t.csv", index=False)
    line = ["fit", str(tmp_path / "t.csv"), "--target", "fate", "--out", str(tmp_path / "m.json")]
    assert CliRunner().invoke(main, line + ["--points"] * (form == "points")).exit_code == 0
    others = [
        ufa.Study(ufa.read_table(io.BytesIO(content)), "fate").session.result(form=form).model,
        ufa.Study(training, "fate", validation=0, test=0).session.result(form=form).model,
        kind().fit(training.drop(columns="fate"), training.fate),
        ufa.load_model(tmp_path / "m.json"),
    ]
    assert len(on_page.rules) > 1
    assert [essence(model) for model in others] == [essence(on_page.model)] * 4


@pytest.mark.parametrize("kind", FORMS)
def test_a_goal_is_for_the_deaths_and_the_guess_is_said(kind):
    with pytest.warns(ufa.TableWarning, match="positive class is 'died'"):
        model = kind(min_sensitivity=0.95).fit(X, Y)
    assert np.mean(model.predict(X)[Y == "died"] == "died") >= 0.95


def test_every_other_route_says_its_guess():
    study = ufa.Study(FRAME.assign(other=Y), "fate", positive="died")
    for route in (
        lambda: ufa.Study(FRAME, "fate"),
        lambda: study.set_outcome("other"),
        lambda: ufa.find_thresholds(X, Y),
    ):
        with pytest.warns(ufa.TableWarning, match="positive class is 'died'"):
            route()


@pytest.mark.parametrize("labels", [(0, 1), (0.0, 1.0), (False, True), ("FALSE", "TRUE")])
def test_nobody_is_told_that_one_or_true_marks_a_case(labels):
    y = np.where(Y == "survived", *labels[::-1])
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        assert ufa.Study(X.assign(y=y), "y").state.outcome.positive == labels[1]


def test_the_positive_class_does_not_depend_on_how_a_wrapper_runs():
    y, model = np.where(Y == "died", 1, 2), ufa.PointsClassifier(positive=1, max_items=2)
    with warnings.catch_warnings(action="ignore"):
        alone, spread = (
            cross_val_predict(model, X, y, cv=2, method="predict_proba", n_jobs=n) for n in (1, 2)
        )
    assert np.array_equal(alone, spread)
    with pytest.raises(ufa.UfaError, match="no class 'died'.*pass y == 'died'"):
        VotingClassifier([("score", ufa.PointsClassifier(positive="died"))]).fit(X, Y)


@pytest.mark.parametrize(("cases", "cost"), [(900, 1), (500, 1), (250, 1), (200, 1.5), (100, 4), (20, 24)])
def test_a_miss_costs_more_as_the_outcome_gets_rarer(cases, cost):
    rows = Sample(Table.infer(X[:1000]), np.arange(1000) < cases)
    assert Options().cost_of_miss(rows) == cost


@pytest.mark.parametrize("kind", FORMS)
def test_a_rare_outcome_gets_a_useful_model(kind):
    new = patients(5000, seed=1)
    flagged, died = kind().fit(X, Y).predict(new) == "died", new.fate == "died"
    assert flagged[died].mean() > 1 / 3 and died[flagged].mean() > 2.5 * died.mean()


@pytest.mark.parametrize(
    "model",
    [
        ufa.RuleSetClassifier(effort="quick"),
        ufa.RuleSetClassifier(style="free", effort="quick"),
        ufa.PointsClassifier(),
    ],
)
def test_the_order_of_the_columns_changes_nothing(model):
    orders = [np.random.default_rng(seed).permutation(X.columns) for seed in range(3)]
    assert [essence(model.fit(X[order], Y)) for order in orders] == [essence(model.fit(X, Y))] * 3


@pytest.mark.parametrize("names", [[2020, 2021], [0, 1], [1, 0], [2020, "pulse"]])
def test_columns_named_by_numbers_are_matched_by_name(names):
    frame = X[["age", "pulse"]].set_axis(names, axis="columns")
    model = ufa.RuleSetClassifier().fit(frame, Y)
    assert np.array_equal(model.predict(frame[names[::-1]]), model.predict(frame))


def test_a_slider_that_someone_has_set_binds_and_the_others_do_not():
    study = ufa.Study(FRAME, "fate")
    study.set_threshold("age", above=71)
    for result in (study.solve(), study.solve_points()):
        cuts = [c for rule in result.rules for c in rule.conditions if c.is_bound]
        free = [c for c in cuts if c.number not in [bound.number for bound in study.thresholds(c.variable)]]
        assert "age" in result.rules.variables and free
        # A score may have further bands, beyond the slider.
        assert all(c.variable != "age" or (result.form == "points" and c.number > 71) for c in free)


def test_an_outcome_of_y_or_blank_has_two_classes_once_y_is_named(tmp_path):
    frame = X.assign(event=np.where(X.age >= 70, "Y", ""))
    with pytest.raises(ufa.UfaError, match="If the blanks are the other class, give positive='Y'"):
        ufa.Study(frame, "event")
    with warnings.catch_warnings(action="ignore"):
        ufa.Study(frame, "event", positive="Y", path=tmp_path / "s.ufa")
    study = ufa.Study.open(tmp_path / "s.ufa")
    model, cases = study.solve().model, int((X.age >= 70).sum())
    assert np.array_equal(model.predict(frame) == "Y", X.age >= 70)
    for check in (ufa.validate(model, frame, frame.event), study.add_cohort("Again", frame)):
        assert (check.figures.caught, check.figures.cleared) == (cases, len(X) - cases)


def test_an_exemption_may_take_every_row_of_a_category():
    study = ufa.Study(FRAME, "fate")
    study.add_rule("ward = east [exempt]")
    study.snapshot("with both forms")
    assert "died" not in study.solve_points().model.predict(X[X.ward == "east"])


@pytest.mark.parametrize("form", ["rules", "points"])
def test_without_validation_rows_the_search_is_cross_validated(form):
    from sklearn.model_selection import StratifiedKFold

    study = ufa.Study(FRAME, "fate", validation=0, test=0)
    study.set_options(form=form, budget=2)
    result = study.session.result()
    twin = ufa.RuleSetClassifier(budget=2) if form == "rules" else ufa.PointsClassifier()
    repeats = (StratifiedKFold(5, shuffle=True, random_state=seed) for seed in (0, 1))
    caught = [cross_val_predict(twin, X, Y == "died", cv=folds)[Y == "died"].sum() for folds in repeats]
    assert result.validation.rows == len(X) and abs(result.validation.caught - np.mean(caught)) <= 2
    assert "Cross-validation" in study.card()


@pytest.mark.parametrize("form", ["rules", "points"])
def test_a_caution_is_printed_and_is_on_the_card_and_in_the_report(form):
    with pytest.warns(ufa.TableWarning, match="may leak"):
        study = ufa.Study(FRAME.assign(autopsy=Y == "died"), "fate", positive="died")
    study.set_options(form=form)
    result = study.session.result()
    assert [caution.code for caution in result.cautions] == ["leak"]
    assert all(
        "which may leak it" in text for text in (repr(result), study.card(), study.report(resamples=2))
    )
