"""What a dropped or kept line is said to cost, and that each remedy works."""

from dataclasses import replace

import pandas as pd
import pytest

from ufa_widgets.evaluation.exploring.disagreement import concession, explain
from ufa_widgets.learning.options import Options
from ufa_widgets.learning.rule_sets.fitting import fit, restore
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.rules.parser import parse_lines
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

GRID = pd.DataFrame([(a, b, c) for a in range(10) for b in range(10) for c in "xy"], columns=["a", "b", "c"])
SAMPLE = Sample(Table.infer(GRID), ((GRID.a >= 6) & (GRID.b >= 5)).to_numpy())


def solved(*lines, **options):
    return fit(
        SAMPLE,
        FitSpec(
            tuple(parse_lines(lines, SAMPLE.table)), Options(**{"style": "free", "miss_cost": 1} | options)
        ),
    )


def explained(solution):
    """The last line's disagreement, once each of its remedies has been seen to keep the line."""
    *others, line = solution.spec.lines
    stored = restore(SAMPLE, solution.spec, solution.rules)
    found = explain(SAMPLE, stored, len(others))
    for weight, budget, loss in found.remedies:
        spec = replace(solution.spec, lines=(*others, replace(line, weight=weight or line.weight)))
        spec = spec.with_options(budget=budget or spec.options.budget, loss=loss or spec.options.loss)
        assert fit(SAMPLE, spec).assessment.kept[-1]
    return found


def test_overlap_is_told_from_errors_and_counting_once_is_offered():
    found = explained(solved("a < 2 [required]", "a < 3 and b < 8 [weight 0.1]"))
    assert (found.reason, tuple(found.price)) == ("overlap", (16, 32, 0, 0))
    assert "adds 16 errors, and it overlaps other rules, which costs as much as 32" in found.explanation
    assert [remedy.loss for remedy in found.remedies] == [None, "errors"]


def test_pushing_out_another_line_is_told_from_errors():
    found = explained(solved("a >= 6 and b >= 5 [weight 0.5]", "a >= 6 and b >= 6", budget=2))
    assert (found.reason, tuple(found.price)) == ("redundant", (8, 0, 100, 0))
    assert "another rule of yours, which costs as much as 100" in found.explanation


def test_a_larger_budget_comes_with_the_weight_that_it_needs():
    found = explained(solved("a >= 6 and b >= 5 [required]", "a < 2", budget=2))
    assert (found.reason, found.budget, found.budget_needed) == ("no room", None, 3)
    assert [(remedy.budget, remedy.weight) for remedy in found.remedies] == [(3, 0.201)]


@pytest.mark.parametrize(
    ("lines", "options", "reason"),
    [
        (["a < 5"], {"min_specificity": 0.9, "confidence": None}, "breaks the goal"),
        (["a > ? [rejected]", "a > ? and ..."], {}, "rejected"),
    ],
)
def test_lines_that_no_weight_can_keep(lines, options, reason):
    found = explained(solved(*lines, **options))
    assert (found.reason, found.remedies) == (reason, ())


def test_a_kept_line_says_what_it_costs():
    found = concession(SAMPLE, solved("a < 1 [weight 0.5]"), 0)
    assert (found.price.errors, found.rate, found.base_rate) == (20, 0, 0.2)
    assert "adds 20 errors. The data disagree" in found.explanation
    assert concession(SAMPLE, solved("a >= 6 and b >= 5"), 0) is None
