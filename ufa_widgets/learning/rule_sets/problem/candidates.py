"""The program's columns, and sets of them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

Ids = tuple[int, ...]  # a rule, as the sorted numbers of its conditions


class Candidate(NamedTuple):
    """One column of the program."""

    ids: Ids
    caught: int  # the described rows that it covers, as bits
    hit: int  # the other rows that it covers; 0 where only their mass matters
    hits: float  # their mass
    penalty: float  # for its distance from the templates and for its conditions
    completes: frozenset[int]  # the terms that it completes
    keeps: frozenset[int]  # those, and the terms whose one rule it is
    standalone: bool  # False when it may be selected only with a whole group, or not at all
    negations: int


Selection = tuple[Candidate, ...]


class Rank(NamedTuple):
    """Lower is better."""

    required_dropped: int
    excess: float
    value: float
    tie_break: float
    conditions: int
    negations: int
    texts: list[list[str]]


def size(selection: Iterable[Candidate]) -> int:
    return sum([len(candidate.ids) for candidate in selection])
