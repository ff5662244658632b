"""What the manual promises of the values that calls return."""

from operator import attrgetter

import ufa_widgets as ufa

RESULT_MEMBERS = """
    rules.complexity origins objective.missed objective.false_hits objective.rule_penalty
    objective.distance_penalty objective.miss_cost objective.loss objective.total similarity.score
    similarity.retained similarity.pairs similarity.row_overlap model.rules_ training.caught training.missed
    training.false_alarms training.cleared training.rows training.cost validation.sensitivity.value
    validation.specificity.interval validation.ppv.count validation.accuracy.total
    complementarity.expert_conditions complementarity.learned_conditions complementarity.unused_budget
    complementarity.expert_only complementarity.both complementarity.learned_only complementarity.neither
    proven_optimal lower_bound why_empty write_lp
"""


def test_what_calls_return_keeps_its_members():
    data = ufa.load_dataset("tictactoe")
    study = ufa.Study(data.frame, data.target)
    study.set_options(effort="quick", budget=3)
    study.add_rule("middle_middle = o", weight=0)
    result = study.solve()
    wanted = [
        (data, "frame X y target positive title story true_rules"),
        (result, RESULT_MEMBERS),
        (result.disagreements[0], "line reason worth added_errors weight budget completion explanation"),
        (result.rules[0], "conditions variables"),
        (result.rules[0].conditions[0], "variable op value"),
        (study.rules[0], "key text weight required enabled note author"),
        (study.history[1], "number kind summary author time reason state"),
        (study.compare(0), "before after similarity matches changed"),
    ]
    for value, names in wanted:
        assert len(attrgetter(*names.split())(value)) == len(names.split())
    assert issubclass(ufa.UfaError, ValueError)
    assert issubclass(ufa.TableWarning, UserWarning) and issubclass(ufa.SolverWarning, UserWarning)
