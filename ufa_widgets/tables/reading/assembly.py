"""From a file's bytes to its finished columns."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...errors import TableError, suggestion
from .dates import look_like_serials
from .decimal_mark import settle_numbers
from .delimited import read_delimited
from .drafts import Cells, Numbers, draft_column
from .grid import BATCH, Grid
from .layout import find_layout
from .names import column_names
from .numbers import read_number
from .options import MISSING, Options, quoted
from .plain import plain_columns
from .source import format_of
from .workbook import read_workbook


def read_columns(data: bytes, options: Options, notices: list[str]) -> dict[str, Any]:
    kind, separator = format_of(data), ""
    if kind == "parquet":
        from .parquet import read_parquet

        drafts = read_parquet(data, options, notices)
    else:
        if kind == "workbook":
            grid = read_workbook(data, options, notices)
        else:
            grid, separator = read_delimited(data, options, notices)
        drafts = _draft_grid(grid, options, notices, delimited=kind == "text")
    for name in options.missing if isinstance(options.missing, Mapping) else ():
        if name not in drafts:
            raise TableError(
                f"{MISSING} names no column: {quoted(str(name))}. {suggestion(str(name), drafts)}"
            )
    columns = settle_numbers(drafts, options, notices, separator=separator)
    for name, draft in drafts.items():
        if (
            isinstance(draft, Numbers)
            and name not in options.types
            and look_like_serials(name, columns[name])
        ):
            notices.append(
                f"Column {quoted(name)} was read as numbers, but may hold a spreadsheet's serial dates. "
                "If so, format it as dates and save again."
            )
    return columns


def _draft_grid(grid: Grid, options: Options, notices: list[str], *, delimited: bool) -> dict[str, Any]:
    layout = find_layout(grid, options, notices, delimited=delimited)
    names = column_names(layout.headers, options.types, notices)
    height, lines = len(layout.rows), grid.lines[layout.rows]
    # Wide tables go many columns at a time, since each call into Arrow has a fixed cost.
    step = max(BATCH // height, 1)
    drafts = {}
    for start in range(0, len(names), step):
        batch = names[start : start + step]
        block = grid.block(layout.rows, layout.columns[start : start + step])
        for index, (name, plain) in enumerate(zip(batch, plain_columns(block, len(batch)), strict=True)):
            # A code such as -99.5 must not count as proof of a decimal mark.
            coded = any(
                number and number.integer is None for number in map(read_number, options.missing_in(name))
            )
            if plain and not coded and options.types.get(name) != "category":
                drafts[name] = plain
            else:
                cells = Cells(name, block.slice(index * height, height), options, lines)
                drafts[name] = draft_column(cells, options, notices)
    return drafts
