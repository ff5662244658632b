"""A column's type, codes and names, and derived variables."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar

import numpy as np
from msgspec import Meta

from ufa_widgets.checks import checked, checked_text, one_of
from ufa_widgets.errors import OptionError, TableError, suggestion
from ufa_widgets.limits import MAX_CATEGORIES
from ufa_widgets.messages import ByAudience, Message
from ufa_widgets.rules.parser import parse_formula
from ufa_widgets.rules.words import formula_text
from ufa_widgets.study.edits.change import Several
from ufa_widgets.study.state import State
from ufa_widgets.study.workspace import SWITCHED_OFF, Plan
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.columns.column import CATEGORY, DATE, NUMBER, Column
from ufa_widgets.tables.columns.values import to_number
from ufa_widgets.tables.rows.table import Table

from .change import Change, changed
from .words import changes_in_words

_Step = Annotated[Annotated[float, Meta(ge=1e-300, le=1e300)] | None, Meta(description="a number above 0")]


@dataclass(frozen=True)
class SetColumn(Change, kind="set_column"):
    column: Column  # as its author saw it
    changes: dict[str, Any]

    def apply(self, state: State) -> State:
        return state.with_column(changed(state.column(self.column.name) or self.column, self.changes))

    def summary(self) -> str:
        return f"Changed the column {self.column.name} ({changes_in_words(self.changes)})"


@dataclass(frozen=True)
class NotFollowUp(Change, kind="not_follow_up"):
    names: list[str]

    def apply(self, state: State) -> State:
        return replace(state, not_follow_up=tuple(dict.fromkeys([*state.not_follow_up, *self.names])))

    def summary(self) -> str:
        return f"Said that {', '.join(self.names)} is not the outcome’s follow-up"


def set_column(plan: Plan, variable: str, wanted: Mapping[str, Any]) -> Change:
    """To use a column that looks like follow-up is to say that it is none."""
    if not (wanted.get("use") and variable in plan.workspace.in_doubt):
        return _set_column(plan, variable, wanted)
    said, column = NotFollowUp([variable]), _as_edited(plan, variable)
    rest = {name: value for name, value in wanted.items() if name != "use" or column.left_out == SWITCHED_OFF}
    return Several.of(said.summary(), [said, _set_column(plan, variable, rest)]) if rest else said


def _as_edited(plan: Plan, variable: str) -> Column:
    """Before the site or the outcome has left it out."""
    return plan.state.column(variable) or plan.workspace.source.columns[variable]


def _set_column(plan: Plan, variable: str, wanted: Mapping[str, Any]) -> SetColumn:
    workspace = plan.workspace
    if variable != workspace.target.name:
        column_named(plan, variable)
    column = _as_edited(plan, variable)
    if variable == plan.state.site and (wanted.get("use") or wanted.get("kind") == NUMBER):
        how = ByAudience("set_site(None)", page="Evaluate, under Sites")
        template = "{name!r} is the site, and so no predictor. To use it, first take that back ({how})."
        raise TableError(Message("is_the_site", template, name=variable, how=how))
    changes: dict[str, Any] = {
        name: checked_text(name, wanted[name]) for name in ("label", "unit") if name in wanted
    }
    if "kind" in wanted:
        changes["kind"] = one_of("kind", wanted["kind"], (NUMBER, CATEGORY))
    if "use" in wanted:
        changes["left_out"] = "" if wanted["use"] else SWITCHED_OFF
    if "missing" in wanted:
        changes["missing"] = _codes(column, wanted["missing"])
    if "step" in wanted:
        numeric_column(plan, variable)
        changes["step"] = checked("step", wanted["step"], _Step)
    if "order" in wanted:
        changes["order"] = _order(plan, replace(column, **changes), wanted["order"])
    elif changes.get("kind") == NUMBER and column.order:
        changes["order"] = ()
    changed = replace(column, **changes)
    if "kind" in changes or wanted.get("use"):
        _check_usable(changed, Table(plan.training.table.frame, {**workspace.columns, variable: changed}))
    return SetColumn(column, changes)


@dataclass(frozen=True)
class AddVariable(Change, kind="add_variable"):
    is_exclusive: ClassVar[bool] = True
    column: Column

    def apply(self, state: State) -> State:
        return state.with_column(state.column(self.column.name) or self.column)

    def summary(self) -> str:
        return f"Derived {self.column.name} = {formula_text(self.column.formula)}"


def add_variable(plan: Plan, name: str, formula: str) -> AddVariable:
    name = checked_text("name", name)
    if not name or plan.state.column(name) or name in plan.workspace.source.columns:
        taken = plan.state.column(name)
        meaning = f" by {formula_text(taken.formula)}" if taken and taken.formula else ""
        problem = f"{name!r} is taken{meaning}" if name else "this one is empty"
        raise OptionError(f"A derived variable needs a name of its own, and {problem}. Choose another name.")
    steps = parse_formula(checked_text("formula", formula), plan.training.table)
    return AddVariable(Column(name, formula=steps))


@dataclass(frozen=True)
class RemoveVariable(Change, kind="remove_variable"):
    name: str
    has_thresholds: bool = False

    def apply(self, state: State) -> State:
        return replace(
            state,
            columns=tuple(column for column in state.columns if column.name != self.name),
            thresholds=tuple(bound for bound in state.thresholds if bound.variable != self.name),
        )

    def summary(self) -> str:
        return f"Deleted the derived variable {self.name}" + ", and its thresholds" * self.has_thresholds


def remove_variable(plan: Plan, name: str) -> RemoveVariable:
    if not (plan.state.column(name) or column_named(plan, name)).formula:
        raise TableError(f"{name!r} is a column of the table, not a derived variable. Leave it out instead.")
    users = [column.name for column in plan.state.columns if name in column.sources]
    texts = [rule.text for rule in plan.state.rules if rule.key not in plan.faults]
    texts += [item.text for item in plan.state.items if item.text not in plan.item_faults]
    users += [text for text in texts if any(name in line.variables for line in plan.workspace.parse(text))]
    if users:
        raise TableError(f"{name!r} is still used by {users[0]!r}. Delete that first.")
    return RemoveVariable(name, any(bound.variable == name for bound in plan.state.thresholds))


def column_named(plan: Plan, variable: str) -> Column:
    columns = plan.workspace.columns
    if isinstance(variable, str) and (role := plan.workspace.role_of(variable)):
        raise TableError(f"{variable!r} is {role}, and so no variable. Choose another column.")
    if not isinstance(variable, str) or variable not in columns:
        raise TableError(f"There is no variable {variable!r}. {suggestion(str(variable), columns)}")
    return columns[variable]


def numeric_column(plan: Plan, variable: str) -> Column:
    column = column_named(plan, variable)
    if column.kind != NUMBER:
        raise TableError(
            f"{variable!r} holds categories and has no threshold. Use it in a rule with = instead."
        )
    return column


def _codes(column: Column, codes: Any) -> tuple[str, ...]:
    listed = (
        []
        if codes is None
        else codes
        if isinstance(codes, Iterable) and not isinstance(codes, str)
        else [codes]
    )
    texts = tuple(dict.fromkeys(filter(None, (checked_text("A code", cell_text(code)) for code in listed))))
    for text in texts:
        if column.numeric and not np.isfinite(to_number(text)) and text not in column.missing:
            raise OptionError(
                f"{column.name!r} holds numbers, so its missing codes must be numbers, not {text!r}."
            )
    return texts


def _order(plan: Plan, column: Column, order: Any) -> tuple[str, ...]:
    if isinstance(order, str) or not isinstance(order, Iterable):
        raise OptionError(f"order must list the categories from the lowest, as in ['A', 'B'], not {order!r}.")
    labels = tuple(checked_text("A category", cell_text(label)) for label in order)
    if not labels:
        return ()
    if column.kind == NUMBER:
        raise TableError(f"{column.name!r} holds numbers, which have an order already.")
    found = Table(plan.training.table.frame, {column.name: column}).categories(column.name)
    keys = [column.key(label) for label in labels]
    if len(set(keys)) < len(keys):
        raise OptionError(f"The order of {column.name!r} lists a category twice. List each once.")
    if lacking := [label for key, label in zip(found.keys, found.labels, strict=True) if key not in keys]:
        raise OptionError(
            f"The order of {column.name!r} lacks {', '.join(map(repr, lacking[:5]))}. List every category, "
            "or declare those that have no place as missing codes."
        )
    numbers = np.array(list(map(to_number, keys)))
    if column.numeric and not np.all(np.diff(numbers) > 0):
        raise OptionError(f"The categories of {column.name!r} are numbers. List them from the smallest.")
    return labels


def _check_usable(column: Column, table: Table) -> None:
    if column.stored == DATE:
        raise TableError(
            f"{column.name!r} holds dates, which rules cannot use. Add a column of days or months instead."
        )
    if column.kind == NUMBER:
        if column.stored != NUMBER and not table.present(column.name).any():
            raise TableError(f"No cell of {column.name!r} reads as a number. Keep it as categories.")
    elif (count := len(table.categories(column.name).keys)) > MAX_CATEGORIES:
        raise TableError(
            f"{column.name!r} has {count:,} categories, and the limit is {MAX_CATEGORIES:,}. "
            "Group them in the file, or leave the column out."
        )
