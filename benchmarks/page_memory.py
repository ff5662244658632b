"""The server's memory with a class's pages open in Chromium, each on a study of its own. Linux only.

python benchmarks/page_memory.py [--pages 15] [--dataset sepsis]

USS is a process's private memory, which is what one more visitor costs. PSS adds its share of common
libraries, so that the processes' figures add up.
"""

import argparse
import statistics
import sys
import time
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browsing import launch_browser, served, wait_until

SOLVED = ".ufa-status[data-status=solved]"
MEGABYTE = 10**6


def total_memory(server):
    processes = psutil.Process(server.process.pid), *server.descendants()
    return sum(process.memory_full_info().pss for process in processes) / MEGABYTE


def report(moment, server):
    kernels = [kernel.memory_full_info() for kernel in server.kernels()]
    uss, pss = ([getattr(kernel, kind) / MEGABYTE for kernel in kernels] or [0] for kind in ("uss", "pss"))
    print(
        f"{moment}: {len(kernels)} kernels, median USS {statistics.median(uss):.0f} MB, "
        f"PSS {statistics.median(pss):.0f} MB; with the server {total_memory(server):,.0f} MB",
        flush=True,
    )


def cpu_seconds(server):
    return sum(sum(kernel.cpu_times()[:2]) for kernel in server.kernels())


def wait_for_rest(server):
    """Tabs work in the background, so wait until the kernels have stopped computing."""
    before = 0
    while (now := cpu_seconds(server)) - before > 0.3:
        before = now
        time.sleep(1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=15)
    parser.add_argument("--dataset", default="sepsis")
    options = parser.parse_args()

    with sync_playwright() as playwright, served("--dataset", options.dataset) as server:
        browser = launch_browser(playwright)
        pages = [browser.new_page(viewport={"width": 1440, "height": 900}) for _ in range(options.pages)]
        for page in pages:
            page.set_default_timeout(180_000)
            page.goto(server.url)
            page.wait_for_selector(SOLVED)
        wait_for_rest(server)
        report("Opened", server)
        print(f"Opening took {cpu_seconds(server) / len(pages):.1f} CPU seconds a kernel")

        for page in pages:
            for tab in ("Flags", "Evaluate", "Rows", "History", "Data", "Build"):
                page.get_by_role("tab", name=tab).click()
                page.get_by_role("tab", name=tab, selected=True).wait_for()
        wait_for_rest(server)
        report("After every tab", server)

        before = cpu_seconds(server)
        time.sleep(10)
        print(f"Idle: {10 * (cpu_seconds(server) - before):.0f}% of one core for all kernels")

        for page in pages:
            page.goto("about:blank")
        wait_until(lambda: not server.kernels(), "the kernels to end")
        report("Closed", server)


if __name__ == "__main__":
    main()
