"""What a cell means never depends on the other rows of its file."""

import csv
import io

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import ufa_widgets as ufa
from ufa_widgets.errors import TableError
from ufa_widgets.models.exports.spreadsheet import predictions_csv

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# A rule, the cells that it is fitted on, and further cells that new files hold.
COLUMNS = [
    ('x = "3+"', ["1", "2", "3+"], ["4"]),
    ('x = ">2"', ["1", "2", ">2"], ["4"]),
    ('x = "1,2"', ["1", "1,2", "1,2,3"], ["2", "2,3"]),
    ('x = "250.10"', ["250.1", "250.10", "V45"], ["7"]),
    ('x = "-"', ["1", "2", "-", "a", "b", "c", "d"], []),
    ('x = "a b"', ["a b", "c"], ["a  b", "A B", "a b."]),
    ('x = "01/02/2024"', ["01/02/2024", "03/04/2024"], ["13/02/2024"]),
    ("x > 5", ["1.5", "7.5"], ["1.234", "1,234", "0,5", "clotted", "<9", "007"]),
    ("x > 5", ["1,5", "7,5"], ["1.234", "1,234", "0.5", "n/a"]),
    ("x = 1", ["0", "1"], ["true", "FALSE"]),
]


def file_of(cells):
    return io.StringIO("x\tbed\n" + "".join(f"{cell}\t1\n" for cell in cells))


def fitted(rule, frame):
    study = ufa.Study(frame.assign(y=np.resize([0, 1], len(frame))), "y", validation=0, test=0)
    study.set_options(budget=1, effort="quick")
    study.add_rule(rule, required=True)
    return study, study.solve().model


def by_the_command(model, file):
    return [
        int(row["prediction"])
        for row in csv.DictReader(io.StringIO(predictions_csv(model._model, file, {})[0]))
    ]


@pytest.mark.parametrize(("rule", "old", "more"), COLUMNS)
def test_a_row_is_answered_as_it_is_alone_or_else_refused(rule, old, more):
    _, model = fitted(rule, ufa.read_table(file_of(old * 20)))
    alone = {cell: model.predict(pd.DataFrame({"x": [cell]}))[0] for cell in old + more}
    random = np.random.default_rng(0)
    for _ in range(15):
        batch = random.choice(old + more, random.integers(1, 30), p=random.dirichlet([0.4] * len(alone)))
        expected = [alone[cell] for cell in batch]
        assert by_the_command(model, file_of(batch)) == expected
        try:
            frame = ufa.read_table(file_of(batch))
            answers = model.predict(frame)
        except TableError as refusal:
            assert "decimal=" in str(refusal) or "types=" in str(refusal)
            answers = model.predict(ufa.read_table(file_of(batch), types={"x": "category"}))
        assert answers.tolist() == expected, batch


def spss(folder, codes, labels):
    frame = pd.DataFrame({"x": np.array(codes, dtype=float)})
    pyreadstat.write_sav(frame, str(path := folder / "wave.sav"), variable_value_labels={"x": labels})
    return path


@pytest.mark.parametrize("strays", [[], [8, 9]])
def test_a_files_own_labels_decide_however_many_codes_lack_one(tmp_path, strays):
    names = ["home", "ward", "ED", "ICU"]
    study, model = fitted(
        "x = ICU", ufa.read_table(spss(tmp_path, [1, 2, 3, 4] * 20, dict(enumerate(names, 1))))
    )
    path = spss(tmp_path, [1, 1, 2, 3, 4, *strays], dict(enumerate(names[::-1], 1)))
    frame, expected = ufa.read_table(path), [1, 1, 0, 0, 0] + [0] * len(strays)
    assert model.predict(frame).tolist() == by_the_command(model, path) == expected
    assert model.predict(frame[::-1]).tolist() == expected[::-1]
    study.add_cohort("second", frame.assign(y=expected))
    for check in (study.validate("second"), ufa.validate(model, frame, expected)):
        assert (check.figures.caught, check.figures.false_alarms) == (2, 0)


def test_a_measurement_stays_one_where_every_value_has_a_label(tmp_path):
    labels = {90: "90 or older"}
    _, model = fitted("x > 80", ufa.read_table(spss(tmp_path, [50, 60, 70, 90] * 20, labels)))
    path = spss(tmp_path, [90], labels)
    assert model.predict(ufa.read_table(path)).tolist() == by_the_command(model, path) == [1]
