"""The solver's options, in the expert's words."""

from __future__ import annotations

from ufa_widgets.errors import OptionError
from ufa_widgets.messages import NAMES
from ufa_widgets.rules.conditions import Role
from ufa_widgets.templating import rough
from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.core.panel import Panel
from ufa_widgets.widgets.core.typed import errors_in_range, typed_number

_COUNTS = ("budget", "max_conditions", "max_variables", "max_items", "max_points")
_IN_ROWS = ("rule_weight", "distance_weight")


class OptionsPanel(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-options")
        self._controls = self.view("build/rules/options.html")
        self._sliding: dict[str, float] = {}
        self._state: object = None
        self._drawn: object = None
        self.children = [self._controls]

    def draw(self) -> None:
        plan, result = self.link.plan, self.link.progress.result
        options, rows = plan.state.options, plan.training.mass()
        # A slider that is let go where it began reports no change, so any edit ends its preview.
        if plan.state is not self._state:
            self._state, self._sliding = plan.state, {}
        budget = options.budget if options.budget != "auto" else result.fit.budget if result else 12
        values = {
            **{name: getattr(options, name) for name in _COUNTS},
            "budget": budget,
            "rule_weight": rough(options.rule_weight * rows),
            "distance_weight": rough(options.distance_weight * rows),
        } | self._sliding
        if self._drawn != (situation := (plan.state.settings, plan.state.outcome, rows, values)):
            self._drawn = situation
            self._controls.show(
                settings=plan.state.settings,
                values=values,
                has_goal=bool(options.goals),
                rows=rows,
                outcome=plan.state.outcome,
            )

    def on_slide(self, name: str, value: str) -> None:
        self._sliding = {name: typed_number("The value", value, self.link.decimal)}

    def on_number(self, name: str, value: str) -> None:
        self._sliding = {}
        number = typed_number("The value", value, self.link.decimal)
        if name in _IN_ROWS:
            number = errors_in_range(NAMES[name], number, self.link.plan.training.mass())
            number = float(f"{number / self.link.plan.training.mass():.6g}")
        self._set(name, int(number) if name in _COUNTS and number.is_integer() else number)

    def on_choice(self, name: str, value: str) -> None:
        state = self.study.state
        has_rules = any(rule.role != Role.EXEMPT for rule in state.rules)
        if (
            name == "describe"
            and has_rules
            and (value == "negative") != (state.options.describe == "negative")
        ):
            raise OptionError(
                "Your rules were written for the class that rules pick out now, and would come to mean their "
                "opposite. Delete them first, or save a snapshot and start again."
            )
        self._set(name, value)

    def on_confidence(self, value: str) -> None:
        self._set("confidence", typed_number("The confidence", value) if value else None)

    def on_switch_option(self, name: str, on: str | int, off: str | int | float, value: bool) -> None:
        self._set(name, on if value else None if name == "max_items" else off)

    def _set(self, name: str, value: object) -> None:
        self.study.set_options(reason="", **{name: value})
