"""The workbench without a browser: messages in, HTML out."""

import asyncio
import gc
import re
import subprocess
import sys
import threading
import tracemalloc

import ipywidgets
import numpy as np
import pandas as pd
import pytest

import ufa_widgets as ufa
from ufa_widgets.flags.survey import survey
from ufa_widgets.widgets.build.thresholds.panel import ThresholdsPanel
from ufa_widgets.widgets.build.thresholds.slider import ThresholdSlider
from ufa_widgets.widgets.core.typed import split_off_tags
from ufa_widgets.widgets.core.view import View

TABS = ("flags", "evaluate", "rows", "history", "data", "start", "build")


def parts(widget, kind):
    found = [widget] if isinstance(widget, kind) else []
    return found + [part for child in getattr(widget, "children", ()) for part in parts(child, kind)]


def html(bench):
    return "\n".join(view.value for view in parts(bench, View))


def click(bench, action, **args):
    view = next(view for view in parts(bench, View) if f'data-action="{action}"' in view.value)
    view._handle_custom_msg({"action": action, "args": args}, [])


async def until(condition):
    async with asyncio.timeout(60):
        while True:
            await asyncio.sleep(0.01)
            if condition():
                return


def background_threads():
    return [t.name for t in threading.enumerate() if t.name.startswith("ufa-") and t.name != "ufa-extras"]


async def settled(bench):
    await until(lambda: 'data-status="solving"' not in html(bench) and not background_threads())
    await until(lambda: not background_threads())  # A thread's last act is to ask for a redraw.


def on_page(study, scenario):
    async def run():
        bench = ufa.Workbench(study)
        try:
            await settled(bench)
            await scenario(bench)
        finally:
            bench.close()

    asyncio.run(run())


def biopsies():
    """Few variables and a validation part, so that little runs in the background."""
    frame = ufa.load_dataset().frame[["worst_perimeter", "mean_radius", "mean_texture", "diagnosis"]]
    return ufa.Study(frame, "diagnosis", positive="malignant", validation=0.2)


def widget_count():
    return len(ipywidgets.widgets.widget._instances)


def test_importing_the_package_loads_no_widgets():
    code = "import sys, ufa_widgets as u; u.Study, u.RuleSetClassifier; sys.exit('ipywidgets' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_hundred_quick_edits_leave_nothing_behind():
    study, outside = biopsies(), widget_count()

    async def burst(bench, count):
        slider = parts(bench, ThresholdSlider)[1]
        for number in range(count):
            slider.value = 100 + number % 50
            study.set_threshold("mean_radius", above=15 + number / 100)
            await asyncio.sleep(0)
        await settled(bench)
        gc.collect()

    async def scenario(bench):
        await burst(bench, 20)
        widgets = widget_count()
        tracemalloc.start()
        await burst(bench, 20)
        before = tracemalloc.get_traced_memory()[0]
        await burst(bench, 100)
        grown = tracemalloc.get_traced_memory()[0] - before
        tracemalloc.stop()
        assert widget_count() == widgets
        assert grown < 100 * 5000, "only the log may grow"
        cold = biopsies()
        cold.set_threshold("mean_radius", above=15.99)
        cold.set_threshold("worst_perimeter", above=study.thresholds("worst_perimeter")[1].value)
        assert study.solve().rules == cold.solve().rules

    on_page(study, scenario)
    assert widget_count() == outside


@pytest.mark.parametrize(
    "message",
    [
        None,
        {"action": "msg", "args": {}},
        {"action": "trait_change", "args": {}},
        {"action": "use", "args": []},
        {"action": "use", "args": {"name": 3, "value": True}},
        {"action": "use", "args": {"name": "no such column", "value": False}},
        {"action": "type", "args": {"name": "mean_radius", "side": 1, "value": "nan"}},
        {"action": "type", "args": {"name": "mean_radius", "side": 7, "value": "3"}},
        {"action": "number", "args": {"name": "budget", "value": "-4"}},
        {"action": "choice", "args": {"name": "solver", "value": "x"}},
    ],
)
def test_a_bad_message_shows_an_error_and_changes_nothing(message):
    study = biopsies()
    steps = len(study.history)

    async def scenario(bench):
        wanted = f'data-action="{(message or {}).get("action")}"'
        views = parts(bench, View)
        next((view for view in views if wanted in view.value), views[0])._handle_custom_msg(message, [])
        await until(lambda: "ufa-error" in html(bench))
        assert len(study.history) == steps

    on_page(study, scenario)


def test_an_unexpected_error_in_a_handler_reaches_the_page(monkeypatch):
    study = ufa.Study.from_dataset("sepsis")
    state = study.state
    monkeypatch.setattr(ufa.Study, "undo", lambda _: 1 / 0)

    async def scenario(bench):
        click(bench, "undo")
        await until(lambda: "ZeroDivisionError" in html(bench))
        assert study.state == state

    on_page(study, scenario)


def test_the_browsers_rounding_of_a_slider_is_no_edit():
    study = biopsies()
    steps = len(study.history)

    async def scenario(bench):
        for slider in parts(bench, ThresholdSlider):
            slider.value += slider.step * 1e-9
        await settled(bench)
        assert len(study.history) == steps

    on_page(study, scenario)


def awkward_table():
    generator = np.random.default_rng(0)
    rows = 90
    return pd.DataFrame(
        {
            "tiny": generator.normal(size=rows) * 1e-12,
            "huge": generator.normal(size=rows) * 1e15,
            "endless": np.where(generator.random(rows) < 0.2, np.inf, generator.normal(size=rows)),
            "two": generator.choice([3, 4], rows),
            "sparse": np.where(generator.random(rows) < 0.08, generator.normal(size=rows), np.nan),
            "empty": np.nan,
            "same": 7,
            "day": pd.date_range("2020-01-01", periods=rows),
            "flag": generator.choice([0, 1, np.nan], rows),
            "y": generator.choice(["yes", "no", None], rows, p=[0.3, 0.6, 0.1]),
        }
    )


@pytest.mark.filterwarnings("ignore::ufa_widgets.TableWarning")
@pytest.mark.parametrize(
    ("columns", "held_out"), [(None, 0.2), (None, 0), (["same", "y"], 0.2), (["flag", "y"], 0.2)]
)
def test_every_tab_draws_an_awkward_table(columns, held_out, monkeypatch):
    monkeypatch.setenv("UFA_WIDGETS_REST_SECONDS", "0")
    frame = awkward_table()
    study = ufa.Study(frame[columns or frame.columns], "y", validation=held_out, test=held_out)
    if columns is None:
        for name in ("empty", "same"):
            study.set_column(name, use=True)

    async def scenario(bench):
        for action, arguments in [
            *(("tab", {"name": name}) for name in TABS[:2]),
            *(("section", {"name": name}) for name in ("cohorts", "benchmarks", "subgroups")),
            *(("tab", {"name": name}) for name in TABS[2:]),
        ]:
            click(bench, action, **arguments)
            await settled(bench)
            assert "ufa-error" not in html(bench), arguments
        for name in survey(study.solve().plan.training).strengths:
            parts(bench, ThresholdsPanel)[0].on_open_card(name)
            click(bench, "tab", name="build")
            await settled(bench)
            assert "ufa-error" not in html(bench), name
        await until(lambda: "ufa-working" not in html(bench))
        assert "Fingerprint" in study.report(resamples=2) and "When a value is missing" in study.card()

    on_page(study, scenario)


@pytest.mark.filterwarnings("ignore::ufa_widgets.TableWarning")
def test_the_test_rows_outcomes_change_nothing_on_the_page_until_revealed(monkeypatch):
    monkeypatch.setenv("UFA_WIDGETS_REST_SECONDS", "0")
    whole = ufa.load_dataset().frame[["mean_radius", "mean_texture", "diagnosis"]][:300]
    split = np.random.default_rng(0).choice(["train", "train", "validation", "test"], len(whole))
    flipped = whole.copy()
    flipped.loc[split == "test", "diagnosis"] = "benign"
    pages, figures = [], []

    async def scenario(bench):
        for name in TABS:
            click(bench, "tab", name=name)
            await settled(bench)
            # A tab is redrawn only while it is open, so its answer must be drawn before the next is opened.
            for head in {"flags": ["flags"], "evaluate": ["evaluate"]}.get(name, []):
                await until(lambda head=head: f'ufa-{head}-head" data-status="done"' in html(bench))
        await until(lambda: "ufa-working" not in html(bench) and "Trying remedies" not in html(bench))
        # Apart from the clock.
        pages.append(
            [line for line in html(bench).splitlines() if "<time" not in line and "search found" not in line]
        )
        figures.append(bench.study.reveal_test())

    for frame in (whole, flipped):
        on_page(ufa.Study(frame, "diagnosis", split=split), scenario)
    assert pages[0] == pages[1]
    assert figures[0] != figures[1]


@pytest.mark.parametrize(
    ("action", "arguments", "edits"),
    [
        ("close_card", {"name": "worst_perimeter"}, 0),
        ("type", {"name": "worst_perimeter", "side": 1, "value": "9000"}, 1),
    ],
)
def test_a_slider_is_deaf_to_late_messages_once_its_variable_or_range_changes(action, arguments, edits):
    study = biopsies()
    steps = len(study.history) + edits

    async def scenario(bench):
        slider = parts(bench, ThresholdSlider)[1]
        click(bench, action, **arguments)
        await settled(bench)
        assert slider.comm is None
        assert slider not in parts(bench, ThresholdSlider)
        assert len(study.history) == steps

    on_page(study, scenario)


def test_emptying_a_threshold_resets_it():
    study = ufa.Study.from_dataset("sepsis")
    before = study.state
    study.set_threshold("heart_rate", above=120)

    async def scenario(bench):
        click(bench, "type", name="heart_rate", side=1, value=" ")
        assert study.state == before

    on_page(study, scenario)


def test_a_rare_outcome_that_is_mostly_missed_offers_a_balanced_cost():
    frame = pd.DataFrame({"kind": ["sure"] * 6 + ["likely"] * 60 + ["other"] * 334})
    frame["y"] = ["yes"] * 20 + ["no"] * 380
    study = ufa.Study(frame, "y", validation=0, test=0)
    study.set_options(miss_cost=1)

    async def scenario(bench):
        await until(lambda: "The outcome is rare" in html(bench))
        click(bench, "balance")
        await settled(bench)
        assert study.solve().training.missed == 0 and "The outcome is rare" not in html(bench)

    on_page(study, scenario)


def test_the_class_that_rules_describe_cannot_be_turned_round_under_them():
    study = ufa.Study.from_dataset("sepsis")

    async def scenario(bench):
        click(bench, "choice", name="describe", value="negative")
        await until(lambda: "opposite" in html(bench))
        assert study.state.options.describe == "positive"

    on_page(study, scenario)


def test_a_slider_on_tiny_values_moves_by_one_step():
    frame = pd.DataFrame(
        {"dose": np.arange(200) * 1e-11, "y": (np.arange(200) > 120) ^ (np.arange(200) % 7 == 0)}
    )
    study = ufa.Study(frame, "y")
    study.set_threshold("dose", above=1.2e-9)

    async def scenario(bench):
        slider = parts(bench, ThresholdSlider)[1]
        slider.value += slider.step
        await until(lambda: len(study.history) == 3)
        assert study.thresholds("dose")[1].value == 1.3e-9

    on_page(study, scenario)


def test_an_action_that_arrives_twice_is_one_step():
    study = ufa.Study.from_dataset("sepsis")
    key, steps = study.rules[0].key, len(study.history)

    async def scenario(bench):
        click(bench, "ask_to_reveal", value=True)
        await until(lambda: 'data-action="reveal"' in html(bench))
        for action, arguments in [
            ("reveal", {}),
            ("remove", {"key": key}),
            ("make_rule", {"name": "heart_rate", "side": 1}),
        ]:
            view = next(view for view in parts(bench, View) if hasattr(view._owner, f"on_{action}"))
            for _ in range(2):
                view._handle_custom_msg({"action": action, "args": arguments}, [])
        await settled(bench)
        assert len(study.history) == steps + 3 and "ufa-error" not in html(bench)

    on_page(study, scenario)


def test_a_yes_no_card_sets_a_direction_and_ideas_say_what_they_do(monkeypatch):
    monkeypatch.setenv("UFA_WIDGETS_REST_SECONDS", "0")
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"smoker": generator.choice(["yes", "no"], 3000), "age": generator.integers(20, 90, 3000)}
    )
    study = ufa.Study(
        frame.assign(y=generator.logistic((frame.age - 70) / 20 + (frame.smoker == "yes")) > 0), "y"
    )
    study.set_options(max_conditions=1, budget=3)

    async def scenario(bench):
        await until(lambda: "With it, the model catches" in html(bench))
        if "Direction of smoker" not in html(bench):
            click(bench, "open_card", name="smoker")
        await until(lambda: ">yes is worse<" in html(bench))
        click(bench, "direction", name="smoker", value="yes")
        await until(lambda: "Smoker = yes is worse" in html(bench))
        assert [rule.text for rule in study.rules] == ["smoker = no"]

    on_page(study, scenario)


@pytest.mark.parametrize("form", ["rules", "points"])
def test_a_goal_that_the_validation_rows_miss_is_said(form):
    frame = ufa.load_dataset().frame[["mean_radius", "diagnosis"]]
    split = np.where(np.arange(len(frame)) % 3, "train", "validation")
    frame = frame.assign(mean_radius=frame.mean_radius - 4 * (split == "validation"))
    study = ufa.Study(frame, "diagnosis", positive="malignant", split=split)
    study.set_options(form=form, min_sensitivity=0.9, effort="quick")

    async def scenario(bench):
        await until(lambda: "is missed" in html(bench) or "went wrong" in html(bench))
        assert "went wrong" not in html(bench)

    on_page(study, scenario)


def test_the_offer_of_a_gap_goes_once_it_is_an_item():
    rng = np.random.default_rng(0)
    gap, a = rng.random(800) < 0.15, rng.normal(size=800)
    case = rng.random(800) < np.where(gap, 0.7, 0.05 + 0.3 * (a > 1))
    frame = pd.DataFrame({"a": a, "b": np.where(gap, np.nan, rng.normal(size=800)), "y": case})
    study = ufa.Study(frame, "y", validation=0.2)
    study.set_options(form="points")

    async def scenario(bench):
        await until(lambda: "ufa-unused-gap" in html(bench))
        study.add_item("b is missing")
        await until(lambda: "ufa-unused-gap" not in html(bench))

    on_page(study, scenario)


def test_an_exemption_names_who_changed_it():
    study = biopsies()
    study.author = "Expert"
    key = study.add_rule("mean_radius < 9 [exempt]")
    study.author = "Analyst"
    study.update_rule(key, "mean_radius < 10 [exempt]")

    async def scenario(bench):
        assert "by Expert, changed by Analyst" in html(bench)

    on_page(study, scenario)


@pytest.mark.parametrize("quotes", ['""', "''", "“”", "‘’"])
def test_quoted_text_holds_no_tag_or_note(quotes):
    rule = f"ward = {quotes[0]}x#[1]{quotes[1]}"
    assert split_off_tags(rule + " # why") == (rule, " # why")


def test_merged_bands_take_the_larger_ones_points_and_variables_keep_their_places():
    study = biopsies()
    study.set_options(form="points")

    async def scenario(bench):
        def order():
            return re.findall(r'"ufa-banded" data-key="(\w+)"', html(bench))

        await until(lambda: "mean_texture" in order())
        before = order()
        study.set_bands("mean_texture", [20, 32], points=[0, 4, 3])
        await until(lambda: "32 or more" in html(bench))
        assert before[0] != "mean_texture" and order()[0] == before[0]
        click(bench, "open", name="mean_texture")
        await until(lambda: 'data-action="merge"' in html(bench))
        click(bench, "merge", name="mean_texture", place=2)
        assert [(item.text, item.points) for item in study.items] == [("mean_texture >= 20", 4)]
        click(bench, "tab", name="history")
        await until(lambda: "20 or more: 4" in html(bench) and "other bands" in html(bench))

    on_page(study, scenario)
