"""Rows are recognised in another table when they are the same, and not when chance made them alike."""

import numpy as np
import pandas as pd
import pytest

from ufa_widgets.tables.rows.versions import match_rows, repeated_rows, rows_repeated

ROWS = 952
COARSE, MIDDLING, FINE = (2, 2, 3, 4), (2, 2, 3, 4, 60), (2, 3, 60, 5000, 5000, 5000)
any_grain = pytest.mark.parametrize("levels", [COARSE, MIDDLING, FINE])


def people(levels, seed=0):
    """Two tables of different people. The index says who is who."""
    random = np.random.default_rng(seed)
    both = pd.DataFrame({f"c{i}": random.integers(k, size=2 * ROWS) for i, k in enumerate(levels)})
    return both[:ROWS], both[ROWS:]


def shuffled(frame):
    return frame.sample(frac=1, random_state=0)


def edited(frame):
    frame = frame.copy()
    frame.iloc[15::40, 0] = 1 - frame.iloc[15::40, 0]
    return frame


NAMINGS = {
    "none": lambda frame: frame,
    "id": lambda frame: frame.assign(patient_id=frame.index * 7919 % 100_003),
    "text id": lambda frame: frame.assign(patient_id=[f"P{number:05}" for number in frame.index]),
    "counter": lambda frame: frame.assign(n=range(len(frame))),
    "text counter": lambda frame: frame.assign(n=[f"R{number}" for number in range(len(frame))]),
}


@any_grain
@pytest.mark.parametrize("naming", NAMINGS)
def test_strangers_are_all_new(levels, naming):
    for seed, order in enumerate((shuffled, lambda frame: frame.sort_values(list(frame)))):
        old, new = (NAMINGS[naming](order(frame)) for frame in people(levels, seed))
        assert (match_rows(old, new)[0] < 0).all()
        assert not rows_repeated(old, new).any()


@any_grain
@pytest.mark.parametrize("naming", ["none", "id", "counter"])
def test_a_table_with_new_rows_and_edited_cells_is_recognised(levels, naming):
    old, others = people(levels)
    longer, named = edited(pd.concat([old, others[:200]])), NAMINGS[naming]
    origins, changed = match_rows(named(old), named(longer))
    assert (origins.tolist(), changed) == ([*range(ROWS), *[-1] * 200], 24)
    origins, _ = match_rows(named(old), named(shuffled(longer)))
    assert (origins >= 0).sum() == ROWS
    if naming == "id" or levels == FINE:  # twins cannot be told apart otherwise
        assert origins.tolist() == old.index.get_indexer(shuffled(longer).index).tolist()


@any_grain
def test_renumbered_ids_do_not_hide_the_same_rows(levels):
    old = NAMINGS["id"](people(levels)[0])
    assert match_rows(old, old.assign(patient_id=old.patient_id + 10**6))[0].tolist() == list(range(ROWS))


def test_rows_that_replace_others_are_new():
    old, others = people(COARSE)
    new = pd.concat([old[100:], others[:100]])
    for named in (NAMINGS["id"], NAMINGS["none"]):
        assert match_rows(named(old), named(new))[0].tolist() == [*range(100, ROWS), *[-1] * 100]


@any_grain
def test_a_table_repeats_itself_whole_shuffled_or_in_large_part(levels):
    old = people(levels)[0]
    for new in (old, shuffled(old), old.iloc[:, :2]):
        assert rows_repeated(old, new).all() and repeated_rows(old, new) == ROWS
    part = shuffled(old)[:750]
    assert rows_repeated(old, part)[part.index].all() and repeated_rows(old, part) == 750


def test_a_few_repeated_rows_are_found_among_strangers():
    old, others = people(FINE)
    assert np.flatnonzero(rows_repeated(old, pd.concat([others, old[40:60]]))).tolist() == [*range(40, 60)]
