"""The solver against an enumeration that shares none of its code."""

import itertools
import warnings

import numpy as np
import pandas as pd
import pytest

from ufa_widgets import RuleSetClassifier, SolverWarning

CUTS = {"u": [1.5, 3.5], "v": [2.5]}


def random_table(generator):
    rows = int(generator.integers(30, 70))
    frame = pd.DataFrame(
        {
            "u": generator.integers(0, 6, rows).astype(float),
            "v": generator.integers(0, 6, rows).astype(float),
            "a": generator.choice(["y", "n"], rows),
            "c": generator.choice(["p", "q", "r"], rows),
        }
    )
    frame.loc[generator.random(rows) < 0.1, "u"] = np.nan
    signal = ((frame.u > 3) & (frame.a == "y")) | ((frame.v < 3) & (frame.c != "p"))
    return frame, (signal ^ (generator.random(rows) < 0.25)).to_numpy()


def rows_of(frame, condition):
    name, op, value = condition
    column = frame[name]
    compare = {">": column.gt, "<=": column.le, "=": column.eq, "!=": column.ne}[op]
    return (compare(value) & column.notna()).to_numpy()


def text_of(conditions):
    return " and ".join(" ".join(map(str, condition)) for condition in sorted(conditions, key=str))


def redundant(rule):
    pairs = itertools.combinations(rule, 2)
    return any(a[0] == b[0] and (a[1] == b[1] != "!=" or "=" in (a[1], b[1])) for a, b in pairs)


class Enumeration:
    """A line is (kind, content, weight, required): its rules, or a template's conditions and `open`."""

    def __init__(self, frame, y, lines, budget, longest, miss_cost, describe, forbidden):
        self.lines, self.budget, self.longest, self.n = lines, budget, longest, len(frame)
        self.target = y if describe == "positive" else ~y
        self.miss_cost, self.false_hit_cost = (miss_cost, 1) if describe == "positive" else (1, miss_cost)
        self.frame, self._rows = frame, {}
        learnable = [(name, op, cut) for name, cuts in CUTS.items() for cut in cuts for op in (">", "<=")]
        learnable += [("a", "=", value) for value in "yn"] + [
            ("c", op, v) for op in ("=", "!=") for v in "pqr"
        ]
        learnable = [condition for condition in learnable if condition[0] not in forbidden]
        subsets = [frozenset(s) for k in range(longest + 1) for s in itertools.combinations(learnable, k)]
        self.typed = {rule for kind, content, *_ in lines if kind == "rules" for rule in content}
        self.templates = [content for kind, content, *_ in lines if kind == "template"]
        self.alone = {rule for rule in subsets if rule and not redundant(rule)}
        self.groups = [
            set(content)
            for kind, content, *_ in lines
            if kind == "rules" and not any(c[0] in forbidden for rule in content for c in rule)
        ]
        for template in self.templates:
            fixed = frozenset(c for c in template[0] if c[2] != "?")
            if not any(c[0] in forbidden for c in template[0]):
                filled = (fixed | extra for extra in subsets)
                self.alone |= {
                    rule for rule in filled if not redundant(rule) and self.completes(rule, template)
                }

    def rows(self, rule):
        if rule not in self._rows:
            self._rows[rule] = np.logical_and.reduce(
                [np.ones(self.n, bool)] + [rows_of(self.frame, c) for c in rule]
            )
        return self._rows[rule]

    def completes(self, rule, template):
        conditions, is_open = template
        fixed = {c for c in conditions if c[2] != "?"}
        supplied = rule - fixed
        blanks_filled = all(any(s[:2] == c[:2] for s in supplied) for c in conditions if c[2] == "?")
        longest = max(self.longest, len(conditions)) if is_open else len(conditions)
        if not (fixed <= rule and blanks_filled and len(conditions) <= len(rule) <= longest):
            return False
        covered = self.rows(rule).sum()
        rests = [self.rows(rule - {condition}).sum() for condition in supplied]
        return (self.rows(rule) & self.target).sum() >= 5 and all(
            r - covered >= max(5, r / 20) for r in rests
        )

    def likeness(self, wanted, condition):
        if wanted[:2] != condition[:2]:
            return 0
        if wanted[2] in ("?", condition[2]):
            return 1
        a, b = self.rows(frozenset([wanted])), self.rows(frozenset([condition]))
        return 0 if wanted[1] in ("=", "!=") else (a & b).sum() / (a | b).sum()

    def cost(self, rule):
        shares = [np.mean([max(self.likeness(w, c) for c in rule) for w in t]) for t, _ in self.templates]
        distance = 0 if rule in self.typed or not shares else 1 - max(shares)
        return self.false_hit_cost * (self.rows(rule) & ~self.target).sum() + 0.02 * self.n * distance

    def optimum(self):
        rules = sorted(self.alone.union(*self.groups), key=text_of)
        cost = {rule: self.cost(rule) for rule in rules}
        caught = {rule: frozenset(np.flatnonzero(self.rows(rule) & self.target).tolist()) for rule in rules}
        done = {rule: [t for t in self.templates if self.completes(rule, t)] for rule in rules}
        rules = [r for r in rules if r in self.typed or done[r] or self.miss_cost * len(caught[r]) > cost[r]]

        def value(chosen):
            if any(
                r not in self.alone and not any(r in g and g <= chosen for g in self.groups) for r in chosen
            ):
                return np.inf
            total = self.miss_cost * (self.target.sum() - len(frozenset().union(*map(caught.get, chosen))))
            for kind, content, weight, required in self.lines:
                if not (
                    set(content) <= chosen if kind == "rules" else any(content in done[r] for r in chosen)
                ):
                    total += np.inf if required else weight * self.n
            return total + sum(map(cost.get, chosen))

        def best(chosen, start, room):
            larger = (
                best(chosen | {r}, i + 1, room - len(r))
                for i, r in enumerate(rules)
                if i >= start and len(r) <= room
            )
            return min([value(chosen), *larger])

        return best(frozenset(), 0, self.budget)


def random_lines(generator, kinds):
    menu = {
        "rule": lambda: (
            "rules",
            [frozenset([("u", ">", float(generator.choice([2.0, 3.5]))), ("c", "=", "q")])],
        ),
        "short": lambda: ("rules", [frozenset([("v", ">", 4.0)])]),
        "group": lambda: (
            "rules",
            [
                frozenset(pair)
                for pair in itertools.combinations([("u", ">", 2.0), ("a", "=", "y"), ("v", "<=", 2.5)], 2)
            ],
        ),
        "blank": lambda: ("template", ((("u", ">", "?"), ("a", "=", "n")), False)),
        "category": lambda: ("template", ((("c", "=", "?"),), True)),
        "open": lambda: ("template", ((("v", "<=", 3.0),), True)),
    }
    return [
        (*menu[kind](), float(generator.choice([0.01, 0.05, 0.2])), generator.random() < 0.2)
        for kind in kinds
    ]


def line_text(kind, content, weight, required):
    if kind == "template":
        text = text_of(content[0]) + " and ..." * content[1]
    elif len(content) > 1:
        text = f"2 of ({text_of(frozenset().union(*content)).replace(' and ', ', ')})"
    else:
        text = text_of(content[0])
    return f"{text} [weight {weight}]" + " [required]" * required


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize(
    "kinds", ["", "rule short", "group", "group short", "blank", "open", "category rule", "blank open short"]
)
def test_objective_is_the_enumerated_optimum(kinds, seed):
    generator = np.random.default_rng([seed, len(kinds)])
    frame, y = random_table(generator)
    lines = random_lines(generator, kinds.split())
    budget = 6 if "group" in kinds and seed % 2 else int(generator.integers(2, 6))
    longest = 2 if budget > 4 else int(generator.integers(1, 4))
    miss_cost = float(generator.choice([1, 1, 2.5]))
    describe = "negative" if seed % 4 == 3 else "positive"
    forbidden = ["a"] if seed % 4 == 2 else []
    expected = Enumeration(frame, y, lines, budget, longest, miss_cost, describe, forbidden).optimum()
    model = RuleSetClassifier(
        budget=budget,
        max_conditions=longest,
        rules=[line_text(*line) for line in lines],
        miss_cost=miss_cost,
        describe=describe,
        forbidden=forbidden,
        distance_weight=0.02,
        cuts=CUTS,
    )
    warnings.simplefilter("ignore", SolverWarning)
    if expected == np.inf:
        with pytest.raises(ValueError, match="required"):
            model.fit(frame, y)
        return
    model.fit(frame, y)
    assert model.objective_.total == pytest.approx(expected)
    assert model.proven_optimal_
    assert model.rules_.complexity <= budget
    assert not set(model.rules_.variables) & set(forbidden)


@pytest.mark.parametrize(
    "limits", [{"words": 2e3}, {"words": 1e5}, {"rules": 20}, {"node_work": 1}, {"tree_work": 1}, {}], ids=str
)
@pytest.mark.parametrize("seed", range(8))
def test_a_proof_claims_no_more_than_is_true(seed, limits, monkeypatch):
    """With the heuristics all but off and the proof starved, the bound must still hold."""
    from ufa_widgets.solver import engine

    for name in ("_BRIEF_PROOF", "_LONG_PROOF"):
        monkeypatch.setattr(engine, name, getattr(engine, name)._replace(**limits))
    for name in ("_NORMAL", "_FURTHER"):
        monkeypatch.setattr(
            engine, name, engine.Stage(width=2, rounds=1, perturbations=0, columns=0, nodes=1)
        )
    generator = np.random.default_rng(seed)
    frame, y = random_table(generator)
    lines = [(*line[:3], False) for line in random_lines(generator, ["rule", "open"][: seed % 3])]
    expected = Enumeration(frame, y, lines, 4, 3, 1, "positive", []).optimum()
    model = RuleSetClassifier(
        budget=4,
        max_conditions=3,
        rules=[line_text(*line) for line in lines],
        distance_weight=0.02,
        cuts=CUTS,
        effort="thorough",
    ).fit(frame, y)
    assert model.lower_bound_ <= expected + 1e-6 <= model.objective_.total + 2e-6
    assert not model.proven_optimal_ or model.objective_.total == pytest.approx(expected)
    assert model.proven_optimal_ or limits
