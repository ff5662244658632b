"""Finding the cells that spell a gap."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .grid import TEXT, flags


def spelled_as(cells: pa.Array, spellings: Collection[str]) -> np.ndarray:
    return flags(pc.is_in(pc.utf8_lower(cells), value_set=pa.array(list(spellings), TEXT)))
