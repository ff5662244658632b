"""The workbench in a notebook. JupyterLab is slow to start, so one visit covers it all."""

from browsing import jupyterlab, run_notebook, wait_until
from playwright.sync_api import expect
from workbench_page import drag_and_watch, type_rule, wait_for_model

CELLS = [
    "import ufa_widgets as ufa\nstudy = ufa.Study.from_dataset('sepsis')\nufa.Workbench(study)",
    "key = study.add_rule('heart_rate > 130 [required]')\nufa.Workbench(study, show='model')",
]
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


def test_cells_and_panels_stay_in_step_and_a_busy_kernel_is_told_from_a_dead_one(page, tmp_path):
    with jupyterlab(CELLS, tmp_path) as lab:
        run_notebook(page, lab)
        wait_for_model(page, 4)
        expect(page.locator(".ufa-saved")).to_have_text("in memory only")
        expect(page.locator(".ufa-model").first).to_contain_text("heart_rate > 130")
        drag_and_watch(page)
        page.locator(".ufa-rule-input input").click()
        # These letters are JupyterLab's own shortcuts outside a field.
        page.keyboard.type("albumin < ? and ...\n")
        expect(page.locator(".ufa-similarity").nth(1)).to_contain_text("of your 4 rules")
        expect(page.locator(".jp-CodeCell")).to_have_count(2)
        type_rule(page, "lactat > 15")
        expect(page.locator(".ufa-error")).to_contain_text("lactate")

        wait_until(lambda: page.evaluate(IS_BEATING), "the kernel to beat")
        expect(page.locator(".ufa-offline")).to_have_count(0)
        assert page.evaluate(HOLD_THE_KERNEL) == {"wasOffline": False, "status": "busy"}
        lab.kernels()[0].kill()
        expect(page.locator(".ufa-offline").first).to_be_visible()
