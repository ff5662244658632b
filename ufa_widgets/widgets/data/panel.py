"""The Data tab: the outcome, likely problems, and each column's type, label and missing codes."""

from __future__ import annotations

from typing import Any

from ufa_widgets.checks import one_of
from ufa_widgets.evaluation.measures.support import about_support
from ufa_widgets.rules.conditions import quote_name
from ufa_widgets.rules.words import formula_text
from ufa_widgets.study.views.inspection import Suspicion, summarise, suspicions
from ufa_widgets.study.workspace import Workspace
from ufa_widgets.tables.columns.column import NUMBER
from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.core.outcome_form import IGNORED, KNOWN, TIMED, OutcomeForm
from ufa_widgets.widgets.core.panel import Page, Panel, box
from ufa_widgets.widgets.core.typed import typed_codes

_COLUMNS = 40
_SIGNS = {"/": "per", "*": "times", "+": "plus", "-": "minus"}


class DataPanel(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-columns", "ufa-data")
        self._search, self._page = "", 0
        self._workspace: Workspace | None = None
        self._suspicions: list[Suspicion] = []
        self._form: OutcomeForm
        self._drawn: object = None
        self._overview, self._columns = self.view("data/overview.html"), self.view("data/columns.html")
        self.children = [
            box(box(self._overview, classes="ufa-scroll"), classes="ufa-column"),
            box(self._columns, classes="ufa-column ufa-wide"),
        ]

    def draw(self) -> None:
        workspace = self.link.plan.workspace
        training = workspace.training
        if workspace is not self._workspace:
            self._workspace, self._suspicions = workspace, suspicions(workspace)
            self._form = OutcomeForm(
                training.everyone.table.frame,
                workspace.outcome.name,
                workspace.outcome,
                IGNORED if workspace.in_doubt else KNOWN,
            )
        form = self._form
        if self._drawn == (
            situation := (
                workspace,
                self._search,
                self._page,
                form.target,
                form.positive,
                dict(form.timing),
                self.words,
            )
        ):
            return
        self._drawn = situation
        columns = workspace.columns
        self._overview.show(
            form=form,
            workspace=workspace,
            source=self.link.journal.source,
            support=about_support(training),
            rate=training.base_rate,
            suspicions=self._suspicions,
            left_out=[column for column in columns.values() if column.left_out],
            numeric={name: name for name, column in columns.items() if column.kind == NUMBER},
        )
        names = [
            name for name, c in columns.items() if self._search in "\n".join([name.lower(), *c.nicknames])
        ]
        page = Page.of(names, self._page, _COLUMNS)
        summaries = [summarise(training.everyone.table, name) for name in page.items]
        self._columns.show(page=page, summaries=[(s, formula_text(s.column.formula)) for s in summaries])

    def look_at(self, **what: Any) -> None:
        if what.get("timed"):
            self.draw()
            self._form.pick_timing("answer", TIMED)

    def on_search(self, value: str) -> None:
        self._search, self._page = value.strip().lower(), 0

    def on_page(self, number: int) -> None:
        self._page = number

    def on_pick_target(self, value: str) -> None:
        self._form.pick_target(value)

    def on_pick_positive(self, value: str) -> None:
        self._form.positive = value

    def on_pick_timing(self, name: str, value: str) -> None:
        self._form.pick_timing(name, value)

    def on_outcome(self, target: str, **fields: str) -> None:
        self.study.set_outcome(target, **self._form.arguments(self.link.decimal, **fields))

    def on_use(self, name: str, value: bool) -> None:
        self.study.set_column(name, use=value)

    def on_kind(self, name: str, value: str) -> None:
        self.study.set_column(name, kind=value)

    def on_label(self, name: str, value: str) -> None:
        self.study.set_column(name, label=value)

    def on_unit(self, name: str, value: str) -> None:
        self.study.set_column(name, unit=value)

    def on_missing(self, name: str, value: str) -> None:
        self.study.set_missing(name, typed_codes(value, self.link.decimal))

    def on_add_code(self, name: str, code: str) -> None:
        workspace = self.link.plan.workspace
        self.study.set_missing(name, [*workspace.columns.get(name, workspace.target).missing, code])

    def on_wording(self, name: str, value: str) -> None:
        self.study.set_wording(**{one_of("The word", name, ("noun", "plural", "outcome", "audience")): value})

    def on_derive(self, name: str, first: str, sign: str, second: str, formula: str = "") -> None:
        word = _SIGNS[one_of("The sign", sign, tuple(_SIGNS))]
        picked = f"{quote_name(first)} {sign} {quote_name(second)}"
        unnamed = formula.strip() or f"{first}_{word}_{second}"
        self.study.add_variable(name.strip() or unnamed, formula.strip() or picked)
        self._overview.fill("name", "", replacing=name)
        self._overview.fill("formula", "", replacing=formula)

    def on_delete_variable(self, name: str) -> None:
        if name in self.link.plan.workspace.columns:
            self.study.remove_variable(name)
