"""`columns.cells` in SQL. Each cell is read as text, so the type of its column makes no difference."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator, Sequence

from ufa_widgets.tables.columns.cells import PADDING
from ufa_widgets.tables.columns.column import Column

_DRESS = " \t\r\n\u00a0$€£%<>="
_DIGITS = "0123456789"
_WORDS = {"inf": "1e308", "infinity": "1e308", "-inf": "-1e308", "-infinity": "-1e308"}
_TRUTHS = {"true": "1", "false": "0"}
_NUMBER_WITH = {".": "number", ",": "comma_number"}
# Only in SQLite is '1' unequal to 1, and only there does a number lose digits on its way to text.
_IS_SQLITE = "'1' <> 1"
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
        self._dialect, self._has_regex = dialect, dialect not in (None, "sqlite")
        own = "".join(text for c in columns for text in (c.name, *(c.categories or ()), *c.order, *c.missing))
        own += "€" * any(column.dressed for column in columns) * (dialect is None)
        self._own = set(own + own.lower() + own.upper().replace("Ÿ", ""))  # Latin-1 has only the small ÿ
        self.is_western = dialect is None and own.encode("cp1252", "ignore").decode("cp1252") == own

    def quoted(self, name: str) -> str:
        mark = "`" if self._dialect == "sqlite" else '"'
        return mark + name.replace(mark, mark * 2) + mark

    def named(self, column: Column) -> str:
        return self.quoted(column.name)

    def number(self, column: Column) -> str:
        """NULL for what is no number. A plain cast would make that 0 in SQLite, and an error elsewhere."""
        cell, text = self.named(column), self._trimmed(self._as_text(column), _DRESS)
        pointed = f"LOWER(REPLACE({text}, ',', '.'))"
        value = _double(pointed)
        if not self._has_regex and not column.takes_true_and_false:
            is_bare_in_sqlite = f"{_IS_SQLITE} AND {self._as_text(column)} = {pointed}"
            value = f"CASE WHEN {is_bare_in_sqlite} THEN {_double(cell)} ELSE {value} END"
        words = _WORDS | _TRUTHS if column.takes_true_and_false else _WORDS
        return self._parsed(text, pointed, column.decimal, value, words)

    def shared_steps(self, columns: Sequence[Column]) -> Iterator[str]:
        """From a table `ufa_cells` of texts to `ufa_read`, with what each means to these columns."""
        numeric, meanings = [column for column in columns if column.numeric], ["cell"]
        if len(numeric) < len(columns):
            meanings.append(f"{self._trimmed('cell', PADDING)} AS word")
        if not numeric:
            yield f"ufa_read AS (SELECT {', '.join(meanings)} FROM ufa_cells)"
            return
        for decimal in sorted({column.decimal for column in numeric}):
            number = self._parsed("t", "p", decimal, _double("p"), _WORDS)
            meanings.append(f"{_wrapped(number)} AS {_NUMBER_WITH[decimal]}")
        if any(column.takes_true_and_false for column in numeric):
            meanings.append(f"{_by_word('t', _TRUTHS)} AS truth")
        if not self._has_regex:
            is_real = "cell = CAST(CAST(cell AS REAL) AS VARCHAR)"
            meanings.append(f"CASE WHEN {_IS_SQLITE} THEN {is_real} END AS is_sqlite_real")
        text = f"SELECT cell, {self._trimmed('cell', _DRESS)} AS t FROM ufa_cells"
        yield f"ufa_texts AS (SELECT *, LOWER(REPLACE(t, ',', '.')) AS p FROM ({text}) AS bare)"
        yield "ufa_read AS MATERIALIZED (SELECT " + ",\n  ".join(meanings) + " FROM ufa_texts)"

    def shared_number(self, column: Column, row: str, read: str) -> str:
        """`row` names the table that has the column, and `read` its cell's row of `ufa_read`."""
        number = f"{read}.{_NUMBER_WITH[column.decimal]}"
        if column.takes_true_and_false:
            return f"COALESCE({number}, {read}.truth)"
        stored = _double(f"{row}.{self.named(column)}")
        return (
            number if self._has_regex else f"CASE WHEN {read}.is_sqlite_real THEN {stored} ELSE {number} END"
        )

    def _parsed(self, text: str, pointed: str, decimal: str, value: str, words: dict[str, str]) -> str:
        ungrouped = (
            f"REPLACE({text}, ',', '')" if decimal == "." else f"REPLACE(REPLACE({text}, '.', ''), ',', '.')"
        )
        is_grouped, is_plain = (self._by_regex if self._has_regex else _by_trimming)(text, pointed, decimal)
        return (
            f"CASE WHEN {is_grouped} THEN {_double(ungrouped)} WHEN {is_plain} THEN {value} "
            f"ELSE {_double(_by_word(text, words))} END"
        )

    def _as_text(self, column: Column) -> str:
        return f"CAST({self.named(column)} AS VARCHAR)"

    def is_among(self, column: Column, keys: Sequence[str], trimmed: str = "") -> str:
        """NULL for NULL. The LOWER of SQLite, and of some PostgreSQL servers, knows only ASCII."""
        text = trimmed or self._trimmed(self._as_text(column), PADDING)
        has_dotted_i = "İ" in "".join(column.categories or ("İ",))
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

    def _trimmed(self, text: str, padding: str) -> str:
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


def _by_word(text: str, words: dict[str, str]) -> str:
    branches = " ".join(f"WHEN '{word}' THEN {number}" for word, number in words.items())
    return f"CASE LOWER({text}) {branches} END"


def _wrapped(sql: str) -> str:
    """For SQL that has no space within a string."""
    return "\n    ".join(textwrap.wrap(sql, 112, break_long_words=False, break_on_hyphens=False))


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
