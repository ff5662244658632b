"""The solver's options, in the expert's words."""

from __future__ import annotations

from ...templating import rough
from ..core.link import Link
from ..core.panel import Panel
from ..core.typed import typed_number

_COUNTS = ("budget", "max_conditions")
_IN_ROWS = ("rule_weight", "distance_weight")


class OptionsPanel(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-options")
        self._controls = self.view("build/options.html")
        self._sliding: dict[str, float] = {}
        self._state: object = None
        self._drawn: object = None
        self.children = [self._controls]

    def draw(self) -> None:
        plan, result = self.link.plan, self.link.progress.result
        options, rows = plan.state.options, len(plan.training.table)
        # A slider that is let go where it began reports no change, so any edit ends its preview.
        if plan.state is not self._state:
            self._state, self._sliding = plan.state, {}
        budget = (
            options.budget
            if options.budget != "auto"
            else result.solution.formulation.options.budget
            if result
            else 12
        )
        values = {
            "budget": budget,
            "max_conditions": options.max_conditions,
            "rule_weight": rough(options.rule_weight * rows),
            "distance_weight": rough(options.distance_weight * rows),
            "miss_cost": round(options.cost_of_miss(plan.training.positive, plan.training.weights), 2),
        } | self._sliding
        if self._drawn != (situation := (options, plan.state.outcome, rows, values)):
            self._drawn = situation
            self._controls.show(
                highest_miss_cost=max(10, round(2 / plan.training.base_rate)),
                options=options,
                values=values,
                rows=rows,
                outcome=plan.state.outcome,
            )

    def on_slide(self, name: str, value: str) -> None:
        self._sliding = {name: typed_number("The value", value, self.link.decimal)}

    def on_number(self, name: str, value: str) -> None:
        self._sliding = {}
        number = typed_number("The value", value, self.link.decimal)
        if name in _IN_ROWS:
            number = float(f"{number / len(self.link.plan.training.table):.6g}")
        self._set(name, int(number) if name in _COUNTS and number.is_integer() else number)

    def on_choice(self, name: str, value: str) -> None:
        self._set(name, value)

    def on_automatic(self, name: str, word: str, current: float | int, value: bool) -> None:
        self._set(name, word if value else current)

    def _set(self, name: str, value: object) -> None:
        self.study.set_options(reason="", **{name: value})
