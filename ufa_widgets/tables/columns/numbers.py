"""`cells.cell_number` for a whole column at once."""

from __future__ import annotations

import math

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .cells import cell_number, undress, with_mark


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
    is_plain = _matches(texts, rf"-?[0-9]{{1,30}}(?:[{decimal}][0-9]{{1,30}})?")
    values = np.full(len(texts), np.nan)
    values[is_plain] = pc.replace_substring(texts.filter(is_plain), decimal, ".").cast(pa.float64())
    others = texts.filter(~is_plain).fill_null("")
    distinct = pc.unique(others)
    distinct = distinct.filter(_could_be_numbers(distinct))
    read = np.array([*(cell_number(text, decimal) for text in distinct.to_pylist()), np.nan])
    values[~is_plain] = read[np.asarray(pc.index_in(others, value_set=distinct).fill_null(-1))]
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


def number_forms(texts: pa.Array) -> dict[str, np.ndarray]:
    """How each text is written, from which a reader can tell a column's kind and decimal mark.

    "." and "," say whether it is a number with that decimal mark. `marked` says that it holds either mark,
    and `dressed` that it holds more than digits and one mark. `unit` and `bound` are those of `undress`.
    """
    is_plain = _matches(texts, r"-?[0-9]{1,30}(?:[.,][0-9]{1,30})?")
    either = _matches(texts, r"-?[1-9][0-9]{0,2}[.,][0-9]{3}")
    has_point, has_comma = (np.asarray(pc.match_substring(texts, mark)) for mark in ".,")
    point, comma = is_plain & (either | ~has_comma), is_plain & (either | ~has_point)
    bound, dressed, unit = np.zeros_like(point), np.zeros_like(point), np.full(len(texts), "", dtype="U3")
    others = np.flatnonzero(~is_plain & _could_be_numbers(texts))
    for index, text in zip(others, texts.take(others).to_pylist(), strict=True):
        digits, unit[index], bound[index] = undress(text)
        point[index], comma[index] = (not math.isnan(with_mark(digits, mark)) for mark in ".,")
        has_point[index], has_comma[index] = "." in digits, "," in digits
        dressed[index] = digits != text or digits.count(".") + digits.count(",") > 1
    forms = {".": point, ",": comma, "marked": has_point | has_comma, "bound": bound, "dressed": dressed}
    is_number = point | comma
    return {name: form & is_number for name, form in forms.items()} | {"unit": np.where(is_number, unit, "")}


def _could_be_numbers(texts: pa.Array) -> np.ndarray:
    """False for most words, ids and dates, which spares them the slow reading one by one."""
    pieces = r"(?i)(?:\PL|e|inf|infinity|us|usd|eur|gbp|chf|[rac][$＄]|[！-～])+"
    return _matches(texts, pieces) & ~_matches(texts, r".*[0-9][-:/][0-9].*")


def _matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return np.asarray(pc.match_substring_regex(texts, f"^(?:{pattern})$").fill_null(False))
