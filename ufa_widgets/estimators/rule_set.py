"""The solver as a scikit-learn classifier."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any, Self

import numpy as np

from ufa_widgets.learning.fit import Fit
from ufa_widgets.learning.options import Options
from ufa_widgets.learning.rule_sets.fitting import RuleSetFit
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.models.rule_model import RuleModel
from ufa_widgets.tables.rows.counting import SAMPLING
from ufa_widgets.tables.rows.sample import Sample

from .deployable import DeployableClassifier


class RuleSetClassifier(DeployableClassifier[RuleModel]):
    """A few if-then rules, chosen by an integer program that weighs an expert's rules against the data.

    Parameters
    ----------
    budget : int or "auto"
        Conditions in the whole model. "auto" cross-validates a few budgets and takes, of those that
        do about equally well, the nearest to 6.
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
    miss_cost : float, "auto" or "balanced"
        One missed positive, in false hits. "balanced" is negatives divided by positives. "auto" is 1 where a
        quarter of the rows or more are cases, and about half of "balanced" where they are rare.
    cuts : "auto", "thresholds" or dict
        Where numbers may be cut: at the searched thresholds and a quantile grid, at the thresholds alone, or
        at the values listed for each variable. A listed value v gives ``> v`` and ``<= v``.
    describe : "positive", "negative" or "auto"
        The class that the rules describe. With expert lines, "auto" means "positive".
    positive : label
        The class to catch. It is guessed, with a warning, unless the labels are 0/1 or true/false: a word
        such as "yes" or "died", or else the rarer class. It is needed with more than two classes.
    effort : "quick", "normal" or "thorough"
        How much to search. It counts work, not time, so the same input always gives the same model.
    style : "plain" or "free"
        Plain rules point towards the outcome, cut at round numbers and pay for each condition.
        Free rules are the paper's.
    loss : "hamming" or "errors"
        Whether a false alarm counts once for each rule that fires on it, or once in all.
    min_sensitivity, min_specificity, max_flagged : float
        Goals, as shares, that the model must meet on new rows. With any, `miss_cost` is unused.
    confidence : float or None
        The share of the samples that one could have learned from whose model meets a goal on new rows.
        With None, the goals hold on the training rows exactly.
    tiers : list of str, or dict
        Their names from the lowest; a dict gives each an action. With three, `min_sensitivity` bounds the
        cases in the lowest, and `max_flagged` or `min_specificity` the highest.
    learn_missing : bool or list of str
        Whether a gap may count as a sign of risk, in every variable or in those named.
    weight_kind : "sampling", "counts" or "amount"
        What a `sample_weight` is: how many in the population the row stands for, how many identical rows it
        is, or what catching it is worth if it is a case.
    horizon : float or str
        With `fit`'s `time`: the outcome is the event by then. It is in the unit of `time`, or "5 years".
    competing : label or list
        The outcomes that rule the event out, such as death from another cause. The rest are censored.
    time_unit : "hours", "days", "weeks", "months" or "years"
        That of `time`, where its name does not say.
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

    _form = RuleModel

    def __init__(
        self,
        *,
        budget: int | str = Options.budget,
        max_conditions: int = Options.max_conditions,
        rules: str | Iterable[str] = (),
        forbidden: Iterable[str] = (),
        rule_weight: float = Options.rule_weight,
        distance_weight: float = Options.distance_weight,
        miss_cost: float | str = Options.miss_cost,
        cuts: Any = "auto",
        describe: str = Options.describe,
        positive: Any = None,
        effort: str = Options.effort,
        solver: Any = None,
        style: str = Options.style,
        loss: str = Options.loss,
        min_sensitivity: float | None = None,
        min_specificity: float | None = None,
        max_flagged: float | None = None,
        confidence: float | None = Options.confidence,
        tiers: Iterable[str] | Mapping[str, str] | None = None,
        learn_missing: bool | Iterable[str] = Options.learn_missing,
        weight_kind: str = SAMPLING,
        horizon: float | str | None = None,
        competing: Any = None,
        time_unit: str | None = None,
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
        self.confidence = confidence
        self.tiers = tiers
        self.learn_missing = learn_missing
        self.weight_kind = weight_kind
        self.horizon = horizon
        self.competing = competing
        self.time_unit = time_unit

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, time: Any = None
    ) -> RuleSetClassifier:
        """Learn the rules. `X` is a pandas, Polars or Arrow frame or an array, and may have text and gaps.

        `groups` names a column, or has a label for each row, that says which rows belong together. By default
        it is a column of people's ids that repeat; False says that there are none.
        `time` likewise says how long each row was followed, or is a pair of a start and an end. False says
        that no column is follow-up.
        """
        return self._learn(X, y, sample_weight, groups, time, self.rules, self.cuts)

    def fired_rule(self, X: Any) -> np.ndarray:
        """For each row, the text of its exemption or else of the first rule that fires, or an empty text."""
        return self._model.reasons(self._table(X))

    def _search(self, form: type[Fit], training: Sample, spec: FitSpec) -> Fit:
        return RuleSetFit.learn(training, spec, solver=self.solver)

    def _adopt(self, model: RuleModel) -> Self:
        record = model.record
        assert record is not None
        self.rules_ = model.rules
        self.described_class_ = model.described
        self.budget_ = record.budget
        self.objective_ = record.objective
        self.proven_optimal_ = record.proven_optimal
        self.lower_bound_ = record.lower_bound
        return super()._adopt(model)
