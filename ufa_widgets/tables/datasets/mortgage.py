"""Simulated mortgage applications, from a lender that had no limit on the size of a loan."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .dataset import Dataset
from .simulation import measured, outcome, stream, with_gaps

ROWS = 2000
TRUE_RULES = (
    "credit_score < 580",
    "debt_to_income > 43 and savings < 20",
    "missed_payments >= 2 and years_employed < 5",
)
# The example in "Co-creating a globally interpretable model with human input". The outcome ignores it.
REGULATION = ("ltv >= 90", "loan >= 3.5 * income")
UNITS = {
    "income": "thousand € a year",
    "loan": "thousand €",
    "ltv": "% of the home's value",
    "debt_to_income": "% of income",
    "savings": "thousand €",
    "credit_score": "points",
    "missed_payments": "in two years",
    "years_employed": "years",
    "term": "years",
}
GAPS = {"credit_score": 0.03, "savings": 0.08, "years_employed": 0.05}


def load() -> Dataset:
    random = stream(2)
    frame = _applications(random)
    at_risk = (
        (frame.credit_score < 580)
        | ((frame.debt_to_income > 43) & (frame.savings < 20))
        | ((frame.missed_payments >= 2) & (frame.years_employed < 5))
    )
    frame["rejected"] = outcome(random, at_risk, rate=0.92, otherwise=0.03)
    return Dataset(
        title="Mortgage applications (simulated)",
        story=(
            "2,000 simulated applications, judged by three hidden rules. Now a regulator forbids loans from "
            "90% of the home's value or 3.5 times income. Past decisions show no such limits: add them, "
            "then require them."
        ),
        frame=with_gaps(random, frame, GAPS),
        target="rejected",
        positive="yes",
        opening_rules=("credit_score is low",),
        suggested_rules=(*REGULATION, "debt_to_income is high and ..."),
        true_rules=TRUE_RULES,
        options={"budget": 8},
        units=UNITS,
    )


def _applications(random: np.random.RandomState) -> pd.DataFrame:
    strain = random.normal(size=ROWS)

    def sign(link: float) -> np.ndarray:
        """A standard normal whose correlation with the household's unseen money troubles is `link`."""
        return link * strain + np.sqrt(1 - link**2) * random.normal(size=ROWS)

    income = measured(62 * np.exp(0.38 * sign(-0.25)), 18, 300)
    return pd.DataFrame(
        {
            "income": income,
            "loan": measured(income * (2.8 + 0.6 * sign(0)).clip(1, 5.5), 20, 1500),
            "ltv": measured(30 + 70 * random.beta(4.2, 2, ROWS), 30, 100),
            "debt_to_income": measured(35 + 9 * sign(0.5), 5, 70),
            "savings": measured(24 * np.exp(0.85 * sign(-0.45)), 0, 500, 1),
            "credit_score": measured(680 + 75 * sign(-0.6), 300, 850),
            "missed_payments": measured(np.floor(0.9 * np.exp(0.9 * sign(0.55))), 0, 12),
            "years_employed": measured(random.gamma(1.8, 4, ROWS), 0, 40, 1),
            "term": random.choice([15, 20, 25, 30, 35], ROWS, p=[0.08, 0.17, 0.3, 0.35, 0.1]),
            "buyer": random.choice(["first_time", "mover", "investor"], ROWS, p=[0.5, 0.4, 0.1]).tolist(),
        }
    )
