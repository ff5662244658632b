"""The solver as a scikit-learn classifier."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields
from os import PathLike
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ..models.exports.python import to_python
from ..models.exports.sql import to_sql
from ..models.rule_model import RuleModel
from ..rules.parser import parse_lines
from ..solver.cautions import warn_of_shortfalls
from ..solver.fitting import fit
from ..solver.model_file import FittedModel, read_model, write_model
from ..solver.options import Options
from ..solver.spec import FitSpec
from ..tables.sample import Sample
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
        The expert's lines: full rules, groups or templates.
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
    solver : PuLP solver
        Solves the final program; by default HiGHS. Its answer is checked.

    Attributes
    ----------
    rules_ : RuleSet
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

    def fit(self, X: Any, y: Any) -> RuleSetClassifier:
        options = Options(**{option.name: getattr(self, option.name) for option in fields(Options)})
        table, positive = self._training_rows(X, y)
        spec = FitSpec(
            tuple(parse_lines(() if self.rules is None else self.rules, table)), options, self.cuts
        )
        solution = fit(Sample(table, positive), spec, solver=self.solver)
        warn_of_shortfalls(solution)
        named = hasattr(self, "feature_names_in_")
        return self._adopt(FittedModel.of(spec, solution, self._outcome, self._names, named))

    def predict(self, X: Any) -> np.ndarray:
        """Each row's label."""
        frame = self._predict_input(X)
        return self._labels(self._model.is_positive(frame))

    def fired_rule(self, X: Any) -> np.ndarray:
        """For each row, the text of the first rule that fires, or an empty text."""
        frame = self._predict_input(X)
        return self._model.first_fired(frame)

    def to_sql(self) -> str:
        """A SQL expression for the predicted label. It is never NULL."""
        return to_sql(self._model)

    def to_python(self) -> str:
        """The source of ``predict(row: dict)``, which needs nothing but Python."""
        return to_python(self._model)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as versioned JSON."""
        check_is_fitted(self)
        write_model(self._fitted, path)

    @classmethod
    def load(cls, path: str | PathLike[str]) -> RuleSetClassifier:
        """Read a saved model. The file is data only: nothing in it is run."""
        return cls._from_fitted(read_model(path))

    @classmethod
    def _from_fitted(cls, fitted: FittedModel) -> RuleSetClassifier:
        return cls(**fitted.settings)._adopt(fitted)

    @property
    def _model(self) -> RuleModel:
        check_is_fitted(self)
        return self._fitted.model

    def _adopt(self, fitted: FittedModel) -> RuleSetClassifier:
        self._fitted = fitted
        self._remember_columns(fitted.features, fitted.named_features)
        self._remember_outcome(fitted.model.outcome)
        self.rules_ = fitted.model.rules
        self.origins_ = fitted.origins
        self.described_class_ = fitted.model.described
        self.budget_ = fitted.budget
        self.objective_ = fitted.objective
        self.proven_optimal_ = fitted.proven_optimal
        self.lower_bound_ = fitted.lower_bound
        return self
