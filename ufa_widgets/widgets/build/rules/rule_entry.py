"""Writing or editing a rule, by typing or with pickers."""

from __future__ import annotations

from collections.abc import Mapping

from ufa_widgets.checks import one_of
from ufa_widgets.errors import RuleError
from ufa_widgets.flags.survey import survey
from ufa_widgets.rules.conditions import OPPOSITE, Condition, Role, Rule
from ufa_widgets.study.edits.rules import add_rules
from ufa_widgets.study.views.preview import Draft, preview_rule
from ufa_widgets.study.workspace import Plan
from ufa_widgets.tables.columns.column import DATE, NUMBER
from ufa_widgets.tables.columns.values import format_number
from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.core.panel import Panel
from ufa_widgets.widgets.core.typed import typed_number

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
        super().__init__(link, "ufa-entry", "ufa-escapable")
        self._text, self._was_submitted, self._role = "", False, Role.FLAG
        self._variable, self._test, self._amount = "", "", ""
        self._editing: str | None = None  # the key of the expert's rule, or an empty text for a learned one
        self._set_aside = ""  # what was half typed when editing began
        self._opening, self._revision = "", 0  # each revision is a new box that starts with this text
        self._drawn_form: object = None
        self._drawn_preview: object = None
        self._form, self._preview = (
            self.view("build/rules/rule_entry.html"),
            self.view("build/rules/rule_preview.html"),
        )
        self.children = [self._form, self._preview]

    def draw(self) -> None:
        plan = self.link.plan
        if self.link.drafting is not None:
            (key, text), self.link.drafting = self.link.drafting, None
            self._set_aside = self._text if self._editing is None else self._set_aside
            self._editing = key
            self._start_with(text)
        self._draw_form(plan)
        if self._drawn_preview == (
            situation := (plan if self._text else None, self._tagged, self._was_submitted)
        ):
            return
        self._drawn_preview = situation
        drafts: list[Draft] = []
        error = None
        try:
            drafts = self._drafts()
        except RuleError as fault:
            error = fault
        # An unfinished rule is no mistake until it is submitted.
        at_end = error is not None and error.code == "rule_unfinished"
        is_single = len(drafts) == 1 and len(drafts[0].line.rules) == 1 and drafts[0].line.role == Role.FLAG
        self._preview.show(
            drafts=drafts,
            error=error,
            is_unfinished=at_end and not self._was_submitted,
            was_submitted=self._was_submitted,
            rule=drafts[0].line.rules[0] if is_single else None,
            columns=plan.workspace.columns,
            base=plan.training.base_rate,
        )

    def on_typed(self, value: str) -> None:
        self._was_submitted &= value == self._text
        self._text = value

    def on_add(self, text: str, **picked: str) -> None:
        """A condition that was picked and not yet inserted belongs to the rule too."""
        self._text = text
        if picked.get("variable") and picked.get("test"):
            self.on_insert(text, **picked)
        self._was_submitted = True
        self._submit(insisted=False)

    def on_insist(self) -> None:
        self._submit(insisted=True)

    def on_cancel(self) -> None:
        self._editing = None
        self._start_with(self._set_aside)

    def on_pick_role(self, value: str) -> None:
        self._role = Role(one_of("The kind of rule", value, tuple(role.value for role in Role)))

    def on_pick_variable(self, value: str) -> None:
        self._variable, self._amount = value, ""

    def on_pick_test(self, value: str) -> None:
        self._test = value

    def on_insert(self, text: str, **picked: str) -> None:
        condition, text = self._picked(picked), text.strip()
        joint = "or" if picked.get("joint") == "or" else "and"
        self._write(f"{text} {joint} {condition}" if text else str(condition))
        self._variable = ""

    def on_take_back(self, line: int, condition: int) -> None:
        """The condition leaves the text for the pickers. Its rule goes last, where the pickers add to it."""
        lines = self.link.plan.workspace.parse(self._text)
        rule = lines[line].rules[0]
        taken = rule.conditions[condition]
        rest = Rule(tuple(other for other in rule.conditions if other != taken), rule.open and len(rule) > 1)
        self._write(
            " or ".join(filter(None, [*(one.text for one in lines if one is not lines[line]), str(rest)]))
        )
        self._variable, self._test = taken.variable, taken.op
        named = taken.categories[:1] or [taken.as_written.other] * (taken.other is None)
        self._amount = next(iter(named), "") or (format_number(taken.number) if taken.is_bound else "")

    def on_leave_open(self) -> None:
        self._write(f"{self._text.strip()} and ...")

    def on_group(self, needed: int) -> None:
        conditions = self.link.plan.workspace.parse(self._text)[0].rules[0].conditions
        self._write(f"{needed} of ({', '.join(map(str, conditions))})")

    @property
    def _tagged(self) -> tuple[str, Role]:
        own = self.link.plan.state.rule(self._editing or "")
        return self._text, own.role if own else self._role if self._editing is None else Role.FLAG

    def _drafts(self) -> list[Draft]:
        text, role = self._tagged
        return preview_rule(self.link.plan, text, self._editing, role) if text else []

    def _submit(self, insisted: bool) -> None:
        try:
            drafts = self._drafts()
        except RuleError:
            return  # the preview shows it, in place
        if not drafts or any(d.objection or (d.has_unseen_category and not insisted) for d in drafts):
            return
        texts = [d.line.source + (f" # {d.line.note}" if d.line.note else "") for d in drafts]
        if self._editing is None:
            self.study.session.edit(add_rules, "", texts, self.study.author)
            self._write("", replacing=self._text)
            self._role = Role.FLAG
            return
        if self.study.state.rule(self._editing):
            self.study.update_rule(self._editing, self._text)
        elif self._editing:  # someone else has removed it meanwhile
            self.study.session.edit(add_rules, "", texts, self.study.author)
        else:
            self.link.require(self._text)
        self.on_cancel()

    def _picked(self, picked: Mapping[str, str]) -> Condition:
        test = one_of("The test", picked.get("test"), (*_NUMBER_TESTS, *_CATEGORY_TESTS, *_MISSING))
        condition, amount = Condition(picked.get("variable", ""), test), picked.get("amount", "").strip()
        column, times = self.link.plan.training.table.column(condition.variable), picked.get("times", "")
        if test not in OPPOSITE or (amount in ("", "?") and not times):
            return condition
        if test in _CATEGORY_TESTS:
            return condition._replace(value=(amount,))
        if column.is_ranked:
            return condition._replace(value=1.0, other=amount).on_column(column)
        return condition._replace(
            value=typed_number("The value", amount or "1", self.link.decimal), other=times or None
        )

    def _write(self, text: str, replacing: str | None = None) -> None:
        self._text, self._was_submitted = text, False
        self._form.fill("text", text, replacing)

    def _start_with(self, text: str) -> None:
        self._text, self._opening, self._was_submitted, self._variable = text, text, False, ""
        self._revision += 1

    def _draw_form(self, plan: Plan) -> None:
        picks = self._variable, self._test, self._amount, self._role, self._revision, bool(self._text.strip())
        if self._drawn_form == (
            situation := (plan.workspace, plan.state.options.describe, self.words, picks)
        ):
            return
        self._drawn_form = situation
        table = plan.training.table
        columns = {
            n: c for n, c in table.columns.items() if c.stored != DATE and c.left_out in ("", "constant")
        }
        strongest = next(iter(survey(plan.training).strengths), next(iter(columns), ""))
        column = columns.get(self._variable)
        is_number = column is not None and column.kind == NUMBER
        tests = dict(_NUMBER_TESTS if is_number else _CATEGORY_TESTS)
        tests |= {op: _NUMBER_TESTS[op] for op in (">=", "<=", ">", "<")} if column and column.order else {}
        numeric = [name for name, other in columns.items() if other.kind == NUMBER and other is not column]
        example_test = "high" if strongest in survey(plan.training).place else "in"
        self._form.show(
            variables={n: c.label or n for n, c in sorted(columns.items(), key=lambda c: c[1].title.lower())},
            variable=column.name if column else "",
            tests=tests | _MISSING,
            test=self._test if self._test in tests | _MISSING else next(iter(tests)),
            amount=self._amount,
            categories=(column.order or table.categories(column.name).labels)
            if column and not is_number
            else (),
            multipliers=numeric if len(numeric) <= _MOST_MULTIPLIED else [],
            example=f"e.g. {Condition(strongest, example_test)}",
            role=self._role,
            describes_others=plan.state.options.describe == "negative",
            is_editing=self._editing is not None,
            has_text=bool(self._text.strip()),
            opening=self._opening,
            revision=self._revision,
        )
