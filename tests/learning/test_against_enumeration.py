"""The solver against an enumeration that shares none of its code."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from tests.learning.enumeration import (
    CUTS,
    DISTANCE_WEIGHT,
    Enumeration,
    line_text,
    random_lines,
    random_table,
    text_of,
)
from ufa_widgets.errors import ConflictError
from ufa_widgets.learning.options import Options
from ufa_widgets.learning.rule_sets import engine
from ufa_widgets.learning.rule_sets.fitting import fit
from ufa_widgets.learning.rule_sets.master.master_mip import RestrictedMaster
from ufa_widgets.learning.rule_sets.problem.formulation import Formulation
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.rules.parser import parse_lines
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

LINES = ["", "rule short", "group", "group short", "blank", "open", "category rule", "blank open short"]
AIMS = {
    "hamming": {},
    "errors": {"loss": "errors"},
    "sensitivity": {"goals": {"min_sensitivity": 0.85}},
    "specificity": {"goals": {"min_specificity": 0.8}},
    "flagged": {"goals": {"max_flagged": 0.3}},
    "two floors": {"goals": {"min_sensitivity": 0.6, "min_specificity": 0.7}},
    "floor and ceiling": {"goals": {"min_sensitivity": 0.5, "max_flagged": 0.45}},
}
REJECTIONS = [[("u", ">", "?")], [("v", "<=", 1.0), ("c", "!=", "p")], [("a", "=", "y"), ("u", ">", 0.0)]]


def inputs(truth, style="free", **options):
    texts = [line_text(*line) for line in truth.lines]
    texts += [f"{text_of(rule)} [rejected]" for rule in truth.rejected]
    texts += [f"{text_of(truth.exempt)} [exempt]"] if truth.exempt else []
    shared = ("budget", "max_conditions", "miss_cost", "describe", "forbidden", "loss")
    options |= {name: getattr(truth, name) for name in shared} | truth.goals
    table = Table.infer(truth.frame)
    settled = Options(distance_weight=DISTANCE_WEIGHT, style=style, confidence=None, **options)
    sample = Sample(table, truth.y, weights=truth.weights)
    if truth.weights is not None and truth.unit == 1:  # every route gives the solver counts as rows
        sample = replace(sample, weights=None).take(
            np.repeat(np.arange(len(table)), truth.weights.astype(int))
        )
    return sample, FitSpec(tuple(parse_lines(texts, table)), settled, CUTS)


def made_plain(truth):
    """Which conditions are plain, and their cost, are the solver's. test_plain.py checks those."""
    sample, spec = inputs(replace(truth, lines=[], rejected=()), "plain")
    formulation, pointing = Formulation.of(sample, spec), spec.cut_points(sample).conditions
    plain = {}
    for c in spec.with_options(style="free").cut_points(sample).conditions:
        op = {"in": "=", "not in": "!="}.get(c.op, c.op)
        cost = formulation.condition_penalty([c], ()) * formulation.masses.unit
        plain[c.variable, op, c.categories[0] if c.categories else c.value] = c in pointing, cost
    return replace(truth, plain=plain)


def check(truth, style="free"):
    expected, tie_break = (made_plain(truth) if style == "plain" else truth).optimum()
    if expected == np.inf:
        with pytest.raises(ConflictError, match=r"required|No model within"):
            fit(*inputs(truth, style))
        return
    solution = fit(*inputs(truth, style))
    objective = solution.assessment.objective
    assert objective.total == pytest.approx(expected)
    assert solution.proven_optimal
    assert solution.lower_bound == pytest.approx(expected)
    assert solution.rules.complexity <= truth.budget
    assert not set(solution.rules.variables) & set(truth.forbidden)
    if truth.goals:
        assert (objective.missed if objective.false_hit_cost else objective.false_hits) == pytest.approx(
            tie_break
        )
    # The PuLP program, with no start to lean on, gives its columns the same value.
    problem = solution.problem
    answer, bound = RestrictedMaster(problem, solution.answer.candidates).solve((), 10_000)
    if solution.answer.candidates:
        assert problem.value(answer) == pytest.approx(bound, abs=1e-5)
        assert bound * truth.unit <= expected + 1e-5
        assert style == "plain" or bound * truth.unit == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kinds", LINES)
def test_the_experts_lines(kinds, seed):
    generator = np.random.default_rng([seed, len(kinds)])
    frame, y = random_table(generator)
    budget = 6 if "group" in kinds and seed % 2 else int(generator.integers(2, 6))
    truth = Enumeration(
        frame,
        y,
        random_lines(generator, kinds.split()),
        budget,
        max_conditions=1 if budget > 5 else 2 if budget > 4 else int(generator.integers(1, 4)),
        miss_cost=float(generator.choice([1, 1, 2.5])),
        describe="negative" if seed % 4 == 3 else "positive",
        forbidden=("a",) if seed % 4 == 2 else (),
    )
    check(truth)


def drawn_problem(generator, aim, weighting, describe, answered):
    frame, y = random_table(generator)
    counts, amounts = generator.integers(0, 4, len(y)).astype(float), generator.lognormal(3, 1, len(y))
    weights, unit = {"none": (None, 1), "counts": (counts, 1), "amounts": (amounts, amounts.mean())}[
        weighting
    ]
    budget = int(generator.integers(2, 5))
    return Enumeration(
        frame,
        y,
        random_lines(generator, generator.choice(["", "", *LINES]).split()),
        budget=budget,
        max_conditions=int(generator.integers(1, 4 if budget < 4 else 3)),
        miss_cost=float(generator.choice([1, 2.5])),
        describe=describe,
        rejected=tuple(frozenset(rule) for rule in REJECTIONS if answered and generator.random() < 0.5),
        exempt=frozenset([("v", "<=", 0.0), ("a", "=", "y")]) if answered else None,
        weights=weights,
        unit=unit,
        **AIMS[aim],
    )


COMBINATIONS = list(
    product(AIMS, ["free", "plain"], ["none", "counts", "amounts"], ["positive", "negative"], [False, True])
)


# Every aim and weighting meets every pair of the other three settings.
HALF = [c for c in COMBINATIONS if (c[1] == "plain") ^ (c[3] == "negative") ^ c[4]]


@pytest.mark.parametrize(("aim", "style", "weighting", "describe", "answered"), HALF)
def test_every_combination(aim, style, weighting, describe, answered):

    generator = np.random.default_rng(COMBINATIONS.index((aim, style, weighting, describe, answered)))
    check(drawn_problem(generator, aim, weighting, describe, answered), style)


@pytest.mark.parametrize(
    "limits",
    [{"words": 2e3}, {"words": 1e5}, {"rules": 20}, {"node_work": 1}, {"tree_work": 1}, {"subsets": 2e5}, {}],
    ids=str,
)
@pytest.mark.parametrize("aim", AIMS)
def test_a_proof_claims_no_more_than_is_true(aim, limits, monkeypatch):
    """With the heuristics all but off and the proof starved, the bound must still hold."""
    for name in ("_BRIEF_PROOF", "_LONG_PROOF"):
        monkeypatch.setattr(engine, name, getattr(engine, name)._replace(**limits))
    monkeypatch.setattr(engine.Engine, "_explore", lambda *_: None)
    for seed in range(4 if aim == "hamming" else 2):
        generator = np.random.default_rng([seed, len(aim), len(str(limits))])
        truth = drawn_problem(generator, aim, ["none", "amounts"][seed % 2], "positive", answered=False)
        expected, _ = truth.optimum()
        try:
            solution = fit(*inputs(truth, effort="thorough"))
        except ConflictError as error:
            assert expected == np.inf or (limits and "was found" in str(error))
            continue
        total = solution.assessment.objective.total
        assert solution.lower_bound <= expected + 1e-5 <= total + 2e-5
        assert not solution.proven_optimal or total == pytest.approx(expected)
        assert solution.proven_optimal or limits


@pytest.mark.parametrize("seed", range(12))
def test_rejecting_a_rule_of_the_best_model(seed, monkeypatch):
    """A condition that only loses cases may now be needed. The proof alone must find it."""
    monkeypatch.setattr(engine.Engine, "_explore", lambda *_: None)
    frame, y = random_table(np.random.default_rng(seed))
    y = y & (frame.u > 1.5).to_numpy() | ((frame.u > 3.5) & (frame.a == "y")).to_numpy()
    rejected = (
        frozenset([("u", ">", 3.0), ("a", "=", "y"), ("v", "<=", 9.0)]),
        frozenset([("c", "!=", "q")]),
    )
    check(Enumeration(frame, y, rejected=rejected, **AIMS[["hamming", "errors", "specificity"][seed % 3]]))
