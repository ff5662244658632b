"""The page and the card in Firefox, which Playwright cannot drive unless it is its own build."""

import shutil
import subprocess
from contextlib import suppress

import psutil
import pytest
from browsing import START_SECONDS, wait_until
from databases import absent
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

import ufa_widgets as ufa

# Port 0 is any free one. Without DNS, only this machine can be reached.
PREFERENCES = 'user_pref("marionette.port", 0); user_pref("network.dns.disabled", true);'


@pytest.fixture
def firefox(tmp_path):
    program = shutil.which("firefox-esr") or shutil.which("firefox") or absent("Firefox is not installed")
    (profile := tmp_path / "profile").mkdir()
    (profile / "user.js").write_text(PREFERENCES)
    process = psutil.Popen(
        [program, "--headless", "--marionette", "--no-remote", "--profile", str(profile)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    try:
        named = profile / "MarionetteActivePort"
        port = wait_until(lambda: named.exists() and named.read_text(), "Firefox", seconds=START_SECONDS)
        driver = Marionette("127.0.0.1", port=int(port))
        driver.start_session()
        driver.timeout.implicit = START_SECONDS
        driver.set_window_rect(width=1366, height=900)
        yield driver
        driver.delete_session()
    finally:
        for one in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                one.kill()
        process.wait()


def test_the_loop_and_the_card(firefox, study_link, tmp_path):
    def find(selector):
        return firefox.find_element("css selector", selector)

    data = ufa.load_dataset("sepsis")
    study = ufa.Study(data.frame, data.target, positive=data.positive, path=study_link[0])
    firefox.navigate(study_link[1])
    find(".ufa-status[data-status=solved]")
    find(".ufa-rule-input input").send_keys("lactate is high and ..." + Keys.ENTER)
    find(".ufa-status[data-status=solved][data-step='1']")
    find(".ufa-slider-high .noUi-handle").send_keys(Keys.ARROW_LEFT)
    find(".ufa-status[data-status=solved][data-step='2']")
    rules = [rule.text for rule in firefox.find_elements("css selector", ".ufa-model .ufa-rule")]
    assert rules == list(map(str, study.solve().rules)) and study.state.thresholds
    find(".ufa-forms button:last-child").click()
    assert find(".ufa-model[data-status=done] .ufa-band").is_displayed()

    study.card(tmp_path / "card.html")
    firefox.navigate((tmp_path / "card.html").as_uri())
    find("input[name=age]").send_keys("85")
    row = data.X[:1].mask(data.X[:1].notna()).assign(age=85)
    assert find("#total").text == str(study.solve_points().model.total_points(row)[0]) != "0"
