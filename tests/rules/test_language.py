"""Each line of the rule language, against masks written directly in pandas."""

import time
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ufa_widgets import RuleSet
from ufa_widgets.errors import RuleError
from ufa_widgets.rules.conditions import Condition, Rule
from ufa_widgets.rules.decimals import shortest_decimal
from ufa_widgets.rules.parser import parse_lines
from ufa_widgets.tables.rows.table import Table

random = np.random.default_rng(0)
F = pd.DataFrame(
    {
        "lactate": random.choice([1, 4, 4.5, np.nan], 300),
        "mean_bp": random.choice([60, 65, 70], 300),
        "age": random.choice([59, 60, 79, 80], 300),
        "cancer": random.choice(np.array(["yes", "no", "metastatic", "not known", None]), 300),
        "BP (mm Hg)": random.choice([80, 90], 300),
        "loan": random.choice([6, 7, 8, np.nan], 300),
        "income": random.choice([2, 3, np.nan], 300),
    }
)
TABLE = Table.infer(F)
MEANINGS = {
    "lactate > 4 and mean_bp <= 65": (F.lactate > 4) & (F.mean_bp <= 65),
    "lactate ≥ 4 ∧ mean_bp ≤ 65 && age == 60": (F.lactate >= 4) & (F.mean_bp <= 65) & (F.age == 60),
    "lactate > 4 OR age < 60 ∨ age > 79": (F.lactate > 4) | (F.age < 60) | (F.age > 79),
    "(age < 60 or age > 79) AND lactate < 4": ((F.age < 60) | (F.age > 79)) & (F.lactate < 4),
    "60 <= age < 80": F.age.isin([60, 79]),
    "80 > age >= 60": F.age.isin([60, 79]),
    "cancer = YES": F.cancer == "yes",
    "cancer != no": F.cancer.notna() & (F.cancer != "no"),
    "cancer ≠ unseen": F.cancer.notna(),
    "cancer = unseen": F.age < 0,
    "lactate != 4": F.lactate.isin([1, 4.5]),
    "cancer in (yes, metastatic)": F.cancer.isin(["yes", "metastatic"]),
    "cancer not in (yes, 'not known')": F.cancer.isin(["no", "metastatic"]),
    'cancer = "not known"': F.cancer == "not known",
    "lactate is missing": F.lactate.isna(),
    "cancer Is Not Missing": F.cancer.notna(),
    "`BP (mm Hg)` < 90": F["BP (mm Hg)"] < 90,
    "2 of (lactate > 4, age < 60, cancer = yes)": 1 * (F.lactate > 4) + (F.age < 60) + (F.cancer == "yes")
    >= 2,
    "loan >= 3.5 * income": F.loan >= 3.5 * F.income,
    "age > 79 [weight 0.1] [required] # or age < 60": F.age > 79,
}


@pytest.mark.parametrize("text", MEANINGS)
def test_meaning(text):
    rules = RuleSet.parse(text)
    assert rules.covers(F).tolist() == MEANINGS[text].fillna(False).tolist()
    assert RuleSet.parse(str(rules)) == rules
    assert RuleSet(rule for line in parse_lines(text, TABLE) for rule in line.rules).covers(F).tolist() == (
        rules.covers(F).tolist()
    )


def test_a_group_is_one_line_and_or_makes_two():
    (group,) = parse_lines("2 of (a > 1, b > 1, c = yes) [weight 0.1] # qSOFA")
    assert (len(group.rules), RuleSet(group.rules).complexity) == (3, 6)
    assert (group.weight, group.required, group.note) == (0.1, False, "qSOFA")
    assert [line.required for line in parse_lines("a > 1 or b > 1 [required]\n\n# note")] == [True, True]


@pytest.mark.parametrize("text", ["lactate > ?", "cancer = ?", "lactate > 4 and ...", "lactate is high"])
def test_unfinished_rules_print_but_do_not_run(text):
    assert str(RuleSet.parse(text)) == text
    with pytest.raises(RuleError):
        RuleSet.parse(text).covers(F)


@pytest.mark.parametrize(
    ("text", "words", "position"),
    [
        ("age > 1 and lactat > 4", "Did you mean 'lactate'", 12),
        ("age >", "ends too early", 5),
        ("BP (mm Hg) < 90", "backticks", 3),
        ("cancer > 1", "categories", 0),
        ("cancer is high", "no slider", 10),
        ("2 of (age > ?, lactate > 1)", "no templates", 0),
        ("3 of (age > 1, lactate > 1)", "from 1 to 2", 0),
        ("60 < age > 80", "one way", 9),
        ("age > 1e999", "too large", 6),
        ("__import__('os')", "Cannot read", 10),
    ],
)
def test_errors_point_at_their_place(text, words, position):
    with pytest.raises(RuleError, match=words) as caught:
        parse_lines(text, TABLE)
    assert caught.value.position == position


@pytest.mark.parametrize(
    "text",
    [
        "a > 1 and " * 600 + "a > 1",
        "(" * 21 + "a > 1" + ")" * 21,
        "a = “it's” and " + "(" * 2000 + "a > 1" + ")" * 2000 + " and b = “it's”",
        " and ".join(["(a > 1 or b > 1)"] * 200),
        "150 of (" + ", ".join(f"a{i} > 1" for i in range(300)) + ")",
        "3 of (" + ", ".join(f"a{i} > 1" for i in range(7)) + ")",
    ],
    ids=["length", "nesting", "nesting between quotes", "product", "huge group", "35 rules"],
)
def test_limits_refuse_quickly(text):
    started = time.process_time()
    with pytest.raises(RuleError, match="limit"):
        RuleSet.parse(text)
    assert time.process_time() - started < 1


WORDS = [
    "and",
    "OR",
    "in",
    "is",
    "not",
    "of",
    "missing",
    "high",
    "weight",
    "required",
    "ın",
    "ıs",
    "...",
    "?",
]
odd = st.text(max_size=6) | st.text("`'\"\\nr\n\r#(),=1.-e“” ", max_size=6) | st.sampled_from(WORDS)
numbers = st.floats(allow_nan=False, allow_infinity=False)
orders = st.sampled_from(["<", "<=", ">", ">="])
categories = st.sets(odd.filter(str.strip), min_size=1, max_size=3).map(lambda values: tuple(sorted(values)))
conditions = st.one_of(
    st.builds(Condition, odd, orders, numbers, st.none() | odd),
    st.builds(Condition, odd, st.sampled_from(["in", "not in"]), categories, st.none()),
    st.builds(
        Condition, odd, orders | st.sampled_from(["in", "missing", "present", "low"]), st.none(), st.none()
    ),
)


@settings(max_examples=400)
@given(st.lists(st.builds(Rule, st.lists(conditions, min_size=1, max_size=3), st.booleans()), max_size=2))
def test_rules_print_and_parse_back(rules):
    assert RuleSet.parse(str(RuleSet(rules))) == RuleSet(rules)


TOKENS = [*WORDS, *"()[],<>=*#`'\"%", "!=", "age", "cancer", "yes", "2", "-1.5", "1e400", "50%", "\n", "\x1c"]


@settings(max_examples=600)
@given(st.text() | st.lists(st.sampled_from([*TOKENS, *MEANINGS]), max_size=8).map(" ".join), st.booleans())
def test_any_text_gives_rules_or_our_error(text, checked):
    table = TABLE if checked else None
    try:
        lines = parse_lines(text, table)
    except RuleError:
        return
    assert parse_lines([line.source for line in lines], table) == lines


@pytest.mark.parametrize("rules", [5, None, [5], b"a > 1"])
def test_only_text_is_a_rule(rules):
    with pytest.raises(RuleError, match="must be text"):
        RuleSet.parse(rules)


@settings(max_examples=300)
@given(st.integers(-3000, 3000), st.integers(1, 300), st.integers(-30, 30), st.booleans())
def test_a_cut_is_the_shortest_decimal_nearest_the_middle(start, width, exponent, include_high):
    ends = [start, start + width]
    low, high = (float(f"{end}e{exponent}") for end in ends)
    tenths = range(10 * ends[0] + include_high, 10 * ends[1] + include_high)
    step = next(s for s in (10**5, 10**4, 1000, 100, 10) if any(n % s == 0 for n in tenths))
    distances = {Fraction(n, 10): abs(n - 5 * sum(ends)) for n in tenths if n % step == 0}
    best = [n for n in distances if distances[n] == min(distances.values())]
    (cut,) = shortest_decimal(np.array([low]), np.array([high]), include_high).tolist()
    assert Decimal(repr(cut)).scaleb(-exponent) in best


@given(numbers, numbers, st.booleans())
def test_a_cut_lies_in_its_gap(a, b, include_high):
    low, high = sorted((a, b))
    if low < high:
        (cut,) = shortest_decimal(np.array([low]), np.array([high]), include_high)
        assert low < cut <= high if include_high else low <= cut < high
