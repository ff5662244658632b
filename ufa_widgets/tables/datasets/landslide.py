"""Twenty years of simulated daily weather on a wet, hilly coast, and the rare days with a landslide."""

from __future__ import annotations

import numpy as np
import pandas as pd

from .dataset import Dataset
from .simulation import measured, outcome, stream, with_gaps

DAYS = 7305
TRUE_RULES = ("rain_3_days > 60 and rain_30_days > 200", "rain_today > 25 and wind > 45")
UNITS = {
    "rain_today": "mm",
    "rain_3_days": "mm",
    "rain_30_days": "mm",
    "wind": "km/h",
    "temperature": "°C",
    "pressure": "hPa",
    "humidity": "%",
}
GAPS = {"wind": 0.05, "pressure": 0.02, "humidity": 0.12}
_MONTH = 30


def load() -> Dataset:
    random = stream(3)
    frame = _weather(random)
    soaked = (frame.rain_3_days > 60) & (frame.rain_30_days > 200)
    storm = (frame.rain_today > 25) & (frame.wind > 45)
    frame["landslide"] = outcome(random, soaked | storm, rate=0.36, otherwise=0.004)
    return Dataset(
        title="Landslide weather (simulated)",
        story=(
            "Twenty years of simulated daily weather, with a landslide on about one day in fifty. Even under "
            "the two hidden rules, most days pass safely. Lower the cost of a miss to 1 and see whether any "
            "warning still pays."
        ),
        frame=with_gaps(random, frame, GAPS),
        target="landslide",
        positive="yes",
        opening_rules=("rain_3_days > ? and ...",),
        suggested_rules=("rain_today > ? and wind > ?", "temperature < 0"),
        true_rules=TRUE_RULES,
        # At the default weight, a rule would be worth more errors than there are landslides.
        # For a rare outcome the largest z lies far out in the tail, so the solver gets other cuts too.
        options={"budget": 6, "miss_cost": 10, "rule_weight": 0.01},
        units=UNITS,
    )


def _weather(random: np.random.RandomState) -> pd.DataFrame:
    # A month's head start gives the first day its rain totals.
    days = DAYS + _MONTH
    winter = np.cos(2 * np.pi * (np.arange(days) - _MONTH) / 365.25)
    front = random.normal(size=days)
    for day in range(1, days):  # bad weather lingers
        front[day] = 0.6 * front[day - 1] + 0.8 * front[day]

    def noise(size: float) -> np.ndarray:
        return random.normal(scale=size, size=days)

    rain = pd.Series(measured(10 * np.maximum(front + 0.6 * winter + noise(0.4), 0) ** 1.6, 0, 150, 1))
    frame = pd.DataFrame(
        {
            "rain_today": rain,
            "rain_3_days": rain.rolling(3).sum().round(1).abs(),
            "rain_30_days": rain.rolling(_MONTH).sum().round(1).abs(),
            "wind": measured(24 * np.exp(0.22 * front + 0.12 * winter + noise(0.32)), 2, 140),
            "temperature": measured(11 - 7 * winter + noise(3), -15, 38, 1),
            "pressure": measured(1015 - 6 * front + noise(5), 960, 1050),
            "humidity": measured(73 + 8 * winter + 6 * front + noise(7), 20, 100),
        }
    )
    return frame.iloc[_MONTH:].reset_index(drop=True)
