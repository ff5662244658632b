"""How the commands speak: results on standard output, and one line on standard error for anything else."""

from __future__ import annotations

import io
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

import click

from ufa_widgets.errors import SolverWarning, TableWarning, UfaError
from ufa_widgets.messages import COMMAND


class OneLineGroup(click.Group):
    """Turns each failure and each warning into one line, without click's usage block or a traceback."""

    def main(self, args: Sequence[str] | None = None, *rest: Any, **options: Any) -> NoReturn:  # type: ignore[override]
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # a console may lack the letters of a column's name
                stream.reconfigure(errors="backslashreplace")
        options["standalone_mode"] = False
        with warnings.catch_warnings():
            for category in (TableWarning, SolverWarning):
                warnings.simplefilter("default", category)
            warnings.showwarning = lambda message, *_, **__: warn(message)
            try:
                sys.exit(super().main(args, *rest, **options) or 0)
            except click.UsageError as failure:
                command = failure.ctx.command_path if failure.ctx else "ufa-widgets"
                _fail(f"{failure.format_message()} See '{command} --help'.", 2)
            except click.Abort:
                _fail("Interrupted.", 130)
            except UfaError as failure:
                _fail(failure)
            except OSError as failure:
                place = f" {os.fsdecode(failure.filename)}" if failure.filename else " the output"
                _fail(f"Cannot use{place}: {failure.strerror or failure}.")
            except MemoryError:
                _fail("There is not enough memory for this table. Use fewer rows or columns.")


def note(message: object, opening: str = "") -> None:
    click.echo(opening + one_line(COMMAND.reads(message)), err=True)


def warn(message: object) -> None:
    note(message, "Warning: ")


def _fail(message: object, status: int = 1) -> NoReturn:
    note(message, "Error: ")
    sys.exit(status)


def one_line(message: str) -> str:
    """Messages quote cells and names, which may hold line breaks and a terminal's control codes."""
    return "".join(c if c.isprintable() else " " for c in message.strip())
