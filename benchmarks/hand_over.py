"""Exports: their time beside a default fit, and their size as a model grows. Monitoring: its alarms.

A year is twelve months of 1,000 rows, drawn from those that the model never saw. For a halved precision,
each flagged case of one month becomes no case with a chance of one half. For shuffled outcomes,
300 rows get those of other rows.
"""

from __future__ import annotations

import tempfile
import warnings
from functools import partial
from itertools import product
from pathlib import Path

import common  # first, since it sets the number of threads

# isort: split
import numpy as np
import pandas as pd

import ufa_widgets as ufa

SUFFIXES = [".xlsx", ".pmml", ".R", ".sql", ".py"]
FORMS = {"rules": ufa.RuleSetClassifier, "points": ufa.PointsClassifier}
LEARNED_FROM, MONTH, SHUFFLED, YEARS_A_MODEL = 2000, 1000, 300, 5


def times(data: Path, folder: Path) -> None:
    common.print_head("CPU seconds, with check cases", "fit", *SUFFIXES)
    for name, form in product(("heart", "support2_sepsis", "gusto"), FORMS):
        X, y = common.load(data, name)
        fit = common.cpu_seconds((model := FORMS[form]()).fit, X, y)
        exports = (common.cpu_seconds(model.export, folder / f"m{end}", repeats=3) for end in SUFFIXES)
        common.print_row(f"{name}, {form}", *(f"{seconds:.2f}" for seconds in (fit, *exports)))


def sizes(folder: Path) -> None:
    common.print_head("Conditions, each on its own column: kB", *SUFFIXES, "check cases", "seconds for all")
    for count in (6, 12, 24, 48, 96):
        X = pd.DataFrame(np.random.default_rng(0).integers(100, size=(500, count))).add_prefix("x")
        rules = [f"x{place} > 90 and x{place + 1} < 30 [required]" for place in range(0, count, 2)]
        model = ufa.RuleSetClassifier(rules=rules, budget=count, effort="quick").fit(X, X.x0 > 80)
        paths = [folder / f"m{end}" for end in (*SUFFIXES, ".csv")]
        seconds = sum(common.cpu_seconds(model.export, path) for path in paths)
        common.print_row(count, *(f"{path.stat().st_size / 1000:.0f}" for path in paths), f"{seconds:.1f}")


def learned(X: pd.DataFrame, y: np.ndarray, form: str, route: str, goal: dict[str, float]) -> object:
    if route == "estimator":
        return FORMS[form](**goal).fit(X, y)
    study = ufa.Study(X.assign(outcome=y), "outcome", test=0)
    study.set_options(**goal) if goal else None
    return (study.solve if form == "rules" else study.solve_points)().model


def monitoring(data: Path, tables: list[str], repeats: int) -> None:
    common.print_head(
        "Model",
        "Years",
        "With a false alarm",
        "Halved precision caught",
        "Shuffled caught",
        "Flagged a month",
    )
    for name, route in product(tables, ("study", "estimator")):
        X, y = common.load(data, name)
        years = []
        goals = ({}, {"min_sensitivity": 0.9})
        for seed, (form, goal, _) in enumerate(product(FORMS, goals, range(repeats))):
            random = np.random.default_rng(seed)
            own, unseen = np.split(random.permutation(len(y)), [LEARNED_FROM])
            model = learned(X.iloc[own], y[own], form, route, goal)
            check = partial(ufa.validate, model, groups=False)
            for _ in range(YEARS_A_MODEL):
                rows = random.choice(unseen, 12 * MONTH)
                year = X.iloc[rows].assign(period=np.repeat(range(12), MONTH))
                healthy = check(year, y[rows], over="period")
                flagged = model.predict(year[:MONTH]) == 1
                halved = y[rows[:MONTH]] * ~(flagged & (random.random(MONTH) < 0.5))
                dead = check(year[:MONTH], halved), check(year[:SHUFFLED], y[rows[-SHUFFLED:]])
                caught = (any("fallen" in alarm for alarm in one.alarms) for one in dead)
                years.append((bool(healthy.alarms or len(healthy.shifts)), *caught, flagged.sum()))
        *shares, flagged = np.mean(years, axis=0)
        common.print_row(f"{name}, {route}", len(years), *(f"{s:.0%}" for s in shares), f"{flagged:.0f}")


if __name__ == "__main__":
    parser = common.command_line(__doc__, ["adult", "card_default", "magic", "gusto"])
    parser.add_argument("--repeats", type=int, default=3, help="models of each form and goal")
    parser.add_argument("--only", choices=["exports", "monitoring"])
    asked = parser.parse_args()
    warnings.simplefilter("ignore")
    if asked.only != "monitoring":
        with tempfile.TemporaryDirectory() as scratch:
            times(asked.data, Path(scratch))
            sizes(Path(scratch))
    if asked.only != "exports":
        monitoring(asked.data, asked.tables, asked.repeats)
