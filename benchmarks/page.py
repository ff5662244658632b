"""The served page in Chromium: loading, a drag against a bare slider, and an edit's new model.

python benchmarks/page.py --data FOLDER
"""

import argparse
import statistics
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from playwright.sync_api import sync_playwright

from ufa_widgets import Study

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from browsing import launch_browser, running, served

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
TABLES = {
    "support2_sepsis": ("died_in_hospital", "age"),
    "adult": ("income", "age"),
    "golub": ("leukemia", None),
}


def drag_milliseconds(page, slider, watched, moves=60):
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
    assert len(answered) > 0.9 * moves, "The watched text does not follow the slider."
    return statistics.median(answered)


def bare_round_trip(browser, folder):
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(BARE_SLIDER)])
    nbformat.write(notebook, folder / "bare.ipynb")
    command = [sys.executable, "-m", "voila", "bare.ipynb", "--no-browser", "--token", "--Voila.ip=127.0.0.1"]
    with running(command, folder) as server, browser.new_page() as page:
        # Voila's own template links style sheets on the internet.
        page.route(lambda url: "127.0.0.1" not in url, lambda route: route.abort())
        started = time.perf_counter()
        page.goto(server.url)
        page.wait_for_selector(".bare")
        return time.perf_counter() - started, drag_milliseconds(page, page.locator(".bare"), [".echo"])


def measure(browser, path, target, variable, folder):
    size = {"width": 1440, "height": 900}
    with served(path, "--target", target, cwd=folder) as server, browser.new_page(viewport=size) as page:
        started = time.perf_counter()
        page.goto(server.url)
        page.wait_for_selector(".ufa-slider")
        loaded = time.perf_counter() - started
        page.wait_for_selector(SOLVED)
        if variable is None:
            return loaded, None, None, None
        page.get_by_label("Find a variable").fill(variable)
        page.get_by_label("New rule").fill(f"{variable} is high [required]")
        page.wait_for_selector(".ufa-preview :text('covers')")
        started = time.perf_counter()
        page.keyboard.press("Enter")
        page.wait_for_function(f"document.querySelector('{SOLVED}')?.dataset.step === '1'")
        solved = time.perf_counter() - started
        slider = page.locator(".ufa-slider-high").first
        drag = drag_milliseconds(page, slider, [".ufa-tail-high", ".ufa-objective"])
        page.wait_for_selector(SOLVED)
        partner = Study.open(Path(folder, f"{path.stem}.ufa"), author="Partner")
        started = time.perf_counter()
        partner.set_options(budget=10)
        page.wait_for_function("document.querySelector('.ufa-news')?.textContent.includes('Partner')")
        return loaded, solved, drag, time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder with the public tables")
    data = parser.parse_args().data.absolute()
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        browser = launch_browser(playwright)
        bare_load, bare = bare_round_trip(browser, Path(scratch))
        print(f"bare slider: loads in {bare_load:.1f} s, round trip {bare:.0f} ms")
        for name, (target, variable) in TABLES.items():
            loaded, solved, drag, shared = measure(browser, data / f"{name}.csv", target, variable, scratch)
            line = f"{name}: first cards in {loaded:.1f} s"
            if drag is not None:
                line += f", new model in {solved:.2f} s, drag {drag:.0f} ms = {drag / bare:.1f} times bare"
                line += f", a partner's edit shown in {shared:.2f} s"
            print(line)


if __name__ == "__main__":
    main()
