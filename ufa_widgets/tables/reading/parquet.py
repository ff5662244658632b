"""Parquet files. Their numbers and dates are typed already; their text is read as any file's is."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ...errors import TableError
from .drafts import Cells, Numbers, draft_column
from .names import column_names
from .options import Options, quoted
from .source import SAVE_AS, check_shape, check_unpacked, reason_of
from .text import PADDING


def read_parquet(data: bytes, options: Options, notices: list[str]) -> dict[str, Any]:
    """Each column's draft."""
    try:
        table = _load(data)
        names = column_names(table.column_names, options.types, notices)
        drafts = {}
        for name, column in zip(names, table.columns, strict=True):
            if pa.types.is_nested(column.type):
                notices.append(f"Column {quoted(name)} holds lists or records and was left out.")
            else:
                drafts[name] = _draft(name, column, options, notices)
    except TableError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise TableError(f"The Parquet file cannot be read ({reason_of(error)}). {SAVE_AS}") from error
    if not drafts or not table.num_rows:
        raise TableError("The file has no rows of plain values. Check that the export finished.")
    return drafts


def _load(data: bytes) -> pa.Table:
    metadata = pq.read_metadata(pa.BufferReader(data))
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    check_shape(max(metadata.num_rows, sum(group.num_rows for group in groups)), metadata.num_columns)
    check_unpacked(sum(group.total_byte_size for group in groups))
    leaves = [metadata.schema.column(index) for index in range(metadata.num_columns)]
    counts = [sum(group.column(index).num_values for group in groups) for index in range(len(leaves))]
    check_shape(cells=sum(counts))
    check_unpacked(sum(count * max(leaf.length, 0) for count, leaf in zip(counts, leaves, strict=True)))
    # As dictionaries, repeated strings take no more room than they do in the file.
    strings = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
    table = pq.ParquetFile(pa.BufferReader(data), read_dictionary=strings).read()
    check_unpacked(sum(_text_bytes(chunk) for column in table.columns for chunk in column.chunks))
    kept = [index for index, name in enumerate(table.column_names) if not name.startswith("__index_level_")]
    return table.select(kept)


def _text_bytes(chunk: pa.Array) -> int:
    if not pa.types.is_dictionary(chunk.type):
        return 0
    lengths = pc.binary_length(chunk.dictionary.cast(pa.large_string()))
    return pc.sum(lengths.take(chunk.indices)).as_py() or 0


def _draft(name: str, column: pa.ChunkedArray, options: Options, notices: list[str]) -> Any:
    kind, wanted = column.type, options.types.get(name)
    if wanted is None and (pa.types.is_timestamp(kind) or pa.types.is_date(kind)):
        return column.cast(pa.timestamp("us"), safe=False).to_numpy()
    if wanted != "category":
        if pa.types.is_decimal(kind) or pa.types.is_float32(kind):
            # By way of text, a float32 0.1 stays 0.1.
            column = column.cast(pa.string()).cast(pa.float64())
        if pa.types.is_floating(column.type) or (wanted and pa.types.is_boolean(kind)):
            values = column.cast(pa.float64()).to_numpy()
            return Numbers(values, values)
        if pa.types.is_signed_integer(kind) and not column.null_count:
            values = column.cast(pa.int64()).to_numpy()
            return Numbers(values, values)
    cells = pc.utf8_trim(column.cast(pa.large_string()).fill_null("").combine_chunks(), PADDING)
    return draft_column(Cells(name, cells, options, np.arange(1, len(cells) + 1)), options, notices)
