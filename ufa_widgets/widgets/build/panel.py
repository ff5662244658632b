"""The Build tab: thresholds, rules and model side by side, so that cause and effect show together."""

from __future__ import annotations

from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.core.panel import Panel

from .model.panel import ModelPanel
from .rules.options import OptionsPanel
from .rules.rule_entry import RuleEntry
from .rules.rule_list import RuleList
from .thresholds.panel import ThresholdsPanel


class RulesPanel(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-column", "ufa-editor")
        self.children = [RuleEntry(link), RuleList(link), OptionsPanel(link)]

    def draw(self) -> None:
        for part in self.children:
            part.draw()


class BuildPanel(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-build")
        self.children = [ThresholdsPanel(link), RulesPanel(link), ModelPanel(link)]

    def draw(self) -> None:
        thresholds, rules, model = self.children
        # What a drag changes most goes out first.
        for column in (thresholds, model, rules):
            column.draw()
