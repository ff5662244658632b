"""The expert's items, what each costs, and what the data would change in the score."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import NamedTuple

from ufa_widgets.checkpoints import Checkpoint
from ufa_widgets.errors import ConflictError
from ufa_widgets.evaluation.exploring.revisions import Revision
from ufa_widgets.evaluation.measures.estimates import Estimate
from ufa_widgets.evaluation.measures.ranking import auroc_difference
from ufa_widgets.learning.parallel import Tick
from ufa_widgets.limits import MAX_VARIABLES
from ufa_widgets.rules.conditions import Role
from ufa_widgets.study.solving.result import Result, solve
from ufa_widgets.widgets.build.rules.limits import ExpertList
from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.core.starting import start_from

_MOST_COSTED = 12


class ItemList(ExpertList):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._list = self.view("build/score/items.html")
        self.children = [self._list]

    def draw(self) -> None:
        plan, result, background = self.link.plan, self.link.handed_over, self.link.background
        advice = result and background.task("revisions", result, partial(_advice, result), rank=2).value
        if result is not None:
            background.task("costs", result, partial(_costs, result), rank=3)
        self._list.show(
            **self.limits(),
            items=plan.state.items,
            item_faults=plan.item_faults,
            costs=dict(result.costed) if result else {},
            part=plan.workspace.in_view[0],
            revisions=advice[0] if advice else [],
            further=advice and advice[1],
            rules=sum(rule.role == Role.FLAG for rule in plan.state.rules),
            published=[known.name for known in plan.state.benchmarks if known.points],
        )

    def on_remove_item(self, text: str) -> None:
        if any(item.text == text for item in self.study.items):
            self.study.remove_item(text)

    def on_revise(self, item: str, points: int) -> None:
        plan = self.link.plan
        in_use = (own.text for own in plan.state.items if own.text not in plan.item_faults)
        for text in in_use:
            if str(plan.spec.resolve(plan.training, plan.item_line(text)).rules[0]) == item:
                return self.study.add_item(text, points=points) if points else self.study.remove_item(text)
        return None

    def on_allow_variables(self, count: int) -> None:
        self.study.set_options(max_variables=count)

    def on_published(self, name: str) -> None:
        if name:
            start_from(self.link, name)
        else:
            self.link.request = "evaluate", {"section": "benchmarks", "published": True}


class _Further(NamedTuple):
    name: str
    gain: Estimate
    variables: int


def _advice(result: Result, checkpoint: Checkpoint, _tick: Tick) -> tuple[list[Revision], _Further | None]:
    """The revisions, and one more variable if that clearly ranks the rows better."""
    plan, used = result.plan, result.rules.variables
    if plan.state.options.most_items or not plan.state.options.max_variables <= len(used) < MAX_VARIABLES:
        return result.revisions, None
    (_, rows), wider = plan.workspace.in_view, plan.with_options(max_variables=len(used) + 1)
    with suppress(ConflictError):
        other = solve(wider, checkpoint, form="points").fit.model
        gain = auroc_difference(rows, other.risk(rows.table), result.fit.model.risk(rows.table))
        if gain.interval[0] > 0 and (new := [name for name in other.rules.variables if name not in used]):
            return result.revisions, _Further(new[0], gain, len(used) + 1)
    return result.revisions, None


def _costs(result: Result, checkpoint: Checkpoint, tick: Tick) -> None:
    for done, item in enumerate(items := result.items[-_MOST_COSTED:], start=1):
        result.cost_of(item, checkpoint)
        tick(done, len(items))
