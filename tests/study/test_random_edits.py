"""After random edits of every kind, the reopened study and its script predict alike."""

import runpy
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from evaluation.known_truth import people

import ufa_widgets as ufa

pytestmark = pytest.mark.filterwarnings("ignore")
NUMBERS, NAMES = ["age", "marker", "load"], ["age", "marker", "smoker", "ward", "load", "twin", "days"]
RULES = [
    "age >= 70",
    "marker > ? and ...",
    "smoker = yes and marker >= 4",
    "load > 250",
    "2 of (age > 60, marker >= 4, smoker = yes)",
    "ward = A [rejected]",
    "age <= 25 [exempt]",
    "twin > 3",
    "age >= 80 [tier High]",
]
OPTIONS = [
    {"form": "rules"},
    {"form": "points"},
    {"min_sensitivity": 0.8},
    {"min_sensitivity": None, "max_flagged": 0.3},
    {"miss_cost": 4},
    {"budget": 4},
    {"max_items": 3},
    {"max_items": None, "max_variables": 2},
    {"learn_missing": True},
    {"learn_missing": ["load"]},
    {"tiers": ["Low", "Middle", "High"], "min_sensitivity": 0.9, "max_flagged": 0.15},
    {"tiers": {"Low": "Go home", "High": "Stay"}},
    {"tiers": ["Low", "Middle", "High"], "tier_risks": (0.1, 0.4), "form": "points"},
    {"tiers": None, "tier_risks": None},
    {"confidence": None},
    {"grid": False},
    {"forbidden": ["marker"]},
    {"forbidden": ["load"]},
]
ROLES = [
    {},
    {"weight": "worth"},
    {"weight": "worth", "weight_kind": "amount"},
    {"weight": "worth", "weight_kind": "counts"},
    {"groups": "who"},
    {"time": "days", "horizon": 500, "groups": "who"},
    {"site": "ward", "groups": "who", "weight": "worth"},
]


def table(rng, first=0):
    frame = people(rng, 150, 2)
    frame["days"] = rng.integers(1, np.where(frame.case, 800, 2000))
    worth = np.ceil(frame.amount).clip(1, 3)
    return frame.assign(
        worth=worth, who=frame.who + first, twin=frame.marker + rng.random(300).round(3)
    ).drop(columns="amount")


def random_edit(study, rng):
    def one(options):
        options = list(options)
        return options[rng.integers(len(options))] if options else "none"

    key, cohort = one(rule.key for rule in study.rules), one(c.name for c in study.state.cohorts)
    one(
        [
            lambda: study.add_rule(one(RULES), required=rng.random() < 0.2, reason="known"),
            lambda: study.update_rule(key, enabled=rng.random() < 0.5, weight=one([None, 20])),
            lambda: study.remove_rule(key),
            lambda: study.keep_rule(one(study.solve().rules)),
            lambda: study.reject_rule(one(study.solve().rules)),
            lambda: study.set_threshold(one(NUMBERS), above=one([3, 60]), inclusive=rng.random() < 0.5),
            lambda: study.reset_threshold(one(NUMBERS)),
            lambda: study.set_direction(one(NUMBERS), one(["higher", "lower", "either"])),
            lambda: study.set_options(**one(OPTIONS)),
            lambda: study.set_options(**one(OPTIONS)),
            lambda: study.set_missing(one(NUMBERS), [one([0, 3, 20])]),
            lambda: study.set_column(one(NAMES), use=rng.random() < 0.5),
            lambda: study.set_column(one(NUMBERS), kind=one(["number", "category"])),
            lambda: study.set_column("ward", order=one([["A", "B", "C"], []]), label="Ward"),
            lambda: study.add_variable("load", "age * marker"),
            lambda: study.remove_variable("load"),
            lambda: study.set_outcome(
                **one(
                    [
                        {"target": "smoker"},
                        {"target": "case"},
                        {"target": "marker", "cut": 3},
                        {"target": "case", "time": "days", "horizon": 400},
                        {"target": "case", "time": False},
                    ]
                )
            ),
            lambda: study.set_wording(noun="patient", title="Trial"),
            lambda: study.add_item(one(RULES[:4]), points=one([None, 2])),
            lambda: study.reject_item(one(study.solve_points().rules)),
            lambda: study.remove_item(one(item.text for item in study.items)),
            lambda: study.add_benchmark(one("XY"), one(["load", "twin", "age > 60", "marker"])),
            lambda: study.add_benchmark(one("XY"), {"age >= 65": 2, one(RULES[2:5]): 1}),
            lambda: study.start_from(one("XY")),
            lambda: study.set_bands(one(NUMBERS), one([[3, 60], None]), points=one([None, [0, 1, 3]])),
            lambda: study.set_bands("ward", [["A"], ["B", "C"]]),
            lambda: study.remove_benchmark(one("XY")),
            lambda: study.add_cohort(
                one(["there", "test"]), table(rng, 1000).drop(columns=one([[], ["worth"], ["twin"]]))
            ),
            lambda: study.validate(cohort, by=one(NAMES)),
            lambda: study.recalibrate(cohort),
            lambda: study.remove_cohort(cohort),
            lambda: study.set_site(one(["ward", "smoker", None])),
            lambda: study.subgroups(one(NAMES), one(["training", cohort])),
            lambda: study.decision_curve(one(["training", cohort])),
            lambda: study.adopt([one(RULES[:1] + RULES[2:4])]),
            lambda: study.snapshot(one("AB")),
            lambda: study.restore(int(rng.integers(len(study.history)))),
            lambda: (study.reveal_test(), rng.random() < 0.4 and study.use_all_rows()),
            lambda: study.set_horizon(one([300, "2 years", 5000])),
            study.undo,
            study.redo,
        ]
    )()


def predictions(study, frame):
    found = {}
    for solve in (study.solve, study.solve_points):
        with suppress(ufa.UfaError):
            result = solve()
            found[result.form] = (
                result.model.predict(frame).tolist(),
                result.model.tier(frame).tolist(),
                result.model.predict_proba(frame).round(9).tolist(),
            )
    return found


def check_random_edits(seed, folder):
    """An edit may be refused, but only with a UfaError."""
    rng = np.random.default_rng(seed)
    frame = table(rng)
    study = ufa.Study(frame, "case", validation=0.2, path=folder / "a.ufa", **ROLES[seed % len(ROLES)])
    study.set_options(effort="quick", form=["rules", "points"][rng.integers(2)])
    for step in range(40):
        if step == 25 and rng.random() < 0.7:
            frame = pd.concat([frame[20:], table(rng, 500)[:60]], ignore_index=True)
            frame = frame.drop(columns=["twin"] * (rng.random() < 0.5))
            study = study.with_new_data(frame, path=folder / "b.ufa")
        with suppress(ufa.UfaError):
            random_edit(study, rng)
    (folder / "rebuild.py").write_text(study.to_script(), encoding="utf-8")
    rebuilt = runpy.run_path(str(folder / "rebuild.py"))["rebuild"](frame)
    assert (rebuilt.session.journal.source.parts == study.session.journal.source.parts).all()
    expected = predictions(study, frame)
    assert predictions(ufa.Study.open(study.path), frame) == expected
    assert predictions(rebuilt, frame) == expected
    if study.state.form in expected:
        assert "Approved by" in study.card() and "Summary" in study.report(resamples=1)


@pytest.mark.parametrize("seed", range(14))
def test_random_edits(seed, tmp_path):
    check_random_edits(seed, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(14, 300))
def test_many_random_edits(seed, tmp_path):
    check_random_edits(seed, tmp_path)
