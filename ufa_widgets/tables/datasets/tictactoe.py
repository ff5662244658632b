"""Every final position of tic-tac-toe, found by playing out the game with x moving first."""

from __future__ import annotations

import pandas as pd

from .dataset import Dataset

SQUARES = [f"{row}_{column}" for row in ("top", "middle", "bottom") for column in ("left", "middle", "right")]
LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]

Board = tuple[str, ...]


def load() -> Dataset:
    boards = sorted(_final_boards())
    frame = pd.DataFrame(boards, columns=SQUARES)
    frame["x_wins"] = ["yes" if _has_line(board, "x") else "no" for board in boards]
    true_rules = tuple(" and ".join(f"{SQUARES[square]} = x" for square in line) for line in LINES)
    return Dataset(
        title="Tic-tac-toe",
        story=(
            "All 958 boards on which a game can end. Exactly eight rules say whether x has won, so a model "
            "can be compared with the truth. Lower the budget and see which lines it gives up."
        ),
        frame=frame,
        target="x_wins",
        positive="yes",
        suggested_rules=(true_rules[0], "middle_middle = x and ...", "top_left = o"),
        true_rules=true_rules,
        options={"budget": 24},
    )


def _final_boards() -> set[Board]:
    final: set[Board] = set()
    boards: set[Board] = {("blank",) * 9}
    for player in "xoxoxoxox":
        boards = {(*b[:i], player, *b[i + 1 :]) for b in boards for i in range(9) if b[i] == "blank"}
        won = {board for board in boards if _has_line(board, player)}
        final |= won
        boards -= won
    return final | boards


def _has_line(board: Board, player: str) -> bool:
    return any(board[a] == board[b] == board[c] == player for a, b, c in LINES)
