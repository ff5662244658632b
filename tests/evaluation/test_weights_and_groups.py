"""Each kind of weight, and groups, by every route."""

import re

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from evaluation.known_truth import VARIABLES, people, the_score

import ufa_widgets as ufa
from ufa_widgets.app.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::ufa_widgets.errors.TableWarning")
FORMS = [ufa.RuleSetClassifier, ufa.PointsClassifier]


def table(rows=1500, seed=0, visits=1):
    return people(np.random.default_rng(seed), rows, visits)[[*VARIABLES, "case", "amount", "who"]]


def text_of(html):
    return " ".join(re.sub(r"(?s)<(style|script).*?</\1>|<[^>]+>", " ", html).split())


def test_sampling_the_non_cases_changes_the_risks_and_not_the_items():
    frame = table(6000)
    frame = pd.concat([frame[frame.case == 1][:300], frame[frame.case == 0][:300]])
    scores = [
        ufa.PointsClassifier().fit(frame[VARIABLES], frame.case, np.where(frame.case == 1, 1, weight))
        for weight in (1, 24.95, 25)
    ]
    assert len({tuple(score.total_points(frame)) for score in scores}) == 1 and len(scores[0].items_) >= 3
    plain, weighted = (score.predict_proba(frame)[:, 1] for score in scores[:2])
    assert plain / (1 - plain) / (weighted / (1 - weighted)) == pytest.approx(24.95, rel=0.02)


@pytest.mark.parametrize("form", FORMS)
def test_scaling_every_weight_changes_nothing(form):
    frame = table(600)
    one, other = (form().fit(frame[VARIABLES], frame.case, frame.amount * factor) for factor in (1, 1000))
    assert one.predict_proba(frame) == pytest.approx(other.predict_proba(frame), abs=1e-3)


def test_counts_are_the_longer_table():
    frame = table(5000)[[*VARIABLES, "case"]]
    counted = frame.groupby(list(frame)).size().reset_index(name="n")
    short = ufa.validate(the_score(), counted, counted.case, sample_weight="n", weight_kind="counts")
    long = ufa.validate(the_score(), frame, frame.case)
    assert short.figures == long.figures and short.rows == 5000
    assert short.figures.sensitivity.interval == pytest.approx(long.figures.sensitivity.interval)
    assert short.auroc.interval == pytest.approx(long.auroc.interval)
    assert short.calibration.slope.interval == pytest.approx(long.calibration.slope.interval)
    study = ufa.Study(counted, "case", weight="n", weight_kind="counts")
    assert study.solve().training.rows + study.solve().validation.rows + study.reveal_test().rows == 5000


@pytest.mark.parametrize("form", FORMS)
def test_amounts_catch_the_most_money_within_a_number_of_reviews(form):
    frame, new = table(6000), table(40_000, seed=1)
    for rows in (frame, new):
        rows["amount"] = np.where(rows.smoker == "yes", 1000.0, 10.0)
    by_case = form(max_flagged=0.1).fit(frame[VARIABLES], frame.case)
    by_money = form(max_flagged=0.1, weight_kind="amount").fit(frame[VARIABLES], frame.case, frame.amount)
    money = [(new.amount * new.case)[model.predict(new) == 1].sum() for model in (by_case, by_money)]
    assert money[1] > 1.15 * money[0] and 0.06 < by_money.predict(new).mean() <= 0.105
    figures = ufa.validate(by_money, new, new.case, sample_weight="amount").figures
    assert figures.sensitivity.value == pytest.approx(money[1] / (new.amount * new.case).sum())
    assert figures.flagged.value == pytest.approx(by_money.predict(new).mean())


def test_the_card_says_what_each_share_is_of():
    frame = table().drop(columns="who")
    study = ufa.Study(frame[:900], "case", weight="amount")
    study.add_cohort("bare", frame[900:].drop(columns="amount"))
    card = text_of(study.card())
    assert (
        "Shares are weighted by amount" in card
        and "bare: The model was learned with weights (amount)" in card
    )
    study = ufa.Study(frame, "case", weight="amount", weight_kind="amount")
    cases = study.solve().validation.cases_caught.value
    assert f"is of the cases’ amount; by number, {cases:.0%} of the cases" in text_of(study.card())


def test_a_few_huge_weights_give_a_report():
    frame = table(600).drop(columns="who")
    frame["amount"] = np.where(np.arange(600) % 100 == 0, 1e8, 1)
    for form in ("rules", "points"):
        study = ufa.Study(frame, "case", weight="amount")
        study.set_options(form=form)
        assert "Summary" in study.report(resamples=2)


def test_the_cohort_table_keeps_years_and_follows_weights():
    frame = table(800).drop(columns="who").assign(year=np.tile([2011, 2012, 2013, 2014], 200))
    assert "2012 (2011 to 2013)" in ufa.Study(frame, "case", test=0).report(resamples=1)
    frame["amount"] = np.where(frame.year == 2014, 100, 1)
    assert "2014 (2014 to 2014)" in ufa.Study(frame, "case", weight="amount").report(resamples=1)


def test_repeated_patients_stay_together_and_widen_the_intervals_by_every_route(tmp_path, monkeypatch):
    frame = table(150, visits=10).drop(columns="amount").rename(columns={"who": "patient_id"})
    study = ufa.Study(frame[:900], "case")
    parts = pd.Series(study.session.journal.source.parts).groupby(frame.patient_id[:900]).nunique()
    assert (parts == 1).all()
    model, there = study.solve().model, frame[900:]
    low, high = ufa.validate(model, there, there.case, groups=False).figures.specificity.interval
    grouped = ufa.validate(model, there, there.case).figures.specificity
    assert grouped.interval[1] - grouped.interval[0] > 1.8 * (high - low)
    assert study.add_cohort("there", there).figures.specificity.interval == grouped.interval
    monkeypatch.chdir(tmp_path)
    model.save("m.json")
    there.to_csv("a.csv", index=False)
    there.rename(columns={"patient_id": "whose"}).to_csv("b.csv", index=False)
    for line, is_grouped in {
        "a.csv": True,
        "a.csv --groups none": False,
        "b.csv --groups whose": True,
    }.items():
        assert (str(grouped) in CliRunner().invoke(main, f"validate m.json {line}").output) == is_grouped


@pytest.mark.parametrize("kind", ["sampling", "counts", "amount"])
def test_the_command_and_the_estimator_give_one_model(kind, tmp_path, monkeypatch):
    frame = table(100, visits=4).assign(amount=lambda rows: rows.amount.round() + 1)
    monkeypatch.chdir(tmp_path)
    frame.to_csv("t.csv", index=False)
    line = f"fit t.csv --target case --points --weight amount --weight-kind {kind} --groups who --out m.json"
    assert CliRunner().invoke(main, line, catch_exceptions=False).exit_code == 0
    offered = frame[VARIABLES + ["amount"] * (kind == "amount")]  # an amount is known beforehand
    own = ufa.PointsClassifier(weight_kind=kind).fit(offered, frame.case, frame.amount, frame.who)
    assert ufa.load_model("m.json").predict_proba(frame) == pytest.approx(own.predict_proba(frame))


@pytest.mark.parametrize(
    ("changed", "given", "words"),
    [
        ({"amount": -1}, {"weight": "amount"}, "'amount' is negative.*from 0 up"),
        ({"amount": "n/a"}, {"weight": "amount"}, "'amount' is missing.*from 0 up"),
        ({"amount": 0}, {"weight": "amount"}, "'amount' is zero.*above zero"),
        ({}, {"weight": "amount", "weight_kind": "counts"}, "'amount' is no whole number.*'sampling'"),
        ({"amount": 1e9}, {"weight": "amount", "weight_kind": "counts"}, "'amount' add up to.*Divide"),
        ({}, {"weight_kind": "amount"}, "there is none.*weight="),
        ({}, {"weight": "amount", "weight_kind": "money"}, "weight_kind.*amount"),
        ({}, {"weight": "amont"}, "weight must name a column.*amount"),
        ({"who": 1}, {"groups": "who"}, "'who' has one value only.*Name the column"),
        ({}, {"groups": "case"}, "groups must name a column.*other than the outcome"),
        ({"who": None}, {"site": "who"}, "'who' is missing.*Fill it in"),
        ({}, {"site": "who"}, "'who' has 600 values.*Name another column"),
    ],
)
def test_bad_weights_groups_and_sites_name_the_column_and_the_remedy(changed, given, words, tmp_path):
    with pytest.raises(ufa.UfaError, match=words):
        ufa.Study(table(600).assign(**changed), "case", path=tmp_path / "s.ufa", **given)
    assert not list(tmp_path.iterdir())


def test_a_model_counts_new_rows_as_its_own_counted_or_says_that_it_cannot():
    frame, new = table(300, visits=3), table(300, seed=1, visits=3)
    for rows in (frame, new):
        rows["amount"] = np.where(rows.case == 1, 1, 5.5)
    model = ufa.PointsClassifier().fit(frame.drop(columns="case"), frame.case, "amount", "who")
    assert "amount" not in "".join(model.items_.item)
    told, found = (
        ufa.validate(model, new, new.case, **given)
        for given in ({"sample_weight": "amount", "groups": "who"}, {})
    )
    assert found.figures.ppv.interval == told.figures.ppv.interval and found.shifts.empty
    notes = " ".join(ufa.validate(model, new[VARIABLES], new.case).notes)
    assert "learned with weights (amount)" in notes and "no column 'who'" in notes


def test_an_amount_is_a_predictor_unless_only_cases_have_one():
    frame = table(3000).drop(columns="who")
    for amounts, is_used in ((frame.amount**3, True), (frame.amount * frame.case, False)):
        study = ufa.Study(frame.assign(amount=amounts), "case", weight="amount", weight_kind="amount")
        study.set_options(max_flagged=0.1, form="points")
        assert ("amount" in study.solve_points().rules.variables) == is_used
    assert "ranks the amount at stake" in study.card() and "Risk by total" not in study.card()


def test_new_visits_of_the_studys_own_patients_are_no_other_cohort():
    frame = table(200, visits=6).drop(columns="amount")
    study = ufa.Study(frame[::2], "case", groups="who")
    assert study.add_cohort("others", table(200, seed=1, visits=3)).is_independent
    assert "still sealed" in study.report(resamples=1)
    again = frame[1::2].assign(marker=frame.marker + 0.01)
    assert study.add_cohort("again", again).repeated == 600
    assert "Cohort again" not in study.card() and "still sealed" not in study.report(resamples=1)
