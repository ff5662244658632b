"""The server as its user meets it: the token, the address, and the life of its kernels."""

import json
import signal
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import psutil
import pytest
from browsing import COMMAND, has_ended, running, served, wait_until
from playwright.sync_api import expect

from ufa_widgets.app.server.serving import serve
from ufa_widgets.errors import OptionError


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    """Started among Voila settings and a default kernel that would break it, were they heeded."""
    folder = tmp_path_factory.mktemp("served")
    (folder / "voila.json").write_text(json.dumps({"Voila": {"token": "", "base_url": "/elsewhere/"}}))
    (folder / "voila.py").write_text("raise SystemExit('voila.py was run')")
    kernel = folder / "kernels" / "python3" / "kernel.json"
    kernel.parent.mkdir(parents=True)
    kernel.write_text(json.dumps({"argv": ["no-such-python"], "display_name": "", "language": "python"}))
    with served(cwd=folder, env={"JUPYTER_PATH": str(folder)}) as server:
        yield server


@pytest.fixture
def server(shared_server):
    wait_for_kernels(shared_server, 0)
    return shared_server


def wait_for_kernels(server, count):
    wait_until(lambda: server.kernel_count() == count, f"{count} kernels")


def wait_for_widgets(page):
    expect(page.locator(".ufa-slider").first).to_be_visible()


def test_without_the_token_there_is_no_data_and_no_kernel(server, page):
    for url in (server.address, f"{server.address}?token=wrong"):
        page.goto(url)
        expect(page.get_by_label("Token")).to_be_visible()
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not the token")
    assert page.locator(".ufa-slider").count() == 0
    assert server.kernel_count() == 0


def test_the_page_fills_the_window_and_needs_nothing_from_outside(server, page):
    page.goto(f"{server.url}&theme=dark&template=classic")
    wait_for_widgets(page)
    expect(page).to_have_title("ufa-widgets")
    expect(page.locator("body.ufa-served")).to_have_attribute("data-jp-theme-light", "false")
    expect(page.locator("#ufa-loading")).to_have_count(0)
    assert page.evaluate("[document.body.scrollWidth, document.body.scrollHeight]") == [1440, 900]


@pytest.mark.parametrize("path", ["nowhere", "workbench.ipynb", "voila/files/workbench.ipynb"])
def test_no_file_is_served(server, page, path):
    assert page.goto(server.url.replace("?", f"{path}?")).status == 404
    expect(page.get_by_role("link", name="Go to the workbench")).to_be_visible()


def test_reloading_and_closing_leave_no_kernel(server, page):
    page.goto(f"{server.url}&dataset=sepsis")
    wait_for_widgets(page)
    (first,) = server.kernels()
    page.reload()
    wait_for_widgets(page)
    wait_for_kernels(server, 1)
    assert server.kernels() != [first]
    page.close()
    wait_for_kernels(server, 0)


def test_leaving_while_the_page_loads_leaves_no_kernel(server, page):
    page.goto(f"{server.url}&dataset=sepsis", wait_until="commit")
    wait_for_kernels(server, 1)
    page.goto("about:blank")
    wait_for_kernels(server, 0)
    assert len(server.output().splitlines()) == 1, server.output()


def test_it_listens_on_loopback_and_keeps_the_token_out_of_its_arguments(server):
    process = psutil.Process(server.process.pid)
    listening = {link.laddr.ip for link in process.net_connections() if link.status == psutil.CONN_LISTEN}
    assert listening == {"127.0.0.1"}
    assert server.token not in " ".join(process.cmdline())


def test_login_under_a_base_url_passes_the_query_and_environment_on_and_ctrl_c_is_quiet(page):
    script = (
        "from ufa_widgets.app.server.serving import serve;"
        "serve({'UFA_WIDGETS_STUDY': '${HOME}.ufa'}, port=0, open_browser=False, base_url='team/ufa')"
    )
    with running([sys.executable, "-c", script]) as server:
        assert urlsplit(server.url).path == "/team/ufa/"
        page.goto(f"{server.address[:-1]}?study=none&theme=dark")
        page.get_by_label("Token").fill(server.token)
        page.keyboard.press("Enter")
        expect(page.get_by_text("This link names no study on this server")).to_be_visible()
        page.goto("about:blank")
        wait_for_kernels(server, 0)
        page.goto(server.url)
        expect(page.get_by_text("The study file ${HOME}.ufa has been moved")).to_be_visible()
        server.assert_stops_quietly(signal.SIGINT)


@pytest.mark.skipif(sys.platform != "linux", reason="Kernels are forked on Linux only.")
def test_pages_open_without_the_kernels_parent(page):
    with served("--dataset", "sepsis") as server:
        page.goto(server.url)
        wait_for_widgets(page)
        (forked,) = server.kernels()
        assert forked.parent() == server.kernel_parent()
        server.kernel_parent().kill()
        wait_until(lambda: has_ended(forked), "the orphaned kernel to end")
        page.reload()
        wait_for_widgets(page)
        assert server.kernels()[0].ppid() == server.process.pid


def test_a_busy_port_gives_one_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        command = [COMMAND, "serve", "--port", str(port), "--no-browser"]
        ended = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert ended.returncode != 0
    (line,) = (ended.stdout + ended.stderr).splitlines()
    assert f"Port {port} is already in use" in line


@pytest.mark.parametrize("option", [{"port": -1}, {"port": 70_000}, {"theme": "blue"}, {"base_url": "/a b"}])
def test_a_bad_option_is_named(option):
    (value,) = option.values()
    with pytest.raises(OptionError, match=str(value)):
        serve({}, open_browser=False, **option)
