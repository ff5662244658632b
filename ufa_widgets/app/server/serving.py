"""Serve the workbench: take a port, announce the address, and run until told to stop."""

from __future__ import annotations

import asyncio
import errno
import html
import os
import platform
import re
import signal
import socket
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tornado.netutil import bind_sockets

from ufa_widgets.errors import OptionError

from .home import HOME, home, server_token

_SECONDS_TO_OPEN = 30
THEMES = ("light", "dark")
DEFAULT_PORTS = range(8866, 8966)
# Several pages share the cores, and no matrix here is large enough to gain from threads.
_ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"], "1"
)


def serve(
    environment: Mapping[str, str],
    *,
    port: int | None = None,
    open_browser: bool = True,
    host: str = "127.0.0.1",
    base_url: str = "/",
    theme: str = "light",
) -> None:
    """Print the workbench's URL, token included, and serve it until Ctrl-C or SIGTERM.

    `environment` is added to that of each kernel. Kernels do not run in the caller's folder, so paths in it
    must be absolute. With `port=None` the server takes 8866 or the next free port; with 0, any free port.

    Raises `OptionError` if the address cannot be used or an option is malformed.
    """
    if theme not in THEMES:
        raise OptionError(f"There is no theme {theme!r}. Choose 'light' or 'dark'.")
    base_url = _normalised(base_url)
    sockets = _bind(host, port)
    token = server_token()
    url = f"http://{_url_host(host)}:{sockets[0].getsockname()[1]}{base_url}?token={token}"

    async def run(private_folder: Path, stop: threading.Event) -> None:
        of_kernels = {
            **_ONE_THREAD,
            "IPYTHONDIR": str(private_folder),  # A fresh folder keeps the user's start-up scripts out.
            **environment,
            "UFA_WIDGETS_TOKEN": token,  # The page puts it into the link that it offers for sharing.
            HOME: str(home()),
        }
        # Voila is slow to import. A bad option does not wait for that, and the parent gets ready meanwhile.
        from .forking import kernel_parent

        with kernel_parent(of_kernels) as parent:
            with _without_iri_checker():
                from .voila_app import WorkbenchVoila

            voila = WorkbenchVoila(of_kernels, private_folder, token=token, base_url=base_url, theme=theme)
            async with voila.serving(sockets, parent):
                print(f"ufa-widgets is running (Ctrl-C stops it) at {url}", flush=True)
                if open_browser:
                    threading.Thread(target=_open_in_browser, args=[url, stop]).start()
                # On Windows a signal does not wake a waiting loop, hence the polling.
                while not stop.is_set():
                    await asyncio.sleep(0.2)

    # ZeroMQ needs a selector loop, which is not the default on Windows.
    with (
        _stop_signal() as stop,
        tempfile.TemporaryDirectory(prefix="ufa-", ignore_cleanup_errors=True) as folder,
        asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner,
    ):
        runner.run(run(Path(folder), stop))


def _normalised(base_url: str) -> str:
    parts = [part for part in base_url.split("/") if part]
    if not all(re.fullmatch(r"[\w.~@%-]+", part, re.ASCII) and part.strip(".") for part in parts):
        raise OptionError(f"The base URL {base_url!r} is not a plain path. Give one such as /workbench/.")
    return "/".join(["", *parts, ""])


def _url_host(host: str) -> str:
    if host in ("", "0.0.0.0", "::"):
        return socket.gethostname()
    return f"[{host}]" if ":" in host else host


def _bind(host: str, port: int | None) -> list[socket.socket]:
    if port is not None and not 0 <= port <= 65535:
        raise OptionError(f"There is no port {port}. Choose one from 1 to 65535, or 0 for any free port.")
    for candidate in DEFAULT_PORTS if port is None else [port]:
        try:
            return bind_sockets(candidate, host)
        except OSError as error:
            # Windows answers "access denied" for a port that another program has reserved.
            denied = port is None and isinstance(error, PermissionError)
            if error.errno != errno.EADDRINUSE and not denied:
                raise OptionError(
                    f"Cannot listen on {host}, port {candidate}: {error.strerror}. Choose another address."
                ) from error
    busy = f"Ports {DEFAULT_PORTS[0]} to {DEFAULT_PORTS[-1]} are" if port is None else f"Port {port} is"
    raise OptionError(f"{busy} already in use. Choose another with --port, or 0 for any free port.")


@contextmanager
def _stop_signal() -> Iterator[threading.Event]:
    """Turn the signals that end a program into an event, so that none interrupts the clean-up."""
    stop = threading.Event()
    numbers = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGBREAK") if hasattr(signal, name)]
    # A closed terminal stops us too, unless nohup has asked to ignore it.
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    previous = {number: signal.signal(number, lambda *_: stop.set()) for number in numbers}
    try:
        yield stop
    finally:
        stop.set()
        for number, handler in previous.items():
            signal.signal(number, handler)


def _open_in_browser(url: str, stop: threading.Event) -> None:
    """Go through a private file: every user of the computer can read a browser's arguments.

    A browser in a snap can read neither the temporary folder nor hidden ones, so it lies in the home folder
    for a moment. A Windows browser can read no file of WSL, which has one user anyway.
    """
    place = Path.home() if os.access(Path.home(), os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="ufa-widgets-opening-", dir=place) as folder:
        redirect = Path(folder, "open.html")
        redirect.write_text(
            f'<meta http-equiv="refresh" content="0;url={html.escape(url)}">', encoding="utf-8"
        )
        address = url if "microsoft" in platform.release().lower() else redirect.as_uri()
        threading.Thread(target=webbrowser.open_new_tab, args=[address], daemon=True).start()
        stop.wait(_SECONDS_TO_OPEN)


@contextmanager
def _without_iri_checker() -> Iterator[None]:
    """Fail jsonschema's optional import of an IRI checker, which is slow to load and unused here."""
    modules: dict[str, Any] = sys.modules
    modules.setdefault("rfc3987_syntax", None)
    try:
        yield
    finally:
        if modules["rfc3987_syntax"] is None:
            del modules["rfc3987_syntax"]
