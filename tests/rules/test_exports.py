"""SQL in real engines, Python, JSON and the printed rules must all agree with `predict`."""

import csv
import io
import runpy
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest

from ufa_widgets import RuleSet, RuleSetClassifier, Study
from ufa_widgets.models.exports.spreadsheet import predictions_csv
from ufa_widgets.tables.reading import Reading, read_table
from ufa_widgets.tables.rows.table import Table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

CELLS = {
    "BP (mm Hg)": [0.1, 0.3, 0.1 + 0.2, 90, 1e-7, -9, np.nan],
    "a=b": [0, 1, np.nan],
    "and": [0, 2, 3, 7],
    "Größe": ["Groß", " GROß ", "Ärger", "ärger", "O'Neil", "refused", "", "7", None],
    'it\'s "x"; --': [True, False, None],
    "bit": [True, False],
    "typed": ["1.5", " 10 ", "9", "-2e-3", "high", "5-10", "", ".", None],
    "single": np.array([0.1, 0.2, 0.3], dtype=np.float32),
}
CONDITIONS = [
    *(f"`BP (mm Hg)` {op} {cut}" for op in ("<", "<=", ">", ">=") for cut in (0.1, 0.3, 0.1 + 0.2, 1e-7)),
    *(f"`a=b` {test}" for test in ("= 1", "!= 1", "is missing")),
    *(f"Größe {test}" for test in ("= groß", "!= ärger", 'in ("O\'Neil", 7)', "= refused", "is missing")),
    *(f'`it\'s "x"; --` {test}' for test in ("= true", "!= 1", "is not missing")),
    *(f"typed {test}" for test in ("> 2", "< 2", "is missing")),
    *("`and` not in (2, 3)", "`BP (mm Hg)` >= 0.1 * `and`", "`BP (mm Hg)` is missing", "bit > 0.5"),
    *(
        "ratio > 0.1",
        "ratio <= 0.1",
        "ratio is missing",
        "bit < 0.5 * `and`",
        "single > 0.1",
        "single <= 0.2",
    ),
]


def table(seed, **more):
    random = np.random.default_rng(seed)
    picked = {name: random.integers(len(cells), size=120) for name, cells in (CELLS | more).items()}
    return pd.DataFrame({name: [(CELLS | more)[name][i] for i in rows] for name, rows in picked.items()})


NEW = table(1, Größe=[*CELLS["Größe"], "unseen"])


@pytest.fixture(scope="module")
def study():
    # Without validation rows, each model's first export would wait for a cross-validation.
    study = Study(table(0, y=["didn't", "did"]), "y", positive="didn't", validation=0.1, test=0)
    study.set_missing("BP (mm Hg)", [-9])
    study.set_missing("Größe", ["Refused"])
    study.set_column("typed", kind="number")
    study.set_column("bit", kind="number")
    study.add_variable("ratio", "`BP (mm Hg)` / `and`")
    study.snapshot("clean")
    return study


@pytest.fixture(scope="module")
def engines():
    with closing(sqlite3.connect(":memory:")) as lite, duckdb.connect() as duck:
        NEW.to_sql("cases", lite, index=False)
        duck.register("cases", NEW)
        yield lite, duck


def assert_all_agree(model, engines, folder):
    expected = model.predict(NEW).tolist()
    for engine in engines:
        assert [
            label for (label,) in engine.execute(f"SELECT {model.to_sql()} FROM cases").fetchall()
        ] == expected
    (folder / "exported.py").write_text(model.to_python(), encoding="utf-8")
    predict = runpy.run_path(str(folder / "exported.py"))["predict"]
    assert list(map(predict, NEW.to_dict("records"))) == expected
    model.save(folder / "model.json")
    loaded = RuleSetClassifier.load(folder / "model.json")
    assert loaded.predict(NEW).tolist() == expected
    assert (loaded.rules_, loaded.objective_) == (model.rules_, model.objective_)
    printed = RuleSet.parse(str(model.rules_)).covers(Table(NEW, model._model.columns))
    assert printed.tolist() == [label == model.described_class_ for label in expected]


@pytest.mark.parametrize("number", range(len(CONDITIONS)), ids=CONDITIONS)
def test_every_kind_of_condition(study, engines, tmp_path, number):
    study.restore("clean")
    study.set_options(budget=1, effort="quick", describe=["positive", "negative"][number % 2])
    study.add_rule(CONDITIONS[number], required=True)
    assert_all_agree(study.solve().model, engines, tmp_path)


@pytest.mark.parametrize("labels", [["no", "yes"], [0, 1], [False, True], [-1.5, 2.0]])
@pytest.mark.parametrize("describe", ["positive", "negative"])
def test_learned_rules_and_any_labels(engines, tmp_path, labels, describe):
    frame = table(2, y=labels)
    model = RuleSetClassifier(effort="quick", describe=describe).fit(frame.drop(columns="y"), frame.y)
    assert len(model.rules_) > 1
    assert_all_agree(model, engines, tmp_path)


def test_a_model_with_no_rules(engines, tmp_path):
    model = RuleSetClassifier(forbidden=["bit"]).fit(NEW[["bit"]], NEW.bit)
    assert_all_agree(model, engines, tmp_path)


@pytest.mark.parametrize(
    ("label", "cell"),
    [
        *((text, f"'{text}") for text in ("=1+1", "+A1", "-A1", "@SUM(1)")),
        (-1, "-1"),
        ('a,"b"\rc', 'a,"b"\rc'),
    ],
)
def test_csv_cells_cannot_become_formulas(label, cell):
    model = RuleSetClassifier(rules="a >= 0 [required]", positive=label)
    model.fit(pd.DataFrame({"a": [2, -2]}), pd.Series([label, "no"], dtype=object))
    text, _ = predictions_csv(model._model, io.BytesIO(b"a\n1\n"), {})
    assert list(csv.reader(io.StringIO(text, newline="")))[1] == [cell, "a >= 0"]


@pytest.mark.parametrize(
    ("own", "line"), [(b"a;b\n0,5;1\n", "2;2,5;1"), (b"a;b\n1;2\n", "2;2.5;1"), (b"a,b\n0.5,1\n", "2,2.5,1")]
)
def test_predictions_are_written_like_the_studys_own_file(own, line):
    model = RuleSetClassifier(rules="a >= 0 [required]").fit(pd.DataFrame({"a": [2, -2]}), [1, 0])
    pd.DataFrame({"a": [2.5]}).to_excel(workbook := io.BytesIO(), index=False)
    like = Reading.of(read_table(io.BytesIO(own)))
    assert predictions_csv(model._model, workbook, {}, "all", like=like)[0].split("\n")[1].startswith(line)
