"""Plain models use conditions that an expert would name, and say what becomes of the expert's own."""

import numpy as np
import pandas as pd
import pytest

import ufa_widgets as ufa
from ufa_widgets.errors import OptionError
from ufa_widgets.learning.forms import FORMS
from ufa_widgets.learning.options import Options
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

pytestmark = pytest.mark.filterwarnings("ignore::ufa_widgets.errors.SolverWarning")


def cohort(rows=3000):
    """Smokers are younger, and smoking does nothing. Vaccination protects."""
    generator = np.random.default_rng(0)
    age = generator.integers(30, 90, rows)
    frame = pd.DataFrame(
        {
            "age": age,
            "smoker": np.where(generator.logistic((60 - age) / 25) > 0, "yes", "no"),
            "vaccinated": generator.choice(["yes", "no"], rows),
            "weight": (generator.normal(110, 15, rows) - age / 2).round(),
            "grade": generator.choice(["I", "II", "III"], rows, p=[0.7, 0.2, 0.1]),
            "ward": generator.integers(1, 9, rows),
        }
    )
    odds = (age - 85) / 12 + (frame.vaccinated == "no") + 1.5 * (frame.grade != "I") + 2 * (frame.ward == 4)
    return frame.assign(died=generator.logistic(odds - 1) > 0)


def offered(study, **arguments):
    plan = study.solve().plan
    return set(map(str, plan.spec.cut_points(plan.training, **arguments).conditions))


@pytest.mark.parametrize("for_rules", [True, False])
def test_absent_findings_broad_cuts_and_sites_need_clear_evidence(for_rules):
    study = ufa.Study(cohort(), "died")
    now = offered(study, for_rules=for_rules)
    assert {"vaccinated = no", "ward = 4", "grade >= II", "age >= 40", "weight < 60"} <= now
    assert {text for text in now if text.startswith(("smoker", "ward"))} == {"ward = 4"}
    assert ("weight < 100" in now) != for_rules
    study.set_options(edition=1)
    assert {"smoker = no", "weight < 100"} <= offered(study)


def test_the_experts_direction_stands_in_for_evidence():
    study = ufa.Study(cohort(), "died")
    study.set_direction("smoker", "no")
    study.set_direction("weight", "lower")
    study.set_direction("vaccinated", "Yes")
    now = offered(study)
    assert {"smoker = no", "weight < 100"} <= now
    assert "vaccinated = no" not in now
    study.set_direction("vaccinated", "either")
    assert "vaccinated = no" in offered(study)
    with pytest.raises(OptionError, match="'no'"):
        study.set_direction("smoker", "higher")


def test_codes_of_places_are_categories_and_grades_have_an_order():
    names = ["Site", "region_code", "birth_county_id", "days_in_hospital", "beds_per_ward"]
    frame = pd.DataFrame(dict.fromkeys(names, np.arange(60) % 6))
    frame["stage"], frame["pain"] = ["III", "I", "II"] * 20, ["Mild", "Severe", "Moderate"] * 20
    frame["arm"] = ["I", "V", "C"] * 20
    columns = Table.infer(frame).columns
    assert [columns[name].kind for name in names] == ["category"] * 3 + ["number"] * 2
    orders = [columns[name].order for name in ("stage", "pain", "arm")]
    assert orders == [("I", "II", "III", "IV"), ("Mild", "Moderate", "Severe"), ()]


@pytest.mark.parametrize(("region", "goal"), [(10, None), (1, 0.9), (1, 0.95)])
def test_a_region_of_gusto_gives_findings(public_table, region, goal):
    frame = public_table("gusto").query(f"region == {region}")
    model = ufa.RuleSetClassifier(min_sensitivity=goal, positive="yes").fit(
        frame.iloc[:, :-1], frame.iloc[:, -1]
    )
    for condition in (str(c) for rule in model.rules_ for c in rule.conditions):
        assert not condition.endswith(("= no", "= never"))
        assert not condition.startswith(("killip =", "killip !="))


@pytest.mark.parametrize(("repeats", "goal"), [(1, None), (10, None), (1, 0.9)])
def test_noise_seldom_gives_a_score_an_item(repeats, goal):
    with_item, tables = 0, 20 if goal else 40
    for seed in range(tables):
        generator = np.random.default_rng(seed)
        frame = pd.DataFrame(generator.normal(size=(150, 6)).round(1), columns=list("abcdef"))
        frame = frame.assign(g=generator.choice(["p", "q"], 150), patient_id=range(150))
        rows = np.repeat(np.arange(150), repeats)
        sample = Sample(
            Table.infer(frame.iloc[rows]),
            (generator.random(150) < 0.3)[rows],
            groups=rows if repeats > 1 else None,
        )
        spec = FitSpec(options=Options(min_sensitivity=goal))
        with_item += bool(len(FORMS["points"].learn(sample, spec).model.rules))
    assert with_item <= 0.05 * tables


@pytest.mark.parametrize("goal", [None, 0.8])
def test_an_idea_does_what_it_says(goal):
    study = ufa.Study(cohort(500), "died")
    study.set_options(min_sensitivity=goal, effort="quick")
    before, (idea,) = study.solve(), study.ideas(1)
    study.keep_rule(idea.rule)
    after = study.solve()
    assert idea.net_caught == before.training.missed - after.training.missed
    assert idea.net_false_alarms == after.training.false_alarms - before.training.false_alarms
    assert set(idea.gives_way) == set(before.rules) - set(after.rules)
    assert all(str(rule) in idea.promise for rule in idea.gives_way)


@pytest.mark.parametrize(
    "line", ["age > 85", "age > 85 [required]", "grade = III and ...", "age > 85 and weight < ?"]
)
def test_a_rule_within_an_exemption_can_never_fire(line):
    study = ufa.Study(cohort(500), "died")
    study.set_options(budget=2, effort="quick")
    study.add_rule("age >= 80 or grade >= III [exempt]")
    without = study.solve().rules
    study.add_rule(line)
    result = study.solve()
    assert (result.kept, result.objective.rule_penalty) == ([False], 0)
    assert result.rules == without or "?" in line or "..." in line
    assert result.disagreements[0].explanation.startswith("This can never fire")
    assert "can never fire" in str(result.fit.cautions)
    assert any(said.startswith("Dropped: ") for said in result.fit.about_search())


def test_an_item_within_an_exemption_takes_no_place():
    study = ufa.Study(cohort(500), "died")
    study.set_options(max_items=1)
    study.add_rule("age >= 80 [exempt]")
    study.add_item("age > 85")
    result = study.solve_points()
    assert result.origins == ("learned",)
    assert "'age > 85' can never fire" in str(result.fit.cautions)


def test_of_many_dropped_lines_each_has_a_price_and_the_last_have_remedies_that_work():
    study = ufa.Study(cohort(500), "died")
    study.set_options(min_sensitivity=0.8, effort="quick", budget=4)
    keys = [study.add_rule(f"age < {age}", weight=0.001) for age in range(40, 50)]
    found = study.solve().disagreements
    assert all(one.added_errors > 0 for one in found)
    assert [bool(one.remedies) for one in found] == [False] * 7 + [True] * 3
    study.update_rule(keys[-1], weight=found[-1].weight)
    assert study.solve().kept[-1]


def test_a_rule_on_grades_can_be_read_on_a_bare_table():
    frame = pd.DataFrame({"killip": ["I", "II", "III", "IV"] * 50})
    rules = ufa.RuleSetClassifier().fit(frame, (frame.index % 4 >= 2) ^ (frame.index % 9 == 0)).rules_
    assert str(rules) == "killip >= III"
    assert [rules.covers(frame[row : row + 1])[0] for row in range(4)] == [False, False, True, True]
