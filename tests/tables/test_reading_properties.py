"""Any input gives a frame or a TableError, and a table reads back equal in any dialect."""

import csv
import io

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from ufa_widgets.errors import TableError
from ufa_widgets.tables.reading import read_with_notices

quick = settings(max_examples=100, derandomize=True, deadline=None, database=None)

PIECES = [
    *',,,;\t\n\n\n"" .-%$(<)e01\r\0é²',
    "a",
    "NA",
    "1,234",
    "1.234",
    "1/2/2024",
    "31 Jan 24",
    "Total",
    "inf",
]
table_like = st.lists(st.sampled_from(PIECES), max_size=60).map("".join)
options = st.fixed_dictionaries(
    {},
    optional={
        "decimal": st.sampled_from(".,"),
        "header_row": st.integers(0, 3),
        "missing": st.just(["0", "a"]),
        "types": st.sampled_from([{"a": "number"}, {"a": "category"}]),
    },
)


@quick
@given(st.binary(max_size=200) | table_like.map(str.encode), options)
def test_any_bytes_give_a_frame_or_our_error(data, options):
    try:
        frame, _ = read_with_notices(io.BytesIO(data), **options)
    except TableError as error:
        assert "\n" not in str(error)
    else:
        assert frame.size and frame.columns.is_unique


rows = st.tuples(
    st.integers(-(10**18), 10**18),
    st.floats(allow_infinity=False),
    st.sampled_from(["Größe", "a, b", "c;d", 'say "no"', "two\nlines", "None"]),
    st.dates(pd.Timestamp("1900-01-01").date(), pd.Timestamp("2100-01-01").date()),
)


@quick
@given(
    st.lists(rows, min_size=1, max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from(".,"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from(["", "Cohort\n\n"]),
)
def test_a_table_reads_back_equal(rows, separator, decimal, line_end, quoting, encoding, title):
    text = io.StringIO(newline="")
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end, quoting=quoting)
    writer.writerow(["count", "dose", "note", "seen"])
    writer.writerows(
        (count, repr(dose).replace(".", decimal), note, seen) for count, dose, note, seen in rows
    )
    file = io.BytesIO((title + text.getvalue()).encode(encoding))
    frame, _ = read_with_notices(file, decimal=decimal, types={"dose": "number"})
    counts, doses, notes, dates = zip(*rows, strict=True)
    assert frame["count"].tolist() == list(counts)
    np.testing.assert_array_equal(frame["dose"], doses)
    assert frame["note"].tolist() == list(notes)
    assert frame["seen"].dt.date.tolist() == list(dates)
