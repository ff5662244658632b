"""Goals on new rows, by simulation from a known truth."""

import highspy
import numpy as np
import pandas as pd
import pytest
from scipy.stats import binom

import ufa_widgets as ufa
from ufa_widgets.learning.confidence.aims import least_share
from ufa_widgets.learning.forms import FORMS
from ufa_widgets.learning.goals import GoalError, Reached
from ufa_widgets.learning.options import Options
from ufa_widgets.learning.rule_sets.master.backend import configure, run_highs
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

ESTIMATORS = [ufa.RuleSetClassifier, ufa.PointsClassifier]
GOALS = [{"min_sensitivity": 0.9}, {"min_specificity": 0.9}, {"max_flagged": 0.1}]


def cohort(rows, seed=0):
    """One row in five is a case. Three of the eight variables matter."""
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(50, 10, (rows, 8)).round(), columns=list("abcdefgh"))
    odds = -1.9 + (X.a - 50) / 10 + (X.b - 50) / 14 - (X.c - 50) / 20
    return X, (random.random(rows) < 1 / (1 + np.exp(-odds))).to_numpy()


def sample_of(X, y, **rest):
    return Sample(Table.infer(X), y, **rest)


NEW = sample_of(*cohort(20_000, seed=999))
DRAWS = [sample_of(*cohort(500, seed)) for seed in range(12)]


def learned(form, training, **options):
    return FORMS[form].learn(training, FitSpec(options=Options(effort="quick", **options))).model


def reached(model, rows):
    return Reached.on(rows, model.flagged(rows.table))


def on_new_rows(form, training, new=NEW, **options):
    return reached(learned(form, training, **options), new)


def lines_of(model):
    return model.items_.to_numpy().tolist() if hasattr(model, "items_") else list(map(str, model.rules_))


def by_patient(X, y, patients):
    frame = X.assign(y=y, patient=patients).reset_index(drop=True)
    study = ufa.Study(frame, "y", split="group", split_by="patient", validation=0, test=0)
    return study.session.journal.plan().training


def times_held(found, goal):
    return sum(not Options(**goal).goals.shortfall(one) for one in found)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("goal", GOALS, ids=str)
def test_a_goal_holds_on_training_and_new_rows_without_giving_up_the_other_class(form, goal):
    models = [learned(form, draw, **goal) for draw in DRAWS]
    assert times_held(map(reached, models[:3], DRAWS), goal) == 3
    found = [reached(model, NEW) for model in models]
    sensitivity, specificity, _ = np.mean(found, axis=0)
    assert times_held(found, goal) >= 9
    assert sensitivity + specificity > 1.14 and max(sensitivity, specificity) < 0.975


def test_a_goal_that_is_for_the_training_rows_slips_on_new_ones():
    found = [on_new_rows("rules", draw, confidence=None, **GOALS[0]) for draw in DRAWS]
    assert times_held(found, GOALS[0]) <= 3


@pytest.mark.parametrize("form", FORMS)
def test_more_confidence_catches_more(form):
    usual, surer = (
        [on_new_rows(form, draw, confidence=level, **GOALS[0]) for draw in DRAWS[:6]] for level in (0.6, 0.95)
    )
    assert np.mean(surer, axis=0)[0] > np.mean(usual, axis=0)[0] + 0.015
    assert times_held(surer, GOALS[0]) == 6


@pytest.mark.parametrize("form", FORMS)
def test_a_goal_holds_by_weight(form):
    """The rows that are easy to miss weigh most."""

    def weighed(X, y):
        return sample_of(X, y, weights=np.where(X.a < 52, 3.1, 1.0))

    new = weighed(*cohort(20_000, seed=999))
    found = [on_new_rows(form, weighed(*cohort(600, seed)), new, **GOALS[0]) for seed in range(8)]
    assert times_held(found, GOALS[0]) >= 6


@pytest.mark.parametrize("form", FORMS)
def test_ten_visits_of_a_patient_tell_no_more_than_the_patient(form):
    found = []
    for seed in range(8):
        X, y = cohort(400, seed)
        patients = np.repeat(np.arange(len(y)), 10)
        visits = X.iloc[patients] + np.random.default_rng(seed).integers(-1, 2, (len(patients), 8))
        found.append(on_new_rows(form, by_patient(visits, y[patients], patients), **GOALS[0]))
    assert times_held(found, GOALS[0]) >= 6


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_the_experts_lines_keep_their_force(kind):
    X, y = cohort(800)
    own = {"rules": ["d > 66 [required]", "h > 72 [exempt]", "c < ? [rejected]"]}
    if kind is ufa.PointsClassifier:
        own = {"items": {"d > 66": 2, "h > 72 [exempt]": None, "c < ? [rejected]": None}}
    model = kind(min_sensitivity=0.85, **own).fit(X, y)
    new = NEW.table.frame
    assert "d > 66" in str(lines_of(model)) and "c <" not in str(lines_of(model))
    assert not model.predict(new)[new.h > 72].any()
    assert model.predict(new)[NEW.positive].mean() >= 0.85


@pytest.mark.parametrize("kind", ESTIMATORS)
@pytest.mark.parametrize("goal", GOALS[:2], ids=str)
def test_a_clean_rule_is_not_widened_for_safety(kind, goal):
    X, new = cohort(1500)[0], NEW.table.frame
    model = kind(**goal).fit(X, X.a >= 60)
    assert np.mean(model.predict(new) == (new.a >= 60)) > 0.97


@pytest.mark.parametrize("goal", GOALS, ids=str)
def test_the_written_program_is_the_one_that_was_solved_and_its_terms_add_up(goal, tmp_path):
    fit = FORMS["rules"].learn(DRAWS[0], FitSpec(options=Options(budget=4, **goal)))
    fit.write_lp(path := tmp_path / "model.lp")
    highs = highspy.Highs()
    configure(highs, output_flag=False)
    highs.readModel(str(path))
    run_highs(highs)
    assert fit.objective.is_expected and "expected" in str(fit.objective)
    assert highs.getObjectiveValue() == pytest.approx(fit.objective.total, rel=1e-6)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_goals_that_cannot_hold_together_name_some_that_can(kind):
    X, y = cohort(800)
    with pytest.raises(GoalError, match=r"on new rows, with 80% confidence.*lower the confidence") as caught:
        kind(min_sensitivity=0.9, min_specificity=0.9).fit(X, y)
    model = kind(**caught.value.nearest).fit(X, y)
    assert model.predict(X)[y].mean() >= caught.value.nearest["min_sensitivity"]


@pytest.mark.parametrize("kind", ESTIMATORS)
@pytest.mark.parametrize(("cases", "is_said"), [(58, True), (59, False)])
def test_95_percent_with_95_percent_confidence_takes_59_cases(kind, cases, is_said, recwarn):
    X, y = cohort(600)
    rows = np.sort(np.append(np.flatnonzero(y)[:cases], np.flatnonzero(~y)))
    kind(min_sensitivity=0.95, confidence=0.95).fit(X.iloc[rows], y[rows])
    said = [str(warning.message) for warning in recwarn if "cannot be promised" in str(warning.message)]
    assert len(said) == is_said
    assert all("only 58 cases" in one and "at least 94.9%" in one and "about 59" in one for one in said)


@pytest.mark.parametrize(("right", "rows"), [(1, 10), (45, 50), (180, 200), (59, 59)])
def test_the_bound_is_the_share_under_which_so_many_would_be_rare(right, rows):
    assert binom.sf(right - 1, rows, least_share(right, rows, 0.8)) == pytest.approx(0.2)


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_a_table_gives_one_model_and_a_file_keeps_its_confidence(kind, tmp_path):
    X, y = cohort(500)
    first, second = (kind(min_sensitivity=0.9, confidence=0.9).fit(X.copy(), y) for _ in range(2))
    first.save(tmp_path / "m.json")
    loaded = ufa.load_model(tmp_path / "m.json")
    assert lines_of(first) == lines_of(second) == lines_of(loaded) and loaded.confidence == 0.9


@pytest.mark.parametrize("confidence", [0.3, 1, 80, "high", True])
def test_a_confidence_that_is_no_share_is_refused(confidence):
    with pytest.raises(ufa.UfaError, match="confidence"):
        ufa.RuleSetClassifier(min_sensitivity=0.9, confidence=confidence).fit(*cohort(100))


def test_a_high_floor_is_met_by_a_broad_cut_where_the_findings_fall_short():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"nodes": random.poisson(0.7, 1000), "age": random.normal(60, 10, 1000).round()})
    y = random.random(1000) < 0.12 + 0.2 * X.nodes.clip(0, 3) + 0.003 * (X.age - 60)
    model = ufa.RuleSetClassifier(min_sensitivity=0.93).fit(X, y)
    assert model.predict(X)[y].mean() >= 0.93 and not model.predict(X).all()
