"""The Export menu: everything that the pair hands over, as downloads."""

from __future__ import annotations

import io
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.checks import one_of
from ufa_widgets.errors import UfaError
from ufa_widgets.evaluation.resampling.stability import RESAMPLES
from ufa_widgets.learning.parallel import Tick
from ufa_widgets.messages import PAGE
from ufa_widgets.models.exports.spreadsheet import predictions_csv
from ufa_widgets.models.model_file import MODEL_CLASSES, to_json
from ufa_widgets.reports.card import Card
from ufa_widgets.reports.report import Report
from ufa_widgets.study.hand_over.reporting import card_of, report_of
from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.study import Study
from ufa_widgets.widgets.core.background import Task
from ufa_widgets.widgets.core.link import Link, explain
from ufa_widgets.widgets.core.panel import Panel
from ufa_widgets.widgets.core.upload import TABLE_FILES, ReadingForm, Upload

_TO_SEND = "To send or print. They hold no data rows."
_TO_KEEP = "To keep. It opens here again."
_TO_RUN = "For programmers"


def _written(write: Callable[[io.BytesIO], None]) -> bytes:
    write(buffer := io.BytesIO())
    return buffer.getvalue()


def _model_as(form: str, write: Callable[[Any], str]) -> Callable[[Study], str]:
    def export(study: Study) -> str:
        result = study.session.result()
        text = write(result.deployable)
        result.on_export(form)
        return text

    return export


def _as_sql(dialect: str | None) -> Callable[[Study], str]:
    return _model_as("SQL", lambda model: model.to_sql(dialect) + "\n")


# By the end of the file's name: whom it is for, what the menu calls it, and how it is made.
EXPORTS: dict[str, tuple[str, str, Callable[[Study], str | bytes]]] = {
    "card.html": (_TO_SEND, "Card: one page, with a calculator", lambda study: study.card()),
    "report.html": (_TO_SEND, "Report, for reviewers", Study.report),
    "study.ufa": (_TO_KEEP, "Study, with its data rows and history", lambda study: _written(study.save_copy)),
    "model.json": (_TO_RUN, "Model as JSON", _model_as("JSON", to_json)),
    "model.sql": (_TO_RUN, "Model as SQL", _as_sql(None)),
    "postgres.sql": (_TO_RUN, "Model as SQL, for PostgreSQL", _as_sql("postgres")),
    "model.py": (_TO_RUN, "Model as Python", _model_as("Python", lambda model: model.to_python())),
    "program.lp": (_TO_RUN, "Integer program (LP file)", lambda study: _written(study.solve().write_lp)),
    "rebuild.py": (_TO_RUN, "Script that rebuilds this study", Study.to_script),
}


class ExportMenu(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-export")
        self._upload = Upload()
        self._notices: list[str] = []
        self._reading: ReadingForm | None = None
        self._refusal = ""
        self._reporter = self.worker("report")
        self._report: Task | None = None
        self._menu = self.view("header/export.html")
        self.children = [self._menu]

    def draw(self) -> None:
        if (report := self._report) and report.is_done:
            self._report = None
            self._download(f"{report.key}.html", report.value)
        self._menu.show(
            exports=EXPORTS,
            report=self._report,
            kind=MODEL_CLASSES[self.link.journal.timeline.state.form],
            limit=Upload.LIMIT,
            accepted=TABLE_FILES,
            reading=self._reading,
            refusal=self._refusal,
            notices=list(map(PAGE.reads, self._notices)),
        )

    def on_export(self, name: str) -> None:
        one_of("The export", name, tuple(EXPORTS))
        is_slow = name == "report.html" or (name == "card.html" and self.study.state.site is not None)
        if not is_slow:
            self._download(name, EXPORTS[name][2](self.study))
        elif self._report is None:
            self._start_paper(name.removesuffix(".html"), self.study.session.result())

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
            self._reading = ReadingForm(file)
            self.on_score()

    def on_option(self, name: str, value: str) -> None:
        if self._reading:
            self._reading.typed[name] = value

    def on_score(self) -> None:
        if (reading := self._reading) is None:
            return
        result, self._notices, self._refusal = self.study.session.result(), [], ""
        try:
            options = reading.options(self.link.decimal)
            csv, self._notices = predictions_csv(result.deployable, reading.file, options, keep="all")
        except UfaError as refusal:
            self._refusal = explain(refusal)
            return
        result.on_export("predictions")
        # Without a byte-order mark, Excel garbles every letter beyond ASCII.
        self._menu.download(f"{Path(reading.name).stem}-predictions.csv", csv.encode("utf-8-sig"))
