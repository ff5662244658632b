"""Spellings of "no value", in lower case."""

_SPREADSHEET_ERRORS = ("#n/a", "#nv", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!")

GAPS_ANYWHERE = frozenset({"?", "n/a", "null", "nan", "<na>", "\\n", *_SPREADSHEET_ERRORS})
GAPS_AMONG_NUMBERS = GAPS_ANYWHERE | {"na", "n.a.", "-nan", "nat", "missing", ".", "..", "-", "--", "–", "—"}
# These are no evidence against a number column, but get a notice: "none" may have meant 0.
LIKELY_GAPS = frozenset(
    {"none", "nil", "unknown", "unk", "nd", "n.d.", "not done", "not measured", "pending"}
)
