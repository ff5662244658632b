"""The points score: its bands, which the expert can redraw, and how it does."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.errors import OptionError, UfaError
from ufa_widgets.learning.goals import GoalError
from ufa_widgets.models.bands import Band, Banded
from ufa_widgets.rules.conditions import Condition
from ufa_widgets.rules.evaluator import rule_rows
from ufa_widgets.study.solving.result import Result, solve
from ufa_widgets.study.views.score import ScoreChanges, ScoreView
from ufa_widgets.study.workspace import Plan
from ufa_widgets.widgets.core.final_test import ModelFigures
from ufa_widgets.widgets.core.link import Link, explain
from ufa_widgets.widgets.core.panel import box
from ufa_widgets.widgets.core.typed import typed_number, typed_whole


class ScorePanel(ModelFigures):
    FORM = "points"

    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-form-result", "ufa-points")
        self._worker = self.worker("score")
        self._asked: object = None
        self._score: ScoreView | None = None
        self._order: list[str] = []  # a variable keeps its place, so that it stays under the pointer
        self._open = ""  # the variable whose bands are being drawn
        # A new edge among fixed points changes nothing until one of its bands is given other points.
        self._idle: tuple[Condition, object] | None = None
        self._bands, self._figures = (
            self.view("build/score/bands.html"),
            self.view("build/score/figures.html"),
        )
        self.children = [box(self._bands, classes="ufa-scroll"), box(self._figures, classes="ufa-verdicts")]

    def draw(self) -> None:
        progress, plan = self.link.progress, self.link.plan
        self._ask(plan, progress.result)
        score, error = self._score, progress.error
        is_stale = score is None or score.result.plan.state != plan.state or self.link.dragged is not None
        checked = score and score.result.share_checked
        if not self.has_changed(score, error, is_stale, checked, self._open, self._idle, self.test_situation):
            return
        names = [one.name for one in score.banded] if score else []
        self._order = list(dict.fromkeys([*(name for name in self._order if name in names), *names]))
        before = progress.result if score and score.result is not progress.result else progress.previous
        context = {"score": score, "columns": plan.workspace.columns, "is_stale": is_stale}
        self._bands.show(
            **context,
            changes=score and ScoreChanges.between(before.fit.model if before else None, score.model),
            error=error and explain(error),
            nearest=error.nearest if isinstance(error, GoalError) else {},
            opened=self._open,
            banded=sorted(self._all_banded(), key=lambda one: self._order.index(one.name)),
            idle=self._idle_edge(),
        )
        self._figures.show(**context, test=score and self.final_test(score.result))

    def on_open(self, name: str) -> None:
        self._open = name

    def on_aim(self, **goals: float) -> None:
        self.study.set_options(reason="", **goals)

    def on_points(self, name: str, place: int, value: str) -> None:
        """All of the variable's bands are then fixed as they are shown."""
        bands, points = self._shown(name), typed_whole("The points", value)
        if place == len(bands):
            self.on_fix(str(Condition(name, "missing")), value)
        else:
            self._draw_bands(
                name, bands[:place] + [bands[place]._replace(points=points)] + bands[place + 1 :], True
            )

    def on_edge(self, name: str, place: int, value: str) -> None:
        bands = self._shown(name)
        bands[place] = bands[place]._replace(start=self._edge(name, value, bands[place].start))
        self._draw_bands(name, bands)

    def on_split(self, name: str, value: str) -> None:
        one, edge = self._banded(name), self._edge(name, value, None)
        if any(band.start and band.start.number == edge.number for band in one.bands):
            raise OptionError(f"The bands already have an edge at {value}. Type another value.")
        if self._is_fixed(one):
            self._idle = edge, self.study.state
        else:
            self._draw_bands(name, self._split(one, edge).of_values)
        self._bands.fill("value", "", replacing=value)

    def on_merge(self, name: str, place: int) -> None:
        """With the band before it. The one that has more rows gives the points."""
        bands = self._shown(name)
        first, second = bands[place - 1 : place + 1]
        plan = self.link.plan
        larger = max(
            first,
            second,
            key=lambda band: rule_rows(plan.training.table, plan.item_line(band.condition).rules[0]).sum(),
        )
        joined = first._replace(labels=first.labels + second.labels, points=larger.points)
        self._draw_bands(name, [*bands[: place - 1], joined, *bands[place + 1 :]])

    def on_regroup(self, name: str, label: str, value: str) -> None:
        """A category moves to another band or, past the last, to one of its own."""
        bands = [b._replace(labels=tuple(one for one in b.labels if one != label)) for b in self._shown(name)]
        place = typed_whole("The band", value)
        bands += [bands[-1]._replace(labels=(), points=bands[-1].points + 1)] * (place >= len(bands))
        bands[place] = bands[place]._replace(labels=(*bands[place].labels, label))
        self._draw_bands(name, [band for place, band in enumerate(bands) if band.labels or not place])

    def on_free(self, name: str) -> None:
        self._draw_bands(name, self._shown(name), False)

    def on_release(self, name: str) -> None:
        self.study.set_bands(name, None)

    def on_leave_out(self, name: str, reason: str) -> None:
        self.study.set_column(name, use=False, reason=reason)
        self._open = ""

    def on_fix(self, text: str, value: str) -> None:
        if value.strip() == "0":
            is_own = any(item.text == text for item in self.study.items)
            (self.study.remove_item if is_own else self.study.reject_item)(text)
        else:
            self.study.add_item(text, points=typed_whole("The points", value) if value.strip() else None)

    def _idle_edge(self) -> Condition | None:
        return self._idle[0] if self._idle and self._idle[1] == self.link.plan.state else None

    def _split(self, one: Banded, edge: Condition) -> Banded:
        return one.split_at(edge, self._score.model.whole.get(one.name) if self._score else None)

    def _all_banded(self) -> list[Banded]:
        edge, shown = self._idle_edge(), self._score.banded if self._score else []
        return [self._split(one, edge) if edge and edge.variable == one.name else one for one in shown]

    def _banded(self, name: str) -> Banded:
        for one in self._all_banded():
            if one.name == name:
                return one
        raise OptionError(f"The score no longer has bands of {name!r}. Add an item on it.")

    def _is_fixed(self, one: Banded) -> bool:
        return self._score is not None and any(item.points for item in self._score.entries_of(one))

    def _shown(self, name: str) -> list[Band]:
        return self._banded(name).of_values

    def _edge(self, name: str, typed: str, former: Condition | None) -> Condition:
        return Condition(
            name, former.op if former else ">=", typed_number("The edge", typed, self.link.decimal)
        )

    def _draw_bands(self, name: str, bands: list[Band], is_fixed: bool | None = None) -> None:
        """By default, points that were fixed stay so."""
        is_fixed = self._is_fixed(self._banded(name)) if is_fixed is None else is_fixed
        self._idle = None
        if len(bands) < 2:
            raise OptionError(f"{name!r} would have one band, which tells nothing. Leave it out instead.")
        if any(band.labels for band in bands):
            bands = bands if is_fixed else sorted(bands, key=lambda band: band.points)
            drawn: list[Any] = [list(band.labels) for band in bands]
        else:
            drawn = [band.start for band in bands[1:]]
        self.study.set_bands(name, drawn, points=[band.points for band in bands] if is_fixed else None)

    def _ask(self, plan: Plan, result: Result | None) -> None:
        """A drag is no edit yet, so its score is fitted here."""
        dragged = self.link.dragged

        def job(checkpoint: Checkpoint) -> None:
            with suppress(UfaError):  # the edit that follows a drag will say why
                shown = solve(plan, checkpoint, form=self.FORM) if dragged else result
                self._score = ScoreView(shown) if shown else None
            self.link.redraw_soon()

        question = result, result and result.is_checked, dragged
        is_overtaken = not dragged and not self.link.progress.is_current
        if question != self._asked and not is_overtaken:
            self._asked = question
            self._worker.submit(job)
