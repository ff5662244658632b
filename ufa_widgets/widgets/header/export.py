"""The Export menu: everything that the pair hands over, as downloads."""

from __future__ import annotations

import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.checks import one_of
from ufa_widgets.errors import TableError, UfaError, nearest
from ufa_widgets.evaluation.resampling.stability import RESAMPLES
from ufa_widgets.learning.parallel import Tick
from ufa_widgets.messages import PAGE
from ufa_widgets.models.exports.formats import DEFAULT_TABLE, Export, format_of
from ufa_widgets.models.exports.spreadsheet import predictions_csv
from ufa_widgets.models.model import Model
from ufa_widgets.models.model_file import MODEL_CLASSES
from ufa_widgets.reports.card import Card
from ufa_widgets.reports.report import Report
from ufa_widgets.study.hand_over.reporting import card_of, report_of
from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.study import Study
from ufa_widgets.tables.reading import read_cells
from ufa_widgets.widgets.core.background import Task
from ufa_widgets.widgets.core.link import Link, explain
from ufa_widgets.widgets.core.panel import Panel
from ufa_widgets.widgets.core.upload import TABLE_FILES, ReadingForm, Upload


def _written(write: Callable[[io.BytesIO], None]) -> bytes:
    write(buffer := io.BytesIO())
    return buffer.getvalue()


# For each purpose, by the end of the file's name: what the menu calls it, and how a study makes it.
# The model's own formats are made by `Export`.
MENU: dict[str, dict[str, tuple[str, Callable[[Study], str | bytes] | None]]] = {
    "To sign": {
        "card.html": ("Card: one page, with a calculator", lambda study: study.card()),
        "report.html": ("Report, for reviewers", Study.report),
    },
    "To use": {
        "model.xlsx": ("Model as Excel formulas", None),
        "model.R": ("Model as R", None),
        "model.py": ("Model as Python", None),
        "model.pmml": ("Model as PMML, for scoring engines", None),
        "model.json": ("Model as JSON, for ufa-widgets", None),
        "model.sql": ("Model as SQL", None),
    },
    "To check": {
        "check-cases.csv": ("Check cases, to test a copy", None),
        "study.ufa": ("Study, with its data rows and history", lambda study: _written(study.save_copy)),
        "rebuild.py": ("Script that rebuilds this study", Study.to_script),
        "program.lp": ("Integer program (LP file)", lambda study: _written(study.solve().write_lp)),
    },
}
_MAKERS = {name: make for entries in MENU.values() for name, (_, make) in entries.items()}


class ExportMenu(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-export")
        self._upload = Upload()
        self._notices: list[str] = []
        self._reading: ReadingForm | None = None
        self._renamed: dict[
            str, str
        ] = {}  # the model's columns that the file lacks, and what stands for each
        self._spare: list[str] = []
        self._refusal, self._table = "", DEFAULT_TABLE
        self._reporter = self.worker("report")
        self._report: Task | None = None
        self._menu = self.view("header/export.html")
        self.children = [self._menu]

    def draw(self) -> None:
        if (report := self._report) and report.is_done:
            self._report = None
            self._download(f"{report.key}.html", report.value)
        self._menu.show(
            exports=MENU,
            table=self._table,
            renamed=self._renamed,
            spare=self._spare,
            report=self._report,
            kind=MODEL_CLASSES[self.link.journal.timeline.state.form],
            limit=Upload.LIMIT,
            accepted=TABLE_FILES,
            reading=self._reading,
            refusal=self._refusal,
            notices=list(map(PAGE.reads, self._notices)),
        )

    def on_export(self, name: str) -> None:
        make = _MAKERS[one_of("The export", name, tuple(_MAKERS))]
        is_slow = name == "report.html" or (name == "card.html" and self.study.state.site is not None)
        if make is None:
            result, form = self.study.session.result(), format_of(name)
            content = Export(result.handed_over, table=self._table).content(form)
            result.on_export(form)
            self._download(name, content)
        elif not is_slow:
            self._download(name, make(self.study))
        elif self._report is None:
            self._start_paper(name.removesuffix(".html"), self.study.session.result())

    def on_table(self, value: str) -> None:
        self._table = value.strip() or DEFAULT_TABLE

    def on_cancel_report(self) -> None:
        self._reporter.cancel()
        self._report = None

    def _start_paper(self, paper: str, result: Result) -> None:
        """It takes many refits, so the page stays free. It is of the study as it is now, whatever follows."""
        journal = self.link.journal.as_it_is()

        def write(checkpoint: Checkpoint, tick: Tick) -> Card | Report:
            if paper == "card":
                return card_of(journal, result, checkpoint)
            return report_of(journal, result, RESAMPLES, None, checkpoint, tick)

        self._report = task = Task(paper, write, 0)

        def tick(done: int, total: int) -> None:
            task.share_done = done / total
            self.link.redraw_soon()

        def job(checkpoint: Checkpoint) -> None:
            try:
                task.value, task.is_done = task.work(checkpoint, tick).to_html(), True
                result.on_export(paper)
            except Exception:
                self._report = None if self._report is task else self._report
                raise
            self.link.redraw_soon()

        self._reporter.submit(job)

    def _download(self, name: str, content: str | bytes) -> None:
        stem = re.sub(r"\W+", "-", self.study.state.outcome.name).strip("-")[:60] or "ufa"
        self._menu.download(f"{stem}-{name}", content.encode() if isinstance(content, str) else content)

    def on_predict(self, name: str, size: int, start: int, content: bytes = b"") -> None:
        self._reading, self._notices, self._refusal = None, [], ""
        if (file := self._upload.receive(name, size, start, content)) is not None:
            self._reading, self._renamed = ReadingForm(file), {}
            self._reading.fill(self.link.journal.source.reading.options)
            self.on_score()

    def on_option(self, name: str, value: str) -> None:
        if self._reading:
            self._reading.typed[name] = value

    def on_map_column(self, name: str, value: str) -> None:
        if name in self._renamed:
            self._renamed[name] = value

    def on_score(self) -> None:
        if (reading := self._reading) is None:
            return
        result, self._notices, self._refusal = self.study.session.result(), [], ""
        try:
            options = reading.options(self.link.decimal)
            self._match_columns(result.deployable, reading.file, options)
            csv, self._notices = predictions_csv(
                result.deployable,
                reading.file,
                options,
                "all",
                self._renamed,
                self.link.journal.source.reading,
            )
        except UfaError as refusal:
            self._refusal = explain(refusal)
            return
        result.on_export("predictions")
        # Without a byte-order mark, Excel garbles every letter beyond ASCII.
        self._menu.download(f"{Path(reading.name).stem}-predictions.csv", csv.encode("utf-8-sig"))

    def _match_columns(self, model: Model, file: io.BytesIO, options: dict[str, Any]) -> None:
        needed = [column.name for column in model.inputs]
        theirs = list(read_cells(file, names=needed, **options).frame.columns)
        self._spare = [name for name in theirs if name not in needed]
        chosen = {own: name for own, name in self._renamed.items() if name in self._spare}
        self._renamed = {name: chosen.get(name, "") for name in needed if name not in theirs}
        if lacking := [repr(own) for own, name in self._renamed.items() if not name]:
            # A likely column is only offered: nothing is scored until someone has seen the choice.
            for own, name in self._renamed.items():
                free = (other for other in self._spare if other not in self._renamed.values())
                self._renamed[own] = name or nearest(own, free, cutoff=0.8) or ""
            raise TableError(
                f"The model needs a column {' and a column '.join(lacking)}. "
                "Choose it below, or change how the file is read."
            )
