"""Each site left out in turn."""

import numpy as np
import pytest
from evaluation.known_truth import VARIABLES, people

import ufa_widgets as ufa


@pytest.fixture(scope="module")
def frame():
    return people(np.random.default_rng(0), 2400)[[*VARIABLES, "case"]].assign(unit=list("ABCDEF") * 400)


def test_each_site_is_predicted_by_a_model_of_the_others(frame):
    study = ufa.Study(frame, "case", site="unit", test=0)
    study.set_options(form="points", min_sensitivity=0.8)
    table = study.by_site()
    assert list(table.index) == [*"ABCDEF", "pooled"] and table.rows["pooled"] == 2400
    for unit in "AF":
        here, others = frame[frame.unit == unit], frame[frame.unit != unit]
        model = ufa.PointsClassifier(min_sensitivity=0.8).fit(others[VARIABLES], others.case)
        check = ufa.validate(model, here, here.case)
        assert (table.caught[unit], table.auroc[unit]) == (check.figures.caught, pytest.approx(check.auroc))
    assert table.sensitivity_low["pooled"] < table.sensitivity[:6].mean() < table.sensitivity_high["pooled"]


def test_the_site_is_no_predictor_and_the_test_rows_stay_sealed(frame):
    telling = frame.assign(case=frame.case | (frame.unit == "A"))
    study = ufa.Study(telling, "case")
    assert "unit" in study.solve().rules.variables
    study.set_site("unit")
    assert "unit" not in study.solve().rules.variables + study.solve_points().rules.variables
    assert study.by_site().rows["pooled"] == 0.8 * 2400


def test_a_site_where_the_goal_fails_is_on_the_card_and_in_the_report(frame):
    frame = frame.assign(unit=frame.unit.replace({"A": "<b>A", "B": "<b>B"}))
    odd = frame.unit.str.startswith("<")
    frame.loc[odd, "age"], frame.loc[odd, "marker"] = 30, 2.0
    study = ufa.Study(frame, "case", site="unit")
    study.set_options(form="points", min_sensitivity=0.6)
    card, report = study.card(), study.report(resamples=1)
    for paper in (card, report.split("<h2>")[0]):
        assert "is clearly missed at 2 of 6" in paper and "At a site that it has not seen" in paper
    assert report.count("<circle") > 24 and "Pooled" in report and "<b>B" not in card + report


def test_gustos_regions(public_table):
    study = ufa.Study(public_table("gusto"), "died_in_30_days", site="region")
    study.set_options(form="points", min_sensitivity=0.9)
    table = study.by_site()
    assert len(table) == 17 and table.sensitivity["pooled"] >= 0.9 and table.auroc["pooled"] > 0.77
