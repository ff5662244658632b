"""The server's end of kernel_parent.py."""

from __future__ import annotations

import asyncio
import json
import os
import subprocess
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from typing import Any

import psutil
from jupyter_client.connect import KernelConnectionInfo
from jupyter_client.provisioning import LocalProvisioner

# Arrow's allocator would start a thread, and a process with threads should not fork.
_NO_THREAD = {"JE_ARROW_MALLOC_CONF": "background_thread:false"}


class KernelParent:
    def __init__(self, environment: Mapping[str, str]) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.kernel_parent"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            env={**os.environ, **_NO_THREAD, **environment},
            start_new_session=True,
        )
        self._one_at_a_time = ThreadPoolExecutor(1)

    async def fork(self, **request: Any) -> int | None:
        """The new kernel's process id, or None if the parent has ended."""
        return await asyncio.wrap_future(self._one_at_a_time.submit(self._ask, json.dumps(request)))

    def close(self) -> None:
        with self._process:
            self._process.kill()
            self._one_at_a_time.shutdown()

    def _ask(self, line: str) -> int | None:
        assert self._process.stdin and self._process.stdout
        with suppress(BrokenPipeError):
            self._process.stdin.write(f"{line}\n".encode())
        reply = self._process.stdout.readline()
        return int(reply) if reply else None


def kernel_parent(environment: Mapping[str, str]) -> AbstractContextManager[KernelParent | None]:
    """A running parent. Only on Linux is it safe to fork a process that has loaded NumPy."""
    return closing(KernelParent(environment)) if sys.platform == "linux" else nullcontext()


class _ForkedKernel(psutil.Process):
    """As much of a Popen as Jupyter asks for."""

    stdin = stdout = stderr = None

    def poll(self) -> int | None:
        with suppress(psutil.NoSuchProcess):
            return None if self.is_running() and self.status() != psutil.STATUS_ZOMBIE else 0
        return 0

    def wait(self, timeout: float | None = None) -> int:
        return 0  # Jupyter has polled until the end, and the exit code goes to the parent.

    def send_signal(self, sig: int) -> None:
        with suppress(psutil.NoSuchProcess):
            super().send_signal(sig)


class ForkingProvisioner(LocalProvisioner):
    """Has the parent fork the kernel. If the parent has been killed, the kernel starts the slow way."""

    kernel_parent: KernelParent

    async def launch_kernel(self, cmd: list[str], **kwargs: Any) -> KernelConnectionInfo:
        cwd = str(kwargs.get("cwd") or os.getcwd())
        pid = await self.kernel_parent.fork(arguments=cmd[cmd.index("-f") :], env=kwargs["env"], cwd=cwd)
        if pid is None:
            return await super().launch_kernel(cmd, **kwargs)
        self.process, self.pid, self.pgid = _ForkedKernel(pid), pid, pid  # type: ignore[assignment]
        return self.connection_info
