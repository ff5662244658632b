"""A domain expert and a data scientist build one small, readable classifier together.

Names load when first used, so that a script pays only for what it needs and never for the widgets.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import SolverWarning, TableWarning, UfaError

if TYPE_CHECKING:
    from .estimators.flags import FlagTransformer as FlagTransformer
    from .estimators.flags import NUFAClassifier as NUFAClassifier
    from .estimators.flags import RFUFAClassifier as RFUFAClassifier
    from .estimators.loading import load_model as load_model
    from .estimators.points import PointsClassifier as PointsClassifier
    from .estimators.rule_set import RuleSetClassifier as RuleSetClassifier
    from .evaluation.cohorts.validate import validate as validate
    from .flags.thresholds import find_thresholds as find_thresholds
    from .rules.ruleset import RuleSet as RuleSet
    from .rules.similarity import rule_similarity as rule_similarity
    from .study.study import Study as Study
    from .tables.datasets import load_dataset as load_dataset
    from .tables.reading import read_table as read_table
    from .widgets.workbench import Workbench as Workbench

__version__ = "0.3.0"

_HOMES = {
    "FlagTransformer": "estimators.flags",
    "NUFAClassifier": "estimators.flags",
    "PointsClassifier": "estimators.points",
    "RFUFAClassifier": "estimators.flags",
    "RuleSet": "rules.ruleset",
    "RuleSetClassifier": "estimators.rule_set",
    "Study": "study.study",
    "Workbench": "widgets.workbench",
    "find_thresholds": "flags.thresholds",
    "load_dataset": "tables.datasets",
    "load_model": "estimators.loading",
    "read_table": "tables.reading",
    "rule_similarity": "rules.similarity",
    "validate": "evaluation.cohorts.validate",
}
__all__ = ["SolverWarning", "TableWarning", "UfaError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
