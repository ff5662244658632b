"""Benchmarks, cohorts, sites and recalibration."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar

from msgspec import Meta

from ufa_widgets.checks import checked, checked_number, checked_text
from ufa_widgets.errors import OptionError
from ufa_widgets.evaluation.measures.net_benefit import EVERYONE, MODEL, NOBODY
from ufa_widgets.evaluation.rivals.benchmarks import marks_of
from ufa_widgets.learning.points.recalibration import Recalibration
from ufa_widgets.limits import MAX_POINTS
from ufa_widgets.study.edits.change import Several
from ufa_widgets.study.edits.columns import SetColumn, column_named
from ufa_widgets.study.source import Roles
from ufa_widgets.study.state import Benchmark, Cohort, State
from ufa_widgets.study.workspace import SWITCHED_OFF, Plan

from .change import Change

_Points = Annotated[int, Meta(ge=-MAX_POINTS, le=MAX_POINTS, description="a whole number")]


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
        given = self.benchmark.given
        words = given if isinstance(given, str) else "; ".join(f"{item}: {n}" for item, n in given.items())
        return f"Added the benchmark “{self.name}”: {words}"


def add_benchmark(plan: Plan, name: str, text: Any, cutoff: Any) -> Change:
    """A derived score is switched off in the same step, or the model would be compared with its own item."""
    change = _checked_benchmark(plan, checked_text("name", name), text, cutoff)
    column = plan.workspace.columns.get(text.strip()) if isinstance(text, str) else None
    if column is None or not column.formula or column.left_out:
        return change
    switch = SetColumn(column, {"left_out": SWITCHED_OFF})
    return Several.of(f"{change.summary()}, which is now no predictor", [change, switch])


def same_benchmark(known: Benchmark, plan: Plan) -> SetBenchmark:
    """One of another study, if it fits this one."""
    return _checked_benchmark(plan, known.name, known.given, known.cutoff)


def _checked_benchmark(plan: Plan, name: str, text: Any, cutoff: Any) -> SetBenchmark:
    table, points = plan.training.table, ()
    if isinstance(text, Mapping):
        points = tuple(checked(f"The points of {item!r}", own, _Points) for item, own in text.items())
        text = "\n".join(" ".join(checked_text("An item", item).splitlines()) for item in text)
    if not name or not isinstance(text, str) or not text.strip():
        raise OptionError(
            "A benchmark needs a name, and a rule, the items of a score, or a column of scores."
        )
    if name.casefold() in (MODEL, f"the {MODEL}", EVERYONE, NOBODY):
        raise OptionError(f"{name!r} is what the comparison calls one of its own lines. Choose another name.")
    if any(known.name == name for known in plan.state.benchmarks):
        raise OptionError(f"There is a benchmark {name!r} already. Choose another name, or remove that one.")
    is_score = text.strip() in table.columns and not points
    if cutoff is not None and not (is_score or points):
        raise OptionError(
            "A cutoff goes with a column of scores. A rule alerts on the rows that it holds for."
        )
    cutoff = None if cutoff is None else checked_number("cutoff", cutoff)
    benchmark = Benchmark(name, text.strip(), is_score, cutoff, points)
    marks_of(table, benchmark.given, is_score)
    return SetBenchmark(name, benchmark)


@dataclass(frozen=True)
class SetCohort(Change, kind="set_cohort"):
    is_exclusive: ClassVar[bool] = True
    name: str
    cohort: Cohort | None
    is_new: bool = True

    def apply(self, state: State) -> State:
        by_name = {known.name: known for known in state.cohorts} | {self.name: self.cohort}
        return replace(state, cohorts=tuple(filter(None, by_name.values())))

    def summary(self) -> str:
        pairs = self.cohort.matches if self.cohort else ()
        read = ", ".join(f"{column} {theirs} as {ours or 'missing'}" for column, theirs, ours in pairs)
        verb = "Removed" if self.cohort is None else "Added" if self.is_new else "Matched"
        return f"{verb} the cohort “{self.name}”" + f", reading {read}" * bool(read)


@dataclass(frozen=True)
class SetSite(Change, kind="set_site"):
    column: str | None

    def apply(self, state: State) -> State:
        return replace(state, site=self.column)

    def summary(self) -> str:
        return f"Named {self.column} as the site" if self.column else "Took back the site"


def set_site(plan: Plan, column: str | None) -> SetSite:
    source = plan.workspace.source
    if column is not None:
        column_named(plan, column)
    Roles.of(source.frame, plan.state.outcome, source.roles.weight, source.roles.weight_kind, False, column)
    return SetSite(column)


@dataclass(frozen=True)
class Recalibrate(Change, kind="recalibrate"):
    recalibration: Recalibration | None

    def apply(self, state: State) -> State:
        return replace(state, recalibration=self.recalibration)

    def summary(self) -> str:
        if self.recalibration is None:
            return "Went back to the risks of the training rows"
        return f"Recalibrated the score’s risks on the cohort “{self.recalibration.cohort}”"
