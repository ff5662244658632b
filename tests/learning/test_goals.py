"""Goals, rejections, exemptions and weights on tables too large to enumerate."""

import highspy
import numpy as np
import pandas as pd
import pytest

from ufa_widgets import RuleSetClassifier
from ufa_widgets.errors import ConflictError
from ufa_widgets.learning.goals import GoalError
from ufa_widgets.learning.options import Options
from ufa_widgets.learning.rule_sets.fitting import fit
from ufa_widgets.learning.rule_sets.master.backend import configure, run_highs
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table


def cohort(rows=600, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(50, 10, (rows, 5)).round(1), columns=list("abcde"))
    X["g"] = random.choice(["p", "q", "r"], rows)
    return X, (X.a + X.b / 2 - X.c / 2 + 8 * (X.g == "p") + random.normal(0, 9, rows) > 60).to_numpy()


def figures(flagged, y, weights):
    return {
        "min_sensitivity": np.average(flagged[y], weights=weights[y]),
        "min_specificity": np.average(~flagged[~y], weights=weights[~y]),
        "max_flagged": np.average(flagged, weights=weights),
    }


@pytest.mark.parametrize("describe", ["positive", "negative"])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("goal", "share"), [("min_sensitivity", 0.95), ("min_specificity", 0.9), ("max_flagged", 0.1)]
)
def test_a_goal_is_met_with_little_to_spare(goal, share, weighted, describe):
    X, y = cohort()
    weights = np.random.default_rng(1).lognormal(0, 0.5, len(y)) if weighted else np.ones(len(y))
    model = RuleSetClassifier(
        budget=6, describe=describe, effort="quick", confidence=None, **{goal: share}
    ).fit(X, y, weights)
    spare = (figures(model.predict(X), y, weights)[goal] - share) * (-1 if goal == "max_flagged" else 1)
    assert -1e-9 <= spare < 0.02


def test_a_goal_beats_a_sweep_of_the_cost_of_a_miss():
    X, y = cohort()
    swept = (RuleSetClassifier(budget=6, miss_cost=cost).fit(X, y).predict(X) for cost in (3, 5, 8, 15))
    fewest = min(flagged[~y].sum() for flagged in swept if flagged[y].mean() >= 0.95)
    assert (
        RuleSetClassifier(budget=6, min_sensitivity=0.95, confidence=None).fit(X, y).objective_.false_hits
        <= fewest
    )


def test_impossible_goals_name_the_nearest_which_can_be_met():
    X, y = cohort()
    with pytest.raises(GoalError, match=r"at least 99%.*The nearest can promise.*raise the budget") as caught:
        RuleSetClassifier(budget=3, min_sensitivity=0.99, min_specificity=0.99).fit(X, y)
    nearest = caught.value.nearest
    reached = figures(RuleSetClassifier(budget=3, **nearest).fit(X, y).predict(X), y, np.ones(len(y)))
    assert len(nearest) == 2 and all(reached[goal] >= share for goal, share in nearest.items())


def test_an_exemption_that_blocks_a_goal_is_named():
    with pytest.raises(GoalError, match="remove an exemption"):
        RuleSetClassifier(rules="g = p [exempt]", min_sensitivity=0.9, effort="quick").fit(*cohort())


def test_a_budget_is_chosen_among_those_that_meet_the_goals():
    X, y = cohort(300)
    model = RuleSetClassifier(
        budget="auto", min_sensitivity=0.85, min_specificity=0.8, effort="quick", confidence=None
    ).fit(X, y)
    assert model.budget_ > 2 and model.predict(X)[y].mean() >= 0.85


@pytest.mark.parametrize("goals", [{"min_sensitivity": 0.9}, {"max_flagged": 0.2}])
def test_the_written_program_has_the_goal_and_the_objective(goals, tmp_path):
    X, y = cohort(200)
    solution = fit(Sample(Table.infer(X), y), FitSpec(options=Options(budget=4, style="plain", **goals)))
    solution.write_lp(path := tmp_path / "model.lp")
    assert f"\n{next(iter(goals))}:" in path.read_text()
    highs = highspy.Highs()
    configure(highs, output_flag=False)
    highs.readModel(str(path))
    run_highs(highs)
    assert highs.getObjectiveValue() == pytest.approx(solution.assessment.objective.total)


def test_a_rejected_rule_does_not_return_with_its_cut_nudged():
    X, y = cohort()
    rules = RuleSetClassifier(rules=["a > 55 and b > 50 [rejected]", "c < ? [rejected]"]).fit(X, y).rules_
    kinds = [{(c.variable, c.kind) for c in rule.conditions} for rule in rules]
    assert not any(held >= {("a", "lower"), ("b", "lower")} or ("c", "upper") in held for held in kinds)
    assert {("a", "lower"), ("b", "lower")} <= set.union(*kinds)


def test_a_rejected_category_does_not_return_as_not_the_others():
    X, _ = cohort()
    model = RuleSetClassifier(rules="g = p [rejected]", max_conditions=2, budget=2, miss_cost=3).fit(
        X, X.g == "p"
    )
    assert model.objective_.total > 0


@pytest.mark.parametrize("required", ["a > 60", "a > ? and b > 50"])
def test_required_and_rejected_is_an_error(required):
    with pytest.raises(ConflictError, match=r"rejected.*Remove the rejection"):
        RuleSetClassifier(rules=[f"{required} [required]", "a > 60 [rejected]"]).fit(*cohort(100))


def test_a_rejection_leaves_the_experts_own_rule_alone():
    model = RuleSetClassifier(rules=["a > 70 and b > 50 [required]", "a > ? [rejected]"]).fit(*cohort())
    assert str(model.rules_).count("a >") == 1


@pytest.mark.parametrize(
    "options",
    [{}, {"style": "plain"}, {"min_sensitivity": 0.9, "confidence": None}, {"rules": "a > ? and ..."}],
    ids=str,
)
def test_counts_are_repeated_rows_and_the_scale_of_other_weights_does_not_matter(options):
    X, y = cohort(300)
    counts = np.random.default_rng(2).integers(0, 4, len(y))
    rows = np.random.default_rng(3).permutation(np.repeat(np.arange(len(y)), counts))
    model = RuleSetClassifier(effort="quick", **options)
    rules, total = model.fit(X.iloc[rows], y[rows]).rules_, model.objective_.total
    counted = RuleSetClassifier(effort="quick", weight_kind="counts", **options).fit(X, y, counts)
    assert (counted.rules_, counted.objective_.total) == (rules, pytest.approx(total))
    rules, total = model.fit(X, y, counts).rules_, model.objective_.total
    for scale in (0.001, 250):
        model.fit(X, y, counts * scale)
        assert (model.rules_, model.objective_.total) == (rules, pytest.approx(total * scale))


def test_amounts_steer_the_rules():
    X, _ = cohort()
    y, amounts = (X.a > 60) | (X.b > 60), np.random.default_rng(0).lognormal(size=len(X))
    for name in "ab":
        model = RuleSetClassifier(budget=1).fit(X, y, amounts * np.where(X[name] > 60, 50, 1))
        assert model.rules_.variables == (name,)
