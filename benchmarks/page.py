"""The served page in Chromium: its first model, and a drag against a bare slider.

python benchmarks/page.py --data FOLDER
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import nbformat
import numpy as np
from common import print_head, print_row
from page_memory import MEGABYTE, total_memory, wait_for_rest
from playwright.sync_api import sync_playwright

from ufa_widgets import Study

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browsing import launch_browser, running, served, wait_until

BARE_SLIDER = """
import ipywidgets
slider = ipywidgets.FloatSlider(min=0, max=100, step=0.1, readout=False, layout={"width": "400px"})
label = ipywidgets.HTML("0").add_class("echo")
slider.observe(lambda change: setattr(label, "value", str(change.new)), "value")
ipywidgets.VBox([slider.add_class("bare"), label])
"""
# From the next pointer move to the frame after the text of every watched element has changed.
STOPWATCH = """selectors => { window.lap = new Promise((resolve) => {
    const texts = () => selectors.map((selector) => document.querySelector(selector).textContent);
    const before = texts();
    let started;
    addEventListener("mousemove", () => (started = performance.now()), { once: true, capture: true });
    const observer = new MutationObserver(() => {
        if (texts().some((text, index) => text === before[index])) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - started)));
    });
    observer.observe(document.body, { subtree: true, childList: true, characterData: true });
    setTimeout(() => { observer.disconnect(); resolve(null); }, 2000);
}) }"""
SOLVED = ".ufa-status[data-status=solved]"
# On the page while the curve, the refits or the ideas are being worked out.
WORKING = ".ufa-working"
TARGETS = {"support2_sepsis": "died_in_hospital", "adult": "income"}
SIZE = {"width": 1440, "height": 900}
LOADS, ROUNDS, MOVES = 7, 5, 12


def drag_laps(page, slider, watched, moves):
    slider.locator(".noUi-handle").hover()
    track = slider.locator(".noUi-base").bounding_box()
    page.mouse.down()
    laps = []
    for move in range(moves):
        page.evaluate(STOPWATCH, watched)
        page.mouse.move(track["x"] + track["width"] * (0.5 + 0.05 * (move % 7)), track["y"])
        laps.append(page.evaluate("window.lap"))
    page.mouse.up()
    answered = [lap for lap in laps if lap is not None]
    assert len(answered) > 0.8 * moves, "The watched text does not follow the slider."
    return answered


def bare_round_trip(browser, folder):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(BARE_SLIDER)])
    nbformat.write(notebook, folder / "bare.ipynb")
    command = [sys.executable, "-m", "voila", "bare.ipynb", "--no-browser", "--token", "--Voila.ip=127.0.0.1"]
    with running(command, folder) as server, browser.new_page() as page:
        # Voila's own template links style sheets on the internet.
        page.route(lambda url: "127.0.0.1" not in url, lambda route: route.abort())
        page.goto(server.url)
        page.wait_for_selector(".bare")
        return statistics.median(drag_laps(page, page.locator(".bare"), [".echo"], ROUNDS * MOVES))


def seconds_to_a_model(page, server):
    started = time.perf_counter()
    page.goto(server.url, wait_until="commit")
    page.wait_for_selector(".ufa-model .ufa-rule")
    page.wait_for_selector("#ufa-loading", state="hidden")
    return time.perf_counter() - started


def leave(page, server):
    page.goto("about:blank")
    wait_until(lambda: not server.kernels(), "the kernel to end")


def first_model(browser, server):
    """Seconds to a model on a first and a second visit; at rest, the kernel's USS and all processes' PSS."""
    with browser.new_page(viewport=SIZE) as page:
        first = seconds_to_a_model(page, server)
        page.wait_for_selector(SOLVED)
        page.wait_for_selector(".ufa-slider .noUi-handle")
        wait_for_rest(server)
        [kernel] = server.kernels()
        memory = kernel.memory_full_info().uss / MEGABYTE, total_memory(server)
        leave(page, server)
        second = seconds_to_a_model(page, server)
        leave(page, server)
    return first, second, *memory


def loads(browser, arguments, scratch):
    """Medians, leaving out the load that warms the server up."""
    with served(*arguments, cwd=tempfile.mkdtemp(dir=scratch)) as server:
        return np.median([first_model(browser, server) for _ in range(LOADS + 1)][1:], axis=0)


def edits(browser, path, scratch):
    """Each drag begins while the last model's background work is still running."""
    arguments = path, "--target", TARGETS[path.stem]
    with served(*arguments, cwd=scratch) as server, browser.new_page(viewport=SIZE) as page:
        page.goto(server.url)
        page.wait_for_selector(SOLVED)
        step = int(page.get_attribute(SOLVED, "data-step"))
        page.get_by_label("Find a variable").fill("age")
        page.get_by_label("New rule").fill("age is high [required]")
        page.wait_for_selector(".ufa-preview :text('covers')")
        started = time.perf_counter()
        page.keyboard.press("Enter")
        page.wait_for_selector(f"{SOLVED}[data-step='{step + 1}']")
        solved = time.perf_counter() - started
        laps, partner = [], Study.open(Path(scratch, f"{path.stem}.ufa"), author="Partner")
        for budget in range(13, 13 + ROUNDS):
            partner.set_options(budget=budget)
            page.wait_for_selector(f"{SOLVED}[data-step='{len(partner.history) - 1}']")
            page.wait_for_selector(WORKING)
            slider = page.locator(".ufa-slider-high").first
            laps += drag_laps(page, slider, [".ufa-tail-high", ".ufa-objective"], MOVES)
            page.wait_for_selector(SOLVED)
        started = time.perf_counter()
        partner.set_options(budget=10)
        page.wait_for_function("document.querySelector('.ufa-news')?.textContent.includes('budget: 10')")
        return statistics.median(laps), solved, time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder with the public tables")
    options = parser.parse_args()
    paths = {name: options.data.absolute() / f"{name}.csv" for name in TARGETS}
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        browser = launch_browser(playwright)
        print_head("Page", "First visit, s", "Second visit, s", "Kernel, MB", "With the server, MB")
        pages = {name: (path, "--target", TARGETS[name]) for name, path in paths.items()}
        for name, arguments in {"built-in": (), **pages}.items():
            print_row(name, *(f"{figure:.3g}" for figure in loads(browser, arguments, scratch)))
        bare = bare_round_trip(browser, Path(scratch))
        print_head(
            "Page", "Drag, ms", "Against bare", "Enter to the final model, s", "A partner's edit shown, s"
        )
        print_row("A bare slider", f"{bare:.0f}", "", "", "")
        for name, path in paths.items():
            drag, solved, shared = edits(browser, path, scratch)
            print_row(name, f"{drag:.0f}", f"{drag / bare:.1f}", f"{solved:.2f}", f"{shared:.2f}")


if __name__ == "__main__":
    main()
