"""A model on new data, with each figure checked against another implementation."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import stats
from sklearn import metrics

import ufa_widgets as ufa
from ufa_widgets.app.cli import main
from ufa_widgets.evaluation.measures.estimates import Share
from ufa_widgets.evaluation.measures.ranking import auroc
from ufa_widgets.evaluation.rivals.benchmarks import paired_difference
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

SAMPLES = Path(__file__).parents[1] / "samples"


def cohort(seed, rows=1200):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "nodes": random.poisson(3, rows) * (random.random(rows) < 0.5),
            "age": random.integers(30, 90, rows),
            "sex": random.choice(["f", "m"], rows),
            "index": random.normal(size=rows).round(1),
        }
    ).rename(columns={"index": "score"})
    risk = 0.5 * frame.nodes + (frame.age - 60) / 20 * (frame.sex == "f") + frame.score / 2 - 1.5
    return frame.assign(y=np.where(risk + random.logistic(size=rows) > 0, "yes", "no"))


OLD, NEW = cohort(0), cohort(1)


@pytest.fixture(scope="module", params=[ufa.RuleSetClassifier, ufa.PointsClassifier])
def model(request):
    return request.param().fit(OLD.drop(columns="y"), OLD.y)


@pytest.mark.parametrize("weights", [None, NEW.age])
def test_figures_agree_with_scikit_learn(model, weights):
    check, predicted, truth = (
        ufa.validate(model, NEW, NEW.y, sample_weight=weights),
        model.predict(NEW) == "yes",
        NEW.y == "yes",
    )
    figures, options = check.figures, {"sample_weight": weights}
    assert figures.sensitivity.value == pytest.approx(metrics.recall_score(truth, predicted, **options))
    assert figures.npv.value == pytest.approx(metrics.precision_score(~truth, ~predicted, **options))
    ratios = metrics.class_likelihood_ratios(truth, predicted, **options)
    assert (figures.lr_positive.value, figures.lr_negative.value) == pytest.approx(ratios)
    fired = ufa.RuleSet.parse(check.by_rule.rule[0]).covers
    assert check.by_rule.firing_then[0] == pytest.approx(fired(OLD).mean())
    assert check.by_rule.precision_now[0] == pytest.approx(
        np.average(truth, weights=fired(NEW) * (1 if weights is None else weights))
    )
    if isinstance(model, ufa.PointsClassifier):
        risk = model.predict_proba(NEW)[:, 1]
        assert check.auroc.value == pytest.approx(metrics.roc_auc_score(truth, risk, **options))
        assert check.calibration.brier == pytest.approx(metrics.brier_score_loss(truth, risk, **options))
        assert check.calibration.ratio == pytest.approx(
            np.average(truth, weights=weights) / np.average(risk, weights=weights)
        )
        assert check.calibration.slope == pytest.approx(
            newton_slope(risk, truth.to_numpy(), weights), abs=1e-3
        )


def newton_slope(risk, truth, weights):
    design, beta = np.column_stack([np.ones(len(risk)), np.log(risk / (1 - risk))]), np.zeros(2)
    weights = np.ones(len(risk)) if weights is None else weights.to_numpy()
    for _ in range(20):
        p = 1 / (1 + np.exp(-design @ beta))
        beta += np.linalg.solve(
            design.T * (weights * p * (1 - p)) @ design, design.T @ (weights * (truth - p))
        )
    return beta[1]


def test_intervals_agree_with_scipy(model):
    figures = ufa.validate(model, NEW, NEW.y).figures
    assert figures.npv.interval == pytest.approx(stats.binomtest(*figures.npv).proportion_ci(method="wilson"))
    ratio = stats.contingency.relative_risk(*figures.sensitivity, *figures.specificity.complement)
    assert figures.lr_positive.interval == pytest.approx(ratio.confidence_interval())


def test_with_many_cases_the_interval_of_auroc_is_delongs():
    rows = Sample(Table.wrap(NEW), (NEW.y == "yes").to_numpy())
    cases, others = NEW.nodes[rows.positive].to_numpy(), NEW.nodes[~rows.positive].to_numpy()
    wins = (cases[:, None] > others) + (cases[:, None] == others) / 2
    error = np.sqrt(wins.mean(axis=1).var(ddof=1) / len(cases) + wins.mean(axis=0).var(ddof=1) / len(others))
    assert auroc(rows, NEW.nodes.to_numpy()).interval == pytest.approx(
        stats.norm.interval(0.95, wins.mean(), error), abs=0.001
    )


def test_a_paired_difference_matches_newcombes_example():
    """Of 50 pairs, 20 pass both tests, 12 only the first and 2 only the second."""
    first, second = (np.repeat(cells, [20, 12, 2, 16]).astype(bool) for cells in ([1, 1, 0, 0], [1, 0, 1, 0]))
    found = paired_difference(Sample(Table.wrap(NEW[:50]), first), np.ones(50, dtype=bool), first, second)
    assert (found.value, *found.interval) == pytest.approx((0.2, 0.0562, 0.3292), abs=1e-4)


def test_intervals_cover_when_rows_come_in_groups():
    random, groups = np.random.default_rng(0), np.repeat(np.arange(40), 20)
    table, covered = Table.wrap(pd.DataFrame({"patient": groups})), []
    for _ in range(300):
        rows = Sample(table, random.random(800) < random.beta(0.7, 0.3, 40)[groups], groups=groups)
        low, high = Share.among(rows, np.ones(800, dtype=bool)).interval
        covered.append(low <= 0.7 <= high)
    assert np.mean(covered) >= 0.92


def test_a_shift_is_said_in_words_and_a_random_half_has_none(model):
    for seed in range(20):
        assert ufa.validate(model, OLD.sample(frac=0.5, random_state=seed)).shifts.empty
    assert ufa.validate(model, NEW).shifts.empty
    check = ufa.validate(model, NEW[NEW.nodes > 0])
    assert check.figures is None
    assert f"nodes: 100% are 1 or more, against {(OLD.nodes > 0).mean():.0%} in training" in list(
        check.shifts.finding
    )


def test_subgroups_agree_with_pandas_and_a_clear_difference_is_said(model):
    frame = NEW.assign(site=np.where((NEW.nodes > 1) ^ (NEW.index % 9 == 0), "north", "south"))
    check, cases = ufa.validate(model, frame, frame.y, by="site"), frame[frame.y == "yes"]
    expected = pd.Series(model.predict(cases) == "yes").groupby(cases.site.to_numpy()).mean()
    assert check.subgroups.sensitivity.tolist() == pytest.approx(expected.tolist())
    assert "where site is north" in check.differences[0]
    assert not ufa.validate(model, frame.assign(coin=frame.index % 2), frame.y, by="coin").differences


def test_bad_cohorts_get_a_clear_message(model):
    with pytest.raises(ufa.UfaError, match="needs a column 'nodes'"):
        ufa.validate(model, NEW.drop(columns="nodes"), NEW.y)
    with pytest.raises(ufa.UfaError, match="does not know: 'dead'"):
        ufa.validate(model, NEW, NEW.y.replace("yes", "dead"))
    assert "one class" in repr(ufa.validate(model, NEW[NEW.y == "no"], NEW.y[NEW.y == "no"]))


def test_a_model_in_format_1_says_that_it_has_no_profile():
    from released.contents import NEW_ROWS

    assert "without a profile" in repr(
        ufa.validate(ufa.load_model(SAMPLES / "model-v1-derived.json"), NEW_ROWS)
    )


def test_the_command(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model.save("m.json")
    NEW.replace({"y": {"yes": 2, "no": 1}}).to_csv("same.csv", index=False, sep=";", decimal=",")
    NEW[NEW.nodes > 0].drop(columns="y").to_csv("shifted.csv", index=False)

    def run(line):
        return CliRunner().invoke(main, f"validate m.json {line}".split())

    said = run("same.csv --positive 2 --by age --report r.html --fail-on-shift")
    assert (said.exit_code, said.stdout.strip()) == (0, repr(ufa.validate(model, NEW, NEW.y, by="age")))
    assert "age: up to" in Path("r.html").read_text(encoding="utf-8")
    assert "does not know" in run("same.csv").stderr
    assert (run("shifted.csv").exit_code, run("shifted.csv --fail-on-shift").exit_code) == (0, 3)


@pytest.mark.parametrize("form", ["rules", "points"])
def test_a_study_stores_its_cohorts_and_logs_each_look(tmp_path, form):
    study = ufa.Study(OLD, "y", path=tmp_path / "s.ufa")
    study.set_options(form=form, forbidden=["sex", "score"])
    theirs, steps = NEW.rename(columns={"nodes": "N"}), len(study.history)
    with pytest.raises(ufa.UfaError, match="needs a column 'nodes'"):
        study.add_cohort("B", theirs)
    assert len(study.history) == steps
    check = study.add_cohort("B", theirs, columns={"nodes": "N"})
    study.add_benchmark("Index", "score", cutoff=0.5)
    study.add_benchmark(
        "Seven", "3 of (age > 40, age > 50, age > 60, age > 70, nodes > 0, nodes > 2, sex = f or score > 1)"
    )
    opened = ufa.Study.open(shutil.copy(study.path, tmp_path / "copy.ufa"))
    table, cases = opened.benchmarks("B"), NEW[NEW.y == "yes"]
    count = (
        sum(cases.age > cut for cut in (40, 50, 60, 70))
        + (cases.nodes > 0)
        + (cases.nodes > 2)
        + ((cases.sex == "f") | (cases.score > 1))
    )
    assert table.sensitivity.tolist() == pytest.approx(
        [check.figures.sensitivity.value, (cases.score >= 0.5).mean(), (count >= 3).mean()]
    )
    assert table.auroc["Index"] == pytest.approx(metrics.roc_auc_score(NEW.y, NEW.score))
    curve = opened.decision_curve("B").iloc[10]
    model = opened.session.result().model
    acts = model.predict_proba(NEW)[:, 1] >= curve.name if form == "points" else model.predict(NEW) == "yes"
    assert curve["model"] == pytest.approx(
        np.where(NEW.y == "yes", 1, -curve.name / (1 - curve.name)) @ acts / len(NEW)
    )
    assert opened.subgroups("sex", on="B").rows.tolist() == NEW.sex.value_counts().sort_index().tolist()
    with pytest.raises(ufa.UfaError, match="sealed"):
        opened.subgroups("sex", on="test")
    opened.set_options(miss_cost=4)
    assert "has not been checked on it" in opened.report(resamples=2)
    opened.validate("B")
    opened.remove_cohort("B")
    assert "looked at <b>2 times</b>" in opened.report(resamples=2)


def test_a_cohort_that_repeats_the_studys_rows_is_called_no_independent_check():
    old, new = (frame.assign(lab=np.random.default_rng(i).random(1200)) for i, frame in enumerate((OLD, NEW)))
    study = ufa.Study(old, "y")
    assert study.add_cohort("Strangers", new).repeated == 0
    mixed = study.add_cohort("Mixed", pd.concat([old[:200].astype(str), new[:400].astype(str)]))
    assert mixed.repeated == 200
    assert "200 of its 600 rows are also in the study" in str(mixed)
    assert "200 of its rows are the study’s own" in study.report(resamples=2)
    assert "Strangers" in study.card()
    assert "Mixed" not in study.card()


def test_rows_that_are_alike_by_chance_are_not_called_repeated():
    study = ufa.Study(OLD[["nodes", "sex", "y"]], "y")
    assert study.add_cohort("Strangers", NEW).repeated == 0


@pytest.mark.parametrize("cutoff", [None, 550])
def test_a_score_in_which_low_is_worse_flags_from_its_cutoff_down(cutoff):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"credit": random.integers(400, 800, 600), "debt": random.normal(size=600)})
    frame["bad"] = frame.credit + random.normal(0, 80, 600) - 40 * frame.debt < 520
    study = ufa.Study(frame.assign(risk=-frame.credit), "bad", validation=0, test=0)
    study.add_benchmark("Bureau", "credit", cutoff=cutoff)
    study.add_benchmark("Mirror", "risk", cutoff=cutoff and -cutoff)
    table = study.benchmarks(on="training")
    assert table.loc["Bureau"].equals(table.loc["Mirror"])
    assert table.auroc["Bureau"] == pytest.approx(metrics.roc_auc_score(frame.bad, -frame.credit))
    if cutoff:
        assert table.caught["Bureau"] == (frame.bad & (frame.credit <= cutoff)).sum()
