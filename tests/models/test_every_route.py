"""A row gets one answer: alone, in any batch, in any container, and by every export."""

import csv
import io
import math
import runpy
from functools import cache
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from click.testing import CliRunner
from databases import engine, in_encoding

import ufa_widgets as ufa
from ufa_widgets.app.cli import main

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

NAMES = ["BP (mm Hg)", "a=b", "and", "Größe", 'it\'s "x"; --', "год", "/* c */", "select", "7 up", "a`b"]
WORDS = ["Σέρρες", "Москва", "Ärger", "O'Neil", "東京", "İzmir", "a,b", "100%", "Straße", "Санкт-Петербург"]
STRAYS = ["", "NA", "n.d.", "E11", "12.03.2024", "5-10", ".", "1e", "--3", " "]
ROWS = 60


def column(kind, random, is_new):
    numbers = random.integers(-20, 200, ROWS) / 10
    gaps = random.random(ROWS) < 0.12
    if kind in ("float64", "float32"):
        return pd.Series(np.where(gaps, np.nan, numbers), dtype=kind)
    if kind == "flag":
        return pd.Series(numbers > 8, dtype="boolean").mask(gaps)
    if kind in ("point", "comma"):
        forms = ["{}", " {} ", "<{}", "{}"] if is_new else ["{}"]
        cells = [str(random.choice(forms)).format(number) for number in numbers]
        cells = [cell.replace(".", "," if kind == "comma" else ".") for cell in cells]
        cells[:2] = ["1,234", "2,5"] if is_new else cells[:2]
        return pd.Series(np.where(gaps, random.choice(STRAYS if is_new else STRAYS[:3], ROWS), cells))
    words = random.choice(WORDS[: 5 + is_new] if kind == "ordered" else WORDS[3 - is_new :], ROWS).tolist()
    if is_new:
        words = [random.choice([word, f" {word}", word.lower()]).item() for word in words]
    elif kind == "ordered":
        return pd.Series(pd.Categorical(words, WORDS[:5], ordered=True)).mask(gaps)
    return pd.Series(words).mask(gaps)


@cache
def drawn(seed, form):
    """A model of an awkward table, and new rows that are more awkward still."""
    random = np.random.default_rng(seed)
    kinds = random.permutation(["float64", "float32", "flag", "point", "comma", "words", "ordered"])[:4]
    names = random.permutation(NAMES)[:4].tolist()
    old, new = (
        pd.DataFrame({name: column(kind, random, is_new) for name, kind in zip(names, kinds, strict=True)})
        for is_new in (False, True)
    )
    old["y"] = random.choice(["yes", "no"], ROWS)
    # Without validation rows, the first export would wait for a cross-validation.
    parts = ["train"] * ROWS + ["validation"] * 10
    study = ufa.Study(pd.concat([old, old[:10]], ignore_index=True), "y", split=parts)
    study.set_options(effort="quick", budget=7, describe=["positive", "negative"][seed % 2])
    typed = [f"`{name.replace('`', '``')}`" for name in names]
    if seed % 3 == 0:
        study.add_rule(f"{typed[0]} is missing and {typed[1]} is not missing [exempt]")
    if "ordered" in kinds:
        study.add_rule(f'{typed[list(kinds).index("ordered")]} >= "O\'Neil"', required=True)
    numeric = [place for place, kind in enumerate(kinds) if kind in ("float64", "point", "comma")]
    if len(numeric) > 1:
        study.set_missing(names[numeric[0]], [9.9])
        study.add_variable("mix", f"0.2 * ({typed[numeric[0]]} - 3) / {typed[numeric[1]]} + 1")
        study.add_rule("mix > 1.31", required=True)
    if form == "rules":
        return study.solve().model, new
    for rule in study.rules:
        if rule.required:
            study.add_item(rule.text, points=2)
    study.add_item(f"{typed[2]} is missing", points=-1)
    study.add_item(f"{typed[3]} is not missing")
    study.set_options(min_specificity=0.5)
    return study.solve_points().model, new


# With a wider scope, pytest would order the tests by case and start each database anew for each.
@pytest.fixture(params=[*product(range(8), ["rules"]), *product(range(4), ["points"])], ids=str)
def case(request):
    model, new = drawn(*request.param)
    return model, new, model.predict(new).tolist()


def as_lists(frame):
    return {name: [None if pd.isna(c) else c for c in cells.tolist()] for name, cells in frame.items()}


def test_alone_in_any_batch_and_in_any_container(case):
    model, new, expected = case
    assert len(model.origins_)
    assert [model.predict(new[row : row + 1])[0] for row in range(0, ROWS, 3)] == expected[::3]
    assert model.predict(new[::-1]).tolist() == expected[::-1]
    reordered = new[new.columns[::-1]]
    for frame in (reordered.astype(object), pl.from_pandas(reordered), pa.Table.from_pandas(reordered)):
        assert model.predict(frame).tolist() == expected


def test_the_file_the_command_and_python(case, tmp_path):
    model, new, expected = case
    model.save(tmp_path / "model.json")
    assert ufa.load_model(tmp_path / "model.json").predict(new).tolist() == expected
    new.to_csv(tmp_path / "new.csv", index=False)
    new.to_parquet(tmp_path / "new.parquet")
    for name in ("new.csv", "new.parquet"):
        said = CliRunner().invoke(main, ["predict", str(tmp_path / "model.json"), str(tmp_path / name)])
        assert [row["prediction"] for row in csv.DictReader(io.StringIO(said.stdout))] == expected
    (tmp_path / "exported.py").write_text(model.to_python(), encoding="utf-8")
    predict = runpy.run_path(str(tmp_path / "exported.py"))["predict"]
    with (tmp_path / "new.csv").open(encoding="utf-8", newline="") as file:
        for rows in (new.to_dict("records"), csv.DictReader(file)):
            assert list(map(predict, rows)) == expected


@pytest.fixture(scope="module", params=["sqlite", "duckdb", "postgres"])
def database(request):
    with engine(request.param) as opened:
        yield opened


def assert_sql_gives(database, model, expected):
    for dialect in (None, database.dialect):
        assert database.answers(model.to_sql(dialect)) == expected


def test_sql_on_typed_and_on_text_columns(case, database):
    model, new, expected = case
    types = {"f": "DOUBLE PRECISION", "b": "BOOLEAN"}
    database.load(as_lists(new), {name: types.get(cells.dtype.kind, "TEXT") for name, cells in new.items()})
    assert_sql_gives(database, model, expected)
    texts = list(csv.reader(io.StringIO(new.to_csv(index=False))))
    database.load({name: cells for name, *cells in zip(*texts, strict=True)}, {})
    assert_sql_gives(database, model, expected)


def model_of(rule, **columns):
    frame = pd.DataFrame(columns)
    y = np.where(ufa.RuleSet.parse(rule).covers(frame), "yes", "no")
    return ufa.RuleSetClassifier(rules=f"{rule} [required]", budget=rule.count(" and ") + 1).fit(frame, y)


def test_nan_is_missing_and_text_compares_as_numbers(database):
    model = model_of("x > 60", x=[1.0, 70.0])
    database.load({"x": [math.nan, math.inf, 61.0, None]}, {"x": "DOUBLE PRECISION"})
    assert_sql_gives(database, model, ["no", "yes", "yes", "no"])
    database.load({"x": ["9", "100", "E11", "12.03.2024"]}, {})
    assert_sql_gives(database, model, ["no", "yes", "no", "no"])


def test_the_type_of_a_column_makes_no_difference(database):
    model = model_of("cr > 1.2 and diabetes = yes", cr=[1.0, 2.0, 2.0], diabetes=["yes", "yes", "no"])
    flags = ["yes", "yes", "no"] if database.dialect == "sqlite" else [True, True, False]
    database.load({"cr": [1.2, 1.3, 1.3], "diabetes": flags}, {"cr": "REAL", "diabetes": "BOOLEAN"})
    assert_sql_gives(database, model, ["no", "yes", "no"])
    assert model.predict(pd.DataFrame({"cr": 2, "diabetes": [True, False]})).tolist() == ["yes", "no"]


def test_a_named_dialect_knows_every_padding_and_accent(database):
    model = model_of("ward = Général and cost > 5", ward=["Général", "Général", "B"], cost=[9, 1, 9])
    wards = ["\ufeffGÉNÉRAL\u200b", "Ge\u0301ne\u0301ral", "General"]
    database.load({"ward": wards, "cost": ["€9", "9 €", "9"]}, {})
    assert database.answers(model.to_sql(database.dialect)) == ["yes", "yes", "no"]


@pytest.mark.parametrize(("encoding", "ward"), [("latin1", "Haÿ-Straße"), ("win1252", "Cœur – Général")])
@pytest.mark.parametrize("database", ["postgres"], indirect=True)
def test_a_database_that_is_not_in_unicode(database, encoding, ward):
    model = model_of(f'ward = "{ward}" and cost > 5', ward=[ward, ward, "B"], cost=[9, 1, 9])
    with in_encoding(database, encoding) as narrow:
        narrow.load({"ward": [ward, f"\u00a0{ward.lower()} ", "B"], "cost": ["9", "£9", "9"]}, {})
        assert_sql_gives(narrow, model, ["yes", "yes", "no"])


def test_variables_derived_from_each_other_are_worked_out_once(database):
    frame = pd.DataFrame({"value1": [1.0, 2.0, 3.0, np.nan] * 10, "ward": ["A", "A", "A", "B", "B"] * 8})
    study = ufa.Study(frame.assign(y=np.where(frame.value1 > 1, "yes", "no")), "y", validation=0, test=0)
    names = ["value1", "value1", *(f"d{depth}" for depth in range(14))]
    for before, last, name in zip(names, names[1:], names[2:], strict=False):
        study.add_variable(name, f"({last} + {last} + {before}) / 3")
    study.set_options(budget=2, effort="quick")
    study.add_rule("d13 > 1.5 and ward = A", required=True)
    model = study.solve().model
    assert len(model.to_sql()) < 10_000 and len(model.to_python()) < 15_000
    database.load(as_lists(frame), {"value1": "DOUBLE PRECISION"})
    assert_sql_gives(
        database, model, np.where((frame.value1 > 1) & (frame.ward == "A"), "yes", "no").tolist()
    )


def test_a_line_break_in_a_category(database):
    model = model_of('note = "a\\r\\nb"', note=["a\r\nb", "c"])
    cells = ["a\r\nb", "a\nb", "c"]
    database.load({"note": cells}, {})
    assert_sql_gives(database, model, ["yes", "yes", "no"])
    file = io.BytesIO(pd.DataFrame({"note": cells}).to_csv(index=False).encode())
    assert model.predict(ufa.read_table(file)).tolist() == ["yes", "yes", "no"]


def test_categories_held_as_bytes():
    frame = pd.DataFrame({"team": [b"Sales", b"IT"] * 20})
    model = ufa.RuleSetClassifier().fit(frame, [1, 0] * 20)
    assert "b'" not in str(model.rules_)
    assert model.predict(pd.DataFrame({"team": ["Sales", "IT", b"Sales"]})).tolist() == [1, 0, 1]


def test_other_dialects_are_translated():
    assert "`x`" in model_of("x > 60", x=[1.0, 70.0]).to_sql("mysql")


def test_a_renamed_column_is_an_error(database, tmp_path):
    model = model_of("ward != A", ward=["A", "B"])
    database.load({"unit": ["A"]}, {})
    for dialect in (None, database.dialect):
        with pytest.raises(Exception, match="ward|overflow"):
            database.answers(model.to_sql(dialect))
    (tmp_path / "exported.py").write_text(model.to_python(), encoding="utf-8")
    with pytest.raises(KeyError, match="ward"):
        runpy.run_path(str(tmp_path / "exported.py"))["predict"]({"unit": "A"})


def test_the_sepsis_model_after_a_csv_import(public_path):
    frame = ufa.read_table(public_path("support2_sepsis"))
    model = ufa.Study(frame, frame.columns[-1]).solve().model
    with public_path("support2_sepsis").open(newline="") as file:
        columns = {name: cells for name, *cells in zip(*csv.reader(file), strict=True)}
    with engine("sqlite") as lite:
        lite.load(columns, dict.fromkeys(frame.select_dtypes("number"), "REAL"))
        assert_sql_gives(lite, model, model.predict(frame).tolist())
