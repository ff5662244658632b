"""The expert's answers to the solver, goals and weights in a study, and the choices that it offers."""

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config

import ufa_widgets as ufa
from ufa_widgets.evaluation.exploring.refits import directions
from ufa_widgets.learning.resampling import resampled_rows
from ufa_widgets.study.views import advice

pytestmark = pytest.mark.filterwarnings("ignore::ufa_widgets.SolverWarning")


def table(rows=900):
    random = np.random.default_rng(0)
    cause = random.normal(size=(2, rows))
    frame = pd.DataFrame(
        {name: (50 + 10 * cause[i % 2] + random.normal(0, 2, rows)).round() for i, name in enumerate("abcd")}
    )
    frame["noise"], frame["ward"] = random.normal(size=rows).round(2), random.integers(40, size=rows)
    frame["amount"] = random.integers(1, 4, rows)
    return frame.assign(y=np.maximum(*cause) + random.normal(0, 0.4, rows) > 1.1)


FRAME = table()


@pytest.fixture
def study(tmp_path):
    study = ufa.Study(FRAME.drop(columns=["ward", "amount"]), "y", validation=0.2, path=tmp_path / "s.ufa")
    study.set_options(style="plain", budget=4)
    return study


def test_keeping_and_rejecting_are_steps_that_bind_the_solver(study):
    first, second = list(study.solve().rules)[:2]
    study.keep_rule(first)
    study.reject_rule(second, reason="not plausible")
    result = ufa.Study.open(study.path).solve()
    assert first in result.rules and result.origins[0] == "yours"
    assert not any(directions(second) <= directions(rule) for rule in result.rules if rule != first)
    assert "not plausible" in study.report(resamples=2)
    with pytest.raises(ufa.UfaError, match="both required and rejected"):
        study.reject_rule(first)
    with pytest.raises(ufa.UfaError, match="both required and rejected"):
        study.keep_rule(second)
    assert study.undo() and study.undo() and not study.rules


def test_a_direction_is_one_step_and_replaces_the_last(study):
    for worse, text in (("lower", "a > ?"), ("higher", "a < ?")):
        study.set_direction("a", worse)
        assert [(rule.text, rule.role) for rule in study.rules] == [(text, "rejected")]
    study.undo()
    assert not any(
        c.variable == "a" and c.op[0] == ">" for rule in study.solve().rules for c in rule.conditions
    )
    study.set_direction("a", "either")
    assert not study.rules


def test_an_exemption_reaches_the_model_the_script_and_explain(study):
    study.add_rule("noise > 1 [exempt]")
    rebuilt = {}
    exec(study.to_script(), rebuilt)  # noqa: S102
    for model in (
        study.solve().model,
        rebuilt["rebuild"](FRAME.drop(columns=["ward", "amount"])).solve().model,
    ):
        explained = model.explain(FRAME)
        assert not explained.prediction[FRAME.noise > 1].any() and explained.prediction.any()
        assert ((explained.exemption == "noise > 1") == (FRAME.noise > 1)).all()


def test_a_weight_column_acts_as_repeated_rows():
    frame = FRAME.drop(columns="ward")[:300]
    weighted = ufa.Study(frame, "y", weight="amount", validation=0, test=0)
    repeated = ufa.Study(
        frame.loc[frame.index.repeat(frame.amount)].drop(columns="amount"), "y", validation=0, test=0
    )
    for study in (weighted, repeated):
        study.set_options(min_sensitivity=0.9, confidence=None, budget=3)
    ours, theirs = weighted.solve(), repeated.solve()
    assert ours.rules == theirs.rules and ours.training.rows == 300
    assert list(ours.training.weighted) == list(theirs.training.counts.values())
    assert "by weight" in weighted.report(resamples=2)


@pytest.mark.parametrize("goal", [{}, {"min_sensitivity": 0.9}, {"max_flagged": 0.2}])
def test_a_point_of_the_trade_off_is_adopted_exactly(study, goal):
    study.set_options(**goal, grid=True)
    curve, steps = study.trade_off(), len(study.history)
    assert len(curve) >= 8 and next(iter(goal), "miss_cost") in set(curve.to_frame().goal)
    flagged = [result.training.flagged.value for result in curve]
    assert flagged == sorted(flagged)
    for choice in (curve[1], curve[-2]):
        study.adopt(choice)
        result = ufa.Study.open(study.path).solve()
        assert (result.rules, result.validation) == (choice.rules, choice.validation)
        assert result.fit.assessment.feasible
    assert len(study.history) == steps + 2


def test_alternatives_are_near_and_different_and_stay_until_the_problem_changes(study):
    study.set_options(style="free", miss_cost=1, grid=False)
    best, found = study.solve(), study.alternatives(n=3, within=0.15)
    assert found and len({best.rules, *(one.rules for one in found)}) == len(found) + 1
    assert all(one.objective.total <= 1.15 * best.objective.total for one in found)
    study.adopt(found[0])
    study.set_column("a", label="Age")
    study.keep_rule(found[0].rules[0])
    assert study.solve().rules == found[0].rules
    study.set_options(budget=5)
    assert study.state.adopted is None
    with pytest.raises(ufa.UfaError, match="has changed"):
        study.adopt(found[0])


def test_ideas_count_what_they_would_add(study):
    study.set_options(budget=1)
    result = study.solve()
    rows = result.plan.training.table.frame
    left = rows[~result.model.predict(rows)]
    assert study.ideas()
    for idea in study.ideas():
        met = left[ufa.RuleSet([idea.rule]).covers(left)]
        assert (idea.caught, idea.false_alarms) == (met.y.sum(), (~met.y).sum())


def test_optimism_is_the_bootstraps_and_groups_are_drawn_whole():
    study = ufa.Study(FRAME.drop(columns="amount"), "y", split="group", split_by="ward")
    # So small that a quick refit and a full solve agree.
    study.set_options(budget=2, max_conditions=1)
    training, gaps = study.solve().plan.training, []
    rows = training.table.frame
    for seed in range(5):
        drawn = rows.iloc[resampled_rows(training, seed)]
        assert ((drawn.ward.value_counts() % rows.ward.value_counts()).dropna() == 0).all()
        again = ufa.Study(drawn, "y", validation=0, test=0)
        again.set_options(budget=2, max_conditions=1, forbidden=["ward"])
        model = again.solve().model
        gaps.append(model.score(drawn, drawn.y) - model.score(rows, rows.y))
    assert study.stability(5).optimism.optimism["accuracy"] == pytest.approx(np.mean(gaps))


def test_a_dask_cluster_gives_the_same_refits(study):
    distributed = pytest.importorskip("distributed")
    study.set_options(effort="quick")
    alone = study.stability(6), study.trade_off(), study.alternatives(2)
    options = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with (
        distributed.LocalCluster(**options) as cluster,
        distributed.Client(cluster),
        parallel_config(backend="dask"),
    ):
        spread = study.stability(6, n_jobs=2), study.trade_off(n_jobs=2), study.alternatives(2, n_jobs=2)
    assert list(map(repr, spread)) == list(map(repr, alone))


def test_a_remedy_that_is_offered_gives_what_it_promised():
    study = ufa.Study.from_dataset("tictactoe")
    study.set_options(style="plain")
    before = study.solve()
    remedy = advice.remedies(before, lambda: None)[advice.FREE]
    study.set_options(**remedy.options)
    assert study.solve().validation.accuracy.value > before.validation.accuracy.value


def test_plain_ideas_point_towards_the_outcome_among_all_training_rows():
    study = ufa.Study.from_dataset("sepsis")
    study.set_options(style="plain", min_sensitivity=0.8, grid=True, effort="quick")
    training = study.solve().plan.training
    conditions = [condition for idea in study.ideas(8) for condition in idea.rule.conditions]
    assert conditions
    for condition in conditions:
        met = ufa.RuleSet.parse(str(condition)).covers(training.table.frame)
        assert training.positive[met].mean() > training.positive.mean()


@pytest.mark.parametrize(
    ("narrow", "wide"), [("a >= 4", "a >= 3"), ("a > 3", "a >= 3"), ("a < 1 and b = x", "b = x")]
)
def test_a_rule_implies_a_wider_one(narrow, wide):
    narrow, wide = (ufa.RuleSet.parse(text)[0] for text in (narrow, wide))
    assert narrow.implies(wide) and not wide.implies(narrow)
