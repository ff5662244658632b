"""What to fit, apart from the rows to fit it on. Cross-validation applies one spec to many tables."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import filterfalse
from typing import Any, Literal, NamedTuple

from ufa_widgets.checks import checked_number
from ufa_widgets.errors import OptionError, RuleError, suggestion
from ufa_widgets.flags.survey import survey
from ufa_widgets.learning.points.recalibration import Recalibration
from ufa_widgets.messages import Message, Setting
from ufa_widgets.rules.conditions import Condition, Line, Role, Side, quote_name, slot
from ufa_widgets.tables.columns.column import NUMBER
from ufa_widgets.tables.rows.sample import Sample
from ufa_widgets.tables.rows.table import Table

from .conditions.cuts import CutPoints, cut_points
from .conditions.learnable import PlainSense, plainly_learnable
from .conditions.masses import as_counted
from .conditions.plain_style import gap_z, marginals
from .conditions.rejections import Rejections
from .options import Options

# On wider tables the solver sees the strongest variables and those that the expert has touched.
MOST_VARIABLES = 200
_CLEAR_Z = 2.5


class Item(NamedTuple):
    """What the expert says about an item of the score: its points if they are fixed, or a rejection."""

    line: Line
    points: int | None = None


@dataclass(frozen=True)
class Adopted:
    """A model that the pair chose from several. It stands in for the solver's until the problem changes."""

    rules: tuple[str, ...]
    budget: int
    describe: Literal["positive", "negative"]


@dataclass(frozen=True)
class FitSpec:
    """`sliders` holds the thresholds that someone has set, by variable and side; the rest are searched."""

    lines: tuple[Line, ...] = ()
    options: Options = field(default_factory=Options)
    cuts: Any = "auto"
    sliders: Mapping[tuple[str, Side], Condition] = field(default_factory=dict)
    items: tuple[Item, ...] = ()
    adopted: Adopted | None = None
    recalibration: Recalibration | None = None
    slack: float = 1.0  # see `Aim`
    broad_cuts: bool = False  # whether plain rules may use cuts that most rows meet

    def with_options(self, **changes: Any) -> FitSpec:
        return replace(self, options=replace(self.options, **changes))

    def slider(self, training: Sample, name: str, side: Side) -> Condition | None:
        if (name, side) in self.sliders:
            return self.sliders[name, side]
        found = self._searched(training, name, side)
        if found is None or (other := self.sliders.get((name, side.opposite))) is None:
            return found
        # Low cannot cross high, so a threshold that nobody has set gives way.
        return found._replace(value=(min if side == Side.BELOW else max)(found.number, other.number))

    def resolve(self, training: Sample, line: Line) -> Line:
        def follow(name: str, side: Side) -> Condition:
            if (bound := self.slider(training, name, side)) is None:
                raise RuleError(
                    f"'{quote_name(name)} is {side.adjective}' has no threshold to follow, "
                    "as too few rows lie on that side. Set the threshold, or compare with a number."
                )
            return bound

        return line.resolved(follow)

    def for_fold(self, training: Sample) -> FitSpec:
        """Without lines whose threshold these fewer rows lack, or a model that was chosen on others."""

        def resolves(line: Line) -> bool:
            following = [c for rule in line.rules for c in rule.conditions if c.follows_slider]
            return all(self.slider(training, c.variable, c.side) for c in following)

        items = tuple(item for item in self.items if resolves(item.line))
        return replace(
            self,
            lines=tuple(filter(resolves, self.lines)),
            items=items,
            adopted=None,
            recalibration=None,
            slack=1.0,
            broad_cuts=False,
        )

    def cut_points(self, training: Sample, for_rules: bool = True) -> CutPoints:
        """The conditions that the solver may use."""
        cuts = self._without_gaps(training, for_rules)
        if not (gaps := [gap for gap in self._gaps(training) if gap not in cuts.conditions]):
            return cuts
        place = {
            name: place
            for place, name in enumerate(dict.fromkeys(c.variable for c in (*cuts.conditions, *gaps)))
        }
        return replace(
            cuts, conditions=tuple(sorted((*cuts.conditions, *gaps), key=lambda c: place[c.variable]))
        )

    def _gaps(self, training: Sample) -> Iterator[Condition]:
        """Those that may be learned from, and that clearly go with the described class."""
        if not (allowed := self.options.learn_missing):
            return
        check_names("learn_missing", () if allowed is True else allowed, training.table)
        rejections, is_positive = self.rejections(training), self.options.describe != "negative"
        for name in training.table.usable():
            gap = Condition(name, "missing")
            if (
                self.options.learns_from_gaps_in(name)
                and name not in self.options.forbidden
                and not rejections.bar_every_use(gap)
                and gap_z(training, name) * (1 if is_positive else -1) > _CLEAR_Z
            ):
                yield gap

    def _without_gaps(self, training: Sample, for_rules: bool) -> CutPoints:
        for_bands = not for_rules and self.options.most_items is None
        cuts = self._all_cuts(training, for_bands)
        options, rejections = self.options, self.rejections(training)
        if options.style != "plain":
            return replace(cuts, conditions=tuple(filterfalse(rejections.bar_every_use, cuts.conditions)))
        positive = options.describe != "negative"
        sense = PlainSense(
            of_positives=positive,
            beside_others=positive and options.edition > 1,
            forbidden=options.forbidden,
            as_filters=for_rules and not self.broad_cuts,
            for_bands=for_bands,
        )
        offered = plainly_learnable(training, cuts.conditions, set(self.sliders.values()), rejections, sense)
        learnable = frozenset(offered)
        if asked := set(map(slot, self._blanks)):
            allowed = filterfalse(rejections.bar_every_use, cuts.conditions)
            offered = [c for c in allowed if c in learnable or slot(c) in asked]
        return replace(cuts, conditions=tuple(offered), only_for_blanks=frozenset(offered) - learnable)

    def bounds_beside_others(self, training: Sample, name: str, side: Side) -> list[Condition]:
        """A score's cuts on one side of a variable, whether or not they raise the risk alone."""
        rejections = self.rejections(training)
        cuts = self._all_cuts(training, for_bands=True, only=name).conditions
        return [c for c in cuts if c.side is side and not rejections.bar([c])]

    def splits(self, training: Sample) -> dict[str, int]:
        """In how many ways each variable splits the rows. A condition and its opposite are one."""
        counts = Counter(condition.variable for condition in self._all_cuts(training).conditions)
        return {name: -(-count // 2) for name, count in counts.items()}

    def rejections(self, training: Sample) -> Rejections:
        rejected = (self.resolve(training, line) for line in self.lines if line.role == Role.REJECTED)
        return Rejections(rejected, training, self.options.edition)

    @property
    def _blanks(self) -> list[Condition]:
        wanted = [rule for line in self.lines if line.role == Role.FLAG for rule in line.rules]
        return [condition for rule in wanted for condition in rule.conditions if condition.is_blank]

    def _searched(self, training: Sample, name: str, side: Side) -> Condition | None:
        found = survey(as_counted(training)).found(name, side)
        return marginals(training).on_step(found) if found and self.options.style == "plain" else found

    def _all_cuts(self, training: Sample, for_bands: bool = False, only: str | None = None) -> CutPoints:
        table = training.table
        check_names("forbidden", self.options.forbidden, table)
        listed = self._listed_cuts(table)
        touched = {name for name, _ in self.sliders}
        blanks = {condition.variable for condition in self._blanks}
        names = [
            name
            for name, column in table.columns.items()
            if (not column.left_out or name in (listed or ())) and name not in self.options.forbidden
        ]
        complete = len(names) <= MOST_VARIABLES
        if not complete:
            allowed = set(names)
            strongest = [name for name in survey(as_counted(training)).strengths if name in allowed][
                :MOST_VARIABLES
            ]
            wanted = {*strongest, *touched, *blanks, *(listed or ())}
            names = [name for name in names if name in wanted]
        if self.options.edition > 1:  # strongest first, so that the order of the columns changes nothing
            place = {name: place for place, name in enumerate(survey(as_counted(training)).strengths)}
            names.sort(key=lambda name: (place.get(name, len(place)), name))
        names = [name for name in names if only in (None, name)]
        numeric = [name for name in names if table.columns[name].kind == NUMBER]
        if listed is not None:
            return cut_points(training, names, listed, (), complete=complete, rounded=False)
        gridded = set(numeric) - touched if self.cuts == "auto" else set()
        rounded = self.options.style == "plain"
        # A slider that nobody has set may be less round than a band should be.
        slid = [name for name in numeric if not (for_bands and rounded and name in gridded)]
        sliders = {n: [s for side in Side if (s := self.slider(training, n, side))] for n in slid}
        return cut_points(
            training, names, sliders, gridded, complete=complete, rounded=rounded, for_bands=for_bands
        )

    def _listed_cuts(self, table: Table) -> dict[str, list[Condition]] | None:
        if isinstance(self.cuts, str) and self.cuts in ("auto", "thresholds"):
            return None
        return {
            name: [Condition(name, ">", value) for value in values]
            for name, values in checked_cuts(self.cuts, table).items()
        }


def checked_cuts(cuts: Any, table: Table) -> dict[str, list[float]]:
    if not isinstance(cuts, Mapping) or not all(isinstance(values, Iterable) for values in cuts.values()):
        raise OptionError(
            f"cuts must be 'auto', 'thresholds' or a dict such as {{'age': [40, 65]}}, not {cuts!r}."
        )
    check_names("cuts", map(str, cuts), table)
    for name in cuts:
        if not table.column(str(name)).numeric:
            raise OptionError(
                f"cuts names {name!r}, which holds categories. Remove it: every category is tried."
            )
    return {
        str(name): [checked_number(f"A cut of {name!r}", v) for v in values] for name, values in cuts.items()
    }


def check_names(option: str, names: Iterable[str], table: Table) -> None:
    for name in names:
        if name not in table.columns:
            template, hint = (
                "{option} names {name!r}, which is not a variable. {hint}",
                suggestion(name, table.columns),
            )
            what = Setting(option) if option.isidentifier() else option
            raise OptionError(Message("no_variable", template, option=what, name=name, hint=hint))
