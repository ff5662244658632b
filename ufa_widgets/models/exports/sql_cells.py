"""`columns.cells` in SQL. Each cell is read as text, so the type of its column makes no difference."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ufa_widgets.tables.columns.cells import PADDING
from ufa_widgets.tables.columns.column import Column

_DRESS = " \t\r\n\u00a0$€£%<>="
_DIGITS = "0123456789"
_WORDS = {"inf": "1e308", "infinity": "1e308", "-inf": "-1e308", "-infinity": "-1e308"}
# SQLite's parser gives up at about 30 nested calls.
_LETTERS_AT_ONCE = 8
_OTHER_CAPITALS = {"σ": "ς", "ß": "ẞ"}


def text_literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


class CellReader:
    """PostgreSQL refuses a query with any character that its database's encoding lacks.

    So its dialect writes characters that the model does not name as escapes. The engines share no escapes,
    and without a dialect such characters are left out, if the model `is_western`.
    """

    def __init__(self, dialect: str | None, columns: Sequence[Column]) -> None:
        self._dialect = dialect
        own = "".join(text for c in columns for text in (c.name, *(c.categories or ()), *c.order, *c.missing))
        own += "€" * any(column.dressed for column in columns) * (dialect is None)
        self._own = set(own + own.lower() + own.upper().replace("Ÿ", ""))  # Latin-1 has only the small ÿ
        self.is_western = dialect is None and own.encode("cp1252", "ignore").decode("cp1252") == own

    def named(self, column: Column) -> str:
        mark = "`" if self._dialect == "sqlite" else '"'
        return mark + column.name.replace(mark, mark * 2) + mark

    def number(self, column: Column) -> str:
        """NULL for what is no number. A plain cast would make that 0 in SQLite, and an error elsewhere."""
        cell, text = self.named(column), self._trimmed(column, _DRESS)
        pointed = f"LOWER(REPLACE({text}, ',', '.'))"
        ungrouped = (
            f"REPLACE({text}, ',', '')"
            if column.decimal == "."
            else f"REPLACE(REPLACE({text}, '.', ''), ',', '.')"
        )
        has_regex = self._dialect not in (None, "sqlite")
        is_grouped, is_plain = (self._by_regex if has_regex else _by_trimming)(text, pointed, column.decimal)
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

    def is_among(self, column: Column, keys: Sequence[str]) -> str:
        """NULL for NULL. The LOWER of SQLite, and of some PostgreSQL servers, knows only ASCII."""
        text, has_dotted_i = self._trimmed(column, PADDING), "İ" in "".join(column.categories or ("İ",))
        spellings = [form for key in keys for one in column.spellings(key) for form in _as_text(one)]
        if has_dotted_i:  # some programs lower İ to an i and a separate dot
            spellings += [s.replace("i", "i\u0307", 1) for s in spellings if s.startswith("i")]
        capitals = {
            spelling: {c: small for c, small in _capitals(spelling, has_dotted_i).items() if self._usable(c)}
            for spelling in spellings
            if self._usable(spelling) == spelling
        }
        simple = [s for s in capitals if not capitals[s] and (s.isascii() or self._dialect != "postgres")]
        tests = [f"LOWER({text}) IN ({', '.join(map(text_literal, simple))})"] if simple else []
        spells = self._spells_by_regex if self._dialect == "postgres" else _spells
        return _any_of(tests + [spells(text, s, capitals[s]) for s in capitals if s not in simple])

    def _usable(self, text: str) -> str:
        return "".join(c for c in text if not self.is_western or c <= "ÿ" or c in self._own)

    def _one_of(self, characters: str) -> str:
        """As a pattern for PostgreSQL. Windows-1252 has its euro sign at 0x80."""
        escaped = (
            c if c.isalnum() and c.isascii() or c in self._own and not c.isascii() else _escape(c)
            for c in dict.fromkeys(characters.replace("€", "€\x80"))
        )
        return f"[{''.join(escaped)}]"

    def _trimmed(self, column: Column, padding: str) -> str:
        text = f"CAST({self.named(column)} AS VARCHAR)"
        if self._dialect == "postgres":
            return f"REGEXP_REPLACE({text}, '^{self._one_of(padding)}+|{self._one_of(padding)}+$', '', 'g')"
        return f"TRIM({text}, {text_literal(self._usable(padding))})"

    def _spells_by_regex(self, text: str, key: str, capitals: dict[str, str]) -> str:
        cases = (c + c.upper() * c.isascii() + "".join(o for o in capitals if capitals[o] == c) for c in key)
        return f"{text} ~ '^{''.join(map(self._one_of, cases))}$'"

    def _by_regex(self, text: str, pointed: str, decimal: str) -> tuple[str, str]:
        matches = "{} ~ '^{}$'" if self._dialect == "postgres" else "REGEXP_MATCHES({}, '^{}$')"
        groups = (
            "(,[0-9]{2,3})*,[0-9]{3}([.][0-9]*)?"
            if decimal == "."
            else "[.][0-9]{3}(,[0-9]*|([.][0-9]{3})+(,[0-9]*)?)"
        )
        return (
            matches.format(text, "-?[1-9][0-9]{0,2}" + groups),
            matches.format(pointed, "[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)(e[-+]?[0-9]+)?"),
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


def _escape(character: str) -> str:
    return f"\\u{ord(character):04x}" if character <= "\uffff" else character


def _double(value: str) -> str:
    return f"CAST({value} AS DOUBLE PRECISION)"


def _as_text(key: str) -> list[str]:
    """The key, and how else a database writes that value."""
    if re.fullmatch(r"-?[0-9]+", key):
        return [key, f"{key}.0"]
    if "\n" in key:
        return [key.replace("\n", line_end) for line_end in ("\n", "\r\n", "\r")]
    return [key, f"{key} 00:00:00"] if re.fullmatch(r"\d{4}-\d\d-\d\d", key) else [key]


def _capitals(key: str, has_dotted_i: bool) -> dict[str, str]:
    """The letters beyond ASCII that stand for one in `key`."""
    found = {"İ": "i"} if has_dotted_i and "i" in key else {}
    for letter in (letter for letter in key if not letter.isascii()):
        capital = letter.upper() if letter.upper().lower() == letter else ""
        found |= {other: letter for other in capital + _OTHER_CAPITALS.get(letter, "") if other != letter}
    return found


def _spells(text: str, key: str, capitals: dict[str, str]) -> str:
    tests = [f"LENGTH({text}) = {len(key)}"]
    for start in range(0, len(key), _LETTERS_AT_ONCE):
        piece, part = (
            key[start : start + _LETTERS_AT_ONCE],
            f"SUBSTR({text}, {start + 1}, {_LETTERS_AT_ONCE})",
        )
        for capital, letter in capitals.items():
            part = f"REPLACE({part}, '{capital}', '{letter}')" if letter in piece else part
        tests.append(f"LOWER({part}) = {text_literal(piece)}")
    return " AND ".join(tests)


def _any_of(tests: list[str]) -> str:
    """In halves, since SQLite limits the depth of a chain of ORs."""
    if len(tests) > 100:
        tests = [_any_of(tests[: len(tests) // 2]), _any_of(tests[len(tests) // 2 :])]
    return f"({' OR '.join(tests)})"
