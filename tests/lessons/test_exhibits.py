"""The exhibits agree with the package that they explain."""

import numpy as np
import pandas as pd
import pytest

import ufa_widgets as ufa
from ufa_widgets.widgets import lessons
from ufa_widgets.widgets.core.view import View

SEPSIS = ufa.load_dataset("sepsis")
DIED = SEPSIS.y == "yes"


def html(exhibit):
    return "".join(part.value for part in exhibit.children if isinstance(part, View))


def small_study(seed, **options):
    cells = np.random.RandomState(seed).choice(["yes", "no"], (24, 5))
    study = ufa.Study(pd.DataFrame(cells, columns=[*"abcd", "y"]), "y", positive="yes", validation=0, test=0)
    study.set_options(**{"style": "free", "miss_cost": 1} | options)
    return study


def test_the_z_curve_peaks_at_each_flag():
    curve = lessons.ZCurve(SEPSIS.X, DIED, "lactate")
    for flag in ufa.find_thresholds(SEPSIS.X, DIED).itertuples():
        curve.link.guard(lambda flag=flag: curve.on_variable(flag.variable))
        side = curve.tails[curve.tails.op == ("<" if flag.side == "below" else ">")]
        peak = side.loc[side.z.abs().idxmax()]
        assert (peak.threshold, peak.rows, peak.z) == (flag.threshold, flag.support, pytest.approx(flag.z))
        curve.slider.value = flag.threshold
        assert "<b>a flag</b>" in html(curve)


def test_shuffling_flattens_the_z_curve_until_it_is_undone():
    curve = lessons.ZCurve(SEPSIS.X, DIED, "temperature")
    true = curve.tails
    curve.on_shuffle(again=True)
    assert curve.tails.z.abs().max() < 4
    curve.on_shuffle(again=False)
    pd.testing.assert_frame_equal(curve.tails, true)


@pytest.mark.parametrize("seed", range(5))
def test_the_steps_bracket_the_solvers_optimum(seed):
    study = small_study(seed, budget=4 + seed, miss_cost=1 + seed % 2)
    stepper, result = lessons.Stepper(study), study.solve()
    values = [step.value for step in stepper.generation.rounds]
    assert result.proven_optimal and (np.diff(values) < 1e-6).all()
    assert values[-1] - 1e-6 <= result.objective.total <= stepper.generation.final.value + 1e-6
    for step in range(len(values) + 2):
        stepper.link.guard(lambda step=step: stepper.on_go(step))
        assert "ufa-error" not in html(stepper)
    assert "The integer program" in html(stepper)


def test_the_ledger_follows_its_study_and_its_ticks():
    study = small_study(0, budget=4)
    ledger = lessons.Ledger(study, ["a = yes"])
    study.add_rule("b = yes", weight=0.5)
    assert ledger.objective.rule_penalty == 12
    ledger.link.guard(lambda: ledger.on_tick("b = yes", True))
    assert ledger.objective.rule_penalty == 0
    ledger.link.guard(ledger.on_solve)
    assert ledger.objective == study.solve().objective
    ledger.close()


def test_boards_mark_only_true_rules():
    game = ufa.load_dataset("tictactoe")
    rows = {"true": game.true_rules, "<other>": ["top_left != o and top_right = ?"], "played": game.X[:50]}
    page = html(lessons.Boards(rows))
    assert page.count("ufa-board-true") == 8 and page.count('role="img"') == 59
    assert "¬O" in page and "<other>" not in page


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: lessons.ZCurve(SEPSIS.X, SEPSIS.y, "age"), "True or False"),
        (lambda: lessons.ZCurve(SEPSIS.X, DIED, "sex"), "variable"),
        (lambda: lessons.Ledger(ufa.Study.from_dataset("sepsis"), []), "at most 60"),
        (lambda: lessons.Ledger(small_study(0, budget=3), ["e = yes"]), "'e'"),
        (lambda: lessons.Stepper(small_study(0, budget="auto")), "a number for the budget"),
        (lambda: lessons.Boards({"": ["age > 3"]}), "cannot be drawn"),
    ],
)
def test_a_wrong_argument_is_explained(make, words):
    with pytest.raises(ufa.UfaError, match=words):
        make()
