"""`tables.cells` in SQL: a cell's number, and whether it is a given category, whatever the column's type.

All of it is in the part of the language that SQLite, DuckDB and PostgreSQL share, except `has_regex`.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from ufa_widgets.tables.columns.cells import PADDING
from ufa_widgets.tables.columns.column import Column

_DRESS = " \t\r\u00a0$€£%<>="
_DIGITS = "0123456789"
_WORDS = {"inf": "1e308", "infinity": "1e308", "-inf": "-1e308", "-infinity": "-1e308"}
# SQLite's parser gives up at about 30 nested calls.
_LETTERS_AT_ONCE = 8
_OTHER_CAPITALS = {"σ": "ς", "ß": "ẞ"}


def text_literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def number_in(cell: str, column: Column, has_regex: bool) -> str:
    """NULL for what is no number. A plain cast would make that 0 in SQLite, and an error elsewhere."""
    text = f"TRIM(CAST({cell} AS VARCHAR), '{_DRESS}')"
    pointed = f"LOWER(REPLACE({text}, ',', '.'))"
    ungrouped = (
        f"REPLACE({text}, ',', '')"
        if column.decimal == "."
        else f"REPLACE(REPLACE({text}, '.', ''), ',', '.')"
    )
    is_grouped, is_plain = (_by_regex if has_regex else _by_trimming)(text, pointed, column.decimal)
    value = _double(pointed)
    if not has_regex and not column.takes_true_and_false:
        # Only in SQLite is '1' unequal to 1, and only there does a number lose digits on its way to text.
        is_bare_in_sqlite = f"'1' <> 1 AND CAST({cell} AS VARCHAR) = {pointed}"
        value = f"CASE WHEN {is_bare_in_sqlite} THEN {_double(cell)} ELSE {value} END"
    words = _WORDS | ({"true": "1", "false": "0"} if column.takes_true_and_false else {})
    by_word = " ".join(f"WHEN '{word}' THEN {number}" for word, number in words.items())
    return (
        f"CASE WHEN {is_grouped} THEN {_double(ungrouped)} WHEN {is_plain} THEN {value} "
        f"ELSE {_double(f'CASE LOWER({text}) {by_word} END')} END"
    )


def is_among(cell: str, column: Column, keys: Sequence[str]) -> str:
    """NULL for NULL. The LOWER of SQLite, and of some PostgreSQL servers, knows only ASCII."""
    text = f"TRIM(CAST({cell} AS VARCHAR), {text_literal(PADDING)})"
    has_dotted_i = "İ" in "".join(column.categories or ("İ",))
    spellings = [form for key in keys for spelling in column.spellings(key) for form in _as_text(spelling)]
    if has_dotted_i:  # some programs lower İ to an i and a separate dot
        spellings += [s.replace("i", "i\u0307", 1) for s in spellings if s.startswith("i")]
    simple = [s for s in spellings if not _capitals(s, has_dotted_i)]
    tests = [f"LOWER({text}) IN ({', '.join(map(text_literal, simple))})"] if simple else []
    tests += [_spells(text, spelling, has_dotted_i) for spelling in spellings if spelling not in simple]
    return _any_of(tests)


def _by_regex(text: str, pointed: str, decimal: str) -> tuple[str, str]:
    grouped = (
        "(,[0-9]{2,3})*,[0-9]{3}([.][0-9]*)?"
        if decimal == "."
        else "[.][0-9]{3}(,[0-9]*|([.][0-9]{3})+(,[0-9]*)?)"
    )
    return (
        f"REGEXP_MATCHES({text}, '^-?[1-9][0-9]{{0,2}}{grouped}$')",
        f"REGEXP_MATCHES({pointed}, '^[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?$')",
    )


def _by_trimming(text: str, pointed: str, decimal: str) -> tuple[str, str]:
    group = "," if decimal == "." else "."
    unsigned = f"LTRIM({text}, '-')"
    grouped = [
        f"{text} || '{decimal}' LIKE '%_{group}___{decimal}%'",
        f"LTRIM(REPLACE(RTRIM({unsigned}, '{_DIGITS}'), '{group}', ''), '{_DIGITS}') IN ('', '{decimal}')",
        f"SUBSTR({unsigned}, 1, 4) LIKE '_%{group}%'",
        f"{unsigned} NOT LIKE '0%'",
    ]
    if decimal == ",":  # 1.234 alone may be a stored number, which has a point in any country
        grouped.append(f"({text} LIKE '%,%' OR {text} LIKE '%.___.___')")
    plain = [
        f"RTRIM(LTRIM(LTRIM({pointed}, '+-'), '{_DIGITS}.'), '{_DIGITS}') IN ('', 'e', 'e-', 'e+')",
        f"SUBSTR(LTRIM({pointed}, '+-.'), 1, 1) NOT IN ('', 'e')",
        f"{pointed} NOT LIKE '%.%.%'",
        f"SUBSTR({text}, 2, 1) NOT IN ('+', '-')",
        f"RTRIM({text}, 'eE+-') = {text}",
    ]
    return " AND ".join(grouped), " AND ".join(plain)


def _double(value: str) -> str:
    return f"CAST({value} AS DOUBLE PRECISION)"


def _as_text(key: str) -> list[str]:
    """The key, and how else a database writes that value."""
    if re.fullmatch(r"-?[0-9]+", key):
        return [key, f"{key}.0"]
    return [key, f"{key} 00:00:00"] if re.fullmatch(r"\d{4}-\d\d-\d\d", key) else [key]


def _capitals(key: str, has_dotted_i: bool) -> dict[str, str]:
    """The letters beyond ASCII that stand for one in `key`."""
    found = {"İ": "i"} if has_dotted_i and "i" in key else {}
    for letter in (letter for letter in key if not letter.isascii()):
        capital = letter.upper() if letter.upper().lower() == letter else ""
        found |= {other: letter for other in capital + _OTHER_CAPITALS.get(letter, "") if other != letter}
    return found


def _spells(text: str, key: str, has_dotted_i: bool) -> str:
    tests = [f"LENGTH({text}) = {len(key)}"]
    for start in range(0, len(key), _LETTERS_AT_ONCE):
        piece, part = (
            key[start : start + _LETTERS_AT_ONCE],
            f"SUBSTR({text}, {start + 1}, {_LETTERS_AT_ONCE})",
        )
        for capital, letter in _capitals(piece, has_dotted_i).items():
            part = f"REPLACE({part}, '{capital}', '{letter}')"
        tests.append(f"LOWER({part}) = {text_literal(piece)}")
    return " AND ".join(tests)


def _any_of(tests: list[str]) -> str:
    """In halves, since SQLite limits the depth of a chain of ORs."""
    if len(tests) > 100:
        tests = [_any_of(tests[: len(tests) // 2]), _any_of(tests[len(tests) // 2 :])]
    return f"({' OR '.join(tests)})"
