"""New rows that came from `read_table`, which judged each column by all its cells.

A model must read a cell alike in any company. So those judgements are undone, or else the rows are refused.
"""

from __future__ import annotations

from collections.abc import Mapping

import pandas as pd

from ufa_widgets.errors import TableError
from ufa_widgets.messages import ByAudience, Message
from ufa_widgets.tables.reading.options import DECIMAL
from ufa_widgets.tables.reading.record import NANOSECONDS_IN, ColumnReading, Reading

from .cells import cell_number, cell_text
from .column import DATE, YES_NO_NUMBERS, Column
from .numbers import column_numbers
from .values import category_key, factorize, format_number


def for_recipes(frame: pd.DataFrame, recipes: Mapping[str, Column]) -> pd.DataFrame:
    """`recipes` are by the frame's names for their columns."""
    if not frame.attrs:
        return frame
    readings, changed = Reading.of(frame).columns, {}
    units = {name: read.unit for name, read in readings.items() if read.unit}
    for name in (name for name in recipes if name in frame.columns and not recipes[name].formula):
        read = readings.get(name, ColumnReading())
        if read.labels:
            changed[name] = _labels_or_codes(frame[name], read, recipes[name])
        elif read.unit != (unit := recipes[name].unit) and {read.unit, unit} <= NANOSECONDS_IN.keys():
            nanoseconds = column_numbers(frame[name]) * NANOSECONDS_IN[read.unit]
            changed[name] = pd.Series(nanoseconds / NANOSECONDS_IN[unit], frame.index)
            units[name] = unit
        _check_judgements(frame[name], read, recipes[name])
    if changed:
        # Of the reader's record, only the units still describe it.
        frame = Reading(columns={n: ColumnReading(unit=units[n]) for n in units}).attach(
            frame.copy(deep=False)
        )
        for name, cells in changed.items():
            frame[name] = cells
    return frame


def _labels_or_codes(cells: pd.Series, read: ColumnReading, recipe: Column) -> pd.Series:
    """Words are matched by the file's own labels, since another file may number them differently."""
    known = recipe.known_keys
    takes_codes = recipe.numeric or (known and not recipe.aliases and all(map(str.isdecimal, known)))
    shown, wanted = dict(read.aliases), {}
    for code, label in reversed(read.labels):
        is_code = takes_codes or (category_key(code) in known and category_key(label) not in known)
        wanted[shown.get(code, code)] = code if is_code else label
    codes, distinct = factorize(cells)
    values = [wanted.get(cell_text(value), value) for value in distinct]
    if all(new is old or new == cell_text(old) for new, old in zip(values, distinct, strict=True)):
        return cells
    if recipe.numeric:
        values = [cell_number(value) for value in values]
    return (
        pd.Series([*values, None], dtype=float if recipe.numeric else object)
        .iloc[codes]
        .set_axis(cells.index)
    )


def _check_judgements(cells: pd.Series, read: ColumnReading, recipe: Column) -> None:
    is_converted = cells.dtype.kind in "iufM"
    judged = [] if recipe.stored == DATE else [*read.judged]
    if cells.dtype.kind in "iuf" and not recipe.numeric:  # as numbers, the codes 250.1 and 250.10 are one
        held = set(cells.unique())
        judged += [
            (key, format_number(n))
            for key in sorted(recipe.known_keys)
            if (n := cell_number(key, ",")) in held
        ]
    for written, taken in judged:
        # A column that has been made text since it was read is its owner's business.
        applies = is_converted or (written, taken) in read.aliases
        if applies and _meaning(recipe, written, recipe.decimal) != _meaning(recipe, taken, "."):
            as_text = ByAudience(f"types={{{str(cells.name)!r}: 'category'}}", page="that column as text")
            raise TableError(
                Message(
                    "cell_judged_by_others",
                    "In column {name!r}, {written!r} was read as {taken} because of the file's other cells, "
                    "but the model reads it otherwise. Read the file again with {option}.",
                    name=cells.name,
                    written=written,
                    taken=repr(taken) if taken else "missing",
                    option=DECIMAL if recipe.numeric and taken else as_text,
                )
            )


def _meaning(recipe: Column, text: str, decimal: str) -> str:
    if recipe.numeric:
        words = YES_NO_NUMBERS if recipe.takes_true_and_false else {}
        return format_number(words.get(category_key(text), cell_number(text, decimal)))
    return "" if (key := recipe.key(text)) in recipe.gap_keys else key
