"""A model's versioned JSON file. docs/files.md describes the format."""

from __future__ import annotations

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Final, Literal

import msgspec

from ufa_widgets.checks import from_json
from ufa_widgets.errors import StorageError
from ufa_widgets.files import write_file
from ufa_widgets.models.model import Decision
from ufa_widgets.rules.conditions import Condition, Level, Rule
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.columns.column import Column
from ufa_widgets.tables.columns.values import to_number
from ufa_widgets.tables.rows.outcome import Outcome

from .baseline import Baseline
from .misfits import PERCENTILES, Profile
from .model import Firing, FitRecord, Model
from .points_model import PointsModel
from .rule_model import RuleModel

FORMAT = "ufa-widgets model"
VERSION: Final = 3
MODEL_CLASSES: dict[str, type[Model]] = {kind.form: kind for kind in (RuleModel, PointsModel)}


@dataclass(kw_only=True)
class _Document:
    """Format 1 lacks the fields that have a default. Its form's and `FitRecord`'s stand beside these."""

    format: str
    version: Literal[1, 2, 3]
    form: str = "rules"
    rules: list[str]
    exemptions: list[str] = field(default_factory=list)
    describes: Literal["positive", "negative"]
    outcome: Outcome
    columns: list[Column]
    profiles: dict[str, Profile] = field(default_factory=dict)
    firings: tuple[Firing, ...] = ()
    decision: Decision | None = None  # where the tiers are named
    baseline: Baseline | None = None


def to_document(model: Model) -> dict[str, Any]:
    """The model as JSON data. It must have its `record`."""
    document = _Document(
        format=FORMAT,
        version=VERSION,
        form=model.form,
        rules=list(map(str, model.rules)),
        exemptions=list(map(str, model.exemptions)),
        describes="positive" if model.describes_positive else "negative",
        outcome=model.outcome,
        columns=list(model.columns.values()),
        profiles=dict(model.profiles),
        firings=model.firings,
        decision=model.decision if model.decision.is_named else None,
        baseline=model.baseline,
    )
    in_words = {"predicts": str(model.outcome)} if model.outcome.follow_up else {}
    return msgspec.to_builtins(vars(document) | in_words | model.own_fields() | vars(model.record))


def from_document(data: dict[str, Any]) -> Model:
    """Raises ValueError if the data makes no sense."""
    document = from_json(data, _Document)
    columns: dict[str, Column] = {}
    for column in document.columns:
        if column.name in columns or any(source not in columns for source in column.sources):
            raise ValueError(
                f"column {column.name!r} is repeated, or derived from one that is not listed before it"
            )
        columns[column.name] = column
    rules, exemptions = (_rules_on(columns, texts) for texts in (document.rules, document.exemptions))
    if len(document.firings) not in (0, len(rules)):
        raise ValueError("its firing rates do not match its rules")
    if any(p.rows < 1 or tuple(p.percentiles) not in ((), PERCENTILES) for p in document.profiles.values()):
        raise ValueError("a column's profile is incomplete")
    if document.form not in MODEL_CLASSES:
        raise ValueError(f"there is no form {document.form!r}")
    record = from_json(data, FitRecord)
    if document.version < 3:  # a setting that did not exist yet had only its first value
        record = replace(record, settings={"style": "free", "confidence": None} | record.settings)
    shared = {name: getattr(document, name) for name in ("outcome", "profiles", "firings", "baseline")}
    model = MODEL_CLASSES[document.form].from_fields(
        data, **shared, columns=columns, rules=rules, exemptions=exemptions, record=record
    )
    if document.decision is not None and document.decision.cutoff != model.decision.cutoff:
        raise ValueError("its tiers do not begin at its cutoff")
    return replace(model, decision=document.decision or model.decision)


def to_json(model: Model) -> str:
    return json.dumps(to_document(model), indent=2, ensure_ascii=False) + "\n"


def write_model(model: Model, path: str | PathLike[str]) -> None:
    write_file(path, to_json(model).encode())


def read_model(path: str | PathLike[str]) -> Model:
    try:
        document = json.loads(Path(path).read_bytes())
    except OSError as failure:
        raise StorageError(f"Cannot read the model {path}: {failure.strerror}. Check the path.") from None
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise StorageError(
            f"{path} is not a ufa-widgets model, or is damaged. "
            "Use a file that 'fit' or save() wrote, or a study's export as JSON."
        )
    if isinstance(version := document.get("version"), int) and version > VERSION:
        raise StorageError(
            f"{path} has model format version {version}, and this release reads up to {VERSION}. "
            "Upgrade ufa-widgets to open this newer file."
        )
    with damage_explained(path):
        return from_document(document)


@contextmanager
def damage_explained(path: str | PathLike[str]) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as failure:
        problem = f"{failure} is missing" if isinstance(failure, KeyError) else failure
        raise StorageError(
            f"The model {path} is damaged: {problem}. Save it again from its study or fit."
        ) from None


def _rules_on(columns: dict[str, Column], texts: list[str]) -> RuleSet:
    def placed(condition: Condition) -> Condition:
        return condition.on_column(columns.get(condition.variable, Column(condition.variable)))

    rules = RuleSet(Rule(tuple(map(placed, rule.conditions)), rule.open) for rule in RuleSet.parse(texts))
    if any(rule.is_template or any(c.follows_slider for c in rule.conditions) for rule in rules):
        raise ValueError("a rule is unfinished")
    if unknown := set(rules.variables) - set(columns):
        raise ValueError(f"column {min(unknown)!r} is not described")
    for condition in (condition for rule in rules for condition in rule.conditions):
        if not _suits(condition, columns):
            raise ValueError(f"'{condition}' mixes numbers and text")
    return rules


def _suits(condition: Condition, columns: dict[str, Column]) -> bool:
    if isinstance(condition.value, float):
        return isinstance(condition.value, Level) or all(
            columns[name].numeric for name in condition.variables
        )
    numbers = map(to_number, condition.categories)
    return not columns[condition.variable].numeric or not any(map(math.isnan, numbers))
