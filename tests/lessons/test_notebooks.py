"""Each lesson runs, shows no error, and prints what its text says that it prints."""

from pathlib import Path

import nbformat
import pytest
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[2] / "notebooks"
LESSONS = sorted(FOLDER.glob("*.ipynb"))

# Run after a lesson's last cell. When one fails, the lesson's text has to change with it.
CLAIMS = {
    "1-tour": """
alone = study.solve("solver alone")
assert [dropped.line for dropped in result.disagreements] == ["temperature > 38.5"]
assert result.disagreements[0].worth == 60 and "completed" in result.origins
assert result.validation.accuracy.interval[0] < alone.validation.accuracy.interval[1]
assert truth > ufa.rule_similarity(data.true_rules, alone.rules, data.X).score
assert result.rules.complexity == 7
assert abs(result.validation.accuracy.value - alone.validation.accuracy.value) < 0.01
assert 0.8 < closeness[8] < closeness[7] and free[8].objective.loss < free[7].objective.loss
assert free[8].rules.complexity == 8 and closeness[7] == 1
""",
    "2-thresholds-and-flags": """
assert flags.loc[0, ["variable", "threshold"]].tolist() == ["temperature", 36]
assert "heart_rate" in set(flags.variable) and "sodium" not in set(flags.variable)
assert flags.support[flags.variable == "white_cells"].tolist() == [6]
auroc = on_sepsis.groupby(["cells damaged", "model"]).median()
whole, gaps, noise = auroc.loc["0%"].iloc[:, 0], auroc.loc["50%"].iloc[:, 0], auroc.loc["50%"].iloc[:, 1]
assert (whole - gaps).sort_values().index.tolist() == ["logistic regression", "N-UFA", "random forest"]
assert gaps["N-UFA"] < gaps["random forest"] and (noise > gaps).all()
assert on_biopsies.groupby(["cells damaged", "model"]).median().loc["50%"].min().min() > 0.95
assert round(counts.iloc[0, 1]) == 2 and counts.iloc[1:, 0].max() <= 2
assert not any("white_cells" in set(found.variable) for found in corrected.values())
ends = intervals.set_index(["variable", "side"])[["interval_low", "interval_high"]].sort_index()
assert ends.loc["temperature", "below"].tolist() == [36, 36.1]
assert ends.loc["systolic_bp", "below"].tolist() == [80, 100]
""",
    "3-objective": """
assert (ledger.objective.loss, ledger.errors) == (3, 1)
ledger.on_solve()
ledger.draw()
assert (ledger.objective.loss, ledger.errors) == (3, 3) and plain.solve().rules.complexity < 6
terms = guided_ledger.objective
assert (terms.loss, terms.rule_penalty, terms.distance_penalty) == (3, 2, 0.5)
steps = stepper.generation
assert [round(step.value, 6) for step in (steps.rounds[0], steps.rounds[-1], steps.final)] == [10, 2.5, 3]
assert len(steps.rules) == 26 and len(steps.final.known) < 10
assert result.objective.total == 3 and result.proven_optimal
assert [round(by_hand.rounds[-1].value, 6), round(by_hand.final.value, 6), best.objective.total] == [4, 6, 4]
assert len([rule for rule in best.rules if rule not in found]) == 1
assert opening.prices.tolist() == [3] * 10 + [0] * 10 and opening.budget_price == 0
""",
    "4-tic-tac-toe": """
assert len(results) == 150 and round(won.mean(), 2) == 0.65
for measure in ("accuracy", "similarity"):
    by_rules = beside[measure].tolist()
    assert by_rules[:5] == sorted(by_rules[:5]) and by_rules[0] < by_rules[5] < by_rules[4] == 1
assert 0.56 < beside.accuracy.iloc[0] < 0.63 and beside.loss.iloc[0] == 0 < beside.loss.iloc[5]
similarity = results.groupby(["known rules", "% of boards"], sort=False).similarity.median().to_dict()
assert similarity[0, 10] < 0.8 < similarity[0, 20] <= similarity[0, 80] == similarity[6, 10] == 1
short, padded = medians.median()
assert round(short - padded, 2) == 0.02 and round(np.ptp(medians["short model"]), 1) == 0.1
assert abs(padded - 0.59) < 0.035
assert won[ufa.RuleSet.parse(game.true_rules[-1].replace("= x", "!= o")).covers(X)].all()
assert (dropped.added_errors, dropped.weight, insisted.training.rows) == (73, 0.127, 575)
assert (insisted.training.false_alarms, insisted.training.missed) == (73, 0)
assert insisted.rules.complexity == 24 - 9 + 1
""",
    "5-pair-modelling": """
assert with_qsofa.disagreements and not sensible.disagreements
assert sorted(parts.died.round(1)) == [0.5, 0.5, 0.8] and parts.died.idxmax() == expert[0]
assert ufa.rule_similarity(expert[1], sensible.rules, X).retained > 0.8
assert "temperature > 38.5" in map(str, stubborn.rules)
gained = sensible.validation.missed - stubborn.validation.missed
assert 0 < 2 * gained < stubborn.validation.false_alarms - sensible.validation.false_alarms
assert (accuracy.loc["with the expert"] - accuracy.loc["solver alone"]).abs().max() < 0.04
assert (accuracy[[15, 25, 30]].max(axis=1) - accuracy[10]).max() < 0.01
assert accuracy[10].min() >= accuracy[10]["random forest"] - 0.005
alike = results.groupby(["model", "budget"])["similarity to the expert"].median()
assert (alike["with the expert"] > alike["solver alone"]).all()
assert alike["with the expert"][30] < alike["with the expert"][5]
assert not insisting.kept["advised"].any() and (insisting.kept["required"] == 5).all()
price = insisting.accuracy["advised"] - insisting.accuracy["required"]
assert round(price[10], 2) == 0.02 and price[10] > price[15] > price[30] > 0
""",
    "6-rare-events-and-regulation": """
days = sweep.set_index("cost of a miss")
assert days.caught[1] < days.missed[1] and days.caught[10] > days.missed[10]
assert days.accuracy[1] > days.accuracy[10] > days.accuracy[100] and days.caught[100] <= days.caught[10] + 3
assert len(as_advice.disagreements) == 2 and not as_law.disagreements
advice, law = scores.to_numpy()
assert law[0] < advice[0] - 0.15 and law[1] > advice[1] + 0.15 and law[2] == 0 < advice[2]
assert with_model < never / 2
assert set(bare.rules) == set(ufa.RuleSet.parse(REGULATION)) and "budget to 2" in refusal
assert loans.X.income.notna().all() and decisions.to_numpy().tolist() == [["yes", "yes"], ["no", "yes"]]
""",
    "7-screening-rule": """
assert (len(rotterdam), len(gbsg)) == (2982, 686) and censored == [22, 63]
assert slipping["own cases caught"].min() >= 0.9 > slipping["new cases caught"].max()
assert (holding["new cases caught"] >= 0.9).sum() >= 8
assert 0.4 < holding["new others cleared"].mean() / slipping["new others cleared"].mean() < 0.6
assert {"size >= medium", "age >= 70"} < set(map(str, first.rules))
assert first.outlook
assert without_relapse[True] > 5 * without_relapse[False]
assert "size >= medium" in map(str, final.rules) and "age >=" not in str(final.rules)
for rows in (final.validation, test):
    assert rows.sensitivity.value >= 0.9 and 0.2 < rows.specificity.value < 0.3
assert abroad.figures.missed <= 3 and round(abroad.flagged.value, 2) == 0.91 and gbsg.nodes.min() == 1
assert {"nodes", "size"} < set(abroad.shifts.variable)
assert "Positive lymph nodes" in card and "German trial" in card
at_home, away = contest.xs("any positive node", level=1)[["sensitivity", "specificity"]].to_numpy()
assert at_home[0] < 0.75 and at_home[1] > 0.5 and away.tolist() == [1, 0]
assert [round(risk, 2) for risk in (*risks[730], *risks[1826])] == [0.25, 0.26, 0.51, 0.7]
assert round(1 - len(not_censored) / len(german), 1) == 0.4
assert "needs about 59" in str(too_few.cautions) and not too_few.outlook
""",
    "8-points-scores": """
assert len(first.rules.variables) == 5 and cautious.validation.missed < first.validation.missed
auroc = results.groupby(["model", "variables"]).AUROC.mean()
assert auroc["regression on everything", 5] - 0.02 < auroc["score", 5] < auroc["checklist", 5] + 0.02
assert auroc["score", 1] > auroc["checklist", 1] + 0.03
assert cautious.cutoff < first.cutoff
assert len(ours.costs) == 2 and all(c.auroc.interval[0] <= 0 <= c.auroc.interval[1] for c in ours.costs)
assert set(checklist.points) == {1} and abs(checklist.validation.caught - ours.validation.caught) <= 3
assert min(ours.points) > 0 and with_gap.total.iloc[1] < with_gap.total.iloc[0] and with_gap.unchecked.iloc[1]
assert refits.rules.recurs.min() < 0.55 and refits.optimism.optimism["auroc"] < 0.02
""",
}

# Panels redraw on the kernel's event loop, once the solver's thread has answered.
SETTLE = """
import asyncio, threading

async with asyncio.timeout(300):
    quiet_turns = 0
    while quiet_turns < 10:  # a redraw can give a worker its next job
        await asyncio.sleep(0.02)
        working = {thread.name for thread in threading.enumerate() if thread.name.startswith("ufa-")}
        quiet_turns = 0 if working - {"ufa-extras"} else quiet_turns + 1
"""


# Importing is most of a short lesson, so they share a kernel. Nothing else may pass from one to the next.
START = """
import gc

gc.set_threshold(50_000)
import warnings, pandas, scipy.stats, sklearn  # These add filters of their own, once.

get_ipython().first_filters = warnings.filters[:]
"""
FORGET = """
import os, warnings
from ipywidgets import Widget

Widget.close_all()
warnings.resetwarnings()
warnings.filters.extend(get_ipython().first_filters)
os.chdir({folder!r})
%reset -f
"""


def run(kernel, notebook):
    client = NotebookClient(notebook, km=kernel, timeout=600)
    try:
        client.execute()
    finally:
        if client.kc:
            client.kc.stop_channels()


def code(*sources):
    return list(map(nbformat.v4.new_code_cell, sources))


@pytest.fixture(scope="module")
def kernel(tmp_path_factory):
    manager = AsyncKernelManager()
    try:
        # The user's own kernels and start-up scripts stay out of it.
        with pytest.MonkeyPatch.context() as patch:
            for name in ("JUPYTER_DATA_DIR", "IPYTHONDIR", "UFA_WIDGETS_HOME"):
                patch.setenv(name, str(tmp_path_factory.mktemp(name)))
            run(manager, nbformat.v4.new_notebook(cells=code(START)))
        yield manager
    finally:
        if manager.has_kernel:
            run_sync(manager.shutdown_kernel)(now=True)


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
@pytest.mark.long
def test_a_lesson_runs_and_its_text_is_true(path, kernel, tmp_path):
    run(kernel, nbformat.v4.new_notebook(cells=code(FORGET.format(folder=str(tmp_path)))))
    lesson = nbformat.read(path, as_version=4)
    lesson.cells += code(SETTLE, CLAIMS[path.stem])
    run(kernel, lesson)

    [widgets] = lesson.metadata.widgets.values()
    states = [widget["state"] for widget in widgets["state"].values()]
    pages = [state["value"] for state in states if isinstance(state.get("value"), str)]
    assert any(pages)
    assert not [page for page in pages if "ufa-error" in page]
    outputs = [output for holder in (*lesson.cells, *states) for output in holder.get("outputs", [])]
    assert not [o for o in outputs if o["output_type"] == "error" or o.get("name") == "stderr"]


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.stem)
def test_a_lesson_is_whole_listed_and_saved_without_outputs(path):
    lesson = nbformat.read(path, as_version=4)
    nbformat.validate(lesson)
    assert "widgets" not in lesson.metadata
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in lesson.cells)
    text = "\n".join(cell.source for cell in lesson.cells)
    assert all(part in text for part in ("?**", "## Conclusion", "## Exercise", "## Answers"))
    assert lesson.cells[-1].cell_type == "code", "an answer ends with code that shows it"
    assert f"({path.name})" in (FOLDER / "README.md").read_text(encoding="utf-8")


def test_no_lesson_is_missing():
    assert [path.stem for path in LESSONS] == list(CLAIMS)
