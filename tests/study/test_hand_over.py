"""The script, the report, comparisons, rows and previews."""

import runpy

import numpy as np
import pandas as pd
import pytest

import ufa_widgets as ufa
from ufa_widgets.evaluation.measures.subgroups import subgroups
from ufa_widgets.rules.conditions import Condition
from ufa_widgets.study.views.inspection import suspicions
from ufa_widgets.study.views.preview import preview_rule, rescore
from ufa_widgets.study.views.rows import RowBrowser

ODD = 'it\'s "<b>" \\ `odd`'


@pytest.fixture
def frame():
    generator = np.random.default_rng(2)
    made = pd.DataFrame(
        {
            "patient": [f"secret-{number // 2}" for number in range(400)],
            "age": generator.integers(20, 90, 400),
            "pulse": generator.normal(80, 12, 400).round(1),
            ODD: generator.choice(["a'", "<script>b", "c"], 400),
        }
    )
    made.loc[::15, "pulse"] = 0
    made["died"] = np.where(made.age + made.pulse + generator.normal(0, 12, 400) > 150, "yes", "no")
    return made


@pytest.fixture
def study(frame):
    study = ufa.Study(frame, "died", split="group", split_by="patient", author="<i>Expert")
    study.set_missing("pulse", [0])
    study.set_column("pulse", label="Pulse", unit="/min")
    study.add_variable("load", "age * pulse")
    study.set_threshold("age", above=70, inclusive=True, reason="<u>guideline")
    study.add_rule("age is high and pulse > 75 # '''", weight=0.1)
    study.add_rule(f"{Condition(ODD, 'in', ('<script>b',))} and age < 50")
    study.update_rule(study.add_rule("load > ? and ..."), enabled=False)
    study.set_options(budget=6, miss_cost=1.5)
    return study


def test_the_script_rebuilds_the_state_and_the_model(study, frame, tmp_path):
    (tmp_path / "rebuild.py").write_text(study.to_script(), encoding="utf-8")
    rebuilt = runpy.run_path(str(tmp_path / "rebuild.py"))["rebuild"](frame)
    for part in ("outcome", "columns", "thresholds", "options", "grid"):
        assert getattr(rebuilt.state, part) == getattr(study.state, part)
    described = [[(r.text, r.weight, r.enabled, r.note) for r in s.rules] for s in (study, rebuilt)]
    assert described[0] == described[1]
    assert rebuilt.solve().rules == study.solve().rules


def test_the_report_explains_the_model_and_holds_no_rows_or_markup(study):
    report = study.report(resamples=2)
    for wanted in ("age is at least 70, and Pulse is above 75 /min", "Dropped:", "still sealed", "guideline"):
        assert wanted in report
    for unwanted in ("secret-", "<script", "<i>", "<u>", "://"):
        assert unwanted not in report
    study.reveal_test()
    study.set_options(budget=3)
    assert "but not for this model" in study.report(resamples=2)


def test_a_comparison_lists_the_rows_whose_prediction_changed(study, frame):
    comparison = study.compare(0)
    unsealed = frame.loc[study.solve().plan.workspace.unsealed.table.frame.index]
    old, new = (result.model.predict(unsealed) for result in (study.solve(0), study.solve()))
    assert list(comparison.changed.index) == list(unsealed.index[old != new])
    assert {new for _, new, _ in comparison.matches} - {None} == set(study.solve().rules)


def test_rows_and_subgroups_agree_with_pandas(study, frame):
    result = study.solve()
    browser = RowBrowser(result, result.plan.training)
    rows = frame.loc[result.plan.training.table.frame.index]
    missed = rows[(rows.died == "yes") & (result.model.predict(rows) == "no")]
    explained = browser.explain(browser.select("missed"), ["age"])
    assert [(row.number - 1, row.cells["age"]) for row in explained] == list(missed.age.astype(str).items())
    assert all(row.failed and not row.fired for row in explained)
    assert {
        name: figures.missed
        for name, figures in subgroups(browser.rows, browser.predicted, ODD)
        if figures.missed
    } == dict(missed[ODD].value_counts())
    assert sum(figures.rows for _, figures in subgroups(browser.rows, browser.predicted, "pulse")) == len(
        rows
    )


def test_a_slider_moves_the_cuts_that_follow_it_and_no_typed_number(frame):
    study = ufa.Study(frame, "died")
    study.set_threshold("age", above=70)
    study.set_options(budget=4)
    for text in ("age is high and pulse > 75", "age > 70 and pulse > 90"):
        study.add_rule(text, required=True)
    result = study.solve()
    moved = rescore(result, result.plan.moved(Condition("age", ">", 60.0)))
    assert moved.model.rules == ufa.RuleSet.parse("age > 60 and pulse > 75 or age > 70 and pulse > 90")
    study.set_threshold("age", above=60)
    assert moved.assessment.objective == study.solve().objective


@pytest.mark.parametrize(
    ("text", "objection", "remark"),
    [
        ("age > 80 and age < 20", "contradict", "no training row"),
        ("age > 80 and age <= 80", "contradict", "no training row"),
        ("age >= 80 and age <= 80", "", ""),
        ("pulse is missing and pulse > 3", "contradict", "no training row"),
        ("pulse > 75 and age is high", "already", ""),
        ("age > 200", "", "cases not yet seen"),
    ],
)
def test_the_editor_names_doubtful_rules(study, text, objection, remark):
    (draft,) = preview_rule(study.solve().plan, text)
    assert objection in draft.objection and bool(objection) == bool(draft.objection)
    assert remark in draft.remark


@pytest.mark.filterwarnings("ignore::ufa_widgets.TableWarning")
def test_likely_problems_are_pointed_out(frame):
    frame = frame.assign(line=range(1, 401), discharge=frame.died.map({"yes": "morgue", "no": "home"}))
    found = suspicions(ufa.Study(frame, "died", split="random").solve().plan.workspace)
    assert {(item.kind, item.name) for item in found} == {
        ("leak", "discharge"),
        ("repeated", "patient"),
        ("identifier", "line"),
        ("code", "pulse"),
    }
