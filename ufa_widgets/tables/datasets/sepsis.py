"""A simulated sepsis cohort. No row is a patient, and its true rules are not medical knowledge."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .dataset import Dataset
from .simulation import measured, outcome, stream, with_gaps, yes_or_no

ROWS = 2000
TRUE_RULES = (
    "lactate > 4 and systolic_bp <= 100",
    "respiratory_rate >= 22 and confused = yes",
    "age > 75 and creatinine > 2",
    "temperature < 36",
)
QSOFA = "2 of (respiratory_rate >= 22, systolic_bp <= 100, confused = yes)"
UNITS = {
    "age": "years",
    "respiratory_rate": "breaths/min",
    "systolic_bp": "mmHg",
    "heart_rate": "beats/min",
    "temperature": "°C",
    "lactate": "mmol/L",
    "creatinine": "mg/dL",
    "white_cells": "10⁹/L",
    "platelets": "10⁹/L",
    "albumin": "g/dL",
    "sodium": "mmol/L",
    "glucose": "mg/dL",
}
GAPS = {
    "temperature": 0.02,
    "lactate": 0.1,
    "creatinine": 0.04,
    "white_cells": 0.03,
    "platelets": 0.03,
    "albumin": 0.35,
    "glucose": 0.15,
}


def load() -> Dataset:
    random = stream(1)
    frame = _patients(random)
    at_risk = (
        ((frame.lactate > 4) & (frame.systolic_bp <= 100))
        | ((frame.respiratory_rate >= 22) & (frame.confused == "yes"))
        | ((frame.age > 75) & (frame.creatinine > 2))
        | (frame.temperature < 36)
    )
    frame["died"] = outcome(random, at_risk, rate=0.8, otherwise=0.08)
    return Dataset(
        title="Sepsis cohort (simulated)",
        story=(
            "2,000 simulated admissions with sepsis: who dies within 30 days? Four hidden rules raise the "
            "risk from 8% to 80%. Try the bedside score qSOFA, or the hunch that fever kills. "
            "Not medical evidence."
        ),
        frame=with_gaps(random, frame, GAPS),
        target="died",
        positive="yes",
        opening_rules=("lactate is high and systolic_bp is low", "age > ? and ..."),
        suggested_rules=(QSOFA, "temperature > 38.5", "temperature is low"),
        true_rules=TRUE_RULES,
        options={"budget": 10},
        units=UNITS,
    )


def _patients(random: np.random.RandomState) -> pd.DataFrame:
    severity = random.normal(size=ROWS)

    def sign(link: float) -> np.ndarray:
        """A standard normal whose correlation with the unseen severity is `link`."""
        return link * severity + np.sqrt(1 - link**2) * random.normal(size=ROWS)

    return pd.DataFrame(
        {
            "age": measured(18 + 82 * random.beta(4, 2.8, ROWS), 18, 99),
            "sex": random.choice(["female", "male"], ROWS, p=[0.45, 0.55]).tolist(),
            "source": random.choice(
                ["lung", "urine", "abdomen", "skin"], ROWS, p=[0.45, 0.25, 0.2, 0.1]
            ).tolist(),
            "respiratory_rate": measured(20 * np.exp(0.24 * sign(0.6)), 8, 50),
            "systolic_bp": measured(113 + 19 * sign(-0.65), 55, 200),
            "confused": yes_or_no(sign(0.55) > 0.85),
            "heart_rate": measured(98 + 18 * sign(0.55), 40, 180),
            "temperature": measured(37.6 + 1.05 * sign(-0.2), 33, 41.5, 1),
            "lactate": measured(2.5 * np.exp(0.62 * sign(0.75)), 0.4, 20, 1),
            "creatinine": measured(1.4 * np.exp(0.55 * sign(0.45)), 0.3, 12, 1),
            "white_cells": measured(13 * np.exp(0.42 * sign(0.3)), 0.5, 60, 1),
            "platelets": measured(200 * np.exp(0.4 * sign(-0.5)), 10, 800),
            "albumin": measured(3 + 0.55 * sign(-0.5), 1, 5.2, 1),
            "sodium": measured(138 + 4.5 * sign(0), 115, 165),
            "glucose": measured(135 * np.exp(0.32 * sign(0)), 40, 600),
        }
    )
