"""What the solver says on real cohorts. Each test is skipped where its table is absent."""

from itertools import combinations, islice

import pytest

from ufa_widgets import RuleSetClassifier, Study
from ufa_widgets.evaluation.exploring import disagreement
from ufa_widgets.learning.rule_sets.cautions import why_trivial


@pytest.fixture
def study_of(public_table):
    def start(name, *lines, **options):
        frame = public_table(name)
        study = Study(frame, frame.columns[-1], positive="yes")
        study.set_options(**options)
        for line in lines:
            study.add_rule(line)
        return study

    return start


@pytest.mark.parametrize("style", ["free", "plain"])
def test_rules_that_add_up_to_nearly_everyone_are_called_that(study_of, style):
    result = study_of("rotterdam", budget=6, miss_cost=20, style=style).solve()
    assert "alerts on nearly everyone" in why_trivial(result.fit)
    assert "A miss costs 20 times a false alarm" in why_trivial(result.fit)


@pytest.mark.parametrize("cost", [2.75, 3.25])
def test_flagging_nearly_everyone_does_not_trap_the_search(public_table, cost):
    frame = public_table("rotterdam")
    X, y = frame.iloc[:, :-1], frame.iloc[:, -1]
    at_3, near = (RuleSetClassifier(budget=6, miss_cost=c, style="free").fit(X, y) for c in (3, cost))
    assert near.objective_.total <= 1.01 * (cost * at_3.objective_.missed + at_3.objective_.false_hits)


@pytest.mark.slow
def test_the_default_effort_is_within_a_percent_of_thorough(public_table):
    frame = public_table("rotterdam")
    normal, thorough = (
        RuleSetClassifier(budget=6, miss_cost=3.25, effort=effort).fit(frame.iloc[:, :-1], frame.iloc[:, -1])
        for effort in ("normal", "thorough")
    )
    assert normal.objective_.total <= 1.01 * thorough.objective_.total


def test_overlapping_lines_are_all_kept_once_each_false_alarm_counts_once(study_of):
    study = study_of("rotterdam", 'nodes >= 1 or pgr < 28 or size != "<=20"', budget=6, miss_cost=3)
    dropped = study.solve().disagreements
    assert dropped
    for found in dropped:
        assert found.price.overlap + found.price.other_lines > found.price.errors
        assert "errors" in [remedy.loss for remedy in found.remedies]
    study.set_options(loss="errors")
    assert all(study.solve().kept)


def test_a_kept_line_that_the_data_contradict_says_so(study_of):
    result = study_of("support2_sepsis", "age < 30 [weight 0.1]").solve()
    found = disagreement.concession(result.plan.training, result.fit, 0)
    assert found.price.errors > 0
    assert "The data disagree" in found.explanation


def test_a_blank_is_not_filled_by_a_test_of_being_measured(study_of):
    result = study_of("support2_sepsis", "bilirubin > ? and ...", grid=True).solve()
    (rule, *_), measured = result.fit.assessment.keepers[0], result.plan.training.table.frame.bilirubin
    (bound,) = (c for c in rule.conditions if c.variable == "bilirubin" and c.op in (">", ">="))
    assert (measured <= bound.number).sum() >= 5


def test_a_report_takes_one_quick_search_for_each_of_many_dropped_lines(study_of, public_table, monkeypatch):
    pairs = islice(combinations(public_table("pima").columns[:-1], 2), 20)
    study = study_of("pima", *(f"{a} > 1 and {b} < 30" for a, b in pairs))
    dropped, efforts, fit = study.solve().dropped, [], disagreement.fit

    def counted(training, spec, **settings):
        efforts.append(spec.options.effort)
        return fit(training, spec, **settings)

    monkeypatch.setattr(disagreement, "fit", counted)
    study.report(resamples=2)
    assert 8 < efforts.count("quick") <= len(dropped)
    assert len(efforts) <= 20
