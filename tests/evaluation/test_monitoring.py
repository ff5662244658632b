"""A model that has been handed over: its figures month by month, and the alarm when they fall."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import ufa_widgets as ufa
from ufa_widgets.app.cli import main
from ufa_widgets.errors import UfaError
from ufa_widgets.evaluation.cohorts.decline import falls
from ufa_widgets.evaluation.measures.estimates import Share
from ufa_widgets.models.baseline import Baseline, Figure

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def loans(count, seed, precision=0.6):
    """Those with x over 8 default with this chance. There are 1,000 in each month."""
    random = np.random.default_rng(seed)
    x, place = random.integers(0, 101, count) / 10, np.arange(count)
    days = pd.to_datetime(
        pd.DataFrame({"year": 2025, "month": place // 1000 % 12 + 1, "day": place % 28 + 1})
    )
    risk = np.where(x > 8, precision, 0.05)
    frame = pd.DataFrame({"x": x, "z": random.normal(size=count).round(1), "day": days})
    return frame.assign(bad=np.where(random.random(count) < risk, "yes", "no"))


def learned(seed):
    study = ufa.Study(loans(3000, seed).drop(columns="day"), "bad", validation=0.3, test=0)
    study.set_options(effort="quick", budget=2)
    return study.solve_points()


@pytest.fixture(scope="module")
def result():
    return learned(0)


@pytest.fixture
def run(result, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result.model.save("model.json")

    def validate(frame, options=""):
        frame.to_csv("new.csv", index=False, date_format="%d.%m.%Y")
        return CliRunner().invoke(main, f"validate model.json new.csv --fail-on-shift {options}".split())

    return validate


def test_a_saved_model_carries_its_held_out_figures(result, run):
    saved = json.loads(Path("model.json").read_text())["baseline"]
    assert saved["source"] == "validation"
    assert saved["figures"]["ppv"] == [result.validation.ppv.value, result.validation.ppv.total]


def test_shuffled_outcomes_fail_although_nothing_has_shifted(run):
    month = loans(1000, 1)
    assert run(month).exit_code == 0
    said = run(month.assign(bad=month.bad.sample(frac=1, random_state=0).to_numpy()))
    assert said.exit_code == 3 and "Alarm: Precision (PPV) has fallen" in said.stdout
    assert "Shift:" not in said.stdout and "No shift" not in said.stdout


def test_healthy_years_are_quiet_and_a_halved_precision_is_caught():
    alarms, caught = 0, 0
    for seed in range(20):
        model, year, month = learned(seed).model, loans(12_000, 100 + seed), loans(1000, 200 + seed, 0.3)
        found = ufa.validate(model, year, year.bad, over="day")
        alarms += bool(found.alarms or len(found.shifts))
        caught += bool(ufa.validate(model, month, month.bad).alarms)
    # In one of these months, chance keeps the precision at 41%.
    assert alarms <= 2 and caught >= 19


def test_the_month_in_which_it_died_is_named_and_drawn(run):
    year = loans(6000, 2)
    year.loc[4000:4999, "bad"] = loans(6000, 2, 0.25).bad
    year.loc[5000:, "bad"] = None  # not known yet
    year.loc[:2, "day"] = None
    said = run(year, "--over day --report report.html")
    assert said.exit_code == 3 and "In no period, for lack of a value in 'day': 3 rows" in said.stdout
    assert {line.split()[1] for line in said.stdout.split("\n") if line.startswith("Alarm: 20")} == {
        "2025-05:"
    }
    report = Path("report.html").read_text(encoding="utf-8")
    assert report.count(", by period") == 4 and "2025-06" in report and "a period with an alarm" in report


def test_each_period_has_the_figures_and_shifts_of_its_own_rows(result):
    rows = loans(3000, 3).assign(w=np.resize([1.0, 3.0], 3000), quarter=np.repeat([10, 9, 11], 1000))
    rows.loc[2000:, "x"] += 3
    found = ufa.validate(result.model, rows, rows.bad, sample_weight="w", over="quarter")
    alone = ufa.validate(result.model, rows[:1000], rows.bad[:1000], sample_weight="w").figures
    assert found.by_period.period.tolist() == ["9", "10", "11"]
    assert found.by_period.ppv[1] == alone.ppv.value and found.by_period.ppv_low[1] == alone.ppv.interval[0]
    assert (found.by_period.shifts > 0).tolist() == [False, False, True]
    assert ufa.validate(result.model, rows, over="day").by_period.sensitivity.isna().all()


@pytest.mark.parametrize(("over", "words"), [("dya", "Did you mean 'day'"), ("id", "1,000 values")])
def test_a_column_that_gives_no_periods_is_refused(result, over, words):
    with pytest.raises(UfaError, match=words):
        ufa.validate(result.model, loans(1000, 4).assign(id=range(1000)), over=over)


@pytest.mark.parametrize("overridden", [0, 0.1])
def test_declined_rows_have_no_outcome(result, run, overridden):
    month = loans(1000, 5)
    declined = (result.model.predict(month) == "yes") & (month.index >= 1000 * overridden)
    said = run(month.assign(bad=month.bad.mask(declined)))
    assert said.exit_code == 0 and "Sensitivity and specificity cannot be had" in said.stdout
    assert "Caught" not in said.stdout
    worse = month.bad.mask(month.index % 4 == 0, "yes").mask(declined)
    assert "Alarm: NPV has fallen" in run(month.assign(bad=worse)).stdout


def test_outcomes_that_are_missing_at_random_still_give_figures(result):
    month = loans(1000, 6)
    assert ufa.validate(result.model, month, month.bad.mask(month.index % 2 == 0)).figures.rows == 500


def test_a_goal_that_is_clearly_missed_needs_no_outcomes():
    old, month = loans(2000, 7), loans(1000, 8)
    model = ufa.PointsClassifier(max_flagged=0.25).fit(old[["x", "z"]], old.bad)
    assert not ufa.validate(model, month).alarms
    assert "clearly missed" in ufa.validate(model, month.assign(x=month.x + 1.5)).alarms[0]
    dead = loans(1000, 8, 0.25)
    assert "on the training rows" in ufa.validate(model, dead, dead.bad).alarms[0]


def test_months_with_too_little_follow_up_still_have_shifts():
    rows = loans(3000, 9)
    days = np.random.default_rng(0).exponential(np.where(rows.x > 8, 30, 600))
    limit = np.where(rows.index < 2000, 200, 20)
    event, time = days < limit, np.minimum(days, limit)
    model = ufa.PointsClassifier(horizon=90).fit(rows[["x"]][:1000], event[:1000], time=time[:1000])
    found = ufa.validate(model, rows, event, time=time, over="day")
    assert found.by_period.ppv.isna().tolist() == [False, False, True] and not found.alarms
    assert any(note.startswith("2025-03 has no figures") for note in found.notes)


def test_a_weak_model_that_has_become_chance_raises_an_alarm(result):
    """Neither sensitivity nor specificity nor precision has clearly fallen."""
    figures = {"sensitivity": Figure(0.8, 240), "specificity": Figure(0.42, 470), "ppv": Figure(0.41, 470)}
    weak = replace(result.model._model, baseline=Baseline("validation", figures))
    dead = {"sensitivity": Share(67, 100), "specificity": Share(66, 200), "ppv": Share(67, 201)}
    (alarm,) = falls(weak, dead)
    assert "has fallen to 100%, from 122%" in alarm
    assert not list(falls(weak, {"sensitivity": Share(76, 100), "specificity": Share(78, 200)}))


def test_a_job_does_not_pass_for_lack_of_the_outcomes_name(run):
    month = loans(300, 1)
    for other in (month.rename(columns={"bad": "defaulted"}), month.rename(columns={"bad": "bad_2"})[:1]):
        assert "Name it with --target" in run(other).stderr
    assert run(other, "--target none").exit_code == run(month.drop(columns="bad")).exit_code == 0
    assert "The report is HTML" in run(month, "--report r.pdf").stderr and not Path("r.pdf").exists()


def test_the_latest_alarms_are_shown_and_so_is_a_lone_npv(result, run):
    year = loans(8000, 1)
    said = run(
        year.assign(bad=np.where(result.model.predict(year) == "no", year.bad.mask(year.z > 0, "yes"), None)),
        "--over day --report r.html",
    )
    shown = Path("r.html").read_text(encoding="utf-8").partition("earlier alarms")[0]
    assert " npv " in said.stdout and "2025-08: NPV" in shown and "2025-01: NPV" not in shown


def test_under_follow_up_a_goal_has_one_figure_and_the_command_gives_months(run):
    rows = loans(3000, 9)
    random = np.random.default_rng(0)
    days, seen = random.exponential(np.where(rows.x > 8, 30, 600)), random.uniform(0, 40 * rows.x + 1)
    rows = rows.assign(bad=days < seen, days=np.minimum(days, seen))
    study = ufa.Study(rows.drop(columns="day"), "bad", time="days", horizon=90)
    study.set_options(tiers=["Low", "Mid", "High"], min_sensitivity=0.9, max_flagged=0.3)
    model, new = study.solve_points().model, rows.assign(x=rows.x + 3)
    found = ufa.validate(model, new, new.bad, time=["days"], over="day")
    assert found.tier_lines[2].size.value == (model.tier(new) == "High").mean()
    assert f"in High is clearly missed, at {found.tier_lines[2].size}" in found.alarms[0]
    assert not any("in High" in note for note in found.notes)
    model.save("model.json")
    assert "2025-03" in run(new, "--over day").stdout


def test_a_model_without_figures_says_so(run):
    saved = json.loads(Path("model.json").read_text())
    del saved["baseline"]
    Path("model.json").write_text(json.dumps(saved))
    assert "a fall in them cannot be noticed" in run(loans(1000, 1)).stdout


def test_the_fit_command_gives_held_out_figures(run):
    loans(600, 10).to_csv("old.csv", index=False)
    for option, source in (("", "cross-validation"), ("--no-held-out", "training")):
        said = CliRunner().invoke(main, f"fit old.csv --target bad --points --out fit.json {option}".split())
        assert ("by cross-validation: sensitivity" in said.stdout) == (not option)
        assert json.loads(Path("fit.json").read_text())["baseline"]["source"] == source
