"""The kernels behind the served pages: which interpreter they run, and when they end."""

from __future__ import annotations

import asyncio
import os
import sys
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_client.manager import KernelManager
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from traitlets import Dict
from traitlets.config import Config

from .forking import ForkingProvisioner, KernelParent
from .home import VISITOR

# A page says when it closes. This is for those that could not: a crash, or a network that went away.
DISCONNECTED_SECONDS = 10 * 60

# Where kernels are not forked, every page load waits for this. Nobody debugs or completes code here, so those
# imports are blocked, and the garbage collector runs less often. An interrupt while starting is a shutdown.
_LAUNCHER = (
    "import gc, runpy, signal, sys; "
    "signal.signal(signal.SIGINT, signal.SIG_IGN); "
    "gc.set_threshold(50_000); "
    "sys.modules.update(debugpy=None, jedi=None); "
    "runpy.run_module('ipykernel_launcher', run_name='__main__')"
)

# At exit ipykernel closes sockets that its control thread may still be using, which prints a traceback.
_FINISH_CONTROL_FIRST = "import atexit; atexit.register(get_ipython().kernel.control_thread.join, 1.0)"

# A page request names its kernel in advance, so that the browser can start loading before the kernel is up.
kernel_of_request: ContextVar[str] = ContextVar("kernel_of_request")
visitor_of_request: ContextVar[str] = ContextVar("visitor_of_request")


class ThisInterpreter(KernelSpecManager):
    """Answers every request for a kernel with the running Python, whatever kernels the user installed."""

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        options = [
            "--HistoryManager.enabled=False",
            "--log-level=ERROR",
            f"--IPKernelApp.exec_lines={_FINISH_CONTROL_FIRST}",
        ]
        argv = [sys.executable, "-c", _LAUNCHER, "-f", "{connection_file}", *options]
        return KernelSpec(argv=argv, display_name="Python", language="python")


class PageKernels(AsyncMappingKernelManager):
    """One kernel for each open page."""

    environment = Dict().tag(config=True)
    shutdowns = Dict()
    loading = Dict()  # For each kernel whose page is still being built, an event that is set when it is.

    kernel_parent: KernelParent | None = None

    def pre_start_kernel(self, kernel_name: str | None, kwargs: Any) -> tuple[KernelManager, str, str]:
        kernel, name, kernel_id = super().pre_start_kernel(kernel_name, kwargs)
        if self.kernel_parent:
            forking = ForkingProvisioner(kernel_id=kernel_id, kernel_spec=kernel.kernel_spec, parent=kernel)
            forking.kernel_parent, kernel.provisioner = self.kernel_parent, forking
        return kernel, name, kernel_id

    async def start_kernel(self, **options: Any) -> str:  # type: ignore[override]
        options["env"] = {
            **options.get("env", os.environ),
            **self.environment,
            VISITOR: visitor_of_request.get(),
        }
        return await super().start_kernel(kernel_id=kernel_of_request.get(), **options)

    async def shutdown_kernel(self, kernel_id: str, now: bool = False, restart: bool = False) -> None:  # type: ignore[override]
        """Shut down once, however many ask: a closing page can say so in more than one way."""
        if kernel_id in self.loading and not now:
            # Voila never finishes a request whose kernel goes away under it.
            with suppress(TimeoutError):
                await asyncio.wait_for(self.loading[kernel_id].wait(), timeout=15)
        if kernel_id in self and kernel_id not in self.shutdowns:
            shutdown = asyncio.ensure_future(super().shutdown_kernel(kernel_id, now=now, restart=restart))
            shutdown.add_done_callback(lambda _: self.shutdowns.pop(kernel_id))
            self.shutdowns[kernel_id] = shutdown
        if kernel_id in self.shutdowns:
            await self.shutdowns[kernel_id]

    async def shutdown_pages(self) -> None:
        shutdowns = [self.shutdown_kernel(key, now=key in self.loading) for key in self.list_kernel_ids()]
        await asyncio.gather(*shutdowns, return_exceptions=True)

    @contextmanager
    def loading_page(self) -> Iterator[str]:
        """Name the kernel of the current request, and hold back its shutdown while the page is built."""
        kernel_id = str(uuid.uuid4())
        kernel_of_request.set(kernel_id)
        self.loading[kernel_id] = asyncio.Event()
        try:
            yield kernel_id
        finally:
            self.loading.pop(kernel_id).set()

    def notify_disconnect(self, kernel_id: str) -> None:
        """Count idleness from now, so that a page left open for an hour survives a brief disconnection."""
        super().notify_disconnect(kernel_id)
        if kernel_id in self:
            self.get_kernel(kernel_id).last_activity = datetime.now(UTC)  # type: ignore[attr-defined]


def kernel_config(environment: Mapping[str, str], private_folder: Path) -> Config:
    config = Config()
    config.VoilaConfiguration.kernel_spec_manager_class = ThisInterpreter
    config.VoilaConfiguration.multi_kernel_manager_class = PageKernels
    config.PageKernels.environment = dict(environment)
    config.PageKernels.cull_idle_timeout = DISCONNECTED_SECONDS
    config.PageKernels.cull_interval = 60
    config.PageKernels.cull_connected = False
    config.PageKernels.cull_busy = True
    config.KernelManager.shutdown_wait_time = 2.0
    # A restarted kernel would have no widgets, and no page would ever close it.
    config.KernelManager.autorestart = False
    # Other users cannot listen in on sockets in a private folder, but their paths must stay near 100 bytes.
    if os.name == "posix" and len(os.fsencode(private_folder)) <= 50:
        config.KernelManager.transport = "ipc"
    return config
