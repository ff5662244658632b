"""Work saved by a release opens whole. Each sample lies beside what that release read from it."""

import json
import runpy
import shutil
from pathlib import Path

import pytest
from released import contents

import ufa_widgets as ufa

SAMPLES = Path(__file__).parents[1] / "samples"


def expected(sample):
    return json.loads(sample.with_suffix(".expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("study-*-every-edit.ufa")), ids=lambda path: path.name)
def test_a_study_opens_whole_and_unchanged(sample, tmp_path):
    copy = Path(shutil.copy(sample, tmp_path))
    study = ufa.Study.open(copy)
    found = contents.of_study(study)
    assert copy.read_bytes() == sample.read_bytes()
    wanted = expected(sample)
    # A step's summary is worded when it is shown, so only its subject must stay.
    for step in (*found["history"], *wanted["history"]):
        step[2] = step[2].split()[0]
    assert found | {"test": contents.counts(study.reveal_test())} == wanted


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("model-*-derived.json")), ids=lambda path: path.name)
def test_a_model_opens_whole_and_survives_another_save(sample, tmp_path):
    model = ufa.RuleSetClassifier.load(sample)
    assert contents.of_model(model) == expected(sample)
    model.save(tmp_path / "again.json")
    assert contents.of_model(ufa.RuleSetClassifier.load(tmp_path / "again.json")) == expected(sample)


def test_what_format_2_adds_opens_whole(tmp_path):
    study = ufa.Study.open(shutil.copy(SAMPLES / "study-v2-every-edit.ufa", tmp_path))
    assert {
        "study": contents.of_evidence(study),
        "rules": contents.of_profile(ufa.load_model(SAMPLES / "model-v2-derived.json")),
        "points": contents.of_score(ufa.load_model(SAMPLES / "model-v2-points.json")),
    } == expected(SAMPLES / "additions-v2")


@pytest.mark.parametrize("name", ["untouched", "page", "goal"])
def test_a_study_that_stored_no_model_gives_the_one_that_it_gave(name, tmp_path):
    study = ufa.Study.open(shutil.copy(SAMPLES / f"study-v2-{name}.ufa", tmp_path))
    assert contents.of_solving(study) == expected(SAMPLES / "solved-v2")[name]


def test_an_old_study_keeps_its_settings_through_an_edit_a_copy_and_its_script(tmp_path):
    study = ufa.Study.open(shutil.copy(SAMPLES / "study-v2-untouched.ufa", tmp_path))
    study.set_wording(noun="patient")
    study.save_copy(tmp_path / "copy.ufa")
    (tmp_path / "rebuild.py").write_text(study.to_script(), encoding="utf-8")
    rebuilt = runpy.run_path(str(tmp_path / "rebuild.py"))["rebuild"](study.session.journal.source.frame)
    for other in (ufa.Study.open(study.path), ufa.Study.open(tmp_path / "copy.ufa"), rebuilt):
        assert contents.of_solving(other) == expected(SAMPLES / "solved-v2")["untouched"]


def test_a_model_of_format_1_is_fitted_again_in_the_style_that_it_had():
    assert ufa.load_model(SAMPLES / "model-v1.json").style == "free"


def test_what_format_3_adds_opens_whole(tmp_path):
    study = ufa.Study.open(shutil.copy(SAMPLES / "study-v3-small.ufa", tmp_path))
    models = (ufa.load_model(SAMPLES / f"model-v3-{form}.json") for form in ("rules", "points"))
    assert contents.of_format_3(study, *models) == expected(SAMPLES / "additions-v3")


def test_tiers_bands_and_follow_up_open_whole(tmp_path):
    study = ufa.Study.open(shutil.copy(SAMPLES / "study-v3-tiers.ufa", tmp_path))
    models = (ufa.load_model(SAMPLES / f"model-v3-tiered-{form}.json") for form in ("rules", "points"))
    assert contents.of_tiers(study, *models) == expected(SAMPLES / "tiers-v3")
