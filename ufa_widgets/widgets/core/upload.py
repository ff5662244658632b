"""Putting an uploaded file together from the pieces that view.js sends."""

from __future__ import annotations

import io

from ufa_widgets.errors import TableError
from ufa_widgets.limits import MAX_UPLOAD_BYTES


class Upload:
    LIMIT = MAX_UPLOAD_BYTES

    def __init__(self) -> None:
        self._file = io.BytesIO()

    def receive(self, name: str, size: int, start: int, content: bytes) -> io.BytesIO | None:
        """The whole file, once its last piece is in. The browser sends none of a file over the limit."""
        if size > self.LIMIT:
            raise TableError(
                f"{name} is too large to upload: {size / 1024**2:,.0f} MB, and the limit is "
                f"{self.LIMIT // 1024**2} MB. Save it as Parquet, or open it with: ufa-widgets serve FILE"
            )
        if start == 0:
            self._file = io.BytesIO()
        if start != self._file.tell() or start + len(content) > size:
            raise TableError(f"Part of {name} was lost on the way. Upload it again.")
        self._file.write(content)
        if self._file.tell() < size:
            return None
        file, self._file = self._file, io.BytesIO()
        file.name = name
        file.seek(0)
        return file
