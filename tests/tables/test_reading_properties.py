"""Any bytes give a frame or our own error, and a table survives every dialect."""

import csv
import io

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from ufa_widgets.errors import TableError
from ufa_widgets.tables.reading import parse_numbers, read_with_notices

quick = settings(max_examples=200, deadline=None, derandomize=True, database=None)
PIECES = [
    *',,;\t\n\n\r" .-%(0179ea\0é\ue000',
    "NA",
    "1,234",
    "1.234",
    "Total",
    "31/01/2024",
    "9999-99-99",
    "sep=",
]
tables = st.lists(st.sampled_from(PIECES), max_size=60).map(lambda pieces: "".join(pieces).encode())
options = st.fixed_dictionaries(
    {},
    optional={
        "decimal": st.sampled_from(".,"),
        "header_row": st.integers(0, 2),
        "missing": st.just(["1", "0.7"]),
        "types": st.just({"a": "number", "e": "category"}),
    },
)


def check(data, **options):
    try:
        frame, notices = read_with_notices(io.BytesIO(data), **options)
    except TableError as error:
        assert "\n" not in str(error)
    else:
        assert frame.size and frame.columns.is_unique
        assert not any("\n" in notice for notice in notices)


@quick
@given(st.binary(max_size=100) | tables, options)
def test_any_bytes(data, options):
    check(data, **options)


@settings(quick, max_examples=80)
@given(st.sampled_from(["to_excel", "to_parquet"]), st.floats(0, 1, exclude_max=True), st.integers(0, 255))
def test_damaged_binary_files(writer, place, byte):
    getattr(pd.DataFrame({"a": [1.5, 2], "b": ["x", "y"]}), writer)(file := io.BytesIO(), index=False)
    data = bytearray(file.getvalue())
    data[int(place * len(data))] = byte
    check(bytes(data))


@quick
@given(
    rows=st.lists(
        st.tuples(
            st.integers(-(2**63) + 1, 2**63 - 1),
            st.none() | st.floats(allow_nan=False, allow_infinity=False),
            st.sampled_from(["a, b", "c;d", 'say "e"', "größe", "f\ng"]),
        ),
        max_size=8,
    ),
    separator=st.sampled_from(",;\t|"),
    mark=st.sampled_from(".,"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    title=st.booleans(),
)
def test_dialects_read_back_equal(rows, separator, mark, encoding, ending, quoting, title):
    rows = [(1, 0.5, "h"), *rows]
    writer = csv.writer(text := io.StringIO(), delimiter=separator, lineterminator=ending, quoting=quoting)
    writer.writerows([["Cohort"], []] * title + [["count", "level", "word"]])
    writer.writerows([a, "" if b is None else repr(b).replace(".", mark), c] for a, b, c in rows)
    frame, _ = read_with_notices(io.BytesIO(text.getvalue().encode(encoding)))
    pd.testing.assert_frame_equal(
        frame, pd.DataFrame(rows, columns=["count", "level", "word"]), check_exact=True
    )


@quick
@given(st.lists(st.text() | tables.map(bytes.decode), max_size=3), st.floats(allow_nan=False))
def test_parse_numbers_never_raises_and_is_exact(words, number):
    assert parse_numbers(pd.Series(words, dtype=object)).dtype == np.float64
    assert parse_numbers(pd.Series([repr(number)]))[0] == number
