"""The workbench in a notebook. JupyterLab is slow to start, so one visit covers it all."""

import pytest
from browsing import jupyterlab, run_notebook, wait_until
from playwright.sync_api import expect
from workbench_page import drag_and_watch, type_rule, wait_for_model

CELLS = [
    "import ufa_widgets as ufa\nstudy = ufa.Study.from_dataset('sepsis')\nufa.Workbench(study)",
    # The first card is the temperature's, so this rule follows its slider.
    "key = study.add_rule('temperature is high [required]')\nufa.Workbench(study, show='model')",
]
# The kernel starts to beat when the page's greeting reaches it.
IS_BEATING = """async () => {
    const { kernel } = jupyterapp.shell.currentWidget.sessionContext.session;
    const code = "import threading; assert 'heartbeat' in [thread.name for thread in threading.enumerate()]";
    return (await kernel.requestExecute({ code, stop_on_error: false }).done).content.status === "ok";
}"""
# Each workbench has a clock of its own, and gives up on the kernel after 14 silent ticks.
COUNT_TICKS = """{
    const start = setInterval;
    window.ticks = [];
    window.setInterval = (action, ...rest) => {
        if (action.name !== "tick" || rest[0] !== 250) return start(action, ...rest);
        const clock = ticks.push(0) - 1;
        return start(() => (action(), ticks[clock]++), ...rest);
    };
}"""
HOLD_THE_KERNEL = """async () => {
    window.kernel = jupyterapp.shell.currentWidget.sessionContext.session.kernel;
    window.wasOffline = false;
    new MutationObserver(() => (wasOffline ||= !!document.querySelector(".ufa-offline")))
        .observe(document.body, { subtree: true, childList: true });
    const held = kernel.requestExecute({ code: "print('held', flush=True); threading.Event().wait()" });
    await new Promise((resolve) => (held.onIOPub = ({ content }) => content.text && resolve()));
    ticks.fill(0);
}"""
HAS_HAD_TIME_TO_GIVE_UP = "ticks.length > 0 && ticks.every((count) => count >= 20)"


@pytest.mark.long
def test_cells_and_panels_stay_in_step_and_a_busy_kernel_is_told_from_a_dead_one(new_page, tmp_path):
    page = new_page(reusable=False)
    page.add_init_script(COUNT_TICKS)
    with jupyterlab(CELLS, tmp_path) as lab:
        run_notebook(page, lab)
        wait_for_model(page, 4)
        expect(page.locator(".ufa-saved")).to_have_text("in memory only")
        expect(page.locator(".ufa-model").first).to_contain_text("temperature >")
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
        page.evaluate(HOLD_THE_KERNEL)
        page.wait_for_function(HAS_HAD_TIME_TO_GIVE_UP, polling=100)
        assert page.evaluate("[wasOffline, kernel.status]") == [False, "busy"]
        lab.kernels()[0].kill()
        expect(page.locator(".ufa-offline").first).to_be_visible()
