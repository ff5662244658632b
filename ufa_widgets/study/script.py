"""A study's state as a Python script. Users' text enters it only through `repr`."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from ..tables.splits import PART_NAMES
from .carry_over import column_settings
from .edits import formula_text
from .workspace import Plan

_OPENING = '''"""Rebuilds a ufa-widgets study. Run it with the data file: python rebuild.py FILE"""

import sys

import ufa_widgets as ufa


def rebuild(frame):'''

_CLOSING = """    return study


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Give the data file: python rebuild.py FILE")
    print(rebuild(ufa.read_table(sys.argv[1])).solve())
"""


def to_script(plan: Plan) -> str:
    state, source = plan.state, plan.workspace.source
    split = source.plan
    settings: dict[str, Any] = {
        "validation": split.validation,
        "test": split.test,
        "random_state": split.random_state,
    }
    if split.by is not None:
        settings |= {"split": split.method, "split_by": split.by}
    start = _call("ufa.Study", source.outcome.name, **_classes(source.outcome), **settings).replace(
        "(", "(frame, ", 1
    )
    body = [f"# The table's fingerprint was {source.fingerprint!r}."]
    if split.method == "given":
        digits = "".join(map(str, source.parts.tolist()))
        body.append(f"parts = [{PART_NAMES!r}[int(digit)] for digit in {digits!r}]")
        start = start.removesuffix(")") + ", split=parts)"
    body.append(f"study = {start}")
    if state.outcome != source.outcome:
        body.append(_call("study.set_outcome", state.outcome.name, **_classes(state.outcome)))
    for column in state.columns:
        if column.name in plan.workspace.columns or column.name == state.outcome.name:
            if column.formula:
                body.append(_call("study.add_variable", column.name, formula_text(column.formula)))
            changed = column_settings(plan, column.name)
            codes = changed.pop("missing", None)
            body += [_call("study.set_column", column.name, **changed)] if changed else []
            body += [_call("study.set_missing", column.name, codes)] if codes else []
    for bound in plan.spec.sliders.values():
        side = {bound.side.preposition: bound.value}
        body.append(_call("study.set_threshold", bound.variable, **side, inclusive=bound.is_inclusive))
    for rule in state.rules:
        text = rule.text + (f" # {rule.note}" if rule.note else "")
        add = _call("study.add_rule", text, weight=rule.weight, required=rule.required)
        if rule.key in plan.faults:
            body.append(f"# No longer fits the table: {text!r}")
        else:
            body.append(add if rule.enabled else f"study.update_rule({add}, enabled=False)")
    forbidden = [name for name in state.options.forbidden if name in plan.workspace.columns]
    body.append(
        _call("study.set_options", **asdict(state.options) | {"forbidden": forbidden}, grid=state.grid)
    )
    return "\n".join([_OPENING, *(f"    {line}" for line in body), _CLOSING])


def _classes(outcome: Any) -> dict[str, Any]:
    return {"positive": outcome.positive} if outcome.cut is None else {"cut": outcome.cut}


def _call(function: str, /, *values: Any, **named: Any) -> str:
    arguments = [*map(repr, values), *(f"{name}={value!r}" for name, value in named.items())]
    return f"{function}({', '.join(arguments)})"
