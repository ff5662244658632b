"""One word for each thing: on the page, in its messages and in the report."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from .messages import Audience, Message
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

    def predicted(self, outcome: Any) -> str:
        if self.outcome and (follow_up := getattr(outcome, "follow_up", None)) and not self.names_a_time:
            return f"{self.outcome} {follow_up}"
        return self.outcome or str(outcome)

    @property
    def names_a_time(self) -> bool:
        return bool(re.search(r"(?i)\b(within|hours?|days?|weeks?|months?|years?)\b", self.outcome))

    def reads(self, message: object) -> str:
        """A message or an error, for the page and with this study's noun."""
        return Audience("page", self.row, self.rows).reads(message)

    def count(self, rows: float, kind: str = "") -> str:
        return " ".join(filter(None, [amount(rows), kind, self.row if rows == 1 else self.rows]))


# Shown where a term stands, and listed under "Words".
GLOSSARY = {
    "case": "A row that has the outcome.",
    "censored": "Last seen without the outcome before the horizon, so neither a case nor a non-case.",
    "alert": "The model’s answer that a row is likely a case. It clears the others.",
    "flag": "A low or high range of one variable in which the risk clearly differs.",
    "miss": "A case that the model clears.",
    "false alarm": "An alert on a row that is no case.",
    "training": "The rows that the solver learns from. Figures on them flatter the model.",
    "validation": "Rows that the solver never sees. They show how the model does on new ones.",
    "test": "Rows kept out of sight until the end, for one last honest check. Each look is recorded.",
    "sensitivity": "Of the cases, the share that the model catches.",
    "specificity": Message("specificity", "Of the other {rows}, the share that it clears."),
    "PPV": "Of the alerts, the share that are cases.",
    "NPV": Message("npv", "Of the cleared {rows}, the share that are no cases."),
    "likely range": "Where the true share probably lies, given so few rows (a 95% interval).",
    "confidence": "Of the samples that you could have learned from, the share whose model meets the goal.",
    "objective": "What the solver makes as small as it can: errors on the training rows, plus penalties.",
    "similarity": "From 0 to 1, how alike the model's rules and yours are. Rules that it adds lower it.",
    "budget": "The most conditions that the whole model may have.",
    "worth": "How many extra errors you accept to keep a rule of yours.",
    "unfinished rule": "A rule with a ? or with “and ...”, which the solver completes.",
    "threshold": "The value from which a variable counts as high or low.",
    "step": "Thresholds and sliders move in multiples of this.",
    "band": "A range of one variable in a points score, with the points that it gives.",
    "item": "A test in a points score, and the points that it adds when it holds.",
    "tier": "One of the answers that a model can give, such as discharge, observe or scan.",
    "cutoff": "The lowest total of points that gives an alert.",
    "AUROC": "The chance that a case outscores a row that is no case: 0.5 is a coin toss, 1 perfect.",
    "refit": "The model learned again from a random redraw of the training rows.",
    "cross-validation": "Each part of the rows in turn is predicted by a model learned from the others.",
}
