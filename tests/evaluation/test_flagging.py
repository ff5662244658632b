"""The flags of a study, as its sliders move."""

import numpy as np
import pandas as pd
import pytest

import ufa_widgets as ufa
from ufa_widgets.study.views.flagging import Flagger
from ufa_widgets.study.views.rows import Answer, typed_case
from ufa_widgets.study.views.score import ScoreView


@pytest.fixture
def study():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.normal(size=(600, 3)).round(2), columns=["a", "b", "noise"])
    return ufa.Study(
        frame.assign(died=frame.a - frame.b + generator.normal(size=600) > 1), "died", validation=0.2
    )


def flagging_of(study, correction=None):
    study.set_options(correction=correction)
    return Flagger()(study.session.journal.plan())


@pytest.mark.parametrize("correction", [None, "fdr", "permutation"])
def test_untouched_sliders_give_the_estimator(study, correction):
    study.set_options(style="free")  # plain sliders are rounded
    flagging = flagging_of(study, correction)
    rows = flagging.training.rows
    X = rows.table.frame.drop(columns="died")
    model = ufa.NUFAClassifier(correction=correction).fit(X, rows.positive)
    assert [str(checked.flag.condition) for checked in flagging.flags] == list(model.get_feature_names_out())
    assert flagging.discriminant.log_odds(flagging.training.counts) == pytest.approx(
        model.decision_function(X)
    )


def test_a_slider_replaces_its_flag_and_faces_the_same_test(study):
    study.set_threshold("a", above=1, inclusive=True)
    study.set_threshold("noise", above=0.5)
    flagging = flagging_of(study)
    (checked,) = [checked for checked in flagging.flags if checked.by_hand]
    assert checked.flag.tail == "at or above 1"
    held = flagging.validation.rows.table.frame.query("a >= 1")
    assert checked.validation == (held.died.sum(), len(held))
    assert list(map(str, flagging.not_significant)) == ["noise > 0.5"]


def test_a_plain_study_flags_at_its_round_sliders(study):
    study.set_options(style="plain")
    flags = {checked.flag.condition for checked in flagging_of(study).flags}
    assert {*study.thresholds("a"), *study.thresholds("b")} <= flags


def test_one_flagger_follows_a_variable_being_switched_off(study):
    flagger = Flagger()
    assert "a" in [column.name for column in flagger(study.session.journal.plan()).inputs]
    study.set_options(forbidden=["a"])
    assert "a" not in [column.name for column in flagger(study.session.journal.plan()).inputs]


def test_a_new_case_takes_the_inputs_of_a_derived_variable(study):
    study.add_variable("gap", "a - b")
    study.add_item("gap > 5", points=5)
    flagging, result = flagging_of(study), study.solve_points()
    case = typed_case({"a": " 3,5 ", "b": "−3"}, flagging.inputs + result.fit.model.inputs, ",")
    assert {checked.flag.condition.variable for checked in flagging.raised_by(case).flags} == {
        "a",
        "b",
        "gap",
    }
    answer = Answer.of(result.fit.model, case)
    assert (str(answer.met[0]), answer.is_flagged) == ("gap > 5", True)
    assert str(Answer.of(result.fit.model, case.assign(b=np.nan)).unchecked[0]) == "gap > 5"


@pytest.mark.parametrize("text", ["high", "inf", "-Infinity", "1e999", "nan"])
def test_a_new_case_refuses_what_is_no_finite_number(study, text):
    with pytest.raises(ufa.UfaError, match="is not a number for “a”"):
        typed_case({"a": text}, flagging_of(study).inputs, ".")


def test_bands_and_totals_hold_every_row_once(study):
    for bands in (flagging_of(study).by_count, ScoreView(study.solve_points()).totals):
        assert sum(band.training.total for band in bands) == 360
        assert sum(band.validation.total for band in bands) == 120


def test_a_dearer_miss_moves_the_boundary(study):
    before = flagging_of(study)
    study.set_options(miss_cost=10)
    after = flagging_of(study)
    assert after.figures(after.training).caught > before.figures(before.training).caught
    corners = np.array(after.positive_region(np.zeros(2), np.full(2, 3)))[:, :2]
    assert after.discriminant.log_odds(corners[:, ::-1]).min() == pytest.approx(after.cut)
