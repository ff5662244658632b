"""The joint test of trends, by simulation from known truths."""

import numpy as np
import pandas as pd
import pytest

import ufa_widgets as ufa
from ufa_widgets.learning.points.chance import trends_beat_chance
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def noise(random, rows):
    """Columns that are correlated, skewed, rare, incomplete or categories."""
    shared = random.normal(size=rows)
    frame = pd.DataFrame(shared[:, None] + random.normal(size=(rows, 3)), columns=list("abc"))
    return frame.assign(
        skewed=np.exp(2 * random.normal(size=rows)),
        rare=random.random(rows) < 0.05,
        gappy=np.where(random.random(rows) < 0.4, np.nan, shared),
        kind=random.choice(list("pqrs"), rows),
    )


@pytest.mark.parametrize("design", ["plain", "rare", "groups", "weights"])
@pytest.mark.long
def test_noise_passes_no_more_often_than_the_level_allows(design):
    passed = []
    for random in map(np.random.default_rng, range(250)):
        rows = np.arange(200).repeat(5 if design == "groups" else 1)
        frame, y = noise(random, 200), random.random(200) < (0.08 if design == "rare" else 0.4)
        weights = random.lognormal(size=200)
        sample = Sample(
            Table.infer(frame.iloc[rows]),
            y[rows],
            weights=weights * weights.sum() / (weights @ weights) if design == "weights" else None,
            groups=rows if design == "groups" else None,
        )
        passed.append(trends_beat_chance(sample, list(frame)))
    assert np.mean(passed) <= 0.04


def opposed(seed):
    """Each of two like measurements tells little, and their difference much."""
    random = np.random.default_rng(seed)
    frame = noise(random, 200)
    frame["b"] = frame.a + random.normal(size=200) / 2
    return frame, random.random(200) < 1 / (1 + np.exp(3 * (frame.a - frame.b) + frame.b / 2))


def test_variables_that_tell_only_together_get_a_score():
    assert (
        sum({"a", "b"} <= set(ufa.PointsClassifier().fit(*opposed(s)).bands_.variable) for s in range(10))
        >= 8
    )


def test_a_rejected_variable_lets_no_noise_in():
    scores = []
    for random in map(np.random.default_rng, range(10)):
        frame = noise(random, 200).assign(leak=random.normal(size=200))
        rejected = ["leak > ? [rejected]", "leak < ? [rejected]"]
        scores.append(ufa.PointsClassifier(items=rejected).fit(frame, frame.leak > 0))
    assert sum(len(score.items_) > 0 for score in scores) <= 1


@pytest.mark.parametrize("columns", [{"same": [1.0] * 40}, {"empty": [np.nan] * 40}])
def test_columns_that_never_vary_show_no_trend(columns):
    assert not trends_beat_chance(Sample(Table.infer(columns), np.arange(40) % 2 == 0), list(columns))
