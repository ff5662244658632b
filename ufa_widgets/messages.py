"""A message is a code and fields until it is shown, in Python, by a command or on the page."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, Self

# What the page calls each argument and field.
NAMES = {
    "max_conditions": "conditions in a rule",
    "forbidden": "variables switched off",
    "rule_weight": "worth of a rule",
    "weight": "worth",
    "distance_weight": "pull of unfinished rules",
    "miss_cost": "cost of a miss",
    "min_sensitivity": "share of cases to catch",
    "min_specificity": "share of others to clear",
    "max_flagged": "largest share in the riskiest group",
    "describe": "class described",
    "grid": "other thresholds",
    "kind": "type",
    "left_out": "left out",
    "missing": "missing codes",
    "enabled": "in use",
    "header_row": "header row",
    "dayfirst": "order of dates",
    "split_by": "column to hold out by",
    "random_state": "number that fixes the draw",
    "sample_weight": "row weight",
    "weight_kind": "kind of weight",
    "time": "column of follow-up",
    "time_unit": "unit of the follow-up",
    "max_items": "number of items",
    "max_variables": "number of variables",
    "max_points": "most points for a band",
    "learn_missing": "learning from missing values",
    "tier_risks": "risks at which the tiers begin",
    "edition": "edition of the search",
    "positive": "class to catch",
    "form": "model to hand over",
    "correction": "guard against chance",
    "noun": "word for a row",
}
_READING = ("decimal", "sheet", "separator", "encoding", "header_row", "dayfirst")
IN_READING_FORM = " under “How the file is read”"
_FLAGS = {
    "forbidden": "--forbid",
    "random_state": "--seed",
    "sample_weight": "--weight",
    "tier_risks": "--tier-risk",
}


@dataclass(frozen=True)
class Audience:
    """Who reads a message. On the page, a study may have its own noun for a row."""

    place: Literal["python", "command", "page"]
    row: str = "row"
    rows: str = "rows"

    def reads(self, said: object) -> str:
        """A message, or an error or a warning that holds one, in this audience's words."""
        message = said.args[0] if isinstance(said, Exception) and said.args else said
        text = str(_worded(message, self))
        is_sentence = self.place == "page" and isinstance(message, Message) and message.opens_with_setting
        return text[:1].upper() + text[1:] if is_sentence else text


PYTHON, COMMAND, PAGE = Audience("python"), Audience("command"), Audience("page")


class Message(str):
    """As text it is worded for Python. `Audience.reads` words it for others; an f-string would lose that.

    `template` is as for `str.format`, and never holds a user's text. Beside its `fields` it may use {row} and
    {rows}. A field may be a `Setting`, a `ByAudience` or another message.
    """

    code: str
    template: str
    fields: dict[str, Any]

    def __new__(cls, code: str, template: str, /, **fields: Any) -> Self:
        message = super().__new__(cls, _filled(template, fields, PYTHON))
        message.code, message.template, message.fields = code, template, fields
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(Message, **self.fields), (self.code, self.template)

    @classmethod
    def joined(cls, code: str, parts: Iterable[str]) -> Message:
        fields = {f"part{place}": part for place, part in enumerate(filter(None, parts))}
        return cls(code, " ".join(f"{{{name}}}" for name in fields), **fields)

    @property
    def opens_with_setting(self) -> bool:
        return any(
            isinstance(value, Setting) and self.template.startswith(f"{{{name}}}")
            for name, value in self.fields.items()
        )


def code_of(said: str) -> str:
    """Empty for plain text."""
    return said.code if isinstance(said, Message) else ""


@dataclass(frozen=True)
class Setting:
    """An option, perhaps with a value: ``decimal=','`` in Python, and ``--decimal ,`` for a command."""

    name: str
    value: Any = None

    def worded_for(self, audience: Audience) -> str:
        name, value = self.name, self.value
        if audience.place == "python":
            return name if value is None else f"{name}={value!r}"
        shown = "" if value is None else " ".join(map(str, value)) if isinstance(value, list) else str(value)
        if audience.place == "command":
            return f"{_FLAGS.get(name, '--' + name.replace('_', '-'))} {shown}".rstrip()
        where = IN_READING_FORM * (name in _READING)
        return f"the {NAMES.get(name, name)}" + f" “{shown}”" * bool(shown) + where


@dataclass(frozen=True)
class ByAudience:
    """Words that differ from place to place. Where `command` is None, it gets those of Python."""

    python: str = ""
    command: str | None = None
    page: str = ""

    def worded_for(self, audience: Audience) -> str:
        own = getattr(self, audience.place)
        return _worded(self.python if own is None else own, audience)


def _worded(value: Any, audience: Audience) -> Any:
    if isinstance(value, Message):
        return _filled(value.template, value.fields, audience)
    return value.worded_for(audience) if isinstance(value, Setting | ByAudience) else value


def _filled(template: str, fields: dict[str, Any], audience: Audience) -> str:
    worded = {name: _worded(value, audience) for name, value in fields.items()}
    return template.format_map({"row": audience.row, "rows": audience.rows} | worded)
