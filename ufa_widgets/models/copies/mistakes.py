"""Which slip of the pen would explain a copy's wrong answers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from ufa_widgets.models import expression as tree
from ufa_widgets.models.exports import stored
from ufa_widgets.models.exports.walking import distinct, nodes_in, replaced
from ufa_widgets.models.model import Model
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.columns.values import COMPARE, format_number

from .answers import Answers, AnyOf, Quotient

_OTHER_EDGE = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_REVERSED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_ALWAYS, _NEVER = tree.AllOf((), ""), AnyOf(())
_LEFT_OUT, _CUT = "it is left out", {True: "its cut is too high", False: "its cut is too low"}
_SCORES = "it scores"
_MOST_MISTAKES, _MOST_RIVALS, _MOST_CUTS, _MOST_POINTS_OFF = 4, 3, 16, 6


class Mistake(NamedTuple):
    """`place` is the printed condition, rule, band or cutoff. `copy` answers with the mistake."""

    place: str
    words: str
    copy: Answers
    is_sweeping: bool = False  # the same slip in several places, which is no rival to that slip in one

    @property
    def is_vague(self) -> bool:
        """Some cut fits many a mistake that has a better name."""
        return self.words in _CUT.values()


def likely_mistakes(
    model: Model, rows: Answers, differs: Callable[[Answers], np.ndarray]
) -> tuple[list[list[Mistake]], int]:
    """The mistakes, each with any others that explain the same rows, and how many rows stay unexplained.

    `differs` says in which rows the copy departs from some answers.
    """
    found: list[list[Mistake]] = []
    wrong = differs(rows)
    while wrong.any() and len(found) < _MOST_MISTAKES:
        named = {first.place for first, *_ in found}
        fresh = (one for one in _Mistakes(model, rows, wrong).every() if one.place not in named)
        tried = [(differs(one.copy.afresh()), one) for one in fresh]
        tried.sort(key=lambda pair: (pair[0].sum(), pair[1].is_vague))
        if not tried or tried[0][0].sum() >= wrong.sum():
            break
        wrong, first = tried[0]
        found.append(_with_rivals(first, [other for still, other in tried[1:] if (still == wrong).all()]))
        rows = first.copy
    return found, int(wrong.sum())


def _with_rivals(first: Mistake, alike: list[Mistake]) -> list[Mistake]:
    by_place = {first.place: first}
    for other in alike:
        if not other.is_sweeping and other.is_vague == first.is_vague:
            by_place.setdefault(other.place, other)
    # A cut that is far off looks like a rule or a band that is gone, since no case lies beyond it.
    cuts = {other.place: other for other in alike if other.is_vague and not other.is_sweeping}
    is_gone = first.words == _LEFT_OUT or first.words.startswith(_SCORES)
    return [*by_place.values(), *(cuts.values() if is_gone and len(cuts) == 1 else ())][:_MOST_RIVALS]


class _Mistakes:
    """`rows` answer with the mistakes found so far. Tests that those added have no text."""

    def __init__(self, model: Model, rows: Answers, wrong: np.ndarray) -> None:
        self._model, self._rows, self._wrong, self._program = model, rows, wrong, rows.program
        self._rules = [rule for rule in distinct(rows.program, tree.AllOf) if rule.text]
        self._steps = {str(item) for one in model.banded for item in one.items}

    def every(self) -> Iterator[Mistake]:
        """From the commonest kind to the rarest. Most that would change no wrong row are left out."""
        yield from self._missing_codes()
        listing = [r for r in self._rules if r.text in self._steps and isinstance(r.tests[0], tree.Among)]
        yield from self._in_rules([rule for rule in self._rules if rule not in listing])
        yield from self._cutoffs()
        yield from self._points()
        yield from self._in_rules(listing)
        yield from self._gaps_as_zero()
        yield from self._repeated()

    def _missing_codes(self) -> Iterator[Mistake]:
        program, infinite = self._program, dict(self._program.formulas)
        for name, formula in program.formulas.items():
            for part in nodes_in(formula, tree.Arithmetic):
                if part.sign == "/":
                    infinite[name] = replaced(infinite[name], part, Quotient(part.left, part.right))
        for name, column in program.columns.items():
            for formulas in (program.formulas, infinite) if column.missing else ():
                columns = {**program.columns, name: replace(column, missing=())}
                words = f"{' or '.join(column.missing)} is taken as a value, but means that it is missing"
                yield Mistake(name, words, self._with(columns=columns, formulas=formulas))
        if infinite != program.formulas:
            yield Mistake(
                "dividing by 0", "it gives infinity, but should be missing", self._with(formulas=infinite)
            )

    def _in_rules(self, rules: list[tree.AllOf]) -> Iterator[Mistake]:
        for rule in rules:
            changes: list[tuple[str, tuple[tree.Node, ...], str]] = []
            for test, text in zip(rule.tests, _conditions(rule), strict=True):
                place = f"“{text}”" + f" in “{rule.text}”" * (text != rule.text)
                slips = [
                    *_slips(test, self._rows, self._wrong),
                    *[(_ALWAYS, _LEFT_OUT)] * bool(rule.tests[1:]),
                ]
                changes += [(place, replaced(rule.tests, test, new), words) for new, words in slips]
            if rule.text not in self._steps:
                changes.insert(0, (f"“{rule.text}”", (_NEVER,), _LEFT_OUT))
            changes.append((f"“{rule.text}”", (AnyOf(rule.tests),), "it has “or” in place of “and”"))
            for place, tests, words in changes:
                if (self._rows.of(new := tree.AllOf(tests, rule.text)) != self._rows.of(rule))[
                    self._wrong
                ].any():
                    yield Mistake(place, words, self._changed({rule: new}))

    def _cutoffs(self) -> Iterator[Mistake]:
        decision = self._model.decision
        for cutoff in distinct(self._program, tree.Compare):
            edge = cutoff.right
            if (
                isinstance(cutoff.left, tree.Output)
                and isinstance(edge, int | float)
                and edge in decision.boundaries
            ):
                tier = decision.names[int(decision.tier(np.array(edge)))]
                place = f"the cutoff of {edge:g}" + f" for “{tier}”" * decision.is_named
                for step in (1, -1, 2, -2):
                    new = tree.Compare(cutoff.left, cutoff.sign, edge + step)
                    yield Mistake(place, f"it acts as {edge + step:g}", self._changed({cutoff: new}))

    def _points(self) -> Iterator[Mistake]:
        """People type a variable's bands. A step between them is named only if it explains more."""
        offsets = [sign * off for off in range(1, _MOST_POINTS_OFF + 1) for sign in (1, -1)]
        for total in distinct(self._program, tree.Sum):
            scoring = []
            for one in self._model.banded:
                rest = tuple(term for term in total.terms if term[0].text not in set(map(str, one.items)))
                yield Mistake(one.name, _LEFT_OUT, self._changed({total: tree.Sum(rest)}))
                for band in one.bands:
                    (test,) = self._model.tests(RuleSet.parse([band.condition]))
                    scoring.append((f"{one.name} “{band.words}”", test, band.points, False))
            scoring += [(f"“{t.text}”", t, n, t.text in self._steps) for t, n in total.terms if t.text]
            for place, test, points, is_step in scoring:
                for off in (*offsets, -2 * points) if self._rows.of(test)[self._wrong].any() else ():
                    new = tree.Sum((*total.terms, (tree.AllOf(test.tests, ""), off)))
                    words = f"{'it adds' if is_step else _SCORES} {points + off} instead of {points}"
                    yield Mistake(place, words, self._changed({total: new}), is_sweeping=is_step)

    def _gaps_as_zero(self) -> Iterator[Mistake]:
        inputs = self._rows.inputs
        filled = {n: np.where(np.isnan(v), 0.0, v) for n, v in inputs.items() if v.dtype != object}
        for place, some in (*((name, {name: v}) for name, v in filled.items()), ("every number", filled)):
            copy = Answers(self._program, {**inputs, **some}, self._rows.count)
            yield Mistake(place, "a missing value is taken as 0", copy, is_sweeping=True)

    def _repeated(self) -> Iterator[Mistake]:
        """A condition that several rules share is often typed once, and a habit shows in every cut."""
        tests = list(dict.fromkeys(test for rule in self._rules for test in rule.tests))
        for test in tests:
            sharing = [rule for rule in self._rules if test in rule.tests]
            for new, words in (
                (*_slips(test, self._rows, self._wrong), (_ALWAYS, _LEFT_OUT)) if sharing[1:] else ()
            ):
                text = _conditions(sharing[0])[sharing[0].tests.index(test)]
                yield Mistake(f"“{text}” in every rule", words, self._changed({test: new}), is_sweeping=True)
        for sign, edge in _OTHER_EDGE.items():
            cuts = [test for test in tests if isinstance(test, tree.Compare) and test.sign == sign]
            copy = self._changed({cut: tree.Compare(cut.left, edge, cut.right) for cut in cuts})
            yield Mistake(f"every {sign}", f"it is typed as {edge}", copy, is_sweeping=True)

    def _changed(self, changes: dict[tree.Node, tree.Node]) -> Answers:
        outputs = self._program.outputs
        for old, new in changes.items():
            outputs = {name: replaced(output, old, new) for name, output in outputs.items()}
        return self._with(outputs=outputs)

    def _with(self, **fields: object) -> Answers:
        return Answers(structs.replace(self._program, **fields), self._rows.inputs, self._rows.count)


def _slips(test: tree.Node, rows: Answers, wrong: np.ndarray) -> Iterator[tuple[tree.Node, str]]:
    match test:
        case tree.Compare(tree.Variable(name) as left, sign, right):
            edge = _OTHER_EDGE[sign]
            yield tree.Compare(left, edge, right), f"it has {edge} in place of {sign}"
            is_zero = isinstance(right, float) and COMPARE[sign](0, right)
            yield (
                AnyOf((test, tree.Missing(name, False))),
                "a missing value meets it" + ", as 0 would" * is_zero,
            )
            yield tree.Compare(left, _REVERSED[sign], right), f"it has {_REVERSED[sign]} in place of {sign}"
            if isinstance(right, float):
                values = rows.of(left)[wrong]
                cuts = np.unique(values[np.isfinite(values)]).tolist()
                for cut in dict.fromkeys([*cuts[:: len(cuts) // _MOST_CUTS + 1], *cuts[-1:]]):
                    for near in (sign, edge) if cut != right else ():
                        yield tree.Compare(left, near, cut), _CUT[cut > right]
        case tree.Among(name, listed, negated):
            yield AnyOf((test, tree.Missing(name, False))), "a missing value meets it"
            yield tree.Among(name, listed, not negated), "it is the other way round"
            column, is_there = rows.program.columns[name], rows.of(tree.Missing(name, True))
            for value in list(dict.fromkeys(rows.of(tree.Variable(name))[wrong & is_there].tolist())):
                label = format_number(value) if column.numeric else stored.label(column, value)
                others = tuple(v for v in listed if v != value) if value in listed else (*listed, value)
                yield tree.Among(name, others, negated), f"“{label}” is on the wrong side"
        case tree.Missing(name, negated):
            yield tree.Missing(name, not negated), "it is the other way round"


def _conditions(rule: tree.AllOf) -> list[str]:
    """The text of each of its tests."""
    (parsed,) = RuleSet.parse([rule.text])
    texts = list(map(str, parsed.conditions))
    return texts if len(texts) == len(rule.tests) > 1 else [rule.text] * len(rule.tests)
