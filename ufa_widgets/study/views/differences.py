"""A model within subgroups, and the clear differences that the pair has seen."""

from __future__ import annotations

from contextlib import suppress

from ufa_widgets.errors import UfaError
from ufa_widgets.evaluation.measures.figures import Figures
from ufa_widgets.evaluation.measures.subgroups import clear_differences, subgroups
from ufa_widgets.learning.spec import check_names
from ufa_widgets.study.log.journal import Journal
from ufa_widgets.study.solving.result import Result
from ufa_widgets.study.views.open_rows import rows_named

Groups = list[tuple[str, Figures]]


def groups_in(journal: Journal, result: Result, by: str, on: str) -> tuple[Groups, list[str]]:
    """The figures in each group of the column `by`, and a sentence for each clear difference."""
    check_names("by", [by], result.plan.training.table)
    judged = rows_named(journal, result, on)
    groups = subgroups(judged.rows, judged.prediction.answers, by)
    return groups, clear_differences(groups, result.plan.workspace.columns[by].label or by)


def differences_now(journal: Journal, result: Result) -> dict[tuple[str, str], list[str]]:
    """What this model shows wherever a difference was seen, by the column and the name of the rows."""
    found: dict[tuple[str, str], list[str]] = {}
    for place in dict.fromkeys((seen.by, seen.on) for seen in journal.timeline.differences_seen):
        with suppress(UfaError):  # the column is gone, or these rows are not open to this model
            found[place] = groups_in(journal, result, *place)[1]
    return found
