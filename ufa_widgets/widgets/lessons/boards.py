"""Tic-tac-toe rules and positions, drawn as boards."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TypeAlias

import pandas as pd

from ufa_widgets.errors import OptionError
from ufa_widgets.rules.conditions import Rule
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.datasets.tictactoe import LINES, SQUARES

from .exhibit import Exhibit

Drawable: TypeAlias = RuleSet | pd.DataFrame | Iterable[str]
# What a rule asks of one square: each piece, and whether it must be there or must not.
Square = list[tuple[str, bool]]

_WINS = [[[("x", True)] if place in line else [] for place in range(9)] for line in LINES]


class Boards(Exhibit):
    """A row of boards under each title: rules, or rows of the tic-tac-toe table. True rules are green."""

    def __init__(self, rows: Mapping[str, Drawable] | None = None) -> None:
        super().__init__()
        self._view = self.view("lessons/boards.html")
        self.show(rows or {})
        self.start(self._view)

    def show(self, rows: Mapping[str, Drawable]) -> None:
        self._rows = {title: _boards(content) for title, content in rows.items()}
        self.draw()

    def draw(self) -> None:
        self._view.show(rows=self._rows, wins=_WINS)


def _boards(content: Drawable) -> list[tuple[str, list[Square]]]:
    if isinstance(content, pd.DataFrame):
        return [
            (", ".join(row), [[] if piece == "blank" else [(piece, True)] for piece in row])
            for row in content[SQUARES].to_numpy()
        ]
    rules = content if isinstance(content, RuleSet) else RuleSet.parse(content)
    return [(str(rule), _squares(rule)) for rule in rules]


def _squares(rule: Rule) -> list[Square]:
    squares: list[Square] = [[] for _ in SQUARES]
    for condition in rule.conditions:
        if condition.variable not in SQUARES or condition.kind not in ("in", "not in"):
            raise OptionError(f"'{condition}' cannot be drawn. Write conditions such as top_left = x.")
        pieces = condition.categories or ("?",)
        squares[SQUARES.index(condition.variable)] += [(piece, condition.op == "in") for piece in pieces]
    return squares
