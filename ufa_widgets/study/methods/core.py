"""What every part of `Study` stands on: its session, its current state, and solving."""

from __future__ import annotations

from pathlib import Path

from ufa_widgets.rules.conditions import Condition, Side
from ufa_widgets.study.edits.columns import numeric_column
from ufa_widgets.study.log.timeline import Step
from ufa_widgets.study.session import Session
from ufa_widgets.study.solving.result import Result, RulesResult
from ufa_widgets.study.state import ExpertItem, ExpertRule, State


class StudyCore:
    # For the page and the commands. It is no part of the stable API.
    session: Session

    @property
    def author(self) -> str:
        """The name on this object's edits."""
        return self.session.author

    @author.setter
    def author(self, name: str) -> None:
        self.session.author = name

    @property
    def path(self) -> Path | None:
        """The study's file, if it has one."""
        return self.session.journal.file.path if self.session.journal.file else None

    @property
    def fingerprint(self) -> str:
        """A SHA-256 of the table's names and cells, whatever file they came from."""
        return self.session.journal.source.fingerprint

    @property
    def state(self) -> State:
        """All that has been decided, as one immutable value. Equal states give equal models."""
        return self.session.state

    @property
    def rules(self) -> tuple[ExpertRule, ...]:
        """The expert's rules, with `key`, `text`, `weight`, `required`, `enabled`, `note`,
        `role`, `author` and the `editor` who last changed its text.
        """
        return self.state.rules

    @property
    def history(self) -> list[Step]:
        """Each step, with `number`, `summary`, `author`, `time`, `reasons` and the `state` after it."""
        return self.session.steps

    def thresholds(self, variable: str) -> tuple[Condition | None, Condition | None]:
        """The variable's low and high sliders. A side with no valid tail is None until someone sets it."""
        plan = self.session.journal.plan(self.state)
        numeric_column(plan, variable)
        return plan.slider(variable, Side.BELOW), plan.slider(variable, Side.ABOVE)

    def solve(self, point: int | str | None = None) -> RulesResult:
        """The model for the current state, or for a step's number or a snapshot's name.

        A state that was revealed, named or exported gives the model that was stored then.
        """
        return self.session.result(point, "rules")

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
