"""Each fast path gives what the plain way gives, and work stays bounded."""

import numpy as np
import pandas as pd
import pytest

from ufa_widgets import RuleSetClassifier
from ufa_widgets.learning.conditions.bitsets import to_words
from ufa_widgets.learning.options import Options
from ufa_widgets.learning.rule_sets import engine
from ufa_widgets.learning.rule_sets.fitting import fit
from ufa_widgets.learning.rule_sets.search import scanner
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.rules.conditions import Condition
from ufa_widgets.rules.evaluator import condition_rows, many_condition_rows
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

pytestmark = pytest.mark.filterwarnings("ignore::ufa_widgets.TableWarning")


def coin_flips(rows, columns):
    flips = np.random.default_rng(0).random((rows, columns + 1)) < 0.5
    return pd.DataFrame(flips[:, 1:]).add_prefix("v"), flips[:, 0]


def test_conditions_in_blocks_equal_conditions_one_by_one():
    table = Table.infer({"text": ["a", " A", None, "b", "c", ""], "flag": [0, 1, 1, None, 0, 1]})
    values = {"text": [("a",), ("B",), ("unseen",), ("a", "c")], "flag": [("1",), ("0",)]}
    conditions = [Condition(name, op, v) for name in values for op in ("in", "not in") for v in values[name]]
    rows = np.array([5, 2, 0, 1, 3])
    expected = [condition_rows(table, condition)[rows] for condition in conditions]
    assert np.array_equal(np.vstack(list(many_condition_rows(table, conditions, rows))), expected)


@pytest.mark.parametrize("rows", [50, 700, 20_000])
def test_counts_derived_from_opposites_equal_direct_ones(rows):
    generator = np.random.default_rng(0)
    values = np.where(generator.random((30, rows)) < 0.1, np.nan, generator.random((30, rows)))
    conditions, sets = np.vstack([values >= 0.3, values < 0.3]), generator.random((9, rows)) < 0.5
    bits = scanner.ClassBits(to_words(conditions), rows, rows, np.array([*[-1] * 30, *range(30)]))
    expected = np.column_stack([sets.astype(int) @ conditions.T, sets.sum(axis=1)])
    assert np.array_equal(bits.extended(to_words(sets)), expected)


@pytest.mark.parametrize("signal", [False, True])
def test_large_budgets_are_tried_only_while_they_gain(signal, monkeypatch):
    tried, explore = set(), engine.Engine.explore_within
    monkeypatch.setattr(engine.Engine, "explore_within", lambda self, n: tried.add(n) or explore(self, n))
    X, _ = coin_flips(400, 12)
    y = (
        np.any([X[f"v{i}"] & X[f"v{i + 1}"] & X[f"v{i + 2}"] for i in (0, 3, 6, 9)], axis=0)
        if signal
        else X.v0
    )
    model = RuleSetClassifier(budget="auto").fit(X, y)
    assert (model.budget_, max(tried)) == ((12, 24) if signal else (1, 9))


def test_a_small_problem_with_many_contenders_keeps_to_small_programs(monkeypatch):
    works, program = [], engine.RestrictedMaster

    def measured(problem, candidates, **options):
        works.append(engine.node_work(problem, candidates))
        return program(problem, candidates, **options)

    monkeypatch.setattr(engine, "RestrictedMaster", measured)
    model = RuleSetClassifier(budget=60).fit(*coin_flips(250, 11))
    assert max(works) <= engine._BRIEF_PROOF.node_work
    assert 0 < model.lower_bound_ <= model.objective_.total


@pytest.mark.parametrize("share", [0.1, 0.9, 1.0])
def test_a_thorough_solve_stops_at_the_checkpoint_that_raises(share):
    X, y = coin_flips(120, 7)
    training, spec = Sample(Table.infer(X), y), FitSpec(options=Options(effort="thorough"))
    calls = []
    fit(training, spec, checkpoint=lambda: calls.append(None))
    del calls[int(share * (len(calls) - 1)) :]

    def checkpoint():
        calls.pop()

    with pytest.raises(IndexError):
        fit(training, spec, checkpoint=checkpoint)
