"""A simulated kidney clinic. Follow-up varies, and some patients die before their kidneys fail."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .dataset import Dataset
from .simulation import measured, stream, with_gaps, yes_or_no

ROWS = 1500
TRUE_RULES = ("egfr < 25", "albuminuria >= 300 and egfr < 40")
UNITS = {
    "age": "years",
    "egfr": "ml/min",
    "albuminuria": "mg/g",
    "systolic_bp": "mmHg",
    "haemoglobin": "g/dl",
}


def load() -> Dataset:
    random = stream(4)
    egfr = measured(random.normal(41, 12, ROWS), 10, 80)
    frame = pd.DataFrame(
        {
            "age": measured(random.normal(68, 11, ROWS), 25, 95),
            "sex": random.choice(["female", "male"], ROWS).tolist(),
            "diabetes": yes_or_no(random.uniform(size=ROWS) < 0.35),
            "egfr": egfr,
            "albuminuria": measured(np.exp(random.normal(6.3 - 0.03 * egfr, 1.3)), 1, 5000),
            "systolic_bp": measured(random.normal(138, 18, ROWS), 90, 210),
            "haemoglobin": measured(random.normal(10.8 + 0.04 * egfr, 1.3), 7, 17, 1),
        }
    )
    at_risk = (frame.egfr < 25) | ((frame.albuminuria >= 300) & (frame.egfr < 40))
    months_until = {
        "kidney failure": random.weibull(1.4, ROWS) * np.where(at_risk, 45, 400),
        "died": random.exponential(300 * np.exp(-0.06 * (frame.age - 68))),
        "censored": random.uniform(6, 120, ROWS),
    }
    months = np.array(list(months_until.values()))
    frame["months"] = measured(np.ceil(months.min(axis=0)), 1, 120)
    frame["status"] = np.array(list(months_until))[months.argmin(axis=0)].tolist()
    return Dataset(
        title="Kidney clinic with follow-up (simulated)",
        story=(
            "1,500 simulated patients, followed for up to ten years. Two hidden rules decide whose kidneys "
            "fail within five. Many were last seen earlier, and some died first."
        ),
        frame=with_gaps(random, frame, {"haemoglobin": 0.06}),
        target="status",
        positive="kidney failure",
        opening_rules=("egfr is low",),
        suggested_rules=("albuminuria is high and ...",),
        true_rules=TRUE_RULES,
        options={"budget": 6},
        units=UNITS,
        follow_up={"time": "months", "horizon": 60, "competing": "died"},
    )
