"""Writing or editing a rule, by typing or with pickers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ufa_widgets.checks import one_of
from ufa_widgets.errors import RuleError
from ufa_widgets.flags.survey import survey
from ufa_widgets.rules.conditions import Condition, Role, Rule
from ufa_widgets.study.edits.rules import add_rules
from ufa_widgets.study.views.preview import Draft, preview_rule
from ufa_widgets.study.workspace import Plan
from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.core.panel import Panel
from ufa_widgets.widgets.core.pickers import Pickers
from ufa_widgets.widgets.core.typed import split_off_tags, typed_whole, with_decimal_points

_TIER = "tier "  # before a tier's name, among the kinds of rule


class RuleEntry(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-entry", "ufa-escapable")
        self._text, self._was_submitted, self._role = "", False, Role.FLAG
        self._pickers, self._tier, self._points = Pickers(), "", ""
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
            situation := (plan if self._text else None, self._tagged, self._was_submitted, self._is_item)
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
            rule=drafts[0].line.rules[0] if is_single and not self._is_item else None,
            is_item=self._is_item,
            columns=plan.workspace.columns,
            base=plan.training.base_rate,
        )

    def on_typed(self, value: str) -> None:
        self._was_submitted &= value == self._text
        self._text = value

    def on_add(self, text: str, **picked: str) -> None:
        """A condition that was picked and not yet inserted belongs to the rule too."""
        self._text, self._points = text, picked.get("points", "")
        if picked.get("variable") and picked.get("test"):
            self._text = self._with_picked(text, picked)
            if self._editing is None:
                self._write(self._text)
        self._was_submitted = True
        self._submit(insisted=False)
        if self._editing is not None and self._text != text:
            self._write(self._text)

    def on_insist(self) -> None:
        self._submit(insisted=True)

    def on_cancel(self) -> None:
        self._editing = None
        self._start_with(self._set_aside)

    def on_pick_role(self, value: str) -> None:
        one_of("The kind of rule", value, tuple(self._roles))
        self._role, self._tier = (
            (Role.FLAG, value.removeprefix(_TIER)) if value.startswith(_TIER) else (Role(value), "")
        )

    def on_pick_variable(self, value: str) -> None:
        self._pickers.pick_variable(value)

    def on_pick_test(self, value: str) -> None:
        self._pickers.test = value

    def on_insert(self, text: str, **picked: str) -> None:
        self._write(self._with_picked(text, picked))

    def on_take_back(self, line: int, condition: int) -> None:
        """The condition leaves the text for the pickers. Its rule goes last, where the pickers add to it."""
        lines = self.link.plan.workspace.parse(self._tagged[0])
        rule = lines[line].rules[0]
        taken = rule.conditions[condition]
        rest = Rule(tuple(other for other in rule.conditions if other != taken), rule.open and len(rule) > 1)
        texts = [*(one.text for one in lines if one is not lines[line]), str(rest)]
        self._write(" or ".join(filter(None, texts)) + split_off_tags(self._text)[1])
        self._pickers.take(taken)

    def on_leave_open(self) -> None:
        self._write(" and ...".join(split_off_tags(self._text)))

    def on_group(self, needed: int) -> None:
        conditions = self.link.plan.workspace.parse(self._tagged[0])[0].rules[0].conditions
        self._write(f"{needed} of ({', '.join(map(str, conditions))})" + split_off_tags(self._text)[1])

    @property
    def _tagged(self) -> tuple[str, Role]:
        own = self.link.plan.state.rule(self._editing or "")
        role = own.role if own else self._role if self._editing is None else Role.FLAG
        return with_decimal_points(self._text, self.link.decimal), role

    def _drafts(self) -> list[Draft]:
        text, role = self._tagged
        drafts = preview_rule(self.link.plan, text, self._editing, role) if text else []
        # What speaks against a rule, such as its being in the list already, does not bear on an item.
        return [replace(draft, objection="") for draft in drafts] if self._is_item else drafts

    @property
    def _is_item(self) -> bool:
        return self.link.plan.state.form == "points" and self._editing is None and self._role == Role.FLAG

    @property
    def _roles(self) -> dict[str, str]:
        state, a_row = self.link.plan.state, self.words.a_row
        names = [name for name, _ in state.options.tiers] if state.form == "rules" else []
        verb = (
            "Give points to"
            if state.form == "points"
            else "Clear"
            if state.options.describe == "negative"
            else "Alert on"
        )
        return {
            "flag": f"{verb} {a_row} when…",
            **{_TIER + name: f"Always {name} when…" for name in names[2:]},
            "exempt": f"Never alert on {a_row} when…",
            "rejected": "Never learn a rule with…" if state.form == "rules" else "Never give points for…",
        }

    def _submit(self, insisted: bool) -> None:
        try:
            drafts = self._drafts()
        except RuleError:
            return  # the preview shows it, in place
        if not drafts or any(d.objection or (d.has_unseen_category and not insisted) for d in drafts):
            return
        tier, text = self._tier * (_TIER + self._tier in self._roles), self._tagged[0]
        lines = [replace(d.line, tier=d.line.tier or tier * (self._editing is None)) for d in drafts]
        texts = [line.source + (f" # {line.note}" if line.note else "") for line in lines]
        if self._editing is None:
            if self._is_item:
                self.study.add_item(
                    text, points=typed_whole("The points", self._points) if self._points.strip() else None
                )
                self._form.fill("points", "")
            else:
                self.study.session.edit(add_rules, "", texts, self.study.author)
            self._write("", replacing=self._text)
            self._role, self._tier = Role.FLAG, ""
            return
        if self.study.state.rule(self._editing):
            self.study.update_rule(self._editing, text)
        elif self._editing:  # someone else has removed it meanwhile
            self.study.session.edit(add_rules, "", texts, self.study.author)
        else:
            self.link.require(text)
        self.on_cancel()

    def _with_picked(self, text: str, picked: Mapping[str, str]) -> str:
        """The condition goes before the rule's tags and its note, and before a closing "and ..."."""
        condition = self._pickers.condition(picked, self.link.plan.training.table, self.link.decimal)
        (body, tags), joint = split_off_tags(text), "or" if picked.get("joint") == "or" else "and"
        ending = " and ..." * (joint == "and" and body.endswith(" and ..."))
        self._pickers.pick_variable("")
        return (f"{body.removesuffix(ending)} {joint} " * bool(body)) + f"{condition}{ending}{tags}"

    def _write(self, text: str, replacing: str | None = None) -> None:
        self._text, self._was_submitted = text, False
        self._form.fill("text", text, replacing)

    def _start_with(self, text: str) -> None:
        self._text, self._opening, self._was_submitted = text, text, False
        self._pickers.pick_variable("")
        self._revision += 1

    def _draw_form(self, plan: Plan) -> None:
        roles, role = self._roles, _TIER + self._tier if self._tier else self._role
        picks = replace(self._pickers), role, self._revision, bool(split_off_tags(self._text)[0])
        if self._drawn_form == (situation := (plan.workspace, roles, picks)):
            return
        self._drawn_form, found = situation, survey(plan.training)
        strongest = next(iter(found.strengths), "")
        self._form.show(
            picks=self._pickers.context(plan.training.table),
            example=f"e.g. {Condition(strongest, 'high' if strongest in found.place else 'in')}",
            roles=roles,
            role=role,
            is_item=self._is_item,
            is_editing=self._editing is not None,
            has_text=picks[-1],
            opening=self._opening,
            revision=self._revision,
        )
