"""The fast path: columns of plainly written numbers, many at a time."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .drafts import Numbers
from .numbers import EXACT

# No leading zeros and at most 15 whole digits: anything else may be a code.
_PLAIN = r"^-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,3})?$"
_COMMON_GAPS = ["", "NA", "NaN", "nan", "?", ".", "NULL", "N/A", "n/a", "#N/A"]


def plain_columns(cells: pa.Array, count: int) -> list[Numbers | None]:
    """For each of `count` columns laid end to end, its numbers, or None if any cell needs a closer look."""

    def by_column(array: pa.Array) -> np.ndarray:
        return array.to_numpy(zero_copy_only=False).reshape(count, -1)

    # Searching the raw bytes once spares most files two passes over the cells.
    raw = cells.buffers()[2].to_pybytes()
    gap = by_column(pc.is_in(cells, pa.array(_COMMON_GAPS, cells.type)))
    text, stored, has_comma = cells, np.zeros_like(gap), np.zeros_like(gap)
    if EXACT.encode() in raw:
        stored, text = by_column(pc.ends_with(text, EXACT)), pc.utf8_rtrim(text, EXACT)
    if b"," in raw:
        has_comma, text = by_column(pc.match_substring(text, ",")), pc.replace_substring(text, ",", ".")
    plain = pc.match_substring_regex(text, _PLAIN)
    usable = (by_column(plain) | gap).all(axis=1)
    if not usable.any():
        return [None] * count

    values = by_column(pc.if_else(plain, text, None).cast(pa.float64()))
    place = by_column(pc.find_substring(text, "."))
    marked = (place >= 0) & ~gap & ~stored
    # 1.234 and 1,234 may each be a fraction or a thousand.
    doubtful = marked & (by_column(pc.binary_length(text)) - place == 4)
    if doubtful.any():
        doubtful &= by_column(pc.match_substring_regex(text, r"^-?[1-9][0-9]{0,2}\.[0-9]{3}$"))
    commas, points = (marked & has_comma).any(axis=1), (marked & ~has_comma).any(axis=1)
    proven, in_doubt = (marked & ~doubtful).any(axis=1), doubtful.any(axis=1)

    columns: list[Numbers | None] = []
    for index, row in enumerate(values):
        if not usable[index] or (commas[index] and points[index]):
            columns.append(None)
            continue
        mark = "," if commas[index] else "." if points[index] else ""
        other, doubt = row, ""
        if in_doubt[index]:
            other = np.where(doubtful[index], np.rint(row * 1000), row)
            doubt = cells[index * len(row) + int(doubtful[index].argmax())].as_py()
        point, comma = (other, row) if mark == "," else (row, other)
        columns.append(Numbers(point, comma, mark if proven[index] else "", doubt, fractional=mark))
    return columns
