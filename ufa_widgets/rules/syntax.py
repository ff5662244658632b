"""From text to a syntax tree, with errors that point at their place."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.resources import files

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken

from ufa_widgets.errors import RuleError
from ufa_widgets.limits import MAX_RULE_LENGTH, MAX_RULE_NESTING
from ufa_widgets.messages import ByAudience, Message
from ufa_widgets.tables.columns.column import Column

from .conditions import quote_name, unquote

# The first entry whose terminal the parser would accept names what is missing.
_EXPECTED = (
    ("STATE", "'high', 'low' or 'missing'"),
    ("AMOUNT", "a column name, a number or an opening bracket"),
    ("SIGN", "+, -, * or /, or a closing bracket if one is open"),
    ("VALUE", 'a value, as in cancer = yes or ward = "day care"'),
    ("BLANK", "a number, or ? to let the solver choose"),
    ("ELLIPSIS", "a condition, such as age > 60"),
    (
        "EQUALITY",
        "a comparison, such as > 4, = yes or is high; put a name with spaces or symbols in `backticks`",
    ),
    ("REQUIRED", "[weight 0.1], [required], [rejected], [exempt] or [tier NAME]"),
    ("RSQB", "a closing ]"),
    (
        "$END",
        "'and', 'or' or the end of the rule; write numbers like 50000 or 2.5, and quote a value with spaces",
    ),
    ("RPAR", "'and', a comma or a closing bracket"),
    ("NUMBER", "a number"),
    ("NAME", "a column name"),
    ("LPAR", "an opening bracket"),
    ("TIMES", "*"),
)
IN_QUOTES = r"`[^`]*`|\"[^\"]*\"|'[^']*'|“[^”]*”|‘[^’]*’"
_QUOTED = re.compile(IN_QUOTES + "|#.*")


@cache
def _parser() -> Lark:
    grammar = files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", start=["line", "formula"])


def error_at(text: str, position: int, problem: str) -> RuleError:
    """The page marks the place itself."""
    shown = text if len(text) <= 120 else "…" + text[max(0, position - 40) : position + 40] + "…"
    place = ByAudience(f" (at character {position + 1} of: {shown})")
    code, fields = getattr(problem, "code", "rule"), getattr(problem, "fields", {})
    return RuleError(
        Message(code, "{problem}{place}", **fields, problem=problem, place=place), text, position
    )


def syntax_tree(text: str, start: str, names: Iterable[str] = ()) -> Tree[Token]:
    """Parse one line. `names`, the table's columns, only make an error more helpful."""
    _check_size(text)
    parser = _parser().parse_interactive(text, start=start)
    try:
        parser.exhaust_lexer()
        return parser.feed_eof()
    except UnexpectedInput as failure:
        at_end = isinstance(failure, UnexpectedToken) and failure.token.type == "$END"
        position = len(text.rstrip()) if at_end else failure.pos_in_stream or 0
        accepted = parser.accepts()
    unquoted = _QUOTED.sub(" ", text).lower()
    awkward = [
        name for name in names if len(name) > 1 and name.lower() in unquoted and quote_name(name) != name
    ]
    if awkward:
        name = max(awkward, key=len)
        raise error_at(text, position, f"Put the column's name in backticks: {quote_name(name)}.")
    wanted = next((words for terminal, words in _EXPECTED if terminal in accepted), "a comparison")
    if at_end:
        unfinished = Message("rule_unfinished", "The rule ends too early. Expected {wanted}.", wanted=wanted)
        raise error_at(text, position, unfinished)
    raise error_at(
        text, position, f"Cannot read {text[position:].split()[0][:30]!r} here. Expected {wanted}."
    )


def with_labels_named(text: str, columns: Iterable[Column]) -> str:
    """The text with each label of several words, or name typed with spaces, as its column's name."""
    lowered = text.lower()
    names = {n: c.name for c in columns for n in c.nicknames if n in lowered and not n.isidentifier()}
    if not names:
        return text
    nicknames = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    return re.sub(
        rf"(?i)(?<!\w)({nicknames})(?!\w)|{_QUOTED.pattern}",
        lambda found: quote_name(names[found[1].lower()]) if (found[1] or "").lower() in names else found[0],
        text,
    )


def with_names_changed(text: str, start: str, names: Mapping[str, str]) -> str:
    """The same text about columns that have been renamed."""
    tokens = syntax_tree(text, start).scan_values(lambda t: isinstance(t, Token) and t.type.endswith("NAME"))
    for token in sorted(tokens, key=lambda token: -(token.start_pos or 0)):
        if (name := unquote(token) if token.type == "QUOTED_NAME" else str(token)) in names:
            text = text[: token.start_pos] + quote_name(names[name]) + text[token.end_pos :]
    return text


def _check_size(text: str) -> None:
    if len(text) > MAX_RULE_LENGTH:
        raise RuleError(
            f"The rule is too long: {len(text):,} characters, and the limit is {MAX_RULE_LENGTH:,}. "
            "Write it as several lines."
        )
    depth = 0
    for position, character in enumerate(_QUOTED.sub(lambda quoted: " " * len(quoted[0]), text)):
        depth += (character == "(") - (character == ")")
        if depth > MAX_RULE_NESTING:
            problem = f"Brackets nest deeper than the limit of {MAX_RULE_NESTING}. Write it as several lines."
            raise error_at(text, position, problem)
