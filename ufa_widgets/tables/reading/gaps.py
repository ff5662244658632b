"""Spellings of "no value", in lower case."""

from __future__ import annotations

from collections.abc import Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from .grid import TEXT, flags

_SPREADSHEET_ERRORS = ("#n/a", "#nv", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")

GAPS_ANYWHERE = frozenset({"?", "n/a", "null", "nan", "<na>", "\\n", *_SPREADSHEET_ERRORS})
GAPS_AMONG_NUMBERS = GAPS_ANYWHERE | {"na", "n.a.", "-nan", "nat", "missing", ".", "..", "-", "--", "–", "—"}
# These are no evidence against a number column, but get a notice: "none" may have meant 0.
LIKELY_GAPS = frozenset(
    {"none", "nil", "unknown", "unk", "nd", "n.d.", "not done", "not measured", "pending"}
)


def spelled_as(cells: pa.Array, spellings: Collection[str]) -> np.ndarray:
    return flags(pc.is_in(pc.utf8_lower(cells), value_set=pa.array(list(spellings), TEXT)))
