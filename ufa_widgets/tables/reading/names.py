"""Header cells to unique column names."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from .options import loose_key
from .wording import listed


def column_names(
    header: Sequence[str], positions: Iterable[int], known: Iterable[str], notices: list[str]
) -> list[str]:
    """A name for each cell of `header`. One that loosely matches a `known` name takes that spelling."""
    names = [" ".join(unicodedata.normalize("NFC", cell).split()) for cell in header]
    unnamed = {index: f"column {place + 1}" for index, place in enumerate(positions) if not names[index]}
    if unnamed and any(names):
        notices.append(f"Columns with no name were called {listed(list(unnamed.values()))}.")
    names = _made_unique([name or unnamed[index] for index, name in enumerate(names)], notices)
    present, known = set(names), list(known)
    exact = present.intersection(known)
    unmatched = {loose_key(name): name for name in known if name not in present}
    return [name if name in exact else unmatched.pop(loose_key(name), name) for name in names]


def _made_unique(names: list[str], notices: list[str]) -> list[str]:
    taken = set(names)
    uses: Counter[str] = Counter()
    unique, renamed = [], []
    for name in names:
        uses[name] += 1
        if uses[name] == 1:
            unique.append(name)
            continue
        while (numbered := f"{name} ({uses[name]})") in taken:
            uses[name] += 1
        taken.add(numbered)
        unique.append(numbered)
        renamed.append(numbered)
    if renamed:
        notices.append(f"Some columns share a name. The later ones were called {listed(renamed)}.")
    return unique
