"""A gap that tells of the outcome is shown to the expert, and never enters a model unseen."""

import numpy as np
import pandas as pd
import pytest

import ufa_widgets as ufa
from ufa_widgets.evaluation.exploring.ideas import ideas
from ufa_widgets.evaluation.exploring.telling_gaps import telling_gap
from ufa_widgets.study.views.preview import preview_rule
from ufa_widgets.widgets.build.rules.limits import unused_gaps


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.normal(40, 8, 1500).round() for name in ("debt", "age", "years")})
    frame["job"] = random.choice(["office", "sales", "other"], 1500)
    is_blank = random.random(1500) < 0.2
    frame["bad"] = random.random(1500) < np.where(is_blank, 0.7, np.where(frame.debt >= 52, 0.9, 0.05))
    return frame.assign(debt=frame.debt.mask(is_blank), age=frame.age.mask(random.random(1500) < 0.2))


@pytest.fixture
def study(frame):
    study = ufa.Study(frame, "bad", validation=0, test=0)
    study.set_options(style="plain")
    return study


def test_only_a_gap_that_tells_is_reported(frame, study):
    training = study.solve().plan.training
    assert telling_gap(training, "debt").value == frame.bad[frame.debt.isna()].mean()
    assert telling_gap(training, "age") is telling_gap(training, "years") is None


def test_it_is_the_first_idea_until_it_is_rejected(frame, study):
    result = study.solve()
    first, gained = ideas(result.fit, 3)[0], frame.debt.isna() & ~result.model.predict(frame)
    assert str(first.rule) == "debt is missing"
    assert (first.caught, first.false_alarms) == ((gained & frame.bad).sum(), (gained & ~frame.bad).sum())
    study.set_options(max_flagged=0.1)
    assert all(idea.gives_way for idea in ideas(study.solve().fit, 3) if idea.rule == first.rule)
    study.reject_rule("debt is missing")
    assert all("missing" not in str(idea.rule) for idea in ideas(study.solve().fit, 3))


def test_no_item_stands_in_for_a_gap(frame):
    score = ufa.PointsClassifier().fit(frame.drop(columns="bad"), frame.bad)
    for text in score.items_["item"][score.items_["points"] < 0]:
        rule = ufa.RuleSet.parse(text)
        gaps = frame[rule.variables[0]].isna()
        assert gaps.sum() <= (~rule.covers(frame) & ~gaps).sum()
    assert any(text.startswith("debt >=") for text in score.items_["item"])


def test_a_gap_is_offered_until_it_is_an_item_or_may_be_learned(study):
    def offered():
        return [str(gap) for gap, _ in unused_gaps(study.solve_points().plan)]

    assert offered() == ["debt is missing"]
    study.add_item("debt is missing")
    assert not offered()
    study.undo()
    study.set_options(learn_missing=["debt"])
    assert not offered()


def test_the_card_says_what_each_gap_does(study):
    study.set_missing("years", [0, 99])
    study.add_rule("debt is missing and years < 45", required=True)
    card = study.card()
    assert "A rule that asks whether debt is missing can." in card
    assert "In years, 0 or 99 counts as missing." in card
    study.set_options(form="points")
    study.add_item("debt is missing")
    study.add_item("age >= 30", points=-1)
    card = study.card()
    assert "scores nothing, except where the score gives points for a missing debt." in card
    assert "So a missing age" in card


def test_the_report_has_subgroups_for_a_category_that_was_rejected(study):
    assert "By job" not in study.report(resamples=2)
    study.reject_rule("job = other")
    assert "By job" in study.report(resamples=2)


def test_a_bound_beyond_every_value_is_given_the_range(frame, study):
    [draft] = preview_rule(study.solve().plan, "debt >= 4000")
    assert f"debt runs from {frame.debt.min():g} to {frame.debt.max():g}" in draft.remark
