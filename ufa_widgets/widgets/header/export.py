"""The Export menu: everything that the pair hands over, as downloads."""

from __future__ import annotations

import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from ...checks import one_of
from ...models.exports.python import to_python
from ...models.exports.spreadsheet import column_types, predictions_csv
from ...models.exports.sql import to_sql
from ...study.study import Study
from ...tables.reading import read_with_notices
from ..core.link import Link
from ..core.panel import Panel
from ..core.upload import Upload


def _written(write: Callable[[Path], None]) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, "export"))
        return path.read_bytes()


# By the end of the file's name: what the menu calls it, and how it is made.
EXPORTS: dict[str, tuple[str, Callable[[Study], str | bytes]]] = {
    "report.html": ("Report, to read or print", Study.report),
    "model.json": ("Model as JSON", lambda study: study.solve().fitted.to_json()),
    "model.sql": ("Model as SQL", lambda study: to_sql(study.solve().rule_model) + "\n"),
    "model.py": ("Model as Python", lambda study: to_python(study.solve().rule_model)),
    "program.lp": ("Integer program (LP file)", lambda study: _written(study.solve().write_lp)),
    "rebuild.py": ("Script that rebuilds this study", Study.to_script),
    "study.ufa": ("Study, with its data rows", lambda study: _written(study.save_copy)),
}


class ExportMenu(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-export")
        self._upload = Upload()
        self._notices: list[str] = []
        self._drawn: list[str] | None = None
        self._menu = self.view("header/export.html")
        self.children = [self._menu]

    def draw(self) -> None:
        if self._drawn != self._notices:
            self._drawn = self._notices
            self._menu.show(exports=EXPORTS, limit=Upload.LIMIT, notices=self._notices)

    def on_export(self, name: str) -> None:
        content = EXPORTS[one_of("The export", name, tuple(EXPORTS))][1](self.study)
        stem = re.sub(r"\W+", "-", self.study.state.outcome.name).strip("-")[:60] or "ufa"
        self._menu.download(f"{stem}-{name}", content.encode() if isinstance(content, str) else content)

    def on_predict(self, name: str, size: int, start: int, content: bytes = b"") -> None:
        self._notices = []
        if (file := self._upload.receive(name, size, start, content)) is not None:
            model = self.study.solve().rule_model
            frame, self._notices = read_with_notices(file, types=column_types(model))
            self._menu.download(f"{Path(name).stem}-predictions.csv", predictions_csv(model, frame).encode())
