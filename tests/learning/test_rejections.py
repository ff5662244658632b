"""A rejection bars a meaning, not a wording."""

import numpy as np
import pandas as pd
import pytest

import ufa_widgets as ufa
from ufa_widgets.rules.ruleset import RuleSet

pytestmark = pytest.mark.filterwarnings("ignore::ufa_widgets.errors.SolverWarning")
FORMS = ("rules", "points")


def study_of(rows=1200, **options):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "ecg": generator.choice(["normal", "hypertrophy", "rare"], rows, p=[0.5, 0.48, 0.02]),
            "scan": generator.choice(["normal", "fixed", "reversible"], rows, p=[0.6, 0.2, 0.2]),
            "waist": generator.integers(60, 120, rows),
            "age": generator.integers(20, 90, rows),
        }
    )
    frame["belt"] = frame.waist + generator.integers(-2, 3, rows)
    odds = 2.5 * (frame.ecg != "normal") + 2.5 * (frame.scan != "normal") + 4 * (frame.waist >= 100) - 4
    study = ufa.Study(frame.assign(ill=generator.logistic(odds) > 0), "ill")
    study.set_options(effort="quick", **options)
    return study


def solved(study, form):
    return study.solve() if form == "rules" else study.solve_points()


def likeness(rule, other, table):
    a, b = (RuleSet([one]).covers(table) for one in (rule, other))
    return (a & b).sum() / (a | b).sum()


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("rejected", "variable"), [("ecg = hypertrophy", "ecg"), ("scan != normal", "scan")])
def test_a_category_does_not_return_in_other_words(form, rejected, variable):
    study = study_of()
    assert variable in solved(study, form).rules.variables
    study.reject_rule(rejected)
    left = {str(c) for rule in solved(study, form).rules for c in rule.conditions if c.variable == variable}
    assert left <= {"ecg = rare"}


def test_the_first_edition_bars_the_wording_alone():
    study = study_of(edition=1)
    study.reject_rule("ecg = hypertrophy")
    assert "ecg != normal" in str(study.solve().rules)


@pytest.mark.parametrize("form", FORMS)
def test_a_rule_does_not_return_less_a_condition(form):
    study = study_of(forbidden=["belt"])
    study.reject_rule(rejected := "waist >= 100 and age >= 22")
    result = solved(study, form)
    (rule,), table = RuleSet.parse([rejected]), result.plan.training.table
    assert max(likeness(learned, rule, table) for learned in result.rules) < 0.7
    assert "waist" in result.rules.variables


@pytest.mark.parametrize("form", FORMS)
def test_a_stand_in_is_named(form):
    study = study_of()
    assert "which is rejected" not in str(solved(study, form).fit.cautions)
    study.reject_rule("waist >= 100")
    (caution,) = (str(c) for c in solved(study, form).fit.cautions if "which is rejected" in c)
    assert caution.startswith("'belt >= ")
    assert "'waist >= 100'" in caution


def test_adult_loses_its_first_rule_and_is_told_of_its_pieces(public_table):
    study = ufa.Study(public_table("adult"), "income", positive=">50K")
    first = next(iter(study.solve().rules))
    study.reject_rule(first)
    result = study.solve()
    assert max(likeness(rule, first, result.plan.training.table) for rule in result.rules) < 0.7
    assert "which is rejected" in str(result.fit.cautions)
