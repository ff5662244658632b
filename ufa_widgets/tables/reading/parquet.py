"""The columns of a Parquet file."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ufa_widgets.tables.columns.cells import cell_text

from .columns import Column
from .grid import TEXT, trimmed
from .source import check_shape, check_unpacked
from .wording import listed

_TIME_UNITS = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}


def read_parquet(data: bytes, notices: list[str]) -> list[Column]:
    file = pq.ParquetFile(pa.BufferReader(data))
    metadata = file.metadata
    # Row groups only: asking for a damaged column chunk's metadata aborts the process.
    groups = [metadata.row_group(index) for index in range(metadata.num_row_groups)]
    check_shape(max(metadata.num_rows, sum(group.num_rows for group in groups)), metadata.num_columns)
    check_unpacked(sum(group.total_byte_size for group in groups))
    # pandas saves an unnamed index under such a name; it is no column of the user's.
    fields = [field for field in file.schema_arrow if not field.name.startswith("__index_level_")]
    if nested := [field.name for field in fields if pa.types.is_nested(field.type)]:
        notices.append(f"Columns of lists or records were left out: {listed(nested)}.")
    flat = list(dict.fromkeys(field.name for field in fields if not pa.types.is_nested(field.type)))
    leaves = [metadata.schema.column(index) for index in range(metadata.num_columns)]
    texts = [leaf.path for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"]
    # Text stays packed until its full size is known: one long value may be repeated in every row.
    table = pq.ParquetFile(pa.BufferReader(data), read_dictionary=texts).read(flat)
    table.validate(full=True)
    packed = [
        chunk for column in table.columns if pa.types.is_dictionary(column.type) for chunk in column.chunks
    ]
    check_unpacked(sum(_text_size(chunk) for chunk in packed))
    row_numbers = np.arange(table.num_rows) + 1
    return [
        _column(name, cells, row_numbers, notices)
        for name, cells in zip(table.column_names, table.columns, strict=True)
    ]


def _text_size(chunk: pa.DictionaryArray) -> int:
    return pc.sum(pc.binary_length(chunk.dictionary).take(chunk.indices)).as_py() or 0


def _column(name: str, values: pa.ChunkedArray, row_numbers: np.ndarray, notices: list[str]) -> Column:
    kind = values.type
    if pa.types.is_float64(kind):
        return Column(name, values, row_numbers, notices)
    if pa.types.is_signed_integer(kind) and not values.null_count:
        return Column(name, values.cast(pa.int64()), row_numbers, notices)
    if getattr(kind, "extension_name", "") == "arrow.uuid" or "binary" in str(kind):
        values = pa.array([None if cell is None else cell_text(cell) for cell in values.to_pylist()], TEXT)
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    # Through text, a 32-bit 0.1 becomes the 0.1 that a rule is written with.
    column = Column(name, trimmed(values.cast(TEXT)), row_numbers, notices, np.bool_(is_number))
    if pa.types.is_duration(kind):
        column.record_durations(_TIME_UNITS[kind.unit])
    return column
