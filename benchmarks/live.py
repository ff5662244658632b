"""The time from an edit to the first improved model and to the final one, through Study.watch.

    python benchmarks/live.py --data FOLDER

A model counts as improved once it costs less, under the new objective, than the model before the edit.
That model stays on the page meanwhile, so an edit after which nothing beats it has no such time.
"""

from __future__ import annotations

import math
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import common

import ufa_widgets as ufa
from ufa_widgets.flags.survey import survey
from ufa_widgets.learning.rule_sets.fitting import fit
from ufa_widgets.study.solving.live import Progress
from ufa_widgets.study.solving.result import Result
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table


def edits(study: ufa.Study) -> Iterator[Callable[[], object]]:
    """Slider moves on the strongest variables, expert lines and changes of options."""
    training = study.solve().plan.training
    variables = [name for name in survey(training).strengths if name in survey(training).place][:3]
    for share in (0.9, 0.7, 0.8):
        for name in variables:
            low, _ = study.thresholds(name)
            value = max(float(training.table.frame[name].quantile(share)), low.number if low else -math.inf)
            yield partial(study.set_threshold, name, above=value + share / 100)
    yield partial(study.set_options, budget=8)
    yield partial(study.set_options, miss_cost=2)
    yield partial(study.add_rule, f"{variables[0]} is high and {variables[1]} is high")
    yield partial(study.set_options, budget=12)
    yield partial(study.add_rule, f"{variables[2]} > ? and ...")
    yield partial(study.set_options, miss_cost=1)


class Timing(NamedTuple):
    """CPU seconds."""

    cold: float
    first: float
    improved: float | None
    final: float


def time_edit(study: ufa.Study, edit: Callable[[], object]) -> Timing:
    before, old_state = study.solve(), study.state
    seen, finished = [], threading.Event()

    def listen(progress: Progress) -> None:
        if progress.state != old_state and not finished.is_set():
            if progress.is_current:
                seen.append((time.process_time() - started, progress.result))
            if not progress.is_solving:
                finished.set()

    stop = study.watch(listen)
    started = time.process_time()
    edit()
    finished.wait()
    stop()
    time.sleep(0.1)  # for the explanations of dropped lines to notice that they are cancelled
    seconds, final = seen[-1]
    to_beat = final.fit.formulation.assess(list(before.rules)).objective.total
    if before.rules.complexity > final.fit.problem.budget:
        to_beat = math.inf
    improved = next((at for at, result in seen if result.objective.total < to_beat), None)
    return Timing(common.cpu_seconds(fit_cold, final), seen[0][0], improved, seconds)


def fit_cold(result: Result) -> None:
    """The same state from the bare rows, with nothing cached. It must give the same model."""
    training = result.plan.training
    table = Table.infer(training.table.frame[list(training.table.columns)])
    assert fit(Sample(table, training.positive), result.plan.spec).rules == result.rules


def summary(timings: list[Timing], moment: str) -> str:
    known = [(getattr(timing, moment), timing.cold) for timing in timings if getattr(timing, moment)]
    seconds, shares = [at for at, _ in known], [at / cold for at, cold in known]
    text = f"{statistics.median(seconds):.3f} s ({max(seconds):.3f})"
    return text if moment == "cold" else f"{text}, {statistics.median(shares):.2f} ({max(shares):.2f})"


def main() -> None:
    options = common.command_line(__doc__, ["support2_sepsis", "adult"]).parse_args()
    print("CPU seconds, then the share of a cold fit of the same state: the median (the worst) of 15 edits")
    common.print_head("Table", "`grid`", "Cold fit", "First model", "First improved model", "Final model")
    for name in options.tables:
        frame = common.read(options.data, name)
        for grid in (False, True):
            study = ufa.Study(frame, target=frame.columns[-1], positive=common.POSITIVE[name])
            study.set_options(grid=grid)
            timings = [time_edit(study, edit) for edit in edits(study)]
            common.print_row(name, grid, *(summary(timings, moment) for moment in Timing._fields))


if __name__ == "__main__":
    main()
