"""Whether two tables hold the same people. Equal ids alone do not say so: two hospitals both count from 1."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ufa_widgets.tables.rows.table import Table

_CLEAR_Z, _FEWEST = 5.0, 10


def same_people(frame: pd.DataFrame, other: pd.DataFrame, ids: str | None) -> np.ndarray:
    """For each row, whether its person is in `other`. Some column must agree by id, beyond chance."""
    nobody = np.zeros(len(frame), dtype=bool)
    if ids is None or ids not in frame.columns or ids not in other.columns:
        return nobody
    tables = [Table.wrap(rows[[ids]]).categories(ids) for rows in (frame, other)]
    keys = [np.array([*found.keys, None], dtype=object)[found.codes] for found in tables]
    firsts = [
        pd.Series(np.arange(len(own)), own).loc[lambda s: s.index.notna() & ~s.index.duplicated()]
        for own in keys
    ]
    shared = firsts[0].index.intersection(firsts[1].index)
    if len(shared) < _FEWEST:
        return nobody
    for name in frame.columns.intersection(other.columns).drop(ids):
        pair = [
            rows[name].iloc[first[shared].to_numpy()].astype(object)
            for rows, first in zip((frame, other), firsts, strict=True)
        ]
        ours, theirs = pd.factorize(pd.concat(pair), use_na_sentinel=False)[0].reshape(2, -1)
        size = max(ours.max(), theirs.max()) + 1
        chance = np.bincount(ours, minlength=size) @ np.bincount(theirs, minlength=size) / len(shared) ** 2
        agree = np.mean(ours == theirs)
        # Ids that rise with the date agree a little with whatever else does.
        if agree - chance > max(_CLEAR_Z * np.sqrt(chance * (1 - chance) / len(shared)), (1 - chance) / 2):
            return np.asarray(pd.Index(keys[0]).isin(shared))
    return nobody
