"""Awkward tables, from the file to the model, through both the estimator and a study."""

import io
import warnings

import numpy as np
import pandas as pd
import pytest

from ufa_widgets import RuleSet, RuleSetClassifier, Study, TableWarning, load_dataset, read_table
from ufa_widgets.errors import TableError
from ufa_widgets.tables.rows.leaks import leaking_columns
from ufa_widgets.tables.rows.table import Table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def saved(**columns):
    return read_table(io.BytesIO(pd.DataFrame(columns).to_csv(index=False).encode()))


@pytest.fixture(params=["estimator", "study"])
def learn(request):
    def learn(frame, positive=None):
        if request.param == "estimator":
            return RuleSetClassifier(positive=positive, style="free").fit(frame.drop(columns="y"), frame.y)
        study = Study(frame, "y", positive=positive, validation=0, test=0)
        study.set_options(grid=True, style="free")
        return study.solve().model

    return learn


def test_a_binary_column_with_gaps(learn):
    frame = saved(a=["1", "0", ""] * 10, y=[1, 0, 0] * 10)
    assert str(learn(frame, 1).rules_) == "a = 1"
    assert RuleSet.parse("a = 1 or a != 1").covers(frame)[:3].tolist() == [True, True, False]


def test_categories_and_labels_keep_their_words(learn):
    frame = saved(sex=["F", "M"] * 10, y=["died", "survived"] * 10)
    model = learn(frame, "died")
    assert str(model.rules_) == "sex = F"
    assert model.predict(frame).tolist() == frame.y.tolist()


@pytest.mark.parametrize("make", [saved, lambda **columns: pd.DataFrame(columns)], ids=["file", "frame"])
def test_spellings_are_one_category(learn, make):
    model = learn(make(a=["Yes", "Yes", "yes ", "YES", "no", "No"] * 5, y=[1, 1, 1, 1, 0, 0] * 5), 1)
    assert (str(model.rules_), model.objective_.total) == ("a = Yes", 0)


def test_useless_columns_are_left_out_with_a_reason():
    rows = range(40)
    frame = saved(
        same=[3] * 40,
        blank=[""] * 40,
        patient_id=rows,
        code=[f"P{i}" for i in rows],
        seen=[f"2024-01-{i % 28 + 1:02}" for i in rows],
        remark=[f"came in on day {i}" for i in rows],
        y=[int(i >= 20) for i in rows],
    )
    reasons = [column.left_out for column in Table.infer(frame).columns.values()]
    assert reasons == ["constant", "empty", "identifier", "identifier", "date", "free text", ""]
    study = Study(frame, "y", validation=0, test=0)
    assert "No variable" in study.solve().why_empty
    study.set_column("patient_id", use=True)
    assert study.solve().rules.variables == ("patient_id",)


def test_missing_codes_are_saved_with_the_model(tmp_path):
    study = Study(saved(a=[1, 2, 8, 9, 999] * 8, y=[0, 0, 1, 1, 0] * 8), "y")
    study.set_missing("a", [999])
    study.set_options(grid=True)
    study.solve().model.save(tmp_path / "m.json")
    model = RuleSetClassifier.load(tmp_path / "m.json")
    assert model.predict(pd.DataFrame({"a": [998, 999]})).tolist() == [1, 0]


def test_words_for_missing_depend_on_the_column(learn):
    gaps = ["NA", "n/a", "?", ".", "NULL", "#N/A"]
    frame = saved(a=[*gaps, *range(30)], drug=["None", "NA", "aspirin"] * 12, y=[1, 0, 0] * 12)
    assert frame.a.isna().sum() == 6
    assert str(learn(frame, 1).rules_) == "drug = None"


@pytest.mark.parametrize("stray", ["<0.01", "refused"])
@pytest.mark.parametrize("make", [saved, lambda **columns: pd.DataFrame(columns)], ids=["file", "frame"])
def test_a_stray_cell_among_numbers_is_named(learn, make, stray):
    with pytest.warns(TableWarning, match=stray):
        model = learn(make(a=[stray, *map(str, range(1, 40))], y=[0] * 20 + [1] * 20), 1)
    assert model.rules_[0].conditions[0].is_bound and model.objective_.total == 0


def test_outcomes_that_are_not_two_clean_classes(learn):
    with pytest.warns(TableWarning, match="10 of 30 rows have a missing outcome"):
        assert learn(saved(a=[1, 2, 1] * 10, y=["yes", "no", ""] * 10), "yes").objective_.total == 0
    with pytest.raises(TableError, match="only one class"):
        learn(saved(a=range(9), y=["yes"] * 9))
    three = saved(a=[1, 2, 3] * 10, y=["x", "y", "z"] * 10)
    with pytest.raises(TableError, match="name the positive class"):
        learn(three)
    assert learn(three, "z").predict(three)[:3].tolist() == ["not z", "not z", "z"]


def test_two_columns_with_one_name(learn):
    with pytest.raises(TableError, match="Two columns are named 'a'"):
        learn(pd.DataFrame([[1, 2, 0], [3, 4, 1]], columns=["a", "a", "y"]))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("positives", [5, 20])
def test_infinities_and_a_pure_tail_give_finite_cuts(learn, positives):
    frame = pd.DataFrame({"a": [-np.inf, *range(58), np.inf], "y": [0] * (60 - positives) + [1] * positives})
    model = learn(frame, 1)
    assert model.predict(frame).tolist() == frame.y.tolist()
    assert RuleSet.parse(str(model.rules_)) == model.rules_


@pytest.mark.parametrize("name", ["BP (mm Hg)", "a=b", "and", "Größe", "<img src=x onerror=…>", "$5 to $10"])
def test_odd_names_stay_intact(learn, name):
    model = learn(saved(**{name: range(30), "y": [0] * 20 + [1] * 10}), 1)
    assert RuleSet.parse(str(model.rules_)).variables == (name,)


def test_a_leak_is_pointed_out(learn):
    y = np.arange(200) % 4 == 0
    frame = pd.DataFrame({"age": np.arange(200), "left": np.where(y, "morgue", "home"), "y": y})
    frame.loc[1, "left"] = "morgue"
    with pytest.warns(TableWarning, match="from 'left', which may leak"):
        learn(frame, True)
    more = frame.drop(columns="y").assign(days=np.where(y, frame.age, np.nan), score=frame.age - 500 * y)
    assert leaking_columns(Table.infer(more), y) == ["left", "days", "score"]


@pytest.mark.parametrize("name", ["breast_cancer", "tictactoe"])
def test_honest_data_raise_no_warning(name):
    data = load_dataset(name)
    with warnings.catch_warnings(action="error"):
        Study(data.frame, data.target, positive=data.positive)
