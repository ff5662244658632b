"""Bytes to text, and text with separators to a grid."""

import csv
import io
import re
from collections import defaultdict
from contextlib import suppress
from statistics import mode

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from ufa_widgets.errors import TableError
from ufa_widgets.tables.columns.cells import PADDING

from .grid import TEXT, Grid, trimmed
from .options import ENCODING, advised
from .source import check_shape
from .wording import quoted, rows_named

# A table has too few words to tell code pages apart: with Cyrillic on this list, Größe can become GrцЯe.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
# On a tie the comma loses, since it also occurs inside numbers and names.
_SEPARATORS = "\t;|,"
_SAMPLE_ROWS = 60
_SAMPLE_CHARACTERS = 3_000_000
# Follows the text as a row of its own. A quote that is never closed swallows it.
_END = "\0"
_UNCLOSED = "Row {} opens a quote that is not closed. Correct that row."


def decode(data: bytes, encoding: str | None, notices: list[str]) -> str:
    """The text, with \\n for every kind of line end."""
    name = encoding or chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    remedy = "set {}, for example to cp1250."
    if name is None:
        raise TableError(
            advised("The file is not CSV or another table.", f"If it is text, {remedy}", ENCODING)
        )
    try:
        text = data.decode(name)
    except (LookupError, ValueError) as error:
        finding = f"The file cannot be read as {name!r}."
        raise TableError(advised(finding, f"Save it as UTF-8, or {remedy}", ENCODING)) from error
    if not encoding and not text.isascii() and not name.lower().startswith("utf"):
        example = next(re.finditer(r"[^\0-\x7f]", text)).start()
        shown = quoted(text[max(example - 10, 0) : example + 10])
        finding = f"The file is not UTF-8 and was read as {name}, giving {shown}."
        notices.append(advised(finding, f"If letters look wrong, {remedy}", ENCODING))
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text.removeprefix("\ufeff"), final=True)


def read_delimited(text: str, separator: str | None, notices: list[str]) -> tuple[Grid, str]:
    """The grid, and the separator that gave it."""
    # Old exports pad with NUL and end with Ctrl-Z.
    text = text.replace("\0", "").removesuffix("\x1a")
    # Lines that are no part of the table are emptied, not removed, to keep the row numbers.
    if fence := re.match(r"\s*```[\w-]*(?=\n)", text):
        text = "\n" * fence[0].count("\n") + text[fence.end() :].rstrip().removesuffix("```")
    if declared := re.match(r'(?i)"?sep=([ -~\t])"?[,;\t]*(?=\n)', text):
        separator, text = separator or declared[1], text[declared.end() :]
    sample = re.sub(r'"[^"]*"', "x", text[:_SAMPLE_CHARACTERS]).strip("\n").split("\n")[:_SAMPLE_ROWS]
    separator = separator or _sniffed(sample)
    width = mode(line.count(separator) for line in sample) + 1
    if separator == " ":  # columns that are lined up
        text = re.sub(r'(?m)("[^"]*")|(?:^|(?<= )) +', r"\1", text)
    elif not separator.isascii():  # Arrow takes a single byte
        text, separator = re.sub(rf'("[^"]*")|{separator}', lambda found: found[1] or "\x1f", text), "\x1f"
    if '"' in text and ' "' in text:  # people type a space before a quoted cell
        text = re.sub(rf'(?<![^\n{re.escape(separator)}]) +(?="[^"])', "", text)
    return _grid(text.encode().rstrip(b"\n") + f"\n{_END}".encode(), separator, width, notices), separator


def _sniffed(sample: list[str]) -> str:
    """The sniffer needs rows that are alike, so it gets the first run of such rows below any titles."""
    rows = [re.sub(f"[^{_SEPARATORS}]+", "x", line) for line in sample if set(line) & set(_SEPARATORS)]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    for run in (rows[at : at + size] for size in (5, 3, 2, 1) for at in range(len(rows) - size + 1)):
        with suppress(csv.Error):
            return sniffer.sniff("\n".join(run), _SEPARATORS).delimiter
    return ","


def _grid(data: bytes, separator: str, usual_width: int, notices: list[str]) -> Grid:
    """Arrow reads rows of one length at a time, so titles and short rows are read after the usual ones."""
    check_shape(data.count(b"\n") - 1, usual_width, data.count(separator.encode()) + data.count(b"\n"))
    table, others = _parsed(data, separator, usual_width)
    lengths = np.full(len(table) + len(others), usual_width)
    by_length = defaultdict(list)
    for row in others:
        lengths[row.number - 1] = row.actual_columns
        by_length[row.actual_columns].append(row.text + "\n")
    is_ended = (others[-1].text if lengths[-1] != usual_width else table[0][-1].as_py()) == _END
    if not is_ended:
        raise TableError(_UNCLOSED.format(len(lengths)))
    check_shape(len(lengths) - 2, lengths.max(), lengths.sum())
    parts = {n: _parsed("".join(rows).encode(), separator, n)[0] for n, rows in by_length.items()}
    parts = dict(sorted((parts | {usual_width: table}).items()))
    table = pa.concat_tables(parts.values(), promote_options="default")
    places = np.argsort(np.argsort(lengths, kind="stable"), kind="stable")[:-1]
    is_padded = not data.isascii() or any(pad.encode() in data for pad in PADDING[:6] if pad != "\n")
    line_ends = np.flatnonzero(np.frombuffer(data, np.uint8) == ord("\n"))
    numbers, lengths = np.arange(len(places)) + 1, lengths[:-1]
    if has_line_breaks := len(line_ends) > len(places):
        numbers = _first_lines(data, table, places, separator, usual_width, notices)
    lengths[np.diff(line_ends, prepend=-1)[numbers - 1] == 1] = 0  # a blank line, not a row of separators
    columns = [trimmed(cells) if is_padded or has_line_breaks else cells for cells in table.columns]
    return Grid(pa.table(columns, table.column_names), places, numbers, lengths)


def _parsed(data: bytes, separator: str, width: int) -> tuple[pa.Table, list[pyarrow.csv.InvalidRow]]:
    """The rows that have `width` cells, and the others."""
    names, others = list(map(str, range(width))), []

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        others.append(row)
        return "skip"

    table = pyarrow.csv.read_csv(
        pa.py_buffer(data),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=False,
            column_types=dict.fromkeys(names, TEXT),
            null_values=[""],
            strings_can_be_null=True,
        ),
    )
    return table, others


def _first_lines(
    data: bytes, table: pa.Table, places: np.ndarray, separator: str, width: int, notices: list[str]
) -> np.ndarray:
    """Where each row begins, in a file whose cells span lines."""
    breaks, suspects = np.zeros(len(table), dtype=int), dict[int, pa.Scalar]()
    for cells in table.columns:
        own, separators = (np.asarray(pc.count_substring(cells, c).fill_null(0)) for c in ("\n", separator))
        breaks += own
        suspects |= {
            at: cells[at] for at in np.flatnonzero((own > 0) & (separators >= max(width - 1, 1))).tolist()
        }
    numbers = np.cumsum(breaks[places] + 1) - breaks[places]
    if suspects:
        rows = numbers[np.isin(places, list(suspects))]
        as_quoted: bytes = str(suspects[min(suspects)]).replace('"', '""').encode()
        if as_quoted not in data:  # Arrow lets the opening quote of a later cell close a stray one
            raise TableError(_UNCLOSED.format(rows[0]))
        notices.append(
            f"A quoted cell in {rows_named(rows)} spans several lines that look like "
            "rows. It was read as one cell; check for a stray quote."
        )
    return numbers
