"""Pieces of messages, each short and on one line whatever the file holds."""

from collections.abc import Sequence

import numpy as np

MOST_LISTED = 3


def quoted(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:39] + "…")


def joined(first: Sequence[str], total: int) -> str:
    return ", ".join(first) + (f" and {total - len(first):,} more" if total > len(first) else "")


def listed(texts: Sequence[str], most: int = MOST_LISTED) -> str:
    return joined([quoted(text) for text in texts[:most]], len(texts))


def rows_named(row_numbers: Sequence[int] | np.ndarray) -> str:
    first = [str(number) for number in row_numbers[:MOST_LISTED]]
    return ("row " if len(row_numbers) == 1 else "rows ") + joined(first, len(row_numbers))


def cause(error: BaseException) -> str:
    """A library's message, cut to one line."""
    return " ".join(str(error).split())[:120] or type(error).__name__
