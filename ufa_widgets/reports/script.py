"""The script that rebuilds a study. Users' text enters it only through `repr`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

_SCRIPT = '''"""Rebuilds a ufa-widgets study. Run it with the data file: python rebuild.py FILE"""

import sys
import warnings

import ufa_widgets as ufa

READING = {reading!r}
FINGERPRINT = {fingerprint!r}
OTHER_TABLE = "This is not the table that the study was made from: its fingerprint differs."


def rebuild(frame):
    study = {start}
    if study.fingerprint != FINGERPRINT:
        warnings.warn(OTHER_TABLE, ufa.TableWarning)
{edits}
    return study


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Give the data file: python rebuild.py FILE")
    warnings.filterwarnings("error", OTHER_TABLE)
    try:
        print(rebuild(ufa.read_table(sys.argv[1], **READING)).{solver}())
    except (ufa.UfaError, ufa.TableWarning) as failure:
        sys.exit(f"{{failure}} Check the file, and READING at the top of this script.")
'''


class Code(str):
    """An argument that is written as it stands."""

    def __repr__(self) -> str:
        return str(self)


def call(function: str, /, *values: Any, **named: Any) -> Code:
    arguments = [*map(repr, values), *(f"{name}={value!r}" for name, value in named.items())]
    return Code(f"{function}({', '.join(arguments)})")


def script(
    reading: Mapping[str, Any], fingerprint: str, start: Code, edits: Iterable[str], solver: str
) -> str:
    body = "\n".join(f"    {line}" for line in edits)
    return _SCRIPT.format(
        reading=dict(reading), fingerprint=fingerprint, start=start, edits=body, solver=solver
    )
