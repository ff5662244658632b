"""Two of a study's models, side by side."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ufa_widgets.errors import OptionError, UfaError
from ufa_widgets.models.bands import Banded
from ufa_widgets.models.points_model import PointsModel
from ufa_widgets.rules.conditions import Rule
from ufa_widgets.rules.similarity import Similarity, rule_similarity
from ufa_widgets.study.solving.result import Result


@dataclass(frozen=True)
class Comparison:
    """`matches` pairs the rules: (before, after, likeness), with None where a rule has no counterpart.

    `changed` has the training and validation rows whose prediction differs, indexed by their place in the
    table, with the columns `positive`, `before` and `after`, all Boolean.
    """

    before: Result
    after: Result
    similarity: Similarity
    matches: list[tuple[Rule | None, Rule | None, float]]
    changed: pd.DataFrame

    def worth(self, side: str, rule: Rule) -> str:
        """In the model "before" or "after"."""
        return getattr(self, side).fit.model.worth(rule)

    @property
    def bands(self) -> list[tuple[str, str]]:
        """Of two scores, each variable's bands before and after. A score without the variable has none."""
        before, after = ({one.name: one.in_one_line for one in own} for own in self._banded)
        return [(before.get(name, ""), after.get(name, "")) for name in after | before]

    @property
    def outside_bands(self) -> list[tuple[Rule | None, Rule | None, float]]:
        """`matches`, less what `bands` shows."""
        before, after = ({item for one in own for item in one.items} for own in self._banded)
        left = (
            (None if a in before else a, None if b in after else b, score) for a, b, score in self.matches
        )
        return [match for match in left if match[0] or match[1]]

    @property
    def _banded(self) -> list[list[Banded]]:
        scores = [
            one.fit.model for one in (self.before, self.after) if isinstance(one.fit.model, PointsModel)
        ]
        return [score.banded for score in scores] if len(scores) == 2 else [[], []]

    @classmethod
    def of(cls, before: Result, after: Result) -> Comparison:
        if before.plan.state.outcome != after.plan.state.outcome:
            raise OptionError(
                "These two models predict different outcomes. Choose two steps with the same one."
            )
        try:
            similarity = rule_similarity(before.rules, after.rules, after.plan.training.table)
        except UfaError:  # a column has been retyped in between
            similarity = rule_similarity(before.rules, after.rules)
        matches: list[tuple[Rule | None, Rule | None, float]] = [
            (p.a, p.b, p.score) for p in similarity.pairs
        ]
        matches.sort(key=lambda match: -match[2])
        matches += [(rule, None, 0.0) for rule in before.rules if all(rule != p.a for p in similarity.pairs)]
        matches += [(None, rule, 0.0) for rule in after.rules if all(rule != p.b for p in similarity.pairs)]
        rows = after.plan.workspace.unsealed
        frame = rows.table.frame
        old, new = (model.flagged(model.read(frame)) for model in (before.deployable, after.deployable))
        differ = np.flatnonzero(old != new)
        changed = {"positive": rows.positive[differ], "before": old[differ], "after": new[differ]}
        return cls(before, after, similarity, matches, pd.DataFrame(changed, index=frame.index[differ]))
