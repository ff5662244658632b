"""One variable's card. Cards are reused for other variables, since charts are slow to build."""

from __future__ import annotations

from functools import partial

import numpy as np

from ...rules.conditions import Condition, Side
from ...study.views.variables import NumberProfile, category_rates
from ...study.workspace import Plan
from ...tables.columns import NUMBER
from ...tables.sample import Sample
from ..core.link import Link
from ..core.panel import Panel, box, close_all, set_visible
from ..core.typed import typed_number
from .histogram import Histogram
from .slider import ThresholdSlider

_MOST_CATEGORIES_SHOWN = 12


class Card(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-card")
        self.name = ""
        self.intervals: np.ndarray | None = None
        self._training: Sample | None = None
        self._profile: NumberProfile | None = None
        self._drawn: object = None
        self._head, self._foot = self.view("build/card_head.html"), self.view("build/card_foot.html")
        self._chart: Histogram | None = None
        self._sliders: list[ThresholdSlider] = []
        self._numeric_part = box(classes="ufa-card-numbers")
        self.children = [self._head, self._numeric_part, self._foot]

    def show_variable(self, name: str, intervals: np.ndarray | None) -> None:
        training = self.link.plan.training
        self.intervals = intervals
        if (name, training) != (self.name, self._training):
            self.name, self._training, self._drawn = name, training, None
            is_number = training.table.column(name).kind == NUMBER
            self._profile = NumberProfile(training, name) if is_number else None
            self._retire_sliders()
            if self._profile is not None:
                self._build_numeric_part().show_profile(self._profile)
            set_visible(self._numeric_part, is_number)

    def draw(self) -> None:
        plan, name, result = self.link.plan, self.name, self.link.progress.result
        bounds = [plan.slider(name, side) for side in Side]
        users = [
            n for n, rule in enumerate(result.rules if result else (), start=1) if name in rule.variables
        ]
        situation = plan.state, bounds, users, self.intervals is None, self._is_dragged
        if situation == self._drawn:
            return
        self._drawn = situation
        used = name not in plan.spec.options.forbidden
        gaps = int(np.count_nonzero(~plan.training.table.present(name)))
        self._head.show(column=plan.workspace.columns[name], users=users, used=used, gaps=gaps)
        if self._profile is None:
            rates = category_rates(plan.training, name)
            shown, base = rates[:_MOST_CATEGORIES_SHOWN], plan.training.base_rate
            self._foot.show(name=name, sides=None, rates=shown, more=len(rates) - len(shown), base=base)
        else:
            self._draw_numbers(plan, self._profile, bounds)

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

    def on_make_rule(self, name: str, side: int) -> None:
        self.study.add_rule(str(Condition(name, Side(side).adjective)))

    def on_make_category_rule(self, name: str, category: str) -> None:
        self.study.add_rule(str(Condition(name, "in", (category,))))

    def _draw_numbers(self, plan: Plan, profile: NumberProfile, bounds: list[Condition | None]) -> None:
        tails = [profile.tail(bound) if bound else None for bound in bounds]
        values = [bound.number for bound in bounds if bound]
        low, high = profile.range_with(values)
        typed = {rule.text for rule in plan.state.rules}
        sides = [
            {
                "word": side.adjective,
                "tail": tails[side],
                "is_set": (self.name, side) in plan.spec.sliders,
                "is_rule": str(Condition(self.name, side.adjective)) in typed,
                "interval": None
                if self.intervals is None or np.isnan(self.intervals[side]).any()
                else [profile.snap(end) for end in self.intervals[side]],
            }
            for side in Side
        ]
        self._foot.show(name=self.name, sides=sides, baseline=profile.baseline)
        chart = self._build_numeric_part()
        chart.show_tails(low, high, tails)
        chart.show_intervals(self.intervals)
        if not self._is_dragged and any((slider.min, slider.max) != (low, high) for slider in self._sliders):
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
        self._numeric_part.children = [chart.figure, *self._sliders]

    def _retire_sliders(self) -> None:
        """The browser echoes positions late. With another variable or range, they would pass for drags."""
        retired, self._sliders = self._sliders, []
        self._numeric_part.children = self._numeric_part.children[:1]
        for slider in retired:
            close_all(slider)

    def _build_numeric_part(self) -> Histogram:
        if self._chart is None:
            self._chart = Histogram()
            self._numeric_part.children = [self._chart.figure]
        return self._chart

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
