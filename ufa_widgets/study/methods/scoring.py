"""The study's second form of model: a points score, and what the expert says about its items."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from ufa_widgets.errors import ConflictError
from ufa_widgets.rules.conditions import Rule
from ufa_widgets.study.edits.items import add_item, reject_item, remove_item
from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.state import ExpertItem

from .core import StudyCore


class Scoring(StudyCore):
    @property
    def items(self) -> tuple[ExpertItem, ...]:
        """The expert's items of the score, with `text`, `points`, `rejected` and `author`."""
        return self.state.items

    def solve_points(self, point: int | str | None = None) -> Result:
        """The points score for the current state, or for a step's number or a snapshot's name.

        Sliders that someone has set are its cuts. Directions, exemptions, weights and switched-off
        variables hold, and the goal or the cost of a miss chooses the cutoff. `set_options` takes
        `max_items` and `max_points`; with ``form="points"`` the reveal, the report and the card are of it.
        """
        return self.session.result(point, "points")

    def add_item(self, item: Rule | str, *, points: int | None = None, reason: str = "") -> None:
        """Put a condition or a conjunction in the score. `points` fixes its worth; None leaves it to the fit.

        Adding an item that is there already, learned or yours, changes its points.
        """
        self.session.edit(add_item, reason, _as_text(item), points, self.author)

    def reject_item(self, item: Rule | str, *, reason: str = "") -> None:
        """No learned item may say this, wherever it puts the threshold. The rules are not affected."""
        self.session.edit(reject_item, reason, self._as_a_sign_of_risk(_as_text(item)), self.author)

    def remove_item(self, item: Rule | str, *, reason: str = "") -> None:
        """Take back an item that you added, fixed or rejected."""
        self.session.edit(remove_item, reason, _as_text(item))

    def _as_a_sign_of_risk(self, text: Any) -> Any:
        """An item that takes points away says that its opposite raises the risk."""
        with suppress(ConflictError):
            result = self.solve_points()
            for item, points, origin in zip(result.rules, result.points, result.origins, strict=True):
                if str(item) == text and points < 0 and origin == "learned":
                    return str(item.conditions[0].opposite())
        return text


def _as_text(item: Any) -> Any:
    return str(item) if isinstance(item, Rule) else item
