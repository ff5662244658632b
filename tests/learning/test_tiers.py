"""Tiers, for both forms: their goals by simulation, and that they reach everything."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from learning.test_confidence import DRAWS, ESTIMATORS, NEW, cohort, learned

import ufa_widgets as ufa
from ufa_widgets.app.cli import main

TIERS = {"Discharge": "Send home", "Observe": "Repeat in 3 hours", "Scan": "<b>CT</b> now"}
GOALS = {"tiers": TIERS, "min_sensitivity": 0.9, "max_flagged": 0.15}
X, Y = cohort(1500)


@pytest.mark.parametrize("form", ["rules", "points"])
def test_both_goals_hold_on_new_rows(form):
    tiers = np.array([learned(form, draw, **GOALS).tiers(NEW.table) for draw in DRAWS[:8]])
    caught, highest = (tiers[:, NEW.positive] > 0).mean(axis=1), (tiers == 2).mean(axis=1)
    assert (caught >= 0.9).mean() >= 0.75 and (highest <= 0.15).mean() >= 0.75
    for own in tiers:
        assert (np.diff([NEW.positive[own == tier].mean() for tier in range(3)]) > 0).all()


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_tiers_reach_predict_explain_and_the_file(estimator, tmp_path):
    model = estimator(**GOALS).fit(X, Y)
    tiers, explained = model.tier(X), model.explain(X)
    assert set(tiers) == set(TIERS) and (model.predict(X) == (tiers != "Discharge")).all()
    assert explained.tier.tolist() == tiers.tolist() and explained.action.tolist() == list(
        map(TIERS.get, tiers)
    )
    model.save(tmp_path / "model.json")
    assert (ufa.load_model(tmp_path / "model.json").tier(X) == tiers).all()
    checked = ufa.validate(model, X, Y).tiers
    assert checked.rows.tolist() == [(tiers == name).sum() for name in TIERS]
    assert checked.risk.tolist() == pytest.approx([Y[tiers == name].mean() for name in TIERS])


def test_a_tier_of_a_score_begins_at_its_risk():
    model = ufa.PointsClassifier(tiers=list("ABCD"), tier_risks=(0.1, 0.25, 0.5)).fit(X, Y)
    places = np.digitize(model.predict_proba(X)[:, 1], [0.1, 0.25, 0.5])
    assert model.tier(X).tolist() == ["ABCD"[place] for place in places]


def test_a_rule_names_its_tier_and_an_exemption_keeps_a_row_in_the_lowest():
    lines = ["h >= 72 [tier Scan] [required]", "g <= 28 [exempt]"]
    tiers = ufa.RuleSetClassifier(rules=lines, **GOALS).fit(X, Y).tier(X)
    assert set(tiers[(X.h >= 72) & (X.g > 28)]) == {"Scan"} and set(tiers[X.g <= 28]) == {"Discharge"}


@pytest.mark.parametrize("form", ["rules", "points"])
def test_tiers_reach_a_studys_figures_and_papers(form):
    days = np.random.default_rng(0).integers(1, np.where(Y, 400, 1500))
    frame = X.assign(y=Y, days=days, half=np.where(X.h > 50, "north", "south"))
    study = ufa.Study(frame[:1200], "y", time="days", horizon=365, validation=0.2)
    study.set_options(form=form, effort="quick", **GOALS)
    study.add_cohort("Elsewhere", frame[1200:])
    result = study.solve_points() if form == "points" else study.solve()
    assert result.tiers.action.to_dict() == TIERS and result.tiers.risk.is_monotonic_increasing
    assert study.validate("Elsewhere").tiers["size"].sum() == pytest.approx(1)
    assert all(name in study.curves().to_csv() for name in TIERS)
    for paper in (study.card(), study.report(resamples=1)):
        assert "Repeat in 3 hours" in paper and "<b>CT</b>" not in paper


def test_tiers_on_the_command_line(tmp_path):
    data, model = str(tmp_path / "data.csv"), str(tmp_path / "model.json")
    X.assign(y=Y).to_csv(data, index=False)
    tiers = [word for name, action in TIERS.items() for word in ("--tier", f"{name}={action}")]
    goals = ["--min-sensitivity", "0.9", "--max-flagged", "0.15"]
    run = CliRunner(catch_exceptions=False).invoke
    fitted = run(main, ["fit", data, "--target", "y", "--points", *tiers, *goals, "--out", model])
    assert re.search(r"Observe: \d+% of rows, with a risk of", fitted.output)
    answers = io.StringIO(run(main, ["predict", model, data]).stdout)
    assert pd.read_csv(answers).tier.tolist() == ufa.PointsClassifier(**GOALS).fit(X, Y).tier(X).tolist()


@pytest.mark.parametrize("estimator", ESTIMATORS)
@pytest.mark.parametrize(
    ("options", "told"),
    [
        ({"tiers": ["Low", "low", "High"]}, "name of its own"),
        ({"tiers": ["Low"]}, "Name from 2"),
        ({"tiers": ["Low", " ", "High"]}, "Give each tier a name"),
        ({"max_flagged": None}, "Three tiers need two goals"),
        ({"tiers": list("ABCD")}, "three tiers at most"),
        ({"min_sensitivity": 0.3, "max_flagged": 0.7}, "'Observe' would be empty.*fewer tiers"),
    ],
)
def test_bad_tiers_say_what_to_change(estimator, options, told):
    with pytest.raises(ufa.UfaError, match=told):
        estimator(**GOALS | options).fit(X[:600], Y[:600])


def test_a_rule_follows_its_tier_to_a_new_name():
    study = ufa.Study(X.assign(y=Y), "y")
    study.set_options(**GOALS)
    study.add_rule("h >= 72 [tier Scan]", required=True)
    study.set_options(tiers=["Discharge", "Observe", "Admit"])
    assert study.rules[0].tier == "Admit"
