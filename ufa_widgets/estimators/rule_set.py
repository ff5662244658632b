"""The solver as a scikit-learn classifier."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, fields
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from ..models.misfits import warn_of_misfits
from ..models.model_file import damage_explained, read_model, write_model
from ..models.rule_model import RuleModel
from ..rules.parser import parse_lines
from ..solver.cautions import warn_of_shortfalls
from ..solver.fitting import fit
from ..solver.options import Options
from ..solver.spec import FitSpec
from ..solver.to_model import deployable
from ..tables.table import Table
from .base import TableClassifier


class RuleSetClassifier(TableClassifier):
    """A few if-then rules, chosen by an integer program that weighs an expert's rules against the data.

    Parameters
    ----------
    budget : int or "auto"
        Conditions in the whole model. "auto" cross-validates a few budgets and prefers the smaller
        on near ties.
    max_conditions : int
        Conditions in one learned rule. The expert's rules may be longer.
    rules : str or list of str
        The expert's lines: full rules, groups or templates. One tagged ``[rejected]`` is never learned,
        and the rows of one tagged ``[exempt]`` are never flagged.
    forbidden : list of str
        Variables that no rule may use.
    rule_weight : float
        What leaving out a line costs, as a share of the rows, unless the line gives its own weight.
    distance_weight : float
        What a rule unlike every template costs, as a share of the rows.
    miss_cost : float or "balanced"
        One missed positive, in false hits. "balanced" is negatives divided by positives.
    cuts : "auto", "thresholds" or dict
        Where numbers may be cut: at the searched thresholds and a quantile grid, at the thresholds alone, or
        at the values listed for each variable. A listed value v gives ``> v`` and ``<= v``.
    describe : "positive", "negative" or "auto"
        The class that the rules describe. With expert lines, "auto" means "positive".
    positive : label
        The positive class; by default the second of ``classes_``. Needed with more than two classes.
    effort : "quick", "normal" or "thorough"
        How much to search. It counts work, not time, so the same input always gives the same model.
    style : "free" or "plain"
        Plain rules point towards the outcome, cut at round numbers and pay for each condition.
    loss : "hamming" or "errors"
        Whether a false alarm counts once for each rule that fires on it, or once in all.
    min_sensitivity, min_specificity, max_flagged : float
        Goals, as shares, that the model must meet on the training rows. With any, `miss_cost` is unused.
    solver : PuLP solver
        Solves the final program; by default HiGHS. Its answer is checked.

    Attributes
    ----------
    rules_, exemptions_ : RuleSet
    origins_ : tuple of str
        For each rule: "yours", "completed" or "learned".
    described_class_ : label
        What is predicted when some rule fires.
    budget_ : int
    objective_ : Objective
        ``missed``, ``false_hits``, ``rule_penalty``, ``distance_penalty`` and ``total``, on the training
        rows.
    proven_optimal_ : bool
        Whether no model on the same cut-points is better. ``lower_bound_`` is what was proved, or 0.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"age": range(20, 80), "smoker": ["yes", "no"] * 30})
    >>> y = (X.age >= 50) & (X.smoker == "yes")
    >>> print(RuleSetClassifier(rules=["age >= 50 and ..."]).fit(X, y).rules_)
    age >= 50 and smoker = yes
    """

    def __init__(
        self,
        *,
        budget: int | str = 12,
        max_conditions: int = 5,
        rules: str | Iterable[str] = (),
        forbidden: Iterable[str] = (),
        rule_weight: float = 0.05,
        distance_weight: float = 0.002,
        miss_cost: float | str = 1.0,
        cuts: Any = "auto",
        describe: str = "positive",
        positive: Any = None,
        effort: str = "normal",
        solver: Any = None,
        style: str = "free",
        loss: str = "hamming",
        min_sensitivity: float | None = None,
        min_specificity: float | None = None,
        max_flagged: float | None = None,
    ) -> None:
        self.budget = budget
        self.max_conditions = max_conditions
        self.rules = rules
        self.forbidden = forbidden
        self.rule_weight = rule_weight
        self.distance_weight = distance_weight
        self.miss_cost = miss_cost
        self.cuts = cuts
        self.describe = describe
        self.positive = positive
        self.effort = effort
        self.solver = solver
        self.style = style
        self.loss = loss
        self.min_sensitivity = min_sensitivity
        self.min_specificity = min_specificity
        self.max_flagged = max_flagged

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> RuleSetClassifier:
        """Learn the rules. `X` is a pandas, Polars or Arrow frame or an array, and may have text and gaps.

        A row with a `sample_weight` of 3 counts as three rows, and one of 0 is left out.
        """
        options = _options(self.get_params(deep=False))
        training = self._training_rows(X, y, sample_weight)
        lines = parse_lines(() if self.rules is None else self.rules, training.table)
        spec = FitSpec(tuple(lines), options, self.cuts)
        solution = fit(training, spec, solver=self.solver)
        warn_of_shortfalls(solution)
        return self._adopt(deployable(solution, spec, self._names, hasattr(self, "feature_names_in_")))

    def predict(self, X: Any) -> np.ndarray:
        """Each row's label. A `TableWarning` names any column that is unlike the training data."""
        return self._labels(self._model.flagged(self._table(X)))

    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's probability, from the smoothed training rate of the riskiest rule that fires.

        `predict` follows the rules, so under a goal or a `miss_cost` it may flag a risk below half.
        """
        return self._probabilities(self._model.risk(self._table(X)))

    def explain(self, X: Any) -> pd.DataFrame:
        """For each row: its `prediction`, the list of rules that `fired`, the `exemption` that overrules them
        or an empty text, and the list of rules that were left `unchecked` because a value is missing.
        """
        table = self._table(X)
        explained = self._model.explain(table)
        explained.insert(0, "prediction", self._labels(self._model.flagged(table)))
        return explained

    def fired_rule(self, X: Any) -> np.ndarray:
        """For each row, the text of its exemption or else of the first rule that fires, or an empty text."""
        return self._model.reasons(self._table(X))

    def to_sql(self, dialect: str | None = None) -> str:
        """A SQL expression for the predicted label. It is never NULL.

        `dialect` is "sqlite", "duckdb", "postgres" or another that sqlglot knows. Without one, the
        expression runs on all of those three.
        """
        sql = self._model.to_sql(dialect)
        self._on_export("SQL")
        return sql

    def to_python(self) -> str:
        """The source of ``predict(row: dict)``, which needs nothing but Python."""
        source = self._model.to_python()
        self._on_export("Python")
        return source

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as versioned JSON."""
        write_model(self._model, path)
        self._on_export("JSON")

    @classmethod
    def load(cls, path: str | PathLike[str]) -> RuleSetClassifier:
        """Read a saved model. The file is data only: nothing in it is run."""
        model = read_model(path)
        with damage_explained(path):
            return as_estimator(model, kind=cls)

    def __getstate__(self) -> dict[str, Any]:
        """A copy does not report to the study that the original came from."""
        return {name: value for name, value in super().__getstate__().items() if name != "_on_export"}

    def _on_export(self, form: str) -> None:
        """A study's model has this replaced, so that the study remembers what was handed over."""

    @property
    def _model(self) -> RuleModel:
        check_is_fitted(self)
        return self._fitted

    def _table(self, X: Any) -> Table:
        table = self._model.read(self._predict_input(X))
        warn_of_misfits(table, self._model.profiles)
        return table

    def _adopt(self, model: RuleModel) -> RuleSetClassifier:
        record = model.record
        assert record is not None
        self._fitted = model
        self.__dict__.pop("_on_export", None)
        self._remember_columns(record.features, record.named_features)
        self._remember_outcome(model.outcome)
        self.rules_ = model.rules
        self.exemptions_ = model.exemptions
        self.origins_ = record.origins
        self.described_class_ = model.described
        self.budget_ = record.budget
        self.objective_ = record.objective
        self.proven_optimal_ = record.proven_optimal
        self.lower_bound_ = record.lower_bound
        return self


def as_estimator(
    model: RuleModel,
    on_export: Callable[[str], None] | None = None,
    kind: type[RuleSetClassifier] = RuleSetClassifier,
) -> RuleSetClassifier:
    """A fitted estimator around a deployable model. `on_export` hears the form of each export."""
    assert model.record is not None
    saved = model.record.settings
    others = {"rules": tuple(saved["rules"]), "cuts": saved["cuts"], "positive": saved["positive"]}
    estimator = kind(**asdict(_options(saved)), **others)._adopt(model)
    if on_export is not None:
        estimator.__dict__["_on_export"] = on_export
    return estimator


def _options(settings: Mapping[str, Any]) -> Options:
    return Options(
        **{option.name: settings[option.name] for option in fields(Options) if option.name in settings}
    )
