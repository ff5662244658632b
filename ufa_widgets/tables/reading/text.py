"""Words: their padding, the ones that mean a gap, and variants of one spelling."""

from __future__ import annotations

import unicodedata

import numpy as np

from .options import MISSING, listed, quoted

PADDING = " \t\r\n\v\f\0\u00a0\u2002\u2003\u2007\u2009\u200b\u200e\u200f\u202f\u3000\ufeff"

SPREADSHEET_ERRORS = frozenset({"#n/a", "#nv", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"})
# These mean a gap in any column; the next set only among numbers or dates.
GAPS_IN_TEXT = SPREADSHEET_ERRORS | {"", "n/a", "nan", "null", "?", "<na>", "\\n"}
GAPS = GAPS_IN_TEXT | {"na", "n.a.", "#na", ".", "nat", "-nan"}
# Probably gaps too, but "none" or a dash may stand for zero, so they earn a notice.
LIKELY_GAPS = frozenset({"none", "nil", "missing", "unknown", "nd", "n.d.", "-", "--", "–", "—", ".."})

_SPACES = dict.fromkeys(map(ord, "\u00a0\u2007\u2009\u202f"), " ")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}


def tidy(word: str) -> str:
    """One form for text that looks the same on screen."""
    return word if word.isascii() else unicodedata.normalize("NFC", word).translate(_SPACES)


def fold(word: str) -> str:
    return word.lower() if word.isascii() else tidy(word).translate(_FULL_WIDTH).lower()


def categories(name: str, words: list[str], counts: np.ndarray, notices: list[str]) -> list[str | None]:
    """Each distinct word as its commonest spelling, or None for a gap."""
    words = [tidy(word) for word in words]
    keys = [fold(word) for word in words]
    spelling: dict[str, str] = {}
    for index in np.argsort(-counts, kind="stable").tolist():
        if keys[index] not in GAPS_IN_TEXT:
            spelling.setdefault(keys[index], words[index])
    result = [spelling.get(key) for key in keys]

    column = f"Column {quoted(name)}"
    changed = [(word, kept) for word, kept in zip(words, result, strict=True) if word and word != kept]
    if gaps := [word for word, kept in changed if kept is None]:
        notices.append(f"{column}: {listed(gaps)} read as missing.")
    if merged := [f"{quoted(word)} as {quoted(kept)}" for word, kept in changed if kept]:
        more = f" and {len(merged) - 3:,} more" if len(merged) > 3 else ""
        notices.append(f"{column}: letter case is ignored, which reads {', '.join(merged[:3])}{more}.")
    if dotted := [word for key, word in spelling.items() if key[-1] in ".,;" and key[:-1] in spelling]:
        notices.append(
            f"{column}: {listed(dotted)} and the same without the last mark are separate categories. "
            "If they are one, correct the file."
        )
    if "na" in spelling:
        notices.append(f"{column}: {quoted(spelling['na'])} is a category. For a gap, list it in {MISSING}.")
    return result
