"""How a frame was read from its file. It travels in `frame.attrs`, for a model to read new data alike."""

from __future__ import annotations

from dataclasses import dataclass, field

import msgspec
import numpy as np
import pandas as pd

_KEY = "ufa_widgets.reading"
# The units in which files hold durations.
NANOSECONDS_IN = {
    "nanoseconds": 1,
    "microseconds": 10**3,
    "milliseconds": 10**6,
    "seconds": 10**9,
    "minutes": 60 * 10**9,
}


@dataclass(frozen=True)
class ColumnReading:
    """What the frame's values no longer show about a column."""

    kind: str = ""  # "number" or "category", where the reader has judged text that could pass for the other
    decimal: str = ""  # where it is not the file's
    missing: tuple[str, ...] = ()  # codes that the file itself declares
    label: str = ""
    unit: str = ""
    aliases: tuple[tuple[str, str], ...] = ()  # a code or spelling in the file, and the category it became
    labels: tuple[tuple[str, str], ...] = ()  # each code and its label, whichever of them the frame holds
    judged: tuple[tuple[str, str], ...] = ()  # some cells whose neighbours decided them, and what each became
    percent: bool = False  # a workbook stored 0.45 and showed 45%, which was read as 45
    dressed: bool = False  # some numbers had more than digits and a decimal mark, as in (20) or $1,234


@dataclass(frozen=True)
class Reading:
    """`options` are the arguments of `read_table` that were given. `columns` has the unusual ones only."""

    options: dict[str, str | int | bool | list[str] | dict[str, str]] = field(default_factory=dict)
    decimal: str = "."
    columns: dict[str, ColumnReading] = field(default_factory=dict)
    separator: str = field(default="", compare=False)  # of a text file

    @classmethod
    def of(cls, frame: pd.DataFrame | pd.Series) -> Reading:
        return msgspec.json.decode(frame.attrs.get(_KEY, "{}"), type=cls)

    def attach(self, frame: pd.DataFrame) -> pd.DataFrame:
        # As text, since pandas copies attrs at each step and writes them into Parquet files as JSON.
        frame.attrs[_KEY] = msgspec.json.encode(self).decode()
        return frame


@dataclass(frozen=True)
class Cells:
    """A file's cells, uninterpreted, with one row for each data row."""

    frame: pd.DataFrame
    row_numbers: np.ndarray  # as the user's editor shows them
    notices: list[str]
