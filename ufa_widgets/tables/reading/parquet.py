"""The columns of a Parquet file."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ...errors import TableError
from .columns import Column
from .grid import TEXT, trimmed
from .names import column_names
from .options import Options
from .sizes import check_shape, check_unpacked
from .wording import cause, listed


def read_parquet(data: bytes, options: Options, notices: list[str]) -> list[Column]:
    try:
        table = _load(data, notices)
        if not table.num_rows or not table.num_columns:
            raise TableError("The file has no rows of data.")
        names = column_names(table.column_names, range(table.num_columns), options.types, notices)
        row_numbers = np.arange(1, table.num_rows + 1)
        return [
            _column(name, values, row_numbers, options)
            for name, values in zip(names, table.columns, strict=True)
        ]
    except TableError:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise TableError(f"The Parquet file cannot be read ({cause(error)}). Save it again.") from error


def _load(data: bytes, notices: list[str]) -> pa.Table:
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
    return table


def _text_size(chunk: pa.DictionaryArray) -> int:
    return pc.sum(pc.binary_length(chunk.dictionary.cast(TEXT)).take(chunk.indices)).as_py() or 0


def _column(name: str, values: pa.ChunkedArray, row_numbers: np.ndarray, options: Options) -> Column:
    kind = values.type
    is_number = pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)
    if options.types.get(name) != "category" and (
        pa.types.is_float64(kind) or (pa.types.is_signed_integer(kind) and not values.null_count)
    ):
        numbers = values.to_numpy().astype(np.float64 if pa.types.is_float64(kind) else np.int64)
        return Column(name, row_numbers, numbers=numbers)
    # Through text, a 32-bit 0.1 becomes the 0.1 that a rule is written with.
    cells = trimmed(values.cast(TEXT).combine_chunks())
    return Column(name, row_numbers, cells=cells, stored=np.full(len(cells), is_number))
