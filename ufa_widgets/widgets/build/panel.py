"""The Build tab: thresholds, rules and model side by side, so that cause and effect show together."""

from __future__ import annotations

from collections.abc import Callable

from ufa_widgets.widgets.build.model.goal import GoalPanel
from ufa_widgets.widgets.build.score.item_list import ItemList
from ufa_widgets.widgets.build.score.panel import ScorePanel
from ufa_widgets.widgets.core.link import Link
from ufa_widgets.widgets.core.panel import Panel, set_visible

from .model.panel import ModelPanel
from .rules.options import OptionsPanel
from .rules.rule_entry import RuleEntry
from .rules.rule_list import RuleList
from .thresholds.panel import ThresholdsPanel


class ByForm(Panel):
    """Shows the parts of the form that is in view. Those of a form are built when it is first chosen."""

    def __init__(self, link: Link, parts: Callable[[str], list[Panel]], *classes: str) -> None:
        super().__init__(link, *classes)
        self._parts, self._built = parts, dict[str, list[Panel]]()

    def draw(self) -> None:
        form = self.link.plan.state.form
        if form not in self._built:
            self._built[form] = self._parts(form)
            # Every form has a part for each place. One that they share is listed once.
            places = zip(*self._built.values(), strict=True)
            self.children = list(dict.fromkeys(part for place in places for part in place))
        for part in self.children:
            set_visible(part, part in self._built[form])
        for part in self._built[form]:
            part.draw()


class RulesPanel(ByForm):
    def __init__(self, link: Link) -> None:
        entry, options = RuleEntry(link), OptionsPanel(link)
        lists: dict[str, Callable[[Link], Panel]] = {"rules": RuleList, "points": ItemList}
        super().__init__(link, lambda form: [entry, lists[form](link), options], "ufa-column", "ufa-editor")


class ResultPanel(ByForm):
    """Shown alone, it has the goal too."""

    def __init__(self, link: Link, with_goal: bool = True) -> None:
        head = [GoalPanel(link), FormPanel(link)] if with_goal else [FormPanel(link)]
        models: dict[str, Callable[[Link], Panel]] = {"rules": ModelPanel, "points": ScorePanel}
        super().__init__(link, lambda form: [*head, models[form](link)], "ufa-column", "ufa-result")


class FormPanel(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link)
        self._view = self.view("build/form.html")
        self.children = [self._view]

    def draw(self) -> None:
        self._view.show(form=self.link.plan.state.form)

    def on_form(self, name: str) -> None:
        if name != self.study.state.form:
            self.study.set_options(form=name)


class BuildPanel(Panel):
    def __init__(self, link: Link) -> None:
        super().__init__(link, "ufa-build")
        self._goal, self._thresholds = GoalPanel(link), ThresholdsPanel(link)
        self._thresholds.children = [self._goal, *self._thresholds.children]
        self.children = [self._thresholds, RulesPanel(link), ResultPanel(link, with_goal=False)]

    def draw(self) -> None:
        thresholds, rules, model = self.children
        # What a drag changes most goes out first.
        for column in (thresholds, model, rules, self._goal):
            column.draw()
