"""A study's edits, splits, explanations and background solving."""

import threading
from contextlib import contextmanager

import highspy
import numpy as np
import pandas as pd
import pytest

from ufa_widgets import RuleSet, Study, UfaError
from ufa_widgets.learning.rule_sets.master.backend import run_highs
from ufa_widgets.study.log import journal

GRID = pd.DataFrame([(a, b, c) for a in range(10) for b in range(10) for c in "xy"], columns=["a", "b", "c"])
FRAME = GRID.assign(y=np.where((GRID.a >= 6) & (GRID.b >= 5), "yes", "no"))


@pytest.fixture
def study():
    return Study(FRAME, "y", validation=0, test=0)


def test_is_high_follows_the_slider_and_a_number_does_not(study):
    study.add_rule("a is high and b > 8", required=True)
    study.add_rule("a > 8 and c = x", required=True)
    for inclusive, op in ((False, ">"), (True, ">=")):
        study.set_threshold("a", above=6.5, inclusive=inclusive)
        assert set(RuleSet.parse(f"a {op} 6.5 and b > 8 or a > 8 and c = x")) <= set(study.solve().rules)


def test_without_the_grid_only_sliders_are_cuts(study):
    study.set_options(grid=False)
    for name in "ab":
        study.set_threshold(name, below=0.5, above=5.25)
    assert study.solve().rules == RuleSet.parse("a > 5.25 and b > 5.25")


def test_undo_and_redo_walk_the_states_and_erase_nothing(study):
    states = [study.state]
    for budget in (3, 4, 5):
        study.set_options(budget=budget)
        states.append(study.state)
    assert [study.undo() and study.state for _ in range(3)] == states[2::-1]
    assert [study.redo() and study.state for _ in range(4)] == [*states[1:], False]
    study.undo()
    study.add_rule("a > 1")
    assert not study.redo()
    assert len(study.history) == 12


@pytest.mark.parametrize(
    "edit",
    [
        lambda s: s.set_threshold("c", above=1),
        lambda s: s.set_threshold("a", above=1, below=2),
        lambda s: s.set_threshold("a", above=np.nan),
        lambda s: s.set_threshold("y", above=1),
        lambda s: s.set_threshold(["a"], above=1),
        lambda s: s.add_rule("y = yes"),
        lambda s: s.add_rule(""),
        lambda s: s.add_rule("a > 1", weight=-1),
        lambda s: s.update_rule("nothing", weight=1),
        lambda s: s.set_options(budgit=3),
        lambda s: s.set_options(forbidden=["z"]),
        lambda s: s.set_missing("a", ["none"]),
        lambda s: s.set_missing("y", ["yes"]),
        lambda s: s.set_column("c", kind="number"),
        lambda s: s.add_variable("a", "a * b"),
        lambda s: s.add_variable("d", "a + "),
        lambda s: s.set_outcome("a"),
        lambda s: s.restore(99),
    ],
)
def test_a_refused_edit_changes_nothing(study, edit):
    before = study.history
    with pytest.raises(UfaError):
        edit(study)
    assert study.history == before


def test_a_rule_that_no_longer_fits_is_set_aside(study):
    study.add_variable("d", "a * b")
    for text in ("a > 1", "d > 1"):
        study.add_rule(text, required=True)
    study.set_outcome("a", cut=4)
    assert "yours" not in study.solve().origins
    study.undo()
    assert study.solve().origins.count("yours") == 2


def test_splits_are_stratified_or_keep_groups_and_time_together():
    parts = Study(FRAME, "y", validation=0.2).session.journal.source.parts
    assert pd.crosstab(FRAME.y, parts).to_numpy().tolist() == [[96, 32, 32], [24, 8, 8]]
    frame = FRAME.assign(who=np.arange(200) % 25, day=pd.Timestamp(2024, 1, 1) + pd.to_timedelta(GRID.b, "D"))
    grouped = Study(frame, "y", split="group", split_by="who").session.journal.source
    assert pd.Series(grouped.parts).groupby(frame.who).nunique().max() == 1
    assert grouped.columns["who"].left_out
    dated = Study(frame, "y", split="date", split_by="day", validation=0.2).session.journal.source.parts
    assert dated.tolist() == np.digitize(GRID.b, [6, 8]).tolist()


@pytest.mark.parametrize("keep_split", [True, False])
def test_the_test_rows_change_nothing_before_the_reveal(keep_split):
    split = {"split": np.resize(["train", "train", "train", "validation", "test"], 200)}
    frame = FRAME.assign(who=np.arange(200) % 25)
    first = Study(frame, "y", **split if keep_split else {"split": "group", "split_by": "who"})
    sealed = first.session.journal.source.parts == 2
    flipped = frame.assign(y=np.where(sealed, np.where(frame.y == "yes", "no", "yes"), frame.y))
    second = Study(flipped, "y", **split if keep_split else {"split": "group", "split_by": "who"})
    seen = [(s.thresholds("a"), s.solve().rules, s.solve().validation) for s in (first, second)]
    assert seen[0] == seen[1]
    assert first.reveal_test() != second.reveal_test()
    assert first.history[-1].kind == "reveal"


@pytest.mark.parametrize(
    ("text", "budget", "reason", "errors"),
    [
        ("a < 2", 12, "adds errors", 40),
        ("a > 7", 12, "redundant", 20),
        ("a < 1 and b < 1 and c = x", 4, "no room", None),
        ("b < ? and a < 9", 2, "adds errors", None),
        ("a < 1 and b < 1 and c = x", 2, "no room", None),
    ],
)
def test_a_dropped_line_says_why_and_its_remedies_work(study, text, budget, reason, errors):
    study.set_options(budget=budget)
    if "?" in text:
        study.set_threshold("b", below=6, above=7)
    key = study.add_rule(text, weight=0.03)
    (found,) = study.solve().disagreements
    assert found.reason == reason and str(found).startswith(text)
    assert errors in (None, found.added_errors)
    assert (found.completion is not None) == ("?" in text)
    assert found.weight or found.budget
    if found.weight:
        study.update_rule(key, weight=found.weight)
        assert not study.solve().dropped
        study.undo()
    if found.budget and found.weight:
        study.set_options(budget=found.budget)
        assert not study.solve().dropped


def test_lines_that_no_weight_can_keep(study):
    study.add_rule("a < 2 and b > ?")
    study.add_rule("c = x")
    study.set_column("c", use=False)
    assert [(d.reason, d.weight) for d in study.solve().disagreements] == [
        ("no completion", None),
        ("forbidden", None),
    ]


@pytest.mark.parametrize("options", [{}, {"describe": "negative", "miss_cost": 2.5}, {"budget": 1}])
def test_the_lp_file_has_the_same_optimum(tmp_path, options):
    noise = np.random.default_rng(0).random(200) < 0.15
    frame = FRAME.assign(y=(FRAME.y == "yes") ^ noise).rename(columns={"c": "Größe\n\\ End"})
    study = Study(frame, "y")
    study.set_options(**options)
    for text in ("a < 2", "b > ? and ...", "2 of (a > 7, b > 7, `Größe\\n\\\\ End` = x)"):
        study.add_rule(text)
    result = study.solve()
    result.write_lp(tmp_path / "model.lp")
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.readModel(str(tmp_path / "model.lp"))
    run_highs(highs)
    assert highs.getObjectiveValue() == pytest.approx(result.objective.total)


def test_carry_over_takes_what_fits_in_one_edit(study):
    study.set_missing("a", [0])
    study.add_variable("d", "a / b")
    study.set_threshold("d", above=2, inclusive=True)
    study.add_rule("d is high # a note", weight=0.3)
    study.add_rule("c = x")
    study.set_options(budget=5, forbidden=["b", "c"])
    new = Study(FRAME.drop(columns="c"), "y")
    misfit, switched_off = new.carry_over(study)
    assert switched_off.startswith("Switched-off variable c: the new table lacks it.")
    assert "c = x" in misfit
    assert (new.rules, new.state.thresholds) == (study.rules[:1], study.state.thresholds)
    assert (new.state.options.budget, new.state.options.forbidden) == (5, ("b",))
    assert new.undo() and new.state == new.history[0].state
    assert "y = no" in Study(FRAME, "y", positive="no").carry_over(study)[0]


@contextmanager
def watched(study):
    """Yields the progress reports, and a function that waits for the solver to rest."""
    before, heard = set(threading.enumerate()), []
    stop = study.watch(heard.append)
    try:
        yield heard, lambda: study.session.live.worker.wait(30)
    finally:
        stop()
    for thread in set(threading.enumerate()) - before:
        thread.join(10)
        assert not thread.is_alive()


def test_only_the_newest_result_appears(study, monkeypatch):
    started, release, solve = threading.Event(), threading.Event(), journal.solve

    def slow(*arguments):
        started.set()
        release.wait(30)
        return solve(*arguments)

    monkeypatch.setattr(journal, "solve", slow)
    with watched(study) as (heard, rest):
        assert started.wait(30)
        study.set_options(budget=1)
        study.set_options(budget=2)
        release.set()
        rest()
    assert {progress.result.plan.state for progress in heard if progress.result} == {study.state}
    assert not heard[-1].is_solving and heard[-1].result.objective.loss == 0


def test_a_conflict_is_reported_and_then_cleared(study):
    with watched(study) as (heard, rest):
        rest()
        study.add_rule("a > 1 and b > 1", required=True)
        study.set_options(budget=1)
        rest()
        assert heard[-1].error.budget == 2 and not heard[-1].is_current
        study.undo()
        rest()
        assert heard[-1].error is None and heard[-1].is_current


def test_a_crash_of_an_overtaken_solve_does_not_mark_the_newer_model(study, monkeypatch):
    solve = journal.solve

    def crash_once(*_):
        monkeypatch.setattr(journal, "solve", solve)
        study.set_options(budget=2)
        raise RuntimeError("a fault in the solver")

    monkeypatch.setattr(journal, "solve", crash_once)
    with watched(study) as (heard, rest):
        rest()
    assert heard[-1].error is None and heard[-1].is_current


def test_a_watcher_sees_edits_made_through_the_file(tmp_path):
    study, seen = Study(FRAME, "y", path=tmp_path / "s.ufa"), threading.Event()
    with watched(study):
        stop = study.watch(lambda progress: progress.state.rules and seen.set())
        Study.open(study.path, author="Ben").add_rule("a > 8")
        assert seen.wait(10)
        stop()
    assert study.history[-1].author == "Ben"


def test_a_rule_on_the_outcome_is_told_so():
    with pytest.raises(UfaError, match="'diagnosis' is the outcome"):
        Study.from_dataset().add_rule("diagnosis = malignant")


def test_the_history_gives_a_weight_its_unit():
    study = Study.from_dataset()
    study.set_options(rule_weight=0.0512091)
    assert study.history[-1].summary == "Set worth of a rule: 5.12% of the training rows"
