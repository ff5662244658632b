"""The hand-over report: one HTML file with no script, no outside link and no data rows."""

from __future__ import annotations

import numpy as np

from .. import __version__
from ..flags.survey import survey
from ..rules.conditions import Side
from ..rules.words import in_words
from ..tables.splits import PART_NAMES
from ..templating import environment
from .edits import formula_text
from .log.journal import Journal
from .result import Result, solve
from .source import now
from .views.digest import reach, revealed_figures
from .views.variables import NumberProfile


def to_report(journal: Journal, result: Result) -> str:
    plan, timeline, source = result.plan, journal.timeline, journal.source
    formulation, columns = result.solution.formulation, plan.workspace.columns
    relevant = dict.fromkeys([*result.rules.variables, *(name for name, _ in plan.spec.sliders)])
    profiles = {
        name: NumberProfile(plan.training, name) for name in relevant if name in survey(plan.training).place
    }
    thresholds = [
        (columns[name], profile.tail(bound), profile.baseline, (name, side) in plan.spec.sliders)
        for name, profile in profiles.items()
        for side in Side
        if (bound := plan.slider(name, side))
    ]
    authors = [rule.author for key in plan.owners if (rule := plan.state.rule(key))]
    keepers = result.solution.assessment.keepers
    revealed = {
        state: revealed_figures(timeline, result if state == plan.state else solve(journal.plan(state)))
        for state in {step.state for step in timeline.reveals}
    }
    template = environment(__package__).get_template("report.html")
    return template.render(
        result=result,
        formulation=formulation,
        state=plan.state,
        source=source,
        rules=[
            (
                item,
                origin,
                in_words(item.rule, columns),
                sorted({a for a, kept in zip(authors, keepers, strict=True) if item.rule in kept}),
            )
            for item, origin in zip(
                reach(result.rules, plan.training, formulation.describes_positive),
                result.origins,
                strict=True,
            )
        ],
        faults=plan.faults,
        thresholds=thresholds,
        changed_columns=[(column, formula_text(column.formula)) for column in plan.state.columns],
        test=revealed.get(plan.state),
        reveals=[(step, revealed[step.state]) for step in timeline.reveals],
        steps=timeline.steps,
        part_sizes=dict(zip(PART_NAMES, np.bincount(source.parts, minlength=3).tolist(), strict=True)),
        written=now(),
        version=__version__,
    )
