"""A process that imports the page once, and forks a kernel for each line that the server sends it.

Its kernels start at once, and share the memory of all that it has imported. multiprocessing's fork server
would do the same, but it also runs the main module of whatever program called `serve`.
"""

from __future__ import annotations

import gc
import json
import os
import signal
import sys
from importlib import import_module
from typing import Any


def main() -> None:
    replies = os.dup(1)
    os.dup2(2, 1)  # Nothing that a library prints may be taken for a reply.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ["JPY_PARENT_PID"] = str(os.getpid())  # A kernel ends itself when this process has gone.
    _import_the_page()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Ended kernels need not be waited for.
    for line in sys.stdin:
        if os.fork() == 0:
            os.setsid()  # Signals for this kernel then reach its solver too, and no other kernel.
            os.write(replies, b"%d\n" % os.getpid())
            os.close(replies)
            _run_kernel(**json.loads(line))
            return


def _import_the_page() -> None:
    gc.disable()
    # Nobody debugs or completes code here.
    sys.modules.update(debugpy=None, jedi=None)  # type: ignore[call-overload]
    import_module("ipykernel.kernelapp")
    import_module(".page", __package__).prepare()
    # The collector writes to each object that it visits, which would give every kernel its own copy.
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()


def _run_kernel(arguments: list[str], env: dict[str, Any], cwd: str) -> None:
    import ipywidgets
    from ipykernel.kernelapp import IPKernelApp

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.environ.update(env)
    os.chdir(cwd)
    kernel = IPKernelApp.instance()
    kernel.initialize(arguments)
    ipywidgets.register_comm_target()  # It does this on import, but there was no kernel then.
    kernel.start()


if __name__ == "__main__":
    main()
