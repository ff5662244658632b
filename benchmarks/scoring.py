"""One learner on one fold, and a file that keeps the peers' results, since they take many minutes."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NamedTuple

import common
import numpy as np
import pandas as pd
from peers import PEERS

import ufa_widgets as ufa

OURS = "ufa-widgets"


class Score(NamedTuple):
    accuracy: float  # in percent
    conditions: int
    seconds: float


class Fold(NamedTuple):
    table: str
    seed: int
    number: int


class Scorer:
    """Our own results are never kept."""

    def __init__(self, cache: Path | None) -> None:
        self.cache = cache
        self.known = dict(map(json.loads, cache.read_text().splitlines())) if cache and cache.exists() else {}

    def score(self, learner: str, X: pd.DataFrame, y: np.ndarray, fold: Fold, afresh: bool = False) -> Score:
        key = " ".join(map(str, (learner, *fold)))
        if key in self.known and not afresh:
            return Score(*self.known[key])
        train, test = common.folds(y, fold.seed)[fold.number]
        is_ours = learner == OURS
        model: Any = ufa.RuleSetClassifier(budget="auto", describe="auto") if is_ours else PEERS[learner]()
        seconds = common.cpu_seconds(model.fit, X.iloc[train], y[train])
        accuracy = 100 * float(np.mean(model.predict(X.iloc[test]) == y[test]))
        score = Score(accuracy, model.rules_.complexity if is_ours else model.conditions, seconds)
        if self.cache is not None and not is_ours:
            with self.cache.open("a") as file:
                print(json.dumps([key, score]), file=file)
        return score
