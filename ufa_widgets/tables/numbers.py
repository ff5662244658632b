"""`cells.cell_number` for a whole column at once."""

from __future__ import annotations

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .cells import cell_number


def column_numbers(cells: pd.Series, decimal: str = ".", single: bool = False) -> np.ndarray:
    """float64, with NaN for what is no number."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        distinct = column_numbers(pd.Series(cells.cat.categories), decimal, single)
        return np.append(distinct, np.nan)[cells.cat.codes.to_numpy()]
    if cells.dtype.kind in "iufb":
        values = cells.to_numpy(dtype=np.float64, na_value=np.nan)
        single |= is_single(cells.dtype)
    elif pd.api.types.infer_dtype(cells) == "string":
        values = text_numbers(pa.array(cells, pa.large_string(), from_pandas=True), decimal)
    else:
        values = np.array([cell_number(cell, decimal) for cell in cells.to_numpy(dtype=object)], dtype=float)
    return all_narrowed(values) if single else values


def text_numbers(texts: pa.Array, decimal: str) -> np.ndarray:
    """Plain numbers are converted by Arrow, and each other distinct text by `cell_number`."""
    is_plain = pc.match_substring_regex(texts, rf"^-?[0-9]{{1,30}}(?:[{decimal}][0-9]{{1,30}})?$").fill_null(
        False
    )
    plain = texts.filter(is_plain)
    others = texts.filter(pc.invert(is_plain)).fill_null("")
    distinct = pc.unique(others)
    read = np.array([cell_number(text, decimal) for text in distinct.to_pylist()], dtype=float)
    values, chosen = np.empty(len(texts)), np.asarray(is_plain)
    values[chosen] = pc.replace_substring(plain, decimal, ".").cast(pa.float64())
    values[~chosen] = read[np.asarray(pc.index_in(others, value_set=distinct))]
    return values


def is_single(dtype: np.dtype) -> bool:
    return dtype.kind == "f" and getattr(dtype, "itemsize", 8) < 8


def all_narrowed(values: np.ndarray) -> np.ndarray:
    """`cells.narrowed` of each value."""
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
    chosen = (single == values) & (values != np.floor(values))
    narrow = values.copy()
    # Arrow prints a 32-bit float as its shortest decimal.
    narrow[chosen] = pa.array(single[chosen]).cast(pa.string()).cast(pa.float64())
    return narrow
