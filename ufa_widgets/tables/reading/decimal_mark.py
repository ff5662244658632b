"""Which mark is the decimal one, and the finished columns of numbers."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...errors import TableError
from .drafts import Numbers
from .numbers import read_number
from .options import DECIMAL, Options, listed, quoted


def settle_numbers(
    drafts: dict[str, Any], options: Options, notices: list[str], *, separator: str = ""
) -> dict[str, Any]:
    """Replace each `Numbers` by its values. A column's own cells decide, then those of the other columns."""
    numeric = {name: draft for name, draft in drafts.items() if isinstance(draft, Numbers)}
    proven = "".join({mark for draft in numeric.values() for mark in draft.marks})
    columns = dict(drafts)
    guessed: dict[str, list[str]] = {".": [], ",": []}
    lists = []
    for name, draft in numeric.items():
        mark = options.decimal or _own_mark(draft)
        if not mark:
            mark = proven if len(proven) == 1 else "."
            if len(proven) != 1 and ("," in draft.doubt or draft.marks):
                _refuse(name, draft, options)
            # Semicolons usually come with decimal commas, so there a lone point proves little.
            if mark not in draft.doubt or (proven != mark and (proven or separator == ";")):
                guessed[mark].append(name)
        if draft.marks.replace(mark, ""):
            other = "point" if mark == "," else "comma"
            notices.append(
                f"Column {quoted(name)}: some numbers make sense only with a decimal {other} and were "
                f"read so, though the decimal mark is taken to be {mark!r}. Check them, and {DECIMAL}."
            )
        elif draft.marks == "," and not options.decimal and separator == ",":
            lists.append(name)
        columns[name] = _finish(name, draft, mark, options, notices)
    if lists:
        notices.append(
            f"In {listed(lists)}, commas were read as decimal marks, not as lists. Confirm with {DECIMAL}."
        )
    for mark, names in guessed.items():
        if names:
            doubt = numeric[names[0]].doubt
            notices.append(
                f"In {listed(names)}, numbers such as {quoted(doubt)} were read as {_reading(doubt, mark)}. "
                f"If that is wrong, give {DECIMAL}."
            )
    return columns


def _own_mark(draft: Numbers) -> str:
    """The mark that the column settles by itself, or "" if it leaves a cell in doubt."""
    if len(draft.marks) == 1:
        return draft.marks
    return "" if draft.doubt else "."


def _reading(cell: str, mark: str) -> str:
    number = read_number(cell)
    return f"{number.value(mark):g}" if number else cell


def _refuse(name: str, draft: Numbers, options: Options) -> None:
    # A column that the model does not use must not block a prediction; it gets a notice instead.
    if name in options.types or not options.types:
        raise TableError(
            f"Column {quoted(name)}: {quoted(draft.doubt)} may be {_reading(draft.doubt, '.')} or "
            f"{_reading(draft.doubt, ',')}. Name the decimal mark: {DECIMAL}."
        )


def _finish(name: str, draft: Numbers, mark: str, options: Options, notices: list[str]) -> np.ndarray:
    values = draft.point if mark == "." else draft.comma
    if codes := [number.value(mark) for number in map(read_number, options.missing_in(name)) if number]:
        coded = np.isin(values, codes)
        values = np.where(coded, np.nan, values) if coded.any() else values
    if values.dtype.kind == "i":
        return values
    size = np.abs(values)
    if mark not in draft.fractional and size.max() <= 2**53:
        whole = values.astype(np.int64)
        return whole if (whole == values).all() else values
    if infinite := np.count_nonzero(size == np.inf):
        notices.append(
            f"Column {quoted(name)} is infinite in {infinite:,} of its rows; those values were kept."
        )
    return values
