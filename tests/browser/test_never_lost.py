"""A page says when it is cut off, comes back by itself, and finds its visitor's studies again."""

import socket

import pytest
from browsing import COMMAND, jupyterlab, run_notebook, running, served, wait_until
from playwright.sync_api import expect
from workbench_page import add_rule, open_studies, open_workbench, shown_rules, wait_for_model

import ufa_widgets as ufa
from ufa_widgets.rules.words import labelled

# The kernel starts to beat when the page's greeting reaches it.
IS_BEATING = """async () => {
    const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
    const code = "import threading; assert 'heartbeat' in [thread.name for thread in threading.enumerate()]";
    return (await kernel.requestExecute({ code, stop_on_error: false }).done).content.status === "ok";
}"""
# The page gives up after 14 silent ticks of its own clock, so the kernel is held for 20 of them.
HOLD_THE_KERNEL = """async () => {
    const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
    let wasOffline = false;
    new MutationObserver(() => (wasOffline ||= !!document.querySelector(".ufa-offline")))
        .observe(document.body, { subtree: true, childList: true });
    const held = kernel.requestExecute({ code: "print('held', flush=True); threading.Event().wait()" });
    await new Promise((resolve) => (held.onIOPub = ({ content }) => content.text && resolve()));
    for (let tick = 0; tick < 20; tick++) await new Promise((resolve) => setTimeout(resolve, 250));
    return { wasOffline, status: kernel.status };
}"""


def test_two_pages_outlive_a_restart_and_a_dead_kernel(new_page, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        command = [COMMAND, "serve", "--no-browser", "--port", str(probe.getsockname()[1])]
    home = {"UFA_WIDGETS_HOME": str(tmp_path)}
    with running(command, env=home) as server:
        first = open_workbench(new_page(), server.url)
        expect(first.locator(".ufa-saved")).to_have_text("no edits yet")
        second = open_workbench(new_page(), first.locator(".ufa-share").input_value())
        assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["token"]
        add_rule(first, "area_error > 50")
        expect(second.locator(".ufa-line")).to_have_count(3)
        expect(first.locator(".ufa-saved")).to_have_text("saved")
        bookmark = first.url.replace(f"token={server.token}", "")
        second.get_by_label("New rule").fill("mean_area > 7")
        server.process.terminate()
        for page in (first, second):
            expect(page.locator(".ufa-offline")).to_be_visible()
            expect(page.locator(".ufa-saved")).to_be_hidden()
    second.keyboard.type("00\n")
    expect(second.locator(".ufa-rule-input input")).to_have_value("mean_area > 7")
    with running(command, env=home) as server:
        for page in (first, second):
            expect(page.locator(".ufa-offline")).to_have_count(0)
            expect(page.locator(".ufa-line")).to_have_count(3)
        expect(second.get_by_label("New rule")).to_have_value("mean_area > 7")
        second.goto("about:blank")
        open_workbench(first, bookmark)
        for kernel in server.kernels():
            kernel.kill()
        expect(first.locator(".ufa-offline")).to_be_visible()
        expect(first.locator(".ufa-offline")).to_have_count(0)
        wait_for_model(first)
        add_rule(first, "mean_area > 700")
        expect(first.locator(".ufa-line")).to_have_count(4)


def test_jupyterlab_tells_a_busy_kernel_from_a_dead_one(page, tmp_path):
    cells = ["import ufa_widgets as ufa\nufa.Workbench(ufa.Study.from_dataset())"]
    with jupyterlab(cells, tmp_path) as lab:
        run_notebook(page, lab)
        wait_for_model(page)
        expect(page.locator(".ufa-saved")).to_have_text("in memory only")
        wait_until(lambda: page.evaluate(IS_BEATING), "the kernel to beat")
        expect(page.locator(".ufa-offline")).to_have_count(0)
        assert page.evaluate(HOLD_THE_KERNEL) == {"wasOffline": False, "status": "busy"}
        lab.kernels()[0].kill()
        expect(page.locator(".ufa-offline")).to_be_visible()


def test_each_visitor_has_a_list_of_their_own(demo, new_page):
    mine = open_workbench(new_page(), demo.url)
    add_rule(mine, "area_error > 50")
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
