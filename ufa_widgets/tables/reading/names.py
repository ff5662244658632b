"""Headers as unique column names."""

from __future__ import annotations

import re
from collections.abc import Iterable

from .options import listed, quoted
from .text import PADDING, fold, tidy


def name_key(name: str) -> str:
    return "".join(fold(name).split())


def column_names(headers: list[str], known: Iterable[str], notices: list[str]) -> list[str]:
    """Unique names, spelled as in `known` where they differ from it only by spaces or case."""
    headers = [re.sub(r"[\r\n]+", " ", tidy(header.strip(PADDING))) for header in headers]
    names = [header or f"column {index}" for index, header in enumerate(headers, 1)]
    if unnamed := [name for name, header in zip(names, headers, strict=True) if not header]:
        notices.append(f"Columns with no header were named {listed(unnamed)}.")

    taken = set(names)
    copies: dict[str, int] = {}
    for index, name in enumerate(names):
        if name not in copies:
            copies[name] = 1
            continue
        while names[index] in taken:
            copies[name] += 1
            names[index] = f"{name} ({copies[name]})"
        taken.add(names[index])
        notices.append(
            f"Several columns are named {quoted(name)}; a later one is now {quoted(names[index])}."
        )

    known = dict.fromkeys(known)
    if absent := {name_key(name): name for name in known if name not in taken}:
        names = [name if name in known else absent.pop(name_key(name), name) for name in names]
    return names
