"""The models that an evaluation compares. Each is fitted on some rows and predicts others.

All of them leave out the same variables, and those that give a risk are cut for the rules' goal, or else
weigh a miss as the rules do.
"""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from ufa_widgets.checkpoints import Checkpoint, carry_on
from ufa_widgets.flags.flag import flag_counts, raised, with_bands
from ufa_widgets.flags.options import Correction, SearchOptions
from ufa_widgets.flags.scores import Discriminant, Points
from ufa_widgets.learning.confidence.aims import Aim
from ufa_widgets.learning.cutoffs import cutoff_for
from ufa_widgets.learning.points.fitting import ScoreFit
from ufa_widgets.learning.resampling import Method, Prediction, by_refit
from ufa_widgets.learning.rule_sets.fitting import fit
from ufa_widgets.learning.spec import FitSpec
from ufa_widgets.models.model import Model
from ufa_widgets.models.rule_model import RuleModel
from ufa_widgets.rules.conditions import Role
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.columns.column import CATEGORY, NUMBER
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

from .slider_flags import flag_finder, log_odds_cut, moved_sliders

EXPERT, MACHINE, JOINT, POINTS = "expert-only", "machine-only", "joint", "points score"

_TREES, _TREES_AT_ONCE = 100, 20
_MOST_ROWS_A_TREE = 20_000
_MOST_CATEGORIES = 30


def expert_rules(training: Sample, spec: FitSpec, role: Role = Role.FLAG) -> RuleSet:
    """The expert's full rules, as written. A template predicts nothing until the solver completes it."""
    lines = (spec.resolve(training, line) for line in spec.for_fold(training).lines if line.role == role)
    return RuleSet(rule for line in lines if not line.is_template for rule in line.rules)


def expert_only(
    training: Sample, held: Table, spec: FitSpec, checkpoint: Checkpoint = carry_on
) -> Prediction:
    rules = expert_rules(training, spec)
    exemptions = expert_rules(training, spec, Role.EXEMPT)
    model = RuleModel.on(training, rules, spec.options.describe != "negative", exemptions)
    return Prediction(model.flagged(held), rules.complexity)


def machine_only(
    training: Sample, held: Table, spec: FitSpec, checkpoint: Checkpoint = carry_on
) -> Prediction:
    return rule_model(training, held, replace(spec, lines=(), sliders={}), checkpoint)


def rule_model(training: Sample, held: Table, spec: FitSpec, checkpoint: Checkpoint = carry_on) -> Prediction:
    solution = fit(training, spec.for_fold(training), checkpoint=checkpoint)
    return Prediction.by(solution.model, held)


def as_it_is(training: Sample, held: Table, model: Model, checkpoint: Checkpoint = carry_on) -> Prediction:
    return Prediction.by(model, held)


def counted_flags(
    training: Sample,
    held: Table,
    spec: FitSpec,
    checkpoint: Checkpoint = carry_on,
    correction: Correction = SearchOptions.correction,
) -> Prediction:
    finder, moved = flag_finder(training, spec, correction), moved_sliders(training, spec)
    flags = finder.flags(moved)
    counts = finder.honest_counts(flags, moved, checkpoint)
    line = Discriminant.fit(counts, training)
    return _cut(line.log_odds(counts), line.log_odds(flag_counts(raised(held, flags), flags)), training, spec)


def weighted_flags(
    training: Sample,
    held: Table,
    spec: FitSpec,
    checkpoint: Checkpoint = carry_on,
    correction: Correction = SearchOptions.correction,
) -> Prediction:
    flags = flag_finder(training, spec, correction, categories=True).flags(
        moved_sliders(training, spec), checkpoint
    )
    flags = with_bands(training.table, flags)
    known, new = raised(training.table, flags), raised(held, flags)
    points = Points.fit(known, training)
    return _cut(points.log_odds(known), points.log_odds(new), training, spec)


def forest_on_flags(
    training: Sample,
    held: Table,
    spec: FitSpec,
    checkpoint: Checkpoint = carry_on,
    correction: Correction = SearchOptions.correction,
) -> Prediction:
    flags = flag_finder(training, spec, correction).flags(moved_sliders(training, spec), checkpoint)
    return _forest(raised(training.table, flags), raised(held, flags), training, spec, checkpoint)


def forest_on_values(
    training: Sample, held: Table, spec: FitSpec, checkpoint: Checkpoint = carry_on
) -> Prediction:
    table = training.table
    numeric, categorical = (
        [name for name in table.usable(kind) if name not in spec.options.forbidden]
        for kind in (NUMBER, CATEGORY)
    )
    common = {}
    for name in categorical:
        found = table.categories(name)
        order = np.argsort(-np.bincount(found.codes[found.codes >= 0]), kind="stable")
        common[name] = [found.keys[code] for code in order[:_MOST_CATEGORIES]]

    def features(rows: Table) -> np.ndarray:
        # The forest works in float32 and takes gaps as they are.
        blocks = [np.clip(rows.matrix(numeric), -1e30, 1e30)]
        for name, keys in common.items():
            found = rows.categories(name)
            codes = [found.keys.index(key) if key in found.keys else -2 for key in keys]
            blocks.append(np.array(codes)[:, None] == found.codes)
        return np.vstack(blocks, dtype=np.float32).T

    return _forest(features(table), features(held), training, spec, checkpoint)


def majority(training: Sample, held: Table, spec: FitSpec, checkpoint: Checkpoint = carry_on) -> Prediction:
    return Prediction(np.full(len(held), training.base_rate > 0.5))


def rivals(spec: FitSpec, correction: Correction) -> dict[str, tuple[Method, object]]:
    """Each rival, with the spec that it is called with."""
    return {
        EXPERT: (expert_only, spec),
        MACHINE: (machine_only, spec),
        JOINT: (rule_model, spec),
        POINTS: (partial(by_refit, ScoreFit), spec),
        "N-UFA": (partial(counted_flags, correction=correction), spec),
        "weighted flags": (partial(weighted_flags, correction=correction), spec),
        "RF-UFA": (partial(forest_on_flags, correction=correction), spec),
        "random forest": (forest_on_values, spec),
        "majority class": (majority, spec),
    }


def _cut(known: np.ndarray, new: np.ndarray, training: Sample, spec: FitSpec) -> Prediction:
    """From the log odds of the training rows and of the new ones."""
    if spec.options.goals:
        return Prediction(new >= _cutoff(known, training, spec))
    return Prediction(new > log_odds_cut(spec.options.cost_of_miss(training)))


def _cutoff(scores: np.ndarray, training: Sample, spec: FitSpec) -> float:
    """With the margin that the pair's own model has, so that the two can be compared."""
    return cutoff_for(Aim(training, spec.options).with_margin, scores, training)[0]


def _forest(
    known: np.ndarray, new: np.ndarray, training: Sample, spec: FitSpec, checkpoint: Checkpoint
) -> Prediction:
    from sklearn.ensemble import RandomForestClassifier  # slow to import

    from ufa_widgets.estimators.flags import forest_risk, with_a_column

    sample = _MOST_ROWS_A_TREE if len(known) > _MOST_ROWS_A_TREE else None
    forest = RandomForestClassifier(
        0, min_samples_leaf=3, max_samples=sample, random_state=0, warm_start=True, n_jobs=1
    )
    # Grown in steps, so that cancelling need not wait for the whole forest.
    while forest.n_estimators < _TREES:
        checkpoint()
        forest.n_estimators += _TREES_AT_ONCE
        forest.oob_score = bool(spec.options.goals) and forest.n_estimators == _TREES
        forest.fit(with_a_column(known), training.positive, training.repeats)
    if spec.options.goals:  # a forest knows its own rows too well to be cut by them
        cutoff = _cutoff(forest.oob_decision_function_[:, 1], training, spec)
        return Prediction(forest_risk(forest, new) >= cutoff)
    return Prediction(
        forest_risk(forest, new) > 1 / (1 + spec.options.cost_of_miss(training) * training.odds_ratio)
    )
