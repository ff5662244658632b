"""A page says when it is cut off, comes back by itself, and finds its visitor's studies again."""

import signal
import socket
import sys

import pytest
from browsing import COMMAND, has_ended, running, served, wait_until
from playwright.sync_api import expect
from workbench_page import add_rule, open_studies, open_tab, open_workbench, shown_rules, wait_for_model

import ufa_widgets as ufa
from ufa_widgets.rules.words import labelled


@pytest.mark.long
def test_two_pages_outlive_a_restart_and_a_dead_kernel_and_no_process_outlives_the_server(new_page, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    command = [COMMAND, "serve", "--dataset", "sepsis", "--no-browser", "--port", str(port)]
    home = {"UFA_WIDGETS_HOME": str(tmp_path)}
    with running(command, env=home) as server:
        first = open_workbench(new_page(), server.url)
        expect(first.locator(".ufa-saved")).to_have_text("no edits yet")
        second = open_workbench(new_page(), first.locator(".ufa-share").input_value())
        assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["token"]
        add_rule(first, "heart_rate > 130")
        expect(second.locator(".ufa-line")).to_have_count(3)
        expect(first.locator(".ufa-saved")).to_have_text("saved")
        bookmark = first.url.replace(f"token={server.token}", "")
        second.get_by_label("New rule").fill("glucose > 7")
        server.assert_stops_quietly(signal.SIGTERM)
        for page in (first, second):
            expect(page.locator(".ufa-offline")).to_be_visible()
            expect(page.locator(".ufa-saved")).to_be_hidden()
    second.keyboard.type("00\n")
    expect(second.locator(".ufa-rule-input input")).to_have_value("glucose > 7")
    with running(command, env=home) as server:
        for page in (first, second):
            expect(page.locator(".ufa-offline")).to_have_count(0)
            expect(page.locator(".ufa-line")).to_have_count(3)
        expect(second.get_by_label("New rule")).to_have_value("glucose > 7")
        second.goto("about:blank")
        open_workbench(first, bookmark)
        for kernel in server.kernels():
            kernel.kill()
        expect(first.locator(".ufa-offline")).to_be_visible()
        expect(first.locator(".ufa-offline")).to_have_count(0)
        wait_for_model(first)
        add_rule(first, "glucose > 700")
        expect(first.locator(".ufa-line")).to_have_count(4)
        if sys.platform == "linux":
            children = server.descendants()
            server.process.kill()
            wait_until(lambda: all(map(has_ended, children)), "the server's processes to end")


@pytest.mark.long
def test_after_a_restart_a_typed_label_can_be_saved_and_changed_data_is_offered(page, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    frame = ufa.load_dataset("sepsis").frame[["age", "lactate", "died"]]
    frame[:1900].to_csv(tmp_path / "ward.csv", index=False)
    command = [COMMAND, "serve", "ward.csv", "--target", "died", "--no-browser", "--port", str(port)]
    home, label = {"UFA_WIDGETS_HOME": str(tmp_path)}, page.get_by_label("Label of age")
    with running(command, tmp_path, home) as server:
        open_tab(open_workbench(page, server.url), "Data")
        label.fill("Age at entry")
    frame.to_csv(tmp_path / "ward.csv", index=False)
    expect(page.locator(".ufa-offline")).to_be_visible()
    with running(command, tmp_path, home):
        expect(page.get_by_role("button", name="Open the new data")).to_be_visible()
        expect(label).to_have_value("Age at entry")
        label.press("Enter")
        wait_until(lambda: ufa.Study.open(tmp_path / "ward.ufa").state.column("age"), "the label")
        page.get_by_role("button", name="Open the new data").click()
        expect(page.locator(".ufa-banner")).to_contain_text("so this is a new study")
        page.goto("about:blank")


def test_each_visitor_has_a_list_of_their_own(demo, new_page):
    mine = open_workbench(new_page(), demo.url)
    add_rule(mine, "heart_rate > 130")
    link, theirs = mine.locator(".ufa-share").input_value(), open_workbench(new_page(), demo.url)
    open_studies(theirs)
    expect(theirs.locator(".ufa-studies")).to_have_count(0)
    open_workbench(theirs, link)
    open_studies(theirs)
    expect(theirs.locator(".ufa-studies").get_by_role("button", name="Delete")).to_have_count(0)
    theirs.goto("about:blank")

    open_studies(mine)
    rows = mine.locator(".ufa-studies tbody tr")
    rows.get_by_role("button", name="Rename").click()
    mine.get_by_label("Title").fill("<b>Mine</b>")
    mine.keyboard.press("Enter")
    rows.get_by_role("button", name="Copy").dblclick()
    expect(rows).to_have_count(2)
    copy = rows.filter(has_text="Copy of <b>Mine</b>")
    copy.get_by_role("button", name="Open").click()
    expect(mine.locator(".ufa-title h1")).to_have_text("Copy of <b>Mine</b>")
    mine.go_back()
    expect(rows).to_have_count(2)
    copy.get_by_role("button", name="Delete").click()
    mine.get_by_role("button", name="Yes, delete it").click()
    expect(rows).to_have_count(1)
    mine.go_back()
    expect(mine.locator(".ufa-line")).to_have_count(3)
    expect(mine.locator(".ufa-title h1")).to_have_text("<b>Mine</b>")


STALL_WHILE_A_WIDGET_LOADS = """
const create = URL.createObjectURL;
window.scripts = 0;
URL.createObjectURL = (blob) => {
    const until = performance.now() + (++scripts === 5 ? 2500 : 0);
    while (performance.now() < until);
    return create(blob);
};
"""


def test_a_browser_that_stalls_while_it_loads_shows_the_whole_page(demo, new_page):
    page = new_page(reusable=False)
    page.add_init_script(STALL_WHILE_A_WIDGET_LOADS)
    page.goto(demo.url)
    wait_for_model(page)
    expect(page.locator(".ufa-title h1")).to_be_visible()
    assert page.evaluate("scripts") > 5


@pytest.mark.slow
def test_ten_reloads_in_a_browser_that_is_eight_times_slower(new_page):
    page = new_page(reusable=False)
    study = ufa.Study.from_dataset("sepsis")
    result = study.solve()
    columns = result.plan.workspace.columns
    rules = [" and ".join(labelled(c, columns) for c in rule.conditions) for rule in result.rules]
    with served("--dataset", "sepsis") as server:
        page.context.new_cdp_session(page).send("Emulation.setCPUThrottlingRate", {"rate": 8})
        loads = []
        page.on("load", lambda _: loads.append(1))
        page.goto(server.url)
        for _ in range(10):
            page.reload()
            expect(page.locator("#ufa-loading")).to_have_count(0, timeout=120_000)
            expect(page.locator(".ufa-slider .noUi-handle")).to_have_count(2)
            wait_for_model(page)
            assert shown_rules(page) == rules
        assert len(loads) == 11, "no load needed a second try"
