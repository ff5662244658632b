"""The flags of a study, as its sliders move."""

import numpy as np
import pandas as pd
import pytest

import ufa_widgets as ufa
from ufa_widgets.study.views.flagging import Flagger


@pytest.fixture
def study():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(size=(600, 3)).round(2), columns=["a", "b", "noise"])
    return ufa.Study(frame.assign(died=frame.a - frame.b + generator.normal(size=600) > 1), "died")


def flagging_of(study, correction=None):
    return Flagger()(study._journal.plan(), correction)


@pytest.mark.parametrize("correction", [None, "fdr", "permutation"])
def test_untouched_sliders_give_the_estimator(study, correction):
    flagging = flagging_of(study, correction)
    rows = flagging.training.rows
    X = rows.table.frame.drop(columns="died")
    model = ufa.NUFAClassifier(correction=correction).fit(X, rows.positive)
    assert [str(checked.flag.condition) for checked in flagging.flags] == list(model.get_feature_names_out())
    risks = [flagging.row(flagging.training, index).risk for index in range(20)]
    assert risks == pytest.approx(model.predict_proba(X[:20])[:, 1])


def test_a_slider_replaces_its_flag_and_faces_the_same_test(study):
    study.set_threshold("a", above=1, inclusive=True)
    study.set_threshold("noise", above=0.5)
    flagging = flagging_of(study)
    (checked,) = [checked for checked in flagging.flags if checked.by_hand]
    assert checked.flag.tail == "at or above 1"
    held = flagging.validation.rows.table.frame.query("a >= 1")
    assert checked.validation == (held.died.sum(), len(held))
    assert list(map(str, flagging.not_significant)) == ["noise > 0.5"]


def test_one_flagger_follows_a_variable_being_switched_off(study):
    flagger = Flagger()
    assert "a" in flagger(study._journal.plan()).variables
    study.set_options(forbidden=["a"])
    assert "a" not in flagger(study._journal.plan()).variables


def test_a_new_case(study):
    flagging = flagging_of(study)
    case = flagging.new_case({"a": " 3 ", "b": "-3"})
    assert (case.high, case.low, case.predicted) == (2, 0, True)
    assert case.points >= flagging.points_needed
    assert flagging.new_case({}).flags == []
    with pytest.raises(ufa.UfaError, match="'high' is not a number"):
        flagging.new_case({"a": "high"})


def test_bands_hold_every_row_once(study):
    flagging = flagging_of(study)
    for bands in (flagging.by_count, flagging.by_points):
        assert sum(band.training.total for band in bands) == 360
        assert sum(band.validation.total for band in bands) == 120


def test_a_dearer_miss_moves_the_boundary(study):
    before = flagging_of(study)
    study.set_options(miss_cost=10)
    after = flagging_of(study)
    assert after.figures(after.training).caught > before.figures(before.training).caught
    corners = np.array(after.positive_region(np.zeros(2), np.full(2, 3)))[:, :2]
    assert after.discriminant.log_odds(corners[:, ::-1]).min() == pytest.approx(after.cut)
