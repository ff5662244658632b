"""What a study makes of identifiers, boxes, outcomes, orders and formulas."""

import re

import numpy as np
import pandas as pd
import pytest

import ufa_widgets as ufa
from ufa_widgets.study.views.inspection import suspicions

RANDOM = np.random.default_rng(0)
BASE = pd.DataFrame(
    {"a": RANDOM.integers(1, 90, 200), "b": RANDOM.integers(1, 9, 200), "y": np.arange(200) >= 120}
)


def columns_of(study):
    return study.solve().plan.workspace.columns


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Patient File No.", np.arange(1, 201)),
        ("Unnamed: 0", np.arange(200)),
        ("phone", 5550000000 + np.arange(200) * 977),
    ],
)
def test_identifiers_are_left_out(name, values):
    assert columns_of(ufa.Study(BASE.assign(**{name: values}), "y"))[name].left_out == "identifier"


def test_repeated_people_are_pointed_out():
    with pytest.warns(ufa.TableWarning, match="'patient_id' repeat"):
        ufa.Study(BASE.assign(patient_id=np.arange(200) % 50), "y", split="random")


@pytest.mark.filterwarnings("ignore::ufa_widgets.TableWarning")
def test_a_box_with_its_label_or_a_blank_is_usable():
    assert ufa.Study(BASE.assign(box=np.where(BASE.y, "Smoker", None)), "y").solve().objective.loss == 0


@pytest.mark.parametrize(("cut", "cases"), [(6.5, 50), (">= 6.5", 100), ("< 6.5", 100), ("<= 6.5", 150)])
def test_an_outcome_takes_any_comparison(cut, cases):
    study = ufa.Study(BASE.assign(y=[5, 6, 6.5, 7] * 50), "y", cut=cut, validation=0, test=0)
    assert study.solve().training.sensitivity.total == cases


def test_a_code_in_a_numeric_outcome_is_pointed_out_and_can_be_set():
    study = ufa.Study(
        BASE.assign(y=[*np.linspace(5, 8, 190), *[999] * 10]), "y", cut=6.5, validation=0, test=0
    )
    assert [(s.name, s.code) for s in suspicions(study.solve().plan.workspace)] == [("y", "999")]
    study.set_missing("y", [999])
    assert study.solve().training.rows == 190


def test_the_old_outcome_stays_out_until_asked_for():
    study = ufa.Study(BASE, "y")
    study.set_outcome("a", cut=40)
    assert columns_of(study)["y"].left_out
    study.set_column("y", use=True)
    assert not columns_of(study)["y"].left_out


def test_a_column_that_is_left_out_but_used_by_a_formula_is_said():
    study = ufa.Study(BASE, "y")
    study.add_variable("ratio", "a / b")
    with pytest.warns(ufa.TableWarning, match="through 'ratio'"):
        study.set_column("a", use=False)
    key = study.add_rule("ratio > 3")
    with pytest.raises(ufa.UfaError, match="still used by 'ratio > 3'"):
        study.remove_variable("ratio")
    study.remove_rule(key)
    study.remove_variable("ratio")
    assert "ratio" not in columns_of(study)


@pytest.mark.parametrize(
    "formula", ["0.2 * a + b - 1", "-a * b", "(a + b) / (a - 2 * b) * 3", "a - (b - 2) / 4", "1 / a"]
)
def test_a_formula_is_the_arithmetic_that_pandas_does(formula):
    study = ufa.Study(BASE, "y", validation=0, test=0)
    study.add_variable("v", formula)
    rebuilt = ufa.Study(BASE, "y", validation=0, test=0)
    assert rebuilt.carry_over(study) == []
    for one in (study, rebuilt):
        expected = BASE.eval(formula).replace([np.inf, -np.inf], np.nan)
        np.testing.assert_allclose(one.solve().plan.training.table.numbers("v"), expected)


def test_an_ordered_category_can_be_cut_learned_and_printed(tmp_path):
    order = ["low", "middling", "high", "very high", "extreme"]
    frame = pd.DataFrame({"risk": order * 40, "y": [0, 0, 0, 1, 1] * 40})
    with pytest.warns(ufa.TableWarning, match="leak"):
        study = ufa.Study(frame, "y", path=tmp_path / "s.ufa")
    with pytest.raises(ufa.UfaError, match="lacks 'extreme'"):
        study.set_column("risk", order=order[:4])
    study.set_column("risk", order=order)
    with pytest.raises(ufa.UfaError, match="Did you mean 'high'"):
        study.add_rule("risk > hihg")
    study.set_options(budget=1)
    rules = ufa.Study.open(study.path).solve().rules
    assert str(rules) == 'risk >= "very high"' and ufa.RuleSet.parse(str(rules)) == rules
    ordered = frame.astype({"risk": pd.CategoricalDtype(order, ordered=True)})
    assert (ufa.RuleSet.parse("risk > high").covers(ordered) == frame.y).all()
    assert ufa.RuleSetClassifier(budget=1).fit(ordered[["risk"]], frame.y).rules_ == rules


def test_a_groups_member_may_hold_or():
    rules = ufa.RuleSet.parse("2 of (a > 60, b > 6, a < 10 or b < 2)")
    members = [BASE.a > 60, BASE.b > 6, (BASE.a < 10) | (BASE.b < 2)]
    assert (rules.covers(BASE) == (sum(members) >= 2)).all()


@pytest.mark.parametrize("text", ["chest pain > 3", "Pain score (0-10) > 3", "`pain score (0-10)` > 3"])
def test_a_rule_may_name_a_column_by_its_label(text):
    study = ufa.Study(BASE.rename(columns={"b": "chest_pain"}), "y")
    study.set_column("chest_pain", label="Pain score (0-10)")
    study.add_rule(text)
    assert study.rules[0].text == "chest_pain > 3"


def test_variables_with_one_label_can_be_told_apart():
    frame = pd.DataFrame(np.random.default_rng(0).integers(1, 6, (600, 2)), columns=["eyesight", "hearing"])
    study = ufa.Study(frame.assign(fell=(frame.eyesight >= 4) & (frame.hearing >= 2)), "fell")
    for name in frame:
        study.set_column(name, label="1 best, 5 worst")
    shown = re.sub(r"(?s)<(style|script).*?</\1>|<[^>]+>", " ", study.card())
    assert "eyesight" in shown and "hearing" in shown
