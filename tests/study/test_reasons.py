"""Every reason goes along to new data with its setting, and nothing is dropped unsaid."""

import html

import numpy as np
import pandas as pd
import pytest

import ufa_widgets as ufa
from ufa_widgets.study.edits.carried import CarryOver
from ufa_widgets.study.log.reasons import every_reason, reasons_for
from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.history.panel import HistoryPanel

RANDOM = np.random.default_rng(0)
OLD = pd.DataFrame({name: RANDOM.normal(50, 15, 120).round() for name in ("age", "bp", "pulse", "lab")})
OLD["died"] = OLD.age + RANDOM.normal(0, 5, 120) > 55


@pytest.fixture(scope="module")
def first():
    study = ufa.Study(OLD, "died", author="Ada")
    study.set_outcome("died", reason="why outcome")
    study.set_threshold("bp", below=30, reason="why low")
    study.set_threshold("bp", above=70)
    study.give_reason(3, "why high")
    study.set_missing("bp", [0], reason="why codes")
    study.add_variable("shock", "pulse / bp", reason="why derived")
    study.add_rule("bp < 20", reason="why rule")
    study.set_direction("bp", "lower", reason="why direction")
    study.add_item("bp < 25", reason="why item")
    study.set_options(budget=2, effort="quick", reason="why option")
    study.add_benchmark("Usual", "bp < 40", reason="why benchmark")
    study.set_wording(noun="patient", reason="why wording")
    study.add_rule("lab > 80", reason="why left behind")
    study.remove_rule(study.add_rule("age > 90", reason="why added"), reason="why removed")
    return study


@pytest.fixture(scope="module")
def third(first, tmp_path_factory):
    new = OLD.drop(columns="lab").rename(columns={"bp": "sbp"})
    second, path = first.with_new_data(new, renamed={"bp": "sbp"}), tmp_path_factory.mktemp("s") / "s.ufa"
    second.author = "Ben"
    second.with_new_data(new.rename(columns={"sbp": "mean BP"}), renamed={"sbp": "mean BP"}, path=path)
    return ufa.Study.open(path)


def test_each_reason_stays_with_its_setting_through_two_carry_overs(first, third):
    timeline = third.session.journal.timeline
    given = [tuple(reason) for step in first.history for reason in step.reasons]
    assert [(reason.author, reason.time, reason.text) for reason in every_reason(timeline)] == given
    expected = {
        ("outcome", ""): "why outcome",
        ("low threshold", "mean BP"): "why low",
        ("high threshold", "mean BP"): "why high",
        ("column", "mean BP"): "why codes",
        ("column", "shock"): "why derived",
        ("rule", third.rules[0].key): "why rule",
        ("rule", third.rules[1].key): "why direction",
        ("item", third.items[0].text): "why item",
        ("option", "budget"): "why option",
        ("benchmark", "Usual"): "why benchmark",
        ("wording", "noun"): "why wording",
    }
    for setting, text in expected.items():
        assert [reason.text for reason in reasons_for(timeline, *setting)] == [text]


def test_the_history_tab_shows_them_under_the_carry_over(third):
    panel = HistoryPanel(Link(third))
    panel.draw()
    page = panel.children[0].children[0].children[0].value
    panel.close()
    assert "bp &lt; 30 (bp is now sbp) (sbp is now mean BP):</b> why low" in page
    assert "lab &gt; 80 (no longer in force):</b> why left behind" in page


def test_the_report_shows_each_with_its_setting(first, third, tmp_path):
    third.report(tmp_path / "report.html", resamples=2)
    page = html.unescape((tmp_path / "report.html").read_text(encoding="utf-8"))
    for step in first.history:
        for reason in step.reasons:
            line = next(part for part in page.split("<small>") if f": {reason.text}</small>" in part)
            assert line.startswith("Reason, by Ada") and step.summary in line
    assert "Ada: “why rule”" in page


def test_only_a_setting_that_is_gone_is_said_to_be():
    study = ufa.Study(OLD, "died")
    study.set_column("pulse", use=False)
    study.set_column("pulse", use=True, reason="back in use")
    study.set_missing("lab", [0], reason="column gone")
    study.set_threshold("bp", above=70, reason="undone")
    study.undo()
    study.adopt(["age > 55"], reason="chosen")
    reasons = every_reason(study.with_new_data(OLD.drop(columns="lab")).session.journal.timeline)
    gone = {reason.text: reason.words.endswith("(no longer in force)") for reason in reasons}
    assert gone == {"back in use": False, "column gone": True, "undone": True, "chosen": True}


def test_an_older_carry_over_keeps_its_reasons():
    study = ufa.Study(OLD, "died")
    key = study.add_rule("bp < 20")
    study.add_item("bp < 25")
    said = [("Ada", "2025-01-01T00:00:00+00:00", "why")]
    reasons = dict.fromkeys([key, "bp < 25", "0123456789ab", "gone > 1"], said)
    study.session.record(CarryOver("old", left_behind=["Item gone > 1: no such column."], reasons=reasons))
    timeline = study.with_new_data(OLD).session.journal.timeline
    assert [reason.text for reason in reasons_for(timeline, "rule", key)] == ["why"]
    assert [reason.words for reason in every_reason(timeline)] == [
        "Rule bp < 20",
        "Item bp < 25",
        "An earlier rule (no longer in force)",
        "Item gone > 1 (no longer in force)",
    ]


def test_nothing_is_dropped_unsaid(third):
    study = ufa.Study(OLD, "died")
    study.set_options(forbidden=["lab", "pulse"])
    study.adopt(["age > 55"])
    renamed = {"age": "years"}
    new = study.with_new_data(OLD.drop(columns="lab").rename(columns=renamed), renamed=renamed)
    assert [text.partition(":")[0] for text in (*new.state.pending, *third.state.pending)] == [
        "Switched-off variable lab",
        "Chosen model years > 55",
        "Rule lab > 80",
    ]
    assert new.state.options.forbidden == ("pulse",)


def test_a_name_outlasts_undo_restore_and_a_carry_over_and_makes_no_author():
    study = ufa.Study(OLD, "died", author="Ada")
    study.add_rule("bp < 20")
    study.author = "Guest"
    study.set_wording(title="Sepsis")
    study.author = "Ada"
    study.undo()
    study.restore(0)
    for journal in (study.session.journal, study.with_new_data(OLD).session.journal):
        assert journal.timeline.title == "Sepsis" and journal.timeline.authors == ["Ada"]
