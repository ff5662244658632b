"""The Rows tab: the rows behind a figure, each with why it has an alert or none."""

from __future__ import annotations

from typing import Any

from ufa_widgets.checks import one_of
from ufa_widgets.evaluation.measures.subgroups import reach, subgroups
from ufa_widgets.learning.spec import check_names
from ufa_widgets.models.model_file import MODEL_CLASSES
from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.views.digest import revealed_figures
from ufa_widgets.study.views.rows import SELECTIONS, TIER, RowBrowser
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.core.panel import Page, Panel, box

_ROWS = 20
_FORMS = {form: f"The {kind.title}" for form, kind in MODEL_CLASSES.items()}


class RowsPanel(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-columns", "ufa-rows")
        self._part, self._selection, self._alone, self._group = "training", "missed", False, ""
        # Either model can be looked at. Handing one over turns to it.
        self._form = self._handed_over = link.plan.state.form
        self._chooser, self._table = self.view("rows/chooser.html"), self.view("rows/table.html")
        self.children = [
            box(box(self._chooser, classes="ufa-scroll"), classes="ufa-column"),
            box(self._table, classes="ufa-column ufa-wide"),
        ]

    def look_at(self, **what: Any) -> None:
        self._part, self._handed_over = what.get("part", "training"), self.link.plan.state.form
        self._form = what.get("form", self._handed_over)
        self.on_select(what["selection"])

    def draw(self) -> None:
        if self._handed_over != self.link.plan.state.form:
            self._form = self._handed_over = self.link.plan.state.form
        result, timeline = self.link.result_of(self._form), self.link.journal.timeline
        choice = self._form, self._part, self._selection, self._alone, self._group, self._page
        if not self.has_changed(result, len(timeline.reveals), choice):
            return
        if result is None:
            self._chooser.show(selections=(), form=self._form, forms=_FORMS)
            self._table.show(page=None, form=self._form)
            return
        parts = self._parts(result)
        self._part = self._part if self._part in parts else "training"
        decision = result.fit.model.decision
        titles = SELECTIONS | {
            f"{TIER}{place}": name for place, name in enumerate(decision.names) if len(decision.names) > 2
        }
        if self._selection not in (*titles, *map(str, range(len(result.rules)))):
            self._selection = "missed"
        browser = RowBrowser(result, rows := parts[self._part])
        columns = result.plan.workspace.columns
        if self._group not in columns:
            self._group = next(iter(browser.rows.table.usable("category") or columns), "")
        self._chooser.show(
            parts={name: f"{name.title()} {self.words.rows}" for name in parts},
            form=self._form,
            forms=_FORMS,
            recipes=columns,
            part=self._part,
            selection=self._selection,
            alone=self._alone,
            worth=result.fit.model.worth,
            selections=[
                (name, words, len(browser.select(name)))
                for name, words in titles.items()
                if name != "censored" or rows.times is not None
            ],
            reach=reach(result.deployable, rows),
            columns={name: column.label or name for name, column in columns.items()},
            group=self._group,
            subgroups=subgroups(rows, rows.of_known(browser.predicted), self._group) if self._group else [],
        )
        page = Page.of(browser.select(self._selection, self._alone), self._page, _ROWS)
        rule = None if self._selection in titles else result.rules[int(self._selection)]
        names = list(dict.fromkeys([*(rule.variables if rule else ()), *result.rules.variables]))
        self._table.show(
            page=page,
            recipes=columns,
            rows=browser.explain(page.items, names),
            columns=[columns[name] for name in names],
            form=self._form,
            model=result.fit.model,
            outcome=result.plan.state.outcome,
            title=titles.get(self._selection)
            or f"Those that {'only ' * self._alone}{result.fit.model.noun} {int(self._selection) + 1} covers",
        )

    def on_select(self, selection: str, alone: bool = False) -> None:
        self._selection, self._alone, self._page = selection, alone, 0

    def on_form(self, value: str) -> None:
        self._form = one_of("The model", value, tuple(_FORMS))
        self.on_select(self._selection if self._selection in SELECTIONS else "missed")

    def on_part(self, value: str) -> None:
        self._part, self._page = one_of("The part", value, ("training", "validation", "test")), 0

    def on_group(self, value: str) -> None:
        check_names("The subgroup", [value], self.link.plan.training.table)
        self._group = value

    def _parts(self, result: Result) -> dict[str, Sample]:
        workspace = result.plan.workspace
        parts = {"training": workspace.training, "validation": workspace.validation}
        if revealed_figures(self.link.journal.timeline, result):
            parts["test"] = workspace.test_rows()
        return {name: rows for name, rows in parts.items() if len(rows.table)}
