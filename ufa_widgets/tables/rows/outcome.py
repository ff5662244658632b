"""The outcome as two classes: which rows are positive, and what each class is called."""

from __future__ import annotations

import re
import warnings
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from ufa_widgets.checks import checked_number
from ufa_widgets.errors import TableError, TableWarning, suggestion
from ufa_widgets.messages import ByAudience, Message, Setting
from ufa_widgets.tables.columns.cells import cell_text
from ufa_widgets.tables.columns.column import NUMBER
from ufa_widgets.tables.columns.inference import describe_storage
from ufa_widgets.tables.columns.numbers import column_numbers
from ufa_widgets.tables.columns.values import (
    BOOLEAN_KEYS,
    COMPARE,
    category_key,
    factorize,
    format_number,
    json_label,
    to_number,
)
from ufa_widgets.tables.frames import to_pandas
from ufa_widgets.tables.reading import judge_text
from ufa_widgets.tables.rows.follow_up import FollowUp

UNKNOWN, COMPETING = -1, 2
_ROWS_AT_A_GLANCE = 10_000
Label = str | bool | int | float
Cut = float | str
# For each comparison, the words for the values that pass it and for the others.
CUT_WORDS = {
    ">": ("above", "up to"),
    ">=": ("at least", "below"),
    "<": ("below", "at least"),
    "<=": ("up to", "above"),
}
_POSITIVE_WORDS = (
    "1 true yes y positive pos died dead deceased death malignant sick disease abnormal present case "
    "fraud default ja oui si sí"
)
_NOT_SURVIVING = r"\b(not|non|un)[-_ ]?(alive|living|surviv|censor)"


@dataclass(frozen=True)
class Outcome:
    """Two labels. A positive row has the value `positive` or, with `cut`, one that passes `comparison`."""

    name: str
    positive: Label
    negative: Label
    cut: float | None = None
    comparison: Literal[">", ">=", "<", "<="] = ">"
    blank_is_negative: bool = False  # as in a column of Y or nothing
    follow_up: FollowUp | None = None

    @property
    def arguments(self) -> dict[str, Any]:
        """Those that a caller gives to get this outcome."""
        if self.cut is None:
            return {"positive": self.positive} | (self.follow_up.arguments if self.follow_up else {})
        return {"cut": self.cut if self.comparison == ">" else f"{self.comparison} {self.cut!r}"}

    @property
    def of_blank(self) -> int:
        """What `encode` gives an empty cell."""
        return 0 if self.blank_is_negative else UNKNOWN

    def __str__(self) -> str:
        return self.statement(True)

    def statement(self, positive: bool) -> str:
        label = cell_text(self.positive if positive else self.negative)
        if (follow_up := self.follow_up) is not None:
            return f"{self.name} = {cell_text(self.positive)} {'' if positive else 'not '}{follow_up}"
        return f"{self.name} {label}" if self.cut is not None else f"{self.name} = {label}"

    def encode(self, y: Any) -> np.ndarray:
        """1 for a positive row, 0 for a negative one, COMPETING, or UNKNOWN. No horizon bears on this."""
        series = as_series(y)
        if self.cut is not None:
            values = column_numbers(series)
            return np.where(np.isnan(values), UNKNOWN, COMPARE[self.comparison](values, self.cut)).astype(
                np.int8
            )
        codes, distinct = factorize(series)
        own = dict.fromkeys(map(category_key, self.competing), COMPETING) | {
            category_key(self.positive): 1,
            "": self.of_blank,
        }
        return np.array([own.get(key, 0) for key in (*map(category_key, distinct), "")], np.int8)[codes]

    @property
    def competing(self) -> tuple[str, ...]:
        return self.follow_up.competing if self.follow_up else ()


def as_series(y: Any) -> pd.Series:
    y = to_pandas(y)
    if isinstance(y, pd.Series):
        return y
    if np.ndim(y) != 1:
        raise TableError(f"y should be a 1d array with one outcome a row, not of shape {np.shape(y)}.")
    return pd.Series(y if isinstance(y, list | tuple) else np.asarray(y))


def one_a_row(y: Any, rows: int) -> pd.Series:
    """The `y` that a caller gave with an `X` of this many rows."""
    outcomes = as_series(y.squeeze(axis="columns") if isinstance(y, pd.DataFrame) else y)
    if len(outcomes) != rows:
        raise TableError(f"X has {rows:,} rows but y has {len(outcomes):,}. Give one outcome a row.")
    return outcomes


def class_counts(y: Any) -> dict[Any, int]:
    """Rows of each class, in sorted order. Spellings of one class count under the most common one."""
    codes, distinct = factorize(as_series(y))
    counts = np.bincount(codes[codes >= 0], minlength=len(distinct))
    names: dict[str, Any] = {}
    totals: dict[Any, int] = {}
    for index in np.argsort(-counts, kind="stable"):
        if key := category_key(distinct[index]):
            label = names.setdefault(key, json_label(distinct[index]))
            totals[label] = totals.get(label, 0) + int(counts[index])
    return dict(sorted(totals.items(), key=lambda item: (isinstance(item[0], str), item[0])))


def is_continuous(y: Any) -> bool:
    series = as_series(y)
    return describe_storage("y", series).kind == NUMBER and series.nunique() > 2


def guess_target(frame: pd.DataFrame) -> str | None:
    """The last column with two classes."""
    # Spellings of one class count once, but not by the thousand.
    few = (name for name in reversed(frame.columns) if frame[name].iloc[:_ROWS_AT_A_GLANCE].nunique() <= 100)
    return next((name for name in few if len(class_counts(frame[name])) == 2), None)


def guess_positive(y: Any) -> Any:
    """The class that people most likely want to catch: a word such as "yes", or else the rarer one."""
    return _likeliest_positive(class_counts(y))


def define_outcome(name: str, y: Any, positive: Any = None, cut: Cut | None = None) -> Outcome:
    """Check that `y` gives two classes. Without `positive`, it is guessed."""
    if cut is not None:
        if positive is not None:
            raise TableError(f"Give the outcome {name!r} a positive class or a cut, not both.")
        return _cut_outcome(name, y, cut)
    counts = class_counts(y)
    labels, has_blanks = list(counts), sum(counts.values()) < len(as_series(y))
    if len(labels) < 2 and not (labels and has_blanks and positive is not None):
        raise TableError(_one_class(name, labels, has_blanks))
    if positive is None and len(labels) > 2:
        raise TableError(
            Message(
                "many_classes",
                "Only binary classification is supported. The outcome {name!r} is {kind}, with {count:,} "
                "values: name the positive class{how}. {hint}",
                name=name,
                kind="continuous or many-valued" if is_continuous(y) else "multiclass",
                count=len(labels),
                how=ByAudience(" (positive=) or a cut (cut=)", " (--positive) or a cut (--cut)", " or a cut")
                if is_continuous(y)
                else ByAudience(" (positive=)", " (--positive)"),
                hint=suggestion("", map(cell_text, labels[:1000])),
            )
        )
    chosen = _likeliest_positive(counts) if positive is None else _find_class(name, labels, positive)
    others = [label for label in labels if label != chosen]
    if len(others) == 1:
        return Outcome(name, chosen, others[0])
    return Outcome(name, cell_text(chosen), f"not {cell_text(chosen)}", blank_is_negative=not others)


def define_timed_outcome(name: str, y: Any, positive: Any, follow_up: FollowUp, competing: Any) -> Outcome:
    """Whatever is neither the event nor `competing` is censored."""
    series, labels = as_series(y), list(class_counts(y))
    given = (
        [] if competing is None else competing if isinstance(competing, list | tuple | set) else [competing]
    )
    rivals = [_find_class(name, labels, label, "a competing event") for label in given]
    rest = [label for label in labels if label not in rivals]
    if competing is None and len(labels) > 2:
        template = (
            "The outcome {name!r} has the values {labels}. Say which rule the event out, such as death from "
            "another cause, with {how}. The rest count as censored."
        )
        how = ByAudience("competing= (or [] for none)", "--competing (or none)", "their boxes")
        raise TableError(Message("which_compete", template, name=name, labels=_listed(labels), how=how))
    if positive is None and (positive := likeliest_event(name, rest)) is None:
        template = (
            "Which of {labels} in {name!r} is the event, and not the end of follow-up? Say so with {how}."
        )
        raise TableError(
            Message("which_event", template, name=name, labels=_listed(rest), how=Setting("positive"))
        )
    outcome = define_outcome(name, series, positive)
    if category_key(outcome.positive) in map(category_key, rivals):
        raise TableError(
            f"{cell_text(outcome.positive)!r} cannot be both the event and a competing one. Name another."
        )
    case = _find_class(name, labels, outcome.positive)
    others = [label for label in rest if label != case] or rivals
    # "Censored" is no prediction.
    is_named = len(others) == 1 and not re.search("(?i)censor|lost", str(others[0]))
    negative = others[0] if is_named else f"not {cell_text(case)}"
    timed = replace(follow_up, competing=tuple(map(cell_text, rivals)))
    return replace(
        outcome, positive=case if is_named else cell_text(case), negative=negative, follow_up=timed
    )


def means_censored(label: Any) -> bool:
    words = r"0|false|no|none|ned|active|current|(not?|lost|0)\b.*|.*(censor|alive|living|surviv|free).*"
    return bool(re.fullmatch(words, key := category_key(label))) and not re.search(_NOT_SURVIVING, key)


def likeliest_event(name: str, labels: list[Any]) -> Any:
    """None if the labels leave it open. Under follow-up, the rarer class is no guide."""
    keys = {category_key(label): label for label in labels}
    if set(keys) == {"1", "2"}:  # as in R
        return keys["2"]
    is_yes_no = set(keys) <= {"0", "1", "true", "false", "yes", "no"}
    if is_yes_no and re.search(r"(?i)censor|alive|living|surviv(ed|or)", name):
        return None
    events = [label for label in labels if not means_censored(label)]
    words = "dea[dt]|die|deceas|recur|relaps|event|default|fail|" + _NOT_SURVIVING
    named = [label for label in events if re.search(words, category_key(label))]
    return next((found[0] for found in (events, named) if len(found) == 1), None)


def _listed(labels: list[Any]) -> str:
    return ", ".join(repr(cell_text(label)) for label in labels[:6]) + " and more" * (len(labels) > 6)


def warn_of_guess(outcome: Outcome, positive: Any) -> None:
    """`positive` is what the user gave. Nobody needs telling that 1 or true marks a case."""
    labels = set(map(category_key, (outcome.positive, outcome.negative)))
    if positive is None and outcome.cut is None and labels not in ({"0", "1"}, {"true", "false"}):
        message = Message(
            "guessed_class",
            "Guessed that the positive class is {label!r}. Name another with {how}.",
            label=cell_text(outcome.positive),
            how=ByAudience("positive=", "--positive"),
        )
        warnings.warn(message, TableWarning, stacklevel=4)


def warn_of_unknown(outcome: Outcome, labels: np.ndarray) -> None:
    if lost := np.count_nonzero(labels == UNKNOWN):
        message = (
            f"{lost:,} of {len(labels):,} rows have a missing outcome in {outcome.name!r} and are left out."
        )
        warnings.warn(message, TableWarning, stacklevel=4)


def _likeliest_positive(counts: dict[Any, int]) -> Any:
    by_key = {category_key(label): label for label in counts}
    for word in _POSITIVE_WORDS.split():
        if word in by_key and not (word == "1" and "2" in by_key):
            return by_key[word]
    return min(reversed(counts), key=counts.__getitem__, default=None)


def _one_class(name: str, labels: list[Any], has_blanks: bool) -> str:
    if labels and has_blanks:
        return Message(
            "one_class_and_blanks",
            "The outcome {name!r} has only one class, {label!r}, and blanks. "
            "If the blanks are the other class, give {how}.",
            name=name,
            label=labels[0],
            how=Setting("positive", labels[0]),
        )
    found = f"only one class, {labels[0]!r}" if labels else "no values (all are NaN or empty)"
    return f"The outcome {name!r} has {found}. Choose a column with two classes."


def _find_class(name: str, labels: list[Any], positive: Any, role: str = "the positive one") -> Any:
    by_key = {category_key(label): label for label in labels}
    key = category_key(positive)
    aliases = BOOLEAN_KEYS | {word: digit for digit, word in BOOLEAN_KEYS.items()}
    for candidate in (key, aliases.get(key), format_number(to_number(key))):
        if candidate in by_key:
            return by_key[candidate]
    hint = suggestion(cell_text(positive), map(cell_text, labels[:1000]))
    are_encoded = labels == list(range(len(labels))) and "positive" in role
    wrapped = (
        " cross_val_predict and the voting and stacking ensembles replace the labels by numbers from 0. "
        f"With those, pass y == {positive!r} and leave positive= out."
    )
    raise TableError(
        Message(
            "no_such_class",
            "The outcome {name!r} has no class {positive!r} to be {role}. {hint}{wrapped}",
            name=name,
            positive=positive,
            role=role,
            hint=hint,
            wrapped=ByAudience(wrapped * are_encoded, ""),
        )
    )


def parse_cut(cut: Cut) -> tuple[Any, float]:
    """The comparison and the number in a cut such as 6.5, which means "> 6.5", or "<= 60"."""
    if isinstance(cut, str):
        text = cut.strip().replace("≥", ">=").replace("≤", "<=")
        sign = next(filter(text.startswith, (">=", "<=", ">", "<")), "")
        if np.isfinite(number := to_number(text.removeprefix(sign))):
            return sign or ">", number + 0.0
        raise TableError(f"The cut must be a finite number, or a comparison such as '>= 6.5', not {cut!r}.")
    return ">", checked_number("cut", cut)


def _cut_outcome(name: str, y: Any, cut: Cut) -> Outcome:
    comparison, number = parse_cut(cut)
    series = as_series(y)
    if describe_storage(name, series).stored != NUMBER and judge_text(series).kind != NUMBER:
        raise TableError(f"The outcome {name!r} is not numeric, so it takes a positive class, not a cut.")
    passing, failing = (f"{words} {format_number(number)}" for words in CUT_WORDS[comparison])
    outcome = Outcome(name, passing, failing, number, comparison)
    if not {0, 1} <= set(np.unique(outcome.encode(series))):
        raise TableError(
            f"A cut at {number:g} leaves {name!r} with one class. Choose a cut inside its range."
        )
    return outcome
