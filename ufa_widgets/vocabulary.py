"""One word for each thing: on the page, in its messages and in the report."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .templating import amount


@dataclass(frozen=True)
class Wording:
    """A study's own words. Each may be empty."""

    title: str = ""
    noun: str = ""  # for one row, such as "patient"
    plural: str = ""
    outcome: str = ""  # such as "death in hospital"
    audience: str = ""  # whom the model is for

    @property
    def row(self) -> str:
        return self.noun or "row"

    @property
    def rows(self) -> str:
        return self.plural or f"{self.row}s"

    @property
    def a_row(self) -> str:
        return f"{'an' if self.row[0].lower() in 'aeio' else 'a'} {self.row}"

    def predicted(self, outcome: object) -> str:
        return self.outcome or str(outcome)

    def reworded(self, message: str) -> str:
        """A message of the solver's, for the page and with this study's noun."""
        nouns = {"row": self.row, "rows": self.rows}
        return re.sub(
            rf"{_QUOTED}|\brows?\b", lambda found: nouns.get(found[0], found[0]), for_the_page(message)
        )

    def count(self, rows: float, kind: str = "") -> str:
        return " ".join(filter(None, [amount(rows), kind, self.row if rows == 1 else self.rows]))


# What the page calls each argument and field.
NAMES = {
    "max_conditions": "conditions in a rule",
    "forbidden": "variables switched off",
    "rule_weight": "worth of a rule",
    "weight": "worth",
    "distance_weight": "pull of unfinished rules",
    "miss_cost": "cost of a miss",
    "min_sensitivity": "share of cases to catch",
    "min_specificity": "share of others to clear",
    "max_flagged": "largest share to flag",
    "describe": "class described",
    "grid": "other thresholds",
    "kind": "type",
    "left_out": "left out",
    "missing": "missing codes",
    "enabled": "in use",
    "header_row": "header row",
    "dayfirst": "order of dates",
    "split_by": "column to hold out by",
    "random_state": "number that fixes the draw",
    "sample_weight": "row weight",
    "max_items": "number of items",
    "max_points": "most points for an item",
    "form": "model to hand over",
    "correction": "guard against chance",
    "noun": "word for a row",
}

# Shown where a term stands, and listed under "Words".
GLOSSARY = {
    "case": "A row that has the outcome.",
    "flag": "To predict the outcome for a row.",
    "miss": "A case that the model does not flag.",
    "false alarm": "A row that is flagged and is no case.",
    "training": "The rows that the solver learns from. Figures on them flatter the model.",
    "validation": "Rows that the solver never sees. They show how the model does on new ones.",
    "test": "Rows kept out of sight until the end, for one last honest check. Each look is recorded.",
    "sensitivity": "Of the cases, the share that the model catches.",
    "specificity": "Of the other rows, the share that it clears.",
    "PPV": "Of the flagged rows, the share that are cases.",
    "NPV": "Of the cleared rows, the share that are no cases.",
    "likely range": "Where the true share probably lies, given so few rows (a 95% interval).",
    "objective": "What the solver makes as small as it can: errors on the training rows, plus penalties.",
    "similarity": "From 0 to 1, how alike the model's rules and yours are. Rules that it adds lower it.",
    "budget": "The most conditions that the whole model may have.",
    "worth": "How many extra errors you accept to keep a rule of yours.",
    "unfinished rule": "A rule with a ? or with “and ...”, which the solver completes.",
    "threshold": "The value from which a variable counts as high or low.",
    "step": "Thresholds and sliders move in multiples of this.",
    "item": "One line of a points score: a test, and the points that it adds when it holds.",
    "cutoff": "The lowest total of points that is flagged.",
    "AUROC": "The chance that a case outscores a row that is no case: 0.5 is a coin toss, 1 perfect.",
    "refit": "The model learned again from a random redraw of the training rows.",
    "cross-validation": "Each part of the rows in turn is predicted by a model learned from the others.",
}

_PYTHON_HINT = re.compile(r" ?\((?:(?:[a-z_]+=|--[a-z])[^()]*|[a-z]+_[a-z_]+)\)")
_QUOTED = r"(?<!\w)'[^']*'|“[^”]*”|`[^`]*`"
_ARGUMENT = re.compile(rf"{_QUOTED}|\b([a-z_]+)=(\"[^\"]*\"|'[^']*'|[\w.]*\w)?|\b([a-z]+_[a-z_]+)\b")
_READING = ("decimal", "sheet", "separator", "encoding", "header_row", "dayfirst")


def for_the_page(message: str) -> str:
    """A message that was written for a programmer, without its arguments and flags."""

    def reworded(found: re.Match[str]) -> str:
        name, value = found[1] or found[3] or "", (found[2] or "").strip("\"'")
        if name in _READING and found[1]:
            return f"the {NAMES.get(name, name)} under “How the file is read”"
        if name not in NAMES and not found[1]:
            return found[0]
        words = NAMES.get(name, name)
        return f"{words} “{value}”" if value else words

    text = _ARGUMENT.sub(reworded, _PYTHON_HINT.sub("", message.split(" (at character ")[0]))
    return text[:1].upper() + text[1:]


_FORMER_WORDS = {
    "trust in rules": NAMES["rule_weight"],
    "pull of templates": NAMES["distance_weight"],
    "other cuts": NAMES["grid"],
    "weight: default": "worth: as usual",
    "style: plain": "plain rules: yes",
    "style: free": "plain rules: no",
    "loss: errors": "count each false alarm once: yes",
    "loss: hamming": "count each false alarm once: no",
}


def step_words(summary: str) -> str:
    """A step's summary in the page's words."""
    for former, words in _FORMER_WORDS.items():
        summary = summary.replace(former, words)
    summary = re.sub(r"(?<=[( ])(label|unit|note): no(?=[;)])", r"\1: none", summary)
    share = r"(?<=[( ])weight: (\d[\d.]*(?:e-\d+)?)(?=[;)])"
    return re.sub(share, lambda found: f"worth: {100 * float(found[1]):.3g}% of the training rows", summary)
