"""A derived variable's formula, and the one walk through it that computes, prints and exports it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeVar

T = TypeVar("T")


class Step(NamedTuple):
    """Steps apply from left to right, and the first one's sign is "*". Brackets are steps within a step."""

    sign: Literal["*", "/", "+", "-"]
    operand: str | float | tuple[Step, ...]


Formula = tuple[Step, ...]


def work_out(
    formula: Formula,
    variable: Callable[[str], T],
    constant: Callable[[float], T],
    join: Callable[[T, str, T], T],
) -> T:
    def value(operand: str | float | Formula) -> T:
        if isinstance(operand, tuple):
            return work_out(operand, variable, constant, join)
        return variable(operand) if isinstance(operand, str) else constant(operand)

    result = value(formula[0].operand)
    for sign, operand in formula[1:]:
        result = join(result, sign, value(operand))
    return result


def variables_in(formula: Formula) -> tuple[str, ...]:
    if not formula:
        return ()
    names: list[str] = work_out(
        formula, lambda name: [name], lambda _: [], lambda left, _, right: left + right
    )
    return tuple(dict.fromkeys(names))
