"""Random models and rows get `predict`'s answers from every export, on real engines.

UFA_SEEDS sets how many models of each kind are drawn.
"""

import os
import runpy
import zipfile

import pandas as pd
import pytest
from databases import engine
from drawn_models import KINDS, drawn, outputs_of
from engines import EVALUATORS, in_pmml, in_r, pmml_schema, recalculated, type_into
from lxml import etree

import ufa_widgets as ufa
from ufa_widgets.models.exports.spreadsheet import from_text

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

SEEDS = range(int(os.environ.get("UFA_SEEDS", 5)))


def with_rules(rules, frame):
    """Exactly these rules."""
    y = ufa.RuleSet.parse(rules).covers(frame) if rules else frame.index % 2
    lines, budget = [f"{rule} [required]" for rule in rules], max(len(rules), 1)
    model = ufa.RuleSetClassifier(
        rules=lines, budget=budget, effort="quick", forbidden=[] if rules else ["x"]
    )
    return model.fit(frame, y), frame


@pytest.fixture(scope="module")
def models():
    wards = pd.DataFrame({"ward": pd.Categorical([f"w{number}" for number in range(75)] * 4)})
    flat = pd.DataFrame({"x": [1.0, 1.0, 2.0, 2.0] * 10})
    return {
        **{f"{kind}{seed}": drawn(kind, seed) for kind in KINDS for seed in SEEDS},
        "long": with_rules([f"ward = w{number}" for number in range(70)], wards),
        "no_rules": with_rules([], flat),
        "no_items": (ufa.PointsClassifier().fit(flat, flat.index % 2), flat),
    }


def cells_of(model, rows):
    names = [column.name for column in model._model.inputs] or list(rows)
    return {name: [None if pd.isna(cell) else cell for cell in rows[name].tolist()] for name in names}


def same(given, expected):
    if isinstance(expected, str):
        return (given or "") == expected
    number = {"TRUE": 1, "FALSE": 0}.get(given, given)
    return number not in (None, "") and float(number) == pytest.approx(float(expected), abs=1e-12)


def assert_gives(said, name, model, rows):
    expected = outputs_of(model, rows)
    assert set(expected) == set(model._model.program().outputs)
    for output, answers in expected.items():
        given = said[f"{output}_2"] if f"{output}_2" in said else said[output]  # an input may have its name
        wrong = [row for row, pair in enumerate(zip(given, answers, strict=True)) if not same(*pair)]
        assert not wrong, (name, output, given[wrong[0]], answers[wrong[0]], rows.iloc[wrong[0]].to_dict())


def assert_all_give(results, models):
    for said, (name, (model, rows)) in zip(results, models.items(), strict=True):
        assert_gives(said, name, model, rows)


def jobs(models, folder, suffix):
    return [
        (model.export(folder / f"{name}{suffix}")[0], cells_of(model, rows))
        for name, (model, rows) in models.items()
    ]


def test_the_drawn_models_give_both_answers(models):
    varied = [len(set(model.predict(rows))) == 2 for model, rows in models.values()]
    assert sum(varied) >= 0.7 * len(varied)


def test_libreoffice(models, tmp_path):
    paths, typed = [], []
    for name, (model, rows) in models.items():
        paths.append(model.export(tmp_path / f"{name}.xlsx", rows=rows)[0])
        assert not any("vba" in part.lower() for part in zipfile.ZipFile(paths[-1]).namelist())
        # The export writes numbers as the model has read them. Here the formulas must read them.
        if model._model.inputs and len(paths) % 3:
            type_into(paths[-1], cells_of(model, rows))
            typed.append(name)
    model, _ = models["rules0"]
    *books, empty = recalculated([*paths, model.export(tmp_path / "empty.xlsx")[0]], tmp_path)
    assert typed
    assert_all_give(
        [{name: cells for name, *cells in reversed(list(zip(*b["Model"], strict=True)))} for b in books],
        models,
    )
    for book, (model, _) in zip(books, models.values(), strict=True):
        inputs = [column.name for column in model._model.inputs]
        assert [title.removesuffix(" (input)") for title in book["Model"][0][: len(inputs)]] == inputs
        count = len(book["Check cases"]) - 1
        assert book["In words"][-1][0].startswith(f"{count} of {count} ")
    place = empty["Model"][0].index("prediction")
    assert len(empty["Model"]) > 20 and not any(row[place] for row in empty["Model"][1:])


def test_r(models, tmp_path):
    given = jobs(models, tmp_path, ".R")
    for locale in ("C", "C.UTF-8"):
        assert_all_give(in_r(given, tmp_path, locale), models)


@pytest.mark.parametrize("evaluator", EVALUATORS)
def test_pmml(models, tmp_path, evaluator):
    schema, given = pmml_schema(), jobs(models, tmp_path, ".pmml")
    for path, _ in given:
        schema.assertValid(etree.parse(path))
    results = dict(zip(models, in_pmml(given, evaluator), strict=True))
    assert_all_give(results.values(), models)
    model, rows = models["points0"]
    points = dict(zip(map(str, model._model.rules), model._model.points, strict=True))
    for reason, fired in zip(results["points0"]["reason_1"], model.explain(rows).fired, strict=True):
        assert points.get(reason, 0) == max([0, *map(points.get, fired)])


@pytest.mark.parametrize("dialect", ["sqlite", "duckdb", "postgres"])
def test_a_select(models, dialect):
    with engine(dialect) as database:
        for place, (name, (model, rows)) in enumerate(models.items()):
            types = {"f": "DOUBLE PRECISION", "b": "BOOLEAN"}
            database.load(
                cells_of(model, rows), {n: types.get(c.dtype.kind, "TEXT") for n, c in rows.items()}
            )
            for asked in (None, dialect)[: 1 + place % 2]:
                said = database.outputs(model.to_sql(asked, table="cases"))
                assert said["place"] == list(range(len(rows)))
                assert_gives(said, name, model, rows)


def test_python(models, tmp_path):
    for (path, _), (name, (model, rows)) in zip(jobs(models, tmp_path, ".py"), models.items(), strict=True):
        functions, records = runpy.run_path(str(path)), rows.to_dict("records")
        functions["prediction"] = functions["predict"]
        said = {output: list(map(functions[output], records)) for output in model._model.program().outputs}
        assert_gives(said, name, model, rows)


def test_the_check_cases_have_the_models_answers(models, tmp_path):
    for name, (model, _) in models.items():
        (path,) = model.export(tmp_path / f"{name}.csv")
        cases = pd.read_csv(path, dtype=str, keep_default_na=False).rename(columns=from_text).map(from_text)
        said = {
            title.removeprefix("expected_"): cases[title] for title in cases if title.startswith("expected_")
        }
        said["prediction"] = [{"True": 1, "False": 0}.get(label, label) for label in said["prediction"]]
        assert_gives(said, name, model, cases)
