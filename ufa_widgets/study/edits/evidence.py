"""Benchmarks and cohorts."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, ClassVar

from ufa_widgets.checks import checked_number, checked_text
from ufa_widgets.errors import OptionError
from ufa_widgets.evaluation.rivals.benchmarks import marks_of
from ufa_widgets.study.state import Benchmark, Cohort, State
from ufa_widgets.study.workspace import Plan

from .change import Change


@dataclass(frozen=True)
class SetBenchmark(Change, kind="set_benchmark"):
    name: str
    benchmark: Benchmark | None

    def apply(self, state: State) -> State:
        by_name = {known.name: known for known in state.benchmarks} | {self.name: self.benchmark}
        return replace(state, benchmarks=tuple(filter(None, by_name.values())))

    def summary(self) -> str:
        if self.benchmark is None:
            return f"Removed the benchmark “{self.name}”"
        return f"Added the benchmark “{self.name}”: {self.benchmark.text}"


def add_benchmark(plan: Plan, name: str, text: str, cutoff: Any) -> SetBenchmark:
    name, table = checked_text("name", name), plan.training.table
    if not name or not isinstance(text, str) or not text.strip():
        raise OptionError("A benchmark needs a name, and a rule or the name of a column of scores.")
    is_score = text.strip() in table.columns
    if cutoff is not None and not is_score:
        raise OptionError("A cutoff goes with a column of scores. A rule flags the rows that it holds for.")
    cutoff = None if cutoff is None else checked_number("cutoff", cutoff)
    benchmark = Benchmark(name, text.strip(), is_score, cutoff)
    marks_of(table, benchmark.text, is_score)
    return SetBenchmark(name, benchmark)


@dataclass(frozen=True)
class SetCohort(Change, kind="set_cohort"):
    is_exclusive: ClassVar[bool] = True
    name: str
    cohort: Cohort | None

    def apply(self, state: State) -> State:
        by_name = {known.name: known for known in state.cohorts} | {self.name: self.cohort}
        return replace(state, cohorts=tuple(filter(None, by_name.values())))

    def summary(self) -> str:
        return f"{'Added' if self.cohort else 'Removed'} the cohort “{self.name}”"
