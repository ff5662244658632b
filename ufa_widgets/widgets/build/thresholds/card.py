"""One variable, opened. A few cards serve whichever variables are open."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from ufa_widgets.evaluation.exploring.telling_gaps import telling_gap
from ufa_widgets.evaluation.measures.estimates import Share
from ufa_widgets.learning.conditions.steps import step_of
from ufa_widgets.rules.conditions import Condition, Role, Side
from ufa_widgets.study.edits.rules import direction_lines
from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.views.variables import NumberProfile, category_rates
from ufa_widgets.study.workspace import Plan
from ufa_widgets.tables.columns.column import NUMBER
from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.core.panel import Panel, box, close_all, set_visible
from ufa_widgets.widgets.core.typed import typed_number

from .histogram import Histogram
from .slider import ThresholdSlider

_MOST_CATEGORIES_SHOWN = 12


class Card(Panel):
    """`close_card` takes the variable's name."""

    def __init__(self, link: Link, close_card: Callable[[str], None]) -> None:
        super().__init__(link, "ufa-card")
        self.name = ""
        self.intervals: np.ndarray | None = None
        self.focus = ""  # when it changes to a text, the card takes the keyboard
        self._close_card = close_card
        self._basis: object = None
        self._profile: NumberProfile | None = None
        self._gap: Share | None = None
        self._head, self._foot = (
            self.view("build/thresholds/card_head.html"),
            self.view("build/thresholds/card_foot.html"),
        )
        self._sliders: list[ThresholdSlider] = []
        self._slider_box = box(classes="ufa-sliders")
        self.children = [self._head, self._slider_box, self._foot]

    def show_variable(self, name: str) -> None:
        """With an empty name, the card is put away."""
        training, is_plain = self.link.plan.training, self.link.plan.state.options.style == "plain"
        if (name, training, is_plain) != self._basis:
            self.name, self._basis, self._drawn, self._profile = name, (name, training, is_plain), None, None
            if name and (column := training.table.column(name)).kind == NUMBER:
                self._profile = NumberProfile(
                    training, name, step_of(training, name) if is_plain else column.step
                )
            self._gap = telling_gap(training, name) if name else None
            self._retire_sliders()
            set_visible(self._slider_box, self._profile is not None)
            set_visible(self, bool(name))
            if not name:
                self._head.value = self._foot.value = ""

    def draw(self) -> None:
        plan, name, result = self.link.plan, self.name, self.link.progress.result
        bounds = [plan.slider(name, side) for side in Side]
        users = rules_using(result, name)
        if not self.has_changed(
            plan.state, bounds, users, self.intervals is None, self._is_dragged, self.focus
        ):
            return
        column, typed = (
            plan.workspace.columns[name],
            {(r.text, r.role) for r in plan.state.rules if r.enabled},
        )
        directions = direction_lines(plan, name)
        shared = {
            "column": column,
            "gaps": int(np.count_nonzero(~plan.training.table.present(name))),
            "base": plan.training.base_rate,
            "gap": self._gap,
            "gap_is_rule": self._is_rule(Condition(name, "missing")),
            "gap_is_worth_a_rule": self._gap and self._is_worth_a_rule(self._gap, plan.training.base_rate),
            "directions": {"either": "either way can be worse"}
            | {side: f"{side} is worse" for side in directions},
            "direction": next(
                (worse for worse, text in directions.items() if (text, Role.REJECTED) in typed), "either"
            ),
        }
        chart = None
        if self._profile is None:
            self._draw_categories(plan, shared)
        else:
            chart = self._draw_numbers(plan, self._profile, bounds, shared)
        used = name not in plan.spec.options.forbidden
        self._head.show(column=column, users=users, used=used, chart=chart, focus=self.focus)

    @property
    def _is_dragged(self) -> bool:
        return self.link.dragged is not None and self.link.dragged.variable == self.name

    def on_use(self, name: str, value: bool) -> None:
        others = set(self.study.state.options.forbidden) & self.link.plan.workspace.columns.keys() - {name}
        self.study.set_options(forbidden=others if value else {*others, name})

    def on_type(self, name: str, side: int, value: str) -> None:
        if value.strip():
            self.link.move_slider(
                self._bound(name, Side(side), typed_number("A threshold", value, self.link.decimal))
            )
        elif (name, side) in self.link.plan.spec.sliders:
            self.on_reset(name, side)
        else:
            self._foot.revert()

    def on_reset(self, name: str, side: int) -> None:
        self.study.reset_threshold(name, side=Side(side).preposition)

    def on_close_card(self, name: str) -> None:
        self._close_card(name)

    def on_direction(self, name: str, value: str) -> None:
        self.study.set_direction(name, value)

    def on_step(self, name: str, value: str) -> None:
        step = typed_number("The step", value, self.link.decimal) if value.strip() else None
        self.study.set_column(name, step=step)

    def on_order_categories(self, name: str, value: str) -> None:
        labels = value.split(";" if ";" in value else ",")
        self.study.set_column(name, order=[label for label in labels if label.strip()])

    def on_make_rule(self, name: str, side: int) -> None:
        self._add_once(Condition(name, Side(side).adjective))

    def on_make_category_rule(self, name: str, category: str) -> None:
        self._add_once(Condition(name, "in", (category,)))

    def on_make_gap_rule(self, name: str) -> None:
        self._add_once(Condition(name, "missing"))

    def _add_once(self, condition: Condition) -> None:
        if not self._is_rule(condition):
            self.study.add_rule(str(condition))

    def _is_rule(self, condition: Condition) -> bool:
        return any(
            (rule.text, rule.role) == (str(condition), Role.FLAG) for rule in self.link.plan.state.rules
        )

    def _is_worth_a_rule(self, share: Share, usual: float) -> bool:
        """Whether it points towards the class that rules describe."""
        is_lower = self.link.plan.state.options.describe == "negative"
        return share.value < usual if is_lower else share.value > usual

    def _draw_categories(self, plan: Plan, shared: dict[str, Any]) -> None:
        rates, base = category_rates(plan.training, self.name), plan.training.base_rate
        shown = [
            (
                label,
                share,
                self._is_rule(Condition(self.name, "in", (label,))),
                self._is_worth_a_rule(share, base),
            )
            for label, share in rates[:_MOST_CATEGORIES_SHOWN]
        ]
        more, can_be_ordered = len(rates) - len(shown), len(rates) > 2
        self._foot.show(**shared, sides=None, rates=shown, more=more, can_be_ordered=can_be_ordered)

    def _draw_numbers(
        self, plan: Plan, profile: NumberProfile, bounds: list[Condition | None], shared: dict[str, Any]
    ) -> Histogram:
        tails = [profile.tail(bound, plan.state.correction) if bound else None for bound in bounds]
        low, high = profile.range_with([bound.number for bound in bounds if bound])
        sides = [
            {
                "word": side.adjective,
                "tail": tail,
                "is_set": (self.name, side) in plan.spec.sliders,
                "is_rule": self._is_rule(Condition(self.name, side.adjective)),
                "is_worth_a_rule": tail and self._is_worth_a_rule(tail.share, profile.baseline.value),
                "interval": None
                if self.intervals is None or np.isnan(self.intervals[side]).any()
                else self.intervals[side].tolist(),
            }
            for side, tail in zip(Side, tails, strict=True)
        ]
        self._foot.show(**shared, sides=sides, baseline=profile.baseline, step=profile.step)
        if not self._is_dragged and any(slider.ends != (low, high) for slider in self._sliders):
            self._retire_sliders()
        self._sliders = self._sliders or [
            ThresholdSlider(side.adjective, self.guarded(partial(self._drag, side))) for side in Side
        ]
        for slider, bound, end in zip(self._sliders, bounds, (low, high), strict=True):
            is_held = bound is not None and bound == self.link.dragged
            slider.place(
                None if is_held else profile.snap(bound.number) if bound else end, low, high, profile.step
            )
            (slider.remove_class if bound else slider.add_class)("ufa-slider-off")
        self._slider_box.children = self._sliders
        return Histogram.of(profile, low, high, tails, self.intervals)

    def _retire_sliders(self) -> None:
        """The browser echoes positions late. With another variable or range, they would pass for drags."""
        retired, self._sliders = self._sliders, []
        self._slider_box.children = []
        for slider in retired:
            close_all(slider)

    def _drag(self, side: Side, position: float) -> None:
        if self._profile is None or not np.isfinite(position):
            return
        value = self._profile.snap(position)
        if other := self.link.plan.slider(self.name, side.opposite):
            value = (min if side == Side.BELOW else max)(value, other.number)
        self.link.drag(self._bound(self.name, side, value))

    def _bound(self, name: str, side: Side, value: float) -> Condition:
        """A slider keeps its sign, which Python may have set to "or equal"."""
        current = self.link.plan.slider(name, side)
        return Condition(name, current.op if current else side.comparison(), value)


def rules_using(result: Result | None, name: str) -> str:
    """Where the model uses this variable, in a word or two."""
    places = [
        str(place) for place, rule in enumerate(result.rules if result else (), 1) if name in rule.variables
    ]
    if not result or not places:
        return ""
    return "in the score" if result.fit.model.is_graded else f"rule {', '.join(places)}"
