"""RuleSetClassifier as scikit-learn uses it, and its file."""

import json
import os
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from ufa_widgets import RuleSetClassifier
from ufa_widgets.errors import OptionError, StorageError, TableError

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SAMPLE = Path(__file__).parents[1] / "samples" / "model-v1.json"
X = pd.DataFrame({"age": [*range(20, 79), np.nan], "smoker": ["yes", "no", None] * 20})
Y = np.where((X.age >= 40) & (X.smoker == "yes"), "ill", "well")


@parametrize_with_checks([RuleSetClassifier(budget=3, max_conditions=2, effort="quick")])
def test_scikit_learn_checks(estimator, check):
    takes_weights_for_counts = "sample_weight_equivalence" in check.func.__name__
    check(clone(estimator).set_params(weight_kind="counts") if takes_weights_for_counts else estimator)


def test_grid_search_over_a_pipeline_with_text_and_gaps():
    pipeline = make_pipeline(FunctionTransformer(), RuleSetClassifier(positive="ill", effort="quick"))
    search = GridSearchCV(pipeline, {"rulesetclassifier__budget": [1, 2]}, cv=2, error_score="raise")
    search.fit(X.sample(frac=1, random_state=0), pd.Series(Y).sample(frac=1, random_state=0))
    assert search.best_params_ == {"rulesetclassifier__budget": 2}
    assert pickle.loads(pickle.dumps(search)).predict(X).tolist() == Y.tolist()


def test_columns_are_matched_by_name():
    model = RuleSetClassifier(positive="ill", rules=np.array(["age >= 40 and ...", "age > 70"])).fit(X, Y)
    assert model.predict(X[["smoker", "age"]].assign(extra=1)).tolist() == model.predict(X).tolist()
    with pytest.raises(TableError, match="needs a column 'age'.*'ages'"):
        model.predict(X.rename(columns={"age": "ages"}))


def test_a_loaded_model_refits_to_itself(tmp_path):
    model = RuleSetClassifier(positive="ill", cuts={"age": np.array([39])}, rules="smoker = ? and ...").fit(
        X, Y
    )
    model.save(tmp_path / "m.json")
    assert clone(RuleSetClassifier.load(tmp_path / "m.json")).fit(X, Y).rules_ == model.rules_


def test_a_version_1_model_keeps_opening():
    cases = pd.DataFrame({"age": [70, 70, 999, 30], "smoker": ["YES ", "no", "yes", "yes"], "dose": 1})
    assert RuleSetClassifier.load(SAMPLE).predict(cases).tolist() == ["ill", "well", "well", "well"]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"version": 99}, "newer"),
        ({"version": "one"}, "damaged"),
        ({"format": "other"}, "not a ufa-widgets model"),
        ({"rules": ["age > ?"]}, "unfinished"),
        ({"rules": ["height > 1"]}, "not described"),
        ({"rules": ["smoker > 1"]}, "damaged"),
        ({"rules": ["age = old"]}, "damaged"),
        ({"columns": 3}, "damaged"),
        ({"budget": float("inf")}, "damaged"),
        ({"outcome": {"name": "y", "positive": [], "negative": 0}}, "damaged"),
    ],
)
def test_a_bad_model_file_is_refused(tmp_path, change, words):
    (tmp_path / "m.json").write_text(json.dumps(json.loads(SAMPLE.read_text()) | change))
    with pytest.raises(StorageError, match=words):
        RuleSetClassifier.load(tmp_path / "m.json")


@pytest.mark.skipif(os.name != "posix", reason="needs links and pipes")
def test_saving_writes_through_a_link_or_pipe(tmp_path):
    model, link, pipe = RuleSetClassifier.load(SAMPLE), tmp_path / "link", tmp_path / "pipe"
    link.symlink_to("real.json")
    model.save(link)
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        model.save(pipe)
        assert reader.read() == (tmp_path / "real.json").read_bytes()
    assert link.is_symlink() and pipe.is_fifo()
    with pytest.raises(StorageError, match="Cannot write"):
        model.save(tmp_path)


@pytest.mark.parametrize(
    "options", [{"miss_cost": 10**400}, {"rule_weight": 10**400}, {"cuts": {"age": [-(10**400)]}}]
)
def test_a_whole_number_too_large_for_a_float_is_refused_by_name(options):
    with pytest.raises(OptionError, match="miss_cost|rule_weight|cut of .age."):
        RuleSetClassifier(**options).fit(X, Y)
