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
from ufa_widgets.rules.ruleset import RuleSet
from ufa_widgets.tables.columns.values import COMPARE, format_number

from .answers import Answers, AnyOf

_OTHER_EDGE = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_REVERSED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_MOST_MISTAKES, _MOST_RIVALS, _MOST_CUTS = 3, 3, 16


class Mistake(NamedTuple):
    """`place` is the printed condition, rule or cutoff, and `program` is the model with the mistake."""

    place: str
    words: str
    program: tree.Program


def likely_mistakes(
    right: Answers, differs: Callable[[Answers], np.ndarray]
) -> tuple[list[list[Mistake]], int]:
    """The mistakes, each with any others that fit as well, and how many rows they leave unexplained.

    `differs` says in which rows the copy departs from some answers.
    """
    found: list[list[Mistake]] = []
    left = int(differs(right).sum())
    while left and len(found) < _MOST_MISTAKES:
        tried = [
            (int(differs(Answers(mistake.program, right.inputs, right.count)).sum()), mistake)
            for mistake in _mistakes(right, differs(right))
        ]
        fewest = min((count for count, _ in tried), default=left)
        if fewest >= left:
            break
        by_place: dict[str, Mistake] = {}
        for mistake in (mistake for count, mistake in tried if count == fewest):
            by_place.setdefault(mistake.place, mistake)
        found.append(list(by_place.values())[:_MOST_RIVALS])
        left, right = fewest, Answers(found[-1][0].program, right.inputs, right.count)
    return found, left


def _mistakes(rows: Answers, wrong: np.ndarray) -> Iterator[Mistake]:
    """From the commonest kind to the rarest. Those that would change no wrong row are left out."""
    program, rules = rows.program, distinct(rows.program, tree.AllOf)

    def changed(old: tree.Node, new: tree.Expression) -> tree.Program:
        outputs = {name: replaced(output, old, new) for name, output in program.outputs.items()}
        return structs.replace(program, outputs=outputs)

    def rewritten(
        rule: tree.AllOf, tests: tuple[tree.Node, ...], place: str, words: str
    ) -> Iterator[Mistake]:
        if (rows.of(new := tree.AllOf(tests, rule.text)) != rows.of(rule))[wrong].any():
            yield Mistake(place, words, changed(rule, new))

    for name, column in program.columns.items():
        if column.missing:
            columns = {**program.columns, name: replace(column, missing=())}
            words = f"{' or '.join(column.missing)} is taken as a value, but means that it is missing"
            yield Mistake(name, words, structs.replace(program, columns=columns))
    for rule in rules:
        for test, text in zip(rule.tests, _conditions(rule), strict=True):
            place = f"“{text}”" + f" in “{rule.text}”" * (text != rule.text)
            for new, words in _slips(test, rows, wrong):
                yield from rewritten(rule, replaced(rule.tests, test, new), place, words)
    for cutoff in distinct(program, tree.Compare):
        if isinstance(cutoff.left, tree.Output) and isinstance(cutoff.right, int | float):
            for step in (1, -1, 2, -2):
                new = tree.Compare(cutoff.left, cutoff.sign, cutoff.right + step)
                yield Mistake(
                    f"the cutoff of {cutoff.right}", f"it acts as {new.right}", changed(cutoff, new)
                )
    for total in set(nodes_in(tuple(program.outputs.values()), tree.Sum)):
        for place_in_sum, (item, points) in enumerate(total.terms):
            others = (points + 1, points - 1, -points, points + 2, points - 2)
            for other in others if rows.of(item)[wrong].any() else ():
                terms = (*total.terms[:place_in_sum], (item, other), *total.terms[place_in_sum + 1 :])
                words = f"it adds {other} instead of {points}" if other else "it is left out"
                yield Mistake(f"“{item.text}”", words, changed(total, tree.Sum(terms)))
    for rule in rules:
        yield from rewritten(rule, (AnyOf(()),), f"“{rule.text}”", "it is left out")
        yield from rewritten(rule, (AnyOf(rule.tests),), f"“{rule.text}”", "it has “or” in place of “and”")
    # A condition that several rules share is often typed once.
    for test in dict.fromkeys(test for rule in rules for test in rule.tests):
        sharing = [rule for rule in rules if test in rule.tests]
        for new, words in _slips(test, rows, wrong) if sharing[1:] else ():
            text = _conditions(sharing[0])[sharing[0].tests.index(test)]
            yield Mistake(f"“{text}” in every rule", words, changed(test, new))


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
            yield tree.AllOf((), ""), "it is left out"
            values = rows.of(left)[wrong]
            cuts = np.unique(values[np.isfinite(values)]).tolist() if isinstance(right, float) else []
            for cut in cuts[:: len(cuts) // _MOST_CUTS + 1]:
                for near in (sign, edge):
                    words = f"its cut is another: it acts like {near} {format_number(float(f'{cut:.6g}'))}"
                    yield tree.Compare(left, near, cut), words
        case tree.Among(name, listed, negated):
            yield AnyOf((test, tree.Missing(name, False))), "a missing value meets it"
            yield tree.Among(name, listed, not negated), "it is the other way round"
            yield tree.AllOf((), ""), "it is left out"
            column, is_there = rows.program.columns[name], rows.of(tree.Missing(name, True))
            for value in list(dict.fromkeys(rows.of(tree.Variable(name))[wrong & is_there].tolist())):
                label = format_number(value) if column.numeric else stored.label(column, value)
                others = tuple(v for v in listed if v != value) if value in listed else (*listed, value)
                yield tree.Among(name, others, negated), f"“{label}” is on the wrong side"
        case tree.Missing(name, negated):
            yield tree.Missing(name, not negated), "it is the other way round"
            yield tree.AllOf((), ""), "it is left out"


def _conditions(rule: tree.AllOf) -> list[str]:
    """The text of each of its tests."""
    (parsed,) = RuleSet.parse([rule.text])
    texts = list(map(str, parsed.conditions))
    return texts if len(texts) == len(rule.tests) else [rule.text] * len(rule.tests)
