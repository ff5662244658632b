"""The score on the Build tab: its bands, its tiers, a published score, and the card that comes of them."""

import re

import pytest
from browsing import drag, wait_until
from learning.test_bands import ward
from playwright.sync_api import expect
from workbench_page import download, open_tab, open_workbench, step_number, wait_for_model

import ufa_widgets as ufa

MARKUP = "<img src=x> BP"


@pytest.fixture
def study(page, study_link):
    X, y, _ = ward(1500)
    frame = X.drop(columns="noise").rename(columns={"pressure": MARKUP}).assign(died=y)
    study = ufa.Study(frame, "died", validation=0.2, path=study_link[0])
    study.set_options(effort="quick")
    open_workbench(page, study_link[1])
    press(page, "Score")
    return study


def edited(page, act):
    step = step_number(page)
    act()
    wait_for_model(page, step + 1)
    expect(page.locator(".ufa-model:visible")).not_to_have_class(re.compile("ufa-stale"))


def press(page, name):
    edited(page, page.get_by_role("button", name=name, exact=True).click)


def enter(page, label, text):
    page.get_by_label(label, exact=True).fill(text)
    edited(page, lambda: page.keyboard.press("Enter"))


def shows_the_score(page, study):
    result = study.solve_points()
    expect(page.locator(".ufa-band-words")).to_have_count(len(result.model.bands_))
    for name, bands in result.model.bands_.groupby("variable"):
        line = page.locator(f'.ufa-banded[data-key="{name}"]')
        expect(line.locator(".ufa-band-words")).to_have_text(bands.band.tolist())
        for box, points in zip(line.locator(".ufa-bands input").all(), bands.points, strict=True):
            expect(box).to_have_value(str(points))
    return result


def age_bands(study):
    return study.solve_points().model.bands_.query("variable == 'age'").set_index("band").points.to_dict()


def test_the_expert_redraws_the_bands_and_sees_what_else_changed(page, study):
    result = shows_the_score(page, study)
    expect(page.locator(".ufa-cutoff")).to_contain_text(f"{result.cutoff} or more")
    study.set_bands("age", [50, 70])
    shows_the_score(page, study)
    page.locator(".ufa-band-name", has_text="age").click()
    enter(page, "Edge 2 of age", "75")
    enter(page, "New edge of age", "85")
    assert list(age_bands(study)) == ["under 50", "50 to under 75", "75 to under 85", "85 or more"]
    press(page, "Merge the bands of age at 85")
    enter(page, "Points for age 75 or more", "12")
    assert list(age_bands(study).items())[-1] == ("75 or more", 12)
    shows_the_score(page, study)
    expect(page.locator(".ufa-cutoff mark")).to_contain_text("was")
    fixed = age_bands(study)
    page.get_by_label("New edge of age").fill("90")
    page.keyboard.press("Enter")
    enter(page, "Points for age 90 or more", "14")
    assert list(age_bands(study).values()) == [*fixed.values(), 14]
    assert "at 50 | 75 | 90" in study.history[-1].summary
    expect(page.locator(".ufa-item-cost").first).to_contain_text("in validation")

    page.locator(".ufa-band-name", has_text=MARKUP).click()
    enter(page, f"Reason for leaving {MARKUP} out", "Not measured here")
    expect(page.locator(".ufa-points")).to_contain_text(f"No longer in the score: {MARKUP}")
    assert study.history[-1].reason == "Not measured here"
    expect(page.locator("img")).to_have_count(0)


def test_the_score_follows_a_held_slider_and_one_undo_takes_back_a_drag_with_pauses(page, study):
    name = page.locator(".ufa-card:visible h3").first.inner_text()
    bands = page.locator(".ufa-banded", has_text=name).locator(".ufa-bands")
    slider, before = page.locator(".ufa-slider-high").first, study.state
    for fraction in (0.63, 0.83):
        shown = bands.inner_text()
        drag(page, slider, fraction, release=False)
        expect(bands).not_to_have_text(shown, use_inner_text=True)
    assert study.state == before
    edited(page, page.mouse.up)
    shows_the_score(page, study)
    page.get_by_label("Undo").click()
    wait_until(lambda: study.state == before, "the start of the drag")


def test_the_form_in_view_is_revealed_listed_and_evaluated(page, study):
    page.get_by_role("button", name="Final test: Reveal…").click()
    page.get_by_role("button", name="Reveal the test figures").click()
    expect(page.locator(".ufa-test:visible")).to_contain_text(f"caught: {study.reveal_test().caught} of")
    result = study.solve_points()
    page.get_by_role("button", name=f"caught: {result.validation.caught} of").first.click()
    expect(page.locator(".ufa-rows .ufa-model-rule .ufa-rule")).to_have_text(list(map(str, result.rules)))
    open_tab(page, "Evaluate")
    expect(page.locator(".ufa-evaluate-head")).to_have_attribute("data-status", "done")
    expect(page.locator(".ufa-sections")).not_to_contain_text(re.compile("budget", re.I), use_inner_text=True)
    open_tab(page, "Build")
    press(page, "Rules")
    expect(page.get_by_role("button", name="Final test: Reveal…")).to_be_visible()


def test_with_pickers_alone_to_three_tiers_beside_a_published_score_and_their_card(page, study, tmp_path):
    press(page, "Three tiers…")
    page.get_by_role("button", name="Skip to the model").press("Enter")
    expect(page.locator(".ufa-forms button").first).to_be_focused()
    enter(page, "Name of tier 3", "Scan")
    enter(page, "Action of tier 3", MARKUP)
    page.get_by_label("Name of tier 2").fill("scan")
    page.keyboard.press("Enter")
    expect(page.locator(".ufa-banner .ufa-error")).to_contain_text("name of its own")
    expect(page.locator(".ufa-tier-name:visible")).to_have_text(["Low risk", "Medium risk", "Scan"])
    for name in ("Two tiers", "Three tiers…"):
        press(page, name)
    expect(page.get_by_label("Action of tier 3")).to_have_value(MARKUP)

    page.get_by_role("button", name="Enter a published score…").click()
    form = page.locator(".ufa-published")
    for name, test, value, points in [("age", ">=", "88", "2"), ("temperature", "<", "37", "4")]:
        form.get_by_label("Variable", exact=True).select_option(name)
        form.get_by_label("Test").select_option(test)
        form.get_by_label("Value").fill(value)
        form.get_by_label("Points of the item").fill(points)
        form.get_by_role("button", name="Add item").click()
        expect(form).to_contain_text(f"+{points}{name} {test} {value}")
    form.get_by_label("Name of the score").fill("Old")
    form.get_by_role("button", name="Compare with it").click()
    expect(page.locator(".ufa-sections")).to_contain_text("Old has an AUROC of")
    card, model = tmp_path / "card.html", study.solve_points().model
    card.write_bytes(download(page, "Card").read_bytes())
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Start from Old").click()
    expect(page.locator(".ufa-revisions")).to_contain_text("age >= 88")

    page.goto(card.as_uri())
    for variable in page.locator("[data-variable]").all():
        bands = variable.locator(".band").all()
        max(bands, key=lambda band: int(band.locator("b").inner_text())).click()
    page.emulate_media(media="print")
    expect(page.locator("#total")).to_have_text(str(model.bands_.groupby("variable").points.max().sum()))
    expect(page.locator("#answer")).to_contain_text(f"Scan: {MARKUP}")
    assert [page.pdf(format=size).count(b"/Type /Page\n") for size in ("A4", "Letter")] == [1, 1]
    page.locator("input[name=age]").fill("-5")
    expect(page.locator("#answer")).to_contain_text("Outside the training range: age")
    page.locator("input[name=age]").fill("1,500")
    expect(page.locator(".holds")).to_have_count(0)
