"""More tiers than two: what they need, and what is said where one would be empty."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NoReturn

import numpy as np

from ufa_widgets.errors import ConflictError
from ufa_widgets.learning.options import Options
from ufa_widgets.messages import Message, Setting
from ufa_widgets.models.model import Decision, Model
from ufa_widgets.tables.rows.sample import Sample

_RISKS = Setting("tier_risks")


def named(boundaries: Iterable[float], options: Options) -> Decision:
    names, actions = zip(*options.tiers, strict=True) if options.tiers else (Decision.names, ())
    return Decision(tuple(boundaries), names, actions)


def require_bounds(options: Options, takes_risks: bool) -> None:
    """Raises unless the options say where each tier begins."""
    count, risks = max(len(options.tiers), 2), options.tier_risks
    if risks and not takes_risks:
        _refuse("Rules give no graded risk, so {risks} go with a score only. Use goals instead.")
    if risks and (options.goals or options.top_goals):
        _refuse("Both goals and {risks} say where the tiers begin. Keep one or the other.")
    if risks and len(risks) != count - 1:
        _refuse(
            f"{count} tiers need {count - 1} of {{risks}}, one for each above the lowest, and not "
            f"{len(risks)}."
        )
    if count > 3 and not risks:
        _refuse(
            "Goals can bound three tiers at most. Name fewer"
            + ", or give {risks}." * takes_risks
            + ", or use a score with {risks}." * (not takes_risks)
        )
    if count == 3 and not risks and not (options.goals and options.top_goals):
        _refuse(
            "Three tiers need two goals: {floor} for the lowest, and {cap} or {clear} for the highest."
            + " Or give {risks}." * takes_risks
        )
    if count == 3 and options.describe == "negative":
        _refuse("Three tiers need rules that describe the cases. Set {describe}.")


def require_rows(model: Model, rows: Sample, options: Options) -> None:
    """Raises if a tier has no training row. A goal that empties the lowest has a caution of its own."""
    names = model.decision.names
    sizes = np.bincount(model.tiers(rows.table), minlength=len(names))
    if len(names) == 2 or sizes[0 if options.tier_risks else 1 :].all():
        return
    name = names[int(np.flatnonzero(sizes == 0)[-1])]
    if options.tier_risks:
        why = "no total has a risk in its range. Move {risks}"
    elif not sizes[-1]:
        why = "no group is small and risky enough for it. Ease its goal, allow a larger model"
    else:
        why = (
            "both goals are met without it. Keep more cases out of the lowest tier, put fewer in the highest"
        )
    _refuse("The tier {name!r} would be empty, as " + why + ", or use fewer tiers.", name=name)


def _refuse(template: str, **fields: Any) -> NoReturn:
    settings = {
        "floor": Setting("min_sensitivity"),
        "cap": Setting("max_flagged"),
        "clear": Setting("min_specificity"),
    }
    raise ConflictError(
        Message(
            "tiers", template, risks=_RISKS, describe=Setting("describe", "positive"), **settings, **fields
        )
    )
