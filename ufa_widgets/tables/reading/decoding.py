"""Bytes to text."""

import io
import re

import chardet

from ufa_widgets.errors import TableError

from .options import ENCODING, advised
from .wording import quoted

# A table has too few words to tell code pages apart: with Cyrillic on this list, Größe can become GrцЯe.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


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
