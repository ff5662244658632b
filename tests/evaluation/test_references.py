"""Against other libraries. They need an older pandas, so `make test-pulp4` installs and runs them."""

import numpy as np
import pytest
from evaluation.known_truth import people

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
    for own, name in {"model": "model", "today": "today", "old": "old", "flag everyone": "all"}.items():
        assert curve[own].to_numpy() == pytest.approx(theirs[theirs.model == name].net_benefit, abs=1e-12)
