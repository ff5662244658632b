"""Writing a new rule, by typing or with pickers."""

from __future__ import annotations

from ...checks import one_of
from ...errors import RuleError
from ...flags.survey import survey
from ...rules.conditions import Condition
from ...study.views.preview import Draft, preview_rule
from ...study.workspace import Plan
from ...tables.columns import DATE, NUMBER
from ..core.link import Link
from ..core.panel import Panel
from ..core.typed import typed_number

_MISSING = {"missing": "is missing", "present": "is not missing"}
_NUMBER_TESTS = {
    "high": "is high",
    "low": "is low",
    ">": "above",
    ">=": "at least",
    "<": "below",
    "<=": "at most",
}
_CATEGORY_TESTS = {"in": "is", "not in": "is not"}
_MOST_MULTIPLIED = 300


class RuleEntry(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-entry")
        self._text, self._was_submitted = "", False
        self._variable, self._test = "", ""
        self._drawn_form: object = None
        self._form, self._preview = self.view("build/rule_entry.html"), self.view("build/rule_preview.html")
        self.children = [self._form, self._preview]

    def draw(self) -> None:
        plan = self.link.plan
        self._draw_form(plan)
        drafts: list[Draft] = []
        error = None
        try:
            drafts = preview_rule(plan, self._text) if self._text else []
        except RuleError as fault:
            error = fault
        # An unfinished rule is no mistake until it is submitted.
        at_end = error is not None and error.position == len(self._text.rstrip())
        conditions = drafts[0].line.rules[0] if len(drafts) == 1 and len(drafts[0].line.rules) == 1 else None
        self._preview.show(
            drafts=drafts,
            error=error,
            is_unfinished=at_end and not self._was_submitted,
            was_submitted=self._was_submitted,
            rule=conditions,
            outcome=plan.state.outcome,
            base=plan.training.base_rate,
        )

    def on_typed(self, value: str) -> None:
        self._was_submitted &= value == self._text
        self._text = value

    def on_add(self, text: str) -> None:
        self._text, self._was_submitted = text, True
        try:
            drafts = preview_rule(self.link.plan, text)
        except RuleError:
            return  # the preview shows it, in place
        if drafts and not any(draft.objection for draft in drafts):
            for draft in drafts:
                self.study.add_rule(draft.line.source + (f" # {draft.line.note}" if draft.line.note else ""))
            self._write("", replacing=text)

    def on_pick_variable(self, value: str) -> None:
        self._variable = value

    def on_pick_test(self, value: str) -> None:
        self._test = value

    def on_insert(self, text: str, variable: str, test: str, amount: str = "", times: str = "") -> None:
        one_of("The test", test, (*_NUMBER_TESTS, *_CATEGORY_TESTS, *_MISSING))
        condition = Condition(variable, test)
        if test in _CATEGORY_TESTS and amount:
            condition = condition._replace(value=(amount,))
        elif amount.strip() not in ("", "?") or times:
            number = typed_number("The value", amount.strip() or "1", self.link.decimal)
            condition = condition._replace(value=number, other=times or None)
        self._write(f"{text.strip()} and {condition}" if text.strip() else str(condition))

    def on_leave_open(self) -> None:
        self._write(f"{self._text.strip()} and ...")

    def on_group(self, needed: int) -> None:
        conditions = self.link.plan.workspace.parse(self._text)[0].rules[0].conditions
        self._write(f"{needed} of ({', '.join(map(str, conditions))})")

    def _write(self, text: str, replacing: str | None = None) -> None:
        self._text, self._was_submitted = text, False
        self._form.fill("text", text, replacing)

    def _draw_form(self, plan: Plan) -> None:
        if self._drawn_form == (plan.workspace, self._variable, self._test):
            return
        table = plan.training.table
        columns = {
            n: c for n, c in table.columns.items() if c.stored != DATE and c.left_out in ("", "constant")
        }
        strongest = next(iter(survey(plan.training).strengths), next(iter(columns), ""))
        column = columns.get(self._variable) or columns.get(strongest)
        is_number = column is not None and column.kind == NUMBER
        tests = (_NUMBER_TESTS if is_number else _CATEGORY_TESTS) | _MISSING
        self._variable = column.name if column else ""
        self._test = self._test if self._test in tests else next(iter(tests))
        self._drawn_form = plan.workspace, self._variable, self._test
        numeric = [name for name, other in columns.items() if other.kind == NUMBER and other is not column]
        example_test = "high" if strongest in survey(plan.training).place else "in"
        self._form.show(
            variables={
                name: other.label or name
                for name, other in sorted(columns.items(), key=lambda c: c[0].lower())
            },
            variable=self._variable,
            tests=tests,
            test=self._test,
            categories=table.categories(self._variable).labels if column and not is_number else (),
            multipliers=numeric if len(numeric) <= _MOST_MULTIPLIED else [],
            example=f"{Condition(strongest, example_test)} and ...",
        )
