"""Simulated cohorts from one known population, drawn in each of the ways that tables are made.

The tests run a few hundred draws of each, and benchmarks/intervals.py many more.
"""

import warnings
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import ufa_widgets as ufa
from ufa_widgets.estimators.base import model_and_table
from ufa_widgets.evaluation.measures.ranking import auroc_difference
from ufa_widgets.evaluation.rivals.benchmarks import paired_difference
from ufa_widgets.study.views.flagging import Flagger
from ufa_widgets.tables.rows.sample import Sample

DESIGNS = ("plain rows", "ten rows a patient", "sampled non-cases", "counts", "amounts")
VARIABLES = ["age", "marker", "smoker"]


def people(rng, count, visits=1):
    """A patient's rows share their age, their habits, most of their marker and mostly their outcome."""

    def each(values):
        return np.repeat(values, visits)

    rows = count * visits
    frame = pd.DataFrame(
        {
            "age": each(rng.integers(4, 18, count) * 5),
            "marker": (each(rng.normal(3, 1.2, count)) + rng.normal(0, 0.5, rows)).round(),
            "smoker": each(rng.choice(["no", "yes"], count, p=[0.7, 0.3])),
            "ward": each(rng.choice(list("ABC"), count)),
            "who": each(np.arange(count)),
        }
    )
    risk = expit(-5.6 + 0.04 * frame.age + 0.5 * frame.marker + 0.8 * (frame.smoker == "yes"))
    luck = np.where(rng.random(rows) < 0.8, each(rng.random(count)), rng.random(rows))
    frame["case"] = (luck < risk).astype(int)
    frame["amount"] = rng.lognormal(0.1 * frame.marker, 0.6)
    return frame


def draw(design, rng, has_signal=True):
    """A table, and the arguments that say how its rows count."""
    frame = people(rng, *{"ten rows a patient": (200, 10), "sampled non-cases": (1500,)}.get(design, (600,)))
    if not has_signal:  # each patient gets another's outcomes
        patients = frame.who.nunique()
        frame["case"] = frame.case.to_numpy().reshape(patients, -1)[rng.permutation(patients)].ravel()
    if design == "ten rows a patient":
        return frame, {"groups": frame.who}
    if design == "sampled non-cases":
        frame = frame[(frame.case == 1) | (rng.random(len(frame)) < 1 / 4.95)]
        return frame, {"sample_weight": np.where(frame.case == 1, 1, 4.95)}
    if design == "counts":
        frame = frame.groupby([*VARIABLES, "ward", "case"]).size().reset_index(name="count")
        return frame, {"sample_weight": frame["count"], "weight_kind": "counts"}
    return frame, {"sample_weight": frame.amount, "weight_kind": "amount"} if design == "amounts" else {}


def fitted(frame, counting):
    counting = dict(counting)
    model = ufa.PointsClassifier(miss_cost=3, weight_kind=counting.pop("weight_kind", "sampling"))
    with warnings.catch_warnings(action="ignore"):
        return model.fit(frame[VARIABLES], frame.case, **counting)


@cache
def the_score():
    return fitted(people(np.random.default_rng(1), 3000), {})


@cache
def truth(by_amount):
    """From a million patients, by formulas of its own."""
    frame = people(np.random.default_rng(2), 1_000_000)
    case, rival = frame.case.to_numpy() == 1, frame.age.to_numpy() >= 65
    flagged, risk = (
        the_score().predict(frame[VARIABLES]) == 1,
        the_score().predict_proba(frame[VARIABLES])[:, 1],
    )
    worth = frame.amount[case] if by_amount else None
    caught, alarms = flagged[case].mean(), flagged[~case].mean()
    return {
        "sensitivity": np.average(flagged[case], weights=worth),
        "specificity": 1 - alarms,
        "ppv": case[flagged].mean(),
        "npv": 1 - case[~flagged].mean(),
        "accuracy": (flagged == case).mean(),
        "flagged": flagged.mean(),
        "lr_positive": caught / alarms,
        "lr_negative": (1 - caught) / (1 - alarms),
        "auroc": roc_auc_score(case, risk),
        "ratio": case.sum() / risk.sum(),
        "slope": LogisticRegression(C=1e9).fit(logit(risk)[:, None], case).coef_[0, 0],
        "gain in sensitivity": np.average(flagged[case] * 1 - rival[case], weights=worth),
        "gain in specificity": rival[~case].mean() - alarms,
        "gain in auroc": roc_auc_score(case, risk) - roc_auc_score(case, frame.age),
    }


def one_check(design, rng):
    """Whether each interval covers the truth, and whether a difference between wards is found."""
    frame, counting = draw(design, rng)
    check = ufa.validate(the_score(), frame, frame.case, by="ward", **counting)
    model, table = model_and_table(the_score(), frame)
    given = (counting.get(name) for name in ("sample_weight", "weight_kind", "groups"))
    rows = Sample.of(
        frame, table.columns, model.outcome, frame.case.to_numpy(), model.counting(table, *given)
    )
    flagged, age = model.flagged(table), frame.age.to_numpy()
    found = {
        "auroc": check.auroc,
        "ratio": check.calibration.ratio,
        "slope": check.calibration.slope,
        "gain in sensitivity": paired_difference(rows.by_amount, rows.positive, flagged, age >= 65),
        "gain in specificity": paired_difference(rows, ~rows.positive, ~flagged, age < 65),
        "gain in auroc": auroc_difference(rows, model.risk(table), age),
    }
    covers = {}
    for name, value in truth(design == "amounts").items():
        low, high = (found[name] if name in found else getattr(check.figures, name)).interval
        covers[name] = low <= value <= high
    return covers | {"subgroup difference": bool(check.differences)}


def one_fit(design, rng):
    """Whether a shift, a flag or an item is found where there is none."""
    noise, counting = draw(design, rng, has_signal=False)
    kind = counting.get("weight_kind")
    with warnings.catch_warnings(action="ignore"):
        study = ufa.Study(
            noise[[*VARIABLES, "case"]].assign(
                **{name: counting[name] for name in counting.keys() - {"weight_kind"}}
            ),
            "case",
            positive=1,
            weight="sample_weight" if "sample_weight" in counting else None,
            weight_kind=kind or "sampling",
            groups="groups" if "groups" in counting else None,
        )
    model, (later, later_counting) = fitted(*draw(design, rng)), draw(design, rng)
    return {
        "shift": not ufa.validate(model, later, **later_counting).shifts.empty,
        "flag": len(Flagger()(study.session.journal.plan()).flags) > 0,
        "item": len(fitted(noise, counting).items_) > 0,
    }


def followed(rng, count, competing=False):
    """`true` is the outcome at 1,826 days. Half of the rows are censored before it is known."""
    frame = people(rng, count)
    hazard = np.exp(-11.3 + 0.03 * frame.age + 0.35 * frame.marker + 0.6 * (frame.smoker == "yes"))
    event, rival = rng.exponential(1 / hazard), rng.exponential(9000 if competing else 1e12, count)
    ends = np.ceil([rng.uniform(0, 2900 if competing else 3100, count), event, rival]) + [[0.5], [0], [0]]
    true = (event <= 1826) & (ends[1] <= ends[2])
    return frame.assign(days=np.floor(ends.min(axis=0)), event=ends.argmin(axis=0), true=true.astype(int))


@cache
def timed_score_and_truth(competing):
    own, many = (
        followed(np.random.default_rng(seed), rows, competing) for seed, rows in ((1, 3000), (2, 500_000))
    )
    model = ufa.PointsClassifier(horizon=1826, miss_cost=2, competing=2 if competing else None)
    model.fit(own[VARIABLES], own.event, time=own.days)
    flagged, risk = model.predict(many[VARIABLES]) == 1, model.predict_proba(many[VARIABLES])[:, 1]
    return model, {
        "risk": many.true.mean(),
        "sensitivity": flagged[many.true == 1].mean(),
        "specificity": 1 - flagged[many.true == 0].mean(),
        "ppv": many.true[flagged].mean(),
        "auroc": roc_auc_score(many.true, risk),
        "risk of the flagged": many.true[flagged].mean(),
    }


def one_censored_check(rng, competing):
    (model, true), frame = timed_score_and_truth(competing), followed(rng, 1000, competing)
    check = ufa.validate(model, frame, frame.event)
    own = {
        "risk": check.risk,
        "auroc": check.auroc,
        "risk of the flagged": check.over_time().by_answer["alert"].risks[-1],
    }
    found = {"censored": check.figures.censored / len(frame)}
    for name, value in true.items():
        estimate = own[name] if name in own else getattr(check.figures, name)
        found[f"{name}: error"] = estimate.value - value
        found[f"{name}: covers"] = estimate.interval[0] <= value <= estimate.interval[1]
    return found


def shares(trial, design, runs, seed=0):
    rng = np.random.default_rng([seed, DESIGNS.index(design)])
    return pd.DataFrame([trial(design, rng) for _ in range(runs)]).mean()
