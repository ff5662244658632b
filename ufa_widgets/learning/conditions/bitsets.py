"""Rows as bits, so that a rule's rows are an AND and their number a population count."""

from __future__ import annotations

import numpy as np

WORD = 64
# Small enough for the intermediate arrays to stay in the processor's cache.
_WORDS_AT_ONCE = 60_000


def to_words(rows: np.ndarray) -> np.ndarray:
    """Pack the last axis of a Boolean array into 64-bit words."""
    packed = np.zeros((*rows.shape[:-1], -(-rows.shape[-1] // WORD) * 8), dtype=np.uint8)
    packed[..., : -(-rows.shape[-1] // 8)] = np.packbits(rows, axis=-1, bitorder="little")
    return packed.view(np.uint64)


def to_int(rows: np.ndarray) -> int:
    """Python's integers are the fastest bit sets for one rule at a time."""
    return int.from_bytes(np.packbits(rows, bitorder="little").tobytes(), "little")


def int_to_rows(bits: int, rows: int) -> np.ndarray:
    raw = np.frombuffer(bits.to_bytes(-(-rows // 8), "little"), dtype=np.uint8)
    return np.unpackbits(raw, count=rows, bitorder="little")


def ints_to_words(sets: list[int], rows: int) -> np.ndarray:
    """The first `rows` bits of each integer."""
    words, mask = -(-rows // WORD), (1 << rows) - 1
    raw = b"".join((bits & mask).to_bytes(words * 8, "little") for bits in sets)
    return np.frombuffer(raw, dtype=np.uint64).reshape(len(sets), words)


def to_rows(words: np.ndarray, rows: int) -> np.ndarray:
    return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=-1, count=rows, bitorder="little")


def count_pairs(sets: np.ndarray, conditions: np.ndarray) -> np.ndarray:
    """For each of `sets` (one a row) and each of `conditions` (one a column), the rows that they share.

    There must be fewer than 65,536 rows.
    """
    words, width = conditions.shape
    if words * width * len(sets) <= _WORDS_AT_ONCE:
        return np.add.reduce(np.bitwise_count(sets[:, :, None] & conditions), axis=1, dtype=np.uint16)
    counts = np.zeros((len(sets), width), dtype=np.uint16)
    word_step = max(1, min(words, _WORDS_AT_ONCE // width))
    set_step = max(1, _WORDS_AT_ONCE // (width * word_step))
    for first in range(0, words, word_step):
        block = conditions[first : first + word_step]
        for start in range(0, len(sets), set_step):
            shared = sets[start : start + set_step, first : first + word_step, None] & block
            counts[start : start + set_step] += np.add.reduce(
                np.bitwise_count(shared), axis=1, dtype=np.uint16
            )
    return counts


def merge_rows(covers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Merge the rows that no candidate tells apart. `covers` has one candidate a line and one row a column.

    Returns each merged row's candidates, its size, and the merged row that each original row belongs to.
    """
    signatures = to_words(np.ascontiguousarray(covers.T))
    if signatures.shape[1] == 0:
        signatures = np.zeros((covers.shape[1], 1), dtype=np.uint64)
    keys = signatures if signatures.shape[1] == 1 else signatures.view(f"V{signatures.shape[1] * 8}")
    _, first, members, sizes = np.unique(
        keys[:, 0], return_index=True, return_inverse=True, return_counts=True
    )
    return covers[:, first].T.astype(bool), sizes, members
