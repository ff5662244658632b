"""What the pair has seen is in the report's summary, and what bears on using the model is on the card."""

import re
import runpy

import numpy as np
import pandas as pd
import pytest
from evaluation.known_truth import people
from sklearn.metrics import roc_auc_score

import ufa_widgets as ufa

pytestmark = pytest.mark.filterwarnings("ignore::ufa_widgets.errors.TableWarning")


def table(rows=1200, seed=0):
    frame = people(np.random.default_rng(seed), rows)
    size = pd.cut(frame.marker, [-9, 2, 4, 99], labels=["small", "middling", "large"]).astype(str)
    return frame[["age", "smoker", "ward", "case", "amount"]].assign(size=size)


def text_of(html):
    return " ".join(re.sub(r"(?s)<(style|script).*?</\1>|<[^>]+>", " ", html).split())


def summary_of(study):
    return text_of(study.report(resamples=1).split("<h2>")[0])


@pytest.fixture
def study():
    study = ufa.Study(table(), "case", validation=0.2)
    study.set_options(form="points")
    return study


def test_a_second_reveal_is_said_on_the_card_and_in_the_summary(study):
    study.reveal_test()
    assert "looked at" not in study.card()
    study.set_options(max_items=2)
    study.reveal_test()
    for paper in (text_of(study.card()), summary_of(study)):
        assert "had been looked at 1 time before" in paper
    assert "revealed 2 times" in summary_of(study)


@pytest.mark.parametrize(
    "look",
    [
        lambda study, frame: study.add_cohort("own", frame),
        lambda study, frame: ufa.validate(study.solve_points().model, frame, frame.case),
        lambda study, frame: study.solve_points().model.score(frame, frame.case),
    ],
)
def test_the_test_rows_count_as_seen_by_whatever_route(study, look):
    look(study, table())
    assert "holds 240 of the test rows" in summary_of(study)
    assert "still sealed" not in study.report(resamples=1) and "Cohort own" not in study.card()
    study.set_options(max_items=2)
    study.reveal_test()
    assert "had been looked at 1 time before" in study.card()


def test_other_peoples_rows_leave_the_test_rows_sealed(study):
    study.add_cohort("others", table(seed=1))
    assert "still sealed" in study.report(resamples=1) and "Cohort others" in study.card()


def test_a_missed_goal_and_a_leak_are_on_both_papers():
    frame, there = table(), table(seed=1)
    study = ufa.Study(frame.assign(billed=frame.case * 5), "case", validation=0.2)
    study.set_options(min_sensitivity=0.9)
    study.add_cohort("there", there.assign(billed=0))
    assert len(study.solve().cautions) > 0
    for paper in (text_of(study.card()), summary_of(study)):
        assert "billed" in paper and "is missed in the cohort there" in paper


@pytest.mark.parametrize("name", ["validation", "test"])
def test_a_cohort_named_like_a_part_keeps_its_own_rows(study, name):
    study.add_cohort(name, table(500, seed=1))
    assert study.subgroups("ward").rows.sum() == 240
    assert study.subgroups("ward", on=f"cohort {name}").rows.sum() == 500


def test_categories_are_matched_before_any_figure(study):
    there, codes = table(seed=1), {"small": "T1", "middling": "T2", "large": "T3"}
    coded, steps = there.assign(size=there["size"].map(codes)), len(study.history)
    with pytest.raises(ufa.UfaError, match="'size' has .*T1.*stands for"):
        study.add_cohort("coded", coded)
    with pytest.raises(ufa.UfaError, match="stands for"):
        ufa.validate(study.solve_points().model, coded, coded.case)
    assert len(study.history) == steps
    matches = {"size": {theirs: ours for ours, theirs in codes.items()}}
    assert (
        study.add_cohort("coded", coded, categories=matches).figures
        == study.add_cohort("same", there).figures
    )
    assert "reading size T1 as small" in study.report(resamples=1)


def test_a_subgroup_difference_that_was_seen_stays_on_the_record(study):
    study.add_cohort("there", table(3000, seed=1))
    finding = study.subgroups("size", on="there").attrs["findings"][0]
    for paper in (text_of(study.card()), summary_of(study)):
        assert f"In the cohort there, t{finding[1:]}" in paper
    study.set_column("size", use=False)
    assert finding[1:] not in text_of(study.card())
    assert f"Seen with an earlier model or other rows (there): {finding}" in summary_of(study)


def test_a_benchmark_with_gaps_is_compared_on_the_rows_that_have_it():
    frame = table(3000)
    frame["today"] = (frame.age + 20 * (frame["size"] == "large")).where(np.arange(3000) % 5 > 1)
    study = ufa.Study(frame[:1500], "case")
    study.set_options(form="points")
    study.set_column("today", use=False)
    study.add_benchmark("Today", "today")
    study.add_cohort("there", frame[1500:])
    row, known = study.benchmarks("there").loc["Today"], frame[1500:].dropna()
    own = roc_auc_score(known.case, study.solve_points().model.predict_proba(known)[:, 1])
    assert (row.gaps, row.auroc) == (600, pytest.approx(roc_auc_score(known.case, known.today)))
    assert row.auroc_gain == pytest.approx(own - row.auroc)
    assert "cannot be worked out for the other 600" in study.report(resamples=1)


def test_a_benchmark_takes_no_name_that_is_in_use_and_is_no_predictor(study):
    study.add_variable("index", "age + 10 * amount")
    study.add_benchmark("Index", "index")
    assert "index" not in study.solve_points().rules.variables
    for name in ("Index", "model", "alert on everyone"):
        with pytest.raises(ufa.UfaError, match="another name"):
            study.add_benchmark(name, "age > 60")


def test_a_setting_that_lost_its_variable_is_set_aside_and_said(study, tmp_path):
    study.add_variable("index", "age + 10 * amount")
    study.add_benchmark("Index", "index")
    study.set_threshold("age", above=60)
    study.remove_variable("index")
    study.set_column("age", kind="category")
    summary = summary_of(study)
    assert "The benchmark &#39;Index&#39; is set aside" in summary and "set aside" not in study.card()
    (tmp_path / "rebuild.py").write_text(study.to_script(), encoding="utf-8")
    assert (
        runpy.run_path(str(tmp_path / "rebuild.py"))["rebuild"](table()).solve_points().rules
        == study.solve_points().rules
    )


def test_recalibrating_mends_the_risks_and_uses_the_cohort_up(study):
    there = table(6000, seed=1)
    there = there[(there.case == 0) | (np.arange(6000) % 3 == 0)]
    before = study.solve_points().model
    assert study.add_cohort("there", there).calibration.ratio.interval[1] < 0.6
    study.recalibrate("there")
    after, check = study.solve_points().model, study.validate("there")
    assert (check.calibration.ratio, check.calibration.slope) == pytest.approx((1, 1), abs=1e-3)
    assert not check.is_independent and (after.predict(there) == before.predict(there)).all()
    assert after.predict_proba(there) == pytest.approx(
        before.recalibrated(there, there.case).predict_proba(there)
    )
    assert "in the cohort there" in study.card() and "there gave the score its risks" in study.card()
    study.set_options(max_items=1)
    assert any("Recalibrate it again" in said for said in study.solve_points().cautions)


def test_a_scores_auroc_counts_its_exemptions_and_its_totals_can_occur(study):
    study.add_rule("age <= 30 [exempt]")
    for size, points in {"middling": 4, "large": 5}.items():
        study.add_item(f"size = {size}", points=points)
    study.set_options(max_items=2)
    model, there = study.solve_points().model, table(seed=1)
    auroc = roc_auc_score(there.case, model.predict_proba(there)[:, 1])
    assert study.add_cohort("there", there).auroc == pytest.approx(auroc)
    assert list(study.solve_points().deployable.possible_totals) == [0, 4, 5]


def test_reasons_for_a_threshold_and_a_column_stand_beside_them_after_a_carry_over(study):
    study.set_threshold("age", above=60, reason="as the guideline")
    study.set_column("amount", use=False, reason="known too late")
    report = study.with_new_data(pd.concat([table(), table(200, seed=1)])).report(resamples=1)
    section = report[report.index("<h2>5.") : report.index("<h2>6.")]
    assert "as the guideline" in section and "known too late" in section


def test_a_benchmark_that_has_become_the_outcome_is_set_aside(study):
    study.add_benchmark("Age", "age")
    study.set_outcome("age", cut=50)
    assert study.benchmarks().attrs["faults"] == {"Age": "'age' is now the outcome."}
