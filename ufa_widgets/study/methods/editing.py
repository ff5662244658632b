"""The edits of a study. Each is one step of its history, and can be undone."""

from __future__ import annotations

import warnings
from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from typing import Any, Literal

from ufa_widgets.checks import checked_text, one_of
from ufa_widgets.errors import ConflictError, TableWarning
from ufa_widgets.learning.fit import warn_of
from ufa_widgets.rules.conditions import Condition, Rule
from ufa_widgets.study.edits.bands import set_bands, start_from
from ufa_widgets.study.edits.carried import Settle
from ufa_widgets.study.edits.columns import NotFollowUp, add_variable, remove_variable, set_column
from ufa_widgets.study.edits.items import add_item, reject_item, remove_item
from ufa_widgets.study.edits.options import set_wording
from ufa_widgets.study.edits.outcome import set_horizon, set_outcome
from ufa_widgets.study.edits.rules import (
    add_rule,
    keep_rule,
    reject_rule,
    remove_rule,
    set_direction,
    set_options_and_tiers,
    update_rule,
)
from ufa_widgets.study.edits.thresholds import reset_threshold, set_threshold
from ufa_widgets.study.log.entries import Rename
from ufa_widgets.tables.rows.outcome import Cut, warn_of_guess
from ufa_widgets.tables.rows.timelike import about_ignored_follow_up

from .core import StudyCore

_UNCHANGED: Any = object()


class Editing(StudyCore):
    def set_threshold(
        self,
        variable: str,
        *,
        above: float | None = None,
        below: float | None = None,
        inclusive: bool = False,
        reason: str = "",
    ) -> None:
        """Move a slider: `above` is ``>`` and `below` is ``<``; `inclusive` adds "or equal"."""
        self.session.edit(set_threshold, reason, variable, below, above, inclusive)

    def reset_threshold(self, variable: str, *, side: str | None = None, reason: str = "") -> None:
        """Go back to what the search found, on the side "below" or "above", or on both."""
        self.session.edit(reset_threshold, reason, variable, side)

    def add_rule(
        self, text: str, *, weight: float | None = None, required: bool = False, reason: str = ""
    ) -> str:
        """Add a rule, group or template, perhaps with ``[rejected]`` or ``[exempt]``. Returns its key."""
        return self.session.edit(add_rule, reason, text, weight, required, self.author).rule.key

    def update_rule(
        self,
        key: str,
        text: str | None = None,
        *,
        weight: float | None = _UNCHANGED,
        required: bool = _UNCHANGED,
        enabled: bool = _UNCHANGED,
        reason: str = "",
    ) -> None:
        """Change what is given and keep the rest. ``weight=None`` goes back to the study's `rule_weight`."""
        given = {"weight": weight, "required": required, "enabled": enabled}
        self.session.edit(
            update_rule,
            reason,
            key,
            text,
            {k: v for k, v in given.items() if v is not _UNCHANGED},
        )

    def remove_rule(self, key: str, *, reason: str = "") -> None:
        """Take a rule out of the list. To keep it there unused, pass ``enabled=False`` to `update_rule`."""
        self.session.edit(remove_rule, reason, key)

    def keep_rule(self, rule: Rule | str, *, reason: str = "") -> None:
        """Make a learned rule, such as ``result.rules[0]``, a required rule of your own."""
        self.session.edit(keep_rule, reason, _as_text(rule), self._described(), self.author)

    def reject_rule(self, rule: Rule | Condition | str, *, reason: str = "") -> None:
        """No learned rule may hold all of these conditions, wherever it puts their thresholds."""
        self.session.edit(reject_rule, reason, _as_text(rule), self._described(), self.author)

    def set_direction(self, variable: str, worse: str, *, reason: str = "") -> None:
        """Say that "higher" or "lower" values are worse, or one of two categories, or "either".

        Learned rules and items use the variable only that way.
        """
        self.session.edit(set_direction, reason, variable, worse, self.author)

    def set_options(self, *, reason: str = "", **options: Any) -> None:
        """Set the options of `RuleSetClassifier` and `PointsClassifier` that shape the model, such as
        `budget`, `min_sensitivity`, `confidence`, `tiers` or `max_variables`. ``grid=False`` keeps the solver
        to the sliders, even where nobody has set one. `form` says whether the "rules" or the "points" are
        handed over, and `correction` is the flags', as in `find_thresholds`.
        """
        self.session.edit(set_options_and_tiers, reason, options)
        self._warn_of_detours(options.get("forbidden", ()))

    def set_missing(self, variable: str, codes: Any, *, reason: str = "") -> None:
        """Declare values, such as ``[0, -9]``, that mean "not measured". The model keeps them."""
        self.session.edit(set_column, reason, variable, {"missing": [] if codes is None else codes})

    def set_column(
        self,
        variable: str,
        *,
        kind: str | None = None,
        use: bool | None = None,
        label: str | None = None,
        unit: str | None = None,
        step: float | None = _UNCHANGED,
        order: Sequence[Any] | None = None,
        reason: str = "",
    ) -> None:
        """Retype a column as "number" or "category", leave it out or bring it in, or name it for the page.

        `step` is what its sliders and plain cuts are multiples of; None chooses it. `order` lists
        its categories from the lowest, so that ``grade >= C`` can be written and learned; ``[]`` removes it.
        """
        given = {"kind": kind, "use": use, "label": label, "unit": unit, "order": order}
        wanted = {name: value for name, value in given.items() if value is not None}
        self.session.edit(
            set_column, reason, variable, wanted | ({} if step is _UNCHANGED else {"step": step})
        )
        self._warn_of_detours([] if use is None else [variable])

    def add_variable(self, name: str, formula: str, *, reason: str = "") -> None:
        """Derive a variable with sliders of its own, as in ``"pulse / bp"`` or ``"0.2 * size + nodes"``."""
        self.session.edit(add_variable, reason, name, formula)

    def remove_variable(self, name: str, *, reason: str = "") -> None:
        """Delete a derived variable that no rule of yours uses."""
        self.session.edit(remove_variable, reason, name)

    def set_wording(
        self,
        *,
        title: str | None = None,
        noun: str | None = None,
        plural: str | None = None,
        outcome: str | None = None,
        audience: str | None = None,
        reason: str = "",
    ) -> None:
        """Give the page, the report and the card your words: a `title`; a `noun` for a row, such as
        "patient", with its `plural` if that needs more than an s; a phrase for the `outcome`; and the
        `audience`, which says whom the model is for. No undo or restore changes the title.
        """
        given = {"noun": noun, "plural": plural, "outcome": outcome, "audience": audience}
        words = {name: text for name, text in given.items() if text is not None}
        rename = None if title is None else Rename(checked_text("title", title))
        if words or rename is None:
            self.session.edit(set_wording, reason, words)
        if rename is not None:
            self.session.record(rename, "" if words else reason)

    def mark_dealt_with(self, pending: str, *, reason: str = "") -> None:
        """Take an item off ``state.pending``, the list of what could not be carried over."""
        self.session.record(Settle(one_of("pending", pending, self.state.pending or ("",))), reason)

    def set_outcome(
        self,
        target: str,
        *,
        positive: Any = None,
        cut: Cut | None = None,
        time: str | tuple[str, str] | Literal[False] | None = None,
        horizon: float | str | None = _UNCHANGED,
        competing: Any = None,
        time_unit: str | None = None,
        reason: str = "",
    ) -> None:
        """Predict another column or class, with the arguments of `Study`. The split stays as it is, so the
        test rows stay sealed. The former outcome is left out until ``set_column(name, use=True)``.
        The same column keeps its follow-up, unless ``horizon=None``.
        """
        timing = {"time": time, "horizon": horizon, "competing": competing, "time_unit": time_unit}
        if horizon is _UNCHANGED:
            now, timing["horizon"] = self.state.outcome, None
            if now.follow_up and target == now.name and cut is None and time is not False:
                given = {name: value for name, value in timing.items() if value is not None}
                timing = now.follow_up.arguments | given
        asked = {"positive": positive, "cut": cut, **timing}
        warn_of_guess(self.session.edit(set_outcome, reason, target, asked).outcome, positive)
        self._settle_follow_up(time)

    def set_horizon(self, horizon: float | str, *, reason: str = "") -> None:
        """Predict the event within another time: a number in the follow-up's unit, or "3 years"."""
        self.session.edit(set_horizon, reason, horizon)

    def _settle_follow_up(self, time: Any) -> None:
        workspace = self.session.journal.plan().workspace
        if time is False and workspace.in_doubt and workspace.outcome.cut is None:
            self.session.record(NotFollowUp(workspace.in_doubt))
        else:
            warn_of(about_ignored_follow_up(workspace.columns, workspace.outcome))

    def add_item(self, item: Rule | str, *, points: int | None = None, reason: str = "") -> None:
        """Put a condition or a conjunction in the score. `points` fixes its worth; None leaves it to the fit.

        Adding an item that is there already, learned or yours, changes its points.
        """
        self.session.edit(add_item, reason, _as_text(item), points, self.author)

    def set_bands(
        self,
        variable: str,
        bands: Iterable[Any] | None,
        *,
        points: Sequence[int] | None = None,
        reason: str = "",
    ) -> None:
        """Draw a variable's bands in the score. None leaves them to the solver again.

        `bands` are the values at which they begin, as in ``[65, 75]``, or lists of categories from the
        safest. `points` fixes each band's, as in ``[0, 2, 3]``.
        """
        self.session.edit(set_bands, reason, variable, bands, points, self.author)

    def start_from(self, benchmark: str, *, reason: str = "") -> None:
        """Make a published score's items yours, at its points. `result.revisions` says what the data would
        change.
        """
        self.session.edit(start_from, reason, benchmark, self.author)

    def reject_item(self, item: Rule | str, *, reason: str = "") -> None:
        """No learned item may say this, wherever it puts the threshold. The rules are not affected."""
        self.session.edit(reject_item, reason, self._as_a_sign_of_risk(_as_text(item)), self.author)

    def remove_item(self, item: Rule | str, *, reason: str = "") -> None:
        """Take back an item that you added, fixed or rejected."""
        self.session.edit(remove_item, reason, _as_text(item))

    def _as_a_sign_of_risk(self, text: Any) -> Any:
        """An item that takes points away says that its opposite raises the risk."""
        with suppress(ConflictError):
            result = self.solve_points()
            for item, points, origin in zip(result.rules, result.points, result.origins, strict=True):
                if str(item) == text and points < 0 and origin == "learned":
                    return str(item.conditions[0].opposite())
        return text

    def _described(self) -> str:
        describe = self.state.options.describe
        return self.solve().fit.formulation.options.describe if describe == "auto" else describe

    def _warn_of_detours(self, names: Container[str]) -> None:
        for name, derived in self.session.journal.plan().detours():
            if name in names:
                message = (
                    f"{name!r} is left out, but rules can still use it through {derived!r}. "
                    f"To leave that out too: set_column({derived!r}, use=False)."
                )
                warnings.warn(message, TableWarning, stacklevel=3)


def _as_text(rule: Any) -> Any:
    return str(rule) if isinstance(rule, Rule | Condition) else rule
