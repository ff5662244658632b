"""Columns of text, with one spelling for each value."""

from __future__ import annotations

import unicodedata

import numpy as np
import pandas as pd

from ..gaps import GAPS_ANYWHERE
from .columns import Column
from .options import loose_key
from .wording import listed, quoted


def read_texts(column: Column, notices: list[str]) -> pd.Series:
    encoded = column.cells.dictionary_encode()
    spellings = [_composed(text) for text in encoded.dictionary.to_pylist()]
    codes = encoded.indices.fill_null(len(spellings)).to_numpy()
    counts = np.bincount(codes, minlength=len(spellings) + 1)[:-1]
    values = np.full(len(spellings) + 1, np.nan, dtype=object)
    commonest: dict[str, str] = {}
    gaps, merged = [], []
    for index in np.argsort(-counts, kind="stable").tolist():
        spelling = spellings[index]
        key = loose_key(spelling)
        if key in GAPS_ANYWHERE:
            gaps.append(spelling)
            continue
        # "died." is "died", but the code "250." is not "250".
        key = key[:-1] if key[-1:] == "." and key[-2:-1].isalpha() else key
        values[index] = commonest.setdefault(key, spelling)
        if values[index] != spelling:
            merged.append(index)
    if gaps:
        notices.append(f"{column} has {listed(gaps)}, read as missing.")
    if "na" in commonest:
        notices.append(
            f"{column} has {quoted(commonest['na'])}, kept as a category. "
            'If it marks a gap, pass missing=["NA"] (--missing NA).'
        )
    if merged:
        notices.append(
            f"{column} spells some values in several ways. The commonest was used: "
            f"{listed([values[index] for index in merged])} for "
            f"{listed([spellings[index] for index in merged])}."
        )
    # pandas picks its own type for text, which differs between its versions.
    return pd.Series(values).take(codes).reset_index(drop=True)


def _composed(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("\u00a0", " ")
