"""`export`, the SELECT as a reviewer meets it, and the commands that write and check a copy."""

import re
import runpy
import sqlite3
from contextlib import closing

import numpy as np
import openpyxl
import pandas as pd
import pytest
from click.testing import CliRunner
from drawn_models import drawn

import ufa_widgets as ufa
from ufa_widgets.app.cli import main
from ufa_widgets.errors import OptionError, UfaError
from ufa_widgets.models.exports.spreadsheet import as_text

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RULES = ["lactate > 4 and age >= 65", "source in (lung, urine) and systolic_bp < 90", "albumin <= 2.5"]
SUFFIXES = [".xlsx", ".pmml", ".R", ".sql", ".py", ".json"]


@pytest.fixture(scope="module")
def patients():
    frame = ufa.load_dataset("sepsis").frame[:600]
    return frame.assign(source=np.resize(["lung", "urine", "skin", "gut"], len(frame)))


@pytest.fixture(scope="module")
def model(patients):
    lines = [f"{rule} [required]" for rule in RULES]
    return ufa.RuleSetClassifier(rules=lines, budget=5, effort="quick").fit(
        patients.drop(columns="died"), patients.died
    )


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    model.save("model.json")


def run(line):
    return CliRunner().invoke(main, line.split())


def test_five_conditions_fit_on_a_screen_and_stand_word_for_word(model):
    sql = model.to_sql(table="visits")
    assert len(sql.split("\n")) <= 55 and len(sql) < len(model.to_sql()) / 2
    assert all(f"/* {rule} */" in sql for rule in model.rules_)
    tests = sql.replace("_value", "").replace("'", "").replace(" AND ", " and ").replace(" IN ", " in ")
    assert all(f"WHEN {rule} THEN yes" in tests for rule in model.rules_)


def test_a_select_names_its_table_safely_and_needs_each_column(model, patients):
    name = 'a "b"; DROP TABLE c'
    with closing(sqlite3.connect(":memory:")) as database:
        patients.assign(age_value=0, prediction="old").to_sql(name, database)
        said = [row[0] for row in database.execute(model.to_sql(table=f"main.{name}"))]
        assert said == model.predict(patients).tolist()
        patients.drop(columns="age").to_sql("ageless", database)
        with pytest.raises(sqlite3.OperationalError, match="age"):
            database.execute(model.to_sql(table="ageless"))
    assert "`visits`" in model.to_sql("mysql", table="visits")


def test_a_select_of_more_columns_than_sqlite_joins():
    frame = pd.DataFrame(np.random.default_rng(0).integers(100, size=(200, 66))).add_prefix("x")
    lines = [f"{name} > 98 [required]" for name in frame]
    wide = ufa.RuleSetClassifier(rules=lines, budget=66, effort="quick").fit(frame, frame.max(axis=1) > 98)
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("cases", database)
        assert [row[0] for row in database.execute(wide.to_sql(table="cases"))] == wide.predict(
            frame
        ).tolist()


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_command_writes_each_format_with_its_cases(suffix, tmp_path):
    assert run(f"export model.json out{suffix}").stdout.split() == [f"out{suffix}", "out-check-cases.csv"]
    assert (tmp_path / f"out{suffix}").stat().st_size and len(pd.read_csv("out-check-cases.csv")) > 20


def test_a_workbook_holds_the_given_rows_and_their_other_columns_as_text(model, patients):
    patients[:7].rename(columns={"age": "years"}).assign(id=["=1+1", *["007"] * 6]).to_csv(
        "rows.csv", index=False
    )
    assert run("export model.json out.xlsx --rows rows.csv --rename age=years").exit_code == 0
    sheet = openpyxl.load_workbook("out.xlsx").worksheets[0]
    header, *rows = sheet.values
    ids = [sheet.cell(row, header.index("id") + 1) for row in (2, 3)]
    assert [(cell.value, cell.data_type) for cell in ids] == [("=1+1", "s"), ("007", "s")]
    assert [row[header.index("age")] for row in rows] == patients.age[:7].tolist()
    assert all(row[header.index("prediction")].startswith("=IF(") for row in rows)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("out.docx", "End it with .xlsx"),
        ("model.json", "is an input"),
        ("out.R --table visits", "ends in .sql"),
        ("out.sql --table a..b", "must be a name"),
        ("out.sql --dialect posgres", "Did you mean 'postgres'"),
        ("out.xlsx --sheet 2", "needs --rows"),
        ("nowhere/out.R", "folder that exists"),
    ],
)
def test_a_refused_export_writes_nothing(line, words, tmp_path):
    said = run(f"export model.json {line}")
    assert said.exit_code and words in said.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["model.json"]


@pytest.mark.parametrize(("suffix", "character"), [(".pmml", "\x01"), (".R", "\0")])
def test_what_a_target_cannot_hold_is_refused(suffix, character):
    frame = pd.DataFrame({"x": [0, 1] * 20})
    odd = ufa.RuleSetClassifier(positive=f"a{character}b").fit(frame, [f"a{character}b", "c"] * 20)
    with pytest.raises(UfaError, match="cannot hold"):
        odd.export(f"out{suffix}")


def test_too_many_rows_for_a_workbook(model, patients):
    with pytest.raises(OptionError, match="up to 100,000 rows"):
        model.export("out.xlsx", rows=patients.iloc[np.zeros(100_001, dtype=int)])


def test_every_export_says_the_horizon(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.integers(10, size=400)})
    years = random.exponential(np.where(frame.x > 6, 2, 30))
    timed = ufa.PointsClassifier(horizon=5, time_unit="years").fit(
        frame, years < 9, time=np.minimum(years, 9)
    )
    for suffix in SUFFIXES[1:]:
        assert "within 5 years" in timed.export(f"out{suffix}")[0].read_text(encoding="utf-8")
    assert "within 5 years" in openpyxl.load_workbook(timed.export("out.xlsx")[0])["In words"]["A1"].value


def test_a_study_records_an_export(patients):
    study = ufa.Study(patients, "died", validation=0.3)
    study.solve_points().model.export("out.pmml")
    assert [entry.details["form"] for entry, _ in study.session.journal.timeline.exports] == ["PMML"]


COPY = "(lactate > 4) & (age >= 65) | source.isin(['lung', 'urine']) & (systolic_bp < 90) | (albumin <= 2.5)"


def check_of(copy):
    """The command's verdict on a copy that is typed in pandas."""
    assert run("export model.json cases.csv").exit_code == 0
    cases = pd.read_csv("cases.csv")
    with open("copy.py", "w") as file:
        file.write(f"def flags(lactate, age, source, systolic_bp, albumin, **_): return {copy}")
    flags = runpy.run_path("copy.py")["flags"](**dict(cases.items()))
    cases.assign(prediction=np.where(flags, "YES", "no")).to_csv("answers.csv", index=False, sep=";")
    return run("check model.json answers.csv")


def test_a_right_copy_passes():
    said = check_of(COPY)
    assert said.exit_code == 0 and "agrees" in said.stdout


@pytest.mark.parametrize(
    ("right", "typed", "verdict"),
    [
        ("age >= 65", "age > 65", "“age >= 65” in .*: it has > in place of >="),
        ("age >= 65", "age >= 56", "“age >= 65” in .*: its cut is too low"),
        ("lactate > 4", "lactate < 4", "“lactate > 4” in .*: it has < in place of >"),
        (
            "(systolic_bp <",
            "(systolic_bp.fillna(0) <",
            "“systolic_bp < 90” .*: a missing value meets it, as 0",
        ),
        (", 'urine'", "", "“source in \\(lung, urine\\)” .*: “urine” is on the wrong side"),
        (" & (age >= 65)", "", "“age >= 65” .*: it is left out"),
        (" | (albumin <= 2.5)", "", "“albumin <= 2.5”: it is left out"),
        (" | source.isin(['lung', 'urine']) & (systolic_bp < 90)", "", "“source .* < 90”: it is left out"),
        ("4) & (age", "4) | (age", "“lactate > 4 and age >= 65”: it has “or”"),
    ],
)
def test_a_slip_is_named(right, typed, verdict):
    said = check_of(COPY.replace(right, typed))
    assert said.exit_code == 3 and re.match(f"Probably {verdict}", said.stdout.split("\n")[1]), said.output
    assert "No simple slip" not in said.stdout


def test_two_slips_are_both_named():
    said = check_of(COPY.replace(">= 65", "> 65").replace("<= 2.5", "< 2.5")).stdout
    assert "Probably “age >= 65”" in said and "Probably “albumin <= 2.5”" in said


def test_a_scores_wrong_points_and_wrong_cutoff(patients):
    score = ufa.PointsClassifier().fit(patients.drop(columns="died"), patients.died)
    score.save("score.json")
    cases, item = pd.read_csv(score.export("cases.csv")[0]), str(next(iter(score._model.rules)))
    totals = cases.expected_total_points + [item in fired for fired in score.explain(cases).fired]
    cases.assign(total_points=totals).to_csv("answers.csv", index=False)
    assert f"Probably “{item}”: it adds" in run("check score.json answers.csv").stdout
    late = np.where(cases.expected_total_points > score._model.cutoff, "yes", "no")
    cases.assign(prediction=late, risk=cases.expected_risk.round(2)).to_csv("answers.csv", index=False)
    assert "Probably the cutoff" in run("check score.json answers.csv").stdout


@pytest.mark.parametrize(("kind", "seed"), [("rules", 1), ("rules", 2), ("rules", 3), ("points", 4)])
def test_awkward_names_and_labels_come_back_as_they_went(kind, seed):
    awkward, _ = drawn(kind, seed)
    _, path = awkward.export("awkward.json")
    cases = pd.read_csv(path, dtype=str, keep_default_na=False)
    assert all(as_text(cell) == cell for cell in (*cases.columns, *cases.to_numpy().ravel()))
    cases = cases.rename(columns={"expected_prediction": "prediction", "expected_tier": "tier"})
    for answers in (cases, cases.filter(["case", "prediction", "tier"])):
        answers.to_csv("answers.csv", index=False)
        said = run("check awkward.json answers.csv")
        assert said.exit_code == 0 and "check cases" not in said.stdout, said.output
    awkward.export("awkward.json")  # its own cases may be replaced


def test_a_file_without_answers_is_refused(model):
    cases = pd.read_csv(model.export("cases.csv")[0])
    assert "Add a column 'prediction'" in run("check model.json cases.csv").stderr
    cases.assign(prediction="high").to_csv("answers.csv", index=False)
    assert "does not hold the model's answers" in run("check model.json answers.csv").stderr
    cases.assign(prediction="no").drop(columns="age").to_csv("answers.csv", index=False)
    refusal = run("check model.json answers.csv").stderr
    assert "needs a column 'age'" in refusal and "--rename" not in refusal
    pd.DataFrame({"case": [1, 999], "prediction": "no"}).to_csv("answers.csv", index=False)
    assert "one in the file is 999" in run("check model.json answers.csv").stderr


def test_a_forgotten_condition_and_a_second_slip_are_both_named():
    said = check_of(COPY.replace(" & (age >= 65)", "").replace("<= 2.5", "< 2.5")).stdout
    assert (
        "age >= 65”: it is left out" in said and "it has < in place of <=" in said and "Or else" not in said
    )


def verdict(answers, model="model.json"):
    answers.to_csv("answers.csv", index=False)
    return run(f"check {model} answers.csv")


@pytest.mark.parametrize(("yes", "no"), [(1, 0), ("TRUE", "FALSE"), ("Y", "N")])
def test_numbered_answers_in_other_words_and_the_cases_that_they_lack(model, yes, no):
    cases = pd.read_csv(model.export("cases.csv")[0])
    answers = cases[["case"]].assign(prediction=cases.expected_prediction.map({"yes": yes, "no": no}))[:10]
    said = verdict(answers[::-1])
    assert said.exit_code == 0 and f"{len(cases) - 10} of the {len(cases)} check cases" in said.stdout
    answers.loc[3, "prediction"] = yes if answers.prediction[3] == no else no
    assert "Case 4: " in verdict(answers[::-1]).stdout


def test_ones_are_refused_where_no_is_flagged(patients):
    model = ufa.PointsClassifier(positive="no").fit(patients[["age"]], patients.died)
    cases = pd.read_csv(model.export("no.json")[1])
    assert "Fill it with those" in verdict(cases.assign(prediction=1), "no.json").stderr


@pytest.mark.parametrize("seed", range(3))
def test_answers_in_another_order_get_no_guesses(model, seed):
    cases = pd.read_csv(model.export("cases.csv")[0])
    said = verdict(
        cases.assign(prediction=np.random.default_rng(seed).permutation(cases.expected_prediction))
    )
    assert "beside its own case" in said.stdout.split("\n")[1] and "Probably" not in said.stdout


@pytest.mark.parametrize(("out", "there"), [("data.csv", "data.csv"), ("m.R", "m-check-cases.csv")])
def test_no_data_or_answers_are_replaced_by_check_cases(model, patients, out, there):
    for frame in (patients, pd.read_csv(model.export("cases.csv")[0]).assign(prediction="no")):
        frame.to_csv(there, index=False)
        assert "use predict" in run(f"export model.json {out}").stderr
        assert list(pd.read_csv(there)) == list(frame)


@pytest.fixture(scope="module")
def tiered():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"nodes": random.integers(1, 15, 900), "pgr": random.integers(1, 400, 900)})
    odds = frame.nodes / 3 - frame.pgr / 100 - 1
    study = ufa.Study(frame.assign(bad=random.logistic(size=900) < odds), "bad", positive=True)
    tiers = {"Low": "Wait", "Mid": "Recheck", "High": "Treat"}
    study.set_options(form="points", tiers=tiers, min_sensitivity=0.9, max_flagged=0.2)
    study.set_column("pgr", label="Receptor\nlevel */", unit="fmol/l")
    study.set_bands("nodes", [5, 9])
    study.set_bands("pgr", [100, 300])
    return study.solve_points().model


def test_a_tiered_score_is_checked_by_its_tiers_and_bands(tiered):
    cases = pd.read_csv(tiered.export("tiered.json")[1])
    right = cases.rename(columns=lambda name: name.removeprefix("expected_")).drop(columns="risk")

    def said(answers):
        return verdict(answers, "tiered.json").output

    assert "Not checked, as the file lacks them: risk." in said(right)
    assert "agrees" in said(right.astype(object).reindex([0, -1, *right.index[1:], -2]))  # with empty rows
    assert "Add a column 'tier'" in said(right.drop(columns="tier"))
    assert "action is Wait, and should be" in said(right.assign(action="Wait"))
    top = int(tiered._model.decision.boundaries[1])
    late = right.assign(tier=right.tier.mask(right.total_points == top, "Mid")).drop(columns="action")
    assert f"the cutoff of {top} for “High”: it acts as {top + 1}." in said(late)
    totals = right[["case", "nodes", "pgr", "total_points"]]
    more = totals.total_points + totals.nodes.between(5, 8)
    assert "Probably nodes “5 to " in said(totals.assign(total_points=more))
    as_zero = tiered.explain(totals.fillna({"pgr": 0})).total
    assert "Probably pgr: a missing value is taken as 0" in said(totals.assign(total_points=as_zero))


def test_a_reviewer_finds_the_printed_bands_and_the_actions(tiered):
    for suffix in (".sql", ".R", ".py"):
        source = tiered.export(f"out{suffix}")[0].read_text(encoding="utf-8")
        assert "Predicts bad" in source and "(fmol/l)" in source
        for one in tiered._model.banded:
            assert all(f"{band.words}: {band.points}" in source for band in one.bands)
    assert runpy.run_path("out.py")["tier"]({"nodes": 14, "pgr": 1}) == "High"
    rows = [row[:3] for row in openpyxl.load_workbook(tiered.export("out.xlsx")[0])["In words"].values]
    assert {("Variable", "Band", "Points"), ("High", tiered._model.tier_totals[2], "Treat")} <= set(rows)
