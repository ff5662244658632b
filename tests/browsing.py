"""Start the real servers and drive their pages. Nothing here needs pytest, so scripts can use it too."""

from __future__ import annotations

import json
import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import nbformat
import psutil
from playwright.sync_api import Browser, Locator, Page, Playwright, expect

T = TypeVar("T")

COMMAND = str(Path(sysconfig.get_path("scripts")) / "ufa-widgets")
BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
START_SECONDS = 90
LOOPBACK_ONLY = "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost, EXCLUDE ::1"

# Each new window would load the address bar's own pages. Only the last such list counts, so Playwright's
# choices that bear on these tests are repeated after them.
UNUSED_FEATURES = (
    "WebUIOmniboxPopup,WebUIOmniboxAimPopup,AimEnabled,AvoidUnnecessaryBeforeUnloadCheckSync,"
    "DestroyProfileOnBrowserClose,HttpsUpgrades,LensOverlay,MediaRouter,NetworkTimeServiceQuerying,"
    "OptimizationHints,PaintHolding,PreconnectToSearch,ThirdPartyStoragePartitioning"
)


def find_chromium() -> str | None:
    """The browser that CHROMIUM names, or one on PATH. None leaves the choice to Playwright."""
    if named := os.environ.get("CHROMIUM"):
        return shutil.which(named) or named
    return next(filter(None, map(shutil.which, BROWSERS)), None)


def launch_browser(playwright: Playwright) -> Browser:
    return playwright.chromium.launch(
        executable_path=find_chromium(),
        # Only this machine can be reached. Intercepting requests instead would switch the cache off.
        args=[
            "--disable-gpu",
            "--disable-quic",
            f"--disable-features={UNUSED_FEATURES}",
            "--no-proxy-server",
            f"--host-resolver-rules={LOOPBACK_ONLY}",
        ],
        # Scroll bars take room from the layout, so tests and screenshots should have them.
        ignore_default_args=["--hide-scrollbars"],
    )


def wait_until(condition: Callable[[], T | None], what: str, *, seconds: float = 30) -> T:
    """Poll for a state outside the page, and return the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Waited {seconds} s for {what}.")
        time.sleep(0.05)
    return value


@dataclass
class Server:
    process: subprocess.Popen[bytes]
    log: Path
    home: Path
    url: str = ""  # with the token

    @property
    def address(self) -> str:
        """The URL without its token."""
        return self.url.partition("?")[0]

    @property
    def token(self) -> str:
        return self.url.rpartition("token=")[2]

    def output(self) -> str:
        """All that the server has printed, on both streams."""
        return self.log.read_text(encoding="utf-8", errors="replace")

    def descendants(self) -> list[psutil.Process]:
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(self.process.pid).children(recursive=True)
        return []

    def kernels(self) -> list[psutil.Process]:
        # On Windows a venv's python.exe starts the real one, so one connection file can have two processes.
        by_connection_file, forked = {}, []
        for child in self.descendants():
            with suppress(psutil.Error):
                command = child.cmdline()
                if "ipykernel_launcher" in " ".join(command):
                    by_connection_file[command[command.index("-f") + 1]] = child
                elif _is_kernel_parent(child) and child.ppid() == self.process.pid:
                    forked += child.children()
        return [*by_connection_file.values(), *forked]

    def kernel_parent(self) -> psutil.Process | None:
        return next(filter(_is_kernel_parent, psutil.Process(self.process.pid).children()), None)

    def kernel_count(self) -> int:
        return len(self.kernels())

    def assert_stops_quietly(self, stop: signal.Signals) -> None:
        """On this signal it ends with all its processes, having printed nothing but its URL."""
        if sys.platform == "win32":  # Windows ends a process without letting it clean up.
            self.process.terminate()
            return
        children = self.descendants()
        assert self.kernels()
        self.process.send_signal(stop)
        assert self.process.wait(15) == 0
        assert not psutil.wait_procs(children, timeout=5)[1]
        assert len(self.output().splitlines()) == 1, self.output()


def has_ended(process: psutil.Process) -> bool:
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def _is_kernel_parent(process: psutil.Process) -> bool:
    return "ufa_widgets.app.server.kernel_parent" in process.cmdline()


@contextmanager
def running(
    command: Sequence[str],
    cwd: str | Path | None = None,
    env: Mapping[str, str] | None = None,
    find_url: Callable[[Server], str | None] | None = None,
) -> Iterator[Server]:
    """Run any server for the length of a `with` block. By default its URL is the one that it prints."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        log = Path(scratch, "output.txt")
        environment = {**os.environ, "UFA_WIDGETS_HOME": str(Path(scratch, "home")), **(env or {})}
        Path(scratch, "home").mkdir()
        # A file, because a pipe that nobody reads would fill up and block the server.
        with log.open("wb") as sink:
            process = subprocess.Popen(
                command, cwd=cwd, env=environment, stdin=subprocess.DEVNULL, stdout=sink, stderr=sink
            )
        server = Server(process, log, Path(environment["UFA_WIDGETS_HOME"]))

        def started() -> str | None:
            if process.poll() is not None:
                raise RuntimeError(f"The server exited with status {process.returncode}.")
            return (find_url or _printed_url)(server)

        try:
            server.url = wait_until(started, "the server's URL", seconds=START_SECONDS)
            yield server
        except Exception as error:
            error.add_note(f"The server printed:\n{server.output()}")
            raise
        finally:
            _stop(server)
            print(server.output(), end="", file=sys.stderr)


def _stop(server: Server) -> None:
    children = server.descendants()
    server.process.terminate()
    try:
        server.process.wait(15)
    except subprocess.TimeoutExpired:
        server.process.kill()
        server.process.wait()
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.kill()


def _printed_url(server: Server) -> str | None:
    found = re.search(r"(http://\S+token=\w+)\s", server.output())
    return found[1] if found else None


def served(
    *cli_args: str | Path, cwd: str | Path | None = None, env: Mapping[str, str] | None = None
) -> AbstractContextManager[Server]:
    """Run `ufa-widgets serve` on a free port, with its own UFA_WIDGETS_HOME unless `env` names one."""
    return running([COMMAND, "serve", *map(str, cli_args), "--port", "0", "--no-browser"], cwd, env)


@contextmanager
def jupyterlab(cells: Sequence[str], folder: str | Path) -> Iterator[Server]:
    """Run JupyterLab in `folder`. The server's URL opens a notebook of these cells; see `run_notebook`."""
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(cell) for cell in cells],
        metadata={"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}},
    )
    nbformat.write(notebook, Path(folder, "notebook.ipynb"))
    token = secrets.token_hex(16)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as private:
        # The user's own kernels, settings and open tabs stay out of it.
        env = {
            name: str(Path(private, name))
            for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
        }
        settings = Path(env["JUPYTER_CONFIG_DIR"], "lab", "user-settings", "@jupyterlab")
        for plugin, values in {
            "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
            # Otherwise cells outside the window are not drawn.
            "notebook-extension/tracker": {"windowingMode": "none"},
        }.items():
            path = settings / f"{plugin}.jupyterlab-settings"
            path.parent.mkdir(parents=True)
            path.write_text(json.dumps(values))

        def notebook_url(server: Server) -> str | None:
            # JupyterLab names port 0 in its own messages, so ask the process what it listens on.
            for process in [psutil.Process(server.process.pid), *server.descendants()]:
                with suppress(psutil.Error):
                    for connection in process.net_connections("tcp"):
                        if connection.status == psutil.CONN_LISTEN:
                            port = connection.laddr.port
                            return f"http://127.0.0.1:{port}/lab/tree/notebook.ipynb?token={token}"
            return None

        command = [
            sys.executable,
            *("-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"),
            f"--IdentityProvider.token={token}",
            "--ServerApp.log_level=ERROR",
            "--LabApp.expose_app_in_browser=True",
            "--LabApp.news_url=None",
            "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
            "--LabApp.extension_manager=readonly",
        ]
        with running(command, folder, env, notebook_url) as server:
            yield server


def run_notebook(page: Page, lab: Server) -> None:
    """Open the notebook of `jupyterlab` and run all its cells. Fails if one of them raises."""
    page.goto(lab.url)
    page.wait_for_function(
        """() => {
            const kernel = window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel;
            return kernel?.connectionStatus === "connected" && kernel.status === "idle";
        }""",
        timeout=START_SECONDS * 1000,
    )
    page.evaluate(
        """async () => {
            await jupyterapp.restored;
            jupyterapp.shell.collapseLeft();
            await jupyterapp.commands.execute("notebook:run-all-cells");
        }"""
    )
    tracebacks = page.evaluate(
        """() => jupyterapp.shell.currentWidget.model.toJSON().cells
            .flatMap((cell) => cell.outputs ?? [])
            .flatMap((output) => output.traceback ?? [])"""
    )
    if tracebacks:
        raise AssertionError("A cell raised:\n" + "\n".join(tracebacks))


def drag(page: Page, slider: Locator, fraction: float, *, release: bool = True) -> None:
    """Drag a slider's handle to `fraction` of its track. With `release=False` the button stays down."""
    handle = slider.locator(".noUi-handle").first
    expect(handle).to_be_visible()
    handle.hover()
    track = slider.locator(".noUi-base").first.bounding_box()
    assert track is not None
    page.mouse.down()
    page.mouse.move(track["x"] + fraction * track["width"], track["y"] + track["height"] / 2, steps=8)
    if release:
        page.mouse.up()
