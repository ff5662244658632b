"""Comparing a study's model with its rivals."""

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config

import ufa_widgets as ufa
from ufa_widgets.evaluation.resampling.held_out import cross_validation
from ufa_widgets.study.solving.worker import Cancelled
from ufa_widgets.study.views.evaluation import as_table, compare_models

PARTS = np.array(["train"] * 180 + ["validation"] * 60 + ["test"] * 60)


@pytest.fixture
def frame():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame({"lactate": generator.lognormal(size=300), "age": generator.integers(20, 90, 300)})
    frame["ward"] = generator.choice(["a", "b", None], 300)
    frame["died"] = ((frame.lactate > 2) | (frame.age > 80)) ^ (generator.random(300) < 0.05)
    frame.loc[::17, "lactate"] = np.nan
    return frame


def study_of(frame, **options):
    study = ufa.Study(frame, "died", **{"split": PARTS} | options)
    study.set_options(effort="quick", budget=4)
    return study


def plan_of(study):
    return study.session.journal.plan()


def test_each_model_matches_its_own_fit(frame):
    study = study_of(frame)
    study.set_options(style="free", miss_cost=1)  # the flag estimators neither round nor weigh a miss
    machine = study.solve().validation
    study.add_rule("age > 60", required=True)
    study.add_rule("lactate > ?")
    table = study.evaluate()
    X, y = frame.drop(columns="died"), frame.died
    train, held = PARTS == "train", PARTS == "validation"
    predictions = {
        "expert-only": X.age[held] > 60,
        "joint": study.solve().model.predict(X[held]),
        "N-UFA": ufa.NUFAClassifier().fit(X[train], y[train]).predict(X[held]),
        "weighted flags": ufa.NUFAClassifier(weights="logistic").fit(X[train], y[train]).predict(X[held]),
        "RF-UFA": ufa.RFUFAClassifier().fit(X[train], y[train]).predict(X[held]),
        "majority class": False,
    }
    for name, predicted in predictions.items():
        assert table.accuracy[name] == pytest.approx(np.mean(predicted == y[held])), name
    assert table.accuracy["machine-only"] == machine.accuracy.value
    assert table.accuracy["random forest"] > 0.85
    assert table.accuracy.between(table.accuracy_low, table.accuracy_high).all()


def test_the_test_rows_change_nothing(frame):
    altered = frame.copy()
    altered.loc[PARTS == "test", ["lactate", "died"]] = [99.0, False]
    first, second = (study_of(table).evaluate(folds=2) for table in (frame, altered))
    pd.testing.assert_frame_equal(first, second)
    assert (first.caught + first.missed + first.false_alarms + first.cleared == 240).all()
    assert "expert-only" not in first.index


def test_thresholds_are_refitted_in_each_fold():
    generator = np.random.default_rng(0)
    noise = pd.DataFrame(generator.normal(size=(80, 400))).add_prefix("x").assign(died=np.arange(80) % 2)
    assert study_of(noise, split="random").evaluate(folds=2).accuracy.max() < 0.7


@pytest.mark.filterwarnings("ignore:The outcome follows")
def test_a_variable_that_is_switched_off_reaches_no_model(frame):
    study = study_of(frame.assign(leak=frame.died + np.linspace(0, 0.5, 300), word=frame.died.map(str)))
    study.set_options(forbidden=["leak", "word"])
    pd.testing.assert_frame_equal(study.evaluate(), study_of(frame).evaluate())


def test_a_table_of_categories(frame):
    assert study_of(frame[["ward", "died"]]).evaluate().accuracy.notna().all()


def test_the_curve_is_what_setting_the_budget_gives(frame):
    study = study_of(frame)
    study.add_rule("age > 80 and lactate > 1", required=True)
    evaluation = compare_models(plan_of(study), curve=True)
    assert min(evaluation.curve) == 2
    for budget in (2, 4, evaluation.best_budget):
        study.set_options(budget=budget)
        assert evaluation.curve[budget].figures == study.solve().validation
    for change in ({"budget": 6}, {"miss_cost": 3}):
        study.set_options(**change)
        reused = compare_models(plan_of(study), earlier=evaluation)
        pd.testing.assert_frame_equal(as_table(reused), study.evaluate())


def test_folds_keep_groups_whole(frame):
    study = study_of(frame.assign(patient=np.arange(300) // 7), split="group", split_by="patient")
    splits = cross_validation(plan_of(study).workspace.unsealed, 4)
    assert len(splits) == 4
    for fitted_on, held in splits:
        assert not set(fitted_on.table.frame.patient) & set(held.table.frame.patient)


def test_folds_never_learn_from_the_future(frame):
    days = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(300) % 50, unit="D")
    splits = cross_validation(
        plan_of(study_of(frame.assign(day=days), split="date", split_by="day")).workspace.unsealed, 4
    )
    assert len(splits) == 4
    for fitted_on, held in splits:
        assert fitted_on.table.frame.day.max() < held.table.frame.day.min()


def test_progress_and_cancelling(frame):
    seen = []

    def checkpoint():
        if len(seen) > 2:
            raise Cancelled

    with pytest.raises(Cancelled):
        compare_models(
            plan_of(study_of(frame)), on_progress=lambda *at: seen.append(at), checkpoint=checkpoint
        )
    assert seen == [(0, 7), (1, 7), (2, 7)]


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_other_backends_give_the_same_table(frame, backend):
    study = study_of(frame)
    study.add_rule("lactate is high")
    with parallel_config(backend=backend, n_jobs=2):
        table = as_table(compare_models(plan_of(study)))
    pd.testing.assert_frame_equal(table, study.evaluate())


@pytest.mark.parametrize("options", [{"folds": 1}, {"folds": 2.5}, {"folds": 500}, {"n_jobs": 0}])
def test_bad_options_are_named(frame, options):
    with pytest.raises(ufa.UfaError, match=next(iter(options))):
        study_of(frame).evaluate(**options)


def test_without_validation_rows_it_cross_validates(frame):
    study = study_of(frame, split="random", validation=0, test=0)
    counts = study.evaluate()[["caught", "missed", "false_alarms", "cleared"]]
    assert set(counts.sum(axis=1)) == {len(frame)}


@pytest.mark.parametrize("goal", ["min_sensitivity", "min_specificity", "max_flagged"])
def test_under_a_goal_every_rival_aims_for_it(goal):
    study = ufa.Study.from_dataset("sepsis")
    study.set_options(**{goal: 0.1 if goal == "max_flagged" else 0.9}, effort="quick")
    table = study.evaluate(folds=2)  # on the validation rows alone, luck moves a sensitivity by ten points
    reached = {
        "min_sensitivity": table.sensitivity,
        "min_specificity": table.specificity,
        "max_flagged": 1 - (table.caught + table.false_alarms) / 1600,
    }[goal]
    assert reached[["weighted flags", "RF-UFA", "random forest"]].between(0.82, 0.97).all()
    assert table.cost["joint"] < table.cost["majority class"]


def test_a_chosen_model_is_the_one_that_is_compared(frame):
    study = study_of(frame)
    first = study.solve().validation
    study.adopt(["age > 60"])
    evaluation = compare_models(plan_of(study), curve=True)
    held = frame[PARTS == "validation"]
    assert evaluation.models["joint"].figures.false_alarms == ((held.age > 60) & ~held.died).sum()
    assert evaluation.models["machine-only"].figures == evaluation.curve[4].figures == first
