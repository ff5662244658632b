"""Seeded random models, and awkward rows for each. To cover a new kind of model, add it to `KINDS`."""

import warnings
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import ufa_widgets as ufa
from ufa_widgets.estimators.loading import estimator_of
from ufa_widgets.models.model import Decision

# Each would do something in one of the targets, if it were not kept as text.
NAMES = [
    *("BP (mm Hg)", "Größe", "год", "select", "a`b", "=1+1", "@SUM(A1)", "/* c */", 'it\'s "x"; --', "risk"),
    *('"); stop("ran"); ("', "<b>&amp;</b>", "a\\", "_x000D_"),
]
WORDS = [
    *("Σέρρες", "O'Neil", "=2*21", "Ärger", '"&1+1&"', "東京", "İzmir", "a,b", "*", "Straße", "two  spaces"),
    *("</Constant>", "]]><!--", '"); stop("ran', "a\\", "7", "_x0041_"),
]
LABELS = [("yes", "no"), (1, 0), ("=1+2", '<a b="c">'), (True, False), ('stop("x")', "Größe\\")]
STRAYS = [
    "",
    "NA",
    "n.d.",
    "E11",
    "12.03.2024",
    "5-10",
    ".",
    "1e",
    "--3",
    " ",
    "=1+1",
    "1/2",
    "12:30",
    "0x1A",
]
COLUMN_KINDS = ["float64", "float32", "flag", "bit", "point", "comma", "words", "ordered"]
CUTS = [-1.2, 0.0, 0.3, 1.2, 4.0, 7.5, 12.1]
ROWS = 80


class Drawn(NamedTuple):
    model: Any
    rows: pd.DataFrame


def column(kind, words, random, is_new):
    numbers = np.where(
        random.random(ROWS) < 0.5, random.choice([*CUTS, 9.9], ROWS), random.integers(-20, 200, ROWS) / 10
    )
    gaps = random.random(ROWS) < 0.12
    if kind == "float64" and is_new:
        numbers[:12] = [np.nextafter(cut, side) for cut in CUTS if cut for side in (-99, 99)]
    if kind in ("float64", "float32"):
        return pd.Series(np.where(gaps, np.nan, numbers), dtype=kind)
    if kind in ("flag", "bit"):
        return (
            pd.Series(numbers > 4, dtype="boolean")
            .astype("boolean" if kind == "flag" else "Float64")
            .mask(gaps)
        )
    if kind in ("point", "comma"):
        forms = ["{}", " {} ", "<{}", "{}%", "{}e0", "{}"] if is_new else ["{}"]
        cells = [str(random.choice(forms)).format(number) for number in numbers]
        cells = [cell.replace(".", "," if kind == "comma" else ".") for cell in cells]
        cells[:5] = (
            ["1,234", "2,5", "$20", "1.234,5" if kind == "comma" else "1,234.5", "0,300"]
            if is_new
            else cells[:5]
        )
        return pd.Series(np.where(gaps, random.choice(STRAYS if is_new else STRAYS[:3], ROWS), cells))
    cells = [*words, *random.choice([*words, *["unseen", "n/a"] * is_new], ROWS - len(words)).tolist()]
    gaps[: len(words)] = False
    if is_new:
        cells = [random.choice([word, f" {word}\u00a0", word.lower()]).item() for word in cells]
    elif kind == "ordered":
        return pd.Series(pd.Categorical(cells, words, ordered=True)).mask(gaps)
    return pd.Series(cells).mask(gaps)


def quoted(text, mark):
    return mark + text.replace("\\", "\\\\").replace(mark, mark * 2) + mark


class Draft:
    """A study of a random table, and random rules for it."""

    def __init__(self, seed):
        self.seed, self.random = seed, np.random.default_rng(seed)
        random = self.random
        kinds = np.roll(COLUMN_KINDS, 3 * seed)[:5].tolist()
        self.kinds = dict(zip(random.permutation(NAMES)[:5].tolist(), kinds, strict=True))
        self.words = random.permutation(WORDS)[:5].tolist()
        old, self.rows = (
            pd.DataFrame(
                {name: column(kind, self.words, random, is_new) for name, kind in self.kinds.items()}
            )
            for is_new in (False, True)
        )
        labels = LABELS[seed % len(LABELS)]
        old["y"] = [labels[place % 2] for place in range(ROWS)]
        # Without validation rows, the first export would wait for a cross-validation.
        parts = ["train"] * ROWS + ["validation"] * 10
        self.study = ufa.Study(
            pd.concat([old, old[:10]], ignore_index=True), "y", positive=labels[0], split=parts
        )
        self.numbers = [name for name, kind in self.kinds.items() if kind in ("float64", "point", "comma")]
        for name, kind in self.kinds.items():
            if kind in ("float64", "float32", "point", "comma"):
                self.study.set_column(name, kind="number")
            if kind in ("float32", "point", "words"):
                self.study.set_missing(name, [self.words[-1] if kind == "words" else 9.9])
        first, last = quoted(self.numbers[0], "`"), quoted(self.numbers[-1], "`")
        self.study.add_variable("mix", f"2 * ({first} - 3) / {last} + 1")
        self.study.add_variable("remix", f"mix * 0.1 + {first}")
        self.kinds |= {"mix": "derived", "remix": "derived"}

    def pick(self, choices):
        return choices[self.random.integers(len(choices))]

    def condition(self, name):
        kind, typed, sign = self.kinds[name], quoted(name, "`"), self.pick(["<", "<=", ">", ">="])
        if self.random.random() < 0.15:
            return f"{typed} is {self.pick(['', 'not '])}missing"
        if kind in ("flag", "bit"):
            return (
                f"{typed} {self.pick(['=', '!='])} {self.pick(['true', 'false'] if kind == 'flag' else '01')}"
            )
        if kind == "ordered":
            return f"{typed} {sign} " + quoted(self.pick(self.words[1:-1]), '"')
        if kind == "words":
            listed = ", ".join(quoted(word, '"') for word in self.words[: self.pick([1, 2, 3])])
            return f"{typed} {self.pick(['in', 'not in'])} ({listed})"
        if name in self.numbers[1:] and self.random.random() < 0.3:
            return f"{typed} {sign} 0.5 * {quoted(self.numbers[0], '`')}"
        return f"{typed} {sign} {self.pick(CUTS[1:-1])}"

    def rules(self, *sizes):
        """Between them, they use each variable before any twice."""
        names = iter(self.random.permutation(list(self.kinds)).tolist() * sum(sizes))
        return [" and ".join(self.condition(next(names)) for _ in range(size)) for size in sizes]

    def exempt(self):
        if self.seed % 2:
            self.study.add_rule(f"{self.rules(3)[0]} [exempt]")


def rule_set(draft):
    draft.study.set_options(
        effort="quick", budget=7, describe="negative" if draft.seed % 4 == 2 else "positive"
    )
    for rule in draft.rules(2, 2, 3):
        draft.study.add_rule(rule, required=True)
    draft.exempt()
    return draft.study.solve().model


def score(draft):
    for item, points in zip(draft.rules(1, 1, 2, 1, 1, 1), (2, -1, 3, 1, 2, 1), strict=True):
        draft.study.add_item(item, points=points)
    draft.exempt()
    draft.study.set_options(min_specificity=0.5, confidence=None)
    return draft.study.solve_points().model


def tiers_of(draft):
    return dict(zip(draft.random.permutation(WORDS)[:3].tolist(), NAMES[-3 - draft.seed :], strict=False))


def tiered_rules(draft):
    """The learned rules of a random outcome would leave a tier empty, so the model is put together here."""
    draft.study.set_options(effort="quick", budget=7)
    for rule in draft.rules(2, 2, 3):
        draft.study.add_rule(rule, required=True)
    draft.exempt()
    model, tiers = draft.study.solve().deployable, tiers_of(draft)
    levels = tuple(2 - (place > 0) for place in range(len(model.rules)))
    decision = Decision((1, 2), tuple(tiers), tuple(tiers.values()))
    return estimator_of(replace(model, levels=levels, decision=decision))


def tiered_score(draft):
    score(draft)
    model, tiers = draft.study.solve_points().deployable, tiers_of(draft)
    return estimator_of(replace(model, decision=Decision((2, 4), tuple(tiers), tuple(tiers.values()))))


KINDS = {"rules": rule_set, "points": score, "tiered rules": tiered_rules, "tiered points": tiered_score}


@cache
def drawn(kind, seed):
    with warnings.catch_warnings(action="ignore"):
        draft = Draft(seed)
        return Drawn(KINDS[kind](draft), draft.rows)


def outputs_of(model, rows):
    """What each export must say, from the estimator's own methods. An empty text is no value."""
    explained = model.explain(rows)
    outputs = {"prediction": model.predict(rows).tolist()}
    if "tier" in explained:
        outputs |= {"tier": model.tier(rows).tolist(), "action": explained.action.tolist()}
    if len(model.exemptions_):
        outputs["exemption"] = explained.exemption.tolist()
    if "total" in explained:
        outputs |= {"total_points": explained.total.tolist(), "risk": explained.risk.tolist()}
    else:
        outputs["fired_rule"] = model.fired_rule(rows).tolist()
    return outputs
