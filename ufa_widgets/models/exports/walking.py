"""What every printer asks of a tree, whatever its nodes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, TypeVar

from msgspec.structs import astuple

from ufa_widgets.models import expression as tree

N = TypeVar("N", bound=tree.Node)


def nodes_in(part: Any, kind: type[N]) -> Iterator[N]:
    """Those of one kind within a node or a tuple, in the order in which they are read."""
    if isinstance(part, kind):
        yield part
    if isinstance(part, tree.Node | tuple):
        for inner in astuple(part) if isinstance(part, tree.Node) else part:
            yield from nodes_in(inner, kind)


def distinct(program: tree.Program, kind: type[N]) -> list[N]:
    return list(dict.fromkeys(nodes_in(tuple(in_order(program).values()), kind)))


def in_order(program: tree.Program) -> dict[str, tree.Expression]:
    """The outputs, each after those that it uses."""
    ordered: dict[str, tree.Expression] = {}

    def add(name: str) -> None:
        for used in nodes_in(program.outputs[name], tree.Output):
            if used.name not in ordered:
                add(used.name)
        ordered[name] = program.outputs[name]

    for name in program.outputs:
        add(name)
    return ordered


def replaced(part: Any, old: tree.Node, new: tree.Expression) -> Any:
    if isinstance(part, tree.Node):
        return new if part == old else type(part)(*replaced(astuple(part), old, new))
    return tuple(replaced(inner, old, new) for inner in part) if isinstance(part, tuple) else part


def unused(name: str, taken: set[str]) -> str:
    """`name`, numbered if `taken` has it in lower case. It is taken from then on."""
    found, number = name, 1
    while found.lower() in taken:
        number += 1
        found = f"{name}_{number}"
    taken.add(found.lower())
    return found
