"""The points score in a study: the expert's items, what it shares with the rules, and its record."""

import runpy

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import ufa_widgets as ufa
from ufa_widgets.errors import ConflictError, OptionError, RuleError, TableError
from ufa_widgets.learning.points import fitting
from ufa_widgets.study.views.digest import revealed_figures

RANDOM = np.random.default_rng(0)
FRAME = pd.DataFrame(
    {
        "age": RANDOM.integers(20, 100, 1500),
        "pulse": RANDOM.normal(90, 20, 1500).round(),
        "ward": RANDOM.choice(["icu", "medical", "surgical"], 1500),
        "smoker": RANDOM.choice(["yes", "no"], 1500),
    }
)
LOG_ODDS = -2.5 + 2 * (FRAME.age > 70) + 1.5 * (FRAME.pulse > 110) + 2 * (FRAME.ward == "icu")
FRAME["died"] = RANDOM.random(1500) < 1 / (1 + np.exp(-LOG_ODDS))


@pytest.fixture
def study():
    made = ufa.Study(FRAME, "died", positive=True, validation=0.2, author="Ann")
    made.set_options(effort="quick", budget=4)
    return made


def table(study, point=None):
    return dict(study.solve_points(point).model.items_.values)


def test_its_cuts_are_the_sliders(study):
    study.set_options(grid=False)
    study.set_threshold("age", above=68)
    assert "age > 68" in table(study)
    sliders = {bound.number for name in ("age", "pulse") for bound in study.thresholds(name)}
    assert {c.number for item in study.solve_points().rules for c in item.conditions if c.is_bound} <= sliders
    study.add_item("pulse is high and smoker = yes", points=1)
    study.set_threshold("pulse", above=104)
    assert table(study)["pulse > 104 and smoker = yes"] == 1


def test_add_fix_reject_and_take_back(study):
    before, rules = table(study), study.solve().rules
    study.add_item("smoker = yes and age > 30")
    study.add_item("age > 30 and smoker = yes", points=4)
    study.reject_item("ward = icu", reason="Not known on arrival")
    assert [(item.points, item.rejected, item.author) for item in study.items] == [
        (4, False, "Ann"),
        (None, True, "Ann"),
    ]
    assert table(study)["smoker = yes and age > 30"] == 4
    assert "ward = icu" not in table(study)
    assert study.solve().rules == rules
    result = study.solve_points()
    assert (result.similarity.retained, result.similarity.score) == (1, 1 / len(result.rules))
    study.remove_item("ward = icu")
    study.remove_item("age>30 and smoker=yes")
    assert table(study) == before


def test_an_items_cost_is_the_difference_from_the_score_without_it(study):
    without = study.solve_points()
    study.add_item("smoker = yes", points=5)
    result, rows = study.solve_points(), without.plan.workspace.validation
    ours, theirs = (
        roc_auc_score(rows.positive, r.model.total_points(rows.table.frame)) for r in (result, without)
    )
    (cost,) = result.costs
    assert cost.auroc.value == pytest.approx(ours - theirs)
    assert cost.missed == result.validation.missed - without.validation.missed


@pytest.mark.parametrize("describe", ["positive", "negative"])
def test_directions_exemptions_and_switches_hold(study, describe):
    study.set_options(describe=describe, min_sensitivity=0.8)
    study.set_direction("age", "higher")
    assert any(item.startswith("age >") for item in table(study))
    study.set_direction("age", "lower")
    study.set_column("pulse", use=False)
    study.add_rule("age < 25 [exempt]")
    assert not any(item.startswith(("age", "pulse")) for item in table(study))
    assert not study.solve_points().model.predict(FRAME[FRAME.age < 25]).any()
    assert study.solve_points().training.sensitivity.value >= 0.8


def test_what_is_refused_leaves_no_step(study):
    study.set_options(max_items=1)
    study.add_variable("load", "age * pulse")
    study.add_item("load > 9000")
    steps = len(study.history)
    for edit, error, words in [
        (lambda: study.add_item("age > 5"), ConflictError, "Raise max_items"),
        (lambda: study.add_item("load > 9000", points=6), ConflictError, "Raise max_points"),
        (lambda: study.add_item("age > 5 or pulse > 5"), RuleError, "no 'or'"),
        (lambda: study.add_item("died = true"), RuleError, "is the outcome"),
        (lambda: study.reject_item("age > 5 and pulse > 5"), RuleError, "single conditions"),
        (lambda: study.remove_item("age > 5"), RuleError, "reject it"),
        (lambda: study.remove_variable("load"), TableError, "still used"),
        (lambda: study.set_options(max_items=0), OptionError, "from 1 to 20"),
        (lambda: study.set_options(form="score"), OptionError, "'points'"),
    ]:
        with pytest.raises(error, match=words):
            edit()
    assert len(study.history) == steps


def test_a_reveal_belongs_to_one_form_and_is_never_fitted_again(study, tmp_path, monkeypatch):
    study.snapshot("rules first")
    study.set_options(form="points")
    score, figures, timeline = table(study), study.reveal_test(), study.session.journal.timeline
    assert figures == study.session.result().figures_on(study.solve_points().plan.workspace.test_rows())
    assert revealed_figures(timeline, study.solve()) is None
    study.set_column("age", label="Age")
    study.add_rule("age > 90")
    assert revealed_figures(timeline, study.solve_points()) == figures
    study.add_item("smoker = yes")
    assert revealed_figures(timeline, study.solve_points()) is None
    assert "smoker = yes" in [str(new) for old, new, _ in study.compare(3).matches if old is None]
    study.save_copy(tmp_path / "s.ufa")
    monkeypatch.setattr(fitting, "fit_points", None)
    reopened = ufa.Study.open(tmp_path / "s.ufa")
    assert reopened.state == study.state
    assert table(reopened, "rules first") == score


def test_items_and_settings_reach_the_script_and_new_data(study, tmp_path):
    study.set_options(max_items=9, max_points=8, form="points", correction="fdr")
    study.add_item("smoker = yes and age > 30", points=7)
    study.reject_item("pulse > ?")
    (tmp_path / "rebuild.py").write_text(study.to_script(), encoding="utf-8")
    names = runpy.run_path(str(tmp_path / "rebuild.py"))
    assert table(names["rebuild"](FRAME)) == table(study)
    renamed = study.with_new_data(FRAME.rename(columns={"age": "years"}), renamed={"age": "years"})
    assert renamed.state.settings == study.state.settings
    assert table(renamed) == {item.replace("age", "years"): points for item, points in table(study).items()}


def test_evaluate_has_the_score_and_follows_the_correction():
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(400, 40))).add_prefix("x")
    study = ufa.Study(noise.assign(y=np.arange(400) % 2), "y", positive=1, validation=0.2)
    study.set_options(effort="quick", budget=2, correction=None)
    loose = study.evaluate()
    assert loose.loc["points score", "caught"] == study.solve_points().validation.caught
    assert 0 < loose.loc["weighted flags", "sensitivity"] < 1
    study.set_options(correction="bonferroni")
    assert study.evaluate().loc["weighted flags", "sensitivity"] in (0, 1)


def test_stability_of_the_score(study):
    study.set_options(form="points")
    found = study.stability(resamples=10)
    assert found.rules.set_index("rule").recurs["ward = icu"] == 1
    assert found.optimism.training["auroc"] == pytest.approx(study.solve_points().auroc["training"].value)
