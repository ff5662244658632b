"""Binder's settings start a workbench that answers the proxy and nobody else."""

import os
import runpy
import subprocess
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

from browsing import COMMAND, running
from traitlets.config import Config

SETTINGS = Path(__file__).parents[2] / "binder" / "jupyter_server_config.py"


def test_the_workbench_takes_the_proxys_token():
    config = Config()
    runpy.run_path(str(SETTINGS), {"get_config": lambda: config})
    proxy = config.ServerProxy.servers.get_value({})["workbench"]
    command = [part.format(port=0, base_url="/user/a/") for part in proxy["command"]]
    fetch = build_opener(ProxyHandler({})).open
    with running(command, env=proxy["environment"]) as server:
        assert server.address.endswith("/user/a/workbench/")
        with fetch(server.address) as refused:
            assert "/login" in refused.url
        # Binder sends its visitor to an address with the Jupyter server's token in it.
        with fetch(
            Request(f"{server.address}?token=binders", headers=proxy["request_headers_override"])
        ) as page:
            assert "/login" not in page.url and b"ufa-served" in page.read()


def test_a_guessable_token_is_refused():
    command = [COMMAND, "serve", "--no-browser", "--port", "0"]
    env = {**os.environ, "UFA_WIDGETS_TOKEN": "class"}
    ran = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60, check=False)
    assert ran.returncode and "at least 32" in ran.stderr
