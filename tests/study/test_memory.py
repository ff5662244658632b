"""A study keeps the models that were revealed, named or handed over, and its file keeps the truth."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import ufa_widgets as ufa
from ufa_widgets.errors import StorageError
from ufa_widgets.study.log import journal

SAMPLES = Path(__file__).parents[1] / "samples"


@pytest.fixture
def study(tmp_path):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": random.integers(100, size=300), "b": random.integers(1, 50, size=300)})
    return ufa.Study(frame.assign(y=frame.a + random.normal(0, 15, 300) > 60), "y", path=tmp_path / "s.ufa")


def test_a_past_model_is_never_searched_for_again(study, monkeypatch):
    study.snapshot("first")
    first = study.solve()
    study.set_options(budget=2)
    revealed, second = study.reveal_test(), study.solve()
    study.set_options(budget=1)
    exported = study.solve()
    exported.model.to_sql()
    study.set_column("a", label="Age")
    monkeypatch.setattr(journal, "solve", lambda *_: pytest.fail("It searched again."))
    opened = ufa.Study.open(study.path)
    for point, result in (("first", first), (3, second), (None, exported)):
        again = opened.solve(point)
        assert (again.rules, again.objective, again.validation) == (
            result.rules,
            result.objective,
            result.validation,
        )
    report = opened.report(resamples=2)
    assert f"<td>{revealed.caught}</td><td>{revealed.missed}</td>" in report
    assert "recomputed" not in report and "Age is" in report


def test_a_reveal_from_format_1_is_marked_as_recomputed(tmp_path):
    assert "recomputed" in ufa.Study.open(shutil.copy(SAMPLES / "study-v1-every-edit.ufa", tmp_path)).report(
        resamples=2
    )


def test_a_reveal_belongs_to_the_model_and_not_to_its_wording(study):
    study.reveal_test()
    study.set_column("a", label="Age", unit="years")
    study.set_wording(noun="patient")
    assert "not for this model" not in study.report(resamples=2)


@pytest.mark.parametrize(
    "export",
    [
        lambda study: study.report(study.path, resamples=2),
        lambda study: study.solve().model.save(study.path),
        lambda study: study.solve().write_lp(study.path),
        lambda study: study.save_copy(study.path),
    ],
)
def test_no_export_replaces_a_study(study, export):
    before = study.path.read_bytes()
    with pytest.raises(StorageError, match="not changed"):
        export(study)
    assert study.path.read_bytes() == before


def test_a_backup_copied_over_an_open_study_is_noticed(study, tmp_path):
    shutil.copy(study.path, tmp_path / "backup")
    study.set_options(budget=3)
    shutil.copy(tmp_path / "backup", study.path)
    with pytest.raises(StorageError, match="replaced by another copy"):
        study.set_options(budget=4)


def test_of_two_who_derive_one_name_the_later_is_told(study):
    partner = ufa.Study.open(study.path)
    study.add_variable("mix", "a / b")
    with pytest.raises(ufa.UfaError, match="taken by a / b"):
        partner.add_variable("mix", "a * b")
    assert [step.summary for step in partner.history[1:]] == ["Derived mix = a / b"]


def test_reasons_are_a_thread_and_a_rule_knows_who_changed_it(study):
    partner = ufa.Study.open(study.path, author="Ben")
    study.author = "Ann"
    key = study.add_rule("a > 70", reason="guideline")
    partner.give_reason(1, "too strict")
    partner.update_rule(key, "a > 60")
    study.update_rule(key, required=True)
    assert [(r.author, r.text) for r in study.history[1].reasons] == [
        ("Ann", "guideline"),
        ("Ben", "too strict"),
    ]
    assert (study.rules[0].author, study.rules[0].editor) == ("Ann", "Ben")


def test_moving_a_snapshots_name_is_said(study):
    study.snapshot("mine")
    with pytest.warns(UserWarning, match="from step 1"):
        study.snapshot("mine")
    assert "Moved" in study.history[-1].summary
