"""A fitted model as plain data, and its versioned JSON file. docs/files.md describes the format."""

from __future__ import annotations

import json
import math
from dataclasses import asdict, dataclass, fields
from os import PathLike
from pathlib import Path
from typing import Any

from ..errors import StorageError
from ..files import write_file
from ..models.objective import Objective
from ..models.rule_model import RuleModel
from ..rules.conditions import Condition
from ..rules.ruleset import RuleSet
from ..tables.columns import Column
from ..tables.outcome import Outcome
from ..tables.values import to_number
from .fitting import Solution
from .options import Options
from .spec import FitSpec, checked_cuts

FORMAT, VERSION = "ufa-widgets model", 1


@dataclass(frozen=True)
class FittedModel:
    model: RuleModel
    origins: tuple[str, ...]
    objective: Objective
    budget: int
    proven_optimal: bool
    lower_bound: float
    features: list[str]
    named_features: bool
    settings: dict[str, Any]  # the estimator's parameters, apart from the solver

    @classmethod
    def of(
        cls, spec: FitSpec, solution: Solution, outcome: Outcome, features: list[str], named: bool
    ) -> FittedModel:
        formulation, answer = solution.formulation, solution.answer
        settings = asdict(spec.options) | {
            "rules": tuple(line.source for line in spec.lines),
            "cuts": spec.cuts if isinstance(spec.cuts, str) else checked_cuts(spec.cuts, formulation.table),
            "positive": outcome.positive,
        }
        return cls(
            model=RuleModel.on(formulation.table, solution.rules, outcome, formulation.describes_positive),
            origins=solution.assessment.origins,
            objective=solution.assessment.objective,
            budget=formulation.options.budget,
            proven_optimal=answer is not None and answer.proven_optimal,
            lower_bound=0.0 if answer is None else answer.bound,
            features=features,
            named_features=named,
            settings=settings,
        )

    def to_json(self) -> str:
        model = self.model
        document = {
            "format": FORMAT,
            "version": VERSION,
            "rules": list(map(str, model.rules)),
            "origins": self.origins,
            "describes": "positive" if model.describes_positive else "negative",
            "outcome": asdict(model.outcome),
            "columns": [column.to_dict() for column in model.columns.values()],
            "objective": asdict(self.objective),
            "budget": self.budget,
            "proven_optimal": self.proven_optimal,
            "lower_bound": self.lower_bound,
            "settings": self.settings,
            "named_features": self.named_features,
            "features": self.features,
        }
        return json.dumps(document, indent=2, ensure_ascii=False) + "\n"


def write_model(fitted: FittedModel, path: str | PathLike[str]) -> None:
    write_file(path, fitted.to_json().encode())


def read_model(path: str | PathLike[str]) -> FittedModel:
    try:
        document = json.loads(Path(path).read_bytes())
    except OSError as failure:
        raise StorageError(f"Cannot read the model {path}: {failure.strerror}. Check the path.") from None
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise StorageError(
            f"{path} is not a ufa-widgets model, or is damaged. Use a file that 'fit' or save() wrote."
        )
    if isinstance(version := document.get("version"), int) and version > VERSION:
        raise StorageError(
            f"{path} has model format version {version}, and this release reads up to {VERSION}. "
            "Upgrade ufa-widgets to open this newer file."
        )
    try:
        return _from_document(document)
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError) as failure:
        problem = f"{failure} is missing" if isinstance(failure, KeyError) else failure
        raise StorageError(
            f"The model {path} is damaged: {problem}. Save it again from its study or fit."
        ) from None


def _suits(condition: Condition, columns: dict[str, Column]) -> bool:
    if isinstance(condition.value, float):
        return all(columns[name].numeric for name in condition.variables)
    numbers = map(to_number, condition.categories)
    return not columns[condition.variable].numeric or not any(map(math.isnan, numbers))


def _from_document(document: dict[str, Any]) -> FittedModel:
    if document["version"] != VERSION:
        raise ValueError("its version is not one that was ever written")
    columns: dict[str, Column] = {}
    for column in map(Column.from_dict, document["columns"]):
        if column.name in columns or any(source not in columns for _, source in column.formula):
            raise ValueError(
                f"column {column.name!r} is repeated, or derived from one that is not listed before it"
            )
        columns[column.name] = column
    rules = RuleSet.parse(document["rules"])
    if any(rule.is_template or any(c.follows_slider for c in rule.conditions) for rule in rules):
        raise ValueError("a rule is unfinished")
    if unknown := set(rules.variables) - set(columns):
        raise ValueError(f"column {min(unknown)!r} is not described")
    for condition in (condition for rule in rules for condition in rule.conditions):
        if not _suits(condition, columns):
            raise ValueError(f"'{condition}' mixes numbers and text")
    outcome = Outcome.from_dict(document["outcome"])
    saved = document["settings"]
    settings = asdict(Options(**{option.name: saved[option.name] for option in fields(Options)}))
    return FittedModel(
        model=RuleModel(
            rules, columns, outcome, {"positive": True, "negative": False}[document["describes"]]
        ),
        origins=tuple(map(str, document["origins"])),
        objective=Objective(**document["objective"]),
        budget=int(document["budget"]),
        proven_optimal=bool(document["proven_optimal"]),
        lower_bound=float(document["lower_bound"]),
        features=list(map(str, document["features"])),
        named_features=bool(document["named_features"]),
        settings=settings
        | {"rules": tuple(saved["rules"]), "cuts": saved["cuts"], "positive": saved["positive"]},
    )
