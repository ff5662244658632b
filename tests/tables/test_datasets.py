"""The built-in tables are what their stories say, and each opens on a model."""

import pandas as pd
import pytest

import ufa_widgets as ufa
from ufa_widgets.tables.datasets import DATASETS

# The outcome's rate under the true rules, and elsewhere.
SIMULATED = {"sepsis": (0.8, 0.08), "mortgage": (0.92, 0.03), "landslide": (0.36, 0.004)}


@pytest.mark.filterwarnings("error::ufa_widgets.TableWarning")
@pytest.mark.parametrize("name", DATASETS)
def test_a_data_set_opens_on_a_model_and_takes_its_suggestions(name):
    data, study = ufa.load_dataset(name), ufa.Study.from_dataset(name)
    assert data.title == DATASETS[name]
    assert set(data.units) <= set(data.X)
    result = study.solve()
    assert len(result.rules) and not result.disagreements
    for text in data.suggested_rules:
        study.add_rule(text)
        # The page stops offering a suggestion once a rule has the same text.
        assert study.rules[-1].text == text


@pytest.mark.parametrize("name", SIMULATED)
def test_simulated_data_say_so_and_are_the_same_every_time(name):
    data = ufa.load_dataset(name)
    assert "simulated" in data.title and "simulated" in data.story
    assert data.X.isna().any().any() and data.y.notna().all()
    pd.testing.assert_frame_equal(data.frame, ufa.load_dataset(name).frame)


@pytest.mark.parametrize(("name", "rates"), SIMULATED.items())
def test_each_true_rule_sets_the_rate(name, rates):
    data = ufa.load_dataset(name)
    rules = ufa.RuleSet.parse(data.true_rules)
    used = list({condition.variable for rule in rules for condition in rule.conditions})
    frame = data.frame.dropna(subset=used)
    positive = frame[data.target] == data.positive
    for rule in data.true_rules:
        assert positive[ufa.RuleSet.parse(rule).covers(frame)].mean() == pytest.approx(rates[0], abs=0.08)
    assert positive[~rules.covers(frame)].mean() == pytest.approx(rates[1], rel=0.35)


@pytest.mark.parametrize(
    ("name", "rows", "cases"), [("sepsis", 2000, 573), ("mortgage", 2000, 456), ("landslide", 7305, 155)]
)
def test_the_seeds_give_the_tables_that_the_lessons_describe(name, rows, cases):
    data = ufa.load_dataset(name)
    assert (len(data.frame), (data.y == data.positive).sum()) == (rows, cases)


def test_past_mortgage_decisions_ignore_the_regulation():
    data = ufa.load_dataset("mortgage")
    breaks = ufa.RuleSet.parse("(ltv ≥ 90%) ∨ (loan ≥ 3.5 × income)").covers(data.frame)
    rejected = data.y == "yes"
    assert 0.2 < breaks.mean() < 0.35
    assert rejected[breaks].mean() == pytest.approx(rejected[~breaks].mean(), abs=0.03)
