"""Other rule learners behind one interface, untuned. Each `fit` includes the preprocessing that it needs."""

from __future__ import annotations

import contextlib
import io
import random
import time
import warnings
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pandas as pd
from sklearn.preprocessing import OneHotEncoder


class Peer:
    package: str
    conditions: int

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Peer:
        self.medians = X.median(numeric_only=True)
        with warnings.catch_warnings(action="ignore"):
            self._fit(self._filled(X), y)
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        with warnings.catch_warnings(action="ignore"):
            return np.asarray(self._predict(self._filled(X)), dtype=int).ravel()

    def _filled(self, X: pd.DataFrame) -> pd.DataFrame:
        texts = [name for name in X if name not in self.medians]
        filled = X.fillna(dict(self.medians) | dict.fromkeys(texts, "missing"))
        return filled.astype(dict.fromkeys(texts, object)).reset_index(drop=True)

    def _fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        raise NotImplementedError

    def _predict(self, X: pd.DataFrame) -> object:
        raise NotImplementedError


class BRCG(Peer):
    """AIX360's column generation, on deciles with negations."""

    package = "aix360"

    def __init__(self) -> None:
        import ecos  # noqa: F401  (imported here so that no fit is charged for it)
        from aix360.algorithms.rbm import BooleanRuleCG, boolean_rule_cg, features

        # AIX360 still uses an argument that scikit-learn has renamed.
        features.OneHotEncoder = lambda sparse, **rest: OneHotEncoder(sparse_output=sparse, **rest)
        # Its time limit then counts CPU seconds, so a busy machine does not cut its search short.
        boolean_rule_cg.time = SimpleNamespace(time=time.process_time)
        self.binarizer = features.FeatureBinarizer(negations=True)
        self.model = BooleanRuleCG(lambda0=0.001, lambda1=0.001, silent=True)

    def _fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        self.model.fit(self.binarizer.fit_transform(X), pd.Series(y))
        self.conditions = int(self.model.z.loc[:, self.model.w > 0.5].to_numpy().sum())

    def _predict(self, X: pd.DataFrame) -> object:
        return self.model.predict(self.binarizer.transform(X))


class FIGS(Peer):
    """imodels' sum of trees. Its conditions are its splits, of which it may have 12."""

    package = "imodels"

    def __init__(self) -> None:
        from imodels import FIGSClassifier

        self.model = FIGSClassifier(max_rules=12, random_state=0)

    def _fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        dummies = pd.get_dummies(X)
        self.columns = dummies.columns
        self.model.fit(dummies.to_numpy(dtype=float), y)
        self.conditions = int(self.model.complexity_)

    def _predict(self, X: pd.DataFrame) -> object:
        dummies = pd.get_dummies(X).reindex(columns=self.columns, fill_value=0)
        return self.model.predict(dummies.to_numpy(dtype=float))


class FastSRS(Peer):
    """Simulated annealing over mined rules, on deciles with negations, with the settings of its README."""

    package = "fastsrs"

    def __init__(self) -> None:
        import fastsrs

        self.library = fastsrs

    def _fit(self, X: pd.DataFrame, y: np.ndarray) -> None:
        deciles = X.select_dtypes("number").quantile(np.arange(1, 10) / 10)
        self.cuts = [(name, float(cut)) for name in deciles for cut in deciles[name].unique()]
        self.labels = [(name, label) for name in X if name not in deciles for label in X[name].unique()]
        items = self._items(X)
        self.varying = items.columns[items.nunique() > 1]
        random.seed(1)
        np.random.seed(1)
        with contextlib.redirect_stdout(io.StringIO()):
            search = self.library.ORS(
                items[self.varying].to_numpy(), y * 1.0, self.varying.to_numpy(), "fpgrowth"
            )
            search.set_parameters(c1=0.00025, c2=0.001, c3=0.00025 / 3)
            search.set_fixed_bounds()
            search.generate_rules(5, 2, 2000, method="fpgrowth", criteria="precision")
            self.rules, _ = search.train(500, 0.25, False)
            self.library.merge_interval(search, self.rules)
            self.library.merge_logical(search, self.rules)
        self.conditions = sum(map(len, self.rules))

    def _predict(self, X: pd.DataFrame) -> object:
        return self.library.predict_MRS(self.rules, self._items(X)[self.varying].to_numpy())

    def _items(self, X: pd.DataFrame) -> pd.DataFrame:
        """It reads a variable and a test from each column's name."""
        items, short = {}, {name: f"v{place}" for place, name in enumerate(X)}
        for name, cut in self.cuts:
            items |= {f"{short[name]}_<={cut}": X[name] <= cut, f"{short[name]}_>{cut}": X[name] > cut}
        for place, (name, label) in enumerate(self.labels):
            items |= {
                f"{short[name]}_c{place}": X[name] == label,
                f"{short[name]}_notc{place}": X[name] != label,
            }
        return pd.DataFrame(items).astype(int)


def require(*packages: str) -> None:
    if absent := [package for package in packages if not find_spec(package)]:
        raise SystemExit(f"Install {', '.join(absent)} first, as docs/performance.md describes.")
