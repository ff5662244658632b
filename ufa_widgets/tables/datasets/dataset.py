"""A built-in table with what a newcomer needs to start on it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Dataset:
    """`opening_rules` are in a new study from the start; `suggested_rules` are offered on the page."""

    title: str
    story: str
    frame: pd.DataFrame = field(repr=False)
    target: str
    positive: Any
    opening_rules: tuple[str, ...] = ()
    suggested_rules: tuple[str, ...] = ()
    true_rules: tuple[str, ...] = ()
    options: Mapping[str, Any] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    follow_up: Mapping[str, Any] = field(default_factory=dict)  # the arguments of `Study` that describe it

    @property
    def X(self) -> pd.DataFrame:
        return self.frame.drop(columns=self.target)

    @property
    def y(self) -> pd.Series:
        return self.frame[self.target]
