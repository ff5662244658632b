"""Similarity, against worked examples and a search of every matching."""

from itertools import permutations

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ufa_widgets import rule_similarity

DATA = pd.DataFrame({"a": range(10), "b": range(10)})


@pytest.mark.parametrize(
    ("a", "b", "score"),
    [
        ("a = x and b = x and c = x", "a = x and b != o and c = x", 2 / 3),
        ("a = x\nb = x", "a = x", 0.5),
        ("", "", 1),
        ("a = x", "", 0),
        ("a > 1", "a > 2", 0.5),
        ("a > 1", "a < 1", 0),
        ("a > ?", "a >= 2", 1),
        ("a in (x, y)", "a in (y, z)", 1 / 3),
        ("a > 1 and ...", "a > 1 and b = x and c = x", 1),
        ("a > 1 and b = x and ...", "a > 1", 0.5),
        ("a is missing", "a is not missing", 0),
    ],
)
def test_examples_in_either_order(a, b, score):
    assert rule_similarity(a, b).score == pytest.approx(score)
    assert rule_similarity(b, a).score == pytest.approx(score)


def test_retained_is_about_the_first_set():
    assert rule_similarity("a = x", "a = x\nb = x").retained == 1
    assert rule_similarity("a = x\nb = x", "a = x").retained == 0.5


def test_data_scores_bounds_and_rows():
    assert rule_similarity("a > 1", "a > 3", DATA).score == 6 / 8
    twins = rule_similarity("a > 1", "b > 1", DATA)
    assert (twins.score, twins.row_overlap, twins.pairs) == (0, 1, ())
    assert rule_similarity("a > ? and ...", "a > 5 and b > 1", DATA).row_overlap == 1


def best_sum(left, right, likeness):
    left, right = sorted((left, right), key=len)
    return max(sum(map(likeness, left, chosen)) for chosen in permutations(right, len(left)))


def condition_likeness(a, b):
    return (a[0] == b[0]) * len(a[1] & b[1]) / len(a[1] | b[1])


def rule_likeness(a, b):
    return best_sum(a, b, condition_likeness) / max(len(a), len(b))


conditions = st.tuples(st.sampled_from("ab"), st.frozensets(st.sampled_from("xyz"), min_size=1))
rule_sets = st.sets(st.frozensets(conditions, min_size=1, max_size=3), min_size=1, max_size=4)


@given(rule_sets, rule_sets)
def test_the_matching_is_the_best_one(a, b):
    texts = [
        [" and ".join(f"{v} in ({', '.join(s)})" for v, s in rule) for rule in rules] for rules in (a, b)
    ]
    found, total = rule_similarity(*texts), best_sum(a, b, rule_likeness)
    assert found.score == pytest.approx(total / max(len(a), len(b)))
    assert found.retained == pytest.approx(total / len(a))
    assert sum(pair.score for pair in found.pairs) == pytest.approx(total)
