"""Outcomes that take time."""

import json
import re
import runpy

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from evaluation.known_truth import VARIABLES, followed, one_censored_check, people, shares

import ufa_widgets as ufa
from ufa_widgets.app.cli import main
from ufa_widgets.tables.rows.timelike import is_named_as_time, suggested_horizon
from ufa_widgets.widgets.core.outcome_form import OutcomeForm

pytestmark = pytest.mark.filterwarnings("ignore::ufa_widgets.errors.TableWarning")
FORMS = [ufa.RuleSetClassifier, ufa.PointsClassifier]
FIVE_YEARS = {"time": "days", "horizon": 1826}


def table(rows=1200, seed=0, competing=False):
    return followed(np.random.default_rng(seed), rows, competing)[[*VARIABLES, "ward", "days", "event"]]


def kaplan_meier(rows, horizon=1826):
    """Aalen and Johansen's risk, by the textbook's loop."""
    free, risk = 1.0, 0.0
    for time in np.unique(rows.days[(rows.event > 0) & (rows.days <= horizon)]):
        at_risk, now = (rows.days >= time).sum(), rows.event[rows.days == time]
        risk, free = risk + free * (now == 1).sum() / at_risk, free * (1 - (now > 0).sum() / at_risk)
    return risk


def text_of(html):
    return " ".join(re.sub(r"(?s)<(style|script).*?</\1>|<[^>]+>", " ", html).split())


@pytest.mark.parametrize("competing", [False, True])
@pytest.mark.long
def test_half_censored_gives_the_uncensored_truth_and_intervals_that_cover(competing):
    found = shares(lambda _, rng: one_censored_check(rng, competing), "plain rows", 300)
    assert 0.4 < found.pop("censored") < 0.6
    assert (found.filter(like="error").abs() < 0.015).all(), found
    assert found.filter(like="covers").between(0.92, 0.99).all(), found


@pytest.mark.parametrize("competing", [False, True])
def test_the_weights_give_exactly_the_textbooks_risk_with_ties(competing):
    frame = table(competing=competing).assign(days=lambda rows: rows.days // 200 * 200)
    given = {"horizon": 1800, "competing": 2 if competing else None}
    model = ufa.PointsClassifier(**given).fit(frame.drop(columns="event"), frame.event, time="days")
    check = ufa.validate(model, frame, frame.event, by="ward")
    caught, missed, *_ = totals = check.figures.weighted
    assert check.risk == pytest.approx(kaplan_meier(frame, 1800)) == (caught + missed) / sum(totals)
    assert check.figures.all_rows == 1200 and check.subgroups.rows.sum() == 1200
    flagged = frame[model.predict(frame) == 1]
    for row in check.curves().query("answer == 'alert'").itertuples():
        assert (row.risk, row.at_risk) == (
            pytest.approx(kaplan_meier(flagged, row.time)),
            (flagged.days >= row.time).sum(),
        )


@pytest.mark.parametrize("form", FORMS)
def test_every_route_and_unit_gives_one_model(form, tmp_path, monkeypatch):
    frame, name = table(), form._form.form
    X, start = frame[[*VARIABLES, "ward"]], pd.Timestamp("2001-03-04") + pd.to_timedelta(np.arange(1200), "D")
    dated = X.assign(seen=start, last_seen=start + pd.to_timedelta(frame.days, "D"), event=frame.event)
    monkeypatch.chdir(tmp_path)
    dated.to_csv("t.csv", index=False, date_format="%d/%m/%Y")
    line = [
        "fit",
        "t.csv",
        "--target",
        "event",
        "--start",
        "seen",
        "--time",
        "last_seen",
        "--horizon",
        "5 years",
        "--out",
        "m.json",
    ]
    assert (
        CliRunner().invoke(main, line + ["--points"] * (name == "points"), catch_exceptions=False).exit_code
        == 0
    )
    study = ufa.Study(dated, "event", time=("seen", "last_seen"), horizon="5 years", validation=0, test=0)
    models = [
        form(horizon=1826).fit(X, frame.event, time=frame.days),
        form(horizon=1826 / 7, time_unit="weeks").fit(X, frame.event, time=frame.days.to_numpy() / 7),
        form(horizon="5 years").fit(X, frame.event, time=dated.last_seen - dated.seen),
        study.session.result(form=name).model,
        ufa.load_model("m.json"),
    ]
    for model in models:
        assert model.predict_proba(X) == pytest.approx(models[0].predict_proba(X))
        assert "within 5 years" in model.to_sql() and "within 5 years" in model.to_python()
    assert json.loads((tmp_path / "m.json").read_text())["predicts"] == "event = 1 within 5 years"
    own = ufa.validate(models[0], frame, frame.event)
    assert (
        f"Observed risk {own.risk:.1%}"
        in CliRunner().invoke(main, "validate m.json t.csv --report r.html").output
    )
    assert "Still at risk" in (tmp_path / "r.html").read_text(encoding="utf-8")
    in_years = ufa.validate(models[0], X, frame.event, time=(frame.days / 365.25).rename("years"))
    assert in_years.risk == pytest.approx(own.risk, abs=0.002)
    assert models[0].score(frame, frame.event) == pytest.approx(own.figures.accuracy.value)


def test_follow_up_is_no_predictor_by_any_route_until_someone_says_what_it_is(tmp_path):
    frame = table()
    X = frame.drop(columns="event")
    with pytest.warns(ufa.TableWarning, match="'days' looks like follow-up"):
        study = ufa.Study(frame, "event")
    with pytest.warns(ufa.TableWarning, match="'days' looks like follow-up"):
        assert "days" not in ufa.RuleSetClassifier().fit(X, frame.event).rules_.variables
    assert "days" not in set(ufa.find_thresholds(X, frame.event).variable)
    study.add_variable("weeks", "days / 7")
    study.add_rule("days < 600")
    assert not {"days", "weeks"} & {*study.solve().rules.variables, *study.solve_points().rules.variables}
    for paper in (study.card(), study.report(resamples=1).split("<h2>")[0]):
        assert "Follow-up is ignored" in paper
    study.set_column("days", use=True)
    (tmp_path / "rebuild.py").write_text(study.to_script(), encoding="utf-8")
    rebuilt = runpy.run_path(str(tmp_path / "rebuild.py"))["rebuild"](frame)
    for one in (study, rebuilt, study.with_new_data(frame[5:]), ufa.Study(frame, "event", time=False)):
        assert {"days", "weeks"} & set(one.solve().rules.variables) and "is ignored" not in one.card()
    assert "days" in ufa.RuleSetClassifier().fit(X, frame.event, time=False).rules_.variables


def test_cutting_follow_up_leads_to_the_same_question():
    for start in (
        lambda **given: ufa.Study(table(), "days", **given),
        lambda **given: ufa.Study(table(), "event").set_outcome("days", **given),
    ):
        for given in ({"cut": "<= 1826"}, {}):
            with pytest.raises(
                ufa.UfaError, match="how long each row was followed until 'event'.*time='days'"
            ):
                start(**given)
        start(cut="<= 1826", time=False)


@pytest.mark.parametrize(
    "name",
    ["days", "futime", "OS_MONTHS", "Survival Months", "time_to_event", "rtime", "tenure", "lastSeenDate"],
)
def test_names_of_follow_up(name):
    assert is_named_as_time(name)


@pytest.mark.parametrize(
    "name",
    ["years_employed", "days since surgery", "age_years", "prothrombin_time", "month", "hours_per_week"],
)
def test_names_of_other_times(name):
    assert not is_named_as_time(name)


def test_a_loans_duration_stays_a_predictor():
    frame = people(np.random.default_rng(0), 1000)
    assert (
        "duration"
        in ufa.RuleSetClassifier()
        .fit(frame[["age"]].set_axis(["duration"], axis=1), frame.case)
        .rules_.variables
    )


def test_the_suggested_horizon_is_round_and_supported():
    times, ended = np.linspace(1, 4000, 500), np.zeros(500, dtype=bool)
    assert [
        suggested_horizon(times / k, ended, unit) for k, unit in ((1, "days"), (30.4, "months"), (1, ""))
    ] == [1826, 60, 1000]


@pytest.mark.parametrize("form", ["rules", "points"])
def test_the_whole_loop_works_at_the_horizon(form, tmp_path):
    frame, there = table(1500, competing=True), table(seed=1, competing=True)
    study = ufa.Study(frame, "event", **FIVE_YEARS, competing=2, site="ward", path=tmp_path / "s.ufa")
    study.set_wording(outcome="relapse")
    study.set_options(form=form, min_sensitivity=0.8)
    study.add_benchmark("old", "age >= 65")
    check = study.add_cohort(
        "there",
        there.rename(columns={"days": "months"}).assign(months=there.days / 30.4375),
        columns={"days": "months"},
    )
    assert (
        check.risk == pytest.approx(kaplan_meier(there), abs=0.002) and check.figures.sensitivity.value > 0.75
    )
    assert study.by_site().rows["pooled"] == study.subgroups("smoker").rows.sum() == 1200
    assert study.curves().query("time == 0").at_risk.sum() == 1200
    assert study.decision_curve("there")["alert on everyone"].iloc[0] == pytest.approx(check.risk, abs=0.02)
    assert "relapse within 5 years" in study.card() and "Cumulative incidence" in study.report(resamples=2)
    before = study.session.result().model.predict_proba(frame)[:, 1].mean()
    study.set_horizon("2 years")
    model = study.session.result().model
    assert model.predict_proba(frame)[:, 1].mean() == pytest.approx(kaplan_meier(frame, 730), abs=0.02)
    assert "relapse within 2 years" in study.card() and "Cohort there" not in study.card()
    (tmp_path / "rebuild.py").write_text(study.to_script(), encoding="utf-8")
    for other in (ufa.Study.open(study.path), runpy.run_path(str(tmp_path / "rebuild.py"))["rebuild"](frame)):
        assert other.session.result().model.predict_proba(frame) == pytest.approx(model.predict_proba(frame))
    moved = study.with_new_data(frame.rename(columns={"days": "fu"}), renamed={"days": "fu"})
    assert str(moved.state.outcome) == "event = 1 within 2 years"
    study.undo()
    assert study.session.result().model.predict_proba(frame)[:, 1].mean() == before


@pytest.mark.parametrize("kind", ["sampling", "counts", "amount"])
def test_follow_up_goes_with_each_kind_of_weight(kind):
    frame = table(500).assign(w=np.arange(500) % 3 + 1)
    study = ufa.Study(frame, "event", **FIVE_YEARS, weight="w", weight_kind=kind)
    study.set_options(max_flagged=0.3, form="points")
    there = table(500, seed=1).assign(w=frame.w)
    expected = kaplan_meier(there if kind == "amount" else there.loc[there.index.repeat(there.w)])
    assert study.add_cohort("there", there).risk == pytest.approx(expected)
    assert "Summary" in study.report(resamples=1)


def test_a_subgroup_or_a_site_that_is_followed_too_briefly_has_no_figures():
    frame = table()
    late = (frame.ward == "C") & (frame.days > 700)
    frame.loc[late, ["days", "event"]] = 700, 0
    study = ufa.Study(frame, "event", **FIVE_YEARS, site="ward")
    assert list(study.subgroups("ward").group) == ["A", "B", "C (followed too briefly)"]
    assert study.by_site().attrs["followed_briefly"] == ["C"]


@pytest.mark.parametrize(
    ("changed", "given", "words"),
    [
        (
            lambda f: f.assign(days=f.days.mask(f.index == 6, -1)),
            {},
            "'days' is negative in 1 .* row 7.*horizon of up to",
        ),
        (
            lambda f: f.assign(days=f.days.mask(f.index < 3)),
            {},
            "'days' is missing .* 3 of .*horizon of up to",
        ),
        (
            lambda f: f.assign(
                a=pd.Timestamp("2020"), b=pd.Timestamp("2020") + pd.to_timedelta(f.days - 30, "D")
            ),
            {"time": ("a", "b")},
            "'b' lies before its start 'a'.*horizon of up to",
        ),
        (lambda f: f.assign(b=pd.Timestamp("2020")), {"time": "b"}, "needs a start"),
        (None, {"horizon": "30 years"}, "30 years lies beyond the follow-up.*horizon of up to"),
        (
            lambda f: f.assign(days=np.where(f.index % 100, f.days.clip(0, 900), 2000)),
            {},
            "still followed at 5 years, too few.*up to 900 days",
        ),
        (None, {"horizon": 0}, "above 0"),
        (None, {"horizon": "soon"}, "such as '5 years'"),
        (None, {"horizon": None}, "go together"),
        (
            lambda f: f.rename(columns={"days": "fu"}),
            {"time": "fu", "horizon": "5 years"},
            "unit is not known.*time_unit",
        ),
        (lambda f: f.assign(event=f.index % 3), {}, "which rule the event out"),
        (None, {"competing": "died"}, "no class 'died' to be a competing event"),
    ],
)
def test_bad_follow_up_names_the_cause_and_loses_nothing(changed, given, words, tmp_path):
    frame = changed(table()) if changed else table()
    with pytest.raises(ufa.UfaError, match=words):
        ufa.Study(frame, "event", **FIVE_YEARS | given, path=tmp_path / "s.ufa")
    assert not list(tmp_path.iterdir())
    study = ufa.Study(frame, "event", positive=1)
    with pytest.raises(ufa.UfaError, match=words):
        study.set_outcome("event", **FIVE_YEARS | given)
    assert len(study.history) == 1


def test_a_cohort_must_reach_the_horizon_and_the_message_gives_one_that_works():
    study, there = ufa.Study(table(), "event", **FIVE_YEARS), table(seed=1).query("days < 1000")
    with pytest.raises(ufa.UfaError, match="beyond the follow-up of all") as refusal:
        study.add_cohort("short", there)
    with pytest.raises(ufa.UfaError, match="no 'days'"):
        study.add_cohort("untimed", there.drop(columns="days"))
    assert not study.state.cohorts
    longest = float(re.search(r"up to (\d+) days", str(refusal.value))[1])
    check = ufa.validate(study.solve_points().model, there, there.event, horizon=longest)
    assert check.risk == pytest.approx(kaplan_meier(there, longest)) and check.calibration is None


def test_rotterdam_holds_on_gbsg(public_table):
    here, there = public_table("rotterdam_followup"), public_table("gbsg_followup")
    model = ufa.PointsClassifier(horizon=1826).fit(here.drop(columns="event"), here.event, time="days")
    check = ufa.validate(model, there, there.event)
    print(model.items_, check)
    assert check.risk == pytest.approx(0.5084, abs=5e-5)
    assert check.auroc >= 0.677 and 0.9 <= check.calibration.ratio <= 1.1


@pytest.mark.parametrize(
    ("name", "labels", "event"),
    [
        ("status", (1, 2), 2),
        ("s", ("0:LIVING", "1:DECEASED"), "1:DECEASED"),
        ("s", ("NED", "Recurred"), "Recurred"),
        ("censored", (1, 0), None),
        ("s", ("A", "B"), None),
    ],
)
def test_the_event_is_never_guessed_to_be_the_rarer_class(name, labels, event):
    frame = table(400)
    frame = frame.drop(columns="event").assign(**{name: np.array(labels)[frame.event]})
    if event is None:
        with pytest.raises(ufa.UfaError, match="is the event"):
            ufa.Study(frame, name, **FIVE_YEARS)
    else:
        assert ufa.Study(frame, name, **FIVE_YEARS).state.outcome.positive == event


def test_another_unit_is_converted_or_noticed_by_every_route(tmp_path, monkeypatch):
    frame, there = table(competing=True), table(seed=1, competing=True)
    monthly = frame.rename(columns={"days": "months"}).assign(months=frame.days / 30.4375)
    study = ufa.Study(monthly, "event", time="months", horizon=60, competing=2)
    risk, model = pytest.approx(kaplan_meier(there), abs=0.002), study.solve_points().model
    assert study.with_new_data(there, renamed={"months": "days"}).state.outcome.follow_up.horizon == 1826
    worded = there.assign(
        event=there.event.map({0: "well", 1: "back", 2: "dead"}), days=pd.to_timedelta(there.days, "D")
    )
    assert study.add_cohort("worded", worded, time="days", positive="back", competing="dead").risk == risk
    mislabelled = there.rename(columns={"days": "months"})
    assert "in another unit" in " ".join(ufa.validate(model, mislabelled, there.event).notes)
    assert ufa.validate(model, mislabelled, there.event, time_unit="days").risk == risk
    monkeypatch.chdir(tmp_path)
    model.save("m.json")
    there.to_csv("t.csv", index=False)
    assert (
        f"risk {kaplan_meier(there):.1%}"
        in CliRunner().invoke(main, "validate m.json t.csv --rename months=days").output
    )


def test_durations_and_dates_as_whole_numbers_are_days():
    frame, start = table(600), pd.Timestamp("2001-03-04")
    span = pd.to_timedelta(frame.days, "D")
    numbered = frame.drop(columns="days").assign(
        a=20010304, b=(start + span).dt.strftime("%Y%m%d").astype(int)
    )
    studies = [
        ufa.Study(rows, "event", time=time, horizon="5 years")
        for rows, time in ((frame, "days"), (frame.assign(days=span), "days"), (numbered, ("a", "b")))
    ]
    assert len({study.solve().training for study in studies}) == 1


@pytest.mark.parametrize("unit", ["s", "us", "ns"])
def test_a_files_durations_are_days_however_it_stores_them(unit, tmp_path):
    frame = table(600).round({"days": 0})
    frame.assign(days=pd.to_timedelta(frame.days, "D").dt.as_unit(unit)).to_parquet(tmp_path / "t.parquet")
    stored = ufa.read_table(tmp_path / "t.parquet")
    ufa.Study(stored, "event", **FIVE_YEARS).save_copy(tmp_path / "s.ufa")
    reopened, plain = ufa.Study.open(tmp_path / "s.ufa"), ufa.Study(frame, "event", **FIVE_YEARS)
    assert reopened.solve().training == plain.solve().training
    for study in (reopened, plain):
        study.set_horizon("3 years")
        checks = [ufa.validate(study.solve().model, rows, rows.event) for rows in (stored, frame)]
        checks += [study.add_cohort("Stored", stored), study.add_cohort("Plain", frame)]
        assert len({check.figures.sensitivity.value for check in checks}) == 1
    assert OutcomeForm(stored, "event").timing == OutcomeForm(frame, "event").timing


def test_with_the_time_given_its_copies_are_left_out_and_other_times_are_not():
    frame = (
        table()
        .assign(exposure=lambda f: f.days / 365.25, tenure=lambda f: 60 - 10 * f.marker)
        .drop(columns="marker")
    )
    study = ufa.Study(frame, "event", **FIVE_YEARS)
    study.set_outcome("event", positive=1)
    used = study.solve_points().rules.variables
    assert "tenure" in used and "exposure" not in used and study.state.outcome.follow_up


@pytest.mark.parametrize(
    ("event", "other"),
    [
        ("non-survivor", "discharged"),
        ("Nonsurvivor", "survivor"),
        ("not alive", "ok"),
        ("did not survive", "survived"),
        ("uncensored", "censored"),
    ],
)
def test_a_denial_of_survival_is_the_event(event, other):
    rows = table(400)
    rows["event"] = np.where(rows.event == 1, event, other)
    assert ufa.Study(rows, "event", **FIVE_YEARS).state.outcome.positive == event


@pytest.mark.parametrize("kind", ["Int64", "Float64", "float"])
def test_an_empty_column_of_follow_up_is_refused_by_name(kind):
    rows = table(400).assign(days=pd.Series([None] * 400, dtype=kind))
    with pytest.raises(ufa.UfaError, match="days"):
        ufa.RuleSetClassifier(horizon=1826).fit(rows.drop(columns="event"), rows.event, time="days")


@pytest.mark.parametrize("competing", [False, True])
def test_a_copy_of_how_follow_up_ended_is_no_predictor_though_late_events_hide_it(competing):
    frame = table(competing=competing)
    frame = frame.assign(lost=1 * (frame.event == 0), cause=np.where(frame.event == 1, "tumour", None))
    asked = {"time": "days", "horizon": 500} | ({"competing": 2} if competing else {})
    assert ((frame.event == 1) & (frame.days > 500)).mean() > 0.05
    result = ufa.Study(frame, "event", **asked).solve_points()
    assert any("'lost'" in caution and "'cause'" in caution for caution in result.cautions)
    estimators = [form(horizon=500, competing=asked.get("competing")) for form in FORMS]
    fitted = [one.fit(frame.drop(columns="event"), frame.event, time="days") for one in estimators]
    for model in (result.model, *fitted):
        assert not {"lost", "cause"} & set(model._model.rules.variables)


def test_the_time_is_suspected_by_its_name_and_never_a_column_of_two_values():
    frame = table().rename(columns={"event": "Recurrence"})
    unrelated = np.random.default_rng(0).permutation(frame.days)
    frame = frame.assign(Censor=1 - frame.Recurrence, ptime=frame.pop("days"), TimeToRecurrence=unrelated)
    assert OutcomeForm(frame, "Recurrence").suspect.time == "TimeToRecurrence"
    with pytest.warns(ufa.TableWarning, match="time='TimeToRecurrence'"):
        ufa.Study(frame.drop(columns="Censor"), "Recurrence")
