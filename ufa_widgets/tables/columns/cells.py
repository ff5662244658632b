"""What one cell means, whatever its neighbours and its container.

The Python export is this text followed by a model's rules. So it uses no other module.
"""

NAN = float("nan")  # a gap: every comparison with it is false
PADDING = " \t\r\n\v\f\u00a0\u2007\u2009\u202f\u3000\u200b\u200e\u200f\ufeff"
CURRENCY_SIGNS = "$€£¥₹₩₽₺₪"
_CURRENCIES = ("US$", "R$", "A$", "C$", "USD", "EUR", "GBP", "CHF", *CURRENCY_SIGNS)
_BOUNDS = ("<=", ">=", "<", ">", "≤", "≥")
_FULL_WIDTH = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}
_PLAIN_FORMS = _FULL_WIDTH | str.maketrans("−–’￥￡￦\u00a0\u2007\u2009\u202f\u3000", "--'¥£₩     ")
_LONGEST_NUMBER = 400


def cell_number(cell: object, decimal: str = ".", single: bool = False) -> float:
    """The cell as a number, or NAN. `single` says that its column was stored as 32-bit floats."""
    if isinstance(cell, (str, bytes)):
        digits = undress(cell if isinstance(cell, str) else cell_text(cell))[0]
        value = with_mark(digits, decimal)
        # `decimal` settles only the cells that have two readings, such as 1,234.
        value = value if value == value else with_mark(digits, "," if decimal == "." else ".")
    else:
        try:
            value = float(cell)  # type: ignore[arg-type]
        except (TypeError, ValueError, OverflowError):
            return NAN
    return narrowed(value) if single or type(cell).__name__ in ("float32", "float16") else value


def cell_text(cell: object) -> str:
    """The cell as it is shown: without padding, and a whole number without its ".0"."""
    kind = type(cell).__name__
    if kind in ("bool", "bool_"):
        return "true" if cell else "false"
    if kind.startswith("float"):
        cell = cell_number(cell) + 0.0
    text = (cell.decode(errors="backslashreplace") if isinstance(cell, bytes) else str(cell)).strip(PADDING)
    is_whole = text.endswith(".0") and text.isascii() and text[:-2].removeprefix("-").isdigit()
    return text[:-2] if is_whole else text


def cell_key(cell: object) -> str:
    """What two cells must share to be one category. The empty key is a gap."""
    if cell is None or (not isinstance(cell, str) and str(cell) in ("nan", "NaN", "<NA>", "NaT")):
        return ""
    key = cell_text(cell).lower().replace("ς", "σ").replace("i\u0307", "i")
    key = key.replace("\r\n", "\n").replace("\r", "\n")  # saving a file can change its line ends
    is_midnight = len(key) == 19 and key[4] == key[7] == "-" and key.endswith("00:00:00")
    return key[:10] if is_midnight else key


def undress(text: str) -> tuple[str, str, bool]:
    """A number's sign, digits and marks, or no text; its unit; and whether it is a bound, like <0.01."""
    text = text.strip(PADDING).translate(_PLAIN_FORMS)
    if text.lower().removeprefix("-").removeprefix("+") in ("inf", "infinity", "∞"):
        return "-inf" if text[0] == "-" else "inf", "", False
    bracketed = text[:1] == "(" and text[-1:] == ")"
    bound, text = _leading(text[1:-1] if bracketed else text, _BOUNDS)
    sign, text = _leading(text, ("-", "+"))
    prefix, text = _leading(text, _CURRENCIES)
    inner_sign, text = _leading(text, ("-", "+"))
    suffix = next((unit for unit in ("%", *_CURRENCIES) if text.endswith(unit)), "")
    text = text.removesuffix(suffix).rstrip(" ")
    signs = sign + inner_sign + "-" * bracketed
    if text.endswith("-"):
        signs, text = signs + "-", text[:-1]
    if text[:1] == "(" and text[-1:] == ")":
        signs, text = signs + "-", text[1:-1]
    if " " in text or "'" in text:
        whole = text.replace(",", ".").partition(".")[0].replace("'", " ")
        text = whole.replace(" ", "") + text[len(whole) :] if _is_grouped(whole.split(" ")) else ""
    is_digits = text.strip("0123456789.,eE+-") == "" and text[:1] not in "eE+-"
    if not is_digits or len(signs) > 1 or len(text) > _LONGEST_NUMBER:
        return "", "", False
    return signs.strip("+") + text, prefix or suffix, bool(bound)


def with_mark(digits: str, decimal: str) -> float:
    """What `undress` left, read with this decimal mark; NAN if it cannot be."""
    group = "," if decimal == "." else "."
    if group in digits:
        whole, _, fraction = digits.removeprefix("-").partition(decimal)
        if fraction.strip("0123456789") or not _is_grouped(whole.split(group), in_lakhs=group == ","):
            return NAN
    try:
        return float(digits.replace(group, "").replace(decimal, "."))
    except ValueError:
        return NAN


def narrowed(value: float) -> float:
    """A fraction that is exactly a 32-bit float, as the decimal that it was written with: 1.2 again."""
    if value != value or abs(value) >= 2**24 or value.is_integer():
        return value
    spacing = 2.0 ** (max(int(value.hex().partition("p")[2]), -126) - 23)
    if not (value / spacing).is_integer():
        return value
    # Below a power of two, 32-bit floats lie twice as close.
    reach_inwards = spacing / 4 if abs(value) == spacing * 2**23 else spacing / 2
    for digits in range(1, 10):
        short = float(f"{value:.{digits}g}")
        if -reach_inwards < abs(short) - abs(value) < spacing / 2:
            return short
    return value


def _leading(text: str, choices: tuple[str, ...]) -> tuple[str, str]:
    found = next((choice for choice in choices if text.startswith(choice)), "")
    return found, text[len(found) :].lstrip(" ") if found else text


def _is_grouped(groups: list[str], in_lakhs: bool = False) -> bool:
    """Whether these are thousands; or, `in_lakhs`, the Indian groups of two before the last three digits."""
    first, middle, last = groups[0], {len(group) for group in groups[1:-1]}, groups[-1]
    fits = middle <= {3} or (in_lakhs and middle == {2} and len(first) < 3)
    return all(map(str.isdigit, groups)) and first[0] != "0" and len(first) <= 3 and len(last) == 3 and fits
