"""Whatever holds a table, as a pandas frame."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ufa_widgets.errors import TableError

_CELLS_AT_ONCE = 2_000_000


def to_pandas(data: Any) -> Any:
    """A frame or series of Polars, Arrow or the like, in pandas. Anything else is returned as it is."""
    if isinstance(data, pd.DataFrame | pd.Series | np.ndarray | list | tuple | Mapping):
        return data
    import narwhals.stable.v2 as nw

    found = nw.from_native(data, pass_through=True, allow_series=True)
    found = found.collect() if isinstance(found, nw.LazyFrame) else found
    return found.to_pandas() if isinstance(found, nw.DataFrame | nw.Series) else data


def as_frame(data: Any) -> pd.DataFrame:
    """`data` as a frame with unique text names. An array's columns are x0, x1 and so on."""
    data = to_pandas(data)
    if not isinstance(data, pd.DataFrame):
        if not isinstance(data, Mapping) and np.ndim(data) != 2:
            raise TableError("Expected a table of rows and columns, such as a pandas DataFrame.")
        frame = pd.DataFrame(data).infer_objects()
        data = frame if isinstance(data, Mapping) else frame.add_prefix("x")
    given = data.columns.tolist()
    names = list(map(str, given))
    if len(set(names)) < len(names):
        repeated = Counter(names).most_common(1)[0][0]
        raise TableError(f"Two columns are named {repeated!r}. Rename or remove one of them.")
    return data if names == given else data.set_axis(names, axis="columns")


def selected(frame: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    """`frame[names]`, without looking up thousands of names when they are all of its columns."""
    return frame if len(names) == frame.shape[1] and names == frame.columns.tolist() else frame[names]


def in_batches(names: list[str], rows: int) -> Iterator[list[str]]:
    """Groups of columns that are small enough to copy, and large enough to vectorise."""
    step = max(1, _CELLS_AT_ONCE // max(rows, 1))
    return (names[start : start + step] for start in range(0, len(names), step))
