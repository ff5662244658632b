"""Every model of a small table, judged by the manual's definitions. It shares no code with the solver."""

import itertools
import operator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

CUTS = {"u": [1.5, 3.5], "v": [2.5]}
DISTANCE_WEIGHT = 0.02
COMPARE = {">": operator.gt, "<=": operator.le, "=": operator.eq, "!=": operator.ne}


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


def text_of(conditions):
    return " and ".join(" ".join(map(str, condition)) for condition in sorted(conditions, key=str))


def redundant(rule):
    pairs = itertools.combinations(rule, 2)
    return any(a[0] == b[0] and (a[1] == b[1] != "!=" or "=" in (a[1], b[1])) for a, b in pairs)


@dataclass
class Enumeration:
    """A line is (kind, content, weight, required): its rules, or a template's conditions and `open`.

    `plain` is the conditions that point towards the outcome, with what each costs.
    """

    frame: pd.DataFrame
    y: np.ndarray
    lines: list = field(default_factory=list)
    budget: int = 4
    max_conditions: int = 3
    miss_cost: float = 1
    describe: str = "positive"
    forbidden: tuple = ()
    loss: str = "hamming"
    goals: dict = field(default_factory=dict)
    rejected: tuple = ()
    exempt: frozenset | None = None
    weights: np.ndarray | None = None
    unit: float = 1  # the weight of one row, where a completion must cover or exclude five
    plain: dict | None = None

    def __post_init__(self):
        self._rows = {}
        self.cells = {name: column.to_numpy() for name, column in self.frame.items()}
        self.measured = {name: column.notna().to_numpy() for name, column in self.frame.items()}
        self.w = np.ones(len(self.y)) if self.weights is None else self.weights
        self.n = self.w.sum()
        self.target = self.y if self.describe == "positive" else ~self.y
        self.exempted = self.rows(self.exempt) if self.exempt else np.zeros(len(self.y), bool)
        usable = [(name, op, cut) for name, cuts in CUTS.items() for cut in cuts for op in (">", "<=")]
        usable += [("a", "=", v) for v in "yn"] + [("c", op, v) for op in ("=", "!=") for v in "pqr"]
        usable = [condition for condition in usable if condition[0] not in self.forbidden]
        learnable = set(usable) if self.plain is None else {c for c in usable if self.plain[c][0]}
        subsets = [
            frozenset(s) for k in range(self.max_conditions + 1) for s in itertools.combinations(usable, k)
        ]
        self.typed = {rule for kind, content, *_ in self.lines if kind == "rules" for rule in content}
        self.templates = [content for kind, content, *_ in self.lines if kind == "template"]
        self.alone = {
            r for r in subsets if r and r <= learnable and not redundant(r) and not self.is_rejected(r)
        }
        self.groups = [
            set(content)
            for kind, content, *_ in self.lines
            if kind == "rules" and not any(c[0] in self.forbidden for rule in content for c in rule)
        ]
        for template in self.templates:
            fixed = frozenset(c for c in template[0] if c[2] != "?")
            blanks = {c[:2] for c in template[0] if c[2] == "?"}
            if not any(c[0] in self.forbidden for c in template[0]):
                filled = (fixed | e for e in subsets if all(c in learnable or c[:2] in blanks for c in e))
                self.alone |= {
                    r
                    for r in filled
                    if not redundant(r) and self.completes(r, template) and not self.is_rejected(r, fixed)
                }

    def rows(self, rule):
        if rule not in self._rows:
            rows = np.ones(len(self.y), bool)
            for name, op, value in rule:
                rows &= COMPARE[op](self.cells[name], value) & self.measured[name]
            self._rows[rule] = rows
        return self._rows[rule]

    def is_rejected(self, rule, written=frozenset()):
        """By holding all of a rejected rule, or by having its rows, unless what the expert wrote does."""
        return any(
            test(rule, rejected) and not test(written, rejected)
            for rejected in self.rejected
            for test in (self.holds, self.repeats)
        )

    def holds(self, rule, rejected):
        def says(wanted):
            own = [c for c in rule if c[0] == wanted[0]]
            if wanted[1] not in ("=", "!="):
                return any(c[1] == wanted[1] for c in own)
            inside = own and not (self.rows(frozenset(own)) & ~self.rows(frozenset([wanted]))).any()
            return inside or any(self.are_alike([c], [wanted]) for c in own)

        return all(map(says, rejected))

    def repeats(self, rule, rejected):
        shared = {c[0] for c in rule} & {c[0] for c in rejected}
        return shared and all(c[2] != "?" for c in rejected) and self.are_alike(rule, rejected)

    def are_alike(self, first, second):
        """Counts are rows; amounts are not."""
        a, b = self.rows(frozenset(first)), self.rows(frozenset(second))
        counts = self.w if self.unit == 1 else np.ones(len(self.y))
        return 10 * (counts @ (a & b)) >= 7 * (counts @ (a | b)) > 0

    def completes(self, rule, template):
        conditions, is_open = template
        fixed = {c for c in conditions if c[2] != "?"}
        supplied = rule - fixed
        blanks_filled = all(any(s[:2] == c[:2] for s in supplied) for c in conditions if c[2] == "?")
        longest = max(self.max_conditions, len(conditions)) if is_open else len(conditions)
        if not (fixed <= rule and blanks_filled and len(conditions) <= len(rule) <= longest):
            return False
        counts = self.w / self.unit * ~self.exempted
        covered = counts @ self.rows(rule)
        rests = [counts @ (self.rows(rule - {c}) & self.measured[c[0]]) for c in supplied]
        return counts @ (self.rows(rule) & self.target) >= 5 and all(
            r - covered >= max(5, r / 20) for r in rests
        )

    def likeness(self, wanted, condition):
        if wanted[:2] != condition[:2]:
            return 0
        if wanted[2] in ("?", condition[2]):
            return 1
        a, b = (self.rows(frozenset([c])) & ~self.exempted for c in (wanted, condition))
        return 0 if wanted[1] in ("=", "!=") else (self.w @ (a & b)) / (self.w @ (a | b))

    def penalty(self, rule, completed):
        if rule in self.typed:
            return 0
        shares = [np.mean([max(self.likeness(w, c) for c in rule) for w in t]) for t, _ in self.templates]
        written = {condition for template, _ in completed for condition in template}
        wordiness = sum(self.plain[c][1] for c in rule - written) if self.plain else 0
        return DISTANCE_WEIGHT * self.n * (1 - max(shares, default=1)) + wordiness

    def flagged(self, chosen):
        fired = np.zeros(len(self.y), bool)
        for rule in chosen:
            fired |= self.rows(rule)
        return (fired == (self.describe == "positive")) & ~self.exempted

    def errors(self, chosen):
        """The loss, and the errors that break a tie. Infinite if a goal is missed."""
        y, w, goals, flagged = self.y, self.w, self.goals, self.flagged(chosen)
        misses, false_alarms = w @ (y & ~flagged), w @ (flagged & ~y)
        if goals:
            met = (
                1 - misses / (w @ y) >= goals.get("min_sensitivity", 0) - 1e-9
                and 1 - false_alarms / (w @ ~y) >= goals.get("min_specificity", 0) - 1e-9
                and w @ flagged / self.n <= goals.get("max_flagged", 1) + 1e-9
            )
            pair = (false_alarms, misses) if "min_sensitivity" in goals else (misses, false_alarms)
            return pair if met else (np.inf, 0)
        if self.loss == "hamming":
            hits = sum(w @ (self.rows(rule) & ~self.target & ~self.exempted) for rule in chosen)
            if self.describe == "positive":
                false_alarms = hits
            else:
                misses = hits + w @ (y & self.exempted)
        return self.miss_cost * misses + false_alarms, 0

    def kept(self, chosen):
        return [
            set(content) <= chosen and set(content) in self.groups
            if kind == "rules"
            else any(content in self.done.get(rule, ()) for rule in chosen)
            for kind, content, *_ in self.lines
        ]

    def has_idle(self, chosen):
        """Whether some rule or condition could go with no change in the predictions or the lines kept."""
        smaller = [chosen - {rule} for rule in chosen]
        smaller += [chosen - {r} | {r - {c}} for r in chosen for c in r if r - {c} in self.alone]
        flagged, kept = self.flagged(chosen), self.kept(chosen)
        return any(
            (self.flagged(other) == flagged).all() and all(map(bool.__ge__, self.kept(other), kept))
            for other in smaller
        )

    def optimum(self):
        """The least objective, and the fewest errors of the other kind among the models that reach it."""
        rules = sorted(self.alone.union(*self.groups), key=text_of)
        self.done = {rule: [t for t in self.templates if self.completes(rule, t)] for rule in rules}
        penalty = {rule: self.penalty(rule, self.done[rule]) for rule in rules}

        if (
            self.loss == "hamming" and not self.goals
        ):  # then a rule that does harm alone does harm in any model
            nothing = self.errors(frozenset())
            rules = [r for r in rules if r in self.typed or self.done[r] or self.errors({r}) < nothing]

        def subsets(chosen, start, room):
            yield chosen
            for index in range(start, len(rules) if room else 0):
                if len(rules[index]) <= room:
                    yield from subsets(chosen | {rules[index]}, index + 1, room - len(rules[index]))

        best = (np.inf, 0)
        for chosen in subsets(frozenset(), 0, self.budget):
            if any(
                r not in self.alone and not any(r in g and g <= chosen for g in self.groups) for r in chosen
            ):
                continue
            total = sum(map(penalty.get, chosen))
            for (*_, weight, required), kept in zip(self.lines, self.kept(chosen), strict=True):
                total += 0 if kept else np.inf if required else weight * self.n
            if total <= best[0]:
                loss, tie_break = self.errors(chosen)
                found = (round(total + loss, 6), tie_break)
                if found < best and not (self.plain and self.has_idle(chosen)):
                    best = found
        return best


def random_lines(generator, kinds):
    pairs = itertools.combinations([("u", ">", 2.0), ("a", "=", "y"), ("v", "<=", 2.5)], 2)
    menu = {
        "rule": ("rules", [frozenset([("u", ">", float(generator.choice([2.0, 3.5]))), ("c", "=", "q")])]),
        "short": ("rules", [frozenset([("v", ">", 4.0)])]),
        "group": ("rules", list(map(frozenset, pairs))),
        "blank": ("template", ((("u", ">", "?"), ("a", "=", "n")), False)),
        "category": ("template", ((("c", "=", "?"),), True)),
        "open": ("template", ((("v", "<=", 3.0),), True)),
    }
    return [
        (*menu[kind], float(generator.choice([0.01, 0.05, 0.2])), generator.random() < 0.2) for kind in kinds
    ]


def line_text(kind, content, weight, required):
    if kind == "template":
        text = text_of(content[0]) + " and ..." * content[1]
    elif len(content) > 1:
        text = f"2 of ({text_of(frozenset().union(*content)).replace(' and ', ', ')})"
    else:
        text = text_of(content[0])
    return f"{text} [weight {weight}]" + " [required]" * required
