"""LibreOffice, R and two PMML evaluators. Each starts once for a list of jobs.

A job is an export's path, and a list of cells for each input. Its result has a list for each output.
"""

import csv
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
from databases import absent


def _program(name, what):
    return shutil.which(name) or absent(f"{what} is not installed: {name} is not on PATH")


def _run(*command, **options):
    done = subprocess.run(command, capture_output=True, timeout=600, **options)
    assert done.returncode == 0, done.stderr.decode(errors="replace")[:3000]
    return done.stdout


def recalculated(paths, folder):
    """Each workbook's sheets as LibreOffice works them out, as rows of values."""
    profile, out = (folder / "profile").as_uri(), folder / "recalculated"
    office = _program("soffice", "LibreOffice")
    _run(
        office,
        f"-env:UserInstallation={profile}",
        "--headless",
        "--convert-to",
        "xlsx",
        "--outdir",
        out,
        *paths,
    )
    books = (openpyxl.load_workbook(out / path.name, data_only=True) for path in paths)
    return [{sheet.title: [list(map(_unescaped, row)) for row in sheet.values] for sheet in b} for b in books]


def _unescaped(value):
    """openpyxl leaves this escape in a formula's result."""
    return value.replace("_x005F_", "_") if isinstance(value, str) else value


def type_into(path, columns):
    """Put cells into the first sheet as they are, as someone would who pastes them."""
    book = openpyxl.load_workbook(path)
    for place, cells in enumerate(columns.values(), 1):
        for row, value in enumerate(cells, 2):
            cell = book.worksheets[0].cell(row, place)
            cell.value = repr(value) if type(value) is float else value
            cell.data_type = {float: "n", str: "s"}.get(type(value), cell.data_type)
    book.save(path)


_R = """
for (job in commandArgs(TRUE)) {
  source(paste0(job, ".R"))
  cells <- read.csv(paste0(job, ".in"), header = FALSE, colClasses = "character", encoding = "UTF-8",
                    na.strings = "(gap)", blank.lines.skip = FALSE)
  data <- cells[-(1:2), , drop = FALSE]
  for (i in seq_along(data)) data[[i]] <- as.vector(data[[i]], cells[2, i])
  names(data) <- unlist(cells[1, ])
  said <- explain_model(data)
  stopifnot(identical(said$prediction, predict_model(data)))
  stopifnot(nrow(explain_model(data[0, , drop = FALSE])) == 0)
  stopifnot(identical(predict_model(data[1, , drop = FALSE]), said$prediction[1]))
  quoted <- lapply(said, function(x) paste0('"', gsub('"', '""', ifelse(is.na(x), "", as.character(x))), '"'))
  lines <- c(paste(names(said), collapse = ","), do.call(paste, c(quoted, sep = ",")))
  writeLines(enc2utf8(lines), paste0(job, ".out"), useBytes = TRUE)
}
"""


def in_r(jobs, folder, locale="C"):
    """A column of floats or of truths has that type there, and any other is text."""
    for path, columns in jobs:
        kinds = [{type(cell) for cell in cells} - {type(None)} for cells in columns.values()]
        modes = ["numeric" if k == {float} else "logical" if k == {bool} else "character" for k in kinds]
        rows = [
            [
                "(gap)" if cell is None else cell.hex() if mode == "numeric" else cell
                for cell, mode in zip(row, modes, strict=True)
            ]
            for row in zip(*columns.values(), strict=True)
        ]
        with path.with_suffix(".in").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows([columns, modes, *rows])
    (folder / "run.r").write_text(_R)
    names = [path.with_suffix("") for path, _ in jobs]
    _run(
        _program("Rscript", "R"),
        "--vanilla",
        "run.r",
        *names,
        cwd=folder,
        env=os.environ | {"LC_ALL": locale},
    )
    results = []
    for path, _ in jobs:
        with path.with_suffix(".out").open(encoding="utf-8", newline="") as file:
            results.append({name: cells for name, *cells in zip(*csv.reader(file), strict=True)})
    return results


# In a process of its own, since Java would stay in this one.
_PMML = {
    "jpmml_evaluator": """
from jpmml_evaluator import make_evaluator
def answers(path, frame):
    said = make_evaluator(path, backend="jpype").verify().evaluateAll(frame, parallelism=1)
    assert "errors" not in said, (path, said["errors"].dropna().tolist()[:1])
    return said
""",
    "pypmml": """
from pypmml import Model
def answers(path, frame):
    # Given a frame, it would round the numbers to ten digits.
    rows = json.dumps({"columns": list(frame), "data": frame.values.tolist()})
    return pandas.DataFrame(**json.loads(Model.load(path).predict(rows)), dtype=object)
""",
}
_PMML_JOBS = """
import json, sys, pandas
said = [answers(path, pandas.DataFrame(columns, dtype=object)) for path, columns in json.load(sys.stdin)]
json.dump([one.astype(object).where(one.notna(), None).to_dict("list") for one in said], sys.stdout)
"""
EVALUATORS = list(_PMML)


def _evaluator_folder(name="jpmml_evaluator"):
    spec = importlib.util.find_spec(name) or absent(f"The PMML evaluator {name} is not installed")
    return Path(spec.origin).parent


def in_pmml(jobs, evaluator):
    """JPMML also runs the check cases within each document."""
    _evaluator_folder(evaluator), _program("java", "Java, which the PMML evaluator needs,")
    given = json.dumps([(str(path), columns) for path, columns in jobs]).encode()
    quick_start = {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"}
    return json.loads(
        _run(sys.executable, "-c", _PMML[evaluator] + _PMML_JOBS, input=given, env=os.environ | quick_start)
    )


def pmml_schema():
    """PMML 4.4, from the evaluator's own library."""
    from lxml import etree

    with zipfile.ZipFile(next(_evaluator_folder().glob("dependencies/pmml-model-[0-9]*.jar"))) as library:
        return etree.XMLSchema(etree.fromstring(library.read("pmml.xsd")))
