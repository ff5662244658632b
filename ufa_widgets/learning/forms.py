"""Every form of model, by its name."""

from .fit import Fit
from .points.fitting import ScoreFit
from .rule_sets.fitting import RuleSetFit

FORMS: dict[str, type[Fit]] = {"rules": RuleSetFit, "points": ScoreFit}
