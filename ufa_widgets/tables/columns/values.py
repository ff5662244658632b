"""How single values are printed and compared."""

from __future__ import annotations

import math
import operator
import unicodedata
from typing import Any

import numpy as np
import pandas as pd

from .cells import cell_key, cell_text

COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
BOOLEAN_KEYS = {"1": "true", "0": "false"}


def format_number(value: float) -> str:
    """The shortest text that reads back as exactly `value`."""
    return repr(float(value) + 0.0).removesuffix(".0")


def category_key(value: Any) -> str:
    """`cell_key`, with an accent the same whether it was typed as one character or two."""
    return cell_key(unicodedata.normalize("NFC", value) if isinstance(value, str) else value)


def to_number(text: str) -> float:
    """`text` as a number, or NaN."""
    try:
        return float(text)
    except ValueError:
        return math.nan


def json_label(value: Any) -> Any:
    """A label as a type that JSON holds."""
    value = value.item() if isinstance(value, np.generic) else value
    value = cell_text(value) if isinstance(value, bytes) else value
    return value if isinstance(value, str | bool | int | float) else str(value)


def factorize(series: pd.Series) -> tuple[np.ndarray, list[Any]]:
    """Each cell's index into the distinct values, and -1 for a gap."""
    if series.dtype == object and pd.api.types.infer_dtype(series).startswith("mixed"):
        # Python takes True for 1, and cannot hash a list.
        series = series.map(
            lambda cell: cell if type(cell) in (int, float) else cell_text(cell), na_action="ignore"
        )
    codes, distinct = pd.factorize(series)
    return codes, list(distinct.to_numpy()) if distinct.dtype.kind == "f" else distinct.tolist()
