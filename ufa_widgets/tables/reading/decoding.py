"""Bytes to text."""

from __future__ import annotations

import codecs
import re

from ...errors import TableError
from .options import ENCODING_HINT
from .wording import cause, quoted

_SAMPLE_BYTES = 100_000
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_NOT_TEXT = f"The file is not CSV, Excel or Parquet. If it is text, name its encoding, as in {ENCODING_HINT}."


def decode(data: bytes, encoding: str | None, notices: list[str]) -> str:
    """The text, with \\n for every kind of line end."""
    marked = next((name for mark, name in _BYTE_ORDER_MARKS.items() if data.startswith(mark)), None)
    encoding = encoding or marked
    text = _decode_as(data, encoding) if encoding else _decode_unmarked(data, notices)
    start = text[:_SAMPLE_BYTES]
    if len(re.findall(r"[\x01-\x08\x0e-\x19]", start)) > 1 + len(start) // 50:
        raise TableError(_NOT_TEXT)
    # Old exports pad with NUL and end with Ctrl-Z.
    text = text.replace("\0", "").removeprefix("\ufeff").removesuffix("\x1a")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _decode_as(data: bytes, encoding: str) -> str:
    try:
        return data.decode(encoding)
    except (LookupError, ValueError) as error:
        raise TableError(
            f"The file cannot be read as {encoding!r} ({cause(error)}). Name its encoding, "
            f"as in {ENCODING_HINT}."
        ) from error


def _decode_unmarked(data: bytes, notices: list[str]) -> str:
    start = data[:_SAMPLE_BYTES]
    if b"\0\n" in start and b"\n\0" in start and start.count(0) > len(start) // 4:
        return _decode_as(data, "utf-16-be" if start[::2].count(0) > start[1::2].count(0) else "utf-16-le")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError as error:
        first_fault = error.start
    from charset_normalizer import from_bytes

    begin = max(data.rfind(b"\n", 0, first_fault) + 1, first_fault - 1000)
    lines = data[begin : begin + _SAMPLE_BYTES].splitlines()
    sample = b"\n".join(line for line in lines if not line.isascii())
    # Short Western text fits many code pages, so the most common one is tried first.
    match = from_bytes(sample, cp_isolation=["cp1252"], threshold=0.5).best() or from_bytes(sample).best()
    if match is None:
        raise TableError(_NOT_TEXT)
    text = _decode_as(data, match.encoding)
    example = re.search(r"\w{0,15}[^\x00-\x7f]\w{0,15}", str(match))
    notices.append(
        f"The file is not UTF-8 and was read as {match.encoding}, "
        f"giving {quoted(example[0] if example else '')}. "
        f"If letters look wrong, name the encoding, as in {ENCODING_HINT}."
    )
    return text
