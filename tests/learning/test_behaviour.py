"""The solver on problems whose answer is known beforehand."""

import subprocess
import sys
from functools import partial

import highspy
import numpy as np
import pandas as pd
import pulp
import pytest

from ufa_widgets import RuleSet, RuleSetClassifier, SolverWarning, load_dataset
from ufa_widgets.errors import ConflictError, OptionError
from ufa_widgets.learning.rule_sets.master.backend import configure

pytestmark = pytest.mark.filterwarnings("ignore::ufa_widgets.TableWarning")

# These tests are of the paper's objective, which has no price for a condition.
papers = partial(RuleSetClassifier, style="free", miss_cost=1)
GAME = load_dataset("tictactoe")
GRID = pd.DataFrame([(a, b, c) for a in range(10) for b in range(10) for c in "xy"], columns=["a", "b", "c"])
CORNER = (GRID.a >= 6) & (GRID.b >= 5)


def noisy(seed, rows=300):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.normal(size=(rows, 6)).round(2), columns=list("abcdef"))
    return X, X.a * X.b + X.c + random.normal(size=rows) > 0.5


def test_tictactoe_is_learned_exactly():
    assert (len(GAME.frame), (GAME.y == "yes").sum()) == (958, 626)
    model = papers(budget=24).fit(GAME.X, GAME.y)
    assert model.rules_ == RuleSet.parse(GAME.true_rules)
    assert model.objective_.total == 0


@pytest.mark.parametrize("seed", range(3))
def test_the_true_rules_make_few_rows_enough(seed):
    few = GAME.frame.sample(frac=0.05, random_state=seed).index
    model = papers(budget=24, rules=GAME.true_rules).fit(GAME.X.loc[few], GAME.y[few])
    assert model.score(GAME.X, GAME.y) == 1


def test_no_learned_rule_passes_the_cap():
    model = papers(budget=24, max_conditions=2, rules=GAME.true_rules[:1]).fit(GAME.X, GAME.y)
    assert {len(rule) for rule in model.rules_ if str(rule) != GAME.true_rules[0]} <= {1, 2}
    assert GAME.true_rules[0] in str(model.rules_)


@pytest.mark.parametrize(("margin", "kept"), [(-0.001, False), (0.001, True)])
def test_a_contradicted_rule_flips_at_the_predicted_weight(margin, kept):
    weight = (GRID.a < 2).mean() + margin  # each row that it covers is a false hit
    model = papers(rules=f"a < 2 [weight {weight}]").fit(GRID, CORNER)
    assert ("yours" in model.origins_) == kept
    assert model.objective_.total == pytest.approx(40 if kept else 200 * weight)


@pytest.mark.parametrize(
    "template", ["a >= ? and b >= 5", "a >= 6 and ...", "a >= ? and b >= ?", "a >= ? and ..."]
)
def test_templates_are_completed(template):
    model = papers(rules=template).fit(GRID, CORNER)
    assert str(model.rules_) in ("a >= 6 and b >= 5", "a >= 6 and b > 4" * template.endswith("..."))
    assert model.origins_ == ("completed",)


def test_a_completion_must_do_real_work():
    with pytest.warns(SolverWarning, match="no completion"):
        model = papers(rules="a < 2 and c = ?").fit(GRID, CORNER)
    assert model.objective_.rule_penalty == 10


@pytest.mark.parametrize(
    ("options", "words"),
    [({"rules": "c = z"}, "covers no training row"), ({"rules": "c = x", "forbidden": "c"}, "forbidden")],
)
def test_a_line_with_no_effect_is_named(options, words):
    with pytest.warns(SolverWarning, match=words):
        papers(**options).fit(GRID, CORNER)


def test_conflicts_are_named():
    with pytest.raises(ConflictError, match="2 of") as caught:
        papers(budget=5, rules="2 of (a > 1, b > 1, c = x) [required]").fit(GRID, CORNER)
    assert caught.value.budget == 6
    with pytest.raises(ConflictError, match="'a > 1' is required but uses 'a'"):
        papers(forbidden=["a"], rules="a > 1 [required]").fit(GRID, CORNER)


def test_describe_swaps_the_classes_but_not_the_counts():
    X, y = noisy(0)
    model = papers(describe="negative", miss_cost=2, effort="quick").fit(X, y)
    fired = np.array([RuleSet([rule]).covers(X) for rule in model.rules_])
    assert (model.predict(X) == ~fired.any(axis=0)).all()
    missed, false_hits = fired[:, y].sum(), (~fired.any(axis=0) & ~y).sum()
    assert (model.objective_.missed, model.objective_.total) == (missed, 2 * missed + false_hits)


def test_auto_picks_the_side_and_budget_that_the_truth_needs():
    y = ~(CORNER | (GRID.a < 2))
    model = papers(describe="auto", budget=3).fit(GRID, y)
    assert (model.described_class_, model.objective_.total) == (False, 0)
    assert papers(describe="auto", rules="a < 6 and a > 1").fit(GRID, y).described_class_
    assert papers(budget="auto").fit(GRID, CORNER).budget_ == 2
    required = papers(budget="auto", rules="a > 8 and b > 8 and c = x [required]").fit(GRID, CORNER)
    assert (required.budget_, required.objective_.total) == (5, 0)


def test_thorough_is_never_worse():
    X, y = noisy(1, rows=120)
    normal, thorough = (
        papers(effort=effort, budget=6, max_conditions=2).fit(X, y) for effort in ("normal", "thorough")
    )
    assert thorough.lower_bound_ <= thorough.objective_.total <= normal.objective_.total


def test_an_empty_model_explains_itself():
    with pytest.warns(SolverWarning, match="No rule pays for itself.*miss_cost"):
        model = papers().fit(pd.DataFrame({"a": [0, 1] * 50}), [1, 1] + [0] * 98)
    assert (len(model.rules_), model.objective_.missed) == (0, 2)


class Answers(pulp.HiGHS):
    """Gives every variable one value, and reports what HiGHS did."""

    def __init__(self, value):
        super().__init__(msg=False)
        self.value = value

    def actualSolve(self, lp, **options):
        status = super().actualSolve(lp, **options)
        for variable in lp.variables():
            variable.varValue = self.value
        return status


@pytest.mark.parametrize("value", [1, 0, 0.5, None, float("nan")], ids=str)
def test_a_wrong_answer_is_rejected(value):
    X, y = noisy(2)
    with pytest.warns(SolverWarning, match="unproven"):
        model = papers(budget=3, effort="quick", solver=Answers(value)).fit(X, y)
    assert model.rules_ == papers(budget=3, effort="quick").fit(X, y).rules_
    assert not model.proven_optimal_


@pytest.mark.filterwarnings("ignore::ufa_widgets.SolverWarning")
def test_a_solver_that_stops_early_still_leaves_a_model():
    model = papers(solver=pulp.HiGHS(msg=False, timeLimit=0)).fit(GRID, CORNER)
    assert model.objective_.total == 0


def test_a_solver_that_stops_at_its_node_limit_gives_the_usual_warning():
    with pytest.warns(SolverWarning, match="unproven"):
        papers(solver=pulp.HiGHS(msg=False, mip_max_nodes=0, presolve="off")).fit(*noisy(2))


def test_an_option_that_highs_refuses_is_not_passed_over():
    with pytest.raises(RuntimeError, match="no_such_option"):
        configure(highspy.Highs(), output_flag=False, no_such_option=1)


def test_a_completion_cannot_be_a_test_of_being_measured():
    X = GRID.assign(m=np.where(CORNER | (GRID.c == "x"), GRID.a % 2 + 1.0, np.nan))
    cuts = {"m": [0, 1], "a": [5], "b": [4]}
    model = papers(rules="m > ? and ... [required]", cuts=cuts, distance_weight=0)
    assert "m > 1" in str(model.fit(X, CORNER).rules_) and "m > 0" not in str(model.rules_)


@pytest.mark.parametrize("style", ["free", "plain"])
def test_ordered_categories_are_cut(style):
    grades = pd.Categorical.from_codes(
        GRID.a // 2, ["none", "mild", "moderate", "severe", "fatal"], ordered=True
    )
    model = papers(style=style).fit(GRID.assign(a=grades), CORNER)
    assert str(model.rules_) == "a >= severe and b >= 5" or str(model.rules_) == "a >= severe and b > 4"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"miss_cost": 50}, "alerts on (every row|nearly everyone).*50 times a false alarm.*above 2%"),
        ({"miss_cost": 1000, "describe": "negative", "budget": 1, "cuts": {"a": [0]}}, "alerts on every row"),
        ({"rules": "a > -9 [required]"}, "alerts on every row. Your own rules"),
        ({"min_sensitivity": 0.95, "budget": 2}, "nearly everyone.*Ease the goal"),
    ],
)
def test_a_model_that_flags_nearly_everyone_says_so(options, words):
    X, y = noisy(0, rows=3000)
    with pytest.warns(SolverWarning, match=words):
        papers(**options).fit(X, np.random.default_rng(1).permutation(y))


@pytest.mark.filterwarnings("error::ufa_widgets.SolverWarning")
def test_a_users_highs_with_other_threads():
    for solver in (None, pulp.HiGHS(msg=False, threads=2), None, pulp.HiGHS(msg=False, threads=1)):
        model = papers(solver=solver, max_conditions=2).fit(GRID, CORNER)
        assert (model.objective_.total, model.proven_optimal_) == (0, True)


@pytest.mark.parametrize(
    "option",
    [
        *({"budget": value} for value in (0, 2.5, True, "many", None)),
        *({"miss_cost": value} for value in (0, np.nan, "even")),
        *({"cuts": value} for value in ("all", {"z": [1]}, {"c": [1]}, {"a": 1}, {"a": ["x"]})),
        {"rule_weight": -1},
        {"forbidden": ["z"]},
        {"effort": "max"},
        {"solver": "highs"},
    ],
    ids=str,
)
def test_bad_options_are_named(option):
    with pytest.raises(OptionError, match=next(iter(option)).removesuffix("s")):
        papers(**option).fit(GRID, CORNER)


def test_identical_predictors_give_one_model_in_fresh_processes(tmp_path, monkeypatch):
    X, y = noisy(3)
    X.assign(twin=X.c, g=np.where(X.a > 0, "u", "v"), y=y).to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "rules.txt").write_text("a > ? and ...\n2 of (a > 1, b > 1, g = u)")
    command = [sys.executable, "-c", "from ufa_widgets.app.cli import main; main()", "fit", "t.csv"]
    outputs = set()
    for seed in "12":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        options = ["--target", "y", "--rules", "rules.txt", "--out", "m.json"]
        run = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, check=True)
        outputs.add((run.stdout, (tmp_path / "m.json").read_bytes()))
    assert len(outputs) == 1
