"""Past a limit the reader refuses quickly, in little memory."""

import io
import subprocess
import sys
import zipfile

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from ufa_widgets import limits
from ufa_widgets.errors import TableError
from ufa_widgets.tables.reading import read_table

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (15, 15))
from ufa_widgets.errors import TableError
from ufa_widgets.tables.reading import read_table
for path in sys.argv[1:]:
    try:
        print(read_table(path).shape)
    except TableError as error:
        print(error)
"""
CAPPED_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    "OMP_NUM_THREADS": "1",
    "ARROW_DEFAULT_MEMORY_POOL": "system",
}


def small_workbook(path, far_cell=None):
    book = openpyxl.Workbook()
    book.active.append(["a", "b"])
    book.active.append([1, 2])
    if far_cell:
        book.active[far_cell] = 1
    book.save(path)


@pytest.mark.skipif(sys.platform != "linux", reason="needs enforced resource limits")
def test_refusals_under_a_cap(tmp_path, monkeypatch):
    expected = {}

    def case(name, said):
        expected[tmp_path / name] = said
        return tmp_path / name

    with case("big.csv", "The file is over the limit").open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    case("tall.csv", "5,000,000 rows").write_bytes(b"a\n" + b"1\n" * (limits.MAX_ROWS + 1))
    case("wide.csv", "50,000 columns").write_bytes(b"a," * 5_000_000 + b"\n1,2\n")
    case("sparse.csv", "100,000,000 cells").write_bytes(b"a," * 40_000 + b"a\n" + b"1,2\n" * 10_000)
    case("cell.csv", "characters").write_bytes(b"a,b\n1," + b"x" * 1_000_000)
    small_workbook(case("far.xlsx", "far from the table"), "XFD1048576")
    small_workbook(path := case("packed.xlsx", "Unpacked"))
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("xl/padding.xml", "")
        archive.getinfo("xl/padding.xml").file_size = limits.MAX_UNPACKED_BYTES + 1
    pq.write_table(pa.table({"a": pa.nulls(limits.MAX_ROWS + 1, pa.int8())}), case("tall.parquet", "rows"))
    repeated = pa.DictionaryArray.from_arrays(pa.repeat(0, 100_000), ["x" * 100_000])
    pq.write_table(pa.table({"a": repeated}), case("long.parquet", "Unpacked"), store_schema=False)
    case("fine.csv", "(100000, 10)").write_bytes(b"a,b,c,d,e,f,g,h,i,j\n" + (b"1.5," * 9 + b"x\n") * 100_000)

    for name, value in CAPPED_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    run = subprocess.run(
        [sys.executable, "-c", CAPPED, *expected], capture_output=True, text=True, timeout=90
    )
    assert run.returncode == 0, run.stderr
    for said, line in zip(expected.values(), run.stdout.splitlines(), strict=True):
        assert said in line


def test_an_upload_is_held_to_the_file_limit(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 10)
    with pytest.raises(TableError, match="over the limit"):
        read_table(io.BytesIO(b"a,b\n1,2\n3,4\n"))
