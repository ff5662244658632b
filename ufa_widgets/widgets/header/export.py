"""The Export menu: everything that the pair hands over, as downloads."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from ...checks import one_of
from ...errors import UfaError
from ...models.exports.spreadsheet import predictions_csv
from ...models.model_file import to_json
from ...models.rule_model import RuleModel
from ...study.study import Study
from ..core.link import Link
from ..core.panel import Panel
from ..core.reading_form import TABLE_FILES, ReadingForm
from ..core.upload import Upload


def _written(write: Callable[[Path], None]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, "export"))
        return path.read_bytes()


def _model_as(form: str, write: Callable[[RuleModel], str]) -> Callable[[Study], str]:
    def export(study: Study) -> str:
        result = study.solve()
        text = write(result.deployable)
        result.on_export(form)
        return text

    return export


# By the end of the file's name: what the menu calls it, and how it is made.
EXPORTS: dict[str, tuple[str, Callable[[Study], str | bytes]]] = {
    "report.html": ("Report, to read or print", Study.report),
    "model.json": ("Model as JSON", _model_as("JSON", to_json)),
    "model.sql": ("Model as SQL", _model_as("SQL", lambda model: model.to_sql() + "\n")),
    "model.py": ("Model as Python", _model_as("Python", lambda model: model.to_python())),
    "program.lp": ("Integer program (LP file)", lambda study: _written(study.solve().write_lp)),
    "rebuild.py": ("Script that rebuilds this study", Study.to_script),
    "study.ufa": ("Study, with its data rows", lambda study: _written(study.save_copy)),
}


class ExportMenu(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-export")
        self._upload = Upload()
        self._notices: list[str] = []
        self._reading: ReadingForm | None = None
        self._refusal = ""
        self._menu = self.view("header/export.html")
        self.children = [self._menu]

    def draw(self) -> None:
        self._menu.show(
            exports=EXPORTS,
            limit=Upload.LIMIT,
            accepted=TABLE_FILES,
            reading=self._reading,
            refusal=self._refusal,
            notices=self._notices,
        )

    def on_export(self, name: str) -> None:
        content = EXPORTS[one_of("The export", name, tuple(EXPORTS))][1](self.study)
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
        result, self._notices, self._refusal = self.study.solve(), [], ""
        try:
            options = reading.options(self.link.decimal)
            csv, self._notices = predictions_csv(result.deployable, reading.file, options, keep="all")
        except UfaError as refusal:
            self._refusal = str(refusal)
            return
        result.on_export("predictions")
        # Without a byte-order mark, Excel garbles every letter beyond ASCII.
        self._menu.download(f"{Path(reading.name).stem}-predictions.csv", csv.encode("utf-8-sig"))
