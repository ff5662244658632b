"""The figures that the flag classifiers must keep on public tables, measured as the benchmark does."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import ufa_widgets as ufa
from ufa_widgets.flags.options import SearchOptions

benchmark = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "flags.py")))

# A direct implementation of the paper on the same folds: as given, and with half of the cells blanked.
REFERENCE_ACCURACY = {
    "pima": (72.4, 67.2),
    "wisconsin": (95.7, 92.8),
    "wdbc": (92.6, 92.3),
    "support2_sepsis": (67.4, 66.0),
    "ozone": (96.2, 95.4),
}
FLAGGAM_MEAN_AUROC = 0.8734


@pytest.mark.parametrize("name", REFERENCE_ACCURACY)
def test_equal_weights_keep_their_accuracy(public_table, name):
    X, y = benchmark.numeric_part(public_table(name), benchmark.POSITIVE[name])
    for table, reference in zip((X, benchmark.half_blanked(X)), REFERENCE_ACCURACY[name], strict=True):
        assert benchmark.cross_validate(benchmark.papers_nufa, table, y)[0] >= reference - 1.5


def test_golub(public_table):
    golub = public_table("golub")
    assert benchmark.golub_errors(benchmark.papers_nufa, golub) <= 4
    X, y = benchmark.numeric_part(golub, "AML")
    train = (golub["split"] == "train").to_numpy()
    guarded = ufa.NUFAClassifier().fit(X[train], y[train])
    assert roc_auc_score(y[~train], guarded.decision_function(X[~train])) > 0.9


def test_weighted_flags_reach_flaggam(public_table):
    tables = [benchmark.numeric_part(public_table(name), label) for name, label in benchmark.POSITIVE.items()]
    scores = [benchmark.cross_validate(benchmark.weighted_flags, *t) for t in tables]
    assert np.mean(scores, axis=0)[1] >= FLAGGAM_MEAN_AUROC


def test_the_default_seldom_finds_a_flag_in_shuffled_labels(public_table):
    X, y = benchmark.numeric_part(public_table("ozone"), "yes")
    assert benchmark.shuffles_with_a_flag(X, y, SearchOptions.correction, 20) <= 1


def test_balanced_rules_find_a_rare_event(public_table):
    assert benchmark.ozone_lift(public_table("ozone")) >= 3


def test_an_empty_model_of_a_rare_event_explains_itself(public_table):
    study = ufa.Study(public_table("ozone"), "ozone_day", validation=0.2)
    study.set_options(budget=1, miss_cost=1)
    assert "cost of a miss" in study.solve().why_empty
