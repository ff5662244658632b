"""Against other libraries. They need an older pandas, so `make test-pulp4` installs and runs them."""

import numpy as np
import pytest
from evaluation.known_truth import VARIABLES, followed, people

import ufa_widgets as ufa

dcurves = pytest.importorskip("dcurves")


@pytest.mark.parametrize("form", ["rules", "points"])
def test_decision_curves_equal_those_of_dcurves(form):
    frame = people(np.random.default_rng(0), 3000).drop(columns=["who", "amount"])
    frame["today"] = (frame.age / 200).where(np.arange(3000) % 7 > 0)
    here, there = frame[:1500], frame[1500:]
    study = ufa.Study(here, "case")
    study.set_column("today", use=False)
    study.set_options(form=form)
    study.add_benchmark("today", "today")
    study.add_benchmark("old", "age >= 65")
    study.add_cohort("there", there)
    curve, model = study.decision_curve("there"), study.session.result().model
    risks = model.predict_proba(there)[:, 1] if form == "points" else model.predict(there)
    data = there.assign(model=risks * 1.0, old=(there.age >= 65) * 1.0).dropna()
    theirs = dcurves.dca(data, "case", ["model", "today", "old"], thresholds=list(curve.index))
    for own, name in {"model": "model", "today": "today", "old": "old", "alert on everyone": "all"}.items():
        assert curve[own].to_numpy() == pytest.approx(theirs[theirs.model == name].net_benefit, abs=1e-12)


@pytest.fixture(scope="module")
def timed():
    here, there = (
        followed(np.random.default_rng(seed), 1500)[[*VARIABLES, "days", "event"]] for seed in (0, 1)
    )
    # The libraries differ over ties between an event and a censoring, so there are none.
    there["days"] += np.linspace(0.1, 0.9, 1500)
    study = ufa.Study(here, "event", time="days", horizon=1826)
    study.set_options(form="points")
    return (
        study,
        study.add_cohort("there", there),
        there.assign(risk=study.solve_points().model.predict_proba(there)[:, 1]),
    )


def test_risks_and_their_variance_equal_those_of_lifelines(timed):
    from lifelines import KaplanMeierFitter

    study, check, there = timed
    curve = KaplanMeierFitter().fit(there.days, there.event)
    assert check.risk == pytest.approx(1 - curve.predict(1826))
    assert check.risk.interval == pytest.approx(
        1 - curve.confidence_interval_.loc[:1826].iloc[-1][::-1], abs=0.002
    )
    cleared = there[study.solve_points().model.predict(there) == 0]
    own = study.curves("there").query("answer == 'cleared'")
    assert own.risk.to_numpy() == pytest.approx(
        1 - KaplanMeierFitter().fit(cleared.days, cleared.event).predict(own.time)
    )


def test_auroc_and_the_brier_score_equal_those_of_scikit_survival(timed):
    from sksurv import metrics, util

    _, check, there = timed
    y = util.Surv.from_arrays(there.event == 1, there.days)
    assert check.auroc == pytest.approx(
        metrics.cumulative_dynamic_auc(y, y, there.risk, [1826])[0][0], abs=1e-6
    )
    assert check.calibration.brier == pytest.approx(
        metrics.brier_score(y, y, 1 - there.risk, [1826])[1][0], abs=1e-6
    )


def test_the_decision_curve_at_a_horizon_equals_that_of_dcurves(timed):
    study, _, there = timed
    curve = study.decision_curve("there")
    theirs = dcurves.dca(
        there, "event", ["risk"], thresholds=list(curve.index), time=1826, time_to_outcome_col="days"
    )
    expected = theirs.pivot(index="threshold", columns="model", values="net_benefit")
    # dcurves gives none where no alert is followed to the horizon. If the last has the event, the risk is 1.
    for threshold in expected.index[expected.risk.isna()]:
        last = (alerts := there[there.risk >= threshold]).sort_values("days").iloc[-1]
        assert last.days < 1826 and last.event == 1
        expected.loc[threshold, "risk"] = len(alerts) / len(there)
    for own, name in {"model": "risk", "alert on everyone": "all"}.items():
        assert curve[own].to_numpy() == pytest.approx(expected[name].to_numpy(), abs=1e-9)
