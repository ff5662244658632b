"""Plain rules, checked against their definition on simulated patients."""

import numpy as np
import pandas as pd
import pytest

from ufa_widgets import RuleSet, RuleSetClassifier
from ufa_widgets.learning.conditions.steps import step_of
from ufa_widgets.learning.options import Options
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.rules.conditions import Rule, Side
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

PLAIN = FitSpec(options=Options(style="plain"))


def patients(seed, rows=1200, noise=1.0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": random.normal(62, 14, rows).round(2),
            "ph": random.normal(7.38, 0.08, rows).round(3),
            "sodium": random.normal(138, 6, rows).round(1),
            "diabetes": random.choice(["yes", "no"], rows, p=[0.2, 0.8]),
            "ward": random.choice(["a", "b", "c", "d"], rows),
        }
    )
    risk = (X.age - 62) / 14 - (X.ph - 7.38) / 0.08 + ((X.sodium - 138) / 6) ** 2 + (X.ward == "a")
    X["ph"] = X.ph.mask(random.random(rows) < 0.1)
    return X, (risk + noise * random.normal(size=rows) > 2).to_numpy()


@pytest.mark.parametrize(
    "options", [{}, {"miss_cost": 3}, {"min_sensitivity": 0.9}, {"describe": "negative"}], ids=str
)
@pytest.mark.parametrize("seed", range(3))
def test_each_condition_points_the_right_way_is_round_and_is_not_idle(seed, options):
    X, y = patients(seed)
    rules = RuleSetClassifier(style="plain", **options).fit(X, y).rules_
    described, sample = y != ("describe" in options), Sample(Table.infer(X), y)
    assert len(rules) > 1
    for rule in rules:
        for condition in rule.conditions:
            assert described[RuleSet([Rule((condition,))]).covers(X)].mean() > described.mean()
            if condition.is_bound:
                steps = condition.number / step_of(sample, condition.variable)
                assert steps == pytest.approx(round(steps))
            rest = Rule(tuple(other for other in rule.conditions if other != condition))
            without = RuleSet([other for other in rules if other != rule] + [rest] * bool(len(rest)))
            assert (without.covers(X) != rules.covers(X)).any()


def test_a_variable_is_cut_both_ways_only_where_both_tails_are_riskier():
    X, y = patients(0)
    offered = PLAIN.cut_points(Sample(Table.infer(X), y)).conditions
    kinds = {(c.variable, c.kind) for c in offered if c.is_bound}
    assert kinds == {("age", "lower"), ("ph", "upper"), ("sodium", "lower"), ("sodium", "upper")}
    assert "diabetes = no" not in map(str, offered)
    assert [str(c) for c in offered if c.op == "not in"] in ([], ["ward != b"], ["ward != c"], ["ward != d"])


def test_steps_and_unset_sliders_are_round():
    sample = Sample(Table.infer((data := patients(0))[0]), data[1])
    assert [step_of(sample, name) for name in ("age", "ph", "sodium")] == [2, 0.01, 1]
    free, plain = (
        spec.slider(sample, "age", Side.ABOVE).number for spec in (PLAIN.with_options(style="free"), PLAIN)
    )
    assert plain % 2 == 0 and abs(plain - free) <= 2


def test_a_condition_costs_more_in_a_noisier_table_and_the_budget_is_not_spent():
    models = [RuleSetClassifier(style="plain", budget=30).fit(*patients(0, noise=noise)) for noise in (0, 4)]
    clean, noisy = (model.objective_.condition_penalty / model.rules_.complexity for model in models)
    assert 0 < clean < noisy and all(model.rules_.complexity < 30 for model in models)


def test_what_the_expert_wrote_is_left_alone_and_is_free():
    written = "age < 74.73 and diabetes = no and ph < 7.2"
    model = RuleSetClassifier(style="plain", budget=3, rules=f"{written} [required]").fit(*patients(0))
    assert (str(model.rules_), model.objective_.condition_penalty) == (written, 0)


def test_a_blank_is_filled_in_the_direction_that_it_asks_for():
    model = RuleSetClassifier(style="plain", rules="age < ? and ph < 7.25").fit(*patients(0))
    assert model.origins_[0] == "completed" and str(model.rules_).count("age <") == 1
