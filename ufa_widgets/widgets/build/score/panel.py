"""The points score: its items, which the expert can answer, and the risk of each total."""

from __future__ import annotations

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.errors import OptionError, UfaError
from ufa_widgets.learning.goals import GoalError
from ufa_widgets.learning.spec import check_names
from ufa_widgets.study.solving.result import solve
from ufa_widgets.study.views.score import ScoreView, ready_conditions
from ufa_widgets.study.workspace import Plan
from ufa_widgets.widgets.build.thresholds.card import Card
from ufa_widgets.widgets.core.final_test import ModelFigures
from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.core.panel import box, set_visible
from ufa_widgets.widgets.core.typed import typed_number


class ScorePanel(ModelFigures):
    """`current` is the newest score; None while the study's state has none."""

    FORM = "points"

    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-pair", "ufa-points")
        self.current: ScoreView | None = None
        self._worker = self.worker("score")
        self._asked: object = None
        self._answer: tuple[object, ScoreView | UfaError] | None = None
        self._rejecting, self._sliding, self._openings, self._text = "", "", 0, ""
        self._drawn: object = None
        self._listed: object = None
        self._head, self._items = (
            self.view("build/score/score_head.html"),
            self.view("build/score/items.html"),
        )
        self._entry, self._risks = (
            self.view("build/score/item_entry.html"),
            self.view("build/score/risks.html"),
        )
        self._card = Card(link, self._close_card)
        self._figures = box(self._risks, classes="ufa-column")
        self.children = [
            box(self._head, self._card, self._items, self._entry, classes="ufa-column"),
            self._figures,
        ]

    def draw(self) -> None:
        plan = self.link.plan
        self._ask(plan)
        answered, answer = self._answer or (None, None)
        self.current = score = answer if isinstance(answer, ScoreView) else None
        self._draw_card(plan)
        self._head.show(state=plan.state, is_stale=answered != self._asked)
        if self._listed != (listed := (plan.workspace, plan.spec.options.forbidden)):
            self._listed = listed
            self._entry.show(conditions=ready_conditions(plan), columns=plan.workspace.columns)
        costs, checked = (dict(score.result.costed), score.result.share_checked) if score else ({}, 0)
        if self._drawn == (
            situation := (answer, plan.state, len(costs), checked, self._rejecting, self.test_situation)
        ):
            return
        self._drawn = situation
        context = {"score": score, "columns": plan.workspace.columns, "outcome": plan.state.outcome}
        self._items.show(
            **context,
            error=answer if isinstance(answer, UfaError) else "",
            nearest=answer.nearest if isinstance(answer, GoalError) else {},
            items=plan.state.items,
            costs=costs,
            rejecting=self._rejecting,
        )
        self._risks.show(**context, test=score and self.final_test(score.result))
        set_visible(self._figures, bool(score and score.lines))

    def on_max_items(self, value: str) -> None:
        self.study.set_options(max_items=_whole("The number of items", value))

    def on_max_points(self, value: str) -> None:
        self.study.set_options(max_points=_whole("The most points", value))

    def on_grid(self, value: bool) -> None:
        self.study.set_options(grid=value)

    def on_form(self, value: str) -> None:
        self.study.set_options(form=value)

    def on_aim(self, **goals: float) -> None:
        self.study.set_options(reason="", **goals)

    def on_typed(self, value: str) -> None:
        self._text = value

    def on_pick(self, value: str) -> None:
        if value:
            self._text = f"{self._text} and {value}" if self._text.strip() else value
            self._entry.fill("text", self._text)
            self._entry.revert()

    def on_add(self, text: str, points: str) -> None:
        self.on_fix(text, points)
        self._text = ""
        self._entry.fill("text", "", replacing=text)
        self._entry.fill("points", "", replacing=points)

    def on_fix(self, text: str, value: str) -> None:
        self.study.add_item(text, points=_whole("The points", value) if value.strip() else None)

    def on_remove(self, text: str) -> None:
        self.study.remove_item(text)

    def on_ask_to_reject(self, text: str) -> None:
        self._rejecting = text

    def on_reject(self, text: str, reason: str) -> None:
        self.study.reject_item(text, reason=reason)
        self._rejecting = ""

    def on_slide(self, name: str) -> None:
        check_names("The slider", [name], self.link.plan.training.table)
        self._sliding, self._openings = name, self._openings + 1

    def _close_card(self, _name: str) -> None:
        self._sliding = ""

    def _draw_card(self, plan: Plan) -> None:
        name = self._sliding if self._sliding in plan.training.table.usable() else ""
        self._card.show_variable(name)
        if name:
            self._card.focus = str(self._openings)
            self._card.draw()

    def _ask(self, plan: Plan) -> None:
        question, is_dragged = (plan.state, plan.spec.sliders), self.link.dragged is not None

        def job(checkpoint: Checkpoint) -> None:
            try:
                result = (
                    solve(plan, checkpoint, form=self.FORM)
                    if is_dragged
                    else self.study.session.solve(plan.state, self.FORM, checkpoint)
                )
            except UfaError as failure:
                self._answer = question, failure
            else:
                self._answer = question, ScoreView(result)
                if not result.is_checked and not is_dragged:
                    result.held_out(checkpoint, self.link.redraw_soon)
                    self._answer = question, ScoreView(result)
                for item in plan.state.items:
                    self.link.redraw_soon()
                    result.cost_of(item, checkpoint)
            self.link.redraw_soon()

        if question != self._asked:
            self._asked = question
            self._worker.submit(job)


def _whole(name: str, text: str) -> int:
    if not (number := typed_number(name, text)).is_integer():
        raise OptionError(f"{name} must be a whole number, not {text!r}.")
    return int(number)
