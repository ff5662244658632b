"""The commands as a user types them. The server is replaced by a recorder."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from ufa_widgets import RuleSetClassifier, Study
from ufa_widgets.app.cli import main
from ufa_widgets.app.server import catalogue, home
from ufa_widgets.app.server import serving as server
from ufa_widgets.app.server.home import server_token

GRID = pd.DataFrame([(a, b, c) for a in range(10) for b in range(10) for c in "xy"], columns=["a", "b", "c"])
FRAME = GRID.assign(died=np.where((GRID.a >= 6) & (GRID.b >= 5), "yes", "no"), row=range(200))


@pytest.fixture(autouse=True)
def served(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    FRAME.to_csv("t.csv", index=False)
    calls = []
    monkeypatch.setattr(server, "serve", lambda environment, **options: calls.append((environment, options)))
    return calls


def run(line, status=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert (result.exit_code != 0) == bool(status), result.output
    return result


def study_name(served):
    return Path(served[-1][0]["UFA_WIDGETS_STUDY"]).name


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("fitt", "No such command"),
        ("--bogus", "No such option"),
        ("fit t.csv", "--target"),
        ("fit t.csv --target dead", "Did you mean 'died'"),
        ("fit none.csv --target died", "none.csv"),
        ("fit . --target died", "Cannot read"),
        ("fit t.csv --target a", "--cut"),
        ("fit t.csv --target a --cut nan", "cut"),
        ("fit t.csv --target a --cut 4 --positive 1", "not both"),
        ("fit t.csv --target died --positive maybe", "no class"),
        ("fit t.csv --target died --budget few", "budget"),
        ("fit t.csv --target died --effort max", "--effort"),
        ("fit t.csv --target died --forbid z", "'z'"),
        ("fit t.csv --target died --encoding nope", "nope"),
        ("fit t.csv --target died --rules none.txt", "none.txt"),
        ("fit t.csv --target died --rules t.csv", "Line 1"),
        ("fit t.csv --target died --out none/m.json", "Cannot write"),
        ("fit t.csv --target died --out t.csv", "is an input"),
        ("predict t.csv t.csv", "not a ufa-widgets model"),
        ("serve t.csv --target dead", "Did you mean 'died'"),
        ("serve t.csv --test 2", "share"),
        ("serve t.csv --split group", "--split-by"),
        ("serve t.csv --split group --split-by who", "'who'"),
        ("serve t.csv --study none/s.ufa", "Cannot write"),
        ("serve t.csv --port 70000", "--port"),
        ("serve t.csv --dataset tictactoe", "--dataset"),
        ("serve --target died", "needs a FILE"),
        ("serve --dataset tictacto", "Did you mean 'tictactoe'"),
        ("serve none.ufa", "no study file"),
    ],
)
def test_a_failure_is_one_line(served, line, words):
    result = run(line, status=1)
    (message,) = result.stderr.splitlines()
    assert words in message
    assert (result.stdout, served, list(Path().iterdir())) == ("", [], [Path("t.csv")])


def test_fit_gives_the_estimators_model_and_predict_applies_it():
    Path("rules.txt").write_text("a >= 6 and ...\nb < 2 # doubtful\n", encoding="utf-16")
    result = run("fit t.csv --target DIED --rules rules.txt --out m.json")
    assert (
        result.stderr == "Warning: Guessed that the positive class is 'yes'. Name another with --positive.\n"
    )
    for words in (
        "a >= 6 and b >= 5",
        "10 for dropped lines",
        "Similarity",
        "Dropped: b < 2",
        "row (identifier)",
    ):
        assert words in result.stdout
    model = RuleSetClassifier(rules=["a >= 6 and ...", "b < 2"]).fit(FRAME.drop(columns="died"), FRAME.died)
    assert RuleSetClassifier.load("m.json").rules_ == model.rules_
    FRAME[["b", "a"]].to_csv("new.csv", sep=";", index=False)
    expected = ["yes,a >= 6 and b >= 5" if died == "yes" else "no," for died in FRAME.died]
    assert run("predict m.json new.csv").stdout.splitlines() == ["prediction,rule", *expected]


def test_predict_reads_with_the_models_types_and_codes():
    Path("t.csv").write_text("ward,dose,y\n" + "007,9,1\nA,9,0\n007,1,0\n007,999,0\n" * 10)
    run("fit t.csv --target y --missing 999 --style free --out m.json")
    assert {c["name"]: c["missing"] for c in json.loads(Path("m.json").read_text())["columns"]}["dose"] == [
        "999"
    ]
    Path("new.csv").write_text("ward,dose\n007,9\n7,9\n007,999\n")
    assert [line[0] for line in run("predict m.json new.csv").stdout.splitlines()] == list("p110")


def test_warnings_are_plain_lines():
    Path("t.csv").write_text("a,y\n" + "1,0\n2,0\n" * 20 + "1,1\n2,\n")
    lines = run("fit t.csv --target y --positive 1").stderr.splitlines()
    assert [line[:16] for line in lines] == ["Warning: 1 of 42", "Warning: This mo"]


def test_built_in_data(served):
    run("")
    run("serve --dataset tictactoe --no-browser --port 0 --theme dark --base-url /x/")
    assert [environment for environment, _ in served] == [{}, {"UFA_WIDGETS_DATASET": "tictactoe"}]
    assert served[0][1] == {
        "host": "127.0.0.1",
        "port": None,
        "base_url": "/",
        "theme": "light",
        "open_browser": True,
    }
    assert list(served[1][1].values()) == ["127.0.0.1", 0, "/x/", "dark", False]
    run("serve --dataset tictactoe --study game.ufa")
    assert "Resuming" in run("serve --study game.ufa").stderr


def test_serve_makes_a_study_and_resumes_it(served):
    said = run("serve t.csv --seed 3").stderr
    assert "outcome is 'died'" in said and str(Path("t.ufa").absolute()) in said
    Study.open("t.ufa").set_outcome("c", positive="x")
    FRAME.to_csv("t.csv", sep=";", index=False)
    for line in (
        "t.csv",
        "t.csv --target died --positive YES --seed 3 --test 0.2",
        "t.csv --target c",
        "t.ufa",
    ):
        assert "Resuming" in run(f"serve {line}").stderr
        assert served[-1][0] == {"UFA_WIDGETS_STUDY": str(Path("t.ufa").absolute())}
    for number, flags in enumerate(
        ["--test 0.1", "--target died --positive no", "--target a --cut 4"], start=2
    ):
        run(f"serve t.csv {flags}")
        run(f"serve t.csv {flags}")
        assert study_name(served) == f"t-{number}.ufa"


def test_changed_data_get_a_new_study(served):
    run("serve t.csv --target died --positive no")
    Study.open("t.ufa").add_rule("a < 6")
    before = Path("t.ufa").read_bytes()
    FRAME[1:].to_csv("t.csv", index=False)
    assert "data have changed" in run("serve t.csv").stderr
    assert (study_name(served), served[-1][0]["UFA_WIDGETS_PREDECESSOR"]) == (
        "t-2.ufa",
        str(Path("t.ufa").absolute()),
    )
    assert not Study.open("t-2.ufa").rules
    run("serve t.csv --carry-over")
    assert "UFA_WIDGETS_PREDECESSOR" not in served[-1][0]
    carried = Study.open("t-2.ufa")
    assert (carried.rules[0].text, carried.state.outcome.positive) == ("a < 6", "no")
    assert Path("t.ufa").read_bytes() == before


def test_a_damaged_study_is_named_and_untouched(served):
    Path("t.ufa").write_text("not a study")
    assert "damaged" in run("serve t.ufa", status=1).stderr
    assert "damaged" in run("serve t.csv").stderr
    assert (study_name(served), Path("t.ufa").read_text()) == ("t-2.ufa", "not a study")


def test_an_unwritable_folder_sends_the_study_home(served, monkeypatch):
    monkeypatch.setattr("os.access", lambda *_: False)
    run("serve t.csv")
    assert Path(served[-1][0]["UFA_WIDGETS_STUDY"]) == home.studies_folder() / "t.ufa"


def test_the_commands_do_not_import_scikit_learn():
    script = (
        "import sys; from ufa_widgets.app import cli\n"
        "from ufa_widgets.app.commands import batch, resuming; from ufa_widgets.app.server import serving\n"
        "serving.serve = lambda *a, **k: None\n"
        "try: cli.main(['serve', 't.csv'])\n"
        "finally: print('sklearn' in sys.modules)"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip()
        == b"False"
    )


def test_changed_data_keep_the_reading_options_and_the_split_and_can_be_renamed(served):
    run("serve t.csv --missing 7 --split group --split-by b")
    Study.open("t.ufa").add_rule("a < 6")
    FRAME[1:].rename(columns={"a": "dose"}).to_csv("t.csv", index=False)
    said = run("serve t.csv --carry-over --rename a=dose").stderr
    assert "Columns renamed: a to dose" in said and "1 gone" in said and "missing ['7']" in said
    old, new = (Study.open(name).session.journal.source for name in ("t.ufa", "t-2.ufa"))
    assert new.parts.tolist() == old.parts[1:].tolist() and new.plan == old.plan
    assert Study.open("t-2.ufa").rules[0].text == "dose < 6"


def test_the_token_is_private_kept_and_renewable(served):
    first = server_token()
    assert server_token() == first and (
        os.name != "posix" or not (home.home() / "token").stat().st_mode & 0o077
    )
    run("serve --new-token")
    assert server_token() != first


def test_studies_that_the_release_saved_are_listed_and_their_links_work():
    path = home.studies_folder() / f"{hashlib.sha256(b'old link').hexdigest()[:32]}.ufa"
    shutil.copy(Path(__file__).parents[1] / "samples" / "study-v1.ufa", path)
    assert f"&study={path.stem}" in run("studies").stdout
    assert catalogue.find("old link") == catalogue.find(path.stem) == (path.stem, path)


def test_fit_takes_a_style_a_goal_and_weights():
    FRAME.assign(w=[1, 2] * (len(FRAME) // 2)).to_csv("w.csv", index=False)
    said = run("fit w.csv --target died --style plain --min-sensitivity 0.9 --weight w --out m.json").stdout
    assert (
        "By weight" in said and json.loads(Path("m.json").read_text())["settings"]["min_sensitivity"] == 0.9
    )
    FRAME.assign(w=-1).to_csv("w.csv", index=False)
    assert "negative" in run("fit w.csv --target died --weight w", status=1).stderr


def test_a_renamed_column_can_be_mapped():
    run("fit t.csv --target died --out m.json")
    FRAME.rename(columns={"a": "b", "b": "second", "died": "dead"}).to_csv("new.csv", index=False)
    assert "--rename OLD=NEW" in run("predict m.json new.csv", 1).output
    assert "no column 'secnd'" in run("predict m.json new.csv --rename b=secnd", 1).output
    renames = "--rename a=b --rename b=second --rename died=dead"
    for command in ("predict", "validate"):
        assert run(f"{command} m.json new.csv {renames}").stdout == run(f"{command} m.json t.csv").stdout
