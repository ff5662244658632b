"""Validating a million rows against predicting them, and a report against a default fit.

python benchmarks/evidence.py --data FOLDER
"""

from __future__ import annotations

import warnings

import common
import numpy as np
import pandas as pd

import ufa_widgets as ufa

ROWS = 1_000_000


def one_pass(frame: pd.DataFrame) -> None:
    """The least that a look at each column takes: its categories counted, or its numbers summed."""
    for _, column in frame.items():
        (column.sum if column.dtype.kind in "iuf" else column.value_counts)()


def main() -> None:
    options = common.command_line(__doc__, ["support2_sepsis", "adult"]).parse_args()
    warnings.simplefilter("ignore")
    common.print_head(
        "Table", "Model", "Predict, s", "One pass, s", "Validate, s", "Validate ÷ (predict + one pass)"
    )
    for name in options.tables:
        X, y = common.load(options.data, name)
        drawn = np.random.default_rng(0).integers(len(y), size=ROWS)
        many, outcomes = X.iloc[drawn].reset_index(drop=True), y[drawn]
        for form, model in (("rules", ufa.RuleSetClassifier()), ("points", ufa.PointsClassifier())):
            model.fit(X, y)
            texts = model.rules_ if form == "rules" else ufa.RuleSet.parse(list(model.items_["item"]))
            predict, passing, validate = (
                common.cpu_seconds(*call, repeats=5)
                for call in (
                    (model.predict, many),
                    (one_pass, many[list(texts.variables)]),
                    (ufa.validate, model, many, outcomes),
                )
            )
            seconds = (f"{each:.3f}" for each in (predict, passing, validate))
            common.print_row(name, form, *seconds, f"{validate / (predict + passing):.1f}")

    common.print_head("Table", "Study", "Report, s", "In default fits")
    X, y = common.load(options.data, "support2_sepsis")
    fit = common.cpu_seconds(ufa.RuleSetClassifier().fit, X, y, repeats=5)
    for words, settings in {
        "rules": {},
        "rules with a 90% floor": {"min_sensitivity": 0.9},
        "a points score": {"form": "points"},
    }.items():
        study = ufa.Study(X.assign(outcome=y), "outcome")
        study.set_options(**settings)
        report = common.cpu_seconds(study.report)
        common.print_row("support2_sepsis", words, f"{report:.2f}", f"{report / fit:.0f}")


if __name__ == "__main__":
    main()
