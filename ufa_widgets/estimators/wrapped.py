"""Keeping the meaning of `positive=` inside scikit-learn's wrappers.

`cross_val_predict` and the voting and stacking ensembles replace the labels by 0 and 1 before `fit`,
and tell the estimator nothing. With labels 1 and 2, `positive=1` would then silently mean the other class.
The only record of the real labels is the caller's encoder, so that is where they are looked up.
"""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np
import pandas as pd
from sklearn.preprocessing import LabelEncoder

from ufa_widgets.errors import TableError
from ufa_widgets.tables.columns.values import category_key


def as_encoded(positive: Any, y: pd.Series) -> Any:
    """`positive`, as the labels in `y` spell it."""
    if positive is None or y.dtype.kind not in "iu" or y.min() != 0:
        return positive
    keys = list(map(category_key, _labels_before_encoding()))
    if category_key(positive) in keys and y.max() < len(keys):
        return keys.index(category_key(positive))
    if isinstance(positive, str) and positive.lower() not in ("true", "false") and not positive[:1].isdigit():
        raise TableError(
            f"The outcome has no class {positive!r} to be the positive one: its labels are numbers from 0. "
            "If a scikit-learn wrapper has encoded them, run it with n_jobs=1, or pass "
            f"y == {positive!r} and leave positive= out."
        )
    return positive


def _labels_before_encoding() -> np.ndarray:
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_globals.get("__name__", "").startswith("sklearn."):
            own = vars(frame.f_locals["self"]) if hasattr(frame.f_locals.get("self"), "__dict__") else {}
            for value in (*frame.f_locals.values(), *own.values()):
                if isinstance(value, LabelEncoder) and hasattr(value, "classes_"):
                    return value.classes_
    return np.empty(0)
