"""PMML's elements, and `columns.cells` as its functions."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeAlias

from lxml import etree

from ufa_widgets.errors import OptionError
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.columns.values import format_number

from . import rewrites

Element: TypeAlias = Any
CATEGORY = "category"
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def element(tag: str, /, *children: Element, text: Any = None, **attributes: Any) -> Element:
    made = etree.Element(tag, {name: _lexical(value) for name, value in attributes.items()})
    for child in children:
        made.append(child if child.getparent() is None else copy.deepcopy(child))
    if text is not None:
        # A parser may report plain text in pieces, and PMML4S keeps only the last. CDATA comes whole.
        text = _lexical(text)
        made.text = text if re.search("]]>|\r", text) else etree.CDATA(text)
    return made


def field(name: str) -> Element:
    return element("FieldRef", field=name)


def constant(value: Any) -> Element:
    if value is None:
        return element("Constant", missing=True)
    if isinstance(value, str) and "]]>" in value:  # which would end a CDATA section
        return call("concat", *re.split("(?<=]])(?=>)", value))
    return element("Constant", text=value, dataType=data_type(value))


def call(function: str, *arguments: Any) -> Element:
    parts = (one if etree.iselement(one) else constant(one) for one in arguments)
    return element("Apply", *parts, function=function)


def data_type(value: Any) -> str:
    kinds = ((bool, "boolean"), (int, "integer"), (float, "double"))
    return next((name for kind, name in kinds if isinstance(value, kind)), "string")


def typed(kind: str) -> dict[str, str]:
    return {"optype": "continuous" if kind == "double" else "categorical", "dataType": kind}


def number_reader(column: Column) -> str:
    return "number" + "_with_comma" * (column.decimal == ",") + "_or_truth" * column.takes_true_and_false


def readers(columns: Iterable[Column]) -> Iterator[Element]:
    """The functions that these columns need. Each gives a missing value for one."""
    inputs = [column for column in columns if not column.formula]
    x = field("x")
    yield _function("nonzero", "double", "double", call("if", call("notEqual", x, 0.0), x))
    rewritten = call("replace", x, field("pattern"), field("replacement"))
    body = call("if", call("matches", x, field("when")), rewritten, x)
    yield _function("rewrite", "string", "string", body, "pattern", "replacement", "when")
    if not all(column.numeric for column in inputs):
        yield _function(CATEGORY, "string", "string", _rewritten(call("lowercase", x), rewrites.KEY))
    if numbers := {number_reader(column): column for column in inputs if column.numeric}:
        yield _function("undress", "string", "string", _rewritten(x, rewrites.UNDRESS))
        yield _function("plain", "string", "double", call("if", call("matches", x, rewrites.PLAIN_NUMBER), x))
    for name, column in numbers.items():
        steps = rewrites.YES_NO * column.takes_true_and_false + rewrites.to_point(
            column.decimal, is_text=False
        )
        yield _function(name, "string", "double", call("plain", _rewritten(call("undress", x), steps)))


def _function(name: str, takes: str, gives: str, body: Element, *more: str) -> Element:
    parameters = (element("ParameterField", name=own, **typed(takes)) for own in ("x", *more))
    guarded = call("if", call("isNotMissing", field("x")), body)
    return element("DefineFunction", *parameters, guarded, name=name, **typed(gives))


def _rewritten(text: Element, steps: Sequence[rewrites.Rewrite]) -> Element:
    for pattern, replacement, when in steps:
        # Some engines take an empty constant for a missing one, so an empty group stands in for it.
        swap = (pattern, replacement) if replacement else (f"()(?:{pattern})", "$1")
        text = call("rewrite", text, *swap, when) if when else call("replace", text, *swap)
    return text


def _lexical(value: Any) -> str:
    if isinstance(value, float):
        return format_number(value).replace("inf", "INF")
    if found := _NOT_IN_XML.search(str(value)):
        raise OptionError(
            f"PMML cannot hold the character {found[0]!r} in {str(value)[:80]!r}. "
            "Remove it from the data, or export another format."
        )
    return str(value).lower() if isinstance(value, bool) else str(value)
