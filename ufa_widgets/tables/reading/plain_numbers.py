"""A short cut for the commonest column: text that Arrow converts to numbers exactly, with nothing to tell."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .grid import TEXT, matches, without

BOXES = r"0|[1-9]\d?(?:[,;|] ?[1-9]\d?)*"  # the answers to a question that allows several
_FIRST_CELLS = 200
_USUAL_GAPS = pc.SetLookupOptions(pa.array(["NA", "N/A", "NaN", "nan", "NULL", "?", "."], TEXT))
_TO_FLOAT = pc.CastOptions(pa.float64())


def plain_numbers(cells: pa.Array | pa.ChunkedArray, commas: bool) -> tuple[np.ndarray, str] | None:
    """The numbers, and their decimal mark if they have one.

    With `commas` it also takes decimal commas, where they can be neither thousands nor ticked boxes.
    """
    if cells.null_count == len(cells):
        return None
    # Searching all cells as one run of bytes is many times quicker than searching each.
    cells = pa.concat_arrays(getattr(cells, "chunks", [cells]))
    valid, offsets, data = cells.buffers()
    text, edges = data.to_pybytes(), np.frombuffer(offsets, np.int32, len(cells) + 1)
    letters, mark = np.frombuffer(text, np.uint8), "," if b"," in text else "." if b"." in text else ""
    if mark == ",":
        if not commas or b"." in text or matches(cells[:_FIRST_CELLS].drop_null(), rf"{BOXES}|\D+").all():
            return None
        doubtful = np.count_nonzero(letters[edges[1:][np.diff(edges) > 4] - 4] == ord(","))
        if doubtful > 4 * (np.count_nonzero(letters == ord(",")) - doubtful):  # as in NumberColumn.decimal
            return None
        cells = pa.Array.from_buffers(
            TEXT, len(cells), [valid, offsets, pa.py_buffer(text.replace(b",", b"."))]
        )
    if (values := _floats(cells)) is None:
        gaps = pc.is_in(cells, options=_USUAL_GAPS)
        if mark == ",":
            values = _floats(cells := without(cells, gaps))
        elif gaps.true_count:
            return plain_numbers(without(cells, gaps), commas)
    if values is None or not -9e15 < np.fmin.reduce(values) <= np.fmax.reduce(values) < 9e15:
        return None
    if not mark and (letters[edges[:-1][values > 0]] == ord("0")).any():
        return None  # codes such as 007
    return whole_if_possible(values), mark


def _floats(cells: pa.Array) -> np.ndarray | None:
    with suppress(pa.ArrowInvalid):
        if len(cells) > _FIRST_CELLS:  # Arrow is slow to refuse a long column of words
            pc.call_function("cast", [cells[:_FIRST_CELLS]], _TO_FLOAT)
        floats = pc.call_function("cast", [cells], _TO_FLOAT)
        values = np.require(np.frombuffer(floats.buffers()[1], np.float64, len(floats)), requirements="W")
        if floats.null_count:
            values[np.asarray(floats.is_null())] = np.nan
        return values
    return None


def whole_if_possible(values: np.ndarray) -> np.ndarray:
    is_whole = all((part == np.floor(part)).all() for part in (values[:_FIRST_CELLS], values))
    return values.astype(np.int64) if is_whole and (np.abs(values) < 2**53).all() else values
