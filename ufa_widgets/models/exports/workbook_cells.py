"""`columns.cells` as spreadsheet formulas that mean the same in every language's settings."""

from __future__ import annotations

from collections.abc import Callable, Mapping

from ufa_widgets.tables.columns.cells import CURRENCY_SIGNS, PADDING
from ufa_widgets.tables.columns.column import DATE, Column

# It takes a title and a formula, gives them a column, and returns its cell.
AddStep = Callable[[str, str], str]
_NO_DIGITS = dict.fromkeys("0123456789", "")


def number_formula(column: Column, cell: str, add_step: AddStep) -> str:
    bare = _swapped(
        f"LOWER({cell})", dict.fromkeys(PADDING[1:] + CURRENCY_SIGNS + "%<>=≤≥", " ") | {"−": "-"}
    )
    text = add_step(f"{column.name}: as text", f'IF(ISTEXT({cell}),TRIM({bare}),"")')
    unsigned = add_step(
        f"{column.name}: without its sign",
        f'IF(OR(LEFT({text})="-",LEFT({text})="+"),TRIM(MID({text},2,400)),{text})',
    )
    first, second = (".", ",") if column.decimal == "." else (",", ".")
    pointed = _with_mark(unsigned, first, second, _with_mark(unsigned, second, first, '""'))
    digits = add_step(f"{column.name}: with a decimal point", f'IF({unsigned}="","",{pointed})')
    # NUMBERVALUE alone would take a date or a time for a number.
    is_plain = (
        f'AND(ISNUMBER(FIND("|"&{_swapped(digits, _NO_DIGITS)}&"|","||.|e|.e|e-|.e-|e+|.e+|")),'
        f'ISNUMBER(FIND(LEFT(SUBSTITUTE({digits},".","")&"x"),"0123456789")),'
        f'ISERROR(FIND(RIGHT({digits}),"e+-")))'
    )
    size = f'IF({is_plain},_xlfn.NUMBERVALUE({digits},".",","),NA())'
    size = f'IF(OR({unsigned}="inf",{unsigned}="infinity"),9E+307,{size})'
    parsed = f'IFERROR(IF(LEFT({text})="-",-1,1)*{size},"")'
    if column.takes_true_and_false:
        parsed = f'IF({text}="true",1,IF({text}="false",0,{parsed}))'
    return f'IF(ISLOGICAL({cell}),IF({cell},1,0),IF(ISNUMBER({cell}),{cell},IF({text}="","",{parsed})))'


def category_formula(column: Column, cell: str, add_step: AddStep) -> str:
    day = f'YEAR({cell})&"-"&TEXT(MONTH({cell}),"00")&"-"&TEXT(DAY({cell}),"00")'
    number = day if column.stored == DATE else f'SUBSTITUTE({cell}&"",",",".")'
    lower = _swapped(f"LOWER({_swapped(cell, {'İ': 'i', 'ẞ': 'ß'})})", {"ς": "σ", "i\u0307": "i"})
    lower = _swapped(f"SUBSTITUTE({lower},CHAR(13)&CHAR(10),CHAR(10))", {"\r": "\n"})
    text = add_step(
        f"{column.name}: as text",
        f'IF(ISERROR({cell}),"",IF(ISLOGICAL({cell}),IF({cell},"true","false"),'
        f"IF(ISNUMBER({cell}),{number},{lower})))",
    )
    # TRIM would also close up the spaces within, so it only finds the first letter and the last.
    spaced = add_step(f"{column.name}: with plain spaces", _swapped(text, dict.fromkeys(PADDING[1:], " ")))
    start, last = f"FIND(LEFT(TRIM({spaced})),{spaced})", f"RIGHT(TRIM({spaced}))"
    times = f'(LEN({spaced})-LEN(SUBSTITUTE({spaced},{last},"")))/LEN({last})'
    end = f"FIND(CHAR(9),SUBSTITUTE({spaced},{last},CHAR(9),{times}))+LEN({last})"
    key = add_step(
        f"{column.name}: trimmed", f'IF(LEN(TRIM({spaced}))=0,"",MID({text},{start},{end}-{start}))'
    )
    is_whole = (
        f'AND(RIGHT({key},2)=".0",LEN({key})>2,{_swapped(key, _NO_DIGITS)}=IF(LEFT({key})="-","-.","."))'
    )
    is_midnight = f'AND(LEN({key})=19,MID({key},5,1)="-",RIGHT({key},8)="00:00:00")'
    return f"IF({is_whole},LEFT({key},LEN({key})-2),IF({is_midnight},LEFT({key},10),{key}))"


def _with_mark(text: str, decimal: str, group: str, otherwise: str) -> str:
    """The text with a point for `decimal`, if any `group` in it sets thousands apart."""
    whole = f'(FIND("{decimal}",{text}&"{decimal}")-1)'
    groups = f'LEN({text})-LEN(SUBSTITUTE({text},"{group}",""))'
    fits = (
        f'IF({groups}=0,TRUE,IFERROR(AND({groups}=INT({whole}/4),MID({text},{whole}-3,1)="{group}",'
        f'FIND("{group}",{text})>1,FIND("{group}",{text})<5,LEFT({text})<>"0"),FALSE))'
    )
    return f"IF({fits},{_swapped(text, {group: '', decimal: '.'})},{otherwise})"


def _swapped(text: str, swaps: Mapping[str, str]) -> str:
    for old, new in swaps.items():
        text = text if old == new else f"SUBSTITUTE({text},{_text(old)},{_text(new)})"
    return text


def _text(text: str) -> str:
    return f"CHAR({ord(text)})" if "" < text < " " else f'"{text}"'
