"""A study with too few cases to spare a validation part."""

import numpy as np
import pandas as pd
import pytest

import ufa_widgets as ufa
from ufa_widgets.evaluation.measures.support import variables_supported


def ward(rows=500, seed=0):
    """Simulated. One row in five is a case."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(50, 10, (rows, 4)).round(), columns=["age", "pulse", "urea", "noise"])
    odds = -1.9 + (frame.age - 50) / 10 + (frame.pulse - 50) / 14 + (frame.urea - 50) / 20
    return frame.assign(died=(random.random(rows) < 1 / (1 + np.exp(-odds))).astype(int))


def with_a_goal(frame, share=0.9, **rest):
    study = ufa.Study(frame, "died", **rest)
    study.set_options(min_sensitivity=share, effort="quick")
    return study


def parts(study):
    workspace = study.session.journal.plan().workspace
    return len(workspace.training), len(workspace.validation)


def test_a_validation_part_is_kept_only_where_it_would_hold_100_cases():
    assert parts(ufa.Study(ward(500), "died")) == (400, 0)
    assert parts(ufa.Study(ward(500), "died", validation=0.2)) == (300, 100)
    assert parts(ufa.Study(ward(3000), "died")) == (1800, 600)


@pytest.mark.long
def test_cross_validated_figures_cover_the_truth():
    new, errors, covered = ward(20_000, seed=999), [], 0
    for seed in range(10):
        result = with_a_goal(ward(seed=seed), test=0).solve_points()
        truth, shown = result.model.predict(new)[new.died == 1].mean(), result.validation.sensitivity
        errors.append(abs(shown.value - truth))
        covered += shown.interval[0] <= truth <= shown.interval[1]
    assert covered >= 9 and np.mean(errors) < 0.05


def test_cross_validation_sees_through_a_fit_to_noise():
    frame = ward().assign(died=lambda rows: np.random.default_rng(1).permutation(rows.died))
    study = ufa.Study(frame, "died", test=0)
    study.set_options(style="free", miss_cost=4, effort="quick")
    result = study.solve()
    apparent, held_out = (
        f.sensitivity.value + f.specificity.value for f in (result.training, result.validation)
    )
    assert apparent > 1.2 and abs(held_out - 1) < 0.1


def test_the_figures_follow_an_edit():
    study = ufa.Study(ward(), "died")
    before = study.solve_points().validation
    study.add_rule("age >= 45 [exempt]")
    assert study.solve_points().validation.sensitivity.value < before.sensitivity.value / 2


def test_the_goal_stays_as_typed_and_is_shown_as_met():
    study = with_a_goal(ward(800))
    result = study.solve()
    assert study.state.options.min_sensitivity == 0.9 and not study.remedies()
    assert "at least 90% is met" in repr(result) and "on new rows, by cross-validation" in repr(result)
    assert "can support a choice among" in repr(result)


def test_a_goal_that_the_cases_cannot_bear_is_never_shown_as_met():
    study = with_a_goal(ward(120), 0.97)
    result = study.solve()
    assert result.training.sensitivity.value == 1 and not result.outlook
    for text in (repr(result), study.card(), study.report(resamples=2)):
        assert "cannot be promised" in text and "needs about 53" in text and "is met" not in text


def test_every_row_is_used_only_after_a_reveal_whose_figures_stay(tmp_path):
    study = with_a_goal(frame := ward(), path=tmp_path / "s.ufa")
    study.set_options(form="points", max_items=2)
    with pytest.raises(ufa.UfaError, match="Reveal"):
        study.use_all_rows()
    tested = study.reveal_test()
    study.use_all_rows(reason="for the final model")
    reopened = ufa.Study.open(tmp_path / "s.ufa")
    assert parts(reopened) == (500, 0) and "every row" in reopened.history[-1].summary
    assert reopened.solve_points().training.rows == 500
    for page in (reopened.card(), reopened.report(resamples=2)):
        assert "earlier model" in page and f"{tested.sensitivity.value:.0%}" in page
    with pytest.raises(ufa.UfaError, match="no test rows"):
        reopened.reveal_test()
    exec(reopened.to_script(), script := {})  # noqa: S102
    assert script["rebuild"](frame).solve_points().rules == reopened.solve_points().rules


def test_the_first_reveal_gives_a_bound_and_a_second_model_does_not():
    study = with_a_goal(ward(800))
    study.set_options(form="points", confidence=0.99)  # so that 31 test cases do not miss the goal by luck
    study.reveal_test()
    assert "nobody had looked at" in study.card()
    study.set_options(max_items=2)
    study.reveal_test()
    assert "nobody had looked at" not in (card := study.card()) and "looked at 1 time before" in card


def test_answers_change_between_refits_near_the_boundary_and_seldom_far_from_it():
    frame = ward()
    frame["died"] = (frame.age + np.random.default_rng(0).normal(0, 4, len(frame)) > 58).astype(int)
    study = ufa.Study(frame, "died", test=0)
    changes, distance = study.stability(resamples=20).changes, (frame.age - 58).abs()
    assert changes[distance <= 2].mean() > 0.1 > 0.02 > changes[distance > 12].mean()
    assert "another answer" in study.report(resamples=3)


def test_the_variables_supported_are_rileys():
    """n = p / ((S - 1) ln(1 - R2 / S)), with R2 at 15% of its maximum: 0.11 for half the rows as cases."""
    rows = 10 / ((0.9 - 1) * np.log(1 - 0.15 * 0.75 / 0.9))
    assert variables_supported(rows / 2 + 0.5, rows + 1) == 10


def test_keeping_the_learned_rules_does_not_flatter_the_cross_validation():
    study = ufa.Study(frame := ward(300), "died")
    study.set_options(effort="quick")
    before = study.solve()
    for rule in before.rules:
        study.keep_rule(rule)
    after = study.solve()
    assert after.training == before.training != before.validation == after.validation
    exec(study.to_script(), script := {})  # noqa: S102
    assert script["rebuild"](frame).solve().validation == before.validation


def test_a_goal_that_the_test_or_a_cohort_refutes_is_not_called_met():
    frame = ward(800).assign(day=range(800))
    drifted = frame.assign(age=frame.age - 30, pulse=frame.pulse - 30, urea=frame.urea - 30)
    study = with_a_goal(pd.concat([frame[:640], drifted[640:]]), 0.8, split="date", split_by="day")
    study.set_options(form="points")
    assert "is met" in study.card()
    study.add_cohort("Abroad", ward(seed=5).assign(age=20, pulse=20, urea=20, day=0))
    assert "is met" not in (card := study.card()) and "missed in the cohort Abroad" in card
    study.remove_cohort("Abroad")
    study.reveal_test()
    assert "is met" not in (card := study.card()) and "missed on the test rows" in card


def test_the_card_says_when_the_tested_model_was_edited_afterwards():
    study = ufa.Study(ward(), "died")
    study.set_options(form="points")
    study.reveal_test()
    study.use_all_rows()
    assert "edited since" not in study.card()
    study.set_options(forbidden=["age"])
    assert "edited since" in study.card()
