"""One page of a long list. The `pager` macro draws its controls."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Page:
    items: Any
    number: int
    first: int
    total: int

    @classmethod
    def of(cls, items: Any, number: int, size: int) -> Page:
        """`items` is anything that can be sliced. A number out of range gives the nearest page."""
        number = max(0, min(number, (len(items) - 1) // size))
        return cls(items[number * size : (number + 1) * size], number, number * size, len(items))

    @property
    def last(self) -> int:
        return self.first + len(self.items)
